//! The correction loop as two pure functions: `state = fold(events)` and `next = plan(state)`.
//!
//! Nothing here reads git, a file, a clock or a clone's settings, so every clone that has a run's
//! events comes to the same state and the same plan.

mod fold;
#[cfg(test)]
mod fold_tests;
mod plan;
#[cfg(test)]
mod plan_properties;
mod section;
mod stage;
mod state;

pub use plan::{Plan, plan};
pub use section::{ProposalState, ProposalStatus, SectionState};
pub use state::{ATTEMPTS, OpenBlocker, Raiser, State, WrittenBy};
