use anyhow::Result;
use serde_json::json;

use super::{Exit, repository};
use crate::cli::output::{self, Output, Watcher};
use crate::driver::{Progress, Removed, Removing, is_finished, remove};
use crate::format::RunId;
use crate::git::Repo;
use crate::run::store::{Run, is_local, run_ids};

/// Remove a run: its history, worktree and job folders. Its publications stay
#[derive(clap::Args)]
pub struct Args {
    /// The run
    #[arg(required_unless_present = "finished")]
    run: Option<String>,
    /// Remove it even if it holds work that no publication has
    #[arg(short, long)]
    force: bool,
    /// Remove every run that was applied, answered or published
    #[arg(long, conflicts_with_all = ["run", "force"])]
    finished: bool,
}

impl Args {
    pub fn run(self, output: Output) -> Result<Exit> {
        let repo = repository()?;
        let Some(id) = self.run.as_deref().map(RunId::from_argument) else {
            return remove_finished(&repo, output);
        };
        let removing = if self.force { Removing::Anything } else { Removing::NothingUnpublished };
        output.show(&remove_one(&repo, &id, removing, output)?, || {})?;
        Ok(Exit::Done)
    }
}

fn remove_one(repo: &Repo, id: &RunId, removing: Removing, output: Output) -> Result<serde_json::Value> {
    let Removed { tip, saved } = remove(repo, id, removing)?;
    saved.iter().for_each(|name| Watcher::default().show(Progress::Saved { name }));
    if run_ids(repo)?.contains(id) {
        output::note(format!("a remote still has correx/{id}, so `list` goes on showing it"));
    }
    if !output.is_json() {
        output::print(format!("removed {id} (was {})", tip.short()));
    }
    Ok(json!({ "removed": id, "commit": tip }))
}

fn remove_finished(repo: &Repo, output: Output) -> Result<Exit> {
    let is_due = |id: &RunId| is_local(repo, id) && Run::load(repo, id).is_ok_and(|run| is_finished(&run));
    let mut runs = Vec::new();
    let mut is_whole = true;
    for id in run_ids(repo)?.into_iter().filter(is_due) {
        let removed = remove_one(repo, &id, Removing::History, output).inspect_err(output::complain);
        is_whole &= removed.is_ok();
        runs.extend(removed);
    }
    output.show(&json!({ "runs": runs }), || {
        if runs.is_empty() && is_whole {
            output::say("no run was applied, answered or published");
        }
    })?;
    Ok(Exit::done_if(is_whole))
}
