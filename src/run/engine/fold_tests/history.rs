//! Short histories, and the events that they are made of.

use crate::format::{
    Blocker, BlockerId, Event, JobId, LaunchRecord, Limit, LimitId, Part, Refusal, RoleName, TextId,
    Versions, Work,
};
use crate::run::engine::inconsistency::Inconsistency;
use crate::run::engine::{Plan, State, plan};
use crate::run::workflow::Workflow;
use crate::util::home::sha256;
use crate::util::id::Id;

/// A history that the fold has accepted.
#[derive(Clone)]
pub struct History {
    workflow: Workflow,
    state: State,
}

impl History {
    /// No events yet, under a workflow with these steps. One with stages has one file of one section.
    pub fn of(steps: &str) -> Self {
        let workflow = Workflow::sketch(&format!("steps: [{steps}]")).unwrap();
        let workflow = workflow.for_files(&["call.txt".to_owned()], 1);
        Self { state: State::new(&workflow), workflow }
    }

    #[track_caller]
    pub fn then(&self, event: &Event) -> Self {
        let mut longer = self.clone();
        assert_eq!(longer.state.apply(&self.workflow, event), Ok(()));
        longer
    }

    #[track_caller]
    pub fn accepts(&self, event: &Event) {
        self.then(event);
    }

    #[track_caller]
    pub fn refuses(&self, event: &Event, why: Inconsistency) {
        assert_eq!(self.state.clone().apply(&self.workflow, event), Err(why));
    }

    pub fn plan(&self) -> Plan {
        plan(&self.workflow, &self.state)
    }
}

pub fn blob(content: &str) -> Id {
    sha256(content.as_bytes()).try_into().unwrap()
}

pub fn text(name: &str) -> TextId {
    name.to_owned().into()
}

/// Texts whose content is their own name, which is what every job here writes.
pub fn versions(names: &[&str]) -> Versions {
    names.iter().map(|name| (text(name), blob(name))).collect()
}

pub fn job(role: &str, round: u32) -> JobId {
    JobId { role: RoleName::new(role), round, part: Part::Whole }
}

pub fn turn(job: &JobId) -> LaunchRecord {
    LaunchRecord::new(job.clone(), 1, "test")
}

pub fn done(job: &JobId, read: &[&str]) -> Event {
    done_with(job, read, |_| {})
}

pub fn done_with(job: &JobId, read: &[&str], adjust: impl FnOnce(&mut Work)) -> Event {
    let mut work = Work::new(versions(read), blob(job.role.as_str()));
    adjust(&mut work);
    Event::JobAccepted { turn: turn(job), work }
}

pub fn refused(job: &JobId) -> Event {
    Event::CandidateRefused { turn: turn(job), refusal: Refusal::default() }
}

/// The one blocker `B1`.
pub fn blockers(to: &str) -> Vec<Blocker> {
    vec![Blocker {
        id: BlockerId::numbered(1),
        to: text(to),
        text: String::new(),
        repeats: None,
        late: false,
        passage: None,
        check: None,
    }]
}

pub fn imported(name: &str) -> Event {
    Event::Imported { texts: versions(&[name]), initial: true }
}

pub fn step_accepted(step: usize, names: &[&str]) -> Event {
    Event::StepAccepted { step, number: 1, texts: versions(names) }
}

pub fn extended() -> Event {
    Event::BudgetExtended { verifications: 1, attempts: 0, by: None }
}

pub fn waived(number: usize) -> Event {
    let limit = Limit { id: LimitId::numbered(1), text: String::new(), step: 1, records: Vec::new() };
    Event::Waived { blocker: BlockerId::numbered(number), reason: String::new(), limit, by: String::new() }
}

pub fn reopened(to: &str) -> Event {
    Event::Reopened { blockers: blockers(to), by: String::new() }
}
