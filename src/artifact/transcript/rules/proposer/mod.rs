//! Proposes a glossary's spellings without a model: known mishearings first, then case and
//! spacing, then what is spelled and sounds much the same.
//!
//! No dictionary holds every name, so a word that only resembles one may be someone else's. Such a guess is
//! a suggestion.

mod guards;
mod resemblance;
mod shape;
#[cfg(test)]
mod tests;
pub(super) mod words;

use std::ops::Range;

use anyhow::Result;

use super::capital::{starts_sentence, with_capital};
use super::glossary::{APOSTROPHES, Finder, Glossary, folded, lowercased};
use super::language::reads_as_foreign;
use super::protection::violation;
use super::validation::occurrence;
use crate::format::Proposal;
use resemblance::{Lexicon, Match, SAME_LETTERS};

/// The confidence of a suggestion that is only shown. It is below the built-in workflow's `min_confidence`.
const SUGGESTION: f64 = 0.5;

/// What becomes of the edits that the glossary does not list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guessing {
    /// None is proposed.
    Off,
    /// Those whose text may be right as it stands are only suggested.
    Safe,
    /// Suggestions are proposed like any other edit.
    Unsafe,
}

/// A name as it is written over the `span` of a text: with the apostrophe and the sentence's capital that
/// stood there.
fn fitted(name: &str, text: &str, span: &Range<usize>) -> String {
    let old = &text[span.clone()];
    let apostrophe = old.matches(APOSTROPHES).next();
    let name = apostrophe.map_or_else(|| name.to_owned(), |own| name.replace(APOSTROPHES, own));
    with_capital(old, &name).filter(|_| starts_sentence(&text[..span.start])).unwrap_or(name)
}

/// Whether some words are a part of a URL, a host's name or an e-mail address.
fn is_in_address(text: &str, span: &Range<usize>) -> bool {
    let before = &text[..span.start];
    let after = &text[span.end..];
    let continues =
        |rest: Option<&str>| rest.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_lowercase()));
    before.ends_with(['@', '/'])
        && before.rsplit(' ').next().is_some_and(|address| address.contains(['@', ':', '.']))
        || continues(after.strip_prefix(['.', '@']))
}

pub struct Proposer {
    glossary: Glossary,
    mishearings: Finder,
    lexicon: Lexicon,
}

impl Proposer {
    pub fn new(glossary: Glossary) -> Result<Self> {
        let mishearings = glossary.mishearings()?;
        Ok(Self { mishearings, lexicon: Lexicon::new(&glossary.terms), glossary })
    }

    /// What the glossary does not list as misheard, but is probably a mistake for one of its names.
    fn guesses(&self, text: &str) -> Vec<Match> {
        // Names such as `C#` and `McDonald's` are only ever matched whole.
        let whole = self.glossary.spellings.find(text).into_iter().filter(|mention| {
            let words = words::words(mention.spelling);
            let is_ordinary = words.iter().all(|word| word.rarity == words::Rarity::Common)
                && folded(mention.spelling).ends_with("'s");
            !resemblance::is_all_words(mention.spelling, &words) && !is_ordinary
        });
        let recased = whole.map(|mention| Match {
            span: mention.span,
            spelling: mention.spelling.to_owned(),
            confidence: SAME_LETTERS,
            reason: "the glossary's case",
            is_suggestion: false,
        });
        let mut guesses: Vec<_> = recased.chain(self.lexicon.matches(text)).collect();
        for guess in &mut guesses {
            guess.is_suggestion |= guards::loses_inner_capitals(&text[guess.span.clone()], &guess.spelling);
        }
        guesses
    }

    pub fn propose(&self, id: i64, text: &str, guessing: Guessing) -> Vec<Proposal> {
        let known = self.mishearings.find(text).into_iter().map(|heard| Match {
            span: heard.span,
            spelling: self.glossary.terms[heard.term].name.clone(),
            confidence: 1.0,
            reason: "a known mishearing",
            is_suggestion: false,
        });
        let mut matches: Vec<_> = known.collect();
        // In a text of capitals alone, they mark no word as a name, and an edit must keep them.
        let is_all_capitals = guards::is_in_capitals(text);
        if guessing != Guessing::Off && !reads_as_foreign(text) {
            matches.extend(self.guesses(&if is_all_capitals { lowercased(text) } else { text.to_owned() }));
        }
        for found in &mut matches {
            let spelling = fitted(&found.spelling, text, &found.span);
            found.spelling = if is_all_capitals { spelling.to_uppercase() } else { spelling };
        }
        // The case of a URL or e-mail address is not corrected.
        matches.retain(|Match { span, spelling, .. }| {
            !(is_in_address(text, span) && text[span.clone()].eq_ignore_ascii_case(spelling))
        });
        matches.sort_by(|a, b| b.confidence.total_cmp(&a.confidence).then(b.span.len().cmp(&a.span.len())));
        // Words inside a correctly spelled name are left alone, or `Mira Vale` could become `Mira Vale Vale`.
        let mut right = self.glossary.spellings.find(text);
        right.retain(|mention| is_all_capitals || mention.is_well_cased(text));
        let mut chosen: Vec<Match> = Vec::new();
        for found in matches {
            let Range { start, end } = found.span;
            let result = || [&text[..start], &found.spelling, &text[end..]].concat();
            if !chosen.iter().any(|other| other.span.start < end && start < other.span.end)
                && !right.iter().any(|mention| mention.span.start <= start && end <= mention.span.end)
                && violation(&self.glossary, text, &result(), false).is_none()
            {
                chosen.push(found);
            }
        }
        chosen.retain(|found| text[found.span.clone()] != found.spelling);
        chosen.sort_by_key(|found| found.span.start);
        let proposal = |Match { span, spelling, confidence, reason, is_suggestion }| {
            let suggestion = is_suggestion && guessing == Guessing::Safe;
            Proposal {
                segment: id,
                occurrence: occurrence(text, &span),
                original_text: text[span].to_owned(),
                corrected_text: spelling,
                confidence: if suggestion { SUGGESTION } else { (confidence * 100.0).round() / 100.0 },
                reason: Some(reason.to_owned()),
                suggestion,
            }
        };
        chosen.into_iter().map(proposal).collect()
    }
}
