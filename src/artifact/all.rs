//! The one place that knows every artifact.

use std::rc::Rc;

use anyhow::{Context, Result};

use super::applying::{Applied, ApplyOptions};
use super::change::{self, ChangeArtifact};
use super::document::{self, DocumentArtifact};
use super::interface::{Artifact, Capabilities, GateContext};
use super::job::Job;
use super::opening::{ArtifactRequest, DocumentRequest, Opened, Opening, SourceRequest, TranscriptRequest};
use super::packet::Packet;
use super::report::{self, ReportArtifact};
use super::transcript::{self, TranscriptArtifact};
use super::verifier::{SharedPassages, VerifierBrief, VerifierJob};
use super::writing::TextContext;
use crate::format::{JobId, Manifest, RoleName, TextKind};
use crate::run::store::{NewEntry, Run, Settings, note_delivered};
use crate::run::workflow::{ArtifactKind, Gate, Role, Workflow};

impl<'a> ArtifactRequest<'a> {
    /// For a command that takes any workflow: keeps the part of its flags that this one has a use for.
    pub fn for_workflow(
        workflow: &Workflow,
        source: SourceRequest<'a>,
        transcript: TranscriptRequest<'a>,
    ) -> Self {
        match workflow.main_artifact() {
            ArtifactKind::Report => Self::Report(source),
            ArtifactKind::Document => {
                Self::Document(DocumentRequest { source, ..DocumentRequest::default() })
            }
            ArtifactKind::Change => Self::Change(source),
            ArtifactKind::Transcript => Self::Transcript(transcript),
        }
    }

    pub fn source(&self) -> Option<&SourceRequest<'a>> {
        match self {
            Self::Report(source) | Self::Change(source) => Some(source),
            Self::Document(request) => Some(&request.source),
            Self::Transcript(_) => None,
        }
    }

    /// Gathers what a run starts from. It writes no ref.
    pub fn open(&self, opening: Opening<'_>) -> Result<Opened> {
        match self {
            Self::Report(request) => report::open(&opening, request),
            Self::Document(request) => document::open(&opening, request),
            Self::Change(request) => change::open(&opening, request),
            Self::Transcript(request) => transcript::open(opening, request),
        }
    }
}

/// An artifact may keep what it has computed for a run, so one value of this must serve one run only.
#[derive(Default)]
pub struct Artifacts {
    documents: DocumentArtifact,
    transcripts: TranscriptArtifact,
    passages: SharedPassages,
}

impl Artifacts {
    pub fn get(&self, kind: ArtifactKind) -> &dyn Artifact {
        match kind {
            ArtifactKind::Report => &ReportArtifact,
            ArtifactKind::Document => &self.documents,
            ArtifactKind::Change => &ChangeArtifact,
            ArtifactKind::Transcript => &self.transcripts,
        }
    }

    pub fn main(&self, workflow: &Workflow) -> &dyn Artifact {
        self.get(workflow.main_artifact())
    }

    pub fn capabilities(workflow: &Workflow) -> Capabilities {
        Self::default().main(workflow).capabilities()
    }

    /// The main artifact of a published set. A manifest has no workflow, so the kinds of its texts tell.
    pub fn of_manifest(&self, manifest: &Manifest) -> &dyn Artifact {
        let mut kinds = manifest.texts.values().map(|text| text.kind);
        self.get(if kinds.clone().all(|kind| kind == TextKind::Document) {
            if manifest.stages.is_empty() { ArtifactKind::Document } else { ArtifactKind::Transcript }
        } else if kinds.any(|kind| kind == TextKind::Change) {
            ArtifactKind::Change
        } else {
            ArtifactKind::Report
        })
    }

    /// Brings a run's result into the user's files, and notes that for `rm --finished`.
    pub fn apply(&self, run: &Run<'_>, options: &ApplyOptions) -> Result<Applied> {
        let applied = self.main(&run.workflow).apply(run, options)?;
        if applied.is_whole() {
            note_delivered(run)?;
        }
        Ok(applied)
    }

    /// Takes code's turn in a step, when the plan says that it is due.
    pub async fn gate(&self, gate: Gate, context: GateContext<'_>) -> Result<NewEntry> {
        match gate {
            Gate::Inspection => Ok(report::inspect(context.run, context.source)?.into()),
            Gate::Test => change::test(context).await,
            Gate::Edits => self.transcripts.close_stage(context.run),
        }
    }

    /// The next attempt at a job that the plan names.
    pub fn job(&self, run: &Run<'_>, settings: &Settings, id: &JobId) -> Result<Box<dyn Job>> {
        let role = run.workflow.role(&id.role).context("the plan names a role of the workflow")?;
        if let Some(kind) = role.artifact() {
            return self.get(kind).job(run, settings, id);
        }
        Ok(Box::new(self.verifier_job(run, settings, id)?))
    }

    /// The commit that ends a divided verification, once all its parts are done.
    pub fn merge_parts(&self, run: &Run<'_>, settings: &Settings, id: &JobId) -> Result<NewEntry> {
        self.verifier_job(run, settings, id)?.merge(run)
    }

    fn verifier_job(&self, run: &Run<'_>, settings: &Settings, id: &JobId) -> Result<VerifierJob> {
        let mut brief = self.plain_brief(&run.workflow);
        for kind in run.workflow.steps[run.state.current].artifacts() {
            self.get(kind).brief_verifier(run, settings, &mut brief)?;
        }
        VerifierJob::new(run, settings, id, brief, &self.passages)
    }

    fn plain_brief(&self, workflow: &Workflow) -> VerifierBrief {
        VerifierBrief { form: self.main(workflow).capabilities().verdict_form, ..VerifierBrief::default() }
    }

    /// The prompt of a role's first job as it would be in a run, with empty texts to read.
    pub fn preview(&self, workflow: Workflow, role: &RoleName, request: Option<String>) -> Result<Packet> {
        workflow.require_role(role)?;
        let role = workflow.role(role).context("it has no prompt of its own")?.clone();
        if let Some(kind) = role.artifact() {
            return self.get(kind).preview(workflow.into(), &role, request);
        }
        let brief = self.plain_brief(&workflow);
        let reviews_change = workflow.steps[role.step].roles.iter().any(Role::changes_source);
        let context = TextContext::example(Rc::new(workflow), &role, request)?;
        Ok(VerifierJob::preview(context, brief, reviews_change))
    }
}
