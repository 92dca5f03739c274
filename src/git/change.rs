//! Between a list of changed files and git's trees, and from there into the user's own history.

use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use git2::build::TreeUpdateBuilder;
use git2::{DiffFile, FileMode};

use super::program::{command_in, output};
use super::{Repo, id, oid};
use crate::id::Id;
use crate::report::change::{File, FileChange};

impl Repo {
    /// How a tree differs from a commit's.
    pub fn change_from(&self, commit: &Id, tree: &Id) -> Result<Vec<FileChange>> {
        let (old, new) = (self.inner.find_commit(oid(commit))?.tree()?, self.inner.find_tree(oid(tree))?);
        let diff = self.inner.diff_tree_to_tree(
            Some(&old),
            Some(&new),
            Some(git2::DiffOptions::new().include_typechange(true)),
        )?;
        let file = |side: DiffFile<'_>| {
            side.exists().then(|| File { mode: format!("{:o}", i32::from(side.mode())), blob: id(side.id()) })
        };
        let change = |delta: git2::DiffDelta<'_>| {
            let path = delta.new_file().path_bytes().unwrap_or_default();
            let path = str::from_utf8(path)
                .with_context(|| format!("the name {} is not UTF-8", String::from_utf8_lossy(path)))?;
            Ok(FileChange { path: path.to_owned(), old: file(delta.old_file()), new: file(delta.new_file()) })
        };
        diff.deltas().map(change).collect()
    }

    /// A commit's tree with a change.
    pub fn tree_with(&self, commit: &Id, change: &[FileChange]) -> Result<Id> {
        let (mut removals, mut additions) = (TreeUpdateBuilder::new(), TreeUpdateBuilder::new());
        for FileChange { path, new, .. } in change {
            match new.as_ref().map(|file| (oid(&file.blob), file.mode.as_str())) {
                None => removals.remove(path),
                Some((blob, "120000")) => additions.upsert(path, blob, FileMode::Link),
                Some((blob, "100755")) => additions.upsert(path, blob, FileMode::BlobExecutable),
                Some((blob, _)) => additions.upsert(path, blob, FileMode::Blob),
            };
        }
        // In two passes, because a file may have become a folder.
        let emptied = removals.create_updated(&self.inner, &self.inner.find_commit(oid(commit))?.tree()?)?;
        Ok(id(additions.create_updated(&self.inner, &self.inner.find_tree(emptied)?)?))
    }

    /// Takes the working tree from one tree towards another, wholly or not at all. The index stays.
    /// With `only_check`, nothing is written.
    pub fn patch(&self, from: &Id, to: &Id, only_check: bool) -> Result<()> {
        let patch = tempfile::NamedTempFile::new()?;
        let diff = [
            "diff-tree",
            "-p",
            "--binary",
            "--no-renames",
            "--no-ext-diff",
            "--no-textconv",
            from.as_str(),
            to.as_str(),
        ];
        std::fs::write(&patch, self.git(diff)?)?;
        let apply = ["apply", "--whitespace=nowarn", "--no-ignore-whitespace"]
            .into_iter()
            .chain(only_check.then_some("--check"));
        self.git(apply.map(Path::new).chain([patch.path()])).map(drop)
    }

    /// Commits a tree as `git commit` would, with the user's hooks and signing, in a worktree
    /// that exists only for that. No ref moves.
    pub fn commit_as_user(&self, parent: &Id, tree: &Id, message: &str) -> Result<Id> {
        let folder = tempfile::TempDir::with_prefix("correx-commit-")?;
        let (path, message_file) = (folder.path().join("tree"), folder.path().join("message"));
        std::fs::write(&message_file, message)?;
        let worktree = |verb: &[&str], last: &[&str]| {
            self.git(
                ["worktree"]
                    .iter()
                    .chain(verb)
                    .map(Path::new)
                    .chain([&*path])
                    .chain(last.iter().map(Path::new)),
            )
        };
        worktree(&["add", "--quiet", "--detach", "--no-checkout"], &[parent.as_str()])?;
        let commit = || {
            output(command_in(&path).args([
                "-c",
                "lfs.skipDownloadErrors=true",
                "read-tree",
                "--reset",
                "-u",
                tree.as_str(),
            ]))?;
            // A relative `core.hooksPath` often names files that are not committed.
            let mut hooks = std::ffi::OsString::from("core.hooksPath=");
            hooks.push(self.hooks_dir()?);
            let mut commit = command_in(&path);
            commit
                .arg("-c")
                .arg(hooks)
                .args(["commit", "--quiet", "--cleanup=whitespace", "--file"])
                .arg(&message_file);
            ensure!(
                commit.stdin(Stdio::inherit()).stdout(std::io::stderr()).status()?.success(),
                "`git commit` failed"
            );
            let head = output(command_in(&path).args(["rev-parse", "HEAD"]))?;
            Id::try_from(String::from_utf8_lossy(&head).trim().to_owned()).map_err(anyhow::Error::msg)
        };
        let committed = commit();
        worktree(&["remove", "--force"], &[])?;
        committed
    }

    pub fn is_branch_name(&self, name: &str) -> bool {
        git2::Branch::name_is_valid(name).unwrap_or(false)
    }
}
