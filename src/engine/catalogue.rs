//! Which runs a repository holds, what their refs are called, and which one the user means.

use std::collections::BTreeSet;

use anyhow::Result;

use super::run::Run;
use crate::error::advise;
use crate::git::Repo;
use crate::id::Id;
use crate::text::{commas, is_plain_name};

const BRANCHES: &str = "refs/heads/correx/";

pub fn branch(run: &str) -> String {
    format!("{BRANCHES}{run}")
}

pub fn source_ref(run: &str) -> String {
    format!("refs/correx/{run}/source")
}

pub fn accepted_ref(run: &str, number: u32) -> String {
    format!("refs/correx/{run}/accepted/{number}")
}

/// The run in whose worktree the command was started.
pub fn enclosing_run(repo: &Repo) -> Option<String> {
    Some(repo.current_branch()?.strip_prefix(BRANCHES)?.to_owned())
}

/// Every run, including those that were only fetched.
pub fn run_ids(repo: &Repo) -> Result<BTreeSet<String>> {
    let names = [repo.refs(&branch("*"))?, repo.refs("refs/remotes/*/correx/*")?].concat();
    let ids = names.iter().filter_map(|name| Some(name.rsplit_once("/correx/")?.1));
    Ok(ids.filter(|id| is_plain_name(id)).map(str::to_owned).collect())
}

/// Whether this clone has worked on a run, and not merely fetched it.
pub fn is_local(repo: &Repo, run: &str) -> bool {
    repo.target(&branch(run)).is_some()
}

/// The newest commit of a run: on its branch, or on a remote's that has gone further.
pub fn tip(repo: &Repo, run: &str) -> Result<Id> {
    let unknown = || advise(format!("there is no run `{run}`"), "`git correx list` shows the runs");
    if !is_plain_name(run) {
        return Err(unknown());
    }
    let local = repo.target(&branch(run));
    if local.is_none()
        && let Some(divergence) = divergence(repo, run)?
    {
        return Err(divergence);
    }
    let tips = local.into_iter().chain(fetched(repo, run)?.into_iter().map(|(_, tip)| tip));
    tips.reduce(|tip, other| if repo.descends(&other, &tip) { other } else { tip }).ok_or_else(unknown)
}

/// Each remote's branch of a run, by its short name.
pub fn fetched(repo: &Repo, run: &str) -> Result<Vec<(String, Id)>> {
    let names = repo.refs(&format!("refs/remotes/*/correx/{run}"))?;
    Ok(names
        .iter()
        .filter_map(|name| Some((name.strip_prefix("refs/remotes/")?.to_owned(), repo.target(name)?)))
        .collect())
}

/// The refusal for a run that two clones have each taken further. Their jobs read different
/// versions, so no merge of the two would be a run.
pub fn divergence(repo: &Repo, run: &str) -> Result<Option<anyhow::Error>> {
    let local = repo.target(&branch(run)).map(|tip| (format!("correx/{run}"), tip));
    let tips = Vec::from_iter(local.into_iter().chain(fetched(repo, run)?));
    let are_apart = |a: &Id, b: &Id| a != b && !repo.descends(a, b) && !repo.descends(b, a);
    let pair = tips
        .iter()
        .find_map(|(ours, tip)| Some((ours, &tips.iter().find(|(_, other)| are_apart(tip, other))?.0)));
    Ok(pair.map(|(ours, theirs)| {
        let drop = match *ours == format!("correx/{run}") {
            true => format!("`git correx rm --force {run}`"),
            false => format!("`git branch -dr {ours}`"),
        };
        let help = format!(
            "keep yours as a run of its own with `git branch correx/{run}-ours {ours}`, and give it its --worker again; then {drop} leaves the name to theirs"
        );
        advise(format!("{ours} and {theirs} have each gone on without the other, or only share a name; they cannot be merged"), help)
    }))
}

/// The run that is named; else the one that we are in; else the only one, or the only one that `fits`.
pub fn choose<'r>(repo: &'r Repo, named: Option<&str>, fits: impl Fn(&Run<'_>) -> bool) -> Result<Run<'r>> {
    let named = named.map(|name| name.strip_prefix("correx/").unwrap_or(name).to_owned());
    if let Some(id) = named.or_else(|| enclosing_run(repo)) {
        return Run::load(repo, &id);
    }
    let ids = run_ids(repo)?;
    match Vec::from_iter(&ids).as_slice() {
        [] => Err(advise("this repository has no run", "start one with `git correx run analysis`")),
        [only] => Run::load(repo, only),
        _ => {
            let mut fitting = ids.iter().filter_map(|id| Run::load(repo, id).ok()).filter(fits);
            match (fitting.next(), fitting.next()) {
                (Some(run), None) => Ok(run),
                _ => Err(advise("several runs could be meant", format!("name one of {}", commas(&ids)))),
            }
        }
    }
}
