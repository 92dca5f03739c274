//! What must hold of every run. It is read from the events, so that a fault in the fold cannot hide itself.

use std::collections::BTreeSet;

use super::simulation::Simulation;
use crate::format::{BlockerId, Event, Part, SectionTask, Stop, Task, TestResult, TextId, Versions, Work};
use crate::run::engine::{ATTEMPTS, ProposalStatus};
use crate::run::workflow::{Gate, Workflow};

pub fn assert_kept(run: &Simulation) {
    let Simulation { workflow, history, .. } = run;
    assert_no_job_is_done_twice(history);
    assert_verdicts_wait_for_their_parts(workflow, history);
    for (at, event) in history.iter().enumerate() {
        let Event::StepAccepted { step, texts, .. } = event else { continue };
        let before = &history[..at];
        let defined = &workflow.steps[*step];
        assert_current(workflow, before, *step, texts);
        if defined.stage().is_some() {
            assert!(matches!(before.last(), Some(Event::StageApplied { .. })), "a stage was not applied");
            assert_stage_is_settled(run, *step);
            continue;
        }
        let (judged_at, verdict) = *verdicts(workflow, before, *step).last().expect("nothing was verified");
        assert_eq!(verdict.read, *texts, "other versions were verified");
        assert_all_waived(workflow, &before[judged_at..], *step);
        assert_blockers_are_settled(workflow, before, *step);
        if defined.artifact_with(Gate::Test).is_some() {
            assert_tested(workflow, before, judged_at);
        }
    }
    if run.state.is_accepted() {
        assert_current(workflow, history, workflow.steps.len() - 1, &run.state.accepted);
        assert_reopened_steps_are_accepted_again(workflow, history);
    }
}

/// For a run whose user granted nothing.
pub fn assert_within_first_budget(Simulation { workflow, state, history, .. }: &Simulation) {
    assert!(history.iter().filter_map(Event::launch).all(|launch| launch.attempt <= ATTEMPTS));
    for (step, defined) in workflow.steps.iter().enumerate() {
        let is_tested = defined.artifact_with(Gate::Test).is_some();
        let sent_back =
            history.iter().filter(|event| is_tested && matches!(event, Event::SentBack { .. })).count();
        let spent = verdicts(workflow, history, step).len() + sent_back;
        let budget = defined.verifications() as usize;
        assert!(spent <= budget);
        if step == state.current && state.stopped == Some(Stop::Verifications) {
            assert_eq!(spent, budget);
        }
    }
    let answers = history.iter().filter_map(Event::accepted).flat_map(|(_, work)| &work.answers).count();
    assert!(!state.is_accepted() || answers == state.blockers_raised, "a blocker went unanswered");
}

/// A step's verdicts, each with its place in the history.
fn verdicts<'a>(workflow: &Workflow, history: &'a [Event], step: usize) -> Vec<(usize, &'a Work)> {
    let Some(verdict) = workflow.verdict_of(step) else { return Vec::new() };
    let accepted = history.iter().enumerate().filter_map(|(at, event)| Some((at, event.accepted()?)));
    let verdicts = accepted.filter(|(_, (launch, _))| launch.job.text() == verdict.id);
    verdicts.map(|(at, (_, work))| (at, work)).collect()
}

fn step_of(workflow: &Workflow, text: &TextId) -> usize {
    workflow.text(text).unwrap().role.step
}

fn waives(event: &Event, id: &BlockerId) -> bool {
    matches!(event, Event::Waived { blocker, .. } if blocker == id)
}

fn assert_no_job_is_done_twice(history: &[Event]) {
    let mut names = BTreeSet::new();
    for event in history {
        if let Event::JobAccepted { launch, .. }
        | Event::PartAccepted { launch, .. }
        | Event::Replied { launch, .. } = event
        {
            assert!(names.insert(launch.job.to_string()), "{} was accepted twice", launch.job);
        }
    }
}

/// Only a person's edit, which starts another round, does away with a part that is not done.
fn assert_verdicts_wait_for_their_parts(workflow: &Workflow, history: &[Event]) {
    let mut open = 0;
    for event in history {
        match event {
            Event::Divided { parts } => open = parts.len(),
            Event::PartAccepted { .. } if open > 0 => open -= 1,
            Event::Imported { .. } => open = 0,
            _ => {}
        }
        let is_verdict = event.accepted().is_some_and(|(launch, _)| workflow.is_verification(&launch.job));
        let ends = is_verdict || matches!(event, Event::StepAccepted { .. });
        assert!(!ends || open == 0, "a verification ended without {open} of its parts");
    }
}

/// `accepted` is the newest version of every published text up to and including the step.
fn assert_current(workflow: &Workflow, history: &[Event], step: usize, accepted: &Versions) {
    let mut newest = Versions::new();
    for event in history {
        if let Event::Imported { texts, .. } | Event::StageApplied { transcripts: texts, .. } = event {
            newest.extend(texts.clone());
        }
        newest.extend(event.accepted().map(|(launch, work)| (launch.job.text(), work.wrote.clone())));
    }
    let due = workflow.published().filter(|text| text.role.step <= step);
    assert_eq!(*accepted, due.map(|text| (text.id.clone(), newest[&text.id].clone())).collect());
}

