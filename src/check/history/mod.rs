//! A repository's history as a line of snapshots.
//!
//! Time counts backwards: 0 is what is being checked, and step `n` is the change that led from snapshot
//! `n + 1` to snapshot `n`. Step 0 is the uncommitted work. Along first parents, a merged branch is one step.

mod dating;
mod likeness;
mod log;
mod moves;

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;
use std::rc::Rc;
use std::sync::OnceLock;

use anyhow::Result;

pub use self::dating::{Written, stands_at};
pub use self::log::whole_log;
pub use self::moves::Whereabouts;
use super::cache::Dependency;
use super::reader::Reader;
use super::snapshot::Contents;
use crate::code::resolve::Paths;
use crate::git::Repo;
use crate::git::change_log::ChangeLog;
use crate::util::id::Id;
use crate::util::text::name_of;
use crate::util::tree::BlobChange;

/// The time of the snapshot that is being checked. Every other is larger.
pub const NOW: usize = 0;

pub struct History {
    steps: ChangeLog,
    /// For each path that ever existed, its changes as (step, index in that step), newest first.
    touched: BTreeMap<String, Vec<(usize, usize)>>,
    /// Those paths and their folders, by their last component.
    by_name: OnceLock<HashMap<String, Vec<String>>>,
    is_shallow: bool,
}

impl History {
    pub fn read(repo: &Repo, contents: &Contents) -> Result<Self> {
        let log = contents.tip.as_ref().map(|tip| log::whole_log(repo, tip)).transpose()?;
        let steps = log.unwrap_or_default().with_uncommitted(&contents.pending.changes);
        let mut touched: HashMap<_, Vec<_>> =
            contents.files.keys().map(|path| (path.as_str(), Vec::new())).collect();
        for step in 0..steps.len() {
            for (index, path) in steps.paths(step).enumerate() {
                touched.entry(path).or_default().push((step, index));
            }
        }
        let touched = touched.into_iter().map(|(path, changes)| (path.to_owned(), changes)).collect();
        Ok(Self { steps, touched, by_name: OnceLock::new(), is_shallow: repo.is_shallow() })
    }

    pub fn oldest(&self) -> usize {
        self.steps.len()
    }

    pub fn step(&self, step: usize) -> &[BlobChange] {
        &self.steps.get(step).changes
    }

    /// `None` for uncommitted work, and for the time before the first commit.
    pub fn commit(&self, time: usize) -> Option<&Id> {
        (time < self.oldest()).then(|| self.steps.get(time))?.commit.as_ref()
    }

    /// Whether a time is where a shallow clone ends, so that what seems written then may be older.
    pub fn is_cut_at(&self, time: usize) -> bool {
        self.is_shallow && time == self.oldest()
    }

    fn by_name(&self) -> &HashMap<String, Vec<String>> {
        self.by_name.get_or_init(|| {
            let mut index: HashMap<_, Vec<_>> = HashMap::new();
            let mut previous = "";
            for path in self.touched.keys() {
                // The paths are sorted, so a folder is new unless the path before was in it too.
                let folders =
                    path.match_indices('/').filter(|(end, _)| !previous.starts_with(&path[..=*end]));
                for entry in folders.map(|(end, _)| &path[..end]).chain([path.as_str()]) {
                    index.entry(name_of(entry).to_owned()).or_default().push(entry.to_owned());
                }
                previous = path;
            }
            index
        })
    }
}

/// One thread's questions about the past, which its [`Reader`] records.
pub struct Timeline<'a> {
    pub history: &'a History,
    pub reader: &'a Reader<'a>,
    moves: moves::Memos,
}

impl<'a> Timeline<'a> {
    pub fn new(history: &'a History, reader: &'a Reader<'a>) -> Self {
        Self { history, reader, moves: moves::Memos::default() }
    }

    /// The changes to a file, newest first, with their steps.
    pub fn changes(&self, path: &str) -> impl DoubleEndedIterator<Item = (usize, &'a BlobChange)> + use<'a> {
        self.reader.depend_on(Dependency::File(path));
        let history = self.history;
        history
            .touched
            .get(path)
            .into_iter()
            .flatten()
            .map(|&(step, index)| (step, &history.step(step)[index]))
    }

    pub fn blob(&self, path: &str, time: usize) -> Option<&'a Id> {
        self.reader.depend_on(Dependency::File(path));
        self.unrecorded_blob(path, time)
    }

    pub fn text(&self, path: &str, time: usize) -> Option<Rc<str>> {
        self.reader.text(self.blob(path, time)?)
    }

    pub fn files_under(&self, folder: &str, time: usize) -> impl Iterator<Item = &'a str> + use<'_, 'a> {
        self.reader.depend_on(Dependency::Folder(folder));
        self.ever_under(folder).filter(move |path| self.unrecorded_blob(path, time).is_some())
    }

    /// Whether there is a file or a folder at a path.
    pub fn exists(&self, path: &str, time: usize) -> bool {
        self.reader.depend_on(Dependency::Name(name_of(path)));
        let is_there = |path: &str| self.unrecorded_blob(path, time).is_some();
        path.is_empty() || is_there(path) || self.ever_under(path).any(is_there)
    }

    /// The newest time at which a file or folder existed.
    pub fn last_seen(&self, path: &str) -> Option<usize> {
        if self.exists(path, NOW) {
            return Some(0);
        }
        let removal = |file: &str| Some(self.history.touched.get(file)?.first()?.0 + 1);
        self.ever_under(path).filter_map(removal).chain(removal(path)).min()
    }

    /// The files and folders, of any time, whose paths end with these components.
    pub fn ever_ending_with<'s>(&self, suffix: &'s str) -> impl Iterator<Item = &'a str> + use<'a, 's> {
        self.reader.depend_on(Dependency::Name(name_of(suffix)));
        let namesakes = self.history.by_name().get(name_of(suffix)).into_iter().flatten().map(String::as_str);
        namesakes.filter(move |path| {
            path.strip_suffix(suffix).is_some_and(|head| head.is_empty() || head.ends_with('/'))
        })
    }

    pub fn ending_with(&self, suffix: &str, time: usize) -> Vec<&'a str> {
        self.ever_ending_with(suffix).filter(|path| self.exists(path, time)).collect()
    }

    /// The paths of one time, for the resolver.
    pub fn at(&self, time: usize) -> impl Paths + use<'_, 'a> {
        Moment { timeline: self, time }
    }

    fn unrecorded_blob(&self, path: &str, time: usize) -> Option<&'a Id> {
        let changes = self.history.touched.get(path)?;
        match changes[..changes.partition_point(|&(step, _)| step < time)].last() {
            Some(&(step, index)) => self.history.step(step)[index].old.as_ref(),
            None => self.reader.contents.files.get(path),
        }
    }

    /// The files that were ever under a folder. The answer is not recorded, so it must not be cached.
    pub fn ever_under(&self, folder: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        // `0` is the character after `/`.
        let range = (Bound::Included(format!("{folder}/")), Bound::Excluded(format!("{folder}0")));
        self.history.touched.range(range).map(|(path, _)| path.as_str())
    }
}

struct Moment<'t, 'a> {
    timeline: &'t Timeline<'a>,
    time: usize,
}

impl Paths for Moment<'_, '_> {
    fn exists(&self, path: &str) -> bool {
        self.timeline.exists(path, self.time)
    }

    fn ending_with(&self, suffix: &str) -> Vec<String> {
        self.timeline.ending_with(suffix, self.time).into_iter().map(str::to_owned).collect()
    }
}
