//! Pushing and fetching, through the user's git, with its credentials and hooks.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use super::Repo;

impl Repo {
    pub fn remotes(&self) -> Result<Vec<String>> {
        let names = self.config()?.under("remote.").filter_map(|(key, _)| key.strip_suffix(".url"));
        Ok(names.map(str::to_owned).collect())
    }

    /// A relative path starts where the user stands, and git's own messages and questions reach them.
    fn transfer(
        &self,
        arguments: &[&str],
        remote: &str,
        refspecs: &[String],
    ) -> Result<std::process::Output> {
        let mut git = Command::new("git");
        git.arg("--git-dir")
            .arg(self.inner.path())
            .args(["-c", "advice.pushUpdateRejected=false"])
            .args(arguments);
        git.args(["--recurse-submodules=no", "--", remote]).args(refspecs);
        git.stdin(Stdio::inherit()).stderr(Stdio::inherit()).output().context("cannot start git")
    }

    /// Pushes all of some refs or none, and forces none. Returns those that the remote has otherwise.
    pub fn push(&self, remote: &str, refspecs: &[String]) -> Result<Vec<String>> {
        let pushed =
            self.transfer(&["push", "--porcelain", "--atomic", "--no-follow-tags"], remote, refspecs)?;
        let report = String::from_utf8_lossy(&pushed.stdout);
        let refused = report.lines().filter_map(|line| line.strip_prefix("!\t")?.split_once('\t'));
        let (behind, others): (Vec<_>, Vec<_>) = refused
            .filter(|(_, why)| !why.contains("atomic"))
            .partition(|(_, why)| why.starts_with("[rejected]"));
        if behind.is_empty() && !pushed.status.success() {
            bail!(
                "`git push` failed{}",
                String::from_iter(others.iter().map(|(refspec, why)| format!(": {refspec} {why}")))
            );
        }
        Ok(behind.iter().filter_map(|(refspec, _)| Some(refspec.split_once(':')?.1.to_owned())).collect())
    }

    /// Returns whether git took every ref. It exits 1 if it kept one of ours instead, and 128 if it failed.
    pub fn fetch(&self, remote: &str, refspecs: &[String]) -> Result<bool> {
        let fetch =
            ["fetch", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-auto-gc", "--refmap="];
        match self.transfer(&fetch, remote, refspecs)?.status.code() {
            Some(code @ (0 | 1)) => Ok(code == 0),
            _ => bail!("`git fetch` failed"),
        }
    }

    /// How many commits lead to one.
    pub fn depth(&self, commit: &crate::id::Id) -> Result<usize> {
        let mut walk = self.inner.revwalk()?;
        walk.push(super::oid(commit))?;
        Ok(walk.count())
    }
}
