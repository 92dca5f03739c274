//! A run's state, as a fold over its events.

use std::collections::{BTreeMap, BTreeSet};

use super::change::Trial;
use super::event::{Blocker, Event, JobId, Refusal, Stop, Turn, Versions, Work};
use super::stages::Progress;
use crate::id::Id;
use crate::report::acceptance::Limit;
use crate::report::answers::{Answer, Response};
use crate::report::reconciliation::Supersession;
use crate::workflow::{Kind, Role, Workflow};

/// How many attempts a job has at first, and how many more each `resume` grants.
pub const ATTEMPTS: u32 = 3;

/// The current text of a role.
#[derive(Clone, Debug)]
pub struct Version {
    pub blob: Id,
    /// The versions that its writer was given.
    pub read: Versions,
    /// `None` for imported text.
    pub job: Option<JobId>,
    pub supersessions: Vec<Supersession>,
    /// For imported text, the version that it replaced.
    pub replaced: Option<Id>,
}

/// A blocker that no verification has looked at again.
#[derive(Clone, Debug)]
pub struct Raised {
    pub blocker: Blocker,
    pub answer: Option<Answer>,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub round: u32,
    pub verifications_left: u32,
    pub blockers: Vec<Raised>,
    /// The blockers of earlier rounds.
    pub closed: Vec<Blocker>,
    pub limits: Vec<Limit>,
    /// The limits that are the user's waivers, which no verifier can withdraw.
    pub waivers: BTreeSet<String>,
    /// The roles whose job in this round was accepted.
    pub done: BTreeSet<String>,
    /// Its verifier raised no blocker against the current versions.
    pub passed: bool,
    /// Imported text may break the rules here, and code has not looked yet.
    pub uninspected: bool,
    /// An earlier step was taken up again after this one had begun.
    pub undermined: bool,
    /// Once the current change has been put to the test: its result, if there was a command.
    pub trial: Option<Option<Trial>>,
    /// The last verdict only repeated blockers that had been declined.
    pub stalled: bool,
}

impl Step {
    fn next_round(&mut self) {
        self.round += 1;
        self.done.clear();
        (self.passed, self.stalled) = (false, false);
    }
}

/// The refusals of a job that has not been accepted yet.
#[derive(Clone, Debug)]
pub struct Attempts {
    pub refused: u32,
    pub allowed: u32,
    pub last: Refusal,
}

#[derive(Clone, Debug)]
pub struct State {
    pub versions: BTreeMap<String, Version>,
    pub steps: Vec<Step>,
    /// For transcripts, one for each step.
    pub stages: Vec<Progress>,
    /// The first step that is not accepted; `steps.len()` once all are.
    pub current: usize,
    pub attempts: BTreeMap<JobId, Attempts>,
    /// The limits that code found in the source itself.
    pub source_limits: Vec<Limit>,
    pub blockers_raised: usize,
    pub limits_raised: usize,
    /// The number of the newest accepted tag, and the versions that it covers.
    pub accepted: (u32, Versions),
    pub stopped: Option<Stop>,
    /// The newest publication of the current accepted set.
    pub published: Option<String>,
}

impl State {
    pub fn new(workflow: &Workflow) -> Self {
        let step = |&verifications_left| Step {
            round: 0,
            verifications_left,
            blockers: Vec::new(),
            closed: Vec::new(),
            waivers: BTreeSet::new(),
            limits: Vec::new(),
            done: BTreeSet::new(),
            passed: false,
            uninspected: false,
            undermined: false,
            stalled: false,
            trial: None,
        };
        Self {
            versions: BTreeMap::new(),
            steps: workflow.verifications.iter().map(step).collect(),
            stages: vec![Progress::new(workflow.sections.len()); workflow.stages.len()],
            current: 0,
            attempts: BTreeMap::new(),
            source_limits: Vec::new(),
            blockers_raised: 0,
            limits_raised: 0,
            accepted: Default::default(),
            stopped: None,
            published: None,
        }
    }

