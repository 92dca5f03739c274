//! What `apply` is asked, and what it did.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::format::RunId;
use crate::run::store::{Run, obtain_source};
use crate::util::error::advise;
use crate::util::id::Id;
use crate::util::tree::FileChange;

#[derive(Default)]
pub struct ApplyOptions {
    /// Commit on a new branch of this name, and leave the working tree alone.
    pub branch: Option<String>,
    /// Write here instead of over the originals.
    pub output: Option<PathBuf>,
    /// The edits to leave out, such as `E3`.
    pub except: Vec<String>,
}

#[derive(Default)]
pub struct Applied {
    pub paths: Vec<String>,
    /// The evidence files that were written.
    pub evidence: Vec<String>,
    /// The commit on the branch that was asked for.
    pub commit: Option<Id>,
    pub warnings: Vec<String>,
    /// A sentence for each file whose corrections could not be written.
    pub left_out: Vec<String>,
    /// A sentence for each document with results that could not be written, so that only the run has them.
    pub unrecorded: Vec<String>,
}

impl Applied {
    pub fn to(paths: Vec<String>) -> Self {
        Self { paths, ..Self::default() }
    }

    /// Whether something was written, and nothing had to stay behind in the run.
    pub fn is_whole(&self) -> bool {
        let has_written = !self.paths.is_empty() || !self.evidence.is_empty() || self.commit.is_some();
        has_written && self.left_out.is_empty() && self.unrecorded.is_empty()
    }
}

pub fn nothing_to_apply(run: &RunId) -> anyhow::Error {
    let help = format!("`git correx export {run} DIR` writes them out");
    advise(format!("{run} wrote reports, and changed no file"), help)
}

/// One ordinary commit on the source commit, made as the user would make it.
pub fn commit_on_branch(run: &Run<'_>, name: &str, change: &[FileChange], message: &str) -> Result<Applied> {
    let repo = run.repo;
    let source = &obtain_source(run, None)?.commit;
    let branch = format!("refs/heads/{name}");
    let is_ours = name.split('/').next() == Some("correx");
    ensure!(repo.is_branch_name(name) && !is_ours, "`{name}` cannot name the branch");
    ensure!(repo.target(&branch).is_none(), "the branch `{name}` exists; choose another name");
    let message = format!("{}\n\nCorrex-Run: {}\n", message.trim_end(), run.id);
    let commit = repo.commit_as_user(source, &repo.tree_with(source, change)?, &message)?;
    let is_created = repo.swap(&branch, None, &commit)?;
    ensure!(is_created, "the branch `{name}` was just created elsewhere; the commit is {commit}");
    Ok(Applied { commit: Some(commit), ..Applied::default() })
}
