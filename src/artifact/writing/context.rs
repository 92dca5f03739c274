//! All that the writer of a text is given for one attempt.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::{Context, Result};

use crate::artifact::job::Attempt;
use crate::artifact::writing::acceptance::{Form, Rules};
use crate::code::source_files::SourceFiles;
use crate::format::{Blocker, JobId, Limit, TextId, Versions};
use crate::page::Page;
use crate::page::record::Register;
use crate::run::engine::OpenBlocker;
use crate::run::store::Run;
use crate::run::workflow::{Duty, Role, Text, Workflow};

/// Where a run's first commit keeps how the source has changed, since a branch's base or a refreshed set's
/// commit, and under which names.
pub const SOURCE_CHANGES_FOLDER: &str = ".correx/refresh";
pub const SOURCE_CHANGES: [&str; 3] = ["source.diff", "source.changes", "branch-test.txt"];

pub struct TextContext {
    pub attempt: Attempt,
    pub text: Text,
    pub workflow: Rc<Workflow>,
    pub run: RunFacts,
    pub inputs: Inputs,
    pub feedback: Feedback,
}

/// What is the same for every job of a run.
#[derive(Default)]
pub struct RunFacts {
    pub short_commit: String,
    pub short_base: Option<String>,
    pub scope: Vec<String>,
    pub drafts: Vec<String>,
    pub request: Option<String>,
    /// The texts of [`SOURCE_CHANGES`].
    pub source_changes: BTreeMap<String, String>,
}

#[derive(Default)]
pub struct Inputs {
    /// The versions that it reads, and their texts.
    pub versions: Versions,
    pub texts: BTreeMap<TextId, String>,
    /// Those that have changed since this role last read them, as they were then.
    pub before: BTreeMap<TextId, String>,
    /// The reports that it does not read, whose records its blockers may still cite.
    pub unread: BTreeMap<TextId, String>,
    /// Its own current version, which it edits. A verdict is always written anew.
    pub previous: Option<String>,
}

/// What verifiers have said so far.
#[derive(Default)]
pub struct Feedback {
    /// The blockers that it must answer.
    pub blockers: Vec<Blocker>,
    /// For a reconciler or a verifier: this round's blockers that authors have answered.
    pub answered: Vec<OpenBlocker>,
    pub earlier_limits: Vec<Limit>,
    pub own_limits: Vec<Limit>,
}

impl TextContext {
    pub fn new(run: &Run<'_>, id: &JobId) -> Result<Self> {
        let text = run.workflow.text(&id.text()).context("the plan names a text of the run")?;
        let state = &run.state;
        let step = &run.state.steps[text.role.step];
        let sees_answers = matches!(text.role.duty, Duty::Reconciler | Duty::Verifier);
        let answered = step.blockers.iter().filter(|open| sees_answers && open.answer.is_some());
        let feedback = Feedback {
            blockers: state.blockers_for(text).cloned().collect(),
            answered: answered.cloned().collect(),
            earlier_limits: state.limits_before(text.role.step).cloned().collect(),
            own_limits: step.limits.clone(),
        };
        let mut source_changes = BTreeMap::new();
        for name in SOURCE_CHANGES {
            if let Some(content) = run.opening_file(&format!("{SOURCE_CHANGES_FOLDER}/{name}"))? {
                source_changes.insert(name.to_owned(), content);
            }
        }
        Ok(Self {
            attempt: Attempt::next(run, id)?,
            text: text.clone(),
            workflow: Rc::clone(&run.workflow),
            run: RunFacts {
                short_commit: run.spec.source.commit.short().to_owned(),
                short_base: run.spec.source.base.as_ref().map(|base| base.short().to_owned()),
                scope: run.spec.scope.clone(),
                drafts: run.spec.drafts.clone(),
                request: run.spec.request.clone(),
                source_changes,
            },
            inputs: Inputs::new(run, text)?,
            feedback,
        })
    }

    /// A role's first job outside any run, with empty texts to read.
    pub fn example(workflow: Rc<Workflow>, role: &Role, request: Option<String>) -> Result<Self> {
        let text =
            workflow.text(&TextId::Role(role.name.clone())).context("the role writes no text")?.clone();
        let texts = text.reads.iter().map(|id| (id.clone(), String::new())).collect();
        Ok(Self {
            attempt: Attempt { job: text.job(0), number: 1, ..Attempt::default() },
            run: RunFacts { short_commit: "0".repeat(8), request, ..RunFacts::default() },
            inputs: Inputs { texts, ..Inputs::default() },
            feedback: Feedback::default(),
            text,
            workflow,
        })
    }

    /// The records of the reports that it reads.
    pub fn register(&self) -> Register {
        let mut register = Register::new(self.workflow.prefixes());
        for (id, text) in self.inputs.texts.iter().filter(|(id, _)| id.file().is_none()) {
            register.declare(&id.path(), &Page::parse(text));
        }
        register
    }

    pub fn rules<'a>(&'a self, form: Form<'a>, source: &'a dyn SourceFiles) -> Rules<'a> {
        let register = self.register();
        // A reconciler's citations do not hold a record in place, since it writes anew in every round.
        let is_author =
            |id: &TextId| self.workflow.text(id).is_some_and(|text| text.role.duty != Duty::Reconciler);
        let others = self.inputs.unread.iter().filter(|(id, _)| is_author(id));
        Rules {
            form,
            cited_by_others: others.flat_map(|(_, text)| register.cited_in(text)).collect(),
            register,
            reports: self.workflow.published().map(|text| text.id.path()).collect(),
            limits: self.feedback.earlier_limits.iter().collect(),
            previous: self.inputs.previous.as_deref(),
            blockers: self.feedback.blockers.iter().collect(),
            reads_changed: !self.inputs.before.is_empty(),
            source,
        }
    }
}

impl Inputs {
    fn new(run: &Run<'_>, text: &Text) -> Result<Self> {
        let repo = run.repo;
        let state = &run.state;
        let read = |(id, blob): (&TextId, _)| Ok((id.clone(), repo.text(blob)?));
        let versions = state.versions_of(&text.reads);
        // Their authors may be correcting them right now, so the versions that the verifier saw are
        // taken. The current ones would depend on which job ends first.
        let verdict =
            run.workflow.verdict_of(text.role.step).and_then(|verdict| state.versions.get(&verdict.id));
        let judged =
            verdict.into_iter().flat_map(|verdict| &verdict.read).take_while(|(id, _)| id.file().is_none());
        let unread = judged.filter(|(id, _)| **id != text.id && !versions.contains_key(id));
        let own = state.versions.get(&text.id).filter(|_| !text.role.verifies());
        Ok(Self {
            texts: versions.iter().map(read).collect::<Result<_>>()?,
            before: state.diff_bases(&run.workflow, text).iter().map(read).collect::<Result<_>>()?,
            unread: unread.map(read).collect::<Result<_>>()?,
            previous: own.map(|version| repo.text(&version.blob)).transpose()?,
            versions,
        })
    }
}
