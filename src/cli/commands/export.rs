use std::path::PathBuf;

use anyhow::Result;

use super::{Exit, repository};
use crate::cli::audit::refuse_missing_publication;
use crate::cli::output::{self, Output};
use crate::driver::publication;
use crate::format::{MANIFEST, RunId};
use crate::git::hash_blob;
use crate::run::store::{Set, choose, find_publication, save_files};

/// Write a publication, or a run's accepted set, into a folder
#[derive(clap::Args)]
pub struct Args {
    /// A run, or a publication such as correx/NAME/v1
    #[arg(value_name = "RUN|TAG")]
    set: String,
    /// The folder. Only an earlier export's unmodified files are replaced
    dir: PathBuf,
}

impl Args {
    pub fn run(self, output: Output) -> Result<Exit> {
        let repo = repository()?;
        let set = if let Some(publication) = find_publication(&repo, &self.set) {
            Set::at(&repo, &publication.commit)?
        } else {
            refuse_missing_publication(&self.set)?;
            let run = choose(&repo, Some(&self.set), |_| true)?;
            if let Some(objection) = publication::objection(&run)? {
                return Ok(Exit::refusal(objection.context("nothing is exported"), output));
            }

            publication::accepted_set(&run, publication::set_name(&run))?
        };
        let is_plain =
            |it: &crate::util::tree::FileChange| it.new.as_ref().is_some_and(|file| file.mode == "100644");
        if !set.manifest()?.change.iter().all(is_plain) {
            output::warn(
                "a folder of files does not show this change's deletions, links or modes; `git correx apply --branch` does",
            );
        }
        let earlier = std::fs::read(self.dir.join(MANIFEST)).ok();
        let (files, dir) = (publication::export(&set, &self.dir)?, self.dir.to_string_lossy());
        // No check can tell every edit of a manifest, so one that git lacks is kept.
        let is_lost = |bytes: &Vec<u8>| {
            files.contains(&MANIFEST) && !hash_blob(bytes, &repo.zero()).is_ok_and(|it| repo.contains(&it))
        };
        set.files.get(MANIFEST).map(|bytes| repo.store(bytes)).transpose()?;
        let lost = Vec::from_iter(earlier.filter(is_lost).map(|bytes| (MANIFEST.to_owned(), bytes)));
        if let Some(name) =
            save_files(&repo, &RunId::new("export"), lost, "A manifest that an export wrote over")?
        {
            output::warn(format!(
                "the manifest that was there may have been edited; `git show {name}` still shows it"
            ));
        }
        output::written(&dir, &files, output)?;
        Ok(Exit::Done)
    }
}
