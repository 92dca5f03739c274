//! Keeps the capital with which a sentence starts, when an edit replaces or removes its first word.

use std::ops::Range;

use super::glossary::is_wordlike;

/// Whether a sentence starts after `before`. Quotation marks, brackets and dashes may stand between.
pub fn starts_sentence(before: &str) -> bool {
    let rest = before.trim_end_matches(|c: char| !c.is_alphanumeric() && !".?!,;:…".contains(c));
    // An ellipsis is as often a pause as an end.
    rest.is_empty() || (rest.ends_with(['.', '?', '!']) && !rest.ends_with(".."))
}

fn first_word(text: &str) -> Option<Range<usize>> {
    let start = text.find(char::is_alphanumeric)?;
    let length = text[start..].find(|c| !is_wordlike(c)).unwrap_or(text.len() - start);
    Some(start..start + length)
}

/// `new` with the capital that `old` starts with, if it lacks that. A word with capitals of its own, such as
/// `iPhone`, is written the same everywhere.
pub fn with_capital(old: &str, new: &str) -> Option<String> {
    let had_capital = old[first_word(old)?].starts_with(char::is_uppercase);
    let word = first_word(new).filter(|_| had_capital)?;
    let first = new[word.clone()].chars().next().filter(|first| first.is_lowercase())?;
    let rest = &new[word.start + first.len_utf8()..];
    let has_own_capitals = new[word.clone()].contains(char::is_uppercase);
    (!has_own_capitals).then(|| format!("{}{}{rest}", &new[..word.start], first.to_uppercase()))
}

/// The edit that keeps the capital, if writing `new` over the `span` of a sentence's start would lose it.
/// One that only removes words grows to take in the next word.
pub fn mended(text: &str, span: &Range<usize>, new: &str) -> Option<(Range<usize>, String)> {
    let old = &text[span.clone()];
    let after = &text[span.end..];
    // The word may go on after the span, and have its capitals there.
    let result = [new, after].concat();
    let capitalised = with_capital(old, &result)?;
    let taken = first_word(&result)?.end.saturating_sub(new.len());
    let replacement = capitalised.strip_suffix(&after[taken..])?;
    Some((span.start..span.end + taken, replacement.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_starts_after_a_full_stop_and_not_after_a_pause() {
        for before in ["", "- ", "It ended. ", "“Why?” (", "Yes! ¿"] {
            assert!(starts_sentence(before), "{before}");
        }
        for before in ["We use ", "Well, “", "So... ", "So… ", "Two: "] {
            assert!(!starts_sentence(before), "{before}");
        }
    }

    #[test]
    fn the_capital_passes_to_the_word_that_comes_first() {
        assert_eq!(mended("Their is one.", &(0..5), "there"), Some((0..5, "There".into())));
        assert_eq!(mended("Um, él vino.", &(0..4), ""), Some((0..7, "Él".into())));
        assert_eq!(mended("Um, iPhones ring.", &(0..4), ""), None);
        assert_eq!(mended("their is one.", &(0..5), "there"), None);
        assert_eq!(mended("Ten came.", &(0..3), "10"), None);
        assert_eq!(mended("Um.", &(0..2), ""), None);
    }
}
