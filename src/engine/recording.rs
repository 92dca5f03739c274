//! What an earlier run's workers handed in, for `replay:`.

use std::collections::HashMap;

use anyhow::Result;

use super::event::Event;
use super::run::Run;
use crate::id::Id;
use crate::report::acceptance::Candidate;
use crate::text::bullet;
use crate::worker::Recording;

/// A report is read only when its turn comes.
pub fn recording(run: &Run<'_>) -> Result<Recording> {
    let mut attempts = HashMap::<String, Vec<(Option<Id>, Option<String>)>>::new();
    for entry in &run.entries {
        let (turn, attempt) = match &entry.event {
            Event::CandidateRefused { turn, refusal } => (
                turn,
                (refusal.report.clone(), refusal.answers.as_ref().map(|it| run.repo.text(it)).transpose()?),
            ),
            Event::JobAccepted { turn, work } => {
                let answers =
                    work.answers.iter().map(|it| bullet(&format!("{}: {}", it.response.word(), it.text)));
                (turn, (Some(work.wrote.clone()), Some(answers.collect())))
            }
            Event::Replied { turn, reply, .. } => (turn, (Some(reply.clone()), None)),
            _ => continue,
        };
        attempts.entry(turn.job.to_string()).or_default().push(attempt);
    }
    let repo = run.repo.reopen()?;
    Ok(Box::new(move |job, attempt| {
        let Some((report, answers)) = attempts.get(job).and_then(|all| all.get(attempt as usize - 1)) else {
            return Ok(None);
        };
        Ok(Some(Candidate {
            report: report.as_ref().map(|blob| repo.text(blob)).transpose()?,
            answers: answers.clone(),
        }))
    }))
}
