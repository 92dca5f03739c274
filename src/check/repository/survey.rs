//! One snapshot of a repository, with its history and its settings.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};

use super::log_cache::whole_log;
use super::names::NameSearch;
use super::severities::{CONFIG_FILE, Severities};
use crate::check::history::{Depth, History};
use crate::check::scan::Forge;
use crate::git::change_log::ChangeLog;
use crate::git::{Repo, Uncommitted, hash_blob};
use crate::util::files;
use crate::util::files::MAX_BYTES;
use crate::util::id::Id;
use crate::util::tree::BlobChange;

/// Which state of the repository is checked.
pub enum Snapshot {
    WorkingTree,
    Staged,
    Commit(Id),
}

/// One snapshot of a repository, whose documents can be listed and checked.
pub struct Survey {
    pub repo: Repo,
    pub(super) tip: Option<Id>,
    pub(super) since: Option<Id>,
    files: BTreeMap<String, Id>,
    pub(super) pending: Uncommitted,
    pub(super) snapshot: Snapshot,
    pub(super) named: BTreeSet<String>,
}

impl Survey {
    /// With `since`, only what broke after that commit is found.
    pub fn new(repo: Repo, snapshot: Snapshot, since: Option<Id>) -> Result<Self> {
        let tip = match &snapshot {
            Snapshot::Commit(commit) => Some(commit.clone()),
            _ => repo.resolve("HEAD"),
        };
        let mut files = tip.as_ref().map(|tip| repo.listing(tip)).transpose()?.unwrap_or_default();
        let pending = match &snapshot {
            Snapshot::WorkingTree => repo.unstaged(&files, MAX_BYTES)?,
            Snapshot::Staged => repo.staged()?,
            Snapshot::Commit(_) => Uncommitted::default(),
        };
        for change in &pending.changes {
            match &change.new {
                Some(blob) => files.insert(change.path.clone(), blob.clone()),
                None => files.remove(&change.path),
            };
        }
        Ok(Self { repo, tip, since, files, pending, snapshot, named: BTreeSet::new() })
    }

    /// The commit that the snapshot is, or that its uncommitted changes are on top of.
    pub fn tip(&self) -> Option<&Id> {
        self.tip.as_ref()
    }

    pub fn since(&self) -> Option<&Id> {
        self.since.as_ref()
    }

    pub fn files(&self) -> &BTreeMap<String, Id> {
        &self.files
    }

    pub fn uncommitted(&self) -> &Uncommitted {
        &self.pending
    }

    /// A file's exact text; `None` if it is not UTF-8, is too large, or is missing from a partial clone.
    pub fn text(&self, path: &str) -> Option<String> {
        let blob = self.files.get(path)?;
        self.pending.texts.get(blob).cloned().or_else(|| self.repo.local_text(blob, MAX_BYTES))
    }

    /// Takes in a file of the working tree that git ignores, as if it were merely untracked.
    pub fn include(&mut self, path: &str) -> Result<()> {
        let root = self.repo.work_dir().filter(|_| matches!(self.snapshot, Snapshot::WorkingTree));
        let Some(file) =
            root.map(|root| root.join(path)).filter(|it| it.is_file() && !self.files.contains_key(path))
        else {
            return Ok(());
        };
        let bytes = files::read_limited(&file, MAX_BYTES)
            .with_context(|| format!("cannot read {path}"))?
            .unwrap_or_default();
        self.include_bytes(path, bytes)
    }

    /// Takes these bytes for a file's uncommitted content.
    pub fn include_bytes(&mut self, path: &str, bytes: Vec<u8>) -> Result<()> {
        let blob = hash_blob(&bytes, &self.repo.zero())?;
        let earlier = self.pending.changes.extract_if(.., |change| change.path == path).next();
        let old = earlier.map_or_else(|| self.files.get(path).cloned(), |change| change.old);
        self.pending.texts.extend(String::from_utf8(bytes).ok().map(|text| (blob.clone(), text)));
        let change = BlobChange { path: path.to_owned(), old, new: Some(blob.clone()) };
        let place = self.pending.changes.partition_point(|other| other.path < change.path);
        self.pending.changes.splice(place..place, (change.old != change.new).then_some(change));
        self.files.insert(path.to_owned(), blob);
        Ok(())
    }

    pub fn severities(&self) -> Result<Severities> {
        let text = self.text(CONFIG_FILE);
        anyhow::ensure!(
            text.is_some() || !self.files.contains_key(CONFIG_FILE),
            "{CONFIG_FILE} is not UTF-8"
        );
        Severities::parse(&text.unwrap_or_default())
    }

    pub fn history(&self) -> Result<History> {
        self.history_since(self.since.as_ref())
    }

    pub(super) fn history_since(&self, since: Option<&Id>) -> Result<History> {
        let log = match (&self.tip, since) {
            (None, _) => ChangeLog::default(),
            (Some(tip), None) => whole_log(&self.repo, tip)?,
            (Some(tip), since) => self.repo.log(tip, since)?,
        };
        let depth = match since {
            Some(_) => Depth::Since,
            None if self.repo.is_shallow() => Depth::Shallow,
            None => Depth::Whole,
        };
        Ok(History::new(self.files.clone(), log.with_uncommitted(&self.pending.changes), depth))
    }

    pub(super) fn names(&self) -> NameSearch<'_> {
        NameSearch {
            repo: &self.repo,
            files: &self.files,
            uncommitted: &self.pending.texts,
            named: &self.named,
        }
    }

    pub(super) fn forge(&self) -> Result<Forge> {
        let urls =
            self.repo.config()?.under("remote.").filter(|(key, _)| key.ends_with(".url")).map(|(_, url)| url);
        let home = |url: &str| {
            let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
            let address = rest.rsplit('@').next().unwrap_or(rest).replacen(':', "/", 1);
            address.trim_end_matches('/').trim_end_matches(".git").to_lowercase()
        };
        let current =
            self.repo.current_branch().map(|branch| branch.trim_start_matches("refs/heads/").to_owned());
        Ok(Forge {
            homes: urls.map(home).collect(),
            branches: ["main", "master", "HEAD"].map(str::to_owned).into_iter().chain(current).collect(),
        })
    }
}
