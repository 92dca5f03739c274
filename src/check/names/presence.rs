//! Which names the source no longer holds. After a commit, only the files that it changed need be read.

use std::collections::{HashMap, HashSet};
use std::sync::RwLock;

use super::definitions::Code;
use super::name::{Name, is_word_char, target_term};
use super::source::{holds_targets, is_searched};
use super::subcommands;
use crate::check::cache::{Cache, Dependencies, Dependency};
use crate::check::reader::Reader;
use crate::check::snapshot::Snapshot;
use crate::check::threads::share_out;
use crate::util::id::Id;

/// Versions of one file are packed together, and so are quickest to read one after the other.
pub const FILES_AT_A_TIME: usize = 64;
/// No symbol or option that is taken from a document is shorter.
const SHORTEST_TERM: usize = 4;
/// Git looks this far for a NUL byte to tell a binary file.
const SNIFFED_BYTES: usize = 8000;

/// The names of which the source has no spelling at all.
pub fn absent<'n>(snapshot: &Snapshot, names: HashSet<&'n Name>) -> HashSet<&'n Name> {
    // A term that is present depends on one file that has it. One that is absent is sought in each changed file.
    let mut is_present = Cache::<bool>::load(snapshot, "terms.json", "");
    let absent_before: HashSet<_> =
        is_present.iter().filter(|(_, is_present)| !**is_present).map(|(term, _)| term.clone()).collect();
    let changed = std::mem::take(&mut is_present.changed_paths);
    let spellings: Vec<_> = names.into_iter().map(|name| (name, name.terms())).collect();
    let unknown: HashSet<_> = spellings
        .iter()
        .flat_map(|(_, terms)| terms)
        .filter(|term| is_present.get(term).is_none())
        .cloned()
        .collect();
    for term in &unknown {
        is_present.insert(term, false, Dependencies::default());
    }

    let files = || snapshot.contents.files.iter().filter(|(path, _)| is_searched(path));
    let mut witnesses =
        find(snapshot, absent_before, files().filter(|(path, _)| changed.contains(*path)).collect());
    // A term whose witness was edited is most likely still there.
    let (edited, others): (Vec<_>, Vec<_>) = files().partition(|(path, _)| changed.contains(*path));
    witnesses.extend(find(snapshot, unknown, [edited, others].concat()));
    for (term, path) in witnesses {
        let mut dependencies = Dependencies::default();
        dependencies.add(Dependency::File(path));
        is_present.insert(&term, true, dependencies);
    }
    is_present.save();
    let is_absent = |terms: &[String]| terms.iter().all(|term| is_present.get(term) == Some(&false));
    spellings.into_iter().filter(|(_, terms)| is_absent(terms)).map(|(name, _)| name).collect()
}

/// For each term that one of the files holds, such a file.
fn find<'s>(
    snapshot: &Snapshot,
    sought: HashSet<String>,
    files: Vec<(&'s String, &'s Id)>,
) -> HashMap<String, &'s str> {
    if sought.is_empty() {
        return HashMap::new();
    }
    let sought = RwLock::new(sought);
    let found = share_out(snapshot, &files, FILES_AT_A_TIME, |reader, share| {
        let mut found = Vec::new();
        for &(path, blob) in share {
            let mut here = Vec::new();
            let Some(wanted) = sought.read().ok().filter(|wanted| !wanted.is_empty()) else { break };
            terms(path, &source_text(reader, blob), |term| here.extend(wanted.get(term).cloned()));
            drop(wanted);
            if !here.is_empty()
                && let Ok(mut wanted) = sought.write()
            {
                found.extend(
                    here.into_iter().filter(|term| wanted.remove(term)).map(|term| (term, path.as_str())),
                );
            }
        }
        found
    });
    found.into_iter().collect()
}

/// Shows `see` everything in a file that a name may be: see [`Name::terms`].
fn terms(path: &str, text: &str, mut see: impl FnMut(&str)) {
    let mut start = 0;
    for run in text.as_bytes().split(|&byte| !is_word_char(byte.into()) && byte != b'-') {
        if run.len() >= SHORTEST_TERM {
            let run = text[start..start + run.len()].trim_matches('-');
            see(run);
            if run.contains('-') {
                run.split('-').for_each(&mut see);
            }
        }
        start += run.len() + 1;
    }
    if holds_targets(path) {
        for run in text.split(|c| !is_word_char(c) && !"-:".contains(c)) {
            see(&target_term(run.trim_end_matches(':')));
        }
    }
    for term in subcommands::terms(&Code::new(path, text)) {
        see(&term);
    }
}

/// The text of a file in any encoding; nothing if it is binary or not in this clone.
pub fn source_text(reader: &Reader<'_>, blob: &Id) -> String {
    if let Some(text) = reader.contents.pending.texts.get(blob) {
        return text.clone();
    }
    let bytes =
        reader.repo.local_bytes(blob).filter(|bytes| !bytes[..bytes.len().min(SNIFFED_BYTES)].contains(&0));
    String::from_utf8(bytes.unwrap_or_default())
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())
}
