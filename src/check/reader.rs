//! The one handle through which rules read a snapshot. It records what they ask, so that their results can
//! be cached without any rule having to say what it depends on.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::rc::Rc;

use super::cache::{Dependencies, Dependency};
use super::history::whole_log;
use super::selection::Patterns;
use super::snapshot::{Contents, Snapshot};
use crate::code::source_files::{EntryKind, SourceFile, SourceFiles, SourceHistory};
use crate::git::Repo;
use crate::util::files::{MAX_BYTES, read_limited};
use crate::util::id::Id;
use crate::util::text::in_folder;
use crate::util::tree::BlobChange;

/// How much text a thread keeps in memory before it starts afresh.
const KEPT_BYTES: usize = 32 << 20;

/// One thread's access to a snapshot.
pub struct Reader<'s> {
    pub repo: &'s Repo,
    pub contents: &'s Contents,
    recorded: RefCell<Dependencies>,
    recent: RefCell<RecentTexts>,
    gitignores: RefCell<HashMap<Id, Option<Patterns>>>,
}

#[derive(Default)]
struct RecentTexts {
    bytes: usize,
    texts: HashMap<Id, Rc<str>>,
}

impl<'s> Reader<'s> {
    pub fn new(repo: &'s Repo, contents: &'s Contents) -> Self {
        Self {
            repo,
            contents,
            recorded: RefCell::default(),
            recent: RefCell::default(),
            gitignores: RefCell::default(),
        }
    }

    pub fn of(snapshot: &'s Snapshot) -> Self {
        Self::new(&snapshot.repo, &snapshot.contents)
    }

    /// Does some work, and returns what it read. Work that is being recorded around it is not told of that.
    pub fn record<T>(&self, work: impl FnOnce() -> T) -> (T, Dependencies) {
        let outer = self.recorded.take();
        let result = work();
        (result, self.recorded.replace(outer))
    }

    pub fn depend_on(&self, dependency: Dependency<'_>) {
        self.recorded.borrow_mut().add(dependency);
    }

    pub fn blob(&self, path: &str) -> Option<&'s Id> {
        self.depend_on(Dependency::File(path));
        self.contents.files.get(path)
    }

    /// The files at or under a path.
    pub fn under(&self, path: &str) -> impl Iterator<Item = &'s str> + use<'s> {
        self.depend_on(Dependency::File(path));
        self.depend_on(Dependency::Folder(path.trim_end_matches('/')));
        self.contents.under(path)
    }

    /// A blob's text, without a byte-order mark. `None` if it is no text, or is not in this clone.
    pub fn text(&self, blob: &Id) -> Option<Rc<str>> {
        let mut recent = self.recent.borrow_mut();
        if let Some(text) = recent.texts.get(blob) {
            return Some(Rc::clone(text));
        }
        let Some(text) = self.contents.text(self.repo, blob, MAX_BYTES) else {
            self.lacks(blob);
            return None;
        };
        if recent.bytes > KEPT_BYTES {
            *recent = RecentTexts::default();
        }
        let text = Rc::<str>::from(text.trim_start_matches('\u{feff}'));
        recent.bytes += text.len();
        recent.texts.insert(blob.clone(), Rc::clone(&text));
        Some(text)
    }

    /// Whether a committed blob is missing from this clone.
    pub fn lacks(&self, blob: &Id) -> bool {
        let is_uncommitted =
            || self.contents.pending.changes.iter().any(|change| change.new.as_ref() == Some(blob));
        let is_missing = !self.repo.contains(blob) && !is_uncommitted();
        if is_missing {
            self.recorded.borrow_mut().add_object(blob.as_str(), None);
        }
        is_missing
    }

    /// The commit of a tag, or of a hash that may be abbreviated.
    pub fn commit(&self, revision: &str) -> Option<Id> {
        self.recorded.borrow_mut().add_object(revision, self.repo.object(revision));
        self.repo.resolve(revision)
    }

    /// Whether the snapshot's own `.gitignore` files cover a path, so that it may exist though no commit has it.
    /// A user's private excludes do not count: a commit must give everyone the same answer.
    pub fn is_ignored(&self, path: &str) -> bool {
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]).chain([path]);
        folders.any(|folder| self.is_listed_in_gitignore(folder, true))
            || self.is_listed_in_gitignore(path, false)
    }

    /// The innermost `.gitignore` with a matching line decides.
    fn is_listed_in_gitignore(&self, path: &str, is_folder: bool) -> bool {
        let splits = path.rmatch_indices('/').map(|(end, _)| (&path[..end], &path[end + 1..]));
        let verdict = splits.chain([("", path)]).find_map(|(folder, inside)| {
            let blob = self.blob(&in_folder(folder, ".gitignore"))?;
            let mut parsed = self.gitignores.borrow_mut();
            let patterns =
                parsed.entry(blob.clone()).or_insert_with(|| Patterns::new(&self.text(blob)?).ok());
            patterns.as_ref()?.verdict(inside, is_folder)
        });
        verdict == Some(true)
    }
}

