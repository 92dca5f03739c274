use anyhow::Result;

use super::{Exit, repository};
use crate::engine::{Run, choose};
use crate::error::advise;
use crate::{set, view};

/// Merge a review's corrections into the working tree
#[derive(clap::Args)]
pub struct Args {
    /// The run [default: the only review]
    run: Option<String>,
    /// Take the corrections of a run that stopped with blockers left
    #[arg(long)]
    partial: bool,
}

impl Args {
    pub fn run(self, json: bool) -> Result<Exit> {
        let repo = repository()?;
        let run = choose(&repo, self.run.as_deref(), |run| !run.method.documents.is_empty())?;
        if let Some(objection) = self.objection(&run)? {
            view::error(&objection.context("nothing is applied"), json);
            return Ok(Exit::Refused);
        }
        let applied = set::apply(&run)?;
        if json {
            view::json(&serde_json::json!({ "run": run.id, "applied": applied }))?
        } else {
            view::applied(&applied)
        }
        Ok(Exit::Done)
    }

    fn objection(&self, run: &Run<'_>) -> Result<Option<anyhow::Error>> {
        if run.state.stopped.is_none() || !run.edited()?.is_empty() {
            return set::objection(run);
        }
        let help = format!("`git correx apply {} --partial` takes the corrections that it has", run.id);
        Ok((!self.partial).then(|| advise(format!("{} stopped with blockers left", run.id), help)))
    }
}
