//! How far one section of a transcript has come in one stage, as a fold over the replies about it.
//!
//! The first reply proposes edits. Each proposal then goes its own way: one that the validators
//! reject may be repaired, and the rest wait for the check of meaning.

use std::collections::BTreeSet;

use super::state::Inconsistency;
use crate::format::{Checked, Fault, FaultCode, Proposal, Reply, Task};
use crate::util::id::Id;

#[derive(Clone, Debug, PartialEq)]
pub enum ProposalStatus {
    AwaitsRepair,
    AwaitsMeaning,
    Approved,
    Rejected,
    Withdrawn(String),
}

#[derive(Clone, Debug)]
pub struct ProposalState {
    /// The first version, once there is another.
    pub original: Option<Proposal>,
    pub current: Checked,
    pub status: ProposalStatus,
    pub repairs: u32,
    /// The faults that each earlier repair was told of, and its reply. Only a further repair needs them.
    pub earlier_repairs: Vec<(Vec<Fault>, Id)>,
    /// The faults that show a broken reply, each with the repair that had it; 0 is the first reply.
    pub defects: Vec<(u32, Fault)>,
}

#[derive(Clone, Debug, Default)]
pub struct SectionState {
    pub first_reply: Option<Id>,
    pub proposals: Vec<ProposalState>,
    skips_meaning_check: bool,
    batches: u32,
    /// Indexes into `proposals`, so that no step looks at them all.
    to_repair: BTreeSet<usize>,
    to_judge: BTreeSet<usize>,
}

impl SectionState {
    /// Meaning is checked once no repair is under way, so that a batch does not depend on timing.
    pub fn tasks(&self) -> impl Iterator<Item = Task> {
        let repair =
            |&index: &usize| Task::Repair { proposal: index + 1, attempt: self.proposals[index].repairs + 1 };
        let is_ready = self.to_repair.is_empty() && !self.to_judge.is_empty();
        (self.first_reply.is_none().then_some(Task::Proposals).into_iter())
            .chain(self.to_repair.iter().map(repair))
            .chain(is_ready.then_some(Task::Meaning { batch: self.batches + 1 }))
    }

    /// The proposals that the next check of meaning is about, with their numbers.
    pub fn batch(&self) -> impl Iterator<Item = (usize, &Checked)> {
        self.to_judge.iter().map(|&index| (index + 1, &self.proposals[index].current))
    }

    /// Takes in a reply. `budget` is how many repairs a proposal may have.
    pub fn take(&mut self, task: Task, blob: &Id, reply: &Reply, budget: u32) -> Result<(), Inconsistency> {
        let is_due = match task {
            Task::Repair { proposal, attempt } => {
                self.to_repair.contains(&proposal.wrapping_sub(1))
                    && self.proposals[proposal - 1].repairs + 1 == attempt
            }
            _ => self.tasks().next() == Some(task),
        };
        match (task, reply) {
            _ if !is_due => return Err(Inconsistency::ReplyOutOfTurn),
            (Task::Proposals, Reply::Proposed { proposals, skips_meaning_check }) => {
                self.first_reply = Some(blob.clone());
                self.skips_meaning_check = *skips_meaning_check;
                self.proposals = proposals.iter().cloned().map(ProposalState::new).collect();
                for index in 0..proposals.len() {
                    self.validated(index, budget);
                }
            }
            (Task::Repair { proposal, .. }, Reply::Revised { revision }) => {
                let state = &mut self.proposals[proposal - 1];
                let earlier = std::mem::replace(&mut state.current, revision.clone());
                state.repairs += 1;
                state.original.get_or_insert(earlier.proposal);
                state.earlier_repairs.push((earlier.faults, blob.clone()));
                self.validated(proposal - 1, budget);
            }
            (Task::Repair { proposal, .. }, Reply::Withdrawn { reason }) => {
                self.proposals[proposal - 1].repairs += 1;
                self.set_status(proposal - 1, ProposalStatus::Withdrawn(reason.clone()));
            }
            (Task::Repair { proposal, .. }, Reply::Nothing { .. }) => {
                self.set_status(proposal - 1, ProposalStatus::Rejected)
            }
            (Task::Meaning { .. }, Reply::Judged { objections })
                if objections.len() == self.to_judge.len() =>
            {
                let fault = |objection: &String| Fault::new(FaultCode::MeaningChanged, objection);
                self.judged(objections.iter().map(|objection| objection.as_ref().map(fault)), budget);
            }
            (Task::Meaning { .. }, Reply::Nothing { cause }) => {
                self.judged(std::iter::repeat(Some(Fault::new(FaultCode::Unavailable, cause))), budget);
            }
            _ => return Err(Inconsistency::WrongReply),
        }
        Ok(())
    }

    fn validated(&mut self, index: usize, budget: u32) {
        let ProposalState { current, repairs, defects, .. } = &mut self.proposals[index];
        let malformed = current.faults.iter().filter(|fault| fault.code.is_malformed_reply());
        defects.extend(malformed.map(|fault| (*repairs, fault.clone())));
        let if_clean =
            if self.skips_meaning_check { ProposalStatus::Approved } else { ProposalStatus::AwaitsMeaning };
        self.settle(index, budget, if_clean);
    }

    fn judged(&mut self, faults: impl Iterator<Item = Option<Fault>>, budget: u32) {
        self.batches += 1;
        for (index, finding) in std::mem::take(&mut self.to_judge).into_iter().zip(faults) {
            self.proposals[index].current.faults.extend(finding);
            self.settle(index, budget, ProposalStatus::Approved);
        }
    }

    /// Sends a proposal with faults to repair or rejects it. One without gets the status `if_clean`.
    fn settle(&mut self, index: usize, budget: u32, if_clean: ProposalStatus) {
        let state = &self.proposals[index];
        let may_be_repaired = state.is_actionable() && state.repairs < budget;
        let if_faulty = if may_be_repaired { ProposalStatus::AwaitsRepair } else { ProposalStatus::Rejected };
        let status = if state.current.faults.is_empty() { if_clean } else { if_faulty };
        self.set_status(index, status);
    }

    fn set_status(&mut self, index: usize, status: ProposalStatus) {
        self.to_repair.remove(&index);
        match status {
            ProposalStatus::AwaitsRepair => drop(self.to_repair.insert(index)),
            ProposalStatus::AwaitsMeaning => drop(self.to_judge.insert(index)),
            _ => self.proposals[index].earlier_repairs = Vec::new(),
        }
        self.proposals[index].status = status;
    }
}

impl ProposalState {
    fn new(current: Checked) -> Self {
        Self {
            original: None,
            current,
            status: ProposalStatus::Rejected,
            repairs: 0,
            earlier_repairs: Vec::new(),
            defects: Vec::new(),
        }
    }

    /// Nothing is gained by revising a suggestion, an edit that changes nothing, or one that no one could judge.
    pub fn is_actionable(&self) -> bool {
        let Checked { proposal, faults, .. } = &self.current;
        let is_final = |fault: &Fault| matches!(fault.code, FaultCode::NoEffect | FaultCode::Unavailable);
        !proposal.suggestion && !faults.iter().any(is_final)
    }
}
