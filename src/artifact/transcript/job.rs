//! One attempt at a job on a section of a transcript, and the reading of its reply.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;

use super::current::EditedTranscripts;
use super::question::Question;
use crate::artifact::job::{Acceptance, Attempt, Job, JobSource, Obstacle, Refused, Submission};
use crate::artifact::packet::Packet;
use crate::artifact::transcript::rules::proposal::{read_proposals, read_repair, read_verdicts};
use crate::format::{Event, JobId, LaunchRecord, Reply, Task};
use crate::git::{Repo, Source};
use crate::page::finding::Finding;
use crate::run::store::{NewEntry, Run, Settings, attempts_file};
use crate::worker::{Exchange, REPLY, Spec};

/// Every reply is committed under this one path, so that a tree does not grow with the sections.
const REPLY_PATH: &str = ".correx/reply.json";

pub struct SectionJob {
    question: Question,
    /// Whether its stage was given to the builtin worker, and needs a model.
    lacks_model: bool,
    /// Whether no model will check the meaning of its proposals.
    lacks_judge: bool,
    /// Where `--debug` keeps what was read from each reply.
    debug_file: Option<PathBuf>,
}

impl SectionJob {
    pub fn new(
        run: &Run<'_>,
        settings: &Settings,
        id: &JobId,
        edited: Rc<EditedTranscripts>,
    ) -> Result<Self> {
        let question = Question::new(run, id, edited)?;
        let workers = &settings.workers;
        let stage = &question.stage;
        let judge = workers.for_job(&run.workflow, &stage.job(1, Task::Meaning { batch: 1 }));
        Ok(Self {
            lacks_model: !stage.builtin && *workers.for_role(&stage.role) == Spec::Builtin,
            lacks_judge: stage.meaning.is_none() || *judge == Spec::Builtin,
            debug_file: settings.launches.debug.then(|| attempts_file(run.repo, &run.id)),
            question,
        })
    }

    fn read(&self, reply: &str) -> Result<Reply, String> {
        let Question { edited, section, stage, subjects, task, .. } = &self.question;
        let validator = edited.validator(section.transcript, stage.policy);
        let check = |proposal| validator.check(&section.segments, proposal);
        Ok(match *task {
            Task::Proposals => Reply::Proposed {
                proposals: read_proposals(reply)?.into_iter().map(check).collect(),
                skips_meaning_check: self.lacks_judge,
            },
            Task::Repair { proposal, .. } => match read_repair(reply, proposal)? {
                Ok(revision) => Reply::Revised { revision: check(revision) },
                Err(reason) => Reply::Withdrawn { reason },
            },
            Task::Meaning { .. } => {
                let numbers: Vec<_> = subjects.iter().map(|(number, _)| *number).collect();
                Reply::Judged { objections: read_verdicts(reply, &numbers)? }
            }
        })
    }

    /// The commit of a reply, with the worker's own `words`.
    fn replied(&self, repo: &Repo, launch: LaunchRecord, words: &str, reply: Reply) -> Result<NewEntry> {
        if let Some(path) = &self.debug_file {
            let line = serde_json::json!([launch.job.to_string(), reply]);
            writeln!(File::options().create(true).append(true).open(path)?, "{line}")?;
        }
        let blob = repo.store(words)?;
        let edits = vec![(REPLY_PATH.to_owned(), Some(blob.clone()))];
        Ok(NewEntry { event: Event::Replied { launch, blob, reply }, edits })
    }
}

impl Job for SectionJob {
    fn attempt(&self) -> &Attempt {
        &self.question.attempt
    }

    fn packet(&self, _: Option<&Path>) -> Packet {
        self.question.packet()
    }

    fn exchange(&self) -> Option<Exchange> {
        Some(self.question.exchange())
    }

    fn outputs(&self) -> Vec<(&'static str, Option<String>)> {
        vec![(REPLY, None)]
    }

    fn source(&self) -> JobSource<'_> {
        JobSource::Unused
    }

    /// Only a malformed reply is refused. A proposal that fails the validators is recorded with its faults.
    fn judge(&self, submission: Submission, _: &Source) -> Result<Acceptance<'_>, Refused> {
        let malformed = |why| vec![Finding::new("malformed-reply", why).in_file(REPLY)];
        let (reply, words) = submission.judge(|candidate| {
            let words = candidate.report.clone().ok_or(malformed(format!("out/{REPLY} was not written")))?;
            Ok((self.read(&words).map_err(malformed)?, words))
        })?;
        Ok(Box::new(move |writer, launch| self.replied(writer.repo, launch, &words, reply)))
    }

    /// A repair or a check of meaning concerns a few edits. Those are left out, and the run goes on.
    fn fallback(&self, run: &Run<'_>, obstacle: Obstacle<'_>) -> Result<Option<NewEntry>> {
        let (launch, words, cause) = match (obstacle, self.question.task) {
            (Obstacle::NoModel, _) if self.lacks_model => {
                return self.question.edited.close_stage(run, true).map(Some);
            }
            (Obstacle::Outage(launch, cause), Task::Meaning { .. }) => (launch, None, cause),
            (Obstacle::Refusals(launch, refused), Task::Repair { .. } | Task::Meaning { .. }) => {
                let cause = refused.findings.iter().map(|finding| finding.message.as_str()).collect();
                (launch, refused.candidate.report.as_deref(), cause)
            }
            _ => return Ok(None),
        };
        self.replied(run.repo, launch, words.unwrap_or_default(), Reply::Nothing { cause }).map(Some)
    }
}
