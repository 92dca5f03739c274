//! The evidence files that the user commits: what a run takes over from them, and what `apply` writes back.

use std::collections::HashSet;
use std::mem::{Discriminant, discriminant};
use std::path::Path;

use anyhow::{Context, Result, anyhow};

use crate::code::flat_file::FlatFile;
use crate::evidence::{Results, cited_lines_in, passages, read_evidence_file, write_lines};
use crate::format::{Evidence, FiledResult, Judgement, PassageResult, RangeIdentity, TextId, evidence_path};
use crate::run::store::{Run, evidence_after};
use crate::util::files::{MAX_BYTES, read_limited};

/// The results in a document's evidence file, given that file's text.
pub fn results_in(document: &TextId, text: Option<String>) -> Result<Vec<FiledResult>> {
    read_evidence_file(document, &text.unwrap_or_default()).map_err(|line| {
        anyhow!("line {line} of {} is no result of a passage", evidence_path(document.as_str()))
    })
}

/// What a run knows, ready to be merged into the user's evidence files.
pub struct RunEvidence {
    now: Results,
    inherited: Results,
}

impl RunEvidence {
    pub fn of(run: &Run<'_>) -> Result<Self> {
        Ok(Self { now: evidence_after(run, &run.entries)?, inherited: evidence_after(run, &[])? })
    }

    pub fn is_empty(&self) -> bool {
        self.now.is_empty()
    }

    /// The files of the working tree that no longer have the lines which back a document's new passages.
    pub fn outdated(&self, root: &Path, document: &TextId, old: &str, new: &str) -> Vec<String> {
        let kept: HashSet<_> = passages(document, old).into_iter().map(|passage| passage.key).collect();
        let new = passages(document, new).into_iter().filter(|passage| !kept.contains(&passage.key));
        let results = new.filter_map(|passage| self.now.get(document, &passage));
        let changed_file = |piece: Evidence| {
            let Evidence::Lines(cited) = piece else { return None };
            // A file that is not checked out says nothing against the correction.
            let bytes = read_limited(&root.join(&cited.path), MAX_BYTES).ok()??;
            let file = FlatFile::new(String::from_utf8_lossy(&bytes).into_owned());
            cited_lines_in(&cited, &file).is_none().then_some(cited.path)
        };
        results.flat_map(|result| result.evidence).filter_map(changed_file).collect()
    }

    /// The new content of the evidence file at `path`, if it changes. `text` is the document as the user
    /// will have it, which may hold passages that the run never saw.
    pub fn merged(&self, root: &Path, path: &str, document: &TextId, text: &str) -> Result<Option<String>> {
        let bytes =
            read_limited(&root.join(path), MAX_BYTES).with_context(|| format!("cannot read {path}"))?;
        let old = results_in(document, bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))?;
        let mut in_file = Results::default();
        in_file.extend(old.iter().cloned());
        let mut new = Vec::new();
        for passage in passages(document, text) {
            let newest = match (self.now.get(document, &passage), in_file.get(document, &passage)) {
                // A line that the run only took over stays as it is, even if its ranges have moved, so that the
                // file's diff shows what was verified. A renamed file and a range in the present form are worth writing.
                (Some(ours), Some(theirs))
                    if self.inherited.get(document, &passage).as_ref() == Some(&ours)
                        && paths_and_forms(&ours) == paths_and_forms(&theirs) =>
                {
                    Some(theirs)
                }
                (ours, theirs) => ours.or(theirs),
            };
            new.extend(newest.filter(|result| result.judgement != Judgement::Unchecked));
        }
        let is_same = new.iter().eq(old.iter().map(|filed| &filed.result));
        if is_same { Ok(None) } else { write_lines(new).map(Some) }
    }
}

fn paths_and_forms(result: &PassageResult) -> Vec<(&str, Discriminant<RangeIdentity>)> {
    let ranges = result.evidence.iter().filter_map(|piece| match piece {
        Evidence::Lines(cited) => Some((cited.path.as_str(), discriminant(&cited.identity))),
        _ => None,
    });
    ranges.collect()
}