/// Only a waiver does away with a blocker that the last verdict raised, or that came after it. So a
/// reopened step is verified again, unless the user takes back every finding.
fn assert_all_waived(workflow: &Workflow, from_verdict: &[Event], step: usize) {
    for blocker in from_verdict.iter().flat_map(Event::blockers) {
        let is_waived = from_verdict.iter().any(|event| waives(event, &blocker.id));
        assert!(is_waived || step_of(workflow, &blocker.to) != step, "no verdict closed {}", blocker.id);
    }
}

/// A person's edit of a text counts as its answer.
fn assert_blockers_are_settled(workflow: &Workflow, history: &[Event], step: usize) {
    for (at, raising) in history.iter().enumerate() {
        for blocker in raising.blockers().iter().filter(|blocker| step_of(workflow, &blocker.to) <= step) {
            let settles = |event: &Event| {
                let answers = event.accepted().map_or(&[][..], |(_, work)| &work.answers);
                answers.iter().any(|answer| answer.blocker == blocker.id)
                    || waives(event, &blocker.id)
                    || matches!(event, Event::Imported { texts, .. } if texts.contains_key(&blocker.to))
            };
            assert!(history[at..].iter().any(settles), "{} was neither answered nor waived", blocker.id);
        }
    }
}

/// The verdict saw a test of the change that it judged, that test did not fail, and it still counts.
/// An implementer that declines hands in the same change, which is tested again. So a test may
/// follow a verdict whose blockers are then waived, but only one that does not fail either.
fn assert_tested(workflow: &Workflow, history: &[Event], judged_at: usize) {
    let is_test = |event: &Event| matches!(event, Event::Tested { .. });
    let tested_at = history[..judged_at].iter().rposition(is_test).expect("the change was not tested");
    let changes = |event: &Event| {
        event.accepted().is_some_and(|(launch, _)| workflow.role(&launch.job.role).unwrap().changes_source())
    };
    assert!(!history[tested_at..judged_at].iter().any(changes), "an earlier change was tested");
    for event in &history[tested_at..] {
        assert!(!matches!(event, Event::Tested { result: TestResult::Failed { .. } }), "the test failed");
        assert!(*event != Event::TestCommandReplaced, "no verdict saw the result of the new test command");
    }
}

/// Each step from the earliest that a finding addresses is accepted again, in order.
fn assert_reopened_steps_are_accepted_again(workflow: &Workflow, history: &[Event]) {
    for (at, event) in history.iter().enumerate() {
        let Event::Reopened { blockers, .. } = event else { continue };
        let earliest = blockers.iter().map(|blocker| step_of(workflow, &blocker.to)).min().unwrap();
        let mut later = history[at..].iter();
        for due in earliest..workflow.steps.len() {
            let is_accepted =
                later.any(|event| matches!(event, Event::StepAccepted { step, .. } if *step == due));
            assert!(is_accepted, "step {due} was not accepted again");
            let is_addressed = blockers.iter().any(|blocker| step_of(workflow, &blocker.to) == due);
            let has_waiver = history[at..].iter().any(|event| matches!(event, Event::Waived { .. }));
            let is_verified = !verdicts(workflow, &history[at..], due).is_empty();
            assert!(is_verified || is_addressed && has_waiver, "step {due} was not verified again");
        }
    }
}

/// Every section was read, no proposal waits or overspent its repairs, and none with a fault is approved.
fn assert_stage_is_settled(Simulation { workflow, state, history, .. }: &Simulation, step: usize) {
    let stage = workflow.steps[step].stage().unwrap();
    let done = state.steps[step].stage().unwrap();
    if done.end.as_ref().unwrap().lacked_model {
        return;
    }
    let replies = history.iter().filter(|event| matches!(event, Event::Replied { .. }));
    let jobs = replies.filter_map(Event::launch).map(|launch| &launch.job);
    let jobs: Vec<_> = jobs.filter(|job| job.role == stage.role && job.round == stage.occurrence).collect();
    assert!((1..=workflow.sections).all(|section| jobs.contains(&&stage.job(section, Task::Proposals))));
    for job in jobs {
        if let Part::Section(SectionTask { task: Task::Repair { attempt, .. }, .. }) = job.part {
            assert!(attempt <= stage.policy.repairs, "{job} exceeds the budget");
        }
    }
    for proposal in done.sections.iter().flat_map(|section| &section.proposals) {
        assert!(!matches!(proposal.status, ProposalStatus::AwaitsRepair | ProposalStatus::AwaitsMeaning));
        assert_eq!(proposal.status == ProposalStatus::Approved, proposal.current.faults.is_empty());
    }
}
