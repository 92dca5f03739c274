//! A run's worktree: a view of its history that can always be made again.
//!
//! Its `HEAD` is detached, because `git fsck` and `git branch` fail on one that points outside `refs/heads`.
//!
//! Its four administrative files (see gitrepository-layout) are written here, not by libgit2,
//! whose `worktree add` is neither atomic nor repeatable and records absolute paths that break
//! the user's git once the repository is moved.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use git2::{Index, Repository};

use super::convert::{id, oid};
use super::objects::hash_blob;
use super::repo::Repo;
use crate::util::files;
use crate::util::id::Id;

/// Where the worktrees are, in the common git directory.
const FOLDER: &str = "correx/runs";

pub struct Worktree<'r> {
    repo: &'r Repo,
    admin_name: String,
    pub path: PathBuf,
}

impl<'r> Worktree<'r> {
    pub fn new(repo: &'r Repo, run: &str) -> Self {
        Self { repo, admin_name: format!("correx-{run}"), path: repo.common_dir().join(FOLDER).join(run) }
    }

    /// The name of the run whose worktree `repo` was opened in.
    pub fn enclosing(repo: &Repo) -> Option<String> {
        let root = repo.work_dir()?.canonicalize().ok()?;
        let name = root.strip_prefix(repo.common_dir().join(FOLDER).canonicalize().ok()?).ok()?;
        Some(name.to_str()?.to_owned())
    }

    fn admin(&self) -> PathBuf {
        self.repo.common_dir().join("worktrees").join(&self.admin_name)
    }

    fn has_reftable(&self) -> bool {
        self.repo.common_dir().join("reftable").is_dir()
    }

    /// The commit that it has checked out, unless that is on a branch.
    pub fn head(&self) -> Option<Id> {
        if self.has_reftable() {
            return Some(id(Repository::open(self.admin()).ok()?.find_reference("HEAD").ok()?.target()?));
        }
        let head = fs::read_to_string(self.admin().join("HEAD")).ok()?;
        Id::try_from(head.trim_end().to_owned()).ok().filter(|head| self.repo.contains(head))
    }

    /// A commit that someone made here and that `tip` lacks. Only `HEAD` keeps it.
    pub fn stray_commit(&self, tip: &Id) -> Option<Id> {
        self.head().filter(|head| !self.repo.reaches(tip, head))
    }

    /// Points its `HEAD`, if it has one, at a commit, unless that would lose a stray commit.
    pub fn detach(&self, commit: &Id) -> Result<()> {
        let admin = self.admin();
        if !admin.exists() || self.head().is_some_and(|head| !self.repo.descends(commit, &head)) {
            return Ok(());
        }
        if !self.has_reftable() {
            return files::write(&admin.join("HEAD"), format!("{commit}\n"));
        }
        let own = Repository::open(&admin)?;
        // Otherwise this would move the user's `HEAD`.
        ensure!(own.is_worktree(), "{} is no worktree", admin.display());
        // libgit2 looks for `HEAD` whenever it writes a direct ref, so a new table needs a symbolic one first.
        if own.find_reference("HEAD").is_err() {
            own.reference_symbolic("HEAD", "refs/heads/unborn", true, "correx")?;
        }
        own.reference("HEAD", oid(commit), true, "correx")?;
        Ok(())
    }

    /// Whether the user has a branch checked out anywhere but here.
    pub fn is_checked_out_elsewhere(&self, branch: &str) -> bool {
        let common = self.repo.common_dir();
        let linked =
            fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten().map(|entry| entry.path());
        let main = Repo::open(&common).is_ok_and(|main| !main.inner.is_bare()).then_some(common);
        let mut others = linked.chain(main).filter(|folder| *folder != self.admin());
        others.any(|folder| {
            let Ok(repo) = Repository::open(folder) else { return false };
            repo.find_reference("HEAD")
                .is_ok_and(|head| head.symbolic_target_bytes() == Some(branch.as_bytes()))
        })
    }

    /// The tracked files, and those of `untracked`, that hold someone's uncommitted work.
    pub fn unsaved(&self, tip: &Id, untracked: impl IntoIterator<Item = String>) -> Result<Vec<String>> {
        let paths: BTreeSet<_> = self.repo.files(tip)?.into_keys().chain(untracked).collect();
        Ok(paths.into_iter().filter(|path| self.is_unsaved(tip, path)).collect())
    }

    /// The paths of all the files in it.
    pub fn entries(&self) -> impl Iterator<Item = String> {
        let entries =
            walkdir::WalkDir::new(&self.path).into_iter().filter_entry(|entry| entry.file_name() != ".git");
        let files = entries.flatten().filter(|entry| entry.file_type().is_file());
        // A crash may have left a file of ours half written.
        let files = files.filter(|file| !file.file_name().as_bytes().starts_with(b".correx-"));
        files.filter_map(|file| {
            Some(file.path().strip_prefix(&self.path).ok()?.to_string_lossy().into_owned())
        })
    }

