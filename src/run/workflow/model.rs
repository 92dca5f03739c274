//! A workflow as the rest of the program sees it: steps, roles, and the texts that they write.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;

use super::role::{ArtifactKind, Duty, Gate, Role};
use crate::format::{JobId, Part, RoleName, SectionTask, Task, TextId};
use crate::util::error::advise;
use crate::util::text::commas;

pub const DEFINITION: &str = "workflow.yaml";

#[derive(Clone, Debug, Default)]
pub struct Workflow {
    pub description: String,
    /// Whether a run makes no sense without a request.
    pub needs_request: bool,
    /// Whether it is about a branch, and so makes no sense without `--base`.
    pub needs_base: bool,
    pub steps: Vec<Step>,
    /// Into how many sections a run's files are cut, for its stages.
    pub sections: usize,
    /// The definition and the instructions, which a run keeps a copy of.
    pub files: BTreeMap<String, String>,
    pub(super) preamble: Option<String>,
    /// Sorted by step, and so that each comes after the texts that its writer reads.
    pub(super) texts: Vec<Text>,
    pub(super) text_indexes: HashMap<TextId, usize>,
}

#[derive(Clone, Debug)]
pub struct Step {
    /// Sorted so that each comes after the roles that it reads.
    pub roles: Vec<Role>,
    pub procedure: Procedure,
}

/// How a step comes to be accepted.
#[derive(Clone, Debug)]
pub enum Procedure {
    /// Authors write and correct until the verifier passes them, at most this many times.
    Rounds {
        verifications: u32,
    },
    Stage(Stage),
}

/// A step whose one role proposes small edits, section by section. Code validates each.
#[derive(Clone, Debug)]
pub struct Stage {
    pub role: RoleName,
    /// How many earlier stages have the same role. It stands for the round in the names of jobs.
    pub occurrence: u32,
    pub policy: Policy,
    /// Whether the builtin worker can stand in for a model.
    pub builtin: bool,
    /// The role that checks whether edits keep the meaning, if there is one.
    pub meaning: Option<RoleName>,
}

/// How strict a stage is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Policy {
    pub min_confidence: f64,
    /// How many times a rejected proposal may be revised.
    pub repairs: u32,
    /// Whether a protected name that is said twice in a row may be said once.
    pub removes_repetition: bool,
}

/// A text of a run, with the role that writes it first and the texts that this role is given.
#[derive(Clone, Debug)]
pub struct Text {
    pub id: TextId,
    pub role: Role,
    pub reads: Vec<TextId>,
}

impl Text {
    pub fn job(&self, round: u32) -> JobId {
        let part = self.id.file().map_or(Part::Whole, |path| Part::File(path.to_owned()));
        JobId { role: self.role.name.clone(), round, part }
    }
}

impl Stage {
    pub fn job(&self, section: usize, task: Task) -> JobId {
        let part = Part::Section(SectionTask { section, task });
        JobId { role: self.role.clone(), round: self.occurrence, part }
    }

    /// The files with the instructions for proposing, and for repairing.
    pub fn instruction_files(&self) -> [String; 2] {
        [format!("{}.md", self.role), format!("{}.repair.md", self.role)]
    }
}

impl Step {
    pub fn stage(&self) -> Option<&Stage> {
        if let Procedure::Stage(stage) = &self.procedure { Some(stage) } else { None }
    }

    /// How many times it may be judged. A stage is judged once, by its validators.
    pub fn verifications(&self) -> u32 {
        if let Procedure::Rounds { verifications } = self.procedure { verifications } else { 1 }
    }

    pub fn artifacts(&self) -> BTreeSet<ArtifactKind> {
        self.roles.iter().filter_map(Role::artifact).collect()
    }

    /// The artifact of this step that has such a gate, if any has.
    pub fn artifact_with(&self, gate: Gate) -> Option<ArtifactKind> {
        self.roles.iter().filter_map(Role::artifact).find(|kind| kind.rules().gate == Some(gate))
    }
}

