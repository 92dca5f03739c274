//! How this clone runs a run. Never committed: a fetched run must not choose a program to start.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::event::JobId;
use super::lock::local_folder;
use crate::files;
use crate::git::Repo;
use crate::id::Id;
use crate::worker::{Shell, Spec, key_variables};
use crate::workflow::Workflow;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub worker: Option<Spec>,
    pub role_workers: BTreeMap<String, Spec>,
    pub jobs: Option<usize>,
    pub timeout: Option<Duration>,
    pub source: Option<String>,
    pub max_tokens: Option<u64>,
    pub test: Option<String>,
    pub allow_shell: bool,
    pub allow_write: Vec<PathBuf>,
    pub shell_timeout: Option<Duration>,
    /// Where each transcript came from, where the results go when the run ends, and what was written before.
    pub originals: BTreeMap<String, PathBuf>,
    pub output: Option<PathBuf>,
    pub written: BTreeSet<PathBuf>,
    pub delivered: BTreeSet<Id>,
    /// Whether to keep conversations. It holds for one command only.
    #[serde(skip)]
    pub debug: bool,
    /// Whether to wait for rate limits. Likewise.
    #[serde(skip)]
    pub wait: bool,
}

impl Settings {
    pub(super) fn path(repo: &Repo, run: &str) -> PathBuf {
        local_folder(repo, run).join("settings.json")
    }

    /// Where `--debug` keeps a run's conversations.
    pub fn debug_folder(repo: &Repo, run: &str) -> PathBuf {
        local_folder(repo, run).join("debug")
    }

    /// Where `--debug` keeps what the validators made of each reply.
    pub fn attempts_file(repo: &Repo, run: &str) -> PathBuf {
        Self::debug_folder(repo, run).join("attempts.jsonl")
    }

    pub fn load(repo: &Repo, run: &str) -> Result<Self> {
        let path = Self::path(repo, run);
        if !path.exists() {
            return Ok(Self::default());
        }
        serde_json::from_slice(&fs::read(&path)?).with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn save(&self, repo: &Repo, run: &str) -> Result<()> {
        files::write(&Self::path(repo, run), serde_json::to_string_pretty(self)?)
    }

    pub fn parallel_jobs(&self) -> usize {
        self.jobs.unwrap_or(4)
    }

    pub fn timeout(&self) -> Duration {
        self.timeout.unwrap_or(Duration::from_secs(30 * 60))
    }

    /// How the test command, and a model's commands, are run.
    pub fn shell(&self, repo: &Repo) -> Result<Shell> {
        let timeout = self.shell_timeout.unwrap_or(Duration::from_secs(10 * 60));
        Ok(Shell { timeout, also_writable: self.allow_write.clone(), hidden: key_variables(repo.config()?) })
    }

    /// Meaning is checked by the stage's own worker, unless another is given.
    pub fn worker_of(&self, workflow: &Workflow, job: &JobId) -> &Spec {
        let judge = workflow.meaning.as_ref().filter(|_| job.checks_meaning());
        judge.and_then(|role| self.role_workers.get(role)).unwrap_or(self.worker_for(&job.role))
    }

    pub fn worker_for(&self, role: &str) -> &Spec {
        self.role_workers.get(role).or(self.worker.as_ref()).unwrap_or(&Spec::Manual)
    }
}
