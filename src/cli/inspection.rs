//! All that `check` finds in a repository's documents: stale references, changed evidence, and exports that
//! the code has left behind.

use anyhow::Result;

use crate::check::watch::{Watched, watch};
use crate::check::{Checked, Selection, Skipped, Survey, in_folder};
use crate::driver::publication::Prover;
use crate::evidence::Verification;
use crate::format::{MANIFEST, Manifest};
use crate::page::finding::Finding;
use crate::run::store::Set;

#[derive(Default)]
pub struct Inspection {
    /// How many were read.
    pub documents: usize,
    pub skipped: Vec<Skipped>,
    /// `None` if no document has an evidence file.
    pub verification: Option<Verification>,
    pub findings: Vec<Finding>,
}

/// Checks the documents at or under some paths, or all. The exports in `proved` folders are left out.
pub fn inspect(
    survey: &Survey,
    paths: &[String],
    proved: &[String],
    requires_evidence: bool,
) -> Result<Inspection> {
    let (Selection { documents, mut skipped, exports }, severities) =
        (survey.select(paths)?, survey.severities()?);
    let Checked { mut findings, skipped: unread } = survey.check(&documents)?;
    let read = documents.len() - unread.len();
    skipped.extend(unread);
    skipped.sort_by(|a, b| a.file.cmp(&b.file));
    let Watched { verification, findings: of_evidence } =
        watch(survey, paths, &documents, requires_evidence)?;
    for (folder, manifest) in
        exports.iter().filter(|(folder, _)| survey.since().is_none() && !proved.contains(folder))
    {
        findings.extend(export_notes(survey, folder, manifest)?);
    }
    findings = severities.apply(findings);
    // What the command line requires, no file can switch off.
    findings.extend(if requires_evidence { of_evidence } else { severities.apply(of_evidence) });
    Ok(Inspection { documents: read, skipped, verification, findings })
}

/// What is no longer true of an export. It describes an older commit, so nothing here blocks.
fn export_notes(survey: &Survey, folder: &str, manifest: &Manifest) -> Result<Vec<Finding>> {
    if manifest.source.repository.is_some() {
        return Ok(Vec::new());
    }
    let names = manifest.pinned().map(|(name, _)| name).chain([MANIFEST.to_owned()]);
    let files =
        names.filter_map(|name| Some((name.clone(), survey.text(&in_folder(folder, &name))?.into_bytes())));
    let prover = Prover { home: Some(&survey.repo), source: None, revision: survey.tip().cloned() };
    let findings = prover.prove(&Set { files: files.collect() }, None)?.findings;
    Ok(findings.into_iter().map(|it| Finding { file: in_folder(folder, &it.file), ..it.note() }).collect())
}
