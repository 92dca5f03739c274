use anyhow::Result;

use super::{Exit, repository};
use crate::engine::choose;
use crate::view;

/// Show a run's jobs, blockers and limits, and what to do next
#[derive(clap::Args)]
pub struct Args {
    /// The run [default: the only one, or the only one that is not published]
    run: Option<String>,
}

impl Args {
    pub fn run(self, json: bool) -> Result<Exit> {
        let repo = repository()?;
        let run = choose(&repo, self.run.as_deref(), |run| run.state.published.is_none())?;
        let status = run.status(run.is_live())?;
        if json {
            view::json(&status)?
        } else {
            view::status(&status)
        }
        Ok(Exit::Done)
    }
}
