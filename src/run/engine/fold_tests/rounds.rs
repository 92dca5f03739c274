//! Steps in which authors write and a verifier judges.

use super::*;
use crate::format::TestResult;
use crate::run::engine::state::Inconsistency::*;
use crate::util::tree::{File, FileChange};

const REPORT: &str = "{reports: {a: }, verifier: v, verifications: 1}";
const CHANGE: &str = "{implementer: a, verifier: v}";

fn two_steps() -> String {
    format!("{REPORT}, {{reports: {{b: }}, verifier: w}}")
}

fn written(steps: &str) -> Scenario {
    Scenario::of(steps).then(&done(&job("a", 0), &[]))
}

fn pass(round: u32) -> Event {
    done(&job("v", round), &["a"])
}

fn block() -> Event {
    done_with(&job("v", 0), &["a"], |work| work.blockers = blockers("a"))
}

fn accept() -> Event {
    step_accepted(0, &["a"])
}

fn accepted(steps: &str) -> Scenario {
    written(steps).then(&pass(0)).then(&accept())
}

fn tested() -> Event {
    Event::Tested { result: TestResult::Passed { output: blob("") } }
}

fn change(path: &str, mode: &str) -> Vec<FileChange> {
    let new = Some(File { mode: mode.to_owned(), blob: blob("") });
    vec![FileChange { path: path.to_owned(), old: None, new }]
}

#[test]
fn nothing_that_needs_an_open_step_follows_the_last() {
    for event in [Event::Inspected { blockers: Vec::new() }, tested(), extended()] {
        written(REPORT).then(&pass(0)).accepts(&event);
        accepted(REPORT).refuses(&event, WorkAfterTheEnd);
    }
    let blocked = written(REPORT).then(&block());
    blocked.then(&waived(1)).then(&accept()).refuses(&waived(1), WorkAfterTheEnd);
    accepted(REPORT).refuses(&step_accepted(1, &["a"]), WorkAfterTheEnd);
}

#[test]
fn a_job_belongs_to_a_text_of_the_current_step_and_round() {
    let on_a_file = JobId { part: Part::File("a.md".to_owned()), ..job("a", 0) };
    let events: [fn(&JobId) -> Event; 2] = [|job| done(job, &[]), refused];
    for event in events {
        let empty = Scenario::of(&two_steps());
        empty.accepts(&event(&job("a", 0)));
        for wrong in [job("a", 1), job("b", 0), job("unknown", 0), on_a_file.clone()] {
            empty.refuses(&event(&wrong), JobOutOfTurn(wrong));
        }
        written(REPORT).then(&block()).accepts(&event(&job("a", 1)));
        for past in [written(REPORT).then(&block()), accepted(&two_steps()), accepted(REPORT)] {
            past.refuses(&event(&job("a", 0)), JobOutOfTurn(job("a", 0)));
        }
    }
}

#[test]
fn a_job_has_read_exactly_the_current_versions_of_its_inputs() {
    let history = written(REPORT);
    let verifier = job("v", 0);
    history.accepts(&done(&verifier, &["a"]));
    let outdated = done_with(&verifier, &[], |work| work.read = [(text("a"), blob("older"))].into());
    for event in [outdated, done(&verifier, &[]), done(&verifier, &["a", "b"])] {
        history.refuses(&event, StaleInputs(verifier.clone()));
    }
}

#[test]
fn only_an_implementer_changes_the_source() {
    let event = done_with(&job("a", 0), &[], |work| work.change = change("a.rs", "100644"));
    Scenario::of(CHANGE).accepts(&event);
    Scenario::of(REPORT).refuses(&event, ForbiddenChange(job("a", 0)));
}

#[test]
fn even_a_refused_change_holds_only_files_inside_the_tree() {
    let events: [fn(Vec<FileChange>) -> Event; 2] = [
        |change| done_with(&job("a", 0), &[], |work| work.change = change),
        |change| Event::CandidateRefused {
            launch: launch(&job("a", 0)),
            refusal: Refusal { change: Some(change), ..Refusal::default() },
        },
    ];
    for event in events {
        Scenario::of(CHANGE).accepts(&event(change("a.rs", "100644")));
        for unsound in [change("../a.rs", "100644"), change("a.rs", "160000")] {
            Scenario::of(CHANGE).refuses(&event(unsound), ForbiddenChange(job("a", 0)));
        }
    }
}

#[test]
fn a_verdict_needs_a_verification_that_is_left() {
    let spent = written(REPORT).then(&block());
    spent.then(&extended()).accepts(&pass(1));
    spent.refuses(&pass(1), OverBudget);
}

