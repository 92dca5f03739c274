//! Keeps how each document stood, so that only those which a change can have touched are rechecked.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::document::{Standing, recheck};
use super::files::SnapshotFiles;
use crate::check::Survey;
use crate::code::source_files::{SourceFile, SourceFiles};
use crate::evidence::{EvidenceState, Inspector};
use crate::format::Evidence;
use crate::util::home;
use crate::util::id::Id;

/// Every standing in it is true of its one snapshot.
#[derive(Serialize, Deserialize)]
struct Memory {
    snapshot: SnapshotName,
    standings: BTreeMap<String, Standing>,
}

/// Names a snapshot's whole content, and the build that read it, since another may have other rules.
#[derive(PartialEq, Serialize, Deserialize)]
struct SnapshotName {
    program: String,
    tree: Option<Id>,
    uncommitted: BTreeMap<String, Option<Id>>,
}

/// What a memory says of a later snapshot.
#[derive(Default)]
struct StillTrue {
    standings: BTreeMap<String, Standing>,
    /// For the documents that must be rechecked, the pieces about paths and searches that need not be.
    facts: BTreeMap<String, Vec<Evidence>>,
}

/// How some documents stand, and perhaps others too.
pub fn standings(files: &SnapshotFiles<'_>, documents: &[&String]) -> BTreeMap<String, Standing> {
    let (snapshot, place) =
        (SnapshotName::of(files.survey), home::of_check(&files.survey.repo.common_dir(), "evidence.json"));
    let old = home::read(&place).and_then(|bytes| serde_json::from_slice::<Memory>(&bytes).ok());
    let mut is_news = old.as_ref().is_none_or(|old| old.snapshot != snapshot);
    let StillTrue { mut standings, facts } =
        old.and_then(|old| old.still_true(files, &snapshot)).unwrap_or_default();
    let mut inspector = Inspector::new(files);
    for &document in documents {
        if !standings.contains_key(document) {
            let good = facts.get(document).map_or(&[][..], Vec::as_slice);
            standings.insert(document.clone(), recheck(files, &mut inspector, document, good));
            is_news = true;
        }
    }
    let memory = Memory { snapshot, standings };
    if is_news
        && !files.lacked_content.get()
        && let Ok(bytes) = serde_json::to_vec(&memory)
    {
        home::write(&place, &bytes);
    }
    memory.standings
}

impl Memory {
    /// `None` if there is no telling what has changed.
    fn still_true(self, files: &SnapshotFiles<'_>, now: &SnapshotName) -> Option<StillTrue> {
        let changed = ChangedFiles { files, paths: self.snapshot.paths_changed(now, files.survey)? };
        let (mut inspector, mut still) = (Inspector::new(&changed), StillTrue::default());
        for (document, mut standing) in self.standings {
            let (basis, paths) = (&mut standing.basis, &changed.paths);
            let is_spared = paths.is_empty() || (!basis.is_everything && basis.files.is_disjoint(paths));
            let facts = basis.facts.len();
            basis.facts.retain(|piece| changed.is_still_good(piece, &document, &mut inspector));
            if is_spared && basis.facts.len() == facts {
                still.standings.insert(document, standing);
            } else {
                still.facts.insert(document, standing.basis.facts);
            }
        }
        Some(still)
    }
}

impl SnapshotName {
    fn of(survey: &Survey) -> Self {
        let changes = survey.uncommitted().changes.iter();
        Self {
            program: home::program(),
            tree: survey.tip().and_then(|tip| survey.repo.tree(tip).ok()),
            uncommitted: changes.map(|change| (change.path.clone(), change.new.clone())).collect(),
        }
    }

    /// Every path whose content may differ between two snapshots.
    fn paths_changed(&self, now: &Self, survey: &Survey) -> Option<BTreeSet<String>> {
        if self.program != now.program {
            return None;
        }
        let uncommitted = self.uncommitted.keys().chain(now.uncommitted.keys());
        let differing = uncommitted.filter(|path| self.uncommitted.get(*path) != now.uncommitted.get(*path));
        let mut paths = BTreeSet::from_iter(differing.cloned());
        if self.tree != now.tree {
            let changes = survey.repo.changes_between(self.tree.as_ref()?, now.tree.as_ref()?).ok()?;
            paths.extend(changes.into_iter().map(|change| change.path));
        }
        Some(paths)
    }
}

/// A snapshot in which only the changed files can be read, since a search that found nothing before
/// can find something only in those.
struct ChangedFiles<'a> {
    files: &'a SnapshotFiles<'a>,
    paths: BTreeSet<String>,
}

impl ChangedFiles<'_> {
    /// Whether a piece about a path or a search, which was good, still is.
    fn is_still_good(&self, piece: &Evidence, document: &str, inspector: &mut Inspector<'_>) -> bool {
        let is_touched = match piece {
            Evidence::Absent { within: place, .. }
            | Evidence::Exists { exists: place }
            | Evidence::Missing { missing: place } => {
                self.paths.iter().any(|it| Path::new(it).starts_with(place))
            }
            Evidence::Lines(_) | Evidence::Record { .. } => false,
        };
        !is_touched || matches!(inspector.recheck(piece, Some(document)), EvidenceState::Good(_))
    }
}

impl SourceFiles for ChangedFiles<'_> {
    fn file(&self, path: &str) -> SourceFile {
        match self.paths.contains(path) {
            true => self.files.file(path),
            false => SourceFile::Unavailable("has not changed".to_owned()),
        }
    }

    /// The changed ones, and one more to show that the place is still there.
    fn paths_under(&self, path: &str) -> Vec<String> {
        let changed = self.paths.iter().filter(|it| Path::new(it).starts_with(path) && self.files.has(it));
        changed.map(String::as_str).chain(self.files.under(path).next()).map(str::to_owned).collect()
    }
}
