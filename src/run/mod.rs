//! What a run is: its workflow, the engine that decides its next step, and its history in git.

pub mod engine;
pub mod store;
pub mod workflow;
