//! `list`, `status`, `log` and `stats`: how runs stand, and how they went.

use anyhow::Result;
use serde_json::json;

use super::reading::run_to_read;
use super::{Exit, repository};
use crate::artifact::{Artifacts, Ledger};
use crate::cli::audit::{Stats, Status, Timeline, subject};
use crate::cli::output::{self, Output};
use crate::driver::publication;
use crate::format::RunId;
use crate::run::store::{Run, divergence, find_publication, run_ids};

pub fn list(output: Output) -> Result<Exit> {
    let repo = repository()?;
    let mut runs = Vec::new();
    for id in run_ids(&repo)? {
        // One damaged run must not hide the others.
        match Run::load(&repo, &id).and_then(|run| Status::observed(&run)) {
            Ok(status) => runs.push(status),
            Err(error) => output::warn(format!("{error:#}")),
        }
    }
    output.show(&json!({ "runs": runs }), || {
        if runs.is_empty() { output::no_runs() } else { output::list(&runs) }
    })?;
    Ok(Exit::Done)
}

/// Show a run's jobs, blockers and limits, and what to do next
#[derive(clap::Args)]
pub struct StatusArgs {
    /// The run [default: the newest]
    run: Option<String>,
}

impl StatusArgs {
    pub fn run(self, output: Output) -> Result<Exit> {
        let repo = repository()?;
        let run = match self.run.as_deref() {
            Some(name) => Run::load(&repo, &RunId::from_argument(name))?,
            None => run_to_read(&repo, None, |_| true)?,
        };
        let status = Status::observed(&run)?;
        output.show(&status, || output::status(&status))?;
        let is_taken =
            |tag: &String| find_publication(&repo, tag).is_some() && !publication::is_published(&run);
        if let Some(tag) = status.tag.filter(is_taken) {
            output::warn(format!("in this clone, {tag} is another run's set"));
        }
        if let Some(error) = divergence(&repo, &run.id)? {
            output::complain(&error);
        }
        Ok(Exit::Done)
    }
}

/// Show a run by rounds, with the life of each blocker, or a transcript's ledger
#[derive(clap::Args)]
pub struct LogArgs {
    /// A run or a publication [default: the newest run]
    #[arg(value_name = "RUN|TAG")]
    run: Option<String>,
}

#[derive(serde::Serialize)]
struct Log {
    #[serde(flatten)]
    timeline: Timeline,
    #[serde(flatten)]
    ledger: Option<Ledger>,
}

impl LogArgs {
    pub fn run(self, output: Output) -> Result<Exit> {
        let repo = repository()?;
        let run = run_to_read(&repo, self.run.as_deref(), |_| true)?;
        let ledger = Artifacts::default().main(&run.workflow).ledger(&run)?;
        let log = Log { timeline: Timeline::of(&run), ledger };
        output.show(&log, || match &log.ledger {
            Some(ledger) => output::page(&output::ledger(ledger, true)),
            None => output::page(&output::audit::log(&log.timeline)),
        })?;
        Ok(Exit::Done)
    }
}

/// Compare runs: verifications, blockers, repeats, declines, jobs, tokens and time
#[derive(clap::Args)]
pub struct StatsArgs {
    /// Runs or publications [default: every run]
    #[arg(value_name = "RUN|TAG")]
    runs: Vec<String>,
}

impl StatsArgs {
    pub fn run(self, output: Output) -> Result<Exit> {
        let repo = repository()?;
        let stats =
            |name: String| Ok(Stats { run: name.clone(), ..Stats::of(&subject(&repo, Some(&name))?)? });
        let runs = if self.runs.is_empty() {
            let warn = |error: &anyhow::Error| output::warn(format!("{error:#}"));
            let ids = run_ids(&repo)?;
            ids.iter().filter_map(|run| stats(run.to_string()).inspect_err(warn).ok()).collect::<Vec<_>>()
        } else {
            self.runs.into_iter().map(stats).collect::<Result<_>>()?
        };
        output.show(&json!({ "runs": runs }), || {
            if runs.is_empty() { output::no_runs() } else { output::page(&output::audit::stats(&runs)) }
        })?;
        Ok(Exit::Done)
    }
}
