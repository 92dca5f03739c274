//! Which documents of a snapshot are read, and why the others are not.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::ignore_file::{IGNORE_FILE, IgnoreFile};
use super::survey::Survey;
use crate::check::exempt::is_dated_record;
use crate::check::formats::{is_checked_path, is_markdown};
use crate::check::history::folder_of;
use crate::format::{COMMONPLACE_MANIFEST, MANIFEST, Manifest, is_manifest, read_stored};
use crate::util::text::name_of;

#[derive(Default)]
pub struct Selection {
    pub documents: Vec<String>,
    pub skipped: Vec<Skipped>,
    /// The folders that hold an export of ours, with its manifest.
    pub exports: Vec<(String, Manifest)>,
}

#[derive(Serialize)]
pub struct Skipped {
    pub file: String,
    pub reason: SkipReason,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SkipReason {
    /// Its path is that of a record of the past, a fixture or vendored code.
    Record,
    /// `.correxignore` or a comment in it says so.
    Ignored,
    /// It belongs to an exported set.
    Exported,
    Untracked,
    Unreadable,
}

impl Survey {
    /// The documents at or under some paths, or all. One that is named itself is never skipped.
    pub fn select(&self, paths: &[String]) -> Result<Selection> {
        let mut found = BTreeSet::new();
        for path in paths.iter().map(String::as_str).chain(paths.is_empty().then_some("")) {
            let under = self.files().keys().filter(|file| {
                Path::new(file).starts_with(path) && (is_checked_path(file) || is_markdown(file))
            });
            let under = Vec::from_iter(under);
            ensure!(path.is_empty() || !under.is_empty(), "there is no Markdown at `{path}`");
            found.extend(under);
        }
        let folders = BTreeSet::from_iter(found.iter().map(|file| folder_of(file)));
        let exports =
            Vec::from_iter(folders.into_iter().filter_map(|it| Some((it.to_owned(), self.manifest_in(it)?))));
        let exported = exports
            .iter()
            .flat_map(|(folder, it)| it.pinned().map(move |(name, _)| in_folder(folder, &name)));
        let exported = HashSet::<_>::from_iter(exported);
        let ignored = IgnoreFile::parse(&self.text(IGNORE_FILE).unwrap_or_default())?;
        let (named, untracked) =
            (HashSet::<_>::from_iter(paths), HashSet::<_>::from_iter(&self.pending.untracked));
        let reason = |file: &String| match file {
            _ if !is_checked_path(file) => Some(SkipReason::Unreadable),
            _ if named.contains(file) => None,
            _ if untracked.contains(file) => Some(SkipReason::Untracked),
            _ if ignored.excludes(file) => Some(SkipReason::Ignored),
            _ if exported.contains(file) || self.is_in_commonplace_set(file) => Some(SkipReason::Exported),
            _ => (is_dated_record(file) && !ignored.asks_for(file)).then_some(SkipReason::Record),
        };
        let mut selection = Selection::default();
        for file in found {
            match reason(file) {
                Some(reason) => selection.skipped.push(Skipped { file: file.clone(), reason }),
                None => selection.documents.push(file.clone()),
            }
        }
        let is_wanted = |folder: &str| !ignored.excludes(&in_folder(folder, MANIFEST));
        Ok(Selection {
            exports: exports.into_iter().filter(|(folder, _)| is_wanted(folder)).collect(),
            ..selection
        })
    }

    fn manifest_in(&self, folder: &str) -> Option<Manifest> {
        read_stored(MANIFEST, &self.text(&in_folder(folder, MANIFEST)).filter(|text| is_manifest(text))?).ok()
    }

    fn is_in_commonplace_set(&self, file: &str) -> bool {
        let manifest = self.text(&in_folder(folder_of(file), COMMONPLACE_MANIFEST));
        manifest.is_some_and(|text| text.contains(name_of(file)))
    }
}

pub fn in_folder(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}