impl SourceFiles for Reader<'_> {
    fn file(&self, path: &str) -> SourceFile {
        let Some(blob) = self.blob(path) else { return SourceFile::Absent("no longer exists".to_owned()) };
        if let Some(text) = self.contents.pending.texts.get(blob) {
            return SourceFile::of(text.as_bytes());
        }
        let bytes = if self.repo.contains(blob) {
            self.repo.content(blob).ok().flatten()
        } else if self.lacks(blob) {
            None
        } else {
            self.repo.work_dir().and_then(|root| read_limited(&root.join(path), MAX_BYTES).ok()?)
        };
        let Some(bytes) = bytes else {
            // Git LFS can bring the content with no change to any object, so no result may be kept.
            self.recorded.borrow_mut().is_volatile = true;
            return SourceFile::Unavailable("has not been downloaded, or is no ordinary file".to_owned());
        };
        SourceFile::of(&bytes)
    }

    fn paths_under(&self, path: &str) -> Vec<String> {
        self.under(path).map(str::to_owned).collect()
    }

    fn has(&self, path: &str) -> bool {
        self.under(path).next().is_some()
    }

    fn object_at(&self, path: &str) -> Option<Id> {
        self.blob(path).cloned()
    }

    fn kind(&self, path: &str) -> EntryKind {
        let Some(blob) = self.blob(path) else { return EntryKind::File };
        if let Some(tip) = &self.contents.tip
            && self.repo.blob_at(tip, path).as_ref() == Some(blob)
        {
            return self.repo.kind_at(tip, path);
        }
        match self.repo.work_dir().and_then(|root| root.join(path).symlink_metadata().ok()) {
            Some(found) if found.is_symlink() => EntryKind::Link,
            Some(found) if found.is_dir() => EntryKind::Submodule,
            _ => EntryKind::File,
        }
    }

    fn history(&self) -> Option<&dyn SourceHistory> {
        Some(self)
    }

    fn watch(&self, path: &str) {
        self.depend_on(Dependency::File(path));
        self.depend_on(Dependency::Tree(path));
    }

    fn unwatched(&self, work: &mut dyn FnMut()) {
        self.record(work);
    }
}

/// What it says of the present records nothing: whoever follows a path through it also asks for that path.
impl SourceHistory for Reader<'_> {
    fn steps(&self) -> Vec<Vec<BlobChange>> {
        let log = self.contents.tip.as_ref().and_then(|tip| whole_log(self.repo, tip).ok());
        log.unwrap_or_default().with_uncommitted(&self.contents.pending.changes).steps()
    }

    fn files(&self) -> BTreeMap<String, Id> {
        self.contents.files.clone()
    }

    fn files_at(&self, commit: &Id) -> BTreeMap<String, Id> {
        self.repo.listing(commit).unwrap_or_default()
    }

    fn blob_at(&self, commit: &Id, path: &str) -> Option<Id> {
        let found = self.repo.contains(commit).then(|| commit.clone());
        self.recorded.borrow_mut().add_object(commit.as_str(), found);
        self.repo.blob_at(commit, path)
    }

    fn object_named(&self, abbreviation: &str) -> Option<Id> {
        let found = self.repo.object(abbreviation);
        self.recorded.borrow_mut().add_object(abbreviation, found.clone());
        found
    }

    fn text_of(&self, blob: &Id) -> Option<String> {
        let stored = || Some(String::from_utf8_lossy(&self.repo.local_bytes(blob)?).into_owned());
        let text = self.contents.pending.texts.get(blob).cloned().or_else(stored);
        if text.is_none() {
            self.lacks(blob);
        }
        text
    }
}

/// Results that a thread shares among its documents. Whoever takes one comes to depend on what it read.
pub struct Memo<K, V>(RefCell<HashMap<K, (V, Dependencies)>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    pub fn get(&self, reader: &Reader<'_>, key: K, work: impl FnOnce() -> V) -> V {
        if let Some((value, dependencies)) = self.0.borrow().get(&key) {
            reader.recorded.borrow_mut().extend(dependencies);
            return value.clone();
        }
        let (value, dependencies) = reader.record(work);
        reader.recorded.borrow_mut().extend(&dependencies);
        self.0.borrow_mut().insert(key, (value.clone(), dependencies));
        value
    }
}
