//! Blobs, trees and commits, and the files that Git LFS keeps outside them.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use git2::build::TreeUpdateBuilder;
use git2::{FileMode, MergeFileInput, ObjectType, Oid, Patch};

use super::convert::{format_of, id, oid, optional};
use super::repo::Repo;
use crate::util::id::Id;

/// How many of the last stored blobs stay in memory. Most are reports, which the next jobs read.
const RECENT: usize = 16;
/// A smaller blob is quick to read again, and larger ones would take too much memory.
const RECENT_SIZES: std::ops::Range<usize> = 4 << 10..1 << 20;

/// Above this size, a file with a NUL byte is taken for the binary file that it seems to be.
const LARGEST_FORCED_TEXT: usize = 1 << 18;
const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";
/// The LFS specification keeps every pointer below this size.
pub(super) const LFS_POINTER_BYTES: u64 = 1024;

/// A path, and the blob that it gets or `None` to remove it. A path that ends in `/` gets a tree.
pub type TreeEdit = (String, Option<Id>);

/// The name that these bytes have as a blob, under the same hash function as `like`.
pub fn hash_blob(bytes: &[u8], like: &Id) -> Result<Id> {
    Ok(id(Oid::hash_object_ext(ObjectType::Blob, bytes, format_of(like))?))
}

pub fn diff(path: &str, old: &[u8], new: &[u8]) -> Result<String> {
    // Git calls a file binary for one NUL byte, which a script can hold in a comment and still run.
    let is_media = regex::regex!(r"(?i)\.(?:png|jpe?g|gif|webp|ico|pdf|woff2?|[ot]tf|mp[34]|zip|gz|jar)$");
    let mut options = git2::DiffOptions::new();
    options.force_text(!is_media.is_match(path) && old.len().max(new.len()) <= LARGEST_FORCED_TEXT);
    let path = Some(Path::new(path));
    let patch = Patch::from_buffers(old, path, new, path, Some(&mut options))?.to_buf()?;
    Ok(String::from_utf8_lossy(&patch).replace('\0', "␀"))
}

/// Merges two changes of a text. `None` if they conflict.
pub fn merge(base: &str, ours: &str, theirs: &str) -> Result<Option<String>> {
    // libgit2 would call a text with a NUL in it binary, and refuse even this.
    if ours == base || ours == theirs {
        return Ok(Some(theirs.to_owned()));
    }
    let [base, ours, theirs] = [base, ours, theirs].map(|text| {
        let mut input = MergeFileInput::new();
        input.content(text.as_bytes());
        input
    });
    let merged = git2::merge_file(&base, &ours, &theirs, None)?;
    Ok(merged.is_automergeable().then(|| String::from_utf8_lossy(merged.content()).into_owned()))
}

pub(super) struct TreeEntry {
    pub path: PathBuf,
    pub mode: i32,
    pub id: Id,
}

impl TreeEntry {
    pub fn is_submodule(&self) -> bool {
        self.mode == i32::from(FileMode::Commit)
    }

    /// Its path as text, and its object.
    pub fn named(self) -> (String, Id) {
        (self.path.to_string_lossy().into_owned(), self.id)
    }
}

/// Whether a path is at or under one of `scope`. An empty scope covers everything.
pub fn in_scope(scope: &[String], path: &Path) -> bool {
    scope.is_empty() || scope.iter().any(|root| path.starts_with(root))
}

impl Repo {
    /// The commit that a revision names.
    pub fn resolve(&self, revision: &str) -> Option<Id> {
        Some(id(self.inner.revparse_single(revision).ok()?.peel_to_commit().ok()?.id()))
    }

    pub fn contains(&self, object: &Id) -> bool {
        format_of(object) == self.inner.object_format()
            && self.inner.odb().is_ok_and(|odb| odb.exists(oid(object)))
    }

    pub fn size(&self, blob: &Id) -> Result<u64> {
        Ok(self.inner.odb()?.read_header(oid(blob))?.0 as u64)
    }

    /// The bytes of a blob. A partial clone fetches one that it lacks.
    pub fn bytes(&self, blob: &Id) -> Result<Vec<u8>> {
        if let Some((_, bytes)) = self.recent.borrow().iter().find(|(recent, _)| recent == blob) {
            return Ok(bytes.clone());
        }
        match optional(self.inner.find_blob(oid(blob)))? {
            Some(found) => Ok(found.content().to_vec()),
            None if *blob == hash_blob(b"", blob)? => Ok(Vec::new()),
            None if self.config()?.has_promisor() => self.git(["cat-file", "blob", blob.as_str()]),
            None => anyhow::bail!("the blob {} is missing from the repository", blob.short()),
        }
    }

    /// A file's content; `None` for an LFS file that was never downloaded.
    pub fn content(&self, blob: &Id) -> Result<Option<Vec<u8>>> {
        let bytes = self.bytes(blob)?;
        if !bytes.starts_with(LFS_POINTER) || bytes.len() as u64 >= LFS_POINTER_BYTES {
            return Ok(Some(bytes));
        }
        let hash_in = |line: &str| Id::try_from(line.strip_prefix("oid sha256:")?.to_owned()).ok();
        let Some(hash) = String::from_utf8_lossy(&bytes).lines().find_map(hash_in) else { return Ok(None) };
        let hex = hash.as_str();
        let folder = self.common_dir().join("lfs/objects").join(&hex[..2]).join(&hex[2..4]);
        Ok(std::fs::read(folder.join(hex)).ok())
    }

