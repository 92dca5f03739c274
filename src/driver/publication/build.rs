//! Makes a run's accepted set, with its manifest and overview.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::overview;
use crate::evidence::{Verification, write_lines};
use crate::format::{
    AppliedStage, Decision, Event, LaunchRecord, MANIFEST, Manifest, OVERVIEW, PinnedText, PinnedVerdict,
    SET_EVIDENCE, TextId, Work,
};
use crate::git::hash_blob;
use crate::run::engine::WrittenBy;
use crate::run::store::{Run, Set, find_publication, same_worker, texts_with_results};
use crate::util::error::advise;
use crate::util::id::Id;
use crate::util::text::commas;

/// Why a run has no set to give out, if it has none.
pub fn objection(run: &Run<'_>) -> Result<Option<anyhow::Error>> {
    let id = &run.id;
    let edited = run.edited()?;
    let (cause, help) = if !edited.is_empty() {
        let cause = format!("{} changed after the verdict", commas(edited.iter().map(TextId::path)));
        (cause, format!("`git correx resume {id}` has the new version verified"))
    } else if run.state.stopped.is_some() {
        let cause = format!("{id} stopped before its set was accepted");
        (cause, format!("`git correx status {id}` shows why, and how to go on"))
    } else if !run.state.is_accepted() {
        (format!("{id} is not accepted yet"), format!("`git correx status {id}` shows what is left"))
    } else {
        return Ok(None);
    };
    Ok(Some(advise(cause, help)))
}

/// The tag and the commit that a run was last published as, even if it has gone on since.
fn last_publication<'a>(run: &'a Run<'_>) -> Option<(&'a str, &'a Id)> {
    run.events().rev().find_map(|event| {
        if let Event::Published { tag, commit } = event { Some((&**tag, commit)) } else { None }
    })
}

/// Whether a tag that still exists holds the run's current set.
pub fn is_published(run: &Run<'_>) -> bool {
    let Some((tag, commit)) = last_publication(run) else { return false };
    run.state.published.is_some()
        && find_publication(run.repo, tag).is_some_and(|found| found.commit == *commit)
}

/// The name that a run's set is published under, unless the user gives another.
pub fn set_name<'a>(run: &'a Run<'_>) -> &'a str {
    let published = last_publication(run).and_then(|(tag, _)| tag.split('/').nth(1));
    published.or(run.spec.name.as_deref()).unwrap_or(run.id.as_str())
}

pub fn accepted_set(run: &Run<'_>, name: &str) -> Result<Set> {
    if let Some(objection) = objection(run)? {
        return Err(objection);
    }
    let (mut manifest, evidence) = manifest(run, name)?;
    let mut files = BTreeMap::new();
    for (path, blob) in manifest.pinned().filter(|(path, _)| path != SET_EVIDENCE) {
        files.insert(path, run.repo.bytes(blob)?);
    }
    if manifest.evidence.is_some() {
        files.insert(SET_EVIDENCE.to_owned(), evidence.into_bytes());
    }
    let overview = overview::render(&manifest, &run.workflow).into_bytes();
    manifest.overview = Some(hash_blob(&overview, &run.tip)?);
    files.insert(OVERVIEW.to_owned(), overview);
    files.insert(MANIFEST.to_owned(), serde_yaml::to_string(&manifest)?.into_bytes());
    Set::new(files)
}

/// The manifest of a run's newest accepted set, as yet without its overview, and the evidence that it pins.
pub fn manifest(run: &Run<'_>, name: &str) -> Result<(Manifest, String)> {
    let mut manifest = without_evidence(run, name);
    if manifest.verdicts.is_empty() {
        return Ok((manifest, String::new()));
    }
    let texts = texts_with_results(run)?;
    let evidence = write_lines(texts.iter().flat_map(|text| text.results()))?;
    // A set of format 1 must come out as it did, so that publishing it again returns the tag that it has.
    if manifest.format > 1 || !evidence.is_empty() {
        let Verification { coverage, verified_by } = Verification::of(&texts);
        manifest.coverage = Some(coverage);
        manifest.verified_by = verified_by;
        if !evidence.is_empty() {
            manifest.evidence = Some(hash_blob(evidence.as_bytes(), &run.tip)?);
        }
    }
    Ok((manifest, evidence))
}

fn without_evidence(run: &Run<'_>, name: &str) -> Manifest {
    let state = &run.state;
    let spec = run.spec.clone();
    let mut texts = BTreeMap::new();
    let mut supersessions = Vec::new();
    for text in run.workflow.published() {
        let Some((blob, version)) = state.accepted.get(&text.id).zip(state.versions.get(&text.id)) else {
            continue;
        };
        let job = if let WrittenBy::Job(job) = &version.by { Some(job.to_string()) } else { None };
        let kind = text.role.text_kind();
        let prefix = text.role.prefix.clone();
        let pinned = PinnedText { blob: blob.clone(), kind, step: text.role.step + 1, prefix, job };
        texts.insert(text.id.path(), pinned);
        supersessions.extend_from_slice(&version.supersessions);
    }
    Manifest {
        format: spec.format,
        name: name.to_owned(),
        run: spec.run,
        workflow: spec.workflow,
        request: spec.request,
        source: spec.source,
        scope: spec.scope,
        overview: None,
        coverage: None,
        verified_by: BTreeSet::new(),
        same_worker: same_worker(run).filter(|_| spec.format > 1),
        evidence: None,
        texts,
        verdicts: run.events().filter_map(|event| verdict(run, event.accepted()?)).collect(),
        limits: state.limits().cloned().collect(),
        supersessions,
        workers: run.events().filter_map(worker).collect(),
        change: state.change().to_vec(),
        decisions: run.events().filter_map(decision).collect(),
        stages: run.events().filter_map(stage).collect(),
    }
}

fn verdict(run: &Run<'_>, (launch, work): (&LaunchRecord, &Work)) -> Option<PinnedVerdict> {
    Some(PinnedVerdict {
        step: run.workflow.role(&launch.job.role).filter(|role| role.verifies())?.step + 1,
        job: launch.job.to_string(),
        blob: work.wrote.clone(),
        blockers: work.blockers.iter().map(|blocker| blocker.id.clone()).collect(),
        judged: work.read.iter().map(|(id, blob)| (id.path(), blob.clone())).collect(),
    })
}

/// A job and its worker. The jobs for a transcript's sections share one name, so that a stage is listed once.
fn worker(event: &Event) -> Option<(String, String)> {
    if let Event::Replied { launch, .. } = event {
        return Some((format!("{}-{}", launch.job.role, launch.job.round), launch.worker.clone()));
    }
    let is_accepted = matches!(event, Event::JobAccepted { .. } | Event::PartAccepted { .. });
    event.launch().filter(|_| is_accepted).map(|launch| (launch.job.to_string(), launch.worker.clone()))
}

fn stage(event: &Event) -> Option<AppliedStage> {
    let Event::StageApplied { stage, applied, lacked_model, .. } = event else { return None };
    Some(AppliedStage { stage: stage.clone(), applied: *applied, skipped: *lacked_model })
}

fn decision(event: &Event) -> Option<Decision> {
    let by = event.decided_by()?.to_owned();
    if let Event::Waived { blocker, reason, limit, .. } = event.clone() {
        Some(Decision::Waived { by, blocker, limit: limit.id, reason })
    } else if let Event::BudgetExtended { verifications: verifications @ 1.., .. } = *event {
        Some(Decision::MoreRounds { by, verifications })
    } else if let Event::Reopened { blockers, .. } = event.clone() {
        Some(Decision::Reopened { by, blockers })
    } else {
        None
    }
}
