//! Gives the check of names its files, and keeps what it learns for the next time.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

use super::reader::Reader;
use super::threads::{in_order, share_out};
use crate::check::history::{Depth, History};
use crate::check::moves::Tracker;
use crate::check::names::{File, Memory, Names, Sources, is_code};
use crate::git::Repo;
use crate::page::finding::Finding;
use crate::util::home;
use crate::util::id::Id;

/// A memory that has grown past this is mostly about old versions, and is begun again.
const LARGEST_MEMORY: usize = 32 << 20;
const FILES_AT_A_TIME: usize = 64;

struct Blobs<'a> {
    repo: &'a Repo,
    uncommitted: &'a HashMap<Id, String>,
    /// Whether some source code was not at hand, as in a partial clone.
    has_gaps: AtomicBool,
}

impl Sources for Blobs<'_> {
    fn scan<T: Send>(&self, files: &[File<'_>], read: impl Fn(&str, &str) -> Vec<T> + Sync) -> Vec<Vec<T>> {
        let (uncommitted, has_gaps) = (self.uncommitted, &self.has_gaps);
        let one = |repo: &Repo, (path, blob): &File<'_>| {
            let bytes = uncommitted.get(*blob).map(|text| text.clone().into_bytes());
            let Some(bytes) = bytes.or_else(|| repo.local_bytes(blob)) else {
                has_gaps.fetch_or(is_code(path), Ordering::Relaxed);
                return Vec::new();
            };
            if bytes[..bytes.len().min(8000)].contains(&0) {
                return Vec::new();
            }
            let text =
                String::from_utf8(bytes).unwrap_or_else(|it| String::from_utf8_lossy(it.as_bytes()).into());
            read(path, text.trim_start_matches('\u{feff}'))
        };
        in_order(share_out(self.repo, files, FILES_AT_A_TIME, |repo, share| {
            share.map(|(at, it)| (at, one(repo, it))).collect()
        }))
    }

    fn follow<I: Sync, T: Send>(
        &self,
        history: &History,
        items: &[I],
        work: impl Fn(&Tracker<'_>, &I) -> T + Sync,
    ) -> Vec<T> {
        let uncommitted = self.uncommitted;
        in_order(share_out(self.repo, items, 1, |repo, share| {
            let reader = Reader::new(repo, uncommitted);
            let tracker = Tracker::new(history, &reader);
            share.map(|(at, item)| (at, work(&tracker, item))).collect()
        }))
    }

    fn subject(&self, commit: &Id) -> String {
        self.repo.subject(commit).unwrap_or_default()
    }
}

fn recall(file: &Path) -> Option<Memory> {
    let bytes = home::read(file).filter(|bytes| bytes.len() < LARGEST_MEMORY)?;
    let (program, memory) = serde_json::from_slice::<(String, Memory)>(&bytes).ok()?;
    (program == home::program()).then_some(memory)
}

/// The files of a snapshot, among which names are sought.
pub struct NameSearch<'a> {
    pub repo: &'a Repo,
    pub files: &'a BTreeMap<String, Id>,
    pub uncommitted: &'a HashMap<Id, String>,
    pub named: &'a BTreeSet<String>,
}

impl NameSearch<'_> {
    /// The `missing-name` findings of documents, each with the text to check if that is not the snapshot's.
    pub fn missing(&self, history: &History, documents: &[(&str, Option<&str>)]) -> Result<Vec<Finding>> {
        let mut changes = (0..history.oldest()).flat_map(|step| history.step(step));
        if documents.is_empty() || !changes.any(|change| change.old.is_some() && is_code(&change.path)) {
            return Ok(Vec::new());
        }
        // How a mention is dated depends on where the history ends, so each kind has a memory of its own.
        let name = if history.depth == Depth::Whole { "names.json" } else { "recent-names.json" };
        let file = home::of_check(&self.repo.common_dir(), name);
        let mut memory = recall(&file).unwrap_or_default();
        let sources =
            Blobs { repo: self.repo, uncommitted: self.uncommitted, has_gaps: AtomicBool::new(false) };
        let lookup = Reader::new(self.repo, self.uncommitted);
        let files = Vec::from_iter(self.files.iter().map(|(path, blob)| (path.as_str(), blob)));
        let findings =
            Names { history, lookup: &lookup, sources: &sources, named: self.named, memory: &mut memory }
                .check(documents, &files);
        if sources.has_gaps.into_inner() {
            let help = "some of the source is not in this clone, and the name may be there";
            let lacks_code = files.iter().any(|(path, blob)| {
                is_code(path) && !self.uncommitted.contains_key(*blob) && !self.repo.contains(blob)
            });
            return Ok(findings
                .into_iter()
                .map(|it| if lacks_code { it.note().help(help) } else { it })
                .collect());
        }
        // A fetch may bring a partial clone the old versions of a document, and so change its dates.
        if !self.repo.config()?.has_promisor() {
            home::write(&file, &serde_json::to_vec(&(home::program(), memory))?);
        }
        Ok(findings)
    }
}
