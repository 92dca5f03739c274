//! Which worker does each role's jobs.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::Result;

use super::recording::recording;
use super::run::Run;
use super::settings::Settings;
use crate::git::Repo;
use crate::worker::{Spec, Worker, hire};
use crate::workflow::Workflow;

/// The roles that are missing here are manual: nothing is launched for them.
pub struct Crew(BTreeMap<String, Rc<dyn Worker>>);

impl Crew {
    /// Fails before anything is spent if a worker cannot be had.
    pub fn new(repo: &Repo, workflow: &Workflow, settings: &Settings) -> Result<Self> {
        for role in settings.role_workers.keys() {
            workflow.require_role(role)?;
        }
        let mut by_spec: BTreeMap<&Spec, Option<Rc<dyn Worker>>> = BTreeMap::new();
        let mut by_role = BTreeMap::new();
        for role in &workflow.roles {
            let spec = settings.worker_for(&role.title);
            anyhow::ensure!(
                *spec != Spec::Builtin || workflow.reviews_documents(),
                "the builtin worker only reviews documents, and cannot be `{}`",
                role.title
            );
            if !by_spec.contains_key(spec) {
                by_spec.insert(spec, hire(spec, repo.config()?, |run| recording(&Run::load(repo, run)?))?);
            }
            by_role.extend(by_spec[spec].clone().map(|worker| (role.title.clone(), worker)));
        }
        Ok(Self(by_role))
    }

    /// One worker for every role.
    pub fn of(workflow: &Workflow, worker: Rc<dyn Worker>) -> Self {
        Self(workflow.roles.iter().map(|role| (role.title.clone(), Rc::clone(&worker))).collect())
    }

    pub(super) fn worker(&self, role: &str) -> Option<&dyn Worker> {
        self.0.get(role).map(Rc::as_ref)
    }
}
