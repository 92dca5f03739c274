//! Wording that a correction took out, and where else it stands.
//!
//! Wording is compared as short runs of the words that carry meaning, so that a table's
//! "always saved" is found after a record has lost "Notes are always saved".

use std::collections::HashSet;

/// Words that comparisons ignore. Negations and quantifiers are not listed, since corrections often change
/// them.
const FILLERS: [&str; 32] = [
    "a", "an", "and", "are", "as", "at", "be", "been", "by", "for", "from", "has", "have", "in", "into",
    "is", "it", "its", "of", "on", "or", "s", "so", "that", "the", "their", "them", "this", "to", "was",
    "which", "with",
];

fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
    let words = words.map(|word| word.trim_matches(['_', '-']).to_lowercase());
    words.filter(|word| !word.is_empty() && !FILLERS.contains(&word.as_str())).collect()
}

fn runs(words: &[String]) -> impl Iterator<Item = &[String]> {
    words.windows(3).chain(words.windows(2))
}

#[derive(Default)]
pub struct RemovedWording(HashSet<Vec<String>>);

impl RemovedWording {
    /// Adds what the passages `before` said, and those that replaced them do not.
    pub fn add<'a>(&mut self, before: impl Iterator<Item = &'a str>, after: impl Iterator<Item = &'a str>) {
        let after: Vec<_> = after.map(words).collect();
        let kept_runs: HashSet<_> = after.iter().flat_map(|words| runs(words)).collect();
        let kept_words: HashSet<_> = after.iter().flatten().collect();
        for words in before.map(words) {
            // Two words often stand together by chance, so a pair counts only if the new text lacks one of
            // them.
            let is_telling =
                |run: &&[String]| run.len() > 2 || run.iter().any(|word| !kept_words.contains(word));
            let lost = runs(&words).filter(|run| !kept_runs.contains(run));
            self.0.extend(lost.filter(is_telling).map(Vec::from));
        }
    }

    /// The removed runs that a text holds, the longer first.
    pub fn found_in(&self, text: &str) -> Vec<String> {
        if self.0.is_empty() {
            return Vec::new();
        }
        runs(&words(text)).filter(|run| self.0.contains(*run)).map(|run| run.join(" ")).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removed_wording_is_found_whatever_its_case_and_fillers() {
        let mut removed = RemovedWording::default();
        removed.add(["Notes are always saved."].into_iter(), ["Notes are saved unless asked."].into_iter());
        assert_eq!(removed.found_in("| store | **Always** saved |"), ["always saved"]);
        assert_eq!(removed.found_in("So the notes always are saved")[0], "notes always saved");
        assert_eq!(removed.found_in("Notes are saved, and it always asks."), [""; 0]);
    }

    #[test]
    fn words_that_only_moved_are_not_removed() {
        let mut removed = RemovedWording::default();
        removed.add(["model client"].into_iter(), ["client of a remote model"].into_iter());
        assert_eq!(removed.found_in("The model client retries."), [""; 0]);
    }
}
