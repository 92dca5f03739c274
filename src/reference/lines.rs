//! Where the lines of one version of a file are in another.

use std::collections::HashSet;

use similar::{Algorithm, DiffOp, capture_diff_slices};

pub struct LineMap {
    /// For each old line, its index among the new, if it is unchanged or was edited in place.
    targets: Vec<Option<usize>>,
}

fn words(line: &str) -> HashSet<&str> {
    line.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect()
}

/// Whether one line is an edit of the other.
fn resembles(old: &str, new: &str) -> bool {
    let (old, new) = (words(old), words(new));
    old.intersection(&new).count() * 2 > old.len().max(new.len())
}

impl LineMap {
    /// Indentation is ignored, so that wrapping code in a block does not lose it.
    pub fn new(old: &str, new: &str) -> Self {
        let [old, new] = [old, new].map(|text| text.lines().map(str::trim).collect::<Vec<_>>());
        let mut targets = vec![None; old.len()];
        for op in capture_diff_slices(Algorithm::Patience, &old, &new) {
            let is_small = op.old_range().len() * op.new_range().len() <= 400;
            for (line, twin) in op.old_range().zip(op.new_range().start..) {
                let mut edits = op.new_range().filter(|&other| is_small && resembles(old[line], new[other]));
                targets[line] = match op {
                    DiffOp::Equal { .. } => Some(twin),
                    _ => edits.next().filter(|_| edits.next().is_none()),
                };
            }
        }
        Self { targets }
    }

    /// The new place of a range of lines, counted from 1, if both its ends can be followed.
    pub fn follow(&self, [first, last]: [usize; 2]) -> Option<[usize; 2]> {
        let target = |line: usize| Some((*self.targets.get(line.checked_sub(1)?)?)? + 1);
        Some([target(first)?, target(last)?]).filter(|[first, last]| first <= last)
    }
}

/// The one place in `new` where a range of `old` stands unchanged, for code that was moved past other code.
pub fn moved_block(old: &str, new: &str, [first, last]: [usize; 2]) -> Option<[usize; 2]> {
    let [old, new] = [old, new].map(|text| text.lines().map(str::trim).collect::<Vec<_>>());
    let block = old.get(first.checked_sub(1)?..last).filter(|block| block.concat().len() >= 20)?;
    let only = |lines: &[&str]| {
        let mut found = lines.windows(block.len()).enumerate().filter(|(_, window)| window == &block);
        found.next().filter(|_| found.next().is_none()).map(|(at, _)| at)
    };
    only(&old).and(only(&new)).map(|at| [at + 1, at + block.len()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shifted_and_edited_lines_are_followed_and_deleted_ones_are_not() {
        let map = LineMap::new("a\nfn save(notes) {\ngone\nb\n", "new\na\n  pub fn save(notes) {\nb\n");
        assert_eq!(
            [[1, 4], [2, 2], [3, 3], [0, 1], [4, 9]].map(|range| map.follow(range)),
            [Some([2, 4]), Some([3, 3]), None, None, None]
        );
    }
}
