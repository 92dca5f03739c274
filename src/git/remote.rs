//! Pushing and fetching, through the user's git, with its credentials and hooks.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, bail, ensure};

use super::convert::oid;
use super::repo::Repo;
use crate::util::id::Id;

const NO_SUBMODULES: &str = "--recurse-submodules=no";

impl Repo {
    pub fn remotes(&self) -> Result<Vec<String>> {
        let names = self.config()?.under("remote.").filter_map(|(key, _)| key.strip_suffix(".url"));
        Ok(names.map(str::to_owned).collect())
    }

    /// Talks to a remote on the user's terminal, so that git can ask for a password.
    fn transfer(&self, arguments: &[&str], remote: &str, refspecs: &[String]) -> Result<Output> {
        let mut git = Command::new("git");
        git.arg("--git-dir").arg(self.inner.path()).args(["-c", "advice.pushUpdateRejected=false"]);
        // Otherwise git takes the current folder for the work tree, and misses a relative `core.hooksPath`.
        if let Some(root) = self.work_dir() {
            git.arg("--work-tree").arg(root).current_dir(root);
        }
        // A path that the user typed starts at the current folder.
        let is_path = Path::new(remote).exists() && !self.remotes()?.iter().any(|name| name == remote);
        let remote = if is_path { std::path::absolute(remote)? } else { remote.into() };
        git.args(arguments).arg("--").arg(remote).args(refspecs);
        // Tells our pre-push hook that the user has named what leaves.
        git.env("GIT_CORREX_PUSH", "1");
        git.stdin(Stdio::inherit()).stderr(Stdio::inherit()).output().context("cannot start git")
    }

    /// The refs of a remote that match any of some patterns, with their objects.
    pub fn remote_refs(&self, remote: &str, patterns: &[String]) -> Result<BTreeMap<String, Id>> {
        let listed = self.transfer(&["ls-remote", "--refs"], remote, patterns)?;
        ensure!(listed.status.success(), "`git ls-remote` failed");
        let listing = String::from_utf8_lossy(&listed.stdout);
        let lines = listing.lines().filter_map(|line| line.split_once('\t'));
        Ok(lines
            .filter_map(|(object, name)| Some((name.to_owned(), object.to_owned().try_into().ok()?)))
            .collect())
    }

    /// Deletes a remote's ref if it is still at `expected`. Returns whether it did.
    pub fn delete_remote_ref(&self, remote: &str, name: &str, expected: &Id) -> Result<bool> {
        let lease = format!("--force-with-lease={name}:{expected}");
        let push = ["push", "--quiet", "--no-follow-tags", NO_SUBMODULES, &lease];
        Ok(self.transfer(&push, remote, &[format!(":{name}")])?.status.success())
    }

    /// Pushes atomically and without force. Returns the refs that were rejected because the remote's differ.
    pub fn push(&self, remote: &str, refspecs: &[String]) -> Result<Vec<String>> {
        let pushed = self.transfer(
            &["push", "--porcelain", "--atomic", "--no-follow-tags", NO_SUBMODULES],
            remote,
            refspecs,
        )?;
        let report = String::from_utf8_lossy(&pushed.stdout);
        let refused = report.lines().filter_map(|line| line.strip_prefix("!\t")?.split_once('\t'));
        let (behind, others): (Vec<_>, Vec<_>) = refused
            .filter(|(_, why)| !why.contains("atomic"))
            .partition(|(_, why)| why.starts_with("[rejected]"));
        if behind.is_empty() && !pushed.status.success() {
            let reasons = others.iter().map(|(refspec, why)| format!(": {refspec} {why}"));
            bail!("`git push` failed{}", reasons.collect::<String>());
        }
        Ok(behind.iter().filter_map(|(refspec, _)| Some(refspec.split_once(':')?.1.to_owned())).collect())
    }

    /// Returns whether every ref was updated. Git exits 1 if it refused to overwrite a local ref, and 128 if
    /// it failed.
    pub fn fetch(&self, remote: &str, refspecs: &[String]) -> Result<bool> {
        let fetch = [
            "fetch",
            "--no-tags",
            "--no-prune",
            "--no-write-fetch-head",
            "--no-auto-gc",
            "--refmap=",
            NO_SUBMODULES,
        ];
        match self.transfer(&fetch, remote, refspecs)?.status.code() {
            Some(code @ (0 | 1)) => Ok(code == 0),
            _ => bail!("`git fetch` failed"),
        }
    }

    /// The number of commits in a commit's history, itself included.
    pub fn depth(&self, commit: &Id) -> Result<usize> {
        let mut walk = self.inner.revwalk()?;
        walk.push(oid(commit))?;
        Ok(walk.count())
    }
}
