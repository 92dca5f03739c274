use anyhow::Result;
use serde_json::json;

use super::{Exit, repository};
use crate::cli::audit::{Stats, subject};
use crate::cli::output::{self, Output};
use crate::run::store::run_ids;

/// Compare runs: verifications, blockers, repeats, declines, jobs, tokens and time
#[derive(clap::Args)]
pub struct Args {
    /// Runs or publications [default: every run]
    #[arg(value_name = "RUN|TAG")]
    runs: Vec<String>,
}

impl Args {
    pub fn run(self, output: Output) -> Result<Exit> {
        let repo = repository()?;
        let stats =
            |name: String| Ok(Stats { run: name.clone(), ..Stats::of(&subject(&repo, Some(&name))?)? });
        let runs = if self.runs.is_empty() {
            let warn = |error: &anyhow::Error| output::warn(format!("{error:#}"));
            Vec::from_iter(
                run_ids(&repo)?.into_iter().filter_map(|run| stats(run.to_string()).inspect_err(warn).ok()),
            )
        } else {
            self.runs.into_iter().map(stats).collect::<Result<_>>()?
        };
        output.show(&json!({ "runs": runs }), || {
            if runs.is_empty() { output::no_runs() } else { output::page(&output::audit::stats(&runs)) }
        })?;
        Ok(Exit::Done)
    }
}
