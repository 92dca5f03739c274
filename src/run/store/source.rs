//! Finding the commit that a run or a set is pinned to.

use anyhow::Result;

use super::run::Run;
use crate::format::{Pin, RunSpec};
use crate::git::{Origin, Repo, Source};
use crate::util::error::advise;

/// The source, from the first repository at hand that has its commit: the one that the user has
/// `given`, the one that the pin names, or `home`. Never uses the network.
pub fn find_source(pin: &Pin, scope: &[String], home: Option<&Repo>, given: Option<&str>) -> Option<Source> {
    let at_hand = |name: &str| Origin::parse(name).at_hand();
    let recorded = pin.repository.as_deref().into_iter().filter_map(at_hand).map(Repo::distrusted);
    let named = given.into_iter().filter_map(at_hand).chain(recorded);
    let mut candidates = named.chain(home.into_iter().filter_map(|home| home.reopen().ok()));
    let repo = candidates.find(|repo| repo.contains(&pin.commit))?;
    Some(Source { repo, commit: pin.commit.clone(), scope: scope.to_vec(), base: pin.base.clone() })
}

/// A run's source, fetched again if it came from a URL and is no longer at hand.
pub fn obtain_source(run: &Run<'_>, given: Option<&str>) -> Result<Source> {
    let RunSpec { source: pin, scope, .. } = &run.spec;
    let find = || find_source(pin, scope, Some(run.repo), given);
    if let Some(source) = find() {
        return Ok(source);
    }
    // Someone else's run may name any URL, and for other schemes git would start a program.
    let is_harmless = |url: &&str| ["https://", "http://", "file://"].iter().any(|it| url.starts_with(it));
    if let Some(remote @ Origin::Url(_)) =
        given.or(pin.repository.as_deref().filter(is_harmless)).map(Origin::parse)
    {
        remote.obtain()?;
    }
    find().ok_or_else(|| {
        let place = given.or(pin.repository.as_deref()).unwrap_or("this repository");
        let help = format!("fetch it, or say where it is: `git correx resume {} --source REPO`", run.id);
        advise(format!("the source commit {} is not in {place}", pin.commit), help)
    })
}
