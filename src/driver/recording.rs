//! What an earlier run's workers handed in, for `replay:`.

use std::collections::HashMap;

use anyhow::Result;

use crate::format::{Answer, Event};
use crate::git::Repo;
use crate::run::store::Run;
use crate::util::id::Id;
use crate::util::text::bullet;
use crate::worker::{Candidate, Recording};

/// Texts are read only when their turn comes, so that a long run is not held in memory.
pub fn recording(run: &Run<'_>) -> Result<Recording> {
    let mut attempts = HashMap::<String, Vec<Event>>::new();
    for event in run.events().filter(|event| !matches!(event, Event::LaunchFailed { .. })) {
        if let Some(launch) = event.launch() {
            attempts.entry(launch.job.to_string()).or_default().push(event.clone());
        }
    }
    let repo = run.repo.reopen()?;
    Ok(Box::new(move |job, attempt| {
        let event = attempts.get(job).and_then(|all| all.get(attempt as usize - 1));
        event.map(|event| handed_in(&repo, event)).transpose()
    }))
}

fn handed_in(repo: &Repo, event: &Event) -> Result<Candidate> {
    let mut candidate = Candidate::default();
    let text = |blob: Option<&Id>| blob.map(|blob| repo.text(blob)).transpose();
    if let Event::CandidateRefused { refusal, .. } = event {
        candidate.report = text(refusal.report.as_ref())?;
        candidate.answers = text(refusal.answers.as_ref())?;
        candidate.evidence = text(refusal.evidence.as_ref())?;
    } else if let Event::JobAccepted { work, .. } = event {
        candidate.report = text(Some(&work.wrote))?;
        let line = |answer: &Answer| bullet(&format!("{}: {}", answer.response.word(), answer.text));
        candidate.answers = Some(work.answers.iter().map(line).collect());
        candidate.evidence = text(work.evidence.written.as_ref())?;
    } else if let Event::Replied { blob, .. } = event {
        candidate.report = text(Some(blob))?;
    } else if let Event::PartAccepted { verdict, .. } = event {
        candidate.report = text(Some(&verdict.wrote))?;
        candidate.evidence = text(verdict.evidence.written.as_ref())?;
    }
    Ok(candidate)
}