    pub fn text(&self, blob: &Id) -> Result<String> {
        Ok(String::from_utf8(self.bytes(blob)?)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
    }

    pub fn store(&self, content: impl AsRef<[u8]>) -> Result<Id> {
        let blob = id(self.inner.blob(content.as_ref())?);
        let mut recent = self.recent.borrow_mut();
        if RECENT_SIZES.contains(&content.as_ref().len()) {
            recent.truncate(RECENT - 1);
            recent.push_front((blob.clone(), content.as_ref().to_vec()));
        }
        Ok(blob)
    }

    pub fn parent(&self, commit: &Id) -> Result<Option<Id>> {
        Ok(self.inner.find_commit(oid(commit))?.parent_ids().next().map(id))
    }

    /// The first line of a commit's message.
    pub fn subject(&self, commit: &Id) -> Option<String> {
        Some(String::from_utf8_lossy(self.inner.find_commit(oid(commit)).ok()?.summary_bytes()?).into_owned())
    }

    /// When a commit was made, in seconds since 1970.
    pub fn time(&self, commit: &Id) -> Result<i64> {
        Ok(self.inner.find_commit(oid(commit))?.time().seconds())
    }

    pub fn descends(&self, commit: &Id, ancestor: &Id) -> bool {
        self.inner.graph_descendant_of(oid(commit), oid(ancestor)).unwrap_or(false)
    }

    /// Whether `other` is `commit` or in its history.
    pub fn reaches(&self, commit: &Id, other: &Id) -> bool {
        commit == other || self.descends(commit, other)
    }

    pub fn tree(&self, commit: &Id) -> Result<Id> {
        Ok(id(self.inner.find_commit(oid(commit))?.tree_id()))
    }

    pub(super) fn root_tree(&self, commit: &Id) -> Result<git2::Tree<'_>> {
        Ok(self.inner.find_commit(oid(commit))?.tree()?)
    }

    /// The object at a path of a commit.
    pub fn entry(&self, commit: &Id, path: &str) -> Result<Option<Id>> {
        Ok(optional(self.root_tree(commit)?.get_path(Path::new(path)))?.map(|entry| id(entry.id())))
    }

    /// The files and submodules under some paths. `Tree::walk` would abort at a name that is
    /// not UTF-8. Names that git itself refuses to check out are left out.
    pub(super) fn walk(&self, commit: &Id, scope: &[String]) -> Result<Vec<TreeEntry>> {
        let mut entries = Vec::new();
        let mut pending = vec![(PathBuf::new(), self.inner.find_commit(oid(commit))?.tree_id())];
        while let Some((folder, tree)) = pending.pop() {
            for entry in &self.inner.find_tree(tree)? {
                let name = entry.name_bytes();
                let is_special = matches!(name, b"" | b"." | b"..") || name.eq_ignore_ascii_case(b".git");
                if is_special || name.contains(&b'/') {
                    continue;
                }
                let path = folder.join(OsStr::from_bytes(name));
                let mode = entry.filemode();
                let is_wanted = in_scope(scope, &path);
                if mode != i32::from(FileMode::Tree) {
                    if is_wanted {
                        entries.push(TreeEntry { path, mode, id: id(entry.id()) });
                    }
                } else if is_wanted || scope.iter().any(|root| Path::new(root).starts_with(&path)) {
                    pending.push((path, entry.id()));
                }
            }
        }
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(entries)
    }

    /// Every file of a commit, by its path.
    pub fn files(&self, commit: &Id) -> Result<BTreeMap<String, Id>> {
        let entries = self.walk(commit, &[])?.into_iter();
        Ok(entries.filter(|entry| !entry.is_submodule()).map(TreeEntry::named).collect())
    }

    /// Writes the tree of `base`, or an empty one, with some changes.
    pub fn write_tree(&self, base: Option<&Id>, changes: &[TreeEdit]) -> Result<Id> {
        let base = match base {
            Some(commit) => self.root_tree(commit)?,
            None => self.inner.find_tree(self.inner.treebuilder(None)?.write()?)?,
        };
        let mut update = TreeUpdateBuilder::new();
        for (path, blob) in changes {
            let (path, mode) =
                path.strip_suffix('/').map_or((&**path, FileMode::Blob), |folder| (folder, FileMode::Tree));
            match blob {
                Some(blob) => update.upsert(path, oid(blob), mode),
                None if base.get_path(Path::new(path)).is_ok() => update.remove(path),
                None => continue,
            }?;
        }
        Ok(id(update.create_updated(&self.inner, &base)?))
    }

    /// Writes a commit, and moves no ref.
    pub fn write_commit(&self, tree: &Id, parent: Option<&Id>, message: &str) -> Result<Id> {
        let parent = parent.map(|parent| self.inner.find_commit(oid(parent))).transpose()?;
        let author = self.signature("author")?;
        let committer = self.signature("committer")?;
        let tree = self.inner.find_tree(oid(tree))?;
        let commit = self.inner.commit(None, &author, &committer, message, &tree, parent.as_ref().as_slice());
        Ok(id(commit.context("cannot write a commit")?))
    }

    /// The unified diff between two versions of a file. A side is `None` where it does not exist.
    pub fn diff(&self, path: &str, sides: [Option<&Id>; 2]) -> Result<String> {
        let [old, new] = sides.map(|side| side.map_or(Ok(Vec::new()), |blob| self.bytes(blob)));
        diff(path, &old?, &new?)
    }
}
