//! Errors that say what to do next.

use std::fmt;

/// An error with a hint at what to do. The two parts are printed on separate lines.
#[derive(Debug)]
pub struct Advice {
    pub cause: String,
    pub help: String,
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)
    }
}

impl std::error::Error for Advice {}

pub fn advise(cause: impl Into<String>, help: impl Into<String>) -> anyhow::Error {
    anyhow::Error::new(Advice { cause: cause.into(), help: help.into() })
}
