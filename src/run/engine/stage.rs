//! How far a stage has come with its sections.

use std::collections::{BTreeMap, BTreeSet};

use super::section::SectionState;
use super::state::Inconsistency;
use crate::format::{Fault, JobId, Part, Reply, SectionTask, Skip};
use crate::run::workflow::Stage;
use crate::util::id::Id;

/// The plan is made anew after every job. Listing at most this many sections, and tasks of each,
/// keeps that cheap for a long transcript, and is still more than ever run at once.
const WINDOW: usize = 64;

#[derive(Clone, Debug)]
pub struct StageState {
    pub sections: Vec<SectionState>,
    /// The numbers of the sections that still have tasks.
    open: BTreeSet<usize>,
    /// `None` until its edits are made.
    pub end: Option<StageEnd>,
}

#[derive(Clone, Debug)]
pub struct StageEnd {
    /// The approved proposals that could not be applied, by section and proposal.
    pub skips: BTreeMap<(usize, usize), Fault>,
    /// Whether it ended early, for want of a model.
    pub lacked_model: bool,
}

impl StageState {
    pub fn new(sections: usize) -> Self {
        Self { sections: vec![SectionState::default(); sections], open: (1..=sections).collect(), end: None }
    }

    pub fn jobs(&self, stage: &Stage) -> Vec<JobId> {
        let jobs = |&section: &usize| {
            self.sections[section - 1].tasks().take(WINDOW).map(move |task| stage.job(section, task))
        };
        self.open.iter().take(WINDOW).flat_map(jobs).collect()
    }

    pub fn take(
        &mut self,
        stage: &Stage,
        job: &JobId,
        blob: &Id,
        reply: &Reply,
    ) -> Result<(), Inconsistency> {
        let out_of_turn = || Err(Inconsistency::JobOutOfTurn(job.clone()));
        let Part::Section(SectionTask { section, task }) = job.part else { return out_of_turn() };
        if self.end.is_some() || !self.open.contains(&section) || stage.job(section, task) != *job {
            return out_of_turn();
        }
        self.sections[section - 1].take(task, blob, reply, stage.policy.repairs)?;
        if self.sections[section - 1].tasks().next().is_none() {
            self.open.remove(&section);
        }
        Ok(())
    }

    pub fn close(&mut self, skips: &[Skip], lacked_model: bool) -> Result<(), Inconsistency> {
        if self.end.is_some() || !(lacked_model || self.open.is_empty()) {
            return Err(Inconsistency::StageOutOfTurn);
        }
        let skips = skips.iter().map(|skip| ((skip.section, skip.proposal), skip.why.clone())).collect();
        self.end = Some(StageEnd { skips, lacked_model });
        Ok(())
    }
}
