//! What an earlier run's workers handed in, for `replay:`.

use anyhow::Result;

use super::event::Event;
use super::run::Run;
use crate::id::Id;
use crate::report::acceptance::Candidate;
use crate::text::bullet;
use crate::worker::Recording;

pub fn recording(run: &Run<'_>) -> Result<Recording> {
    let text = |blob: Option<&Id>| blob.map(|blob| run.repo.text(blob)).transpose();
    let mut recording = Recording::new();
    for entry in &run.entries {
        let (turn, candidate) = match &entry.event {
            Event::CandidateRefused { turn, refusal } => (
                turn,
                Candidate {
                    report: text(refusal.report.as_ref())?,
                    answers: text(refusal.answers.as_ref())?,
                },
            ),
            Event::JobAccepted { turn, work } => {
                let answers =
                    work.answers.iter().map(|it| bullet(&format!("{}: {}", it.response.word(), it.text)));
                (turn, Candidate { report: text(Some(&work.wrote))?, answers: Some(answers.collect()) })
            }
            Event::Replied { turn, reply, .. } => {
                (turn, Candidate { report: text(Some(reply))?, answers: None })
            }
            _ => continue,
        };
        recording.entry(turn.job.to_string()).or_default().push(candidate);
    }
    Ok(recording)
}
