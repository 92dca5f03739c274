//! Roles, and what the loop must know about the artifacts that they make.

use crate::format::{RoleName, TextKind};

/// What a role can make. `artifact/` has the code for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ArtifactKind {
    /// A text about the source, written from nothing.
    Report,
    /// One of the user's own Markdown files, which is corrected and never written anew.
    Document,
    /// A change to the source, with a few words about it.
    Change,
    /// A speech recogniser's text, which is corrected edit by edit.
    Transcript,
}

/// A turn that code takes in a step, between the jobs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    /// After an import: check the texts as a worker's would have been checked.
    Inspection,
    /// Before the verifier sees a new version: run the user's tests.
    Test,
    /// After a stage's last job: make the approved edits.
    Edits,
}

/// How the loop treats an artifact. Old histories are folded under these rules, so they must not change
/// for an existing artifact, apart from `stops_when_stalled`, which only the plan reads.
#[derive(Clone, Copy, Debug)]
pub struct LoopRules {
    pub gate: Option<Gate>,
    /// Whether its texts are the user's files, instead of one text under the role's name.
    pub edits_files: bool,
    pub changes_source: bool,
    /// Whether the run stops as soon as a verifier only repeats declined blockers. Otherwise the
    /// author may answer again, since a second answer can persuade a verifier.
    pub stops_when_stalled: bool,
    pub stored_as: TextKind,
}

impl ArtifactKind {
    pub fn rules(self) -> LoopRules {
        let report = LoopRules {
            gate: Some(Gate::Inspection),
            edits_files: false,
            changes_source: false,
            stops_when_stalled: false,
            stored_as: TextKind::Report,
        };
        let file = LoopRules { edits_files: true, stored_as: TextKind::Document, ..report };
        match self {
            Self::Report => report,
            Self::Document => LoopRules { gate: None, stops_when_stalled: true, ..file },
            Self::Change => LoopRules {
                gate: Some(Gate::Test),
                changes_source: true,
                stored_as: TextKind::Change,
                ..report
            },
            Self::Transcript => LoopRules { gate: Some(Gate::Edits), ..file },
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duty {
    /// Make an artifact, and correct it when blockers address it.
    Author(ArtifactKind),
    /// Write, in every round, a report that relates the step's other reports.
    Reconciler,
    Verifier,
}

#[derive(Clone, Debug)]
pub struct Role {
    pub name: RoleName,
    pub duty: Duty,
    /// The index of its step.
    pub step: usize,
    /// The capitals that start the IDs of its records.
    pub prefix: Option<String>,
    /// The roles whose texts it is given: all of the earlier steps', and some of its own step's.
    pub reads: Vec<RoleName>,
    /// Whether it runs again when something that it reads has changed, even with no blocker.
    pub follow: bool,
    pub must_quote: bool,
    /// Whether each of its records must have a quotation and be backed, so that `unknown` is a blocker too.
    pub must_be_backed: bool,
}

impl Role {
    pub(super) fn new(name: RoleName, duty: Duty, step: usize) -> Self {
        Self {
            name,
            duty,
            step,
            prefix: None,
            reads: Vec::new(),
            follow: false,
            must_quote: false,
            must_be_backed: false,
        }
    }

    /// `None` for a verifier, whose verdict is not published.
    pub fn artifact(&self) -> Option<ArtifactKind> {
        match self.duty {
            Duty::Author(kind) => Some(kind),
            Duty::Reconciler => Some(ArtifactKind::Report),
            Duty::Verifier => None,
        }
    }

    pub fn verifies(&self) -> bool {
        self.duty == Duty::Verifier
    }

    pub fn changes_source(&self) -> bool {
        self.artifact().is_some_and(|kind| kind.rules().changes_source)
    }

    pub fn text_kind(&self) -> TextKind {
        match self.duty {
            Duty::Author(kind) => kind.rules().stored_as,
            Duty::Reconciler => TextKind::Reconciliation,
            Duty::Verifier => TextKind::Verification,
        }
    }
}
