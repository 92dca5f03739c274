//! How the checks of reports read the source's files without depending on git.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use super::flat_file::FlatFile;
use super::resolve::Paths;

/// Before a path, it names the file as it was at the base of a branch.
pub const BASE: &str = "base:";

pub enum SourceFile {
    Text(String),
    /// Nothing quotable is at that path; the reason completes "the file …".
    Absent(String),
    /// The file exists but cannot be read here, so a quotation of it can be neither proved nor refused.
    Unavailable(String),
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
