//! The evidence files that the user commits: what a run takes over from them, and what `apply` writes back.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, anyhow};

use crate::code::flat_file::FlatFile;
use crate::evidence::{Results, cited_lines_in, passages, read_evidence_file, write_lines};
use crate::format::{Evidence, FiledResult, Judgement, PassageResult, TextId, evidence_path};
use crate::run::store::{Run, evidence_after};
use crate::util::files::MAX_BYTES;
use crate::util::files::read_limited;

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
    pub fn outdated(&self, root: &Path, document: &TextId, [old, new]: [&str; 2]) -> Vec<String> {
        let kept = HashSet::<_>::from_iter(passages(old, false).into_iter().map(|it| it.key));
        let new = passages(new, false).into_iter().filter(|it| !kept.contains(&it.key));
        let pieces = new.filter_map(|it| self.now.get(document, &it.key)).flat_map(|it| &it.evidence);
        let changed_file = |piece: &Evidence| {
            let Evidence::Lines(cited) = piece else { return None };
            // A file that is not checked out says nothing against the correction.
            let bytes = read_limited(&root.join(&cited.path), MAX_BYTES).ok()??;
            let file = FlatFile::new(String::from_utf8_lossy(&bytes).into_owned());
            cited_lines_in(cited, &file).is_none().then(|| cited.path.clone())
        };
        pieces.filter_map(changed_file).collect()
    }

    /// The new content of a document's evidence file, if it changes. `text` is the document as the user
    /// will have it, which may hold passages that the run never saw.
    pub fn merged(&self, root: &Path, document: &TextId, text: &str) -> Result<Option<String>> {
        let path = evidence_path(document.as_str());
        let bytes =
            read_limited(&root.join(&path), MAX_BYTES).with_context(|| format!("cannot read {path}"))?;
        let old = results_in(document, bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))?;
        let by_key = HashMap::<_, _>::from_iter(old.iter().map(|it| (&it.result.passage, &it.result)));
        let result = |key| {
            let (ours, theirs) = (self.now.get(document, key), by_key.get(key).copied());
            // A line that the run only took over stays as it is, even if its ranges have moved, so that the
            // file's diff shows what was verified. A renamed file is worth writing, since it is slow to find.
            let is_inherited = ours.is_some() && ours == self.inherited.get(document, key);
            let result = if is_inherited && theirs.is_some_and(|it| ours.map(paths) == Some(paths(it))) {
                theirs
            } else {
                ours.or(theirs)
            };
            result.filter(|result| result.judgement != Judgement::Unchecked)
        };
        let passages = passages(text, false);
        let new = Vec::from_iter(passages.iter().filter_map(|passage| result(&passage.key)));
        let is_same = new.iter().copied().eq(old.iter().map(|it| &it.result));
        (!is_same).then(|| write_lines(new)).transpose()
    }
}

fn paths(result: &PassageResult) -> Vec<&str> {
    result
        .evidence
        .iter()
        .filter_map(|piece| if let Evidence::Lines(cited) = piece { Some(&*cited.path) } else { None })
        .collect()
}
