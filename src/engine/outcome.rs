//! Turns what a worker handed in, or what was imported, into an event and its files.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;

use super::event::{Blocker, Event, JobId, Refusal, Turn, Work};
use super::job::Job;
use super::run::Run;
use super::writer::Writer;
use crate::files::read_limited;
use crate::git::Change;
use crate::id::Id;
use crate::report::acceptance::{ANSWERS, Candidate, Limit, Passed, REPORT, Rules};
use crate::report::answers::Answer;
use crate::report::verdict::Objection;
use crate::report::{Finding, MAX_BYTES, SourceFiles};
use crate::text::{bullet, fold};
use crate::workflow::{FILES, Kind};

/// A job's output and what the acceptance check made of it.
pub struct Judged {
    candidate: Candidate,
    result: Result<Passed, Vec<Finding>>,
}

impl Judged {
    pub fn findings(&self) -> &[Finding] {
        self.result.as_ref().err().map_or(&[], Vec::as_slice)
    }
}

impl Job {
    /// Checks the declared outputs in a job's folder. Nothing else there is read.
    pub fn judge(&self, folder: &Path, source: &dyn SourceFiles) -> Judged {
        let mut unreadable = Vec::new();
        let mut read = |name: &str| {
            let bytes = read_limited(&folder.join("out").join(name), MAX_BYTES);
            let text = bytes.and_then(|bytes| {
                bytes.map(String::from_utf8).transpose().map_err(|_| anyhow::anyhow!("it is not UTF-8"))
            });
            let refuse = |error| {
                Finding::new("unreadable-output", format!("out/{name} cannot be read: {error}")).in_file(name)
            };
            text.map_err(|error| unreadable.push(refuse(error))).ok().flatten()
        };
        let candidate = Candidate {
            report: read(REPORT),
            answers: if self.blockers.is_empty() { None } else { read(ANSWERS) },
        };
        let result =
            if unreadable.is_empty() { self.rules(source).accept(&candidate) } else { Err(unreadable) };

        Judged { candidate, result }
    }

    pub fn turn(&self, worker: &str) -> Turn {
        Turn::new(self.id.clone(), self.attempt, worker)
    }

    fn output_path(&self) -> String {
        match self.role.kind {
            Kind::Verification => format!(".correx/verdicts/{}", self.role.file()),
            _ => self.role.file(),
        }
    }

    /// The changes that set, or with `None` clear, this role's refused candidate.
    fn refused_files(&self, blobs: [Option<Id>; 3]) -> Vec<Change> {
        let paths =
            [REPORT, ANSWERS, "reasons.md"].map(|name| format!(".correx/refused/{}/{name}", self.role.name));
        paths.into_iter().zip(blobs).collect()
    }
}

pub(super) fn answers_text<'a>(pairs: impl IntoIterator<Item = (&'a Blocker, &'a Answer)>) -> String {
    let entry = |(blocker, answer): (&Blocker, &Answer)| {
        let (raised, answered) =
            (format!("{} to {}: {}", blocker.id, blocker.to, blocker.text), answer.response.word());
        bullet(&format!("{raised}\n{}", bullet(&format!("{answered}: {}", answer.text))))
    };
    pairs.into_iter().map(entry).collect()
}

