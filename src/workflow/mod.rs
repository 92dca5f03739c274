//! Workflows: folders of instructions that define roles.

mod definition;
mod folder;
mod stages;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use folder::{built_in, common, find};
pub use stages::{Section, Stage};

use crate::error::advise;
use crate::text::commas;

pub const DEFINITION: &str = "workflow.yaml";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Report,
    /// One of the user's own documents, which an author corrects and no one writes anew.
    Document,
    /// A change to the source, with a few words about it.
    Change,
    Reconciliation,
    Verification,
}

impl Kind {
    /// What `job.json` calls it.
    pub fn of_job(self) -> Self {
        if self == Self::Document { Self::Report } else { self }
    }
}

#[derive(Clone, Debug)]
pub struct Role {
    /// What blockers address: the role, or a document's path. Only the latter has a dot.
    pub name: String,
    /// The role as the workflow names it, which all of a step's documents share.
    pub title: String,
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
    fn new(name: String, kind: Kind, step: usize) -> Self {
        Self {
            title: name.clone(),
            name,
            kind,
            step,
            prefix: None,
            reads: Vec::new(),
            follow: false,
            must_quote: false,
        }
    }

    pub fn file(&self) -> String {
        file_of(&self.name)
    }

    pub fn document(&self) -> Option<&str> {
        (self.name != self.title).then_some(&self.name)
    }
}

/// Documents are kept under this folder, in a run and in a publication.
pub const FILES: &str = "files/";

/// Where a run or a set keeps the text of a role or a document.
pub fn file_of(name: &str) -> String {
    if name.contains('.') { format!("{FILES}{name}") } else { format!("{name}.md") }
}

#[derive(Clone, Debug, Default)]
pub struct Workflow {
    pub description: String,
    /// Step by step, each role after all that it reads.
    pub roles: Vec<Role>,
    /// For each step, how many verifications it may spend.
    pub verifications: Vec<u32>,
    /// Whether a run makes no sense without a request.
    pub needs_request: bool,
    preamble: Option<String>,
    /// For transcripts, one for each step; the role that checks meaning; and the run's sections.
    pub stages: Vec<Stage>,
    pub meaning: Option<String>,
    pub sections: Vec<Section>,
    /// The definition and the instructions, which a run keeps a copy of.
    pub files: BTreeMap<String, String>,
}

impl Workflow {
    pub fn role(&self, name: &str) -> Option<&Role> {
        self.roles.iter().find(|role| role.name == name)
    }

    /// All that a worker can be given for.
    pub fn titles(&self) -> BTreeSet<&str> {
        let roles = self.roles.iter().map(|role| &role.title).filter(|title| !title.is_empty());
        roles
            .chain(self.stages.iter().map(|stage| &stage.name))
            .chain(&self.meaning)
            .map(String::as_str)
            .collect()
    }

    pub fn require_title(&self, name: &str) -> anyhow::Result<()> {
        let help = format!("the roles are {}", commas(self.titles()));
        self.titles()
            .contains(name)
            .then_some(())
            .ok_or_else(|| advise(format!("`{name}` is no role of this workflow"), help))
    }

    pub fn reviews_documents(&self) -> bool {
        !self.corrects_transcripts() && !self.writes_reports()
    }

    pub fn writes_reports(&self) -> bool {
        self.roles.first().is_some_and(|role| role.kind != Kind::Document)
    }

    /// Gives each document a role of its own, in place of the author's.
    pub fn with_documents(mut self, paths: &[String]) -> Self {
        let spread = |role: Role| match role.kind {
            Kind::Document => paths.iter().map(|path| Role { name: path.clone(), ..role.clone() }).collect(),
            _ => vec![Role { reads: paths.to_vec(), ..role }],
        };
        if self.reviews_documents() {
            self.roles = std::mem::take(&mut self.roles).into_iter().flat_map(spread).collect();
        }
        self
    }

    pub fn step(&self, step: usize) -> impl Iterator<Item = &Role> {
        self.roles.iter().filter(move |role| role.step == step)
    }

    /// The roles whose text is published: all but the verifiers.
    pub fn writers(&self) -> impl Iterator<Item = &Role> {
        self.roles.iter().filter(|role| role.kind != Kind::Verification)
    }

    /// The role that changes the source, if there is one.
    pub fn implementer(&self) -> Option<&Role> {
        self.roles.iter().find(|role| role.kind == Kind::Change)
    }

    /// Whether it has anything for `apply`.
    pub fn changes_files(&self) -> bool {
        !self.writes_reports() || self.implementer().is_some()
    }

    pub fn prefixes(&self) -> impl Iterator<Item = &str> {
        self.roles.iter().filter_map(|role| role.prefix.as_deref())
    }

    pub fn preamble(&self) -> Option<&str> {
        Some(self.files.get(self.preamble.as_ref()?)?)
    }

    pub fn instruction(&self, role: &Role) -> &str {
        self.files.get(&file_of(&role.title)).map_or("", String::as_str)
    }
}