#[test]
fn a_step_is_accepted_only_after_a_pass_or_a_waiver() {
    written(REPORT).then(&pass(0)).accepts(&accept());
    written(REPORT).refuses(&accept(), UnverifiedStep);
    let blocked = written(REPORT).then(&block());
    blocked.then(&waived(1)).accepts(&accept());
    blocked.refuses(&accept(), UnverifiedStep);
}

#[test]
fn an_acceptance_names_the_current_step_and_its_versions() {
    let passed = written(&two_steps()).then(&pass(0));
    passed.accepts(&accept());
    let other = Event::StepAccepted { step: 0, number: 1, texts: [(text("a"), blob("other"))].into() };
    for event in [step_accepted(1, &["a"]), step_accepted(0, &[]), step_accepted(0, &["a", "v"]), other] {
        passed.refuses(&event, UnverifiedStep);
    }
}

#[test]
fn a_pass_does_not_outlast_an_edit_a_reopening_or_a_new_test_command() {
    let passed = written(CHANGE).then(&tested()).then(&pass(0));
    passed.accepts(&accept());
    let edit = Event::Imported { texts: versions(&["a"]), initial: false };
    let reopened = passed.then(&accept()).then(&reopened("a"));
    for undone in [passed.then(&edit), passed.then(&Event::TestCommandReplaced).then(&tested()), reopened] {
        undone.refuses(&accept(), UnverifiedStep);
        undone.then(&pass(1)).accepts(&accept());
    }
}

#[test]
fn a_waiver_passes_only_what_the_verdict_saw() {
    let blocked = written(CHANGE).then(&tested()).then(&block());
    blocked.then(&done(&job("a", 1), &[])).then(&waived(1)).accepts(&accept());
    let rewritten = blocked.then(&done_with(&job("a", 1), &[], |work| work.wrote = blob("new")));
    let new = Event::StepAccepted { step: 0, number: 1, texts: [(text("a"), blob("new"))].into() };
    rewritten.then(&waived(1)).refuses(&new, UnverifiedStep);
    blocked.then(&Event::TestCommandReplaced).then(&waived(1)).refuses(&accept(), UnverifiedStep);
}

/// Earlier releases accepted the step here, so only the plan may hold it back.
#[test]
fn a_waiver_after_a_failed_second_test_sends_the_change_back_but_an_acceptance_is_still_read() {
    let same_again = written(CHANGE).then(&tested()).then(&block()).then(&done(&job("a", 1), &[]));
    assert_eq!(same_again.then(&tested()).then(&waived(1)).plan(), Plan::Record(Box::new(accept())));
    let failed = Event::Tested { result: TestResult::Failed { how: String::new(), output: blob("") } };
    let waived = same_again.then(&failed).then(&waived(1));
    assert_eq!(waived.plan(), Plan::Gate(crate::run::workflow::Gate::Test));
    waived.accepts(&accept());
}

#[test]
fn only_a_published_text_is_imported_or_reopened() {
    for (history, event) in
        [(Scenario::of(REPORT), imported as fn(&str) -> Event), (accepted(REPORT), reopened)]
    {
        history.accepts(&event("a"));
        for name in ["unknown", "v"] {
            history.refuses(&event(name), UnknownText(text(name)));
        }
    }
}

#[test]
fn only_an_open_blocker_of_the_current_step_is_waived() {
    let not_open = |number| BlockerNotOpen(BlockerId::numbered(number));
    let blocked = written(CHANGE).then(&block());
    blocked.accepts(&waived(1));
    blocked.refuses(&waived(2), not_open(2));
    blocked.then(&waived(1)).refuses(&waived(1), not_open(1));
    blocked.then(&pass(1)).refuses(&waived(1), not_open(1));

    let second = accepted(&two_steps()).then(&done(&job("b", 0), &["a"]));
    let second = second.then(&done_with(&job("w", 0), &["a", "b"], |work| work.blockers = blockers("b")));
    second.accepts(&waived(1));
    second
        .then(&Event::Imported { texts: versions(&["a"]), initial: false })
        .refuses(&waived(1), not_open(1));
}

#[test]
fn only_an_accepted_set_is_reopened() {
    accepted(REPORT).accepts(&reopened("a"));
    let again = accepted(REPORT).then(&reopened("a"));
    for early in [written(REPORT).then(&pass(0)), accepted(&two_steps()), again] {
        early.refuses(&reopened("a"), ReopenedEarly);
    }
}
