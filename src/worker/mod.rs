//! Workers: what turns a job's folder into its outputs.
//!
//! A worker knows nothing of runs or rounds. The manual worker is the absence of one:
//! its jobs wait for `next` and `submit`.

mod agent;
mod command;
mod create;
mod credentials;
mod extras;
mod launch;
mod meter;
mod model;
mod probe;
mod process;
mod profile;
mod provider;
mod replay;
mod secrets;
mod shell;
mod spec;

pub use create::{EvidenceRule, create, evidence_rule};
pub use launch::{
    ANSWERS, Activity, Candidate, Exchange, Failure, FailureKind, Launch, Message, Needs, REPLY, REPORT,
    Worker, parse_reply,
};
pub use meter::{Budget, Meter};
pub use probe::probe;
pub use profile::{configured_names, key_variables};
pub use provider::available;
pub use replay::{Recording, Replay};
pub use secrets::{holds_new_key, redact, without_keys};
pub use shell::Shell;
pub use spec::Spec;
