//! The source of a run: one commit, whole or cut to some paths, read straight from git.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use git2::FileMode;

use super::convert::{id, oid, optional};
use super::objects::{LFS_POINTER_BYTES, TreeEntry, in_scope};
use super::repo::Repo;
use crate::code::source_files::{BASE, EntryKind, SourceFile, SourceFiles, SourceHistory};
use crate::util::id::Id;
use crate::util::text::commas;
use crate::util::tree::BlobChange;

/// How many files and folders a commit may have for it to be cheap to inspect them all.
const SMALL: usize = 200;

pub struct Source {
    pub repo: Repo,
    pub commit: Id,
    pub scope: Vec<String>,
    /// For a branch, the commit that it started from. Its files have the paths `base:…`.
    pub base: Option<Id>,
}

/// The parts of a source whose content is not in its repository.
#[derive(Default)]
pub struct Unreadable {
    pub submodules: Vec<String>,
    pub lfs_files: Vec<String>,
    /// Blobs that the repository lacks, and has no remote to ask for.
    pub missing: Vec<String>,
}

impl Source {
    pub fn whole(repo: Repo, commit: Id) -> Self {
        Self { repo, commit, scope: Vec::new(), base: None }
    }

    /// The commit that a path means, the prefix that says so, and the rest of the path.
    fn side<'p>(&self, path: &'p str) -> (&Id, &'static str, &'p str) {
        let at_base = self.base.as_ref().zip(path.strip_prefix(BASE));
        at_base.map_or((&self.commit, "", path), |(base, rest)| (base, BASE, rest))
    }

    /// How the scope differs from the base; empty if there is none.
    pub fn changes(&self) -> Result<Vec<BlobChange>> {
        let Some(base) = &self.base else { return Ok(Vec::new()) };
        let changes = self.repo.changes_between(base, &self.commit)?;
        Ok(changes.into_iter().filter(|change| self.covers(&change.path)).collect())
    }

    /// Whether the commit has so few files that inspecting every one is cheap.
    pub fn is_small(&self) -> Result<bool> {
        let mut pending = vec![self.repo.inner.find_commit(oid(&self.commit))?.tree_id()];
        let mut seen = 0;
        while let Some(tree) = pending.pop().filter(|_| seen <= SMALL) {
            let tree = self.repo.inner.find_tree(tree)?;
            seen += tree.len();
            let is_folder = |entry: &git2::TreeEntry<'_>| entry.filemode() == i32::from(FileMode::Tree);
            pending.extend(tree.iter().take(SMALL).filter(is_folder).map(|entry| entry.id()));
        }
        Ok(seen <= SMALL)
    }

    /// Finds the files whose content cannot be read. To stay fast it looks only at the paths in
    /// `.gitmodules`, unless `thorough` is set or the repository seems to use LFS.
    pub fn unreadable(&self, thorough: bool) -> Result<Unreadable> {
        let at_root = |name| {
            let blob = self.repo.entry(&self.commit, name).ok().flatten();
            blob.and_then(|blob| self.repo.text(&blob).ok()).unwrap_or_default()
        };
        let has_lfs =
            at_root(".gitattributes").contains("filter=lfs") || self.repo.common_dir().join("lfs").exists();
        let modules = at_root(".gitmodules");
        let modules =
            modules.lines().filter_map(|line| line.split_once('=').filter(|(key, _)| key.trim() == "path"));
        let modules = modules.map(|(_, path)| path.trim().trim_matches('"').to_owned());
        let modules: Vec<_> = modules.filter(|path| self.covers(path)).collect();
        let entries = if thorough || has_lfs {
            self.repo.walk(&self.commit, &self.scope)?
        } else if modules.is_empty() {
            Vec::new()
        } else {
            self.repo.walk(&self.commit, &modules)?
        };
        let mut found = Unreadable::default();
        for entry in &entries {
            let path = entry.path.to_string_lossy().into_owned();
            if entry.is_submodule() {
                found.submodules.push(path);
            } else if self.is_lost(&entry.id)? {
                found.missing.push(path);
            } else if self.repo.size(&entry.id).is_ok_and(|size| size < LFS_POINTER_BYTES)
                && self.repo.content(&entry.id)?.is_none()
            {
                found.lfs_files.push(path);
            }
        }
        Ok(found)
    }

    /// The files of the scope at or under a path, with their blobs.
    pub fn files_under(&self, path: &str) -> Result<Vec<(String, Id)>> {
        let (prefix, entries) = self.walk(path)?;
        let files = entries.into_iter().filter(|entry| !entry.is_submodule());
        Ok(files.map(TreeEntry::named).map(|(path, blob)| (format!("{prefix}{path}"), blob)).collect())
    }

    /// The prefix of a path's side, and the scope's files and submodules at or under it.
    fn walk(&self, path: &str) -> Result<(&'static str, Vec<TreeEntry>)> {
        let (commit, prefix, path) = self.side(path);
        let roots = if path.is_empty() { self.scope.clone() } else { vec![path.to_owned()] };
        let mut entries = self.repo.walk(commit, &roots)?;
        entries.retain(|entry| in_scope(&self.scope, &entry.path));
        Ok((prefix, entries))
    }

    fn is_lost(&self, blob: &Id) -> Result<bool> {
        Ok(!self.repo.contains(blob) && !self.repo.config()?.has_promisor())
    }

    /// Writes the scope into a new folder, as read-only files. A link becomes a file that holds
    /// its target, so that nothing in the checkout leads out of it. Of the base, only the changed files are written.
    pub fn check_out(&self, folder: &Path) -> Result<()> {
        let changed: Vec<_> = self.changes()?.into_iter().map(|change| change.path).collect();
        let mut entries = self.repo.walk(&self.commit, &self.scope)?;
        if let Some(base) = self.base.as_ref().filter(|_| !changed.is_empty()) {
            for entry in self.repo.walk(base, &changed)? {
                entries.push(TreeEntry { path: format!("{BASE}{}", entry.path.display()).into(), ..entry });
            }
        }
        for entry in entries {
            let path = folder.join(&entry.path);
            let write = || -> Result<()> {
                if entry.is_submodule() {
                    return Ok(fs::create_dir_all(&path)?);
                }
                fs::create_dir_all(path.parent().unwrap_or(folder))?;
                // A file without content is skipped. The run recorded it as unreadable when it opened.
                let content = if self.is_lost(&entry.id)? { None } else { self.repo.content(&entry.id)? };
                let Some(content) = content else { return Ok(()) };
                let mut file =
                    fs::OpenOptions::new().write(true).create(true).truncate(true).mode(0o444).open(&path)?;
                Ok(file.write_all(&content)?)
            };
            write().with_context(|| format!("cannot check out {}", path.display()))?;
        }
        Ok(())
    }
}

