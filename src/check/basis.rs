//! What a document's findings rest on, so that they can be kept until one of those things changes.
//!
//! The rules reach the repository only through `History` and `Lookup`, whose methods note here what they
//! were asked. A rule that keeps an answer for the next document must note a wider fact that covers it.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::formats::is_checked_path;

/// Something about the repository that a commit can change.
#[derive(Hash)]
pub enum Fact<'a> {
    /// Whether there is such a file, and what it holds.
    File(&'a str),
    /// Which files are under this folder.
    Folder(&'a str),
    /// Which files and folders have this name.
    Name(&'a str),
    /// Which paths there are at all.
    Paths,
    /// What any document holds.
    Pages,
}

impl Fact<'_> {
    /// Two facts that share a key only make a document be checked again.
    fn key(&self) -> u32 {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        hasher.finish() as u32
    }

    pub fn note(&self) {
        with_basis(|basis| {
            basis.facts.insert(self.key());
        });
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Basis {
    facts: BTreeSet<u32>,
    /// Whether git ignored these paths. That can change with no commit, so it is asked again.
    pub ignored: BTreeSet<(String, bool)>,
    /// Whether it rests on a tag or a commit that may come or go.
    pub is_unstable: bool,
}

thread_local! {
    static CURRENT: RefCell<Option<Basis>> = const { RefCell::new(None) };
}

/// Adds to the basis that this thread is gathering, if it is.
pub fn with_basis(add: impl FnOnce(&mut Basis)) {
    CURRENT.with_borrow_mut(|basis| basis.as_mut().map(add));
}

/// Does some work, and returns what it asked about. Work that is gathering around it does not learn of that.
pub fn gathering<T>(work: impl FnOnce() -> T) -> (T, Basis) {
    let outer = CURRENT.replace(Some(Basis::default()));
    let result = work();
    (result, CURRENT.replace(outer).unwrap_or_default())
}

/// The facts that some changes have touched.
#[derive(Default)]
pub struct Touched(HashSet<u32>);

impl Touched {
    pub fn add(&mut self, path: &str, came_or_went: bool) {
        let mut facts = vec![Fact::File(path)];
        facts.extend(is_checked_path(path).then_some(Fact::Pages));
        if came_or_went {
            facts.extend(path.match_indices('/').map(|(at, _)| Fact::Folder(&path[..at])));
            facts.extend(path.split('/').map(Fact::Name).chain([Fact::Paths]));
        }
        self.0.extend(facts.iter().map(Fact::key));
    }

    pub fn spares(&self, basis: &Basis) -> bool {
        !basis.is_unstable && !basis.facts.iter().any(|fact| self.0.contains(fact))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_touches_its_file_and_a_new_file_also_its_folders_and_names() {
        let is_spared = |fact: Fact<'_>, came_or_went| {
            let mut touched = Touched::default();
            touched.add("src/a.rs", came_or_went);
            touched.spares(&gathering(|| fact.note()).1)
        };
        assert!(!is_spared(Fact::File("src/a.rs"), false));
        assert!(is_spared(Fact::File("src/b.rs"), true) && is_spared(Fact::Pages, true));
        for came_or_went in [false, true] {
            for fact in [Fact::Folder("src"), Fact::Name("a.rs"), Fact::Name("src"), Fact::Paths] {
                assert_eq!(is_spared(fact, came_or_went), !came_or_went);
            }
        }
    }
}
