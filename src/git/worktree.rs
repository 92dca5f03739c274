//! A run's worktree: a view of its branch that can always be made again.
//!
//! Its four administrative files (see gitrepository-layout) are written here, not by libgit2,
//! whose `worktree add` is neither atomic nor repeatable and records absolute paths that break
//! the user's git once the repository is moved.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use git2::{Index, Repository};

use super::convert::id;
use super::objects::hash_blob;
use super::repo::Repo;
use crate::util::files;
use crate::util::id::Id;

pub struct Worktree<'r> {
    repo: &'r Repo,
    branch: String,
    admin_name: String,
    pub path: PathBuf,
}

impl<'r> Worktree<'r> {
    pub fn new(repo: &'r Repo, run: &str, branch: String) -> Self {
        let path = repo.common_dir().join("correx/runs").join(run);
        Self { repo, branch, admin_name: format!("correx-{run}"), path }
    }

    fn admin(&self) -> PathBuf {
        self.repo.common_dir().join("worktrees").join(&self.admin_name)
    }

    fn has_reftable(&self) -> bool {
        self.repo.common_dir().join("reftable").is_dir()
    }

    /// The content of the file `HEAD`. Beside a reftable, which has the real one, it only marks a git directory.
    fn head(&self) -> String {
        format!("ref: {}\n", if self.has_reftable() { "refs/heads/.invalid" } else { &self.branch })
    }

    fn is_head_of(&self, git_dir: &Path) -> bool {
        let Ok(repo) = Repository::open(git_dir) else { return false };
        repo.find_reference("HEAD")
            .is_ok_and(|head| head.symbolic_target_bytes() == Some(self.branch.as_bytes()))
    }

    /// Whether the user has the branch checked out elsewhere, where it must not move under them.
    pub fn is_checked_out_elsewhere(&self) -> bool {
        let common = self.repo.common_dir();
        let linked =
            fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten().map(|entry| entry.path());
        let main = Repo::open(&common).is_ok_and(|main| !main.inner.is_bare()).then_some(common);
        let mut others = linked.chain(main).filter(|folder| *folder != self.admin());
        others.any(|folder| self.is_head_of(&folder))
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

    /// Whether a file holds someone's edits. An empty file, or an earlier version from the branch, does not:
    /// a crash can leave those behind.
    fn is_unsaved(&self, tip: &Id, path: &str) -> bool {
        let bytes = fs::read(self.path.join(path)).ok().filter(|bytes| !bytes.is_empty());
        let Some(blob) = bytes.and_then(|bytes| hash_blob(&bytes, tip).ok()) else { return false };
        self.is_new(tip, path, &blob)
    }

    /// The paths at which the index holds something that the branch never had.
    pub fn staged(&self, tip: &Id) -> Vec<String> {
        let index = Index::open_ext(&self.admin().join("index"), self.repo.inner.object_format());
        let entries = index.iter().flat_map(Index::iter);
        let entries = entries.map(|entry| (String::from_utf8_lossy(&entry.path).into_owned(), id(entry.id)));
        entries.filter(|(path, blob)| self.is_new(tip, path, blob)).map(|(path, _)| path).collect()
    }

    /// Whether no commit of the branch has this blob at this path.
    fn is_new(&self, tip: &Id, path: &str, blob: &Id) -> bool {
        let mut history = std::iter::successors(Some(tip.clone()), |commit| self.repo.parent(commit).ok()?);
        !history.any(|commit| self.repo.entry(&commit, path).is_ok_and(|entry| entry.as_ref() == Some(blob)))
    }

    /// Makes the worktree, or mends it after a crash, a deletion, a move or a copy.
    pub fn repair(&self, tip: &Id) -> Result<()> {
        let admin = self.admin();
        let link = self.path.join(".git");
        let wanted = [
            (admin.join("HEAD"), self.head().into_bytes()),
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
        if self.has_reftable() && !self.is_head_of(&admin) {
            // A worktree's own table holds little but its `HEAD`, and a crash may have left it locked.
            files::remove(&admin.join("reftable"))?;
            files::write(&admin.join("reftable/tables.list"), "")?;
            let own = Repository::open(&admin)?;
            // Otherwise this would move the user's `HEAD`.
            ensure!(own.is_worktree(), "{} is no worktree", admin.display());
            own.reference_symbolic("HEAD", &self.branch, true, "correx")?;
        }
        let stale = |(path, blob): &(String, Id)| {
            fs::read(self.path.join(path)).ok().and_then(|bytes| hash_blob(&bytes, tip).ok()).as_ref()
                != Some(blob)
        };
        self.write(self.repo.files(tip)?.into_iter().filter(stale).collect(), tip)
    }

    /// Updates the files from one commit of the branch to another. A file with unsaved edits is left alone.
    pub fn advance(&self, from: &Id, to: &Id) -> Result<()> {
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
        Ok(index.write()?)
    }

    pub fn remove(&self) -> Result<()> {
        files::remove(&self.admin())?;
        files::remove(&self.path)
    }
}
