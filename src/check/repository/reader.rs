//! Answers the checker's questions from git, and caches the blobs that it reads.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use crate::check::basis::with_basis;
use crate::check::history::Lookup;
use crate::git::Repo;
use crate::util::files::MAX_BYTES;
use crate::util::id::Id;

/// One thread's access to blobs.
pub struct Reader<'a> {
    repo: &'a Repo,
    uncommitted: &'a HashMap<Id, String>,
    recent: RefCell<Recent>,
    /// The blobs that were asked for, and that the repository lacks.
    pub missing: RefCell<BTreeSet<Id>>,
}

#[derive(Default)]
struct Recent {
    bytes: usize,
    texts: HashMap<Id, Option<Rc<str>>>,
}

impl<'a> Reader<'a> {
    pub fn new(repo: &'a Repo, uncommitted: &'a HashMap<Id, String>) -> Self {
        Self { repo, uncommitted, recent: RefCell::default(), missing: RefCell::default() }
    }
}

impl Lookup for Reader<'_> {
    fn text(&self, blob: &Id) -> Option<Rc<str>> {
        const KEPT_BYTES: usize = 32 << 20;
        let Recent { bytes, texts } = &mut *self.recent.borrow_mut();
        if *bytes > KEPT_BYTES {
            (*bytes, *texts) = Default::default();
        }
        let read = || {
            let text = self.uncommitted.get(blob).cloned().or_else(|| self.repo.local_text(blob, MAX_BYTES));
            self.missing
                .borrow_mut()
                .extend((text.is_none() && !self.repo.contains(blob)).then(|| blob.clone()));
            let text = text?;
            *bytes += text.len();
            Some(text.trim_start_matches('\u{feff}').into())
        };
        texts.entry(blob.clone()).or_insert_with(read).clone()
    }

    fn pinned(&self, revision: &str, path: &str) -> Option<Option<Id>> {
        let is_hash = revision.len() >= 7 && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
        let commit = if is_hash {
            self.repo.resolve(revision)
        } else {
            self.repo.target(&format!("refs/tags/{revision}"))
        };
        with_basis(|basis| basis.is_unstable |= !is_hash || commit.is_none());
        self.repo.entry(&commit?, path).ok()
    }

    fn on_merged_branch(&self, commit: &Id, document: &str, text: &str, path: &str) -> Option<Id> {
        const LONGEST_BRANCH: usize = 200;
        let has_it = |commit: &Id| {
            let blob = self.repo.entry(commit, document).ok().flatten();
            blob.and_then(|blob| self.text(&blob)).is_some_and(|document| document.contains(text))
        };
        let branch = self.repo.parents(commit).into_iter().skip(1).find(has_it);
        let holders =
            std::iter::successors(branch, |commit| self.repo.parents(commit).into_iter().find(has_it));
        // Only text that was first written on the branch counts. If the main line had it already, the branch
        // says nothing about what it meant.
        let (age, written) = holders.take(LONGEST_BRANCH).enumerate().last()?;
        let is_on_main = |main: &Id| *main == written || self.repo.descends(main, &written);
        let is_own = age + 1 < LONGEST_BRANCH && !self.repo.parents(commit).first().is_some_and(is_on_main);
        self.repo.entry(&written, path).ok().flatten().filter(|_| is_own)
    }

    fn subject(&self, commit: &Id) -> Option<String> {
        self.repo.subject(commit)
    }

    fn is_ignored(&self, path: &str) -> bool {
        let is_ignored = self.repo.is_ignored(path);
        with_basis(|basis| {
            basis.ignored.insert((path.to_owned(), is_ignored));
        });
        is_ignored
    }
}
