//! A run's name and its first commits.

use std::collections::BTreeMap;

use anyhow::Result;

use super::catalogue::{branch, run_ids, source_ref};
use super::event::{Event, Versions};
use super::lock::Lock;
use super::method::{METHOD_PATH, Method, WORKFLOW_FOLDER};
use super::run::Run;
use super::settings::Settings;
use super::writer::{Writer, event_file};
use crate::error::advise;
use crate::git::Repo;
use crate::id::Id;
use crate::report::acceptance::Limit;
use crate::text::is_plain_name;
use crate::workflow::{Workflow, file_of};

/// All that a run begins with.
pub struct Charter {
    pub(super) method: Method,
    /// The files of the first commit, by their paths.
    pub(super) files: BTreeMap<String, String>,
    pub(super) limits: Vec<Limit>,
    /// The publication that it goes on from.
    pub(super) parent: Option<Id>,
    /// The texts that it opens with, by role, and then those that code has mended.
    pub(super) imports: Vec<BTreeMap<String, Vec<u8>>>,
}

impl Charter {
    pub(super) fn new(method: Method, workflow: &Workflow) -> Self {
        let instructions =
            workflow.files.iter().map(|(name, text)| (format!("{WORKFLOW_FOLDER}/{name}"), text.clone()));
        // Verdicts name exact bytes, which `core.autocrlf` must not change in the worktree.
        let files = instructions.chain([(".gitattributes".to_owned(), "* -text\n".to_owned())]).collect();
        Self { method, files, limits: Vec::new(), parent: None, imports: Vec::new() }
    }

    /// `id` is the name that the user asked for.
    pub fn open<'r>(mut self, repo: &'r Repo, id: Option<&str>, settings: &Settings) -> Result<Writer<'r>> {
        let (id, lock) = claim(repo, id, &self.method.workflow)?;
        (self.method.run, self.method.tested) = (id.clone(), settings.test.is_some());
        self.files.insert(METHOD_PATH.to_owned(), serde_yaml::to_string(&self.method)?);
        let event = Event::Opened { limits: self.limits };
        let files = self.files.into_iter().map(|(path, text)| Ok((path, Some(repo.store(text)?))));
        let changes = files.chain([event_file(repo, 0, &event)]).collect::<Result<Vec<_>>>()?;
        let message = format!("{}Correx-Source: {}\n", event.message(false), self.method.source.commit);
        let mut tip = repo.write_commit(&repo.write_tree(None, &changes)?, self.parent.as_ref(), &message)?;
        // The branch appears only after these, so no crash leaves a run without its version 0.
        for (sequence, texts) in (1..).zip(self.imports) {
            let reports = texts
                .into_iter()
                .map(|(name, text)| Ok((name, repo.store(text)?)))
                .collect::<Result<Versions>>()?;
            let mut changes =
                Vec::from_iter(reports.iter().map(|(name, blob)| (file_of(name), Some(blob.clone()))));
            let event = Event::Imported { reports, initial: true };
            changes.push(event_file(repo, sequence, &event)?);
            let verb = if sequence > 1 { "mend the moved quotations of" } else { "import" };
            let message = event.message(false).replacen("import", verb, 1);
            tip = repo.write_commit(&repo.write_tree(Some(&tip), &changes)?, Some(&tip), &message)?;
        }
        // A run of this name may have been deleted with plain git.
        repo.delete_ref(&source_ref(&id))?;
        settings.save(repo, &id)?;
        let writer = Writer::holding(Run::at(repo, &id, tip)?, lock)?;
        writer.worktree().remove()?;
        writer.repair()?;
        Ok(writer)
    }
}

/// Locks the name that was asked for, or the first free one of `<workflow>-1`, `<workflow>-2`, ….
fn claim(repo: &Repo, wanted: Option<&str>, workflow: &str) -> Result<(String, Lock)> {
    if repo.target("refs/heads/correx").is_some() {
        let help = "rename it, as in `git branch -m correx correx-work`";
        return Err(advise("a branch named `correx` leaves no room for the branches `correx/<run>`", help));
    }
    let taken = run_ids(repo)?;
    let is_free = |id: &str| !taken.contains(id) && repo.target(&branch(id)).is_none();
    if let Some(id) = wanted {
        if !is_plain_name(id) {
            return Err(advise(
                format!("`{id}` cannot name a run"),
                "use up to 100 letters, digits, `-`, `_` and `.`",
            ));
        }
        let exists = || {
            advise(
                format!("the run `{id}` exists"),
                format!("go on with `git correx resume {id}`, or choose another --id"),
            )
        };
        let lock = is_free(id).then(|| Lock::acquire(repo, id)).ok_or_else(exists)??;
        return if is_free(id) { Ok((id.to_owned(), lock)) } else { Err(exists()) };
    }
    let stem = if is_plain_name(&format!("{workflow}-9999")) { workflow } else { "run" };
    for id in (1..).map(|number| format!("{stem}-{number}")) {
        // A removed run's publications keep its name.
        if is_free(&id)
            && repo.refs(&format!("refs/tags/correx/{id}/*"))?.is_empty()
            && let Some(lock) = Lock::try_acquire(repo, &id)?
            && is_free(&id)
        {
            return Ok((id, lock));
        }
    }
    unreachable!("a repository holds finitely many runs")
}