impl Workflow {
    /// The workflow for a run on some of the user's files. Each file becomes a text of the first role
    /// that edits files. With no files, every role has the one text of its own name.
    pub fn for_files(mut self, files: &[String], sections: usize) -> Self {
        let edits_files = |role: &&Role| role.artifact().is_some_and(|kind| kind.rules().edits_files);
        let editor = self.roles().find(edits_files).filter(|_| !files.is_empty()).map(|role| &role.name);
        let ids = |role: &RoleName| {
            if editor == Some(role) {
                return files.iter().cloned().map(TextId::File).collect();
            }
            vec![TextId::Role(role.clone())]
        };
        let mut texts = Vec::new();
        // Later stages go on with the files of the first, and have no texts of their own.
        for role in self.roles().filter(|role| role.step == 0 || !edits_files(role)) {
            let reads: Vec<_> = role.reads.iter().flat_map(ids).collect();
            for id in ids(&role.name) {
                texts.push(Text { id, role: role.clone(), reads: reads.clone() });
            }
        }
        self.text_indexes = texts.iter().map(|text| text.id.clone()).zip(0..).collect();
        Self { texts, sections, ..self }
    }

    pub fn roles(&self) -> impl Iterator<Item = &Role> {
        self.steps.iter().flat_map(|step| &step.roles)
    }

    pub fn role(&self, name: &RoleName) -> Option<&Role> {
        self.roles().find(|role| role.name == *name)
    }

    /// Every name that `--worker ROLE=SPEC` accepts.
    pub fn role_names(&self) -> BTreeSet<&RoleName> {
        let meaning = self.steps.iter().filter_map(|step| step.stage()?.meaning.as_ref());
        self.roles().map(|role| &role.name).chain(meaning).collect()
    }

    pub fn require_role(&self, name: &RoleName) -> Result<()> {
        let names = self.role_names();
        if names.contains(name) {
            return Ok(());
        }
        let help = format!("the roles are {}", commas(&names));
        Err(advise(format!("`{name}` is no role of this workflow"), help))
    }

    /// The role whose worker takes a job from the job's own role, if the user chose a worker for it.
    pub fn delegate_for(&self, job: &JobId) -> Option<&RoleName> {
        let Part::Section(SectionTask { task: Task::Meaning { .. }, .. }) = job.part else { return None };
        self.steps[self.role(&job.role)?.step].stage()?.meaning.as_ref()
    }

    /// The artifact of its last author. It decides how a run opens and what `apply` does.
    pub fn main_artifact(&self) -> ArtifactKind {
        let authored = |role: &Role| if let Duty::Author(kind) = role.duty { Some(kind) } else { None };
        self.roles().filter_map(authored).last().unwrap_or(ArtifactKind::Report)
    }

    pub fn is_verification(&self, job: &JobId) -> bool {
        self.role(&job.role).is_some_and(Role::verifies)
    }

    pub fn text(&self, id: &TextId) -> Option<&Text> {
        self.text_indexes.get(id).map(|&index| &self.texts[index])
    }

    pub fn texts_of(&self, step: usize) -> &[Text] {
        let [start, end] =
            [step, step + 1].map(|step| self.texts.partition_point(|text| text.role.step < step));
        &self.texts[start..end]
    }

    pub fn verdict_of(&self, step: usize) -> Option<&Text> {
        self.texts_of(step).last().filter(|text| text.role.verifies())
    }

    /// The texts that make up a set: all but the verdicts.
    pub fn published(&self) -> impl Iterator<Item = &Text> {
        self.texts.iter().filter(|text| !text.role.verifies())
    }

    pub fn prefixes(&self) -> impl Iterator<Item = &str> {
        self.roles().filter_map(|role| role.prefix.as_deref())
    }

    pub fn preamble(&self) -> Option<&str> {
        Some(self.files.get(self.preamble.as_ref()?)?)
    }

    pub fn instruction(&self, role: &RoleName) -> &str {
        self.files.get(&format!("{role}.md")).map_or("", String::as_str)
    }
}
