//! One state of a repository: its files, and the history that led to them.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::evidence::EvidenceFiles;
use super::history::History;
use crate::format::EVIDENCE_FOLDER;
use crate::git::{Repo, Uncommitted, hash_blob};
use crate::util::files::{MAX_BYTES, MAX_EVIDENCE_BYTES, read_limited};
use crate::util::id::Id;
use crate::util::tree::BlobChange;

/// A blob that is longer than any likely path need not be read to tell that it is no symbolic link.
const MAX_LINK_BYTES: u64 = 255;

pub enum State {
    WorkingTree,
    Staged,
    Commit(Id),
}

pub struct Snapshot {
    pub repo: Repo,
    pub contents: Contents,
    is_working_tree: bool,
    /// A check that finds all its results in the cache never reads it.
    history: OnceCell<History>,
    evidence_files: OnceCell<EvidenceFiles>,
}

/// What threads share of a snapshot. Each needs a `Repo` of its own.
pub struct Contents {
    /// The commit that the snapshot is, or that its uncommitted changes are on top of.
    pub tip: Option<Id>,
    pub files: BTreeMap<String, Id>,
    pub pending: Uncommitted,
}

fn size_limit(path: &str) -> u64 {
    if path.starts_with(EVIDENCE_FOLDER) { MAX_EVIDENCE_BYTES } else { MAX_BYTES }
}

impl Snapshot {
    pub fn new(repo: Repo, state: State) -> Result<Self> {
        let tip = match &state {
            State::Commit(commit) => Some(commit.clone()),
            State::WorkingTree | State::Staged => repo.resolve("HEAD"),
        };
        let mut files = tip.as_ref().map(|tip| repo.listing(tip)).transpose()?.unwrap_or_default();
        let pending = match state {
            State::WorkingTree => repo.unstaged(&files, size_limit)?,
            State::Staged => repo.staged()?,
            State::Commit(_) => Uncommitted::default(),
        };
        for change in &pending.changes {
            match &change.new {
                Some(blob) => files.insert(change.path.clone(), blob.clone()),
                None => files.remove(&change.path),
            };
        }
        let is_working_tree = matches!(state, State::WorkingTree);
        Ok(Self {
            repo,
            contents: Contents { tip, files, pending },
            is_working_tree,
            history: OnceCell::new(),
            evidence_files: OnceCell::new(),
        })
    }

    /// A commit of the same repository.
    pub fn at(repo: &Repo, commit: &Id) -> Result<Self> {
        Self::new(repo.reopen()?, State::Commit(commit.clone()))
    }

    pub fn has(&self, path: &str) -> bool {
        self.contents.files.contains_key(path)
    }

    /// A file's exact text; `None` if it is not UTF-8, is too large, or is missing from a partial clone.
    pub fn text(&self, path: &str) -> Option<String> {
        self.contents.text(&self.repo, self.contents.files.get(path)?, size_limit(path))
    }

    /// What a file would lead to if it were a symbolic link. Git stores a link as a file that holds only a path,
    /// and so does a checkout with `core.symlinks` off.
    pub(super) fn link_text(&self, path: &str) -> Option<PathBuf> {
        let blob = self.contents.files.get(path)?;
        let root = self.repo.work_dir().filter(|_| self.is_working_tree);
        if let Some(target) = root.and_then(|root| root.join(path).read_link().ok()) {
            return Some(target);
        }
        if self.repo.size(blob).is_ok_and(|size| size > MAX_LINK_BYTES) {
            return None;
        }
        self.text(path).filter(|text| !text.is_empty()).map(PathBuf::from)
    }

    /// The text of a file that need not be there, but must be readable if it is.
    pub(super) fn settings_file(&self, path: &str) -> Result<String> {
        let text = self.text(path);
        ensure!(text.is_some() || !self.has(path), "{path} is not UTF-8, or is not in this clone");
        Ok(text.unwrap_or_default())
    }

    /// Whether the working tree has a file that the snapshot lacks, because git ignores it.
    pub(super) fn has_ignored(&self, path: &str) -> bool {
        self.ignored_file(path).is_some()
    }

    fn ignored_file(&self, path: &str) -> Option<PathBuf> {
        let root = self.repo.work_dir().filter(|_| self.is_working_tree && !self.has(path))?;
        Some(root.join(path)).filter(|file| file.is_file())
    }

    /// Takes in a file of the working tree that git ignores, as if it were merely untracked.
    pub fn include(&mut self, path: &str) -> Result<()> {
        let Some(file) = self.ignored_file(path) else { return Ok(()) };
        let bytes = read_limited(&file, size_limit(path)).with_context(|| format!("cannot read {path}"))?;
        self.edit(path, bytes.unwrap_or_default())
    }

    /// Takes these bytes for a file's uncommitted content.
    pub fn edit(&mut self, path: &str, bytes: Vec<u8>) -> Result<()> {
        let Contents { files, pending, .. } = &mut self.contents;
        let blob = hash_blob(&bytes, &self.repo.zero())?;
        let mut old = files.insert(path.to_owned(), blob.clone());
        if let Some(earlier) = pending.changes.iter().position(|change| change.path == path) {
            old = pending.changes.remove(earlier).old;
        }
        if old.as_ref() != Some(&blob) {
            pending.changes.push(BlobChange { path: path.to_owned(), old, new: Some(blob.clone()) });
        }
        if let Ok(text) = String::from_utf8(bytes) {
            pending.texts.insert(blob, text);
        }
        self.history.take();
        self.evidence_files.take();
        Ok(())
    }

    pub fn evidence_files(&self) -> Result<&EvidenceFiles> {
        if let Some(files) = self.evidence_files.get() {
            return Ok(files);
        }
        let files = EvidenceFiles::list(self)?;
        Ok(self.evidence_files.get_or_init(|| files))
    }

    pub(super) fn history(&self) -> Result<&History> {
        if let Some(history) = self.history.get() {
            return Ok(history);
        }
        let history = History::read(&self.repo, &self.contents)?;
        Ok(self.history.get_or_init(|| history))
    }
}

impl Contents {
    pub fn text(&self, repo: &Repo, blob: &Id, largest: u64) -> Option<String> {
        self.pending.texts.get(blob).cloned().or_else(|| repo.local_text(blob, largest))
    }

    /// The files at or under a path; all, for the empty one.
    pub fn under<'c>(&'c self, path: &str) -> impl Iterator<Item = &'c str> + use<'c> {
        let path = path.trim_end_matches('/');
        let folder = if path.is_empty() { String::new() } else { format!("{path}/") };
        let onward = self.files.range::<str, _>((Bound::Included(&*folder), Bound::Unbounded));
        let inside = onward.take_while(move |(path, _)| path.starts_with(&folder));
        self.files.get_key_value(path).into_iter().chain(inside).map(|(path, _)| path.as_str())
    }
}
