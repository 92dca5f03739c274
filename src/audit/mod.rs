//! What a run's history says to a reader: its rounds, each blocker's life, and each text's versions.

mod comparison;
mod dossier;
mod ledger;
mod stats;
mod trail;
mod versions;
mod why;
pub mod words;

use anyhow::Result;

pub use comparison::{Difference, between_publications, within_run};
pub use dossier::{Dossier, Edits};
pub use ledger::{Disposition, Ledger, Row};
pub use stats::Stats;
pub use trail::{Fate, Life, Moment, Trail};
pub use why::{Explanation, why};

use crate::engine::{Run, choose};
use crate::error::advise;
use crate::git::Repo;
use crate::set::find_publication;

/// The run that a name means: itself, or for a publication the run as it stood then.
pub fn subject<'r>(repo: &'r Repo, name: Option<&str>) -> Result<Run<'r>> {
    let Some(publication) = name.and_then(|name| find_publication(repo, name)) else {
        if let Some(name) = name.filter(|name| name.trim_start_matches("correx/").contains('/')) {
            return Err(advise(
                format!("there is no publication `{name}`"),
                "`git tag -l 'correx/*'` lists them",
            ));
        }
        return choose(repo, name, |run| run.state.published.is_none());
    };
    let mut run = Run::behind(repo, &publication.commit)?.ok_or_else(|| {
        advise(format!("{} was published without its history", publication.tag), "name its run instead")
    })?;
    run.state.published = Some(publication.tag);
    Ok(run)
}
