//! The user's decisions, as far as `src/driver/decision.rs` allows them.

use super::chance::{Chance, blob};
use super::workers::blockers;
use crate::format::{Event, Limit, LimitId, Stop};
use crate::run::engine::{ATTEMPTS, OpenBlocker, Raiser, State};
use crate::run::workflow::{ArtifactKind, Workflow};

#[derive(Clone, Copy, PartialEq)]
pub enum User {
    Absent,
    /// Decides only once the run has stopped or is accepted, so timing has no part in the decisions.
    Patient,
    /// Also interrupts the run.
    Restless,
}

impl User {
    /// The events of one command; none if the user has nothing to say.
    pub fn decide(self, workflow: &Workflow, state: &State, chance: Chance) -> Vec<Event> {
        let extend = |verifications, attempts| {
            vec![Event::BudgetExtended { verifications, attempts, by: Some(name()) }]
        };
        let decision = match (self, &state.stopped, chance.below(6, "decision")) {
            (Self::Absent, ..) => return Vec::new(),
            // How far the other jobs have come depends on timing, so no other decision would be repeatable.
            (Self::Patient, Some(Stop::Attempts { .. }), _) => Vec::new(),
            (.., 0) => edit(workflow, state, chance),
            (.., 1..=3) if state.is_accepted() => reopen(workflow, state, chance),
            _ if state.is_accepted() => Vec::new(),
            (.., 1) if state.steps.iter().any(|step| step.test.is_some()) => vec![Event::TestCommandReplaced],
            (.., 2..=4) => waive(state, chance),
            _ => Vec::new(),
        };
        match &state.stopped {
            Some(Stop::Attempts { .. }) if decision.is_empty() => extend(0, ATTEMPTS),
            Some(_) if decision.is_empty() => extend(1, 0),
            _ => decision,
        }
    }
}

fn name() -> String {
    "A User".to_owned()
}

/// A change and a transcript cannot be edited in the run's worktree.
fn edit(workflow: &Workflow, state: &State, chance: Chance) -> Vec<Event> {
    let editable = workflow
        .published()
        .filter(|text| matches!(text.role.artifact(), Some(ArtifactKind::Report | ArtifactKind::Document)));
    let Some(text) = chance.pick("text", editable) else { return Vec::new() };
    let texts = [(text.id.clone(), blob(format_args!("{} {}", chance.0, state.acceptances)))].into();
    vec![Event::Imported { texts, initial: false }]
}

fn reopen(workflow: &Workflow, state: &State, chance: Chance) -> Vec<Event> {
    if workflow.main_artifact() == ArtifactKind::Transcript {
        return Vec::new();
    }
    let addressees = ["first", "second"].into_iter().take(1 + chance.below(2, "faults"));
    let addressees = addressees.filter_map(|which| chance.pick(which, workflow.published()));
    let blockers = blockers(state, addressees.map(|text| text.id.clone()));
    let is_tested = state.steps.iter().any(|step| step.test.is_some());
    let new_test = (is_tested && chance.one_in(3, "new test")).then_some(Event::TestCommandReplaced);
    [Event::Reopened { blockers, by: name() }].into_iter().chain(new_test).collect()
}

/// What code raised cannot be waived: neither a failed test, nor a defect that an inspection found.
fn waive(state: &State, chance: Chance) -> Vec<Event> {
    let open = state.steps[state.current].blockers.iter();
    let waivable = open.filter(|open| matches!(open.raiser, Raiser::Verifier | Raiser::User));
    let waiver = |(open, number): (&OpenBlocker, usize)| {
        let id = LimitId::numbered(number);
        let limit = Limit { id, text: String::new(), step: state.current + 1, records: Vec::new() };
        Event::Waived { blocker: open.blocker.id.clone(), reason: String::new(), limit, by: name() }
    };
    let count = if chance.one_in(3, "only one") { 1 } else { usize::MAX };
    waivable.take(count).zip(state.limits_raised + 1..).map(waiver).collect()
}
