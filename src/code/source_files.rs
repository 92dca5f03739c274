//! How the checks of reports read the source's files without depending on git.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::flat_file::FlatFile;
use super::resolve::Paths;
use crate::util::id::Id;
use crate::util::tree::BlobChange;

/// Before a path, it names the file as it was at the base of a branch.
pub const BASE: &str = "base:";

pub enum SourceFile {
    Text(String),
    /// Nothing quotable is at that path; the reason completes "the file …".
    Absent(String),
    /// The file exists but cannot be read here, so a quotation of it can be neither proved nor refused.
    Unavailable(String),
}

impl SourceFile {
    /// A file that is not UTF-8 is read all the same, unless not even its ASCII would show.
    pub fn of(bytes: &[u8]) -> Self {
        if is_wide_text(bytes) {
            return Self::Unavailable("is in UTF-16 or UTF-32".to_owned());
        }
        Self::Text(String::from_utf8_lossy(bytes).into_owned())
    }
}

/// Whether a file starts with a byte-order mark of UTF-16, or with ASCII that is padded with zeros.
fn is_wide_text(bytes: &[u8]) -> bool {
    /// Enough to get past the header of a binary file.
    const SAMPLED_BYTES: usize = 1024;
    let start = &bytes[..bytes.len().min(SAMPLED_BYTES)];
    let is_text = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    let pairs = start.chunks_exact(2);
    let padded = pairs.filter(|pair| pair.contains(&0) && pair.iter().any(is_text)).count();
    // ASCII in UTF-32 has such a pair in every four bytes. One in five leaves room for other characters.
    matches!(start, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) || padded * 5 > start.len()
}

#[derive(Clone, Copy, PartialEq)]
pub enum EntryKind {
    File,
    Link,
    Submodule,
}

/// The source at its pinned commit.
pub trait SourceFiles {
    fn file(&self, path: &str) -> SourceFile;

    /// The paths of the files at or under a path; of all, for the empty one.
    fn paths_under(&self, path: &str) -> Vec<String>;

    /// Whether a file at this path would be a part of the source, which may be cut to some folders.
    fn covers(&self, _path: &str) -> bool {
        true
    }

    /// As [`Self::paths_under`], with the submodules.
    fn entries_under(&self, path: &str) -> Vec<String> {
        self.paths_under(path)
    }

    /// Whether there is anything at a path.
    fn has(&self, path: &str) -> bool {
        !self.entries_under(path).is_empty()
    }

    /// The blob of a file or a link, or the commit of a submodule, if the source is in git.
    fn object_at(&self, _path: &str) -> Option<Id> {
        None
    }

    fn kind(&self, _path: &str) -> EntryKind {
        EntryKind::File
    }

    fn history(&self) -> Option<&dyn SourceHistory> {
        None
    }

    /// Tells a source that records what is read of it that an answer rests on all that is under a path.
    fn watch(&self, _path: &str) {}

    /// Does work for many answers, each of which says for itself what it rests on.
    fn unwatched(&self, work: &mut dyn FnMut()) {
        work();
    }
}

/// The repository around a source, as far as this clone has it.
pub trait SourceHistory {
    /// What each commit changed, newest first, along first parents. Uncommitted work comes before them.
    fn steps(&self) -> Vec<Vec<BlobChange>>;

    /// Every present file, outside the source's scope too.
    fn files(&self) -> BTreeMap<String, Id>;

    fn files_at(&self, commit: &Id) -> BTreeMap<String, Id>;

    fn blob_at(&self, commit: &Id, path: &str) -> Option<Id>;

    fn object_named(&self, abbreviation: &str) -> Option<Id>;

    fn text_of(&self, blob: &Id) -> Option<String>;
}

/// Why a path gives no text.
#[derive(Clone)]
pub struct Unreadable {
    /// Whether there is a file all the same, of which nothing can be proved or refused.
    pub exists: bool,
    pub message: String,
}

/// A source of which each file is read once, and which is listed only when a path needs it.
pub struct FileCache<'s> {
    pub source: &'s dyn SourceFiles,
    files: RefCell<HashMap<String, Result<Rc<FlatFile>, Unreadable>>>,
    /// Every path, by the last word of its name.
    listing: OnceCell<HashMap<String, Vec<String>>>,
}

impl<'s> FileCache<'s> {
    pub fn new(source: &'s dyn SourceFiles) -> Self {
        Self { source, files: RefCell::default(), listing: OnceCell::new() }
    }

    pub fn file(&self, path: &str) -> Result<Rc<FlatFile>, Unreadable> {
        let unreadable = |exists, why| Unreadable { exists, message: format!("`{path}` {why}") };
        let read = || match self.source.file(path) {
            SourceFile::Text(text) => Ok(Rc::new(FlatFile::new(text))),
            SourceFile::Absent(why) => Err(unreadable(false, why)),
            SourceFile::Unavailable(why) => Err(unreadable(true, why)),
        };
        self.files.borrow_mut().entry(path.to_owned()).or_insert_with(read).clone()
    }

    pub fn all_paths(&self) -> impl Iterator<Item = &str> {
        self.listing().values().flatten().map(String::as_str)
    }

    fn listing(&self) -> &HashMap<String, Vec<String>> {
        self.listing.get_or_init(|| {
            let mut listing = HashMap::<_, Vec<_>>::new();
            for path in self.source.paths_under("") {
                listing.entry(last_word(&path).to_owned()).or_default().push(path);
            }
            listing
        })
    }
}

/// In prose, a path that has a space is read only from there on, so a space counts as a slash does.
const SEPARATORS: [char; 2] = ['/', ' '];

fn last_word(path: &str) -> &str {
    path.rsplit(SEPARATORS).next().unwrap_or(path)
}

impl Paths for FileCache<'_> {
    fn exists(&self, path: &str) -> bool {
        self.file(path).err().is_none_or(|unreadable| unreadable.exists)
    }

    fn ending_with(&self, suffix: &str) -> Vec<String> {
        let has_suffix =
            |path: &&String| path.strip_suffix(suffix).is_some_and(|rest| rest.ends_with(SEPARATORS));
        self.listing().get(last_word(suffix)).into_iter().flatten().filter(has_suffix).cloned().collect()
    }
}

/// A source whose only file is `a.py`, with this text.
#[cfg(test)]
impl SourceFiles for &str {
    fn file(&self, path: &str) -> SourceFile {
        match path {
            "a.py" => SourceFile::Text((*self).to_owned()),
            _ => SourceFile::Absent("does not exist".to_owned()),
        }
    }

    fn paths_under(&self, path: &str) -> Vec<String> {
        if path.is_empty() || path == "a.py" { vec!["a.py".to_owned()] } else { Vec::new() }
    }
}
