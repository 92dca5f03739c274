//! The worker `builtin`, which calls no model. As a verifier it leaves everything to code's own checks.
//! What it does as an author is in the `builtin.rs` of each artifact that has one.

use std::fs;

use anyhow::Result;
use futures_util::future::LocalBoxFuture;
use serde_json::Value;

use super::document::builtin::correct;
use super::transcript::builtin::GlossaryWorker;
use crate::format::BUILTIN;
use crate::util::files;
use crate::worker::{Failure, Launch, Needs, REPORT, Worker};

const VERDICT: &str = "This verifier has read no claim. Code checks the references, and adds what it finds to these \
blockers.\n\n## Blockers\n\nnone\n";

#[derive(Default)]
pub struct Builtin {
    glossary: GlossaryWorker,
    /// Whether it also makes the fixes that are only suggestions.
    unsafe_fixes: bool,
}

impl Builtin {
    pub fn new(unsafe_fixes: bool) -> Self {
        Self { unsafe_fixes, ..Self::default() }
    }

    fn job(&self, Launch { folder, exchange, .. }: &Launch<'_>) -> Result<()> {
        let job: Value = serde_json::from_slice(&fs::read(folder.join("job.json"))?)?;
        match job["kind"].as_str().unwrap_or_default() {
            _ if exchange.is_some() => self.glossary.reply(folder, &job, self.unsafe_fixes),
            "verification" => files::write(&folder.join("out").join(REPORT), VERDICT),
            _ => correct(folder, job["blockers"].as_array().map_or(&[], Vec::as_slice), self.unsafe_fixes),
        }
    }
}

impl Worker for Builtin {
    fn name(&self) -> &str {
        BUILTIN
    }

    fn needs(&self) -> Needs {
        Needs::Folder
    }

    fn is_instant(&self) -> bool {
        true
    }

    fn work<'a>(&'a self, launch: Launch<'a>) -> LocalBoxFuture<'a, Result<(), Failure>> {
        Box::pin(async move { Ok(self.job(&launch)?) })
    }
}
