//! Keeps each document's outcome between checks, for as long as no commit touches what it rests on.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::selection::SkipReason;
use super::survey::Survey;
use crate::check::basis::{Basis, Touched};
use crate::check::history::{Depth, History};
use crate::check::links::is_site_marker;
use crate::check::weight::is_small;
use crate::page::finding::Finding;
use crate::util::home;
use crate::util::id::Id;

#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    /// Each with its excerpt, which its JSON leaves out.
    pub findings: Vec<(Finding, (String, String))>,
    pub skipped: Option<SkipReason>,
    /// The findings about names that went into it, which are worked out for all documents together.
    pub names: Vec<String>,
    pub basis: Basis,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Outcomes {
    /// All else that every outcome depends on.
    setting: String,
    tip: Option<Id>,
    uncommitted: Vec<(String, bool)>,
    /// Blobs that were wanted and not at hand. A fetch may bring them.
    pub missing: BTreeSet<Id>,
    pub documents: HashMap<String, Outcome>,
}

impl Survey {
    /// The outcomes that still hold. `None` where none can be kept, as when only part of the history is read.
    pub(super) fn recall(&self, history: &History) -> Result<Option<Outcomes>> {
        if history.depth != Depth::Whole || self.repo.has_altered_history() {
            return Ok(None);
        }
        let forge = self.forge()?;
        let setting =
            format!("{} {:?} {:?} {}", home::program(), forge.homes, forge.branches, is_small(history));
        let uncommitted = changed_paths(history, 0).collect();
        let mut now = Outcomes { setting, tip: self.tip.clone(), uncommitted, ..Outcomes::default() };
        let old = home::read(&self.outcomes_file())
            .and_then(|bytes| serde_json::from_slice::<Outcomes>(&bytes).ok());
        let old = old
            .filter(|old| old.setting == now.setting && !old.missing.iter().any(|it| self.repo.contains(it)));
        if let Some((touched, old)) = old.and_then(|old| Some((old.touched_since(history)?, old))) {
            (now.documents, now.missing) = (old.documents, old.missing);
            let mut answers = HashMap::new();
            now.documents.retain(|_, Outcome { basis, .. }| {
                let is_same = |(path, was): &(String, bool)| {
                    *answers.entry(path.clone()).or_insert_with(|| self.repo.is_ignored(path)) == *was
                };
                touched.spares(basis) && basis.ignored.iter().all(is_same)
            });
        }
        Ok(Some(now))
    }

    pub(super) fn remember(&self, outcomes: &Outcomes) -> Result<()> {
        home::write(&self.outcomes_file(), &serde_json::to_vec(outcomes)?);
        Ok(())
    }

    fn outcomes_file(&self) -> PathBuf {
        home::of_check(&self.repo.common_dir(), "outcomes.json")
    }
}

impl Outcomes {
    /// `None` if the history does not go on from theirs, or if a site was changed, which can move any link.
    fn touched_since(&self, history: &History) -> Option<Touched> {
        let since = history.time_of(self.tip.as_ref()?)?;
        let mut touched = Touched::default();
        for (path, came_or_went) in
            (0..since).flat_map(|step| changed_paths(history, step)).chain(self.uncommitted.clone())
        {
            if path.split('/').any(is_site_marker) {
                return None;
            }
            touched.add(&path, came_or_went);
        }
        Some(touched)
    }
}

/// Each with whether it came or went.
fn changed_paths(history: &History, step: usize) -> impl Iterator<Item = (String, bool)> {
    history.step(step).iter().map(|it| (it.path.clone(), it.old.is_none() || it.new.is_none()))
}
