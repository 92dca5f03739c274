//! The situations that the promises are about, and whether a run came into each.

use super::simulation::Simulation;
use crate::format::{Event, Part, Reply, SectionTask, Stop, Task, TestResult};
use crate::run::engine::State;
use crate::run::workflow::ArtifactKind;

type Situations = Vec<(&'static str, bool)>;

/// A situation may be listed many times. It was reached if any entry says so.
pub fn of(run: &Simulation) -> Situations {
    let mut found = of_whole_run(run);
    let mut state = State::new(&run.workflow);
    for (event, next) in run.history.iter().zip(&run.history[1..]) {
        state.apply(&run.workflow, event).unwrap();
        found.extend(of_rounds(event, &state, next));
        found.extend(of_tests(event, &state, next));
        found.extend(of_parts(event, &state, next));
        found.extend(of_stages(next));
    }
    found
}

fn of_whole_run(run: &Simulation) -> Situations {
    let accepted = |kind| run.state.is_accepted() && run.workflow.main_artifact() == kind;
    let has = |wanted: fn(&Event) -> bool| run.history.iter().any(wanted);
    let reopened = has(|event| matches!(event, Event::Reopened { .. }));
    let failed = has(|event| matches!(event, Event::Tested { result: TestResult::Failed { .. } }));
    let edited = has(|event| matches!(event, Event::Imported { initial: false, .. }));
    let skipped = has(|event| matches!(event, Event::StageApplied { lacked_model: true, .. }));
    let retested = has(|event| *event == Event::TestCommandReplaced);
    let report = accepted(ArtifactKind::Report);
    let document = accepted(ArtifactKind::Document);
    let change = accepted(ArtifactKind::Change);
    let transcript = accepted(ArtifactKind::Transcript);
    vec![
        ("reports are accepted after a reopening", report && reopened),
        ("reports are accepted after an edit", report && edited),
        ("refreshed reports are accepted", report && matches!(run.history[1], Event::Imported { .. })),
        ("documents are accepted after a reopening", document && reopened),
        ("documents are accepted after an edit", document && edited),
        ("a change is accepted after a reopening", change && reopened),
        ("a change is accepted after a failed test", change && failed),
        ("a change is accepted after a new test command", change && retested),
        ("a transcript is accepted with every stage", transcript && !skipped),
        ("a transcript is accepted with a skipped stage", transcript && skipped),
        ("a crash loses a launched job", run.costly_crashes > 0),
        ("a launch fails", has(|event| matches!(event, Event::LaunchFailed { .. }))),
    ]
}

/// `state` is the one between the two events.
fn of_rounds(event: &Event, state: &State, next: &Event) -> Situations {
    let waived = matches!(event, Event::Waived { .. });
    let accepts = matches!(next, Event::StepAccepted { .. });
    let reopened = matches!(event, Event::Reopened { .. });
    let stop = &state.stopped;
    let inspects = matches!(next, Event::Inspected { .. });
    let extends = matches!(next, Event::BudgetExtended { .. });
    vec![
        ("spent verifications are extended", *stop == Some(Stop::Verifications) && extends),
        ("spent attempts are extended", matches!(stop, Some(Stop::Attempts { .. })) && extends),
        ("a run stalls", *stop == Some(Stop::Stalled)),
        ("a waiver passes a step", waived && accepts),
        ("work goes on after a waiver", waived && next.launch().is_some()),
        ("a finding of the user is waived", reopened && matches!(next, Event::Waived { .. })),
        ("a step before the last is reopened", reopened && state.current + 1 < state.steps.len()),
        ("an accepted set is edited", state.is_accepted() && matches!(next, Event::Imported { .. })),
        ("an inspection raises a blocker", inspects && !next.blockers().is_empty()),
    ]
}

fn of_tests(event: &Event, state: &State, next: &Event) -> Situations {
    let Some(step) = state.steps.get(state.current) else { return Vec::new() };
    let has_failed = matches!(step.test, Some(TestResult::Failed { .. }));
    let waived_all = matches!(event, Event::Waived { .. }) && step.blockers.is_empty();
    let requests = *next == Event::TestCommandReplaced;
    let accepts = matches!(next, Event::StepAccepted { .. });
    vec![
        ("a change with no test command is accepted", step.test == Some(TestResult::NotRun) && accepts),
        ("a waiver passes a tested change", waived_all && step.test.is_some() && accepts),
        ("the last blocker is waived after a failed test", waived_all && has_failed),
        ("the last blocker is waived after a new test command", waived_all && step.test_command_replaced),
        ("the command of a failed test is replaced", has_failed && requests),
        ("the test command is replaced between a pass and its acceptance", step.passed && requests),
        ("a set is reopened with a new test command", matches!(event, Event::Reopened { .. }) && requests),
    ]
}

fn of_parts(event: &Event, state: &State, next: &Event) -> Situations {
    let Some(step) = state.steps.get(state.current).filter(|step| !step.parts.is_empty()) else {
        return Vec::new();
    };
    let is_overtaken = step.parts[0].result.is_none() && step.parts[1].result.is_some();
    vec![
        ("a later part ends first", is_overtaken),
        ("several parts raise blockers", next.blockers().len() > 1),
        ("a part spends its attempts", matches!(state.stopped, Some(Stop::Attempts { .. }))),
        ("a blocker is waived between parts", matches!(event, Event::Waived { .. })),
        ("a text is edited between parts", matches!(next, Event::Imported { .. })),
    ]
}

fn of_stages(event: &Event) -> Situations {
    let Event::Replied { launch, reply, .. } = event else { return Vec::new() };
    let Part::Section(SectionTask { section, task }) = launch.job.part else { return Vec::new() };
    let is_lost = matches!(reply, Reply::Nothing { .. });
    let objects = matches!(reply, Reply::Judged { objections } if objections.iter().any(Option::is_some));
    vec![
        ("a stage has several sections", section > 1),
        ("a role has a second stage", launch.job.round > 0),
        ("no model checks meaning", matches!(reply, Reply::Proposed { skips_meaning_check: true, .. })),
        ("a proposal is revised", matches!(reply, Reply::Revised { .. })),
        ("a proposal is withdrawn", matches!(reply, Reply::Withdrawn { .. })),
        ("a proposal has a second repair", matches!(task, Task::Repair { attempt: 2, .. })),
        ("a repair gets no reply", is_lost && matches!(task, Task::Repair { .. })),
        ("a check of meaning objects", objects),
        ("a check of meaning gets no reply", is_lost && matches!(task, Task::Meaning { .. })),
        ("meaning is checked again after a repair", task == Task::Meaning { batch: 2 }),
    ]
}
