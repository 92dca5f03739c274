use anyhow::Result;

use super::{Exit, repository};
use crate::artifact::{Artifacts, Ledger};
use crate::cli::audit::{Timeline, subject};
use crate::cli::output::{self, Output};

/// Show a run by rounds, with the life of each blocker, or a transcript's ledger
#[derive(clap::Args)]
pub struct Args {
    /// A run or a publication [default: the only run, or the only one that is not published]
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

impl Args {
    pub fn run(self, output: Output) -> Result<Exit> {
        let repo = repository()?;
        let run = subject(&repo, self.run.as_deref())?;
        let ledger = Artifacts::default().main(&run.workflow).ledger(&run)?;
        let log = Log { timeline: Timeline::of(&run), ledger };
        output.show(&log, || match &log.ledger {
            Some(ledger) => output::page(&output::ledger(ledger, true)),
            None => output::page(&output::audit::log(&log.timeline)),
        })?;
        Ok(Exit::Done)
    }
}
