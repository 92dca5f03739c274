use anyhow::Result;

use super::{Exit, repository};
use crate::cli::audit::Status;
use crate::cli::output::{self, Output};
use crate::driver::publication;
use crate::run::store::{choose, divergence, find_publication};

/// Show a run's jobs, blockers and limits, and what to do next
#[derive(clap::Args)]
pub struct Args {
    /// The run [default: the only one, or the only one that is not published]
    run: Option<String>,
}

impl Args {
    pub fn run(self, output: Output) -> Result<Exit> {
        let repo = repository()?;
        let run = choose(&repo, self.run.as_deref(), |run| run.state.published.is_none())?;
        let status = Status::observed(&run)?;
        output.show(&status, || output::status(&status))?;
        let is_taken =
            |tag: &String| find_publication(&repo, tag).is_some() && !publication::is_published(&run);
        if let Some(tag) = status.tag.filter(is_taken) {
            output::warn(format!("in this clone, {tag} is another run's set"));
        }
        divergence(&repo, &run.id)?.iter().for_each(output::complain);
        Ok(Exit::Done)
    }
}
