//! Each way in which the fold refuses an event, beside the nearly identical history that it accepts.

mod parts;
mod rounds;
mod stages;

use crate::format::{
    Blocker, BlockerId, Event, JobId, LaunchRecord, Limit, LimitId, Part, Refusal, RoleName, TextId,
    Versions, Work,
};
use crate::run::engine::state::Inconsistency;
use crate::run::engine::{Plan, State, plan};
use crate::run::workflow::Workflow;
use crate::util::home::sha256;
use crate::util::id::Id;

/// A history that the fold has accepted.
#[derive(Clone)]
struct Scenario {
    workflow: Workflow,
    state: State,
}

impl Scenario {
    /// No events yet, under a workflow with these steps. One with stages has one file of one section.
    fn of(steps: &str) -> Self {
        let workflow = Workflow::sketch(&format!("steps: [{steps}]")).unwrap();
        let workflow = workflow.for_files(&["call.txt".to_owned()], 1);
        Self { state: State::new(&workflow), workflow }
    }

    #[track_caller]
    fn then(&self, event: &Event) -> Self {
        let mut longer = self.clone();
        assert_eq!(longer.state.apply(&self.workflow, event), Ok(()));
        longer
    }

    #[track_caller]
    fn accepts(&self, event: &Event) {
        self.then(event);
    }

    #[track_caller]
    fn refuses(&self, event: &Event, why: Inconsistency) {
        assert_eq!(self.state.clone().apply(&self.workflow, event), Err(why));
    }

    fn plan(&self) -> Plan {
        plan(&self.workflow, &self.state)
    }
}

fn blob(content: &str) -> Id {
    sha256(content.as_bytes()).try_into().unwrap()
}

fn text(name: &str) -> TextId {
    name.to_owned().into()
}

/// Texts whose content is their own name, which is what every job here writes.
fn versions(names: &[&str]) -> Versions {
    names.iter().map(|name| (text(name), blob(name))).collect()
}

fn job(role: &str, round: u32) -> JobId {
    JobId { role: RoleName::new(role), round, part: Part::Whole }
}

fn launch(job: &JobId) -> LaunchRecord {
    LaunchRecord::new(job.clone(), 1, "test")
}

fn done(job: &JobId, read: &[&str]) -> Event {
    done_with(job, read, |_| {})
}

fn done_with(job: &JobId, read: &[&str], adjust: impl FnOnce(&mut Work)) -> Event {
    let mut work = Work::new(versions(read), blob(job.role.as_str()));
    adjust(&mut work);
    Event::JobAccepted { launch: launch(job), work }
}

fn refused(job: &JobId) -> Event {
    Event::CandidateRefused { launch: launch(job), refusal: Refusal::default() }
}

/// The one blocker `B1`.
fn blockers(to: &str) -> Vec<Blocker> {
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

fn imported(name: &str) -> Event {
    Event::Imported { texts: versions(&[name]), initial: true }
}

fn step_accepted(step: usize, names: &[&str]) -> Event {
    Event::StepAccepted { step, number: 1, texts: versions(names) }
}

fn extended() -> Event {
    Event::BudgetExtended { verifications: 1, attempts: 0, by: None }
}

fn waived(number: usize) -> Event {
    let limit = Limit { id: LimitId::numbered(1), text: String::new(), step: 1, records: Vec::new() };
    Event::Waived { blocker: BlockerId::numbered(number), reason: String::new(), limit, by: String::new() }
}

fn reopened(to: &str) -> Event {
    Event::Reopened { blockers: blockers(to), by: String::new() }
}
