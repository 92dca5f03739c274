//! A repository's history as a line of snapshots.
//!
//! Time counts backwards: 0 is what is being checked, and step `n` is the change that led from
//! snapshot `n + 1` to snapshot `n`. Along first parents, a merged branch is one step.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;
use std::rc::Rc;
use std::sync::OnceLock;

use super::basis::Fact;
use crate::git::change_log::ChangeLog;
use crate::util::id::Id;
use crate::util::text::name_of;
use crate::util::tree::BlobChange;

/// What the oldest snapshot is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// The empty one before the first commit.
    Whole,
    /// Where a shallow clone ends. What is older is unknown.
    Shallow,
    /// The commit given with `--since`. References that were already stale then are not reported.
    Since,
}

/// The questions about a repository that a [`History`], which holds only paths and blob names, cannot answer.
pub trait Lookup {
    /// `None` for a blob that is missing or is no text.
    fn text(&self, blob: &Id) -> Option<Rc<str>>;
    /// The blob at a path of a commit that a link pins; `None` if that commit is unknown.
    fn pinned(&self, revision: &str, path: &str) -> Option<Option<Id>>;
    /// If `commit` merged a branch on which `text` was written into `document`, the blob that `path` had then.
    fn on_merged_branch(&self, commit: &Id, document: &str, text: &str, path: &str) -> Option<Id>;
    /// The first line of a commit's message.
    fn subject(&self, commit: &Id) -> Option<String>;
    /// Whether git ignores the path, so that it may exist though no commit has it.
    fn is_ignored(&self, path: &str) -> bool;
}

/// Which blob each path had at each time.
pub struct History {
    now: BTreeMap<String, Id>,
    steps: ChangeLog,
    pub depth: Depth,
    /// For each path that ever existed, its changes as (step, index in that step), newest first.
    touched: BTreeMap<String, Vec<(usize, usize)>>,
    /// Those paths and their folders, by their last component.
    by_name: OnceLock<HashMap<String, Vec<String>>>,
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

impl History {
    pub fn new(now: BTreeMap<String, Id>, steps: ChangeLog, depth: Depth) -> Self {
        let mut touched = HashMap::<_, Vec<_>>::from_iter(now.keys().map(|path| (path.as_str(), Vec::new())));
        for step in 0..steps.len() {
            for (place, path) in steps.paths(step).enumerate() {
                touched.entry(path).or_default().push((step, place));
            }
        }
        let touched = touched.into_iter().map(|(path, places)| (path.to_owned(), places)).collect();
        Self { now, steps, depth, touched, by_name: OnceLock::new() }
    }

    pub fn oldest(&self) -> usize {
        self.steps.len()
    }

    pub fn step(&self, step: usize) -> &[BlobChange] {
        &self.steps.get(step).changes
    }

    pub fn commit(&self, time: usize) -> Option<&Id> {
        (time < self.oldest()).then(|| self.steps.get(time))?.commit.as_ref()
    }

    /// The name of each step's commit, which is empty for uncommitted work.
    pub fn commits(&self) -> impl Iterator<Item = &str> {
        (0..self.oldest()).map(|step| self.steps.name(step))
    }

    pub fn time_of(&self, commit: &Id) -> Option<usize> {
        self.commits().position(|name| name == commit.as_str())
    }

    /// The changes to a path, newest first, with their steps.
    pub fn changes(&self, path: &str) -> impl DoubleEndedIterator<Item = (usize, &BlobChange)> + use<'_> {
        Fact::File(path).note();
        self.touched.get(path).into_iter().flatten().map(|&(step, place)| (step, &self.step(step)[place]))
    }

    pub fn blob(&self, path: &str, time: usize) -> Option<&Id> {
        Fact::File(path).note();
        self.blob_at(path, time)
    }

    fn blob_at(&self, path: &str, time: usize) -> Option<&Id> {
        let places = self.touched.get(path)?;
        match places[..places.partition_point(|&(step, _)| step < time)].last() {
            Some(&(step, place)) => self.step(step)[place].old.as_ref(),
            None => self.now.get(path),
        }
    }

    /// The files that exist now.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        Fact::Paths.note();
        self.now.keys().map(String::as_str)
    }

    pub fn files_under(&self, folder: &str, time: usize) -> impl Iterator<Item = &str> + use<'_> {
        Fact::Folder(folder).note();
        self.listed(folder, time)
    }

    fn listed(&self, folder: &str, time: usize) -> impl Iterator<Item = &str> + use<'_> {
        // `0` is the character after `/`.
        let range = (Bound::Included(format!("{folder}/")), Bound::Excluded(format!("{folder}0")));
        let paths = self.touched.range(range).map(|(path, _)| path.as_str());
        paths.filter(move |path| self.blob_at(path, time).is_some())
    }

    pub fn exists(&self, path: &str, time: usize) -> bool {
        Fact::Name(name_of(path)).note();
        path.is_empty() || self.blob_at(path, time).is_some() || self.listed(path, time).next().is_some()
    }

    /// The files and folders of this name, at any time.
    pub fn named(&self, name: &str) -> &[String] {
        Fact::Name(name).note();
        let index = self.by_name.get_or_init(|| {
            let mut index: HashMap<_, Vec<_>> = HashMap::new();
            let mut previous = "";
            for path in self.touched.keys() {
                // The paths are sorted, so a folder is new unless the path before was in it too.
                let folders = path.match_indices('/').filter(|(at, _)| !previous.starts_with(&path[..=*at]));
                for entry in folders.map(|(at, _)| &path[..at]).chain([path.as_str()]) {
                    index.entry(name_of(entry).to_owned()).or_default().push(entry.to_owned());
                }
                previous = path;
            }
            index
        });
        index.get(name).map_or(&[], Vec::as_slice)
    }

    /// The files and folders at a time whose paths end with these components.
    pub fn ending_with<'t>(&'t self, suffix: &str, time: usize) -> Vec<&'t str> {
        let ends = |path: &&String| {
            path.strip_suffix(suffix).is_some_and(|head| head.is_empty() || head.ends_with('/'))
        };
        let paths = self.named(name_of(suffix)).iter().filter(ends).map(String::as_str);
        paths.filter(|path| self.exists(path, time)).collect()
    }
}