impl Run<'_> {
    pub(super) fn number_blockers(&self, raised: Vec<Objection>) -> Vec<Blocker> {
        let number = |(Objection { to, text, repeats }, number)| Blocker {
            id: format!("B{number}"),
            to,
            text,
            repeats,
            late: false,
        };
        raised.into_iter().zip(self.state.blockers_raised + 1..).map(number).collect()
    }

    /// A verdict's blockers. One in the very words of an earlier one repeats it, named or not.
    fn judge_blockers(&self, job: &Job, raised: Vec<Objection>) -> Vec<Blocker> {
        let mut blockers = self.number_blockers(raised);
        if !blockers.is_empty() {
            let said: HashMap<_, _> = job.raised.iter().map(|it| ((&it.to, &it.text), &it.id)).collect();
            let is_late = job.lateness();
            for Blocker { to, text, repeats, late, .. } in &mut blockers {
                *repeats = repeats.take().or_else(|| said.get(&(to, text)).map(|id| id.to_string()));
                *late = repeats.is_none() && is_late(to, text);
            }
        }
        blockers
    }

    /// A limit that is stated again in the same words keeps its number.
    fn number_limits(&self, job: &Job, stated: Vec<String>, withdrawn: &[String]) -> Vec<Limit> {
        let standing =
            job.earlier_limits.iter().chain(&job.own_limits).filter(|limit| !withdrawn.contains(&limit.id));
        let mut known: HashSet<_> = standing.map(|limit| fold(&limit.text)).collect();
        let register = job.register();
        let new =
            stated.into_iter().filter(|text| known.insert(fold(text))).zip(self.state.limits_raised + 1..);
        new.map(|(text, number)| Limit {
            id: format!("L{number}"),
            step: job.role.step + 1,
            records: register.cited_in(&text),
            text,
        })
        .collect()
    }

    /// Raises a blocker for each defect of the current step's reports, which came in unchecked
    /// or cite a report that did. The reconciler runs again anyway, and is checked then.
    pub(super) fn inspection(&self, source: &dyn SourceFiles) -> Result<Event> {
        let mut raised = Vec::new();
        for role in self.workflow.step(self.state.current).filter(|role| role.kind == Kind::Report) {
            let job = Job::new(self, &JobId::new(role, self.state.steps[role.step].round))?;
            let Some(report) = job.previous.clone() else { continue };
            let replaced = self.state.versions[&role.name]
                .replaced
                .as_ref()
                .map(|blob| self.repo.text(blob))
                .transpose()?;
            let rules = Rules { previous: replaced.as_deref(), blockers: Vec::new(), ..job.rules(source) };
            let findings =
                rules.accept(&Candidate { report: Some(report), answers: None }).err().unwrap_or_default();
            raised.extend(findings.iter().map(|finding| Objection::new(&role.name, finding.to_string())));
        }
        Ok(Event::Inspected { blockers: self.number_blockers(raised) })
    }
}

impl Writer<'_> {
    /// Commits a judged candidate: as the role's new version, or as a refusal beside it.
    pub fn hand_in(&mut self, job: &Job, turn: Turn, judged: &Judged) -> Result<Event> {
        let (event, changes) = match &judged.result {
            Ok(passed) => self.acceptance(job, turn, passed)?,
            Err(findings) => self.refusal(job, turn, &judged.candidate, findings)?,
        };
        self.record(event.clone(), changes)?;
        Ok(event)
    }

    fn acceptance(&self, job: &Job, turn: Turn, passed: &Passed) -> Result<(Event, Vec<Change>)> {
        let Passed { report, answers, verdict, supersessions } = passed;
        let work = Work {
            read: job.read.clone(),
            wrote: self.repo.store(report)?,
            answers: answers.clone(),
            blockers: self.judge_blockers(job, verdict.blockers.clone()),
            limits: self.number_limits(job, verdict.limits.clone(), &verdict.withdrawn),
            withdrawn: verdict.withdrawn.clone(),
            supersessions: supersessions.clone(),
        };
        let mut changes = job.refused_files([None, None, None]);
        changes.push((job.output_path(), Some(work.wrote.clone())));
        if !answers.is_empty() {
            let text = answers_text(job.blockers.iter().zip(answers));
            changes.push((
                format!(".correx/answers/{}", job.role.file().trim_start_matches(FILES)),
                Some(self.repo.store(text)?),
            ));
        }
        Ok((Event::JobAccepted { turn, work }, changes))
    }

    fn refusal(
        &self,
        job: &Job,
        turn: Turn,
        candidate: &Candidate,
        findings: &[Finding],
    ) -> Result<(Event, Vec<Change>)> {
        let store = |text: &Option<String>| text.as_ref().map(|text| self.repo.store(text)).transpose();
        let defects: Vec<_> = findings.iter().map(Finding::to_string).collect();
        let reasons = self.repo.store(defects.iter().map(|defect| bullet(defect)).collect::<String>())?;
        let refusal =
            Refusal { report: store(&candidate.report)?, answers: store(&candidate.answers)?, defects };
        let changes = job.refused_files([refusal.report.clone(), refusal.answers.clone(), Some(reasons)]);
        Ok((Event::CandidateRefused { turn, refusal }, changes))
    }
}
