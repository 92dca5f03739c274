//! Finds the passage of a file that most resembles a wrong quotation, to show it in the error's help.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use crate::util::text::shorten;

/// The length of the substrings that vote.
const GRAM: usize = 4;
/// Votes are pooled over this many offsets, so that a small insertion does not split them.
const SLACK: usize = 16;

/// A passage is near if it has at least one in so many of the quotation's substrings.
const SHARED_ONE_IN: usize = 3;
/// How far into its first line a short quotation may start, and how much of a word is shown.
const LINE_BYTES: usize = 200;
const WORD_BYTES: usize = 60;

/// Each short substring that the two share votes for where the quotation would start.
/// One pass over each, however long they are.
pub fn nearest(file: &str, quoted: &str) -> Option<Range<usize>> {
    let mut grams: HashMap<&[u8], usize> = HashMap::new();
    for (at, gram) in quoted.as_bytes().windows(GRAM).enumerate() {
        grams.entry(gram).or_insert(at);
    }
    let mut pools: Vec<(usize, Option<Range<usize>>)> = vec![(0, None); file.len() / SLACK + 2];
    for (at, gram) in file.as_bytes().windows(GRAM).enumerate() {
        let Some(&offset) = grams.get(gram) else { continue };
        let pool = at.saturating_sub(offset) / SLACK;
        for (votes, span) in &mut pools[pool..pool + 2] {
            *votes += 1;
            span.get_or_insert(at..at).end = at + GRAM;
        }
    }
    let (votes, span) = pools.into_iter().rev().max_by_key(|(votes, _)| *votes)?;
    span.filter(|_| votes * SHARED_ONE_IN >= grams.len())
}

/// The first word in which a passage and a quotation that begin alike differ.
pub fn departure<'t>(passage: &'t str, quoted: &'t str) -> Option<(Cow<'t, str>, Cow<'t, str>)> {
    let start =
        passage.find(quoted.split(' ').next()?).filter(|&start| start < quoted.len().max(LINE_BYTES))?;
    let (has, given) =
        passage[start..].split(' ').zip(quoted.split(' ')).find(|(has, given)| has != given)?;
    Some((shorten(has, WORD_BYTES), shorten(given, WORD_BYTES)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_passage_despite_a_changed_operator() {
        let file = "def load(self): pass def save(self): if len(notes) >= limit: trim() return";
        let found = &file[nearest(file, "if len(notes) > limit:").unwrap()];
        assert_eq!(found.trim(), "if len(notes) >= limit:");
    }

    #[test]
    fn offers_nothing_for_unrelated_text() {
        assert_eq!(nearest("alpha beta gamma", "completely different"), None);
        assert_eq!(nearest("", "x"), None);
    }
}
