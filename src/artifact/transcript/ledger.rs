//! Draws up a run's ledger from its state.

use std::collections::HashMap;

use anyhow::Result;
use serde_json::{Value, json};

use super::current::{Application, EditedTranscripts, Proposed, proposals};
use crate::artifact::ledger::{Defect, Disposition, Ledger, LedgerRow};
use crate::artifact::transcript::rules::file::Transcript;
use crate::format::{Fault, FaultCode, Task};
use crate::run::engine::ProposalStatus;
use crate::run::store::{Run, attempts_file};
use crate::run::workflow::Stage;

pub fn ledger(run: &Run<'_>) -> Result<Ledger> {
    let mut edited = EditedTranscripts::original(run)?;
    let mut edits = Vec::new();
    let mut skipped_stages = Vec::new();
    let kept = std::fs::read_to_string(attempts_file(run.repo, &run.id)).unwrap_or_default();
    let replies: HashMap<String, Value> =
        kept.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    for (index, step) in run.workflow.steps.iter().enumerate() {
        let Some((stage, state)) = step.stage().zip(run.state.steps[index].stage()) else { continue };
        for proposed in proposals(run, index) {
            let file = &run.spec.transcripts[proposed.transcript];
            let transcript = &edited.transcripts[proposed.transcript];
            edits.push(row(stage, &file.name, transcript, &proposed, &replies));
        }
        if state.end.as_ref().is_some_and(|end| end.lacked_model) {
            skipped_stages.push(stage.role.clone());
        }
        edited.advance(run);
    }
    Ok(Ledger { edits, skipped_stages })
}

/// What became of a proposal, and the fault that decided it.
fn disposition<'a>(Proposed { state, application, .. }: &Proposed<'a>) -> (Disposition, Option<&'a Fault>) {
    let fault = state.current.faults.first();
    let is_only_weak = state.current.faults.iter().all(|fault| fault.code == FaultCode::LowConfidence);
    let disposition = match (application, &state.status) {
        (Application::Applied, _) => return (Disposition::Applied, None),
        (Application::Skipped(why), _) => return (Disposition::ApprovedSkipped, Some(why)),
        (_, ProposalStatus::Rejected) if state.current.proposal.suggestion && is_only_weak => {
            Disposition::Suggested
        }
        (_, ProposalStatus::Withdrawn(_)) => Disposition::Withdrawn,
        (_, ProposalStatus::Rejected) if fault.is_some_and(|fault| fault.code == FaultCode::Unavailable) => {
            Disposition::Unavailable
        }
        (_, ProposalStatus::Rejected) if state.repairs > 0 && state.is_actionable() => Disposition::Exhausted,
        (_, ProposalStatus::Rejected) => Disposition::Rejected,
        (_, ProposalStatus::Approved | ProposalStatus::AwaitsRepair | ProposalStatus::AwaitsMeaning) => {
            Disposition::Open
        }
    };
    (disposition, fault)
}

/// `replies` are those that `--debug` kept, by their jobs.
fn row(
    stage: &Stage,
    file: &str,
    transcript: &Transcript,
    proposed: &Proposed<'_>,
    replies: &HashMap<String, Value>,
) -> LedgerRow {
    let state = proposed.state;
    let number = proposed.proposal;
    let proposal = state.current.proposal.clone();
    let (disposition, fault) = disposition(proposed);
    let given_reason = proposal.reason.filter(|reason| !reason.trim().is_empty());
    let reason = match (&state.status, fault) {
        (ProposalStatus::Withdrawn(why), Some(fault)) if !why.is_empty() => {
            format!("{}; its author: {why}", fault.message)
        }
        (_, Some(fault)) if disposition != Disposition::Suggested => fault.message.clone(),
        _ if disposition == Disposition::Open => "its stage has not ended".to_owned(),
        _ => given_reason.unwrap_or("it passed the validators".to_owned()),
    };
    let job = |attempt| {
        let task = if attempt == 0 { Task::Proposals } else { Task::Repair { proposal: number, attempt } };
        stage.job(proposed.section, task).to_string()
    };
    let version = |attempt| {
        let reply = replies.get(&job(attempt))?;
        let version = match attempt {
            0 => &reply["proposals"][number - 1],
            _ => reply.get("revision").unwrap_or(reply),
        };
        Some(json!({ "job": job(attempt), "version": version }))
    };
    let defect = |(attempt, fault): &(u32, Fault)| Defect { job: job(*attempt), finding: fault.clone() };
    let segment = transcript.segment(proposal.segment);
    let before = segment.filter(|_| disposition == Disposition::Applied).map(|segment| segment.text.clone());
    let after = before.as_ref().zip(state.current.span.as_ref()).and_then(|(text, span)| {
        Some([text.get(..span.start)?, &proposal.corrected_text, text.get(span.end..)?].concat())
    });
    LedgerRow {
        id: format!("E{}", proposed.number),
        stage: stage.role.clone(),
        file: file.to_owned(),
        segment: proposal.segment,
        start: segment.and_then(|segment| segment.start.clone()),
        original_text: proposal.original_text,
        corrected_text: proposal.corrected_text,
        confidence: proposal.confidence,
        disposition,
        code: fault.map(|fault| fault.code),
        reason,
        before,
        after,
        repairs: state.repairs,
        proposed: state.original.clone(),
        defects: state.defects.iter().map(defect).collect(),
        history: (0..=state.repairs).filter_map(version).collect(),
    }
}
