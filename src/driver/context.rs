//! What the driver works with, and what it reports while it works.

use std::time::Duration;

use super::workers::Workers;
use crate::artifact::Artifacts;
use crate::format::JobId;
use crate::git::Source;
use crate::page::finding::Finding;
use crate::run::store::{Run, Settings};
use crate::worker::Activity;

pub struct DriverContext<'a> {
    pub source: &'a Source,
    pub workers: &'a Workers,
    pub settings: &'a Settings,
    pub artifacts: &'a Artifacts,
    pub watch: &'a dyn Fn(Progress<'_>),
}

pub enum Progress<'a> {
    Launched {
        job: &'a JobId,
        attempt: u32,
        worker: &'a str,
    },
    Active {
        job: &'a JobId,
        activity: Activity,
    },
    /// The run has a new last event. `findings` are the defects, if that is a refusal.
    Recorded {
        run: &'a Run<'a>,
        findings: &'a [Finding],
    },
    Testing,
    /// Edits that were never handed in are kept under this ref.
    Saved {
        name: &'a str,
    },
    Retrying {
        job: &'a JobId,
        pause: Duration,
    },
}

impl DriverContext<'_> {
    pub(super) fn report_saved(&self, name: Option<String>) {
        if let Some(name) = &name {
            (self.watch)(Progress::Saved { name });
        }
    }
}
