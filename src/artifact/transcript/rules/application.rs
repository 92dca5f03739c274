//! Puts a stage's approved proposals into the transcript, in the order in which they are given.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::edit::{self, TextEdit, spliced};
use super::file::Transcript;
use super::validation::Validator;
use crate::format::{Checked, Fault, FaultCode};

/// The edits that one segment has taken in this stage.
#[derive(Default)]
struct SegmentEdits<'a> {
    edits: Vec<TextEdit>,
    /// The bytes that each proposal really changed. Others may still edit the words that it only quoted.
    taken: Vec<(Range<usize>, &'a Checked)>,
}

impl<'a> SegmentEdits<'a> {
    /// The edits with those of one more proposal, or the earlier proposal that is in its way.
    fn with(
        &self,
        checked: &Checked,
        span: &Range<usize>,
    ) -> Result<(Vec<TextEdit>, Range<usize>), &'a Checked> {
        let overlaps = |taken: &Range<usize>| taken.start < span.end && span.start < taken.end;
        if let Some((_, earlier)) = self.taken.iter().find(|(taken, _)| overlaps(taken)) {
            return Err(earlier);
        }
        let mut edits =
            edit::between(span.start, &checked.proposal.original_text, &checked.proposal.corrected_text);
        let first = edits.first().map_or(span.start, |edit| edit.span.start);
        let last = edits.last().map_or(span.end, |edit| edit.span.end);
        // An insertion has an empty span, so it claims one byte: two at the same place must conflict.
        let start = first.min(span.end.saturating_sub(1));
        let changed = start..last.max(start + 1);
        edits.extend_from_slice(&self.edits);
        edit::sort(&mut edits);
        Ok((edits, changed))
    }
}

/// For each proposal, why it must be skipped, given those before it.
pub fn decide(validator: &Validator<'_>, approved: &[&Checked]) -> Vec<Option<Fault>> {
    let mut segments = HashMap::<i64, SegmentEdits<'_>>::with_capacity(approved.len());
    let mut skips = Vec::with_capacity(approved.len());
    for checked in approved {
        let pending = segments.entry(checked.proposal.segment).or_default();
        let proposal = &checked.proposal;
        let mut admit = || {
            let gone = || Fault::new(FaultCode::SpanNotFound, "its span is not in the text");
            let (text, span) = place(validator.transcript, checked).ok_or_else(gone)?;
            let (edits, changed) = pending.with(checked, &span).map_err(|earlier| {
                let old = &earlier.proposal.original_text;
                let new = &earlier.proposal.corrected_text;
                let message = format!("an earlier edit, `{old}` to `{new}`, has changed its span");
                Fault::new(FaultCode::Conflict, message)
            })?;
            let current = spliced(text, &pending.edits);
            let result = spliced(text, &edits);
            if let Some(fault) = validator.check_result(&current, &result, proposal).next() {
                return Err(fault);
            }
            pending.edits = edits;
            pending.taken.push((changed, checked));
            Ok(())
        };
        skips.push(admit().err());
    }
    skips
}

/// Makes the edits that were decided on. Returns the indexes of any whose span is not there.
pub fn apply(transcript: &mut Transcript, decided: &[&Checked]) -> Vec<usize> {
    let mut segments: BTreeMap<i64, SegmentEdits<'_>> = BTreeMap::new();
    let mut lost = Vec::new();
    for (index, checked) in decided.iter().enumerate() {
        let Some((_, span)) = place(transcript, checked) else {
            lost.push(index);
            continue;
        };
        let pending = segments.entry(checked.proposal.segment).or_default();
        match pending.with(checked, &span) {
            Ok((edits, changed)) => {
                pending.edits = edits;
                pending.taken.push((changed, checked));
            }
            Err(_) => lost.push(index),
        }
    }
    for (id, pending) in segments {
        transcript.edit(id, pending.edits);
    }
    lost
}

/// A proposal's segment, and its span there.
fn place<'t>(transcript: &'t Transcript, checked: &Checked) -> Option<(&'t str, Range<usize>)> {
    let Checked { proposal, span, .. } = checked;
    let text = &transcript.segment(proposal.segment)?.text;
    let span = span.clone().filter(|span| !span.is_empty())?;
    (text.get(span.clone()) == Some(&proposal.original_text)).then_some((text, span))
}

/// Moves an edit of `from` to its place in `to`, which lacks some earlier edits. `None` if its text came from
/// one of those.
pub fn carry(checked: &Checked, from: &Transcript, to: &Transcript) -> Option<Checked> {
    let (text, span) = place(from, checked)?;
    let other = &to.segment(checked.proposal.segment)?.text;
    let old = edit::tokens(text);
    let new = edit::tokens(other);
    let offset = |tokens: &[&str], index: usize| tokens[..index].concat().len();
    let shared =
        similar::capture_diff_slices(similar::Algorithm::Patience, &old, &new).into_iter().find_map(|op| {
            let similar::DiffOp::Equal { old_index, new_index, len } = op else { return None };
            let start = span.start.checked_sub(offset(&old, old_index))? + offset(&new, new_index);
            (span.end <= offset(&old, old_index + len)).then_some(start..start + span.len())
        });
    Some(Checked { span: Some(shared?), ..checked.clone() })
}
