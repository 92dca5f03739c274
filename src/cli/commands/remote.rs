//! The arguments that `push` and `fetch` share.

use std::path::Path;

use anyhow::Result;

use crate::format::RunId;
use crate::git::Repo;
use crate::run::store::run_ids;
use crate::util::error::advise;

pub const TAG_IS_TAKEN: &str = "publish your set under another --name, and delete your tag with `git tag -d`";

#[derive(clap::Args)]
pub struct Targets {
    /// A remote, by its name, path or URL [default: origin], and runs or publications
    #[arg(value_name = "[REMOTE] RUN|TAG")]
    names: Vec<String>,
}

impl Targets {
    /// The remote may stand anywhere among the names.
    pub fn split(mut self, repo: &Repo) -> Result<(String, Vec<String>)> {
        let (remotes, runs) = (repo.remotes()?, run_ids(repo)?);
        let is_repository = |name: &str| ["HEAD", ".git"].iter().any(|it| Path::new(name).join(it).exists());
        let is_remote = |name: &String| {
            remotes.contains(name)
                || name.contains(':')
                || name.starts_with(['/', '.'])
                || (!runs.contains(&RunId::new(name)) && is_repository(name))
        };
        let named = self.names.iter().position(is_remote).map(|at| self.names.remove(at));
        let default = remotes.iter().find(|name| *name == "origin" || remotes.len() == 1).cloned();
        let remote = named
            .or(default)
            .ok_or_else(|| advise("there is no remote to use", "name one, or give its path or URL"))?;
        Ok((remote, self.names))
    }
}
