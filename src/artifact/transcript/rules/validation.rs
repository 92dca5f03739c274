//! The checks that code makes of a proposal. Whether it changes the meaning is a model's to check.

use std::ops::Range;

use super::file::Transcript;
use super::glossary::{Glossary, is_whole};
use super::{QUOTED_BYTES, capital, protection};
use crate::format::{Checked, Fault, FaultCode, Proposal};
use crate::run::workflow::Policy;
use crate::util::text::shorten;

/// Checks proposals against a transcript. Each check reads one segment, however long the transcript is.
pub struct Validator<'a> {
    pub transcript: &'a Transcript,
    pub glossary: &'a Glossary,
    pub policy: Policy,
}

impl Validator<'_> {
    /// Lists all that is wrong, for a repair to use. If the stage allows no repairs, it stops at the first
    /// finding.
    pub fn check(&self, section: &Range<i64>, proposal: Proposal) -> Checked {
        let proposal = self.keeping_capital(&proposal).unwrap_or(proposal);
        let Proposal { segment: id, original_text: old, corrected_text: new, confidence, .. } = &proposal;
        let segment = self.transcript.segment(*id).filter(|_| section.contains(id));
        let text = segment.map(|segment| segment.text.as_str());
        let outside = || {
            let first = section.start;
            let last = section.end - 1;
            let message = format!("segment {id} is not in this section, which has {first} to {last}");
            Fault::new(FaultCode::InvalidTargetSegmentId, message)
        };
        let (span, mut faults) = match text.ok_or_else(outside).and_then(|text| locate(text, &proposal)) {
            Ok(span) => (Some(span), Vec::new()),
            Err(finding) => (None, vec![finding]),
        };
        let goes_on = |faults: &[Fault]| faults.is_empty() || self.policy.repairs > 0;
        if old == new && goes_on(&faults) {
            faults.push(Fault::new(FaultCode::NoEffect, "it changes nothing"));
        }
        if goes_on(&faults) {
            faults.extend(self.check_confidence(*confidence));
        }
        if let Some((text, span)) = text.zip(span.as_ref()).filter(|_| goes_on(&faults)) {
            // The segment as it would read after this edit.
            let result = [&text[..span.start], new, &text[span.end..]].concat();
            let most = if self.policy.repairs > 0 { usize::MAX } else { 1 };
            faults.extend(self.check_result(text, &result, &proposal).take(most));
        }
        Checked { proposal, span, faults }
    }

    /// The proposal with its sentence's capital put back, if it would lose that.
    fn keeping_capital(&self, proposal: &Proposal) -> Option<Proposal> {
        let text = &self.transcript.segment(proposal.segment)?.text;
        let given = locate(text, proposal).ok()?;
        let (span, corrected_text) = capital::mended(text, &given, &proposal.corrected_text)?;
        // A sentence may run on from the segment before.
        let previous = self.transcript.segment(proposal.segment - 1).map_or("", |segment| &segment.text);
        let before = &text[..span.start];
        let keeps_terms = |span: &Range<usize>, new: &str| {
            let result = [before, new, &text[span.end..]].concat();
            protection::violation(self.glossary, text, &result, self.policy.removes_repetition).is_none()
        };
        // A proposal that harms a term keeps that finding, and a term that stands in lower case stays so.
        let is_due = capital::starts_sentence(&[previous, before].concat())
            && keeps_terms(&given, &proposal.corrected_text)
            && keeps_terms(&span, &corrected_text);
        is_due.then(|| Proposal {
            occurrence: occurrence(text, &span),
            original_text: text[span].to_owned(),
            corrected_text,
            ..proposal.clone()
        })
    }

    fn check_confidence(&self, confidence: f64) -> Option<Fault> {
        let least = self.policy.min_confidence;
        if !(0.0..=1.0).contains(&confidence) {
            let message = format!("its confidence {confidence} is not from 0 to 1");
            return Some(Fault::new(FaultCode::InvalidConfidence, message));
        }
        (confidence < least).then(|| {
            Fault::new(FaultCode::LowConfidence, format!("its confidence {confidence} is below {least}"))
        })
    }

    /// What is wrong with changing a segment from `text` to `result`. It is asked again when edits are
    /// applied, since earlier ones may have changed the segment.
    pub(super) fn check_result(
        &self,
        text: &str,
        result: &str,
        edit: &Proposal,
    ) -> impl Iterator<Item = Fault> {
        let unfit = self.transcript.alphabet().objection(&edit.original_text, &edit.corrected_text, result);
        let is_blank = result.trim().is_empty();
        let faults = [
            is_blank.then(|| Fault::new(FaultCode::BlankResult, "it leaves the segment blank")),
            unfit.map(|why| Fault::new(FaultCode::UnfitText, why)),
            protection::violation(self.glossary, text, result, self.policy.removes_repetition),
        ];
        faults.into_iter().flatten()
    }
}

/// Where a text occurs, overlapping places too. If it occurs as whole words, only those count.
pub(super) fn occurrences(text: &str, wanted: &str) -> Vec<Range<usize>> {
    let Some(first) = wanted.chars().next() else { return Vec::new() };
    let mut from = 0;
    let next = || {
        let start = from + text[from..].find(wanted)?;
        from = start + first.len_utf8();
        Some(start..start + wanted.len())
    };
    let mut places: Vec<_> = std::iter::from_fn(next).collect();
    if places.iter().any(|place| is_whole(text, place)) {
        places.retain(|place| is_whole(text, place));
    }
    places
}

/// Which of its text's occurrences a span is, from 1, if there are several.
pub(super) fn occurrence(text: &str, span: &Range<usize>) -> Option<usize> {
    let places = occurrences(text, &text[span.clone()]);
    places.iter().position(|place| place == span).filter(|_| places.len() > 1).map(|at| at + 1)
}

fn locate(text: &str, proposal: &Proposal) -> Result<Range<usize>, Fault> {
    let Proposal { segment: id, original_text, occurrence, .. } = proposal;
    let places = occurrences(text, original_text);
    let shown = || shorten(original_text, QUOTED_BYTES);
    if places.len() > 1 && occurrence.is_none() {
        let message =
            format!("`{}` occurs {} times in segment {id}; take in words around it", shown(), places.len());
        return Err(Fault::new(FaultCode::AmbiguousSpan, message));
    }
    let place = places.get(occurrence.unwrap_or(1).wrapping_sub(1)).cloned();
    place.ok_or_else(|| {
        Fault::new(FaultCode::SpanNotFound, format!("`{}` does not occur in segment {id}", shown()))
    })
}

#[cfg(test)]
mod tests;
