//! `publish` and `export`: an accepted set as a tag, or as a folder.

use std::path::PathBuf;

use anyhow::Result;

use super::{Exit, repository};
use crate::cli::audit::refuse_missing_publication;
use crate::cli::output::{self, Output};
use crate::driver::publication;
use crate::format::{MANIFEST, RunId};
use crate::git::hash_blob;
use crate::run::store::{Run, Set, Writer, choose, find_publication, save_files};
use crate::util::tree::FileChange;

/// Tag a run's accepted set as correx/NAME/vN
#[derive(clap::Args)]
pub struct PublishArgs {
    /// The run [default: the only one that is accepted and not published]
    run: Option<String>,
    /// The name of the publication [default: the one it had, that of the set it refreshes, or the run's]
    #[arg(long)]
    name: Option<String>,
    /// Leave the run's drafts, verdicts and answers out of the tag's history
    #[arg(long)]
    no_history: bool,
    /// Do not sign, even if tag.gpgSign or commit.gpgSign asks for it
    #[arg(long)]
    no_sign: bool,
}

impl PublishArgs {
    pub fn run(self, output: Output) -> Result<Exit> {
        let repo = repository()?;
        let is_due = |run: &Run<'_>| run.state.is_accepted() && !publication::is_published(run);
        let mut writer = Writer::lock(choose(&repo, self.run.as_deref(), is_due)?)?;
        if let Some(objection) = publication::objection(&writer)?.or(writer.refuse_unsaved_edits().err()) {
            return Ok(Exit::refusal(objection.context("nothing is published"), output));
        }
        writer.repair()?;
        let name = self.name.unwrap_or_else(|| publication::set_name(&writer).to_owned());
        let publication = publication::publish(&mut writer, &name, !self.no_history, !self.no_sign)?;
        let tag = &publication.tag;
        output.show(&publication, || output::say(tag))?;
        if !self.no_history {
            output::note(
                "pushing this tag also shares the run's drafts, verdicts and answers; --no-history leaves them out",
            );
        }
        output::hint(format!(
            "`git correx check {tag}` proves it; `git correx export {tag} DIR` writes it out"
        ));
        Ok(Exit::Done)
    }
}

/// Write a publication, or a run's accepted set, into a folder
#[derive(clap::Args)]
pub struct ExportArgs {
    /// A run, or a publication such as correx/NAME/v1
    #[arg(value_name = "RUN|TAG")]
    set: String,
    /// The folder. Only an earlier export's unmodified files are replaced
    dir: PathBuf,
}

impl ExportArgs {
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
        let is_plain = |change: &FileChange| change.new.as_ref().is_some_and(|file| file.mode == "100644");
        if !set.manifest()?.change.iter().all(is_plain) {
            output::warn(
                "a folder of files does not show this change's deletions, links or modes; `git correx apply --branch` does",
            );
        }
        let earlier = std::fs::read(self.dir.join(MANIFEST)).ok();
        let files = publication::export(&set, &self.dir)?;
        let dir = self.dir.to_string_lossy();
        // No check can tell every edit of a manifest, so one that git lacks is kept.
        let is_lost = |bytes: &Vec<u8>| {
            files.contains(&MANIFEST)
                && !hash_blob(bytes, &repo.zero()).is_ok_and(|blob| repo.contains(&blob))
        };
        set.files.get(MANIFEST).map(|bytes| repo.store(bytes)).transpose()?;
        let lost =
            earlier.filter(is_lost).map(|bytes| (MANIFEST.to_owned(), bytes)).into_iter().collect::<Vec<_>>();
        let subject = "A manifest that an export wrote over";
        if let Some(name) = save_files(&repo, &RunId::new("export"), lost, subject)? {
            output::warn(format!(
                "the manifest that was there may have been edited; `git show {name}` still shows it"
            ));
        }
        output::written(&dir, &files, output)?;
        Ok(Exit::Done)
    }
}
