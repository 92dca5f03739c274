//! Finds the fields of a JSON transcript that edits do not reach, though they hold words that were corrected.
//!
//! Services add summaries, translations and other fields all the time, so no list of them could be complete.

use aho_corasick::AhoCorasick;
use serde_json::value::RawValue;

use super::Transcript;
use super::fields::strings_by_path;
use super::glyph::Escape;
use super::json::without_nan;
use crate::artifact::transcript::rules::glossary::is_unspaced;

/// A text's words, each between spaces. A character of a script without spaces counts as a word.
fn words(text: &str) -> String {
    let apart = |c: char| if is_unspaced(c) { vec![' ', c, ' '] } else { vec![c] };
    let text: String = text.chars().flat_map(apart).collect();
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    format!(" {} ", words.collect::<Vec<_>>().join(" "))
}

/// Finds the words that edits replaced.
struct OldWords {
    /// Those of edits that changed only the case.
    exact: AhoCorasick,
    in_lower_case: AhoCorasick,
}

impl OldWords {
    /// `None` if the edits replaced no word.
    fn of<'e>(edits: impl Iterator<Item = [&'e str; 2]>) -> Option<Self> {
        let mut exact = Vec::new();
        let mut lower = Vec::new();
        for [old, new] in edits.map(|texts| texts.map(words)) {
            if old.trim().is_empty() || new.contains(&old) {
                continue;
            }
            if new.to_lowercase().contains(&old.to_lowercase()) {
                exact.push(old);
            } else {
                lower.push(old.to_lowercase());
            }
        }
        if exact.is_empty() && lower.is_empty() {
            return None;
        }
        Some(Self { exact: AhoCorasick::new(exact).ok()?, in_lower_case: AhoCorasick::new(lower).ok()? })
    }

    fn are_in(&self, text: &str) -> bool {
        let words = words(text);
        self.exact.is_match(&words) || self.in_lower_case.is_match(&words.to_lowercase())
    }
}

impl Transcript {
    /// The paths of the fields that keep corrected words, given the old and the new text of each edit.
    /// Stale copies are left out, since they are known before any edit.
    pub fn leftovers<'e>(&self, edits: impl Iterator<Item = [&'e str; 2]>) -> Vec<String> {
        let Escape::Json { .. } = self.alphabet.escape else { return Vec::new() };
        let Some(old) = OldWords::of(edits) else { return Vec::new() };
        let json = without_nan(&self.raw);
        let Ok(root) = serde_json::from_str(json.trim_start_matches('\u{feff}')) else { return Vec::new() };
        let copies = self.segments.iter().flat_map(|segment| &segment.copies).flat_map(|(_, ranges)| ranges);
        let mut reached: Vec<_> = copies.map(|range| range.start).collect();
        reached.sort_unstable();
        let unreached = |value: &&RawValue| {
            let start = value.get().as_ptr().addr() - json.as_ptr().addr();
            let next = reached.get(reached.partition_point(|at| *at < start));
            let is_reached = next.is_some_and(|at| *at < start + value.get().len());
            serde_json::from_str::<String>(value.get()).ok().filter(|_| !is_reached)
        };
        let has_old_words = |(path, values): &(String, Vec<&RawValue>)| {
            let texts: Vec<_> = values.iter().filter_map(unreached).collect();
            // A list may hold whole words, or characters and tokens that bring their own spaces.
            [" ", ""].iter().any(|gap| old.are_in(&texts.join(gap)))
                && !self.stale_copies.contains(&path.as_str())
        };
        strings_by_path(root).into_iter().filter(has_old_words).map(|(path, _)| path).collect()
    }
}
