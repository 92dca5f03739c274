//! Versions of files: how they are read, and how they are known again.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::check::history::History;
use crate::check::moves::Tracker;
use crate::util::id::Id;

/// A path with one of its blobs.
pub type File<'a> = (&'a str, &'a Id);

pub trait Sources {
    /// What `read` finds in each file, given its path and text. Nothing is found in one that has no text.
    fn scan<T: Send>(&self, files: &[File<'_>], read: impl Fn(&str, &str) -> Vec<T> + Sync) -> Vec<Vec<T>>;
    /// What `work` makes of each item, given a way to follow files through the history.
    fn follow<I: Sync, T: Send>(
        &self,
        history: &History,
        items: &[I],
        work: impl Fn(&Tracker<'_>, &I) -> T + Sync,
    ) -> Vec<T>;
    fn subject(&self, commit: &Id) -> String;
}

pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
