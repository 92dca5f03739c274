//! Proposes a glossary's spellings without a model: known mishearings first, then case and
//! spacing, then what is spelled and sounds much the same.

mod guards;
mod resemblance;
mod shape;
#[cfg(test)]
mod tests;
pub(super) mod words;

use std::ops::Range;

use anyhow::Result;

use super::glossary::{Finder, Glossary, lowercased};
use super::language::reads_as_foreign;
use super::protection::violation;
use super::validation::occurrences;
use crate::format::Proposal;
use resemblance::{Lexicon, Match, SAME_LETTERS, SUGGESTION};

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
                && mention.spelling.ends_with("'s");
            !resemblance::is_all_words(mention.spelling, &words) && !is_ordinary
        });
        let recased = whole.map(|mention| Match {
            span: mention.span,
            spelling: mention.spelling.to_owned(),
            confidence: SAME_LETTERS,
            reason: "the glossary's case",
        });
        recased.chain(self.lexicon.matches(text)).collect()
    }

    /// With `exact`, only listed mishearings are proposed.
    pub fn propose(&self, id: i64, text: &str, exact: bool) -> Vec<Proposal> {
        let known = self.mishearings.find(text).into_iter().map(|heard| Match {
            span: heard.span,
            spelling: self.glossary.terms[heard.term].name.clone(),
            confidence: 1.0,
            reason: "a known mishearing",
        });
        let mut matches: Vec<_> = known.collect();
        // In a text of capitals alone, they mark no word as a name, and an edit must keep them.
        let is_all_capitals = guards::is_in_capitals(text);
        if !exact && !reads_as_foreign(text) {
            matches.extend(self.guesses(&if is_all_capitals { lowercased(text) } else { text.to_owned() }));
        }
        if is_all_capitals {
            for found in &mut matches {
                found.spelling = found.spelling.to_uppercase();
            }
        }
        // The case of a URL or e-mail address is not corrected.
        matches.retain(|Match { span, spelling, .. }| {
            !(is_in_address(text, span) && text[span.clone()].eq_ignore_ascii_case(spelling))
        });
        matches.sort_by(|a, b| b.confidence.total_cmp(&a.confidence).then(b.span.len().cmp(&a.span.len())));
        // Words inside a correctly spelled name are left alone, or `Mira Vale` could become `Mira Vale Vale`.
        let mut right = self.glossary.spellings.find(text);
        right.retain(|mention| is_all_capitals || text[mention.span.clone()] == *mention.spelling);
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
        let proposal = |Match { span, spelling, confidence, reason }| {
            let places = occurrences(text, &text[span.clone()]);
            let position = places.iter().position(|place| *place == span);
            Proposal {
                segment: id,
                occurrence: position.filter(|_| places.len() > 1).map(|at| at + 1),
                original_text: text[span].to_owned(),
                corrected_text: spelling,
                confidence: (confidence * 100.0).round() / 100.0,
                reason: Some(reason.to_owned()),
                suggestion: confidence == SUGGESTION,
            }
        };
        chosen.into_iter().map(proposal).collect()
    }
}
