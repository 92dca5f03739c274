//! The implementer's job. Its output is whatever differs in its checkout, and a few words in `out/`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use super::briefing::{change_inputs, implementer_brief};
use super::checkout::ChangeCheckout;
use super::listing::{ChangedSource, summary, with_listing};
use crate::artifact::job::{
    Acceptance, Attempt, EditableCheckout, Job, JobSource, Refused, Submission, replace_folder,
};
use crate::artifact::packet::Packet;
use crate::artifact::writing::acceptance::Form;
use crate::artifact::writing::{Brief, TextContext};
use crate::format::{Event, FILES, JobId};
use crate::git::{Source, TreeEdit};
use crate::page::finding::Finding;
use crate::run::store::{NewEntry, Run, Settings, Writer};
use crate::util::text::clean;
use crate::util::tree::FileChange;
use crate::worker::REPORT;

pub struct ImplementerJob {
    context: TextContext,
    brief: Brief,
    checkout: ChangeCheckout,
    /// The change that it starts from.
    start: Vec<FileChange>,
}

impl ImplementerJob {
    pub fn new(run: &Run<'_>, settings: &Settings, id: &JobId) -> Result<Self> {
        let context = TextContext::new(run, id)?;
        let brief = Brief {
            inputs: change_inputs(run)?,
            ..implementer_brief(&context, settings.test.command.as_deref())
        };
        let start = recorded_change(run, id).to_vec();
        Ok(Self { context, brief, checkout: ChangeCheckout::of(run)?, start })
    }

    /// Reads the change from the checkout, and adds the list of its files to the submitted summary.
    fn collect(&self, Submission { candidate, unusable }: &mut Submission) -> Option<Vec<FileChange>> {
        let mut refuse = |code, message: String| unusable.push(Finding::new(code, message).in_file(REPORT));
        let change =
            self.checkout.change().map_err(|error| refuse("unusable-change", format!("{error:#}"))).ok()?;
        if change.is_empty() {
            refuse("no-change", "no file of the source differs from its commit".to_owned());
        }
        candidate.report =
            Some(with_listing(&clean(candidate.report.as_deref().unwrap_or_default()), &change));
        Some(change)
    }
}

impl Job for ImplementerJob {
    fn attempt(&self) -> &Attempt {
        &self.context.attempt
    }

    fn packet(&self, checkout: Option<&Path>) -> Packet {
        self.context.packet(&self.brief, checkout)
    }

    fn outputs(&self) -> Vec<(&'static str, Option<String>)> {
        let mut outputs = self.context.outputs();
        if let (_, Some(report)) = &mut outputs[0] {
            *report = summary(report).to_owned();
        }
        outputs
    }

    fn source(&self) -> JobSource<'_> {
        JobSource::Editable(self)
    }

    fn judge(&self, mut submission: Submission, original: &Source) -> Result<Acceptance<'_>, Refused> {
        let change = self.collect(&mut submission);
        let read = |file: &FileChange| original.repo.text(&file.new.as_ref()?.blob).ok();
        let changed = ChangedSource { original, change: change.as_deref().unwrap_or_default(), read: &read };
        let rules = self.context.rules(Form::Summary { original }, &changed);
        let judged = submission.judge(|candidate| rules.accept(candidate));
        let passed = judged.map_err(|refused| Refused { change: change.clone(), ..refused })?;
        let change = change.unwrap_or_default();
        Ok(Box::new(move |writer, launch| {
            let files = show_in_run(writer, &change)?;
            let mut entry = self.context.new_version(writer.repo, launch, passed, change)?;
            entry.edits.push(files);
            Ok(entry)
        }))
    }
}

impl EditableCheckout for ImplementerJob {
    fn path(&self) -> &Path {
        self.checkout.path()
    }

    fn prepare(&self, is_manual: bool) -> Result<Option<String>> {
        self.checkout.prepare(&self.start, is_manual.then_some(&self.context.attempt.job))
    }

    fn note_recorded(&self, run: &Run<'_>) -> Result<()> {
        let change = recorded_change(run, &self.context.attempt.job);
        self.checkout.mark_saved(&run.repo.tree_with(&run.spec.source.commit, change)?)
    }
}

/// The change of a job's refused attempt, or else the last accepted one.
fn recorded_change<'a>(run: &'a Run<'_>, job: &JobId) -> &'a [FileChange] {
    let attempts = run.state.attempts.get(job);
    attempts.and_then(|attempts| attempts.last.change.as_deref()).unwrap_or(run.state.change())
}

/// The edit that makes the run's `files/` show a change. The originals of the files that it is
/// the first to touch are committed beforehand, so that `git log -p` shows a diff and not a whole file.
fn show_in_run(writer: &mut Writer<'_>, change: &[FileChange]) -> Result<TreeEdit> {
    let repo = writer.repo;
    let earlier = writer.state.change().to_vec();
    let shown = repo.files(&writer.tip)?.into_iter();
    let mut files: BTreeMap<_, _> =
        shown.filter_map(|(path, blob)| Some((path.strip_prefix(FILES)?.to_owned(), blob))).collect();
    let is_new = |path: &String| !files.contains_key(path) && earlier.iter().all(|file| file.path != *path);
    let untouched = change.iter().filter(|file| is_new(&file.path));
    let originals: Vec<_> =
        untouched.filter_map(|file| Some((file.path.clone(), file.old.clone()?.blob))).collect();
    if !originals.is_empty() {
        let event = Event::OriginalsCommitted { files: originals.len() };
        // Reading a blob makes a partial clone fetch it, and a tree may only name blobs that are here.
        originals.iter().try_for_each(|(_, blob)| repo.bytes(blob).map(drop))?;
        files.extend(originals);
        writer.record(NewEntry { event, edits: vec![replace_folder(repo, FILES, files.clone())?] })?;
    }
    let undone = earlier.iter().map(|file| (&file.path, &file.old));
    for (path, file) in undone.chain(change.iter().map(|file| (&file.path, &file.new))) {
        match file {
            Some(file) => files.insert(path.clone(), file.blob.clone()),
            None => files.remove(path),
        };
    }
    replace_folder(repo, FILES, files)
}
