//! Where the lines of one version of a file are in another.

use std::collections::{HashMap, HashSet};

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

/// A version of a file, in which a block of lines is found without reading it all.
pub struct LineIndex {
    /// Without their indentation.
    pub lines: Vec<String>,
    places: HashMap<String, Vec<usize>>,
}

impl LineIndex {
    pub fn new(text: &str) -> Self {
        let (lines, mut places) =
            (Vec::from_iter(text.lines().map(|line| line.trim().to_owned())), HashMap::<_, Vec<_>>::new());
        for (at, line) in lines.iter().enumerate() {
            places.entry(line.clone()).or_default().push(at);
        }
        Self { lines, places }
    }

    /// The one place in `new` where a range of this version stands unchanged, for code that was moved past other code.
    pub fn moved_block(&self, new: &Self, [first, last]: [usize; 2]) -> Option<[usize; 2]> {
        let block = self.lines.get(first.checked_sub(1)?..last).filter(|block| block.concat().len() >= 20)?;
        self.only_place(block).and(new.only_place(block)).map(|at| [at + 1, at + block.len()])
    }

    fn only_place(&self, block: &[String]) -> Option<usize> {
        let places = |line: &String| self.places.get(line).map_or(&[][..], Vec::as_slice);
        let (offset, rarest) = block.iter().map(places).enumerate().min_by_key(|(_, places)| places.len())?;
        let mut found = rarest
            .iter()
            .filter_map(|at| at.checked_sub(offset))
            .filter(|&at| self.lines[at..].starts_with(block));
        found.next().filter(|_| found.next().is_none())
    }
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
