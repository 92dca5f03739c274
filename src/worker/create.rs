//! Turns a [`Spec`] into a worker.

use std::rc::Rc;

use anyhow::Result;

use super::agent::Agent;
use super::command::CommandWorker;
use super::launch::Worker;
use super::model::Model;
use super::profile::{Profile, WorkerKind, key_variables};
use super::replay::{Recording, Replay};
use super::spec::Spec;
use crate::git::Config;

/// The worker that a spec names. Its settings are checked, but no request is made.
/// `manual` has no worker, and the driver makes `builtin` from the artifacts' rules, so both give `None`.
/// `recorded` loads an earlier run's outputs, for `replay:RUN`.
pub fn create(
    spec: &Spec,
    config: &Config,
    recorded: impl Fn(&str) -> Result<Recording>,
) -> Result<Option<Rc<dyn Worker>>> {
    let hidden = key_variables(config);
    let profile = match spec {
        Spec::Manual | Spec::Builtin => return Ok(None),
        Spec::Replay(folder) if folder.starts_with('/') => {
            return Ok(Some(Rc::new(Replay::of_folder(folder.into())?)));
        }
        Spec::Replay(run) => return Ok(Some(Rc::new(Replay::new(run, recorded(run)?)))),
        Spec::Command(line) => return Ok(Some(Rc::new(CommandWorker::new(line, None, &hidden)))),
        Spec::Named { name, argument } => Profile::load(name, argument.as_deref(), config)?,
    };
    Ok(Some(match &profile.kind {
        WorkerKind::Command(line) => Rc::new(CommandWorker::new(line, profile.max_requests, &hidden)),
        WorkerKind::Agent(program) => Rc::new(Agent::new(*program, profile, &hidden)?),
        WorkerKind::Model(provider) => Rc::new(Model::new(provider, profile)?),
    }))
}

/// Whether a verifier must hand in `out/evidence.md`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EvidenceRule {
    NotAsked,
    /// People's own programs may have been written before evidence existed, and must keep working.
    Optional,
    Required,
}

pub fn evidence_rule(spec: &Spec, config: &Config) -> EvidenceRule {
    match spec {
        Spec::Builtin => EvidenceRule::NotAsked,
        Spec::Manual | Spec::Command(_) | Spec::Replay(_) => EvidenceRule::Optional,
        Spec::Named { name, argument } => match Profile::load(name, argument.as_deref(), config) {
            Ok(Profile { kind: WorkerKind::Command(_), .. }) => EvidenceRule::Optional,
            Ok(_) | Err(_) => EvidenceRule::Required,
        },
    }
}
