//! Reads a run's events from its commits.

use anyhow::{Context, Result, bail, ensure};

use crate::format::{Event, StoredEvent};
use crate::git::Repo;
use crate::util::error::advise;
use crate::util::id::Id;

pub const EVENT_PATH: &str = ".correx/event.json";

/// An event, and the commit that holds it.
#[derive(Clone, Debug)]
pub struct Entry {
    pub commit: Id,
    pub event: Event,
}

/// The events from the opening to `tip`, along first parents. Commits that people made are skipped.
pub fn read(repo: &Repo, tip: &Id) -> Result<Vec<Entry>> {
    let mut commits = Vec::new();
    let mut next = Some(tip.clone());
    while let Some(commit) = next {
        let cut = "its history is cut short; in a shallow clone, run `git fetch --unshallow`";
        let Some(blob) = repo.entry(&commit, EVENT_PATH).context(cut)? else { break };
        next = repo.parent(&commit)?;
        commits.push((commit, blob));
    }
    let mut entries = Vec::new();
    for (commit, blob) in commits.into_iter().rev() {
        let unreadable = |error| {
            let cause = format!("cannot read {EVENT_PATH} of commit {}: {error}", commit.short());
            advise(cause, "if a later version wrote it, upgrade git-correx")
        };
        let StoredEvent { sequence, event, more } =
            serde_json::from_slice(&repo.bytes(&blob)?).map_err(unreadable)?;
        if sequence > entries.len() {
            bail!(
                "event {} is missing before commit {}: the history is shallow or was rewritten",
                entries.len(),
                commit.short()
            );
        }
        if sequence == entries.len() {
            entries.push(Entry { commit: commit.clone(), event });
            entries.extend(more.into_iter().map(|event| Entry { commit: commit.clone(), event }));
        }
    }
    let is_opened = matches!(entries.first(), Some(Entry { event: Event::Opened { .. }, .. }));
    ensure!(is_opened, "its commits hold no run");
    Ok(entries)
}
