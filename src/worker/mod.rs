//! Workers: what turns a job's folder into its outputs.
//!
//! A worker knows nothing of runs or rounds. The manual worker is the absence of one:
//! its jobs wait for `next` and `submit`.

mod command;
mod process;
mod replay;
mod secrets;
mod spec;

use std::path::Path;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;

pub use command::Command;
pub use replay::{Recording, Replay};
pub use spec::Spec;

pub struct Launch<'a> {
    pub job: &'a str,
    pub attempt: u32,
    pub folder: &'a Path,
    pub timeout: Duration,
}

/// A launch that handed nothing in.
#[derive(Debug)]
pub struct Failure {
    pub cause: String,
    /// Whether another launch could fare better.
    pub may_pass: bool,
}

impl Failure {
    fn passing(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), may_pass: true }
    }

    fn lasting(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), may_pass: false }
    }
}

pub trait Worker {
    /// How the history names it. Never holds a secret.
    fn name(&self) -> &str;

    /// Whether it reads the source as files.
    fn needs_checkout(&self) -> bool;

    /// Leaves the outputs in `out/`. Dropping the future stops the work.
    fn work<'a>(&'a self, launch: Launch<'a>) -> LocalBoxFuture<'a, Result<(), Failure>>;
}
