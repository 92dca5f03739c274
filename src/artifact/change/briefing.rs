//! What the implementer and the reviewer of a change are given, beyond what any job is.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::test_files;
use crate::artifact::verifier::VerifierBrief;
use crate::artifact::writing::{Brief, TextContext};
use crate::format::{TestResult, TextId, TextKind};
use crate::git::{Repo, Source};
use crate::run::store::Run;
use crate::run::workflow::common;
use crate::util::id::Id;
use crate::util::secrets::redact;
use crate::util::text::{count, fenced};
use crate::util::tree::{File, FileChange};

pub fn implementer_brief(context: &TextContext, test_command: Option<&str>) -> Brief {
    let task = match context.feedback.blockers.len() {
        0 => "Edit the source.".to_owned(),
        due => format!("Edit the source, and write {} into `out/answers.md`.", count(due, "answer")),
    };
    let notice =
        |line| format!("Code will run this in a fresh checkout of your change:\n\n{}", fenced(&redact(line)));
    let change = test_command.map(notice).unwrap_or_default();
    // Its form says how to correct a change, so the instruction for correcting a text is left out.
    Brief { task, change, correction: "", ..Brief::new(context, TextKind::Change, common("change")) }
}

/// `change.diff` and `test.txt`, as far as there is a change and it was tested.
pub fn change_inputs(run: &Run<'_>) -> Result<BTreeMap<String, String>> {
    let change = run.state.change();
    let mut inputs = BTreeMap::new();
    if !change.is_empty() {
        inputs.insert("change.diff".to_owned(), patches(run.repo, change)?.concat());
    }
    if let Some(TestResult::Passed { output } | TestResult::Failed { output, .. }) =
        &run.state.steps[run.state.current].test
    {
        inputs.insert("test.txt".to_owned(), run.repo.text(output)?);
    }
    Ok(inputs)
}

pub fn brief_reviewer(run: &Run<'_>, test_command: Option<&str>, brief: &mut VerifierBrief) -> Result<()> {
    let repo = run.repo;
    let source = &run.spec.source.commit;
    let change = run.state.change();
    let implementer =
        run.workflow.roles().find(|role| role.changes_source()).context("it has no implementer")?;
    let summary = TextId::Role(implementer.name.clone());
    let tree = repo.tree_with(source, change)?;
    brief.inputs.extend(change_inputs(run)?);
    let verdict = run.workflow.verdict_of(implementer.step);
    if let Some(seen) = verdict.and_then(|verdict| run.state.changed_inputs(verdict).remove(&summary)) {
        brief.inputs.insert(format!("{summary}.diff"), diff_since(run, &seen, &tree)?);
    }
    let commit = repo.write_commit(&tree, Some(source), "")?;
    brief.source =
        Some(Source { base: run.spec.source.base.clone(), ..Source::whole(repo.reopen()?, commit) });
    let result = match run.state.steps[run.state.current].test {
        Some(TestResult::Passed { .. }) => {
            "Code ran the test command on this version, and it passed; see `in/test.txt`."
        }
        _ => "No test command was given, so nothing was run.",
    };
    let patches = patches(repo, change)?;
    let listed = test_files::list(change.iter().zip(patches.iter().map(String::as_str)), test_command);
    let mut warning = "Any file can weaken the tests or change how they run. See that none does".to_owned();
    warning += &if listed.is_empty() { ".".to_owned() } else { format!(", and these first:\n\n{listed}") };
    brief.change =
        format!("Your source has the change in it, and `in/change.diff` shows it.\n\n{result}\n\n{warning}");
    Ok(())
}

/// How a tree differs from the change that an earlier version of the implementer's text listed.
fn diff_since(run: &Run<'_>, version: &Id, tree: &Id) -> Result<String> {
    let earlier =
        run.events().rev().filter_map(|event| event.accepted()).find(|(_, work)| work.wrote == *version);
    let earlier =
        run.repo.tree_with(&run.spec.source.commit, earlier.map_or(&[], |(_, work)| &work.change))?;
    let since = run.repo.change_from(&run.repo.write_commit(&earlier, None, "")?, tree)?;
    Ok(patches(run.repo, &since)?.concat())
}

/// Each file's part of a unified diff.
fn patches(repo: &Repo, change: &[FileChange]) -> Result<Vec<String>> {
    let patch = |FileChange { path, old, new }: &FileChange| {
        let [before, after] = [old, new].map(|side| side.as_ref().map_or("none", |File { mode, .. }| mode));
        let modes =
            if before == after { String::new() } else { format!("{path}: mode {before} becomes {after}\n") };
        Ok(modes + &repo.diff(path, [old, new].map(|side| Some(&side.as_ref()?.blob)))?)
    };
    change.iter().map(patch).collect()
}
