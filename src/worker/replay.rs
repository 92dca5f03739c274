//! `replay:RUN`: hands in what was recorded, attempt by attempt, for today's checks to judge.

use std::collections::BTreeMap;

use futures_util::future::LocalBoxFuture;

use super::{Failure, Launch, Worker};
use crate::files;
use crate::report::acceptance::{ANSWERS, Candidate, REPORT};

/// The candidates of each job, in the order in which they were handed in.
pub type Recording = BTreeMap<String, Vec<Candidate>>;

pub struct Replay {
    name: String,
    recording: Recording,
}

impl Replay {
    pub fn new(run: &str, recording: Recording) -> Self {
        Self { name: format!("replay:{run}"), recording }
    }

    fn replay(
        &self,
        Launch { job, attempt, folder, exchange, changes_source, .. }: Launch<'_>,
    ) -> Result<(), Failure> {
        if changes_source {
            return Err(Failure::lasting(
                "a change to the source cannot be replayed; give the implementer another worker",
            ));
        }
        let recorded = self.recording.get(job).and_then(|candidates| candidates.get(attempt as usize - 1));
        let candidate = recorded
            .ok_or_else(|| Failure::lasting(format!("the recording has no attempt {attempt} of {job}")))?;
        for (name, text) in
            [(exchange.map_or(REPORT, |_| super::REPLY), &candidate.report), (ANSWERS, &candidate.answers)]
        {
            let path = folder.join("out").join(name);
            let done = text.as_ref().map_or_else(|| files::remove(&path), |text| files::write(&path, text));
            done.map_err(|error| Failure::lasting(format!("{error:#}")))?;
        }
        Ok(())
    }
}

impl Worker for Replay {
    fn name(&self) -> &str {
        &self.name
    }

    fn needs_checkout(&self) -> bool {
        false
    }

    fn work<'a>(&'a self, launch: Launch<'a>) -> LocalBoxFuture<'a, Result<(), Failure>> {
        Box::pin(async move { self.replay(launch) })
    }
}
