//! The engine's side of a workflow of stages: its state, its jobs, and the barrier after each stage.

mod desk;
mod intake;
mod job;
mod progress;

pub use desk::{Desk, Proposed};
pub use intake::Intake;
pub use job::SpanJob;
pub use progress::{Piece, Progress, Skip};
