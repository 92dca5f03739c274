//! Stages, in which a transcript is corrected section by section.

use super::*;
use crate::format::{Checked, Fault, FaultCode, Proposal, Reply, SectionTask, Task};
use crate::run::engine::state::Inconsistency::*;

const REPAIR: Task = Task::Repair { proposal: 1, attempt: 1 };
const MEANING: Task = Task::Meaning { batch: 1 };

fn opened() -> Scenario {
    Scenario::of("{stage: s}").then(&imported("call.txt"))
}

fn on_section(section: usize, task: Task) -> JobId {
    JobId { part: Part::Section(SectionTask { section, task }), ..job("s", 0) }
}

fn replied_as(job: &JobId, reply: Reply) -> Event {
    Event::Replied { launch: launch(job), blob: blob(""), reply }
}

fn replied(task: Task, reply: Reply) -> Event {
    replied_as(&on_section(1, task), reply)
}

fn proposal(fault: Option<FaultCode>) -> Checked {
    let faults = fault.iter().map(|&code| Fault::new(code, "")).collect();
    Checked { proposal: Proposal::default(), span: None, faults }
}

fn proposed(proposals: &[Checked]) -> Reply {
    Reply::Proposed { proposals: proposals.to_vec(), skips_meaning_check: false }
}

fn nothing() -> Reply {
    Reply::Nothing { cause: String::new() }
}

fn judged(count: usize) -> Reply {
    Reply::Judged { objections: vec![None; count] }
}

fn after(proposals: &[Checked]) -> Scenario {
    opened().then(&replied(Task::Proposals, proposed(proposals)))
}

fn faulty() -> Checked {
    proposal(Some(FaultCode::LowConfidence))
}

fn applied(edited: &[&str], lacked_model: bool) -> Event {
    let stage = RoleName::new("s");
    let transcripts = versions(edited);
    Event::StageApplied { stage, applied: edited.len(), skips: Vec::new(), transcripts, lacked_model }
}

#[test]
fn replies_and_edits_need_an_open_stage() {
    let ended = opened().then(&applied(&[], true)).then(&step_accepted(0, &["call.txt"]));
    for event in [replied(Task::Proposals, proposed(&[])), applied(&[], true)] {
        opened().accepts(&event);
        ended.refuses(&event, NoOpenStage);
        Scenario::of("{reports: {s: }, verifier: v}").refuses(&event, NoOpenStage);
    }
}

#[test]
fn a_stage_has_no_job_on_a_whole_file() {
    let whole = JobId { part: Part::File("call.txt".to_owned()), ..job("s", 0) };
    for event in [done(&whole, &[]), refused(&whole)] {
        Scenario::of("{documents: s, verifier: v}").accepts(&event);
        opened().refuses(&event, JobOutOfTurn(whole.clone()));
    }
    opened().accepts(&refused(&on_section(1, Task::Proposals)));
}

#[test]
fn a_reply_is_about_an_open_section_of_the_current_stage() {
    let due = on_section(1, Task::Proposals);
    let reply = |job: &JobId| replied_as(job, proposed(&[]));
    opened().accepts(&reply(&due));
    for wrong in [
        job("s", 0),
        on_section(0, Task::Proposals),
        on_section(2, Task::Proposals),
        JobId { round: 1, ..due.clone() },
        JobId { role: RoleName::new("other"), ..due.clone() },
    ] {
        opened().refuses(&reply(&wrong), JobOutOfTurn(wrong));
    }
    for closed in [after(&[]), opened().then(&applied(&[], true))] {
        closed.refuses(&reply(&due), JobOutOfTurn(due.clone()));
    }
}

#[test]
fn a_stage_is_applied_once_and_only_a_skipped_one_before_its_sections_are_done() {
    after(&[]).accepts(&applied(&[], false));
    for unfinished in [opened(), after(&[faulty()]), after(&[proposal(None)])] {
        unfinished.accepts(&applied(&[], true));
        unfinished.refuses(&applied(&[], false), StageOutOfTurn);
    }
    for lacked_model in [false, true] {
        after(&[]).then(&applied(&[], false)).refuses(&applied(&[], lacked_model), StageOutOfTurn);
    }
}

#[test]
fn a_stage_edits_only_a_file_that_the_run_opened_with() {
    after(&[]).accepts(&applied(&["call.txt"], false));
    after(&[]).refuses(&applied(&["other.txt"], false), UnknownText(text("other.txt")));
}

#[test]
fn a_stage_is_accepted_only_once_it_is_applied() {
    after(&[]).then(&applied(&[], false)).accepts(&step_accepted(0, &["call.txt"]));
    after(&[]).refuses(&step_accepted(0, &["call.txt"]), UnverifiedStep);
}

#[test]
fn proposals_come_first_and_once() {
    let proposals = replied(Task::Proposals, proposed(&[faulty()]));
    opened().then(&proposals).refuses(&proposals, ReplyOutOfTurn);
    for (task, proposal) in [(REPAIR, faulty()), (MEANING, proposal(None))] {
        after(&[proposal]).accepts(&replied(task, nothing()));
        opened().refuses(&replied(task, nothing()), ReplyOutOfTurn);
    }
}

#[test]
fn a_repair_is_the_next_one_of_a_proposal_that_awaits_it() {
    let history = after(&[faulty(), proposal(None)]);
    history.then(&replied(REPAIR, nothing())).refuses(&replied(REPAIR, nothing()), ReplyOutOfTurn);
    for (proposal, attempt) in [(0, 1), (2, 1), (3, 1), (1, 0), (1, 2)] {
        history.refuses(&replied(Task::Repair { proposal, attempt }, nothing()), ReplyOutOfTurn);
    }
    let still_faulty = history.then(&replied(REPAIR, Reply::Revised { revision: faulty() }));
    still_faulty.refuses(&replied(Task::Repair { proposal: 1, attempt: 2 }, nothing()), ReplyOutOfTurn);
}

#[test]
fn meaning_is_checked_batch_by_batch_and_after_the_repairs() {
    let repairing = after(&[faulty(), proposal(None)]);
    repairing.refuses(&replied(MEANING, judged(1)), ReplyOutOfTurn);
    let repaired = repairing.then(&replied(REPAIR, nothing()));
    repaired.accepts(&replied(MEANING, judged(1)));
    repaired.refuses(&replied(Task::Meaning { batch: 2 }, judged(1)), ReplyOutOfTurn);
}

#[test]
fn a_reply_is_of_a_kind_that_its_task_asks_for() {
    let revised = Reply::Revised { revision: proposal(None) };
    let withdrawn = Reply::Withdrawn { reason: String::new() };
    let all = [proposed(&[]), revised.clone(), withdrawn.clone(), nothing(), judged(0), judged(1), judged(2)];
    for (history, task, fitting) in [
        (opened(), Task::Proposals, vec![proposed(&[])]),
        (after(&[faulty()]), REPAIR, vec![revised, withdrawn, nothing()]),
        (after(&[proposal(None)]), MEANING, vec![judged(1), nothing()]),
    ] {
        for reply in &all {
            if fitting.contains(reply) {
                history.accepts(&replied(task, reply.clone()));
            } else {
                history.refuses(&replied(task, reply.clone()), WrongReply);
            }
        }
    }
}
