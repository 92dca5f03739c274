//! A snapshot of the repository as a source that evidence can be checked against.

use std::cell::Cell;
use std::ops::Bound;

use crate::check::Survey;
use crate::code::source_files::{SourceFile, SourceFiles};
use crate::util::files::MAX_BYTES;
use crate::util::files::read_limited;
use crate::util::id::Id;

pub struct SnapshotFiles<'s> {
    pub survey: &'s Survey,
    /// Whether a file was asked for that a download could bring without changing any name of a blob.
    pub lacked_content: Cell<bool>,
}

impl<'s> SnapshotFiles<'s> {
    pub fn new(survey: &'s Survey) -> Self {
        Self { survey, lacked_content: Cell::new(false) }
    }

    pub fn has(&self, path: &str) -> bool {
        self.survey.files().contains_key(path)
    }

    /// The files at or under a path.
    pub fn under(&self, path: &str) -> impl Iterator<Item = &'s str> + use<'s> {
        let (files, path) = (self.survey.files(), path.trim_end_matches('/'));
        let folder = if path.is_empty() { String::new() } else { format!("{path}/") };
        let from_folder = files.range::<str, _>((Bound::Included(&*folder), Bound::Unbounded));
        let inside = from_folder.take_while(move |(path, _)| path.starts_with(&folder));
        files.get_key_value(path).into_iter().chain(inside).map(|(path, _)| path.as_str())
    }

    /// A file that is not UTF-8 is read all the same, as it was when it was cited.
    fn content(&self, path: &str, blob: &Id) -> SourceFile {
        let repo = &self.survey.repo;
        let text = |bytes: Vec<u8>| SourceFile::Text(String::from_utf8_lossy(&bytes).into_owned());
        if let Some(text) = self.survey.uncommitted().texts.get(blob) {
            return SourceFile::Text(text.clone());
        }
        if repo.contains(blob) {
            return repo.content(blob).ok().flatten().map_or_else(|| self.not_at_hand(), text);
        }
        let is_edited = self.survey.uncommitted().changes.iter().any(|change| change.path == path);
        match repo.work_dir().filter(|_| is_edited).map(|root| read_limited(&root.join(path), MAX_BYTES)) {
            Some(Ok(Some(bytes))) => text(bytes),
            None if repo.config().is_ok_and(|config| config.has_promisor()) => self.not_at_hand(),
            _ => SourceFile::Absent("is not a file that can be read".to_owned()),
        }
    }

    fn not_at_hand(&self) -> SourceFile {
        self.lacked_content.set(true);
        SourceFile::Unavailable("has not been downloaded".to_owned())
    }
}

impl SourceFiles for SnapshotFiles<'_> {
    fn file(&self, path: &str) -> SourceFile {
        match self.survey.files().get(path) {
            Some(blob) => self.content(path, blob),
            None => SourceFile::Absent("no longer exists".to_owned()),
        }
    }

    fn paths_under(&self, path: &str) -> Vec<String> {
        self.under(path).map(str::to_owned).collect()
    }
}