impl SourceFiles for Source {
    fn covers(&self, path: &str) -> bool {
        in_scope(&self.scope, Path::new(self.side(path).2))
    }

    fn paths_under(&self, path: &str) -> Vec<String> {
        self.files_under(path).unwrap_or_default().into_iter().map(|(path, _)| path).collect()
    }

    fn entries_under(&self, path: &str) -> Vec<String> {
        let (prefix, entries) = self.walk(path).unwrap_or_default();
        entries.into_iter().map(|entry| format!("{prefix}{}", entry.named().0)).collect()
    }

    fn has(&self, path: &str) -> bool {
        let (commit, _, inside) = self.side(path);
        if inside.is_empty() || !self.covers(path) {
            return !self.entries_under(path).is_empty();
        }
        self.repo.tree_entry(commit, inside).is_some()
    }

    fn object_at(&self, path: &str) -> Option<Id> {
        let (commit, _, inside) = self.side(path);
        let entry = self.repo.tree_entry(commit, inside).filter(|_| self.covers(path))?;
        (entry.mode != i32::from(FileMode::Tree)).then_some(entry.id)
    }

    fn kind(&self, path: &str) -> EntryKind {
        let (commit, _, path) = self.side(path);
        self.repo.kind_at(commit, path)
    }

    fn history(&self) -> Option<&dyn SourceHistory> {
        Some(self)
    }

    fn file(&self, path: &str) -> SourceFile {
        let absent = |why: &str| SourceFile::Absent(why.to_owned());
        let (commit, _, path) = self.side(path);
        if !is_inside(path) {
            return absent("is not a path inside the source");
        }
        if !self.covers(path) {
            return absent(&format!("is outside the scope, which is {}", commas(&self.scope)));
        }
        match self.repo.find_entry(commit, path) {
            Err(error) => SourceFile::Unavailable(format!("cannot be looked up: {error:#}")),
            Ok(None) => absent(&format!("does not exist at {}", commit.short())),
            Ok(Some(entry)) if entry.is_submodule() || entry.mode == i32::from(FileMode::Tree) => {
                absent("is a folder, not a file")
            }
            Ok(Some(entry)) => match self.repo.content(&entry.id) {
                Ok(Some(bytes)) => SourceFile::of(&bytes),
                Ok(None) => SourceFile::Unavailable("is in Git LFS, and was not downloaded".to_owned()),
                Err(error) => SourceFile::Unavailable(format!("cannot be read: {error:#}")),
            },
        }
    }
}

impl SourceHistory for Source {
    fn steps(&self) -> Vec<Vec<BlobChange>> {
        self.repo.log(&self.commit, None).unwrap_or_default().steps()
    }

    fn files(&self) -> BTreeMap<String, Id> {
        self.files_at(&self.commit)
    }

    fn files_at(&self, commit: &Id) -> BTreeMap<String, Id> {
        self.repo.listing(commit).unwrap_or_default()
    }

    fn blob_at(&self, commit: &Id, path: &str) -> Option<Id> {
        self.repo.blob_at(commit, path)
    }

    fn object_named(&self, abbreviation: &str) -> Option<Id> {
        self.repo.object(abbreviation)
    }

    fn text_of(&self, blob: &Id) -> Option<String> {
        Some(String::from_utf8_lossy(&self.repo.local_bytes(blob)?).into_owned())
    }
}

fn is_inside(path: &str) -> bool {
    Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}

impl Repo {
    /// Looks up one path without listing its folder.
    fn find_entry(&self, commit: &Id, path: &str) -> Result<Option<TreeEntry>> {
        if path.is_empty() || path.contains('\0') || !is_inside(path) {
            return Ok(None);
        }
        let path: PathBuf = Path::new(path).components().collect();
        let entry = optional(self.root_tree(commit)?.get_path(&path))?;
        Ok(entry.map(|entry| TreeEntry { path, mode: entry.filemode(), id: id(entry.id()) }))
    }

    fn tree_entry(&self, commit: &Id, path: &str) -> Option<TreeEntry> {
        self.find_entry(commit, path).ok()?
    }

    /// The object at a path of a commit, which this clone may lack.
    pub fn blob_at(&self, commit: &Id, path: &str) -> Option<Id> {
        if self.contains(commit) { self.tree_entry(commit, path).map(|entry| entry.id) } else { None }
    }

    pub fn kind_at(&self, commit: &Id, path: &str) -> EntryKind {
        match self.tree_entry(commit, path) {
            Some(entry) if entry.is_submodule() => EntryKind::Submodule,
            Some(entry) if entry.mode == i32::from(FileMode::Link) => EntryKind::Link,
            _ => EntryKind::File,
        }
    }
}
