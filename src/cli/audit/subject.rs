//! Which run a reader means.

use anyhow::Result;

use crate::git::Repo;
use crate::run::store::{Run, choose, find_publication};
use crate::util::error::advise;

/// The run that a name means: itself, or for a publication the run as it stood then.
pub fn subject<'r>(repo: &'r Repo, name: Option<&str>) -> Result<Run<'r>> {
    let Some(publication) = name.and_then(|name| find_publication(repo, name)) else {
        name.map(refuse_missing_publication).transpose()?;
        return choose(repo, name, |run| run.state.published.is_none());
    };
    let mut run = Run::behind(repo, &publication.commit)?.ok_or_else(|| {
        advise(format!("{} was published without its history", publication.tag), "name its run instead")
    })?;
    run.state.published = Some(publication.tag);
    Ok(run)
}

/// For a name that no publication has: fails if it is shaped like a publication's, and so cannot be a run's.
pub fn refuse_missing_publication(name: &str) -> Result<()> {
    if name.trim_start_matches("correx/").contains('/') {
        return Err(advise(
            format!("there is no publication `{name}`"),
            "`git tag -l 'correx/*'` lists them",
        ));
    }
    Ok(())
}
