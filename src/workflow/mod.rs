//! Workflows: folders of instructions that define roles.

mod definition;
mod folder;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use folder::{built_in, common, find};

use crate::error::advise;
use crate::text::commas;

pub const DEFINITION: &str = "workflow.yaml";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Report,
    Reconciliation,
    Verification,
}

#[derive(Clone, Debug)]
pub struct Role {
    pub name: String,
    pub kind: Kind,
    /// The index of its step.
    pub step: usize,
    pub prefix: Option<String>,
    /// Every report that it is given: all of the earlier steps', and some of its own step's.
    pub reads: Vec<String>,
    pub follow: bool,
    pub must_quote: bool,
}

impl Role {
    /// The name of its instruction in a workflow, and of its report in a run or a set.
    pub fn file(&self) -> String {
        format!("{}.md", self.name)
    }
}

#[derive(Clone, Debug)]
pub struct Workflow {
    pub description: String,
    /// Step by step, each role after all that it reads.
    pub roles: Vec<Role>,
    /// For each step, how many verifications it may spend.
    pub verifications: Vec<u32>,
    /// Whether a run makes no sense without a request.
    pub needs_request: bool,
    preamble: Option<String>,
    /// The definition and the instructions, which a run keeps a copy of.
    pub files: BTreeMap<String, String>,
}

impl Workflow {
    pub fn role(&self, name: &str) -> Option<&Role> {
        self.roles.iter().find(|role| role.name == name)
    }

    /// The role that the user names, or an error that lists the roles.
    pub fn require_role(&self, name: &str) -> anyhow::Result<&Role> {
        let help = || format!("the roles are {}", commas(self.roles.iter().map(|role| &role.name)));
        self.role(name).ok_or_else(|| advise(format!("`{name}` is no role of this workflow"), help()))
    }

    pub fn step(&self, step: usize) -> impl Iterator<Item = &Role> {
        self.roles.iter().filter(move |role| role.step == step)
    }

    /// The roles whose text is published: all but the verifiers.
    pub fn writers(&self) -> impl Iterator<Item = &Role> {
        self.roles.iter().filter(|role| role.kind != Kind::Verification)
    }

    pub fn prefixes(&self) -> impl Iterator<Item = &str> {
        self.roles.iter().filter_map(|role| role.prefix.as_deref())
    }

    pub fn preamble(&self) -> Option<&str> {
        Some(self.files.get(self.preamble.as_ref()?)?)
    }

    pub fn instruction(&self, role: &Role) -> &str {
        self.files.get(&role.file()).map_or("", String::as_str)
    }
}
