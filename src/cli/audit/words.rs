//! Differences by words, for prose, whose lines are long.

use std::ops::Range;
use std::time::{Duration, Instant};

pub use similar::ChangeTag as Mark;
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices_deadline, group_diff_ops};

/// How long to search for a small diff. After that, the diff is still correct, but marks more than it must.
const PATIENCE: Duration = Duration::from_secs(2);

/// A stretch of text that was kept, removed or added.
pub type DiffPart = (Mark, String);

pub struct Hunk {
    /// Where it starts in the new text, from 1.
    pub line: usize,
    pub pieces: Vec<DiffPart>,
}

pub(super) fn compare(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    capture_diff_slices_deadline(Algorithm::Patience, old, new, Some(Instant::now() + PATIENCE))
}

fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// Words, and what lies between them. Each other character stands alone.
fn tokens(text: &str) -> Vec<&str> {
    let mut rest = text;
    let next = || {
        let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        let token;
        (token, rest) = rest.split_at(word.max(rest.chars().next()?.len_utf8()));
        Some(token)
    };
    std::iter::from_fn(next).collect()
}

pub fn pieces(old: &str, new: &str) -> Vec<DiffPart> {
    let old = tokens(old);
    let new = tokens(new);
    let mut pieces = Vec::new();
    let ops = compare(&old, &new);
    let mut removed = String::new();
    let mut added = String::new();
    for (index, (tag, from, to)) in ops.iter().map(DiffOp::as_tag_tuple).enumerate() {
        let from = old[from].concat();
        let to = new[to].concat();
        // A space that two changed words share is easier to read as a part of the change.
        if tag != DiffTag::Equal || (from == " " && index > 0 && index + 1 < ops.len()) {
            removed += &from;
            added += &to;
        } else {
            pieces.push((Mark::Delete, std::mem::take(&mut removed)));
            pieces.push((Mark::Insert, std::mem::take(&mut added)));
            pieces.push((Mark::Equal, to));
        }
    }
    pieces.extend([(Mark::Delete, removed), (Mark::Insert, added)]);
    pieces.retain(|(_, text)| !text.is_empty());
    pieces
}

/// The changed lines, with `context` lines around them.
pub fn hunks(old: &str, new: &str, context: usize) -> Vec<Hunk> {
    let old = lines(old);
    let new = lines(new);
    let hunk = |ops: Vec<DiffOp>| {
        let piece = |op: &DiffOp| pieces(&old[op.old_range()].concat(), &new[op.new_range()].concat());
        Some(Hunk { line: ops.first()?.new_range().start + 1, pieces: ops.iter().flat_map(piece).collect() })
    };
    group_diff_ops(compare(&old, &new), context).into_iter().filter_map(hunk).collect()
}

/// The lines of `old` from which some lines of `new` came, counted from 0.
pub fn origin(old: &str, new: &str, within: &Range<usize>) -> Range<usize> {
    let sources = compare(&lines(old), &lines(new)).into_iter().filter_map(|op| {
        let (tag, from, to) = op.as_tag_tuple();
        let shared = to.start.max(within.start)..to.end.min(within.end);
        let shifted = |line: usize| line - to.start + from.start;
        let is_line_for_line = tag == DiffTag::Equal || from.len() == to.len();
        (!shared.is_empty() && !from.is_empty())
            .then(|| if is_line_for_line { shifted(shared.start)..shifted(shared.end) } else { from.clone() })
    });
    sources.reduce(|first, last| first.start..last.end).unwrap_or(0..0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbouring_words_change_as_one() {
        let marks = [Mark::Equal, Mark::Delete, Mark::Insert, Mark::Equal];
        let expected =
            marks.into_iter().zip(["It is ", "always saved", "never kept", "."].map(str::to_owned));
        assert_eq!(pieces("It is always saved.", "It is never kept."), expected.collect::<Vec<_>>());
    }

    #[test]
    fn a_line_is_followed_through_an_insertion_and_an_edit() {
        let old = "a\nb\nc\n";
        let new = "new\na\nB\nc\n";
        assert_eq!([0, 1, 2].map(|line| origin(old, new, &(line..line + 1))), [0..0, 0..1, 1..2]);
    }
}
