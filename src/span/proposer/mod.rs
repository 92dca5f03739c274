//! Proposes a glossary's spellings without a model: known mishearings first, then case and
//! spacing, then what is spelled and sounds much the same.

mod resemblance;
mod shape;
#[cfg(test)]
mod tests;
mod words;

use std::ops::Range;

use anyhow::Result;

use super::glossary::{Finder, Glossary};
use super::proposal::Proposal;
use super::protection::violation;
use super::validation::occurrences;
use resemblance::Lexicon;

struct Match {
    span: Range<usize>,
    spelling: String,
    confidence: f64,
    reason: &'static str,
}

pub struct Proposer {
    glossary: Glossary,
    mishearings: Finder,
    lexicon: Lexicon,
}

impl Proposer {
    pub fn new(glossary: Glossary) -> Result<Self> {
        let mishearings = Finder::new(&glossary.terms, |term| term.misheard.iter())?;
        Ok(Self { mishearings, lexicon: Lexicon::new(&glossary.terms), glossary })
    }

    pub fn propose(&self, id: i64, text: &str) -> Vec<Proposal> {
        let known = self.mishearings.find(text).into_iter().map(|heard| Match {
            span: heard.span,
            spelling: self.glossary.terms[heard.term].name.clone(),
            confidence: 1.0,
            reason: "a known mishearing",
        });
        let mut matches = Vec::from_iter(known.chain(self.lexicon.matches(text)));
        matches.sort_by(|a, b| b.confidence.total_cmp(&a.confidence).then(b.span.len().cmp(&a.span.len())));
        // A part of a name that is right already must not grow into the name again.
        let mut right = self.glossary.spellings.find(text);
        right.retain(|mention| text[mention.span.clone()] == *mention.spelling);
        let mut chosen = Vec::<Match>::new();
        for found in matches {
            let Range { start, end } = found.span;
            let result = || [&text[..start], &found.spelling, &text[end..]].concat();
            if !chosen.iter().any(|other| other.span.start < end && start < other.span.end)
                && !right.iter().any(|it| it.span.start <= start && end <= it.span.end)
                && violation(&self.glossary, text, &result(), false).is_none()
            {
                chosen.push(found);
            }
        }
        chosen.sort_by_key(|found| found.span.start);
        let proposal = |Match { span, spelling, confidence, reason }| {
            let places = occurrences(text, &text[span.clone()]);
            Proposal {
                id,
                occurrence: places
                    .iter()
                    .position(|place| *place == span)
                    .filter(|_| places.len() > 1)
                    .map(|at| at + 1),
                original_text: text[span].to_owned(),
                corrected_text: spelling,
                confidence: (confidence * 100.0).round() / 100.0,
                reason: Some(reason.to_owned()),
            }
        };
        chosen.into_iter().map(proposal).collect()
    }
}
