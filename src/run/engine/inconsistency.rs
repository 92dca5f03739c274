//! The ways in which an event can fail to follow from those before it.

use std::fmt;

use crate::format::{BlockerId, JobId, TextId};

#[derive(Debug, PartialEq, Eq)]
pub enum Inconsistency {
    WorkAfterTheEnd,
    JobOutOfTurn(JobId),
    StaleInputs(JobId),
    ForbiddenChange(JobId),
    OverBudget,
    UnverifiedStep,
    UnknownText(TextId),
    BlockerNotOpen(BlockerId),
    ReopenedEarly,
    DividedOutOfTurn,
    NoOpenStage,
    StageOutOfTurn,
    ReplyOutOfTurn,
    WrongReply,
}

impl fmt::Display for Inconsistency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WorkAfterTheEnd => write!(f, "work goes on after the last step was accepted"),
            Self::JobOutOfTurn(job) => write!(f, "the job {job} is out of turn"),
            Self::StaleInputs(job) => write!(f, "the job {job} read versions that were not current"),
            Self::ForbiddenChange(job) => write!(f, "the job {job} changed what it may not"),
            Self::OverBudget => write!(f, "a verification exceeds the budget"),
            Self::UnverifiedStep => write!(f, "a step is accepted with versions that no verification passed"),
            Self::UnknownText(text) => write!(f, "`{text}` is no text of this run"),
            Self::BlockerNotOpen(blocker) => write!(f, "{blocker} is not open"),
            Self::ReopenedEarly => write!(f, "a set is reopened before it was accepted"),
            Self::DividedOutOfTurn => write!(f, "a verification is divided out of turn"),
            Self::NoOpenStage => write!(f, "no stage is open"),
            Self::StageOutOfTurn => write!(f, "a stage is applied out of turn"),
            Self::ReplyOutOfTurn => write!(f, "a reply is out of turn"),
            Self::WrongReply => write!(f, "a reply does not answer its job"),
        }
    }
}
