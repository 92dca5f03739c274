//! The implementer's checkout. It can always be rebuilt from the run, and edits that were
//! never handed in are saved before it is.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::format::{JobId, RunId};
use crate::git::Checkout;
use crate::run::store::{Run, save_tree};
use crate::util::files;
use crate::util::id::Id;
use crate::util::secrets::holds_new_key;
use crate::util::tree::{File, FileChange};

/// A change beyond these limits holds generated files, and no reviewer could read it.
const MAX_FILES: usize = 2000;
pub const MAX_CHANGE_BYTES: u64 = 64 << 20;
const HINT: &str = "remove what was generated";

pub struct ChangeCheckout {
    checkout: Checkout,
    run: RunId,
    source: Id,
    /// A file beside the checkout. It names the last tree there that git has in a commit, and the manual
    /// job that someone is doing there, if any.
    note: PathBuf,
}

impl ChangeCheckout {
    pub fn of(run: &Run<'_>) -> Result<Self> {
        let path = run.work_folder().join("change");
        let note = path.with_extension("note");
        let source = run.spec.source.commit.clone();

        Ok(Self { checkout: Checkout::new(run.repo, path)?, run: run.id.clone(), source, note })
    }

    pub fn path(&self) -> &Path {
        &self.checkout.path
    }

    fn noted(&self) -> Option<(String, String)> {
        let note = fs::read_to_string(&self.note).ok().filter(|_| self.path().exists())?;
        note.split_once(' ').map(|(tree, job)| (tree.to_owned(), job.to_owned()))
    }

    /// Makes it hold a change, unless someone is already doing this `manual` job there.
    /// Returns the ref under which other edits were saved.
    pub fn prepare(&self, start: &[FileChange], manual: Option<&JobId>) -> Result<Option<String>> {
        let job = manual.map(JobId::to_string).unwrap_or_default();
        if manual.is_some() && self.noted().is_some_and(|(_, at_work)| at_work == job) {
            return Ok(None);
        }
        let saved = self.save()?;
        files::remove(&self.note)?;
        self.checkout.fill(&self.source, &self.checkout.repo().tree_with(&self.source, start)?)?;
        files::write(&self.note, format!("{} {job}", self.checkout.snapshot()?.0))?;
        Ok(saved)
    }

    /// Commits the edits that the history lacks, under a ref that outlives the run. A file with a key is left out.
    pub fn save(&self) -> Result<Option<String>> {
        let Some((known, _)) = self.noted() else { return Ok(None) };
        let tree = self.checkout.snapshot()?.0;
        let repo = self.checkout.repo();
        if tree.as_str() == known {
            return Ok(None);
        }
        // If a name is not UTF-8 the files cannot be listed, and then none is left out.
        let listed = repo.change_from(&self.source, &tree).unwrap_or_default();
        let (secret, rest): (Vec<_>, Vec<_>) = listed.into_iter().partition(|file| self.holds_key(file));
        let kept = if secret.is_empty() { tree.clone() } else { repo.tree_with(&self.source, &rest)? };
        let subject = format!("Edits that {} never took in", self.run);
        let name = save_tree(repo, &self.run, &kept, Some(&self.source), &subject)?;
        self.mark_saved(&tree)?;
        Ok(Some(name))
    }

    fn holds_key(&self, FileChange { old, new, .. }: &FileChange) -> bool {
        let text =
            |side: &Option<File>| self.checkout.repo().local_text(&side.as_ref()?.blob, MAX_CHANGE_BYTES);
        holds_new_key(&text(old).unwrap_or_default(), &text(new).unwrap_or_default())
    }

    /// Notes that a commit has this tree, so that it need not be saved.
    pub fn mark_saved(&self, tree: &Id) -> Result<()> {
        self.noted().map_or(Ok(()), |(_, job)| files::write(&self.note, format!("{tree} {job}")))
    }

    /// What is there now, if it can be committed as a change.
    pub fn change(&self) -> Result<Vec<FileChange>> {
        ensure!(self.noted().is_some(), "the checkout is gone; `git correx next` makes it again");
        let repo = self.checkout.repo();
        let (tree, nested_repositories) = self.checkout.snapshot()?;
        ensure!(
            nested_repositories.is_empty(),
            "`{}` is a submodule or a repository of its own, which a change cannot hold",
            nested_repositories.join("`, `")
        );
        let change = repo.change_from(&self.source, &tree)?;
        let files = change.len();
        ensure!(files <= MAX_FILES, "{files} files differ, and the limit is {MAX_FILES}; {HINT}");
        let limit = MAX_CHANGE_BYTES >> 20;
        let mut bytes = 0;
        for file @ FileChange { path, new, .. } in &change {
            ensure!(file.is_sound(), "`{path}` has a name that cannot be kept");
            let Some(new) = new else { continue };
            bytes += repo.size(&new.blob)?;
            ensure!(bytes <= MAX_CHANGE_BYTES, "the changed files have more than {limit} MiB; {HINT}");
            ensure!(!self.holds_key(file), "`{path}` holds a key from the environment");
        }
        Ok(change)
    }
}
