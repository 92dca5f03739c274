//! What happens next, as a pure function of the state.

use std::collections::BTreeSet;

use super::event::{Event, JobId, Stop};
use super::state::State;
use crate::workflow::{Kind, Role, Workflow};

#[derive(Clone, Debug, PartialEq)]
pub enum Plan {
    /// These are independent of each other. Each stays in the plan until it is accepted.
    Jobs(Vec<JobId>),
    /// Hold the current step's reports to the acceptance check.
    Inspect,
    /// Put the change to the test, before its review.
    Test,
    /// Every section of the current stage is done.
    CloseStage,
    /// This follows from the state alone: a step is accepted, or the run stops.
    Record(Box<Event>),
    Stopped(Stop),
    Accepted,
}

pub fn plan(workflow: &Workflow, state: &State) -> Plan {
    let Some(step) = state.steps.get(state.current) else { return Plan::Accepted };
    if let Some(stop) = &state.stopped {
        return Plan::Stopped(stop.clone());
    }
    if step.uninspected {
        return Plan::Inspect;
    }
    if let Some(event) = conclusion(workflow, state) {
        return Plan::Record(Box::new(event));
    }

    if let Some((progress, stage)) = state.stages.iter().zip(&workflow.stages).nth(state.current) {
        let jobs = progress.jobs(stage);
        return if jobs.is_empty() { Plan::CloseStage } else { Plan::Jobs(jobs) };
    }
    // A role waits for whatever it reads, directly or not. The reconciler reads every report
    // and the verifier reads the reconciliation too, so this one rule orders the whole round.
    let unanswered = step.blockers.iter().filter(|raised| raised.answer.is_none());
    let addressed = unanswered.map(|raised| &raised.blocker.to).collect();
    let (mut unsettled, mut ready) = (BTreeSet::new(), Vec::new());
    for role in workflow.step(state.current) {
        if role.reads.iter().any(|read| unsettled.contains(read)) {
            unsettled.insert(&role.name);
        } else if is_due(role, state, &addressed) {
            let reviews_change = role.kind == Kind::Verification
                && workflow.implementer().is_some_and(|it| it.step == role.step);
            if reviews_change && step.trial.is_none() {
                return Plan::Test;
            }
            unsettled.insert(&role.name);
            ready.push(JobId::new(role, step.round));
        }
    }
    Plan::Jobs(ready)
}

/// How the current step ends, if it does.
fn conclusion(workflow: &Workflow, state: &State) -> Option<Event> {
    let step = &state.steps[state.current];
    if step.passed {
        let (number, reports) =
            (state.accepted.0.saturating_add(1), state.versions_through(workflow, state.current));
        return Some(Event::StepAccepted { step: state.current, number, reports });
    }
    // Reports are given their whole budget, because a verifier can be brought round by a second answer.
    if step.stalled && workflow.reviews_documents() {
        return Some(Event::Stopped { spent: Stop::Progress });
    }
    if step.verifications_left == 0 {
        return Some(Event::Stopped { spent: Stop::Verifications });
    }
    let (job, _) = state.attempts.iter().find(|(_, attempts)| attempts.refused >= attempts.allowed)?;
    Some(Event::Stopped { spent: Stop::Attempts { job: job.clone() } })
}

fn is_due(role: &Role, state: &State, addressed: &BTreeSet<&String>) -> bool {
    let step = &state.steps[role.step];
    !step.done.contains(&role.name)
        && (matches!(role.kind, Kind::Reconciliation | Kind::Verification)
            || !state.versions.contains_key(&role.name)
            || addressed.contains(&role.name)
            || ((role.follow || step.undermined) && !state.changed_for(role).is_empty()))
}