    /// Takes in one event. An error means that this workflow cannot have led to it.
    pub fn apply(&mut self, workflow: &Workflow, event: &Event) -> Result<(), String> {
        match event {
            Event::Opened { limits } => {
                for limit in limits {
                    let step = limit.step.checked_sub(1).and_then(|step| self.steps.get_mut(step));
                    step.map_or(&mut self.source_limits, |step| &mut step.limits).push(limit.clone());
                    self.limits_raised = self.limits_raised.max(limit.number());
                }
            }
            Event::Imported { reports, initial } => self.import(workflow, reports, *initial)?,
            Event::Inspected { blockers } => {
                self.raise(blockers)?;
                let step = self.open_step()?;
                step.uninspected = false;
                // Imported text is version 0, so its correction belongs to the next round.
                step.round = step.round.max(u32::from(!blockers.is_empty()));
            }
            Event::JobAccepted { turn, work } => {
                self.accept_job(self.role_of(workflow, turn)?, &turn.job, work)?
            }
            Event::Replied { turn, reply, said } => {
                let (progress, stage) = self
                    .stages
                    .get_mut(self.current)
                    .zip(workflow.stages.get(self.current))
                    .ok_or("no stage is open")?;
                progress.take(stage, &turn.job, reply, said)?;
                self.attempts.remove(&turn.job);
            }
            Event::StageApplied { skips, transcripts, is_skipped, .. } => {
                self.stages.get_mut(self.current).ok_or("no stage is open")?.close(skips, *is_skipped)?;
                for (name, blob) in transcripts {
                    self.versions.get_mut(name).ok_or(format!("`{name}` is no transcript"))?.blob =
                        blob.clone();
                }
                self.attempts.clear();
                self.open_step()?.passed = true;
            }
            Event::CandidateRefused { turn, refusal } => {
                if !refusal.change.iter().flatten().all(|file| file.is_sound()) {
                    return Err(format!("the job {} changed what it may not", turn.job));
                }
                if turn.job.piece.is_none() {
                    self.role_of(workflow, turn)?;
                }
                let (refused, allowed) =
                    self.attempts.get(&turn.job).map_or((0, ATTEMPTS), |it| (it.refused, it.allowed));
                self.attempts.insert(
                    turn.job.clone(),
                    Attempts { refused: refused + 1, allowed, last: refusal.clone() },
                );
            }
            Event::LaunchFailed { .. } | Event::Touched { .. } => {}
            Event::Tested { trial } => self.open_step()?.trial = Some(trial.clone()),
            Event::StepAccepted { step, number, reports } => {
                if *step != self.current
                    || !self.open_step()?.passed
                    || *reports != self.versions_through(workflow, *step)
                {
                    return Err("a step is accepted with versions that no verification passed".to_owned());
                }
                self.accepted = (*number, reports.clone());
                self.current += 1;
            }
            Event::BudgetExtended { verifications, attempts, .. } => {
                let step = self.open_step()?;
                step.stalled = false;
                step.verifications_left = step.verifications_left.saturating_add(*verifications);
                for spent in self.attempts.values_mut().filter(|it| it.refused >= it.allowed) {
                    spent.allowed = spent.allowed.saturating_add(*attempts);
                }
                self.stopped = None;
            }
            Event::Waived { blocker, limit, .. } => self.waive(workflow, blocker, limit)?,
            Event::Reopened { blockers, .. } => self.reopen(workflow, blockers)?,
            Event::Stopped { spent } => self.stopped = Some(spent.clone()),
            Event::Published { tag, .. } => self.published = Some(tag.clone()),
        }
        Ok(())
    }

    fn open_step(&mut self) -> Result<&mut Step, String> {
        self.steps
            .get_mut(self.current)
            .ok_or_else(|| "work goes on after the last step was accepted".to_owned())
    }

