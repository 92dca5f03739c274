//! Which worker does each role's jobs.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::{Result, ensure};

use super::recording::recording;
use crate::artifact::{Artifacts, Builtin, BuiltinWorker};
use crate::format::{JobId, RunId};
use crate::git::Repo;
use crate::run::store::{Run, Settings, WorkerChoice};
use crate::run::workflow::Workflow;
use crate::worker::{Needs, Spec, Worker, create};

/// The workers of one command. `manual` is not among them, since nothing is launched for it.
pub struct Workers(BTreeMap<Spec, Rc<dyn Worker>>);

impl Workers {
    /// Fails before anything is spent if a worker cannot be had.
    pub fn new(repo: &Repo, workflow: &Workflow, choice: &WorkerChoice) -> Result<Self> {
        for role in choice.by_role.keys() {
            workflow.require_role(role)?;
        }
        let mut workers = BTreeMap::new();
        let builtin = Artifacts::capabilities(workflow).builtin;
        // The role that checks meaning has a worker of its own only if the user names one.
        let has_jobs = |role: &&_| workflow.role(role).is_some() || choice.by_role.contains_key(*role);
        for role in workflow.role_names().into_iter().filter(has_jobs) {
            let spec = choice.for_role(role);
            let can_serve = *spec != Spec::Builtin || builtin != BuiltinWorker::Never;
            ensure!(can_serve, "the builtin worker writes no reports, and cannot be `{role}`");
            if workers.contains_key(spec) {
                continue;
            }
            let worker = match spec {
                Spec::Builtin => Some(Rc::new(Builtin::new(choice.unsafe_fixes)) as Rc<dyn Worker>),
                _ => create(spec, repo.config()?, |run| recording(&Run::load(repo, &RunId::new(run))?))?,
            };
            if let Some(worker) = worker {
                workers.insert(spec.clone(), worker);
            }
        }
        Ok(Self(workers))
    }

    /// A set of workers in which `spec` resolves to this one.
    pub fn of(spec: Spec, worker: Rc<dyn Worker>) -> Self {
        Self([(spec, worker)].into())
    }

    /// Whether any job will read the source as files, as a manual one does.
    pub(super) fn need_checkout(&self, workflow: &Workflow, choice: &WorkerChoice) -> bool {
        let mut workers = workflow.roles().map(|role| self.get(choice.for_role(&role.name)));
        workers.any(|worker| worker.is_none_or(|worker| worker.needs() == Needs::Checkout))
    }

    pub(super) fn get(&self, spec: &Spec) -> Option<&dyn Worker> {
        self.0.get(spec).map(Rc::as_ref)
    }
}

/// The jobs that are ready, and wait for a person or an agent. There are none while a person's edit
/// has yet to be imported, because that changes what they read.
pub fn manual_jobs(run: &Run<'_>) -> Result<Vec<JobId>> {
    let choice = Settings::load(run.repo, &run.id)?.workers;
    let is_edited = !run.edited()?.is_empty();
    let is_manual = |job: &JobId| !is_edited && *choice.for_job(&run.workflow, job) == Spec::Manual;
    Ok(run.ready_jobs().into_iter().filter(is_manual).collect())
}
