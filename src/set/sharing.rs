//! Which refs carry a run or a publication to another clone.

use anyhow::Result;
use serde::Serialize;

use super::publish::source_pin;
use super::{Set, find_publication};
use crate::engine::{Pin, Run, branch, choose, is_local, source_ref};
use crate::error::advise;
use crate::git::Repo;
use crate::text::{count, is_plain_name};

/// One ref that leaves, and what it shows to whoever can read the remote.
#[derive(Serialize)]
pub struct Parcel {
    #[serde(rename = "ref")]
    pub name: String,
    pub holds: String,
}

pub fn parcels(repo: &Repo, name: Option<&str>, with_source: bool) -> Result<Vec<Parcel>> {
    let history = |run: &Run<'_>| {
        let files =
            if run.workflow.changes_files() { ", with the whole of each file that it corrects" } else { "" };
        format!(
            "{}: its request, drafts, quotations, verdicts and answers{files}",
            count(run.entries.len(), "commit")
        )
    };
    let (own, source, pin) = match name.and_then(|name| find_publication(repo, name)) {
        Some(publication) => {
            let behind = Run::behind(repo, &publication.commit)?
                .map(|run| format!(", and its run's {}", history(&run)));
            let holds = format!("the accepted set{}", behind.unwrap_or_default());
            let source = Set::at(repo, &publication.commit)?.manifest()?.source;
            (
                Parcel { name: format!("refs/tags/{}", publication.tag), holds },
                source.clone(),
                source_pin(&source.commit),
            )
        }
        None => {
            let run = choose(repo, name, |_| true)?;
            // A run that was only fetched, or that a remote has taken further, goes as it was read.
            let local = repo.target(&branch(&run.id));
            if !is_local(repo, &run.id) || local.as_ref() != Some(&run.tip) {
                crate::engine::Writer::open(Run::load(repo, &run.id)?)?;
            }
            (
                Parcel { name: branch(&run.id), holds: history(&run) },
                run.method.source.clone(),
                source_ref(&run.id),
            )
        }
    };
    let source = with_source.then(|| source_parcel(repo, &source, pin)).transpose()?;
    Ok([own].into_iter().chain(source).collect())
}

fn source_parcel(repo: &Repo, Pin { commit, repository }: &Pin, name: String) -> Result<Parcel> {
    if !repo.contains(commit) {
        let place = repository.as_deref().unwrap_or("another clone");
        return Err(advise(
            format!("the source commit {} is in {place}, not here", commit.short()),
            "push without --with-source",
        ));
    }
    if repo.target(&name).is_none() {
        repo.swap(&name, None, commit)?;
    }
    Ok(Parcel {
        name,
        holds: format!(
            "the source at {}, with its history of {}",
            commit.short(),
            count(repo.depth(commit)?, "commit")
        ),
    })
}

/// Fetches some runs and publications, or all, with their sources where the remote has those.
pub fn fetch(repo: &Repo, remote: &str, names: &[String]) -> Result<()> {
    let tracking = if repo.remotes()?.iter().any(|name| name == remote) { remote } else { "fetched" };
    let of_run = |run: &str| format!("+{}:refs/remotes/{tracking}/correx/{run}", branch(run));
    // A pattern is a refspec that may match nothing.
    let same = |name: &str| format!("{name}:{name}");
    if names.is_empty() {
        let others = ["refs/tags/correx/*", "refs/correx/*/source", "refs/correx-sources/*"].map(same);
        return repo.fetch(remote, &[&[of_run("*")], &others[..]].concat());
    }
    let mut refspecs = Vec::new();
    for name in names.iter().map(|name| name.trim_start_matches("refs/tags/").trim_start_matches("correx/")) {
        anyhow::ensure!(name.splitn(2, '/').all(is_plain_name), "`{name}` names no run or publication");
        match name.contains('/') {
            true => refspecs.push(same(&format!("refs/tags/correx/{name}"))),
            false => refspecs.extend([of_run(name), same(&format!("{}*", source_ref(name)))]),
        }
    }
    repo.fetch(remote, &refspecs)?;
    let mut pins = Vec::new();
    for publication in names.iter().filter_map(|name| find_publication(repo, name)) {
        let commit = Set::at(repo, &publication.commit)?.manifest()?.source.commit;
        pins.extend((!repo.contains(&commit)).then(|| same(&format!("{}*", source_pin(&commit)))));
    }
    if pins.is_empty() { Ok(()) } else { repo.fetch(remote, &pins) }
}
