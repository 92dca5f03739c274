//! `run review --dry-run`: the changes that the builtin author would make, without a run.

use std::collections::HashMap;

use anyhow::Result;
use serde_json::json;

use super::Exit;
use crate::check::{Snapshot, Survey};
use crate::cli::output::{self, Output};
use crate::git::{self, Repo};
use crate::page::finding::{Finding, apply_fixes};
use crate::run::store::NewRun;
use crate::util::text::count;

/// As `--apply` does, it exits with 1 if a stale reference would be left.
pub fn preview(repo: &Repo, run: &NewRun, unsafe_fixes: bool, output: Output) -> Result<Exit> {
    let survey = Survey::new(repo.reopen()?, Snapshot::Commit(run.spec.source.commit.clone()), None)?
        .naming(run.spec.named.clone());
    let documents = Vec::from_iter(run.imported().map(|(id, text)| (id.as_str(), str::from_utf8(text).ok())));
    let findings = survey.severities()?.apply(survey.check_texts(&survey.history()?, &documents)?.findings);
    let (fixed, left): (Vec<_>, Vec<_>) = findings
        .into_iter()
        .filter(Finding::blocks)
        .partition(|it| it.applicable_fix(unsafe_fixes).is_some());
    let (mut patches, texts) = (Vec::new(), HashMap::<_, _>::from_iter(documents));
    for own in fixed.chunk_by(|a, b| a.file == b.file) {
        let path = own[0].file.as_str();
        let old = texts[path].unwrap_or_default();
        patches.push((path, git::diff(path, old.as_bytes(), apply_fixes(old, own).as_bytes())?));
    }
    let files = Vec::from_iter(patches.iter().map(|(path, patch)| json!({ "path": path, "patch": patch })));
    output.show(&json!({ "files": files, "left": left }), || {
        output::page(&String::from_iter(patches.iter().map(|(_, patch)| output::audit::patch(patch))));
        output::note(format!(
            "{} would be corrected, and {} left",
            count(fixed.len(), "reference"),
            left.len()
        ));
        let suggested = left.iter().filter(|finding| finding.fix.is_some()).count();
        if suggested > 0 {
            output::hint(format!("--unsafe-fixes would also take {}", count(suggested, "suggestion")));
        }
    })?;
    Ok(Exit::done_if(left.is_empty()))
}
