//! Which refs carry a run or a publication to another clone.

use anyhow::Result;
use serde::Serialize;

use crate::artifact::{Artifacts, Flags};
use crate::format::{Pin, RunId};
use crate::git::Repo;
use crate::run::store::{Run, Set, branch, choose, find_publication, publication_source_ref};
use crate::util::error::advise;
use crate::util::text::{count, is_plain_name};

/// One ref that leaves, and what it shows to whoever can read the remote.
#[derive(Serialize)]
pub struct OutgoingRef {
    #[serde(rename = "ref")]
    pub name: String,
    pub holds: String,
    /// What is pushed: a tag or a commit's ID, as this clone may have no ref called `name`.
    #[serde(skip)]
    object: String,
    /// The publication of a run, which does not go with it.
    #[serde(skip)]
    pub publication: Option<String>,
}

impl OutgoingRef {
    pub fn refspec(&self) -> String {
        format!("{}:{}", self.object, self.name)
    }
}

pub fn outgoing(repo: &Repo, name: Option<&str>, with_source: bool) -> Result<Vec<OutgoingRef>> {
    let history = |run: &Run<'_>| {
        let has_files = Artifacts::capabilities(&run.workflow).takes(Flags::Apply);
        let files = if has_files { ", with the whole of each file that it corrects" } else { "" };
        let commits = count(run.entries.len(), "commit");
        format!("{commits}: its request, drafts, quotations, verdicts and answers{files}")
    };
    let (own, source) = match name.and_then(|name| find_publication(repo, name)) {
        Some(publication) => {
            let behind = Run::behind(repo, &publication.commit)?
                .map(|run| format!(", and its run's {}", history(&run)));
            let holds = format!("the accepted set{}", behind.unwrap_or_default());
            let name = format!("refs/tags/{}", publication.tag);
            let source = Set::at(repo, &publication.commit)?.manifest()?.source;
            (OutgoingRef { object: name.clone(), name, holds, publication: None }, source)
        }
        None => {
            let run = choose(repo, name, |_| true)?;
            let own = OutgoingRef {
                name: branch(&run.id),
                holds: history(&run),
                object: run.tip.to_string(),
                publication: run.state.published.clone(),
            };
            (own, run.spec.source.clone())
        }
    };
    Ok(if with_source { vec![own, source_ref(repo, &source)?] } else { vec![own] })
}

fn source_ref(repo: &Repo, Pin { commit, repository, .. }: &Pin) -> Result<OutgoingRef> {
    if !repo.contains(commit) {
        let place = repository.as_deref().unwrap_or("another clone");
        let cause = format!("the source commit {} is in {place}, not here", commit.short());
        return Err(advise(cause, "push without --with-source"));
    }
    let commits = count(repo.depth(commit)?, "commit");
    let holds = format!("the source at {}, with its history of {commits}", commit.short());
    let name = publication_source_ref(commit);
    Ok(OutgoingRef { name, holds, object: commit.to_string(), publication: None })
}

/// Fetches some runs and publications, or all, with their sources where the remote has those.
/// Returns whether git took every ref.
pub fn fetch(repo: &Repo, remote: &str, names: &[String]) -> Result<bool> {
    // Each path or URL gets its own tracking branches, so that runs of one name from two places do not collide.
    let is_named = repo.remotes()?.iter().any(|name| name == remote);
    let hashed = format!("fetched-{}", &crate::util::home::sha256(remote.as_bytes())[..8]);
    let tracking = if is_named { remote } else { &hashed };
    let of_run = |run: &str| format!("+{}:refs/remotes/{tracking}/correx/{run}", branch(&RunId::new(run)));
    let same = |name: &str| format!("{name}:{name}");
    if names.is_empty() {
        return repo.fetch(remote, &[of_run("*"), same("refs/tags/correx/*"), same("refs/correx-sources/*")]);
    }
    let names = names.iter().map(|name| name.trim_start_matches("refs/tags/").trim_start_matches("correx/"));
    let names: Vec<_> = names.collect();
    let mut refspecs = Vec::new();
    for name in &names {
        anyhow::ensure!(name.splitn(2, '/').all(is_plain_name), "`{name}` names no run or publication");
        let is_tag = name.contains('/');
        refspecs.push(if is_tag { same(&format!("refs/tags/correx/{name}")) } else { of_run(name) });
    }
    let is_whole = repo.fetch(remote, &refspecs)?;
    let source_of = |name: &&str| match find_publication(repo, name) {
        Some(publication) => Some(Set::at(repo, &publication.commit).ok()?.manifest().ok()?.source.commit),
        None => Some(Run::load(repo, &RunId::new(*name)).ok()?.spec.source.commit),
    };
    let missing = names.iter().filter_map(source_of).filter(|commit| !repo.contains(commit));
    // With a `*`, git does not fail if the remote lacks the ref.
    let pins: Vec<_> = missing.map(|commit| same(&format!("{}*", publication_source_ref(&commit)))).collect();
    Ok((pins.is_empty() || repo.fetch(remote, &pins)?) && is_whole)
}
