//! Which terms the source holds today. After a commit, only the files that it changed need be read.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::source::{is_searched, terms};
use super::versions::{File, Sources, digest};

/// Facts about versions of files, each of which is known by the digest of its path and blob.
#[derive(Default, Serialize, Deserialize)]
pub struct Presence {
    /// A file that holds the term.
    witnesses: HashMap<String, u64>,
    /// Terms that no file of `searched` holds.
    absent: HashSet<String>,
    searched: BTreeSet<u64>,
}

impl Presence {
    pub fn lacks(&self, term: &str) -> bool {
        self.absent.contains(term)
    }

    /// Settles for each of the `wanted` terms whether one of `files` holds it.
    pub fn update(&mut self, wanted: HashSet<String>, files: &[File<'_>], sources: &impl Sources) {
        let key = |file: &File<'_>| digest((file.0, file.1.as_str()));
        let files = files.iter().copied().filter(|file| is_searched(file.0));
        let (old, new): (Vec<_>, Vec<_>) = files.partition(|file| self.searched.contains(&key(file)));
        self.searched = old.iter().chain(&new).map(key).collect();
        self.witnesses.retain(|_, file| self.searched.contains(file));
        let is_open = |term: &String| !self.witnesses.contains_key(term) && !self.absent.contains(term);
        let open: HashSet<_> = wanted.into_iter().filter(is_open).collect();
        self.absent.extend(open.iter().cloned());
        for (files, is_new) in [(new, true), (old, false)] {
            let sought = self.absent.iter().filter(|term| is_new || open.contains(*term));
            let sought: HashSet<_> = sought.map(String::as_str).collect();
            if sought.is_empty() {
                continue;
            }
            let found = sources.scan(&files, |path, text| {
                let mut found = HashSet::new();
                terms(path, text, |term| found.extend(sought.get(term).copied()));
                Vec::from_iter(found.into_iter().map(str::to_owned))
            });
            for (file, terms) in files.iter().map(key).zip(found) {
                for term in terms.into_iter().filter(|term| self.absent.remove(term)) {
                    self.witnesses.insert(term, file);
                }
            }
        }
    }
}
