//! The exit codes, which scripts rely on.

use crate::cli::output::{self, Output};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    /// Blockers, findings or a refusal.
    Refused = 1,
    Error = 2,
    Waiting = 3,
    /// A rate or usage limit.
    Limited = 4,
    Interrupted = 130,
}

impl Exit {
    pub fn done_if(has_passed: bool) -> Self {
        if has_passed { Self::Done } else { Self::Refused }
    }

    /// Says why a command will not do what it was asked to.
    pub fn refusal(why: anyhow::Error, output: Output) -> Self {
        output::error(&why, output);
        Self::Refused
    }
}
