//! What a survey adds to a document's findings, from what the user is working on.

use std::collections::BTreeSet;

use super::survey::Survey;
use crate::check::new_text::Present;
use crate::check::weight::{Attention, Scales};
use crate::page::finding::Finding;
use crate::util::id::Id;

impl Survey {
    /// Takes the documents at exactly these paths for living, since the user asked about them.
    pub fn naming(mut self, paths: impl IntoIterator<Item = String>) -> Self {
        self.named.extend(paths);
        self
    }
}

/// Weighs documents for one thread.
pub(super) struct Weigher<'a> {
    pub scales: &'a Scales<'a>,
    pub present: Present<'a>,
    pub named: &'a BTreeSet<String>,
    pub since: Option<&'a Id>,
    pub tip: Option<&'a Id>,
}

impl Weigher<'_> {
    /// A document's findings, with the false citations of its new text, and each at its severity. Whoever gives a
    /// text in place of the snapshot's checks its citations.
    pub fn weigh(&self, path: &str, text: &str, is_given: bool, mut findings: Vec<Finding>) -> Vec<Finding> {
        let (Present { history, lookup }, text) = (&self.present, text.trim_start_matches('\u{feff}'));
        let (blob, last_change) = (history.blob(path, 0), history.changes(path).next());
        let is_edited = match is_given {
            true => blob.and_then(|blob| lookup.text(blob)).is_none_or(|committed| *committed != *text),
            false => last_change.is_some_and(|(step, _)| step == 0),
        };
        let differs_from = |since: &Id| lookup.pinned(&since.to_string(), path).flatten().as_ref() != blob;
        let is_recent = last_change.is_some() && self.since.is_some_and(differs_from);
        if !is_given && (is_edited || is_recent) {
            findings.extend(self.present.new_false_citations(path, text, self.since.or(self.tip), &findings));
        }
        if !is_given && is_edited && self.named.contains(path) {
            findings.extend(self.present.unknown_paths(path, text, self.tip));
        }
        let attention = match is_edited || self.named.contains(path) {
            true => Attention::Given,
            false if is_recent => Attention::Recent,
            false => Attention::None,
        };
        self.scales.weigh(*lookup, path, text, attention, &mut findings);
        findings
    }
}
