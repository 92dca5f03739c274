//! `manifest.yaml`. It holds no time and no commit of the run, so it does not depend on the
//! order in which parallel jobs finished.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::evidence::Coverage;
use super::names::{BlockerId, FILES, LimitId, RoleName, RunId};
use super::review::{Blocker, Limit, Supersession};
use super::spec::Pin;
use crate::util::id::Id;
use crate::util::text::count;
use crate::util::tree::FileChange;

pub const MANIFEST: &str = "manifest.yaml";
/// The manifest of a set that Commonplace published.
pub const COMMONPLACE_MANIFEST: &str = "ARTIFACT.yaml";
pub const SET_EVIDENCE: &str = "evidence.jsonl";
pub const OVERVIEW: &str = "README.md";

#[derive(Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    pub name: String,
    pub run: RunId,
    pub workflow: String,
    pub request: Option<String>,
    pub source: Pin,
    pub scope: Vec<String>,
    pub overview: Option<Id>,
    /// Absent for transcripts, and from the sets of format 1 that have no evidence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub verified_by: BTreeSet<String>,
    /// The worker that both wrote and verified, if there is one. Sets of format 1 do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub same_worker: Option<String>,
    /// The blob of [`SET_EVIDENCE`], which has the result of each passage that has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Id>,
    /// Every published text, by its path.
    #[serde(rename = "reports")]
    pub texts: BTreeMap<String, PinnedText>,
    pub verdicts: Vec<PinnedVerdict>,
    pub limits: Vec<Limit>,
    pub supersessions: Vec<Supersession>,
    /// The worker of each accepted job.
    pub workers: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub decisions: Vec<Decision>,
    /// A transcript has no verdicts, because code validates each edit. It has these instead.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stages: Vec<AppliedStage>,
    /// How the accepted change differs from the source. Its files are under `files/`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub change: Vec<FileChange>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct AppliedStage {
    pub stage: RoleName,
    pub applied: usize,
    pub skipped: bool,
}

/// What a person decided, and who.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "decision", rename_all = "kebab-case")]
pub enum Decision {
    Waived { by: String, blocker: BlockerId, limit: LimitId, reason: String },
    MoreRounds { by: String, verifications: u32 },
    Reopened { by: String, blockers: Vec<Blocker> },
}

impl std::fmt::Display for Decision {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Waived { by, blocker, limit, reason } => {
                write!(f, "{by} waived {blocker} as {limit}: {reason}")
            }
            Self::MoreRounds { by, verifications } => {
                write!(f, "{by} granted {}", count(*verifications as usize, "more verification"))
            }
            Self::Reopened { by, blockers } => {
                write!(f, "{by} reopened the set")?;
                blockers
                    .iter()
                    .try_for_each(|raised| write!(f, "; {} {}: {}", raised.id, raised.to, raised.text))
            }
        }
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct PinnedText {
    pub blob: Id,
    pub kind: TextKind,
    /// From 1.
    pub step: usize,
    pub prefix: Option<String>,
    /// Absent for imported text.
    pub job: Option<String>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct PinnedVerdict {
    pub job: String,
    pub step: usize,
    pub blob: Id,
    pub blockers: Vec<BlockerId>,
    /// The versions that the verifier read, by their paths.
    pub judged: BTreeMap<String, Id>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TextKind {
    Report,
    /// One of the user's own files. Transcripts are stored as this too.
    Document,
    /// An implementer's summary, with the list of the files that it changed.
    Change,
    Reconciliation,
    Verification,
}

/// Whether a `manifest.yaml` is one of ours, and not some other tool's. A damaged one must still count,
/// so that it fails its proof, and so a few of its keys are enough.
pub fn is_manifest(text: &str) -> bool {
    let keys = ["format:", "run:", "workflow:", "overview:", "reports:", "verdicts:", "supersessions:"];
    keys.iter().filter(|key| text.lines().any(|line| line.starts_with(*key))).count() >= 3
}

impl Manifest {
    /// Whether a blocker became a limit that the set still states.
    pub fn waives(&self, id: &BlockerId) -> bool {
        self.decisions.iter().any(|decision| {
            matches!(decision, Decision::Waived { blocker, limit, .. }
                if blocker == id && self.limits.iter().any(|stated| stated.id == *limit))
        })
    }

    /// Each file that it pins, with its blob.
    pub fn pinned(&self) -> impl Iterator<Item = (String, &Id)> {
        let reports = self.texts.iter().map(|(file, report)| (file.clone(), &report.blob));
        let files = self
            .change
            .iter()
            .filter_map(|file| Some((format!("{FILES}{}", file.path), &file.new.as_ref()?.blob)));
        let own = [(OVERVIEW, &self.overview), (SET_EVIDENCE, &self.evidence)];
        let own = own.into_iter().filter_map(|(name, blob)| Some((name.to_owned(), blob.as_ref()?)));
        reports.chain(files).chain(own)
    }

    /// The keys under which two manifests of a run disagree.
    pub fn differences(&self, other: &Self) -> Vec<&'static str> {
        let same = [
            ("format", self.format == other.format),
            ("coverage", self.coverage == other.coverage),
            ("verified_by", self.verified_by == other.verified_by),
            ("same_worker", self.same_worker == other.same_worker),
            ("evidence", self.evidence == other.evidence),
            ("run", self.run == other.run),
            ("workflow", self.workflow == other.workflow),
            ("request", self.request == other.request),
            ("source", self.source == other.source),
            ("scope", self.scope == other.scope),
            ("reports", self.texts == other.texts),
            ("verdicts", self.verdicts == other.verdicts),
            ("limits", self.limits == other.limits),
            ("supersessions", self.supersessions == other.supersessions),
            ("workers", self.workers == other.workers),
            ("change", self.change == other.change),
            ("stages", self.stages == other.stages),
            ("decisions", self.decisions == other.decisions),
        ];
        same.into_iter().filter(|(_, same)| !same).map(|(key, _)| key).collect()
    }
}
