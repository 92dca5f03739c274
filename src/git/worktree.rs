//! A run's worktree: a view of its branch that can always be made again.
//!
//! Its four administrative files (see gitrepository-layout) are written here, not by libgit2,
//! whose `worktree add` is neither atomic nor repeatable and records absolute paths that break
//! the user's git once the repository is moved.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::Result;
use git2::Index;

use super::{Repo, hash_blob, oid};
use crate::files;
use crate::id::Id;

pub struct Worktree<'r> {
    repo: &'r Repo,
    branch: String,
    admin_name: String,
    pub path: PathBuf,
}

impl<'r> Worktree<'r> {
    pub fn new(repo: &'r Repo, run: &str, branch: String) -> Self {
        Self {
            repo,
            branch,
            admin_name: format!("correx-{run}"),
            path: repo.common_dir().join("correx/runs").join(run),
        }
    }

    fn admin(&self) -> PathBuf {
        self.repo.common_dir().join("worktrees").join(&self.admin_name)
    }

    fn head(&self) -> String {
        format!("ref: {}\n", self.branch)
    }

    /// Whether the user has the branch checked out elsewhere, where it must not move under them.
    pub fn is_checked_out_elsewhere(&self) -> bool {
        let common = self.repo.common_dir();
        let linked =
            fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten().map(|entry| entry.path());
        let main = Repo::open(&common).is_ok_and(|main| !main.inner.is_bare()).then_some(common);
        let mut others = linked.chain(main).filter(|folder| *folder != self.admin());
        others.any(|folder| fs::read_to_string(folder.join("HEAD")).is_ok_and(|head| head == self.head()))
    }

    /// The tracked files whose content git has never seen. Any other difference from the branch
    /// is what a crash left behind, and nothing is lost by overwriting it.
    pub fn unsaved(&self, tip: &Id) -> Result<Vec<String>> {
        let mut unsaved = Vec::new();
        for path in self.repo.files(tip)?.into_keys() {
            let Ok(bytes) = fs::read(self.path.join(&path)) else { continue };
            if !bytes.is_empty() && !self.repo.contains(&hash_blob(&bytes, tip)?) {
                unsaved.push(path);
            }
        }
        Ok(unsaved)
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
        let stale = |(path, blob): &(String, Id)| {
            fs::read(self.path.join(path)).ok().and_then(|bytes| hash_blob(&bytes, tip).ok()).as_ref()
                != Some(blob)
        };
        self.write(self.repo.files(tip)?.into_iter().filter(stale).collect(), tip)
    }

    /// Follows the branch from one commit to another. A file that someone is editing is left alone.
    pub fn advance(&self, from: &Id, to: &Id) -> Result<()> {
        let (old, mut new) = (self.repo.files(from)?, self.repo.files(to)?);
        let unsaved = self.unsaved(from)?;
        for gone in old.keys().filter(|path| !new.contains_key(*path) && !unsaved.contains(path)) {
            files::remove(&self.path.join(gone))?;
        }
        new.retain(|path, blob| old.get(path) != Some(blob) && !unsaved.contains(path));
        self.write(new, to)
    }

    fn write(&self, changed: BTreeMap<String, Id>, tip: &Id) -> Result<()> {
        for (path, blob) in changed {
            files::write(&self.path.join(path), self.repo.bytes(&blob)?)?;
        }
        // Git may have given the index an extension that libgit2 cannot read, so start afresh.
        let path = self.admin().join("index");
        files::remove(&path)?;
        let mut index = Index::open_ext(&path, self.repo.inner.object_format())?;
        index.read_tree(&self.repo.inner.find_commit(oid(tip))?.tree()?)?;
        Ok(index.write()?)
    }

    pub fn remove(&self) -> Result<()> {
        files::remove(&self.admin())?;
        files::remove(&self.path)
    }
}
