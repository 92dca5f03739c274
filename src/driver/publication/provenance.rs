//! Holds a manifest to its overview, and to the history of its run.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{build, overview};
use crate::format::{MANIFEST, Manifest, OVERVIEW};
use crate::git::Repo;
use crate::page::finding::Finding;
use crate::run::store::{Entry, Run, Set, VERDICTS_FOLDER, shown_files};
use crate::util::id::Id;

/// What an overview says that its manifest does not, or leaves out.
pub(super) fn overview_faults(set: &Set, manifest: &Manifest) -> Vec<Finding> {
    let dropped = dropped_limits(set, manifest);
    if !dropped.is_empty() || set.text(OVERVIEW).is_some_and(|text| overview::follows_from(manifest, &text)) {
        return dropped;
    }
    let message = format!("this does not say what {MANIFEST} does");
    vec![Finding::new("contradicts-manifest", message).in_file(OVERVIEW)]
}

/// The verdicts and test results that a run's commits show must be the ones that its events name, and so must
/// each earlier version of its texts.
pub(super) fn run_faults(run: &Run<'_>) -> Result<Vec<Finding>> {
    let mut expected = Vec::new();
    let mut last = BTreeMap::new();
    for Entry { commit, event } in &run.entries {
        let shown = shown_files(event, &run.workflow);
        let written = event.accepted().filter(|_| shown.is_empty());
        let written = written.map(|(launch, work)| (launch.job.text().path(), Some(work.wrote.clone())));
        last.extend(shown.clone());
        expected.extend(shown.into_iter().chain(written).map(|file| (commit, file)));
    }
    let strays = run.repo.files(&run.tip)?.into_keys().filter(|path| path.starts_with(VERDICTS_FOLDER));
    for path in strays {
        last.entry(path).or_default();
    }
    expected.extend(last.into_iter().map(|file| (&run.tip, file)));
    for (commit, (path, blob)) in expected {
        if run.repo.entry(commit, &path)? != blob {
            let message = format!("in commit {}, {path} is not what the run's events record", commit.short());
            let finding = Finding::new("contradicts-history", message);
            return Ok(vec![finding.in_file(&format!("correx/{}", run.id))]);
        }
    }
    Ok(Vec::new())
}

/// Finds limits that were deleted from the manifest. The overview lists them too, and its hash is checked.
fn dropped_limits(set: &Set, manifest: &Manifest) -> Vec<Finding> {
    let text = set.text(OVERVIEW).unwrap_or_default();
    let mut dropped = overview::limit_ids(&text);
    dropped.retain(|id| manifest.limits.iter().all(|limit| limit.id.as_str() != *id));
    let finding =
        |id| Finding::new("dropped-limit", format!("{OVERVIEW} lists {id}, and the manifest does not"));
    dropped.into_iter().map(|id| set.place(finding(id), MANIFEST, "limits:")).collect()
}

/// The manifest must say what the run's own commits say.
pub(super) fn history_faults(
    repo: &Repo,
    commit: &Id,
    set: &Set,
    manifest: &Manifest,
) -> Result<Vec<Finding>> {
    let about = |finding: Finding, key: &str| set.place(finding, MANIFEST, &format!("{key}:"));
    let Some(parent) = repo.parent(commit)? else {
        let message =
            "this publication has no history here, so its verdicts and its description are taken on trust";
        return Ok(vec![about(Finding::new("no-history", message).note(), "verdicts")]);
    };
    let contradiction = |message: String, key| about(Finding::new("contradicts-history", message), key);
    Ok(match Run::at(repo, &manifest.run, parent) {
        Err(error) => {
            vec![contradiction(format!("the run behind this publication cannot be read: {error:#}"), "run")]
        }
        Ok(run) if !run.state.is_accepted() => {
            vec![contradiction("the run behind this publication was not accepted".to_owned(), "run")]
        }
        Ok(run) => {
            let recorded = build::manifest(&run, &manifest.name)?.0;
            let mut keys = manifest.differences(&recorded);
            if keys.is_empty() && set.text(OVERVIEW) != Some(overview::render(&recorded, &run.workflow)) {
                keys.push("overview");
            }
            let differs = |key| contradiction(format!("`{key}` is not what the run's history records"), key);
            keys.into_iter().map(differs).chain(run_faults(&run)?).collect()
        }
    })
}
