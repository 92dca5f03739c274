//! What `check` says of the evidence of the documents that it checks.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use anyhow::Result;

use super::document::{Fault, UNCHECKED, UNREADABLE, recheck};
use super::files::SnapshotFiles;
use super::memory::standings;
use super::range_diff::RangeDiffs;
use crate::check::{Snapshot, Survey};
use crate::evidence::{Inspector, Verification};
use crate::format::{EVIDENCE_FOLDER, evidence_path};
use crate::page::finding::{Finding, Severity};
use crate::util::id::Id;
use crate::util::text::shell_word;

const MISSING: &str = "evidence-missing";
const ORPHANED: &str = "evidence-orphaned";

#[derive(Default)]
pub struct Watched {
    /// `None` if no document has an evidence file.
    pub verification: Option<Verification>,
    pub findings: Vec<Finding>,
}

pub fn is_about_evidence(finding: &Finding) -> bool {
    finding.code.starts_with("evidence-")
}

/// `named` are the paths that the user gave, and `documents` those that they came to.
pub fn watch(survey: &Survey, named: &[String], documents: &[String], is_required: bool) -> Result<Watched> {
    let has_evidence = |document: &&String| survey.files().contains_key(&evidence_path(document));
    let (kept, files) = (Vec::from_iter(documents.iter().filter(has_evidence)), SnapshotFiles::new(survey));
    let (mut watched, mut faults) = (Watched::default(), Vec::new());
    if !kept.is_empty() {
        let mut standings = standings(&files, &kept);
        for standing in kept.iter().filter_map(|document| standings.remove(*document)) {
            watched.verification.get_or_insert_default().absorb(standing.verification);
            faults
                .extend(standing.faults.into_iter().filter(|it| is_required || it.finding.code != UNCHECKED));
        }
    }
    if let Some(since) = survey.since().filter(|_| !faults.is_empty()) {
        drop_older(&mut faults, survey, since)?;
    }
    let mut diffs = RangeDiffs::new(&files);
    for Fault { finding, around, range, .. } in faults {
        let severity = if is_required { Severity::Blocker } else { finding.severity };
        let help = range.and_then(|range| diffs.of(&range)).or(finding.help.clone());
        watched.findings.push(Finding { severity, around, help, ..finding });
    }
    if is_required {
        let bare = named.iter().filter(|path| files.has(path) && !kept.contains(path));
        watched.findings.extend(BTreeSet::from_iter(bare).into_iter().map(|path| unwatched(&files, path)));
    }
    // If this were always a note, renaming a document would take it out of the gate.
    watched
        .findings
        .extend(orphans(&files, named).into_iter().map(|it| if is_required { it } else { it.note() }));
    Ok(watched)
}

/// The blocker for a publication, a run or a folder of reports whose passages are not all accounted for.
pub fn require_coverage(name: &str, verification: Option<&Verification>) -> Option<Finding> {
    let coverage = verification.map(|it| it.coverage).filter(|coverage| !coverage.is_complete())?;
    Some(Finding::new(UNCHECKED, format!("evidence is required, and this has {coverage}")).in_file(name))
}

/// Leaves out the passages that were no better at a commit.
fn drop_older(faults: &mut Vec<Fault>, survey: &Survey, since: &Id) -> Result<()> {
    let then = Survey::new(survey.repo.reopen()?, Snapshot::Commit(since.clone()), None)?;
    let files = SnapshotFiles::new(&then);
    let mut inspector = Inspector::new(&files);
    let documents = BTreeSet::from_iter(faults.iter().map(|fault| fault.finding.file.as_str()));
    let documents = documents.into_iter().filter(|document| files.has(&evidence_path(document)));
    let name = |it: &Fault| (it.finding.file.clone(), it.passage.clone(), it.finding.code.clone());
    let older = documents.flat_map(|document| recheck(&files, &mut inspector, document, &[]).faults);
    let older = HashSet::<_>::from_iter(older.map(|fault| name(&fault)));
    faults.retain(|fault| fault.finding.code == UNREADABLE || !older.contains(&name(fault)));
    Ok(())
}

fn unwatched(files: &SnapshotFiles<'_>, document: &str) -> Finding {
    let finding = match files.has(&evidence_path(document)) {
        true => Finding::new(MISSING, "`check` leaves this document alone, so its evidence is not watched"),
        false => Finding::new(MISSING, "this document has no evidence file")
            .help(format!("`git correx verify {} --apply` writes one", shell_word(document))),
    };
    finding.in_file(document)
}

/// A finding for each evidence file whose document would be under the named paths, and is gone.
fn orphans(files: &SnapshotFiles<'_>, named: &[String]) -> Vec<Finding> {
    let note = |path: &str| {
        let document = path.strip_prefix(EVIDENCE_FOLDER)?.strip_suffix(".jsonl")?;
        let is_meant = named.is_empty() || named.iter().any(|root| Path::new(document).starts_with(root));
        (is_meant && !files.has(document)).then(|| {
            let finding =
                Finding::new(ORPHANED, format!("this is the evidence of `{document}`, which is gone"));
            finding.in_file(path).help("if the document was renamed, rename this file too; else remove it")
        })
    };
    files.under(EVIDENCE_FOLDER).filter_map(note).collect()
}