    fn role_of<'w>(&self, workflow: &'w Workflow, turn: &Turn) -> Result<&'w Role, String> {
        let is_due =
            |role: &&Role| role.step == self.current && self.steps[role.step].round == turn.job.round;
        workflow
            .role(turn.job.writer())
            .filter(is_due)
            .ok_or_else(|| format!("the job {} is out of turn", turn.job))
    }

    fn raise(&mut self, blockers: &[Blocker]) -> Result<(), String> {
        self.blockers_raised += blockers.len();
        let raised = blockers.iter().map(|blocker| Raised { blocker: blocker.clone(), answer: None });
        self.open_step()?.blockers.extend(raised);
        Ok(())
    }

    fn accept_job(&mut self, role: &Role, job: &JobId, work: &Work) -> Result<(), String> {
        if work.read != self.versions_of(&role.reads) {
            return Err(format!("the job {job} read versions that were not current"));
        }
        if !work.change.iter().all(|file| file.is_sound() && role.kind == Kind::Change) {
            return Err(format!("the job {job} changed what it may not"));
        }
        let Work { read, wrote, supersessions, .. } = work.clone();
        self.versions.insert(
            role.name.clone(),
            Version { blob: wrote, read, job: Some(job.clone()), supersessions, replaced: None },
        );
        self.attempts.remove(job);
        self.limits_raised += work.limits.len();
        let step = self.open_step()?;
        step.done.insert(role.name.clone());
        step.trial.take_if(|_| role.kind == Kind::Change);
        if role.kind != Kind::Verification {
            step.passed = false;
            let answers: BTreeMap<_, _> =
                work.answers.iter().map(|answer| (&answer.blocker, answer)).collect();
            for raised in step.blockers.iter_mut().filter(|raised| raised.answer.is_none()) {
                raised.answer = answers.get(&raised.blocker.id).copied().cloned();
            }
            return Ok(());
        }
        step.verifications_left =
            step.verifications_left.checked_sub(1).ok_or("a verification exceeds the budget")?;
        step.limits.retain(|limit| !work.withdrawn.contains(&limit.id));
        step.limits.extend_from_slice(&work.limits);
        let is_declined =
            |raised: &Raised| raised.answer.as_ref().is_some_and(|it| it.response == Response::Declined);
        step.closed.extend(step.blockers.iter().map(|raised| raised.blocker.clone()));
        let declined = std::mem::take(&mut step.blockers).into_iter().filter(is_declined);
        let declined: BTreeSet<_> = declined.map(|raised| (raised.blocker.to, raised.blocker.text)).collect();
        step.undermined = false;
        step.passed = work.blockers.is_empty();
        if !step.passed {
            step.next_round();
            step.stalled =
                work.blockers.iter().all(|it| declined.contains(&(it.to.clone(), it.text.clone())));
        }
        self.raise(&work.blockers)
    }

    /// Imported text is unverified, so its step is open again, and so is each that rests on it.
    /// They move on by a round: a job that was waiting has other inputs now, and gets another name.
    fn import(&mut self, workflow: &Workflow, reports: &Versions, initial: bool) -> Result<(), String> {
        let mut earliest = self.steps.len();
        for (name, blob) in reports {
            let role = workflow
                .writers()
                .find(|role| role.name == *name)
                .ok_or(format!("`{name}` writes no report"))?;
            let (read, replaced) =
                (self.versions_of(&role.reads), self.versions.get(name).map(|old| old.blob.clone()));
            self.versions.insert(
                name.clone(),
                Version { blob: blob.clone(), read, job: None, supersessions: Vec::new(), replaced },
            );
            let open = self.steps[role.step]
                .blockers
                .iter_mut()
                .filter(|it| it.blocker.to == *name && it.answer.is_none());
            for raised in open {
                let text = "A person edited the report; see its diff.".to_owned();
                raised.answer =
                    Some(Answer { blocker: raised.blocker.id.clone(), response: Response::Corrected, text });
            }
            earliest = earliest.min(role.step);
        }
        if initial {
            // They were written together, so each has read the others as they are now.
            for role in workflow.writers().filter(|role| reports.contains_key(&role.name)) {
                let read = self.versions_of(&role.reads);
                self.versions.entry(role.name.clone()).and_modify(|version| version.read = read);
            }
        }
        for (index, step) in self.steps.iter_mut().enumerate().skip(earliest) {
            step.uninspected = workflow.writes_reports();
            step.verifications_left = step.verifications_left.max(1);
            if index <= self.current && !initial {
                step.next_round();
                step.undermined |= index > earliest;
            }
            if index > earliest {
                step.verifications_left = workflow.verifications[index];
            }
        }
        if earliest <= self.current {
            self.current = earliest;
            self.attempts.clear();
            (self.stopped, self.published) = (None, None);
        }
        Ok(())
    }

    /// With the last blocker gone, the verdict stands as a pass for the versions that it judged.
    fn waive(&mut self, workflow: &Workflow, blocker: &str, limit: &Limit) -> Result<(), String> {
        let verifier = workflow.step(self.current).last();
        let is_judged = verifier
            .is_some_and(|it| self.versions.contains_key(&it.name) && self.changed_for(it).is_empty());
        self.limits_raised = self.limits_raised.max(limit.number());
        let step = self.open_step()?;
        let open = step.blockers.iter().position(|raised| raised.blocker.id == blocker);
        let Raised { blocker, .. } = step.blockers.remove(open.ok_or(format!("{blocker} is not open"))?);
        step.limits.push(limit.clone());
        step.waivers.insert(limit.id.clone());
        step.passed = is_judged && step.blockers.is_empty() && !step.uninspected;
        let (passed, is_excused) = (step.passed, step.blockers.iter().all(|it| it.blocker.to != blocker.to));
        self.attempts.retain(|job, _| !(passed || is_excused && job.writer() == blocker.to));
        let is_moot = |stop: &mut Stop| {
            passed || matches!(stop, Stop::Attempts { job } if !self.attempts.contains_key(job))
        };
        self.stopped.take_if(is_moot);
        Ok(())
    }

    /// The earliest step that a blocker addresses is open again, and so is each that rests on it.
    fn reopen(&mut self, workflow: &Workflow, blockers: &[Blocker]) -> Result<(), String> {
        if !self.is_accepted() {
            return Err("a set is reopened before it was accepted".to_owned());
        }
        for blocker in blockers {
            let role = workflow.writers().find(|role| role.name == blocker.to);
            let step = role.ok_or(format!("`{}` writes no report", blocker.to))?.step;
            self.steps[step].blockers.push(Raised { blocker: blocker.clone(), answer: None });
            self.current = self.current.min(step);
        }
        for (index, step) in self.steps.iter_mut().enumerate().skip(self.current) {
            step.next_round();
            step.verifications_left = workflow.verifications[index];
            // A later report may have to name a limit that the earlier step now raises.
            (step.undermined, step.uninspected) = (index > self.current, index > self.current);
        }
        self.blockers_raised += blockers.len();
        self.published = None;
        Ok(())
    }

    pub fn is_accepted(&self) -> bool {
        self.current == self.steps.len()
    }

    pub fn versions_of<'a>(&self, roles: impl IntoIterator<Item = &'a String>) -> Versions {
        roles
            .into_iter()
            .filter_map(|role| Some((role.clone(), self.versions.get(role)?.blob.clone())))
            .collect()
    }

    /// The current versions of all reports up to and including a step.
    pub fn versions_through(&self, workflow: &Workflow, step: usize) -> Versions {
        self.versions_of(workflow.writers().filter(|role| role.step <= step).map(|role| &role.name))
    }

    /// The limits of the source and of the steps before `step`.
    pub fn limits_before(&self, step: usize) -> impl Iterator<Item = &Limit> {
        self.source_limits.iter().chain(self.steps.iter().take(step).flat_map(|step| &step.limits))
    }

    /// The blockers that a role has yet to answer.
    pub fn blockers_for<'a>(&'a self, role: &'a Role) -> impl Iterator<Item = &'a Blocker> {
        let raised = self.steps[role.step].blockers.iter();
        raised.filter(|it| it.answer.is_none() && it.blocker.to == role.name).map(|it| &it.blocker)
    }

    /// What a role must be shown the changes of. A verifier's first look at imported text
    /// goes back to the versions which that text was written against.
    pub fn baseline_for(&self, workflow: &Workflow, role: &Role) -> Versions {
        if role.kind != Kind::Verification || self.versions.contains_key(&role.name) {
            return self.changed_for(role);
        }
        workflow.step(role.step).flat_map(|other| self.changed_for(other)).collect()
    }

    /// The reports that changed since a role last read them, with the versions that it saw.
    pub fn changed_for(&self, role: &Role) -> Versions {
        let mut seen = self.versions.get(&role.name).map(|version| version.read.clone()).unwrap_or_default();
        seen.retain(|name, blob| self.versions.get(name).is_some_and(|now| now.blob != *blob));
        seen
    }
}