    /// Whether a file holds someone's edits. An empty file, or an earlier version from the run, does not:
    /// a crash can leave those behind.
    fn is_unsaved(&self, tip: &Id, path: &str) -> bool {
        let bytes = fs::read(self.path.join(path)).ok().filter(|bytes| !bytes.is_empty());
        let Some(blob) = bytes.and_then(|bytes| hash_blob(&bytes, tip).ok()) else { return false };
        self.is_new(tip, path, &blob)
    }

    /// The paths at which the index holds something that the run never had.
    pub fn staged(&self, tip: &Id) -> Vec<String> {
        let index = Index::open_ext(&self.admin().join("index"), self.repo.inner.object_format());
        let entries = index.iter().flat_map(Index::iter);
        let entries = entries.map(|entry| (String::from_utf8_lossy(&entry.path).into_owned(), id(entry.id)));
        entries.filter(|(path, blob)| self.is_new(tip, path, blob)).map(|(path, _)| path).collect()
    }

    /// Whether no commit of the run has this blob at this path.
    fn is_new(&self, tip: &Id, path: &str, blob: &Id) -> bool {
        let mut history = std::iter::successors(Some(tip.clone()), |commit| self.repo.parent(commit).ok()?);
        !history.any(|commit| self.repo.entry(&commit, path).is_ok_and(|entry| entry.as_ref() == Some(blob)))
    }

    /// Makes the worktree, or mends it after a crash, a deletion, a move or a copy.
    pub fn repair(&self, tip: &Id) -> Result<()> {
        let admin = self.admin();
        let link = self.path.join(".git");
        if !admin.join("HEAD").exists() {
            // Beside a reftable, which has the real `HEAD`, this file only marks a git directory.
            let head = if self.has_reftable() { "ref: refs/heads/.invalid" } else { tip.as_str() };
            files::write(&admin.join("HEAD"), format!("{head}\n"))?;
        }
        let wanted = [
            // Only its `HEAD` keeps a commit that was made in it, so git must not prune or remove it.
            (admin.join("locked"), b"it belongs to a run; use `git correx rm`\n".to_vec()),
            (admin.join("commondir"), b"../..\n".to_vec()),
            (link.clone(), format!("gitdir: ../../../worktrees/{}\n", self.admin_name).into_bytes()),
            // Git sees the worktree once this one exists, so it comes last.
            (admin.join("gitdir"), [link.as_os_str().as_bytes(), b"\n"].concat()),
        ];
        for (path, content) in wanted {
            if fs::read(&path).ok().as_ref() != Some(&content) {
                files::write(&path, content)?;
            }
        }
        files::remove(&admin.join("index.lock"))?;
        if self.has_reftable() {
            files::remove(&admin.join("reftable/tables.list.lock"))?;
            if !admin.join("reftable/tables.list").exists() {
                files::write(&admin.join("reftable/tables.list"), "")?;
            }
        }
        let stale = |(path, blob): &(String, Id)| {
            fs::read(self.path.join(path)).ok().and_then(|bytes| hash_blob(&bytes, tip).ok()).as_ref()
                != Some(blob)
        };
        self.write(self.repo.files(tip)?.into_iter().filter(stale).collect(), tip)
    }

    /// Updates the files from one commit of the run to another. A file with unsaved edits is left alone, and
    /// so is a worktree with a stray commit.
    pub fn advance(&self, from: &Id, to: &Id) -> Result<()> {
        if self.stray_commit(to).is_some() {
            return Ok(());
        }
        let old = self.repo.files(from)?;
        let mut new = self.repo.files(to)?;
        for gone in old.keys().filter(|path| !new.contains_key(*path) && !self.is_unsaved(from, path)) {
            files::remove(&self.path.join(gone))?;
        }
        new.retain(|path, blob| old.get(path) != Some(blob) && !self.is_unsaved(from, path));
        self.write(new, to)
    }

    fn write(&self, changed: BTreeMap<String, Id>, tip: &Id) -> Result<()> {
        for (path, blob) in changed {
            let path = self.path.join(path);
            // A folder that a change has made into a file is empty by now.
            if path.is_dir() {
                files::remove(&path)?;
            }
            files::write(&path, self.repo.bytes(&blob)?)?;
        }
        // Git may have given the index an extension that libgit2 cannot read, so start afresh.
        let path = self.admin().join("index");
        files::remove(&path)?;
        let mut index = Index::open_ext(&path, self.repo.inner.object_format())?;
        index.read_tree(&self.repo.root_tree(tip)?)?;
        index.write()?;
        self.detach(tip)
    }

    pub fn remove(&self) -> Result<()> {
        files::remove(&self.admin())?;
        files::remove(&self.path)
    }
}
