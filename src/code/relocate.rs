//! The one way to tell where some lines of a file are in a later version of it.

use std::collections::{HashMap, HashSet};

use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::LineRange;

/// A block with fewer bytes, such as `return None`, stands in many places by chance.
const TELLING_BYTES: usize = 20;
/// The most pairs of lines that are compared to find which line of a replaced block became which.
const COMPARED_PAIRS: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relocation {
    /// The lines are where they were, and as they were.
    Same,
    /// They are as they were, at this place.
    Moved(LineRange),
    /// They were edited, and what is left of them is here.
    Changed(LineRange),
    /// They were removed, or so changed that they cannot be followed.
    Gone,
}

impl Relocation {
    /// The answer for lines that stood at `before`, and stand unchanged at `now`.
    pub fn unchanged(before: LineRange, now: LineRange) -> Self {
        if now == before { Self::Same } else { Self::Moved(now) }
    }

    /// Where the lines that stood at `before` are now.
    pub fn place(self, before: LineRange) -> Option<LineRange> {
        match self {
            Self::Same => Some(before),
            Self::Moved(now) | Self::Changed(now) => Some(now),
            Self::Gone => None,
        }
    }
}

/// Two versions of a file. Indentation is ignored, so that wrapping code in a block does not lose it.
pub struct Comparison {
    old: Version,
    new: Version,
    /// For each old line, its index among the new, if it is unchanged or was edited in place.
    successors: Vec<Option<usize>>,
}

impl Comparison {
    pub fn new(old: &str, new: &str) -> Self {
        let old = Version::new(old);
        let new = Version::new(new);
        let successors = successors(&old.lines, &new.lines);
        Self { old, new, successors }
    }

    pub fn relocate(&self, lines: LineRange) -> Relocation {
        let Some(block) = lines.of(&self.old.lines) else { return Relocation::Gone };
        let Some(now) = self.only_copy(block).or_else(|| self.follow_ends(lines)) else {
            return Relocation::Gone;
        };
        if now.of(&self.new.lines) == Some(block) {
            Relocation::unchanged(lines, now)
        } else {
            Relocation::Changed(now)
        }
    }

    /// A diff does not see code that was moved past other code.
    fn only_copy(&self, block: &[String]) -> Option<LineRange> {
        let is_telling = block.iter().map(String::len).sum::<usize>() >= TELLING_BYTES;
        self.old.only_place(block).filter(|_| is_telling)?;
        let start = self.new.only_place(block)?;
        Some(LineRange::new(start + 1, start + block.len()))
    }

    fn follow_ends(&self, lines: LineRange) -> Option<LineRange> {
        let first = self.successors[lines.first - 1]? + 1;
        let last = self.successors[lines.last - 1]? + 1;
        (first <= last).then_some(LineRange { first, last })
    }
}

fn successors(old: &[String], new: &[String]) -> Vec<Option<usize>> {
    let mut successors = vec![None; old.len()];
    for step in capture_diff_slices(Algorithm::Patience, old, new) {
        if let DiffOp::Equal { .. } = step {
            for (line, twin) in step.old_range().zip(step.new_range()) {
                successors[line] = Some(twin);
            }
        } else if step.old_range().len() * step.new_range().len() <= COMPARED_PAIRS {
            for line in step.old_range() {
                let mut edits = step.new_range().filter(|&other| is_edit_of(&old[line], &new[other]));
                successors[line] = edits.next().filter(|_| edits.next().is_none());
            }
        }
    }
    successors
}

/// Whether two lines share most of their words.
fn is_edit_of(old: &str, new: &str) -> bool {
    let old = words(old);
    let new = words(new);
    old.intersection(&new).count() * 2 > old.len().max(new.len())
}

fn words(line: &str) -> HashSet<&str> {
    let words = line.split(|character: char| !character.is_alphanumeric() && character != '_');
    words.filter(|word| !word.is_empty()).collect()
}

/// A version of a file, in which a block of lines is found without reading it all.
struct Version {
    lines: Vec<String>,
    places: HashMap<String, Vec<usize>>,
}

impl Version {
    fn new(text: &str) -> Self {
        let lines: Vec<_> =
            text.trim_start_matches('\u{feff}').lines().map(|line| line.trim().to_owned()).collect();
        let mut places = HashMap::<_, Vec<_>>::new();
        for (index, line) in lines.iter().enumerate() {
            places.entry(line.clone()).or_default().push(index);
        }
        Self { lines, places }
    }

    fn only_place(&self, block: &[String]) -> Option<usize> {
        let places = block.iter().map(|line| self.places.get(line).map_or(&[][..], Vec::as_slice));
        let (offset, rarest) = places.enumerate().min_by_key(|(_, places)| places.len())?;
        let starts = rarest.iter().filter_map(|index| index.checked_sub(offset));
        let mut copies = starts.filter(|&start| self.lines[start..].starts_with(block));
        copies.next().filter(|_| copies.next().is_none())
    }
}

#[cfg(test)]
mod tests {
    use super::Relocation::{Changed, Gone, Moved, Same};
    use super::*;

    fn relocate(old: &str, new: &str, first: usize, last: usize) -> Relocation {
        Comparison::new(old, new).relocate(LineRange::new(first, last))
    }

    #[test]
    fn shifted_and_edited_lines_are_followed_and_deleted_ones_are_not() {
        let old = "a\nfn save(notes) {\ngone\nb\n";
        let new = "new\na\n  pub fn save(notes) {\nb\n";
        assert_eq!(relocate(old, new, 4, 4), Same);
        assert_eq!(relocate(old, new, 1, 1), Moved(LineRange::new(2, 2)));
        assert_eq!(relocate(old, new, 2, 2), Changed(LineRange::new(3, 3)));
        assert_eq!(relocate(old, new, 1, 4), Changed(LineRange::new(2, 4)));
        for (first, last) in [(3, 3), (0, 1), (4, 9), (2, 1)] {
            assert_eq!(relocate(old, new, first, last), Gone);
        }
    }

    #[test]
    fn only_a_telling_block_is_followed_past_other_code() {
        let moved = |line| relocate(&format!("{line}\na\nb\nc\n"), &format!("a\nb\nc\n{line}\n"), 1, 1);
        assert_eq!(moved("let limit = read_limit(path);"), Moved(LineRange::new(4, 4)));
        assert_eq!(moved("return None"), Gone);
    }

    #[test]
    fn line_ends_indentation_and_a_byte_order_mark_change_nothing() {
        assert_eq!(relocate("a\nb\n", "\u{feff}a\r\n  b\r\n", 1, 2), Same);
    }
}
