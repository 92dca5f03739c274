//! Which documents of a snapshot are read, and why the others are not.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use anyhow::{Result, ensure};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::{Deserialize, Serialize};

use super::config::Config;
use super::snapshot::Snapshot;
use crate::format::evidence_path;
use crate::format::{COMMONPLACE_MANIFEST, MANIFEST, Manifest, is_manifest, read_stored};
use crate::util::files::is_safe_path;
use crate::util::text::{clean, folder_of, in_folder, name_of};

const IGNORE_FILE: &str = ".correxignore";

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
    /// One of the excluded globs matches it.
    #[serde(rename = "record")]
    Excluded,
    /// `.correxignore` or a comment in it says so.
    Ignored,
    /// It belongs to an exported set.
    Exported,
    Untracked,
    Unreadable,
}

/// Whether a path is that of a Markdown file, and safe to write to and to name in a verdict.
pub fn is_document_path(path: &str) -> bool {
    has_extension(path, &["md", "markdown", "mdx"]) && is_safe_path(path)
}

/// Whether `check` reads a file: Markdown, or reStructuredText.
pub fn is_checked_path(path: &str) -> bool {
    is_page(path) && is_safe_path(path)
}

fn is_page(path: &str) -> bool {
    has_extension(path, &["md", "markdown", "mdx", "rst"])
}

fn has_extension(path: &str, extensions: &[&str]) -> bool {
    let own = name_of(path).rsplit_once('.').map_or("", |(_, extension)| extension);
    extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension))
}

impl Snapshot {
    /// The documents at or under some paths, or all. One that is named itself is never skipped.
    pub fn select(&self, paths: &[String]) -> Result<Selection> {
        let mut found = BTreeSet::new();
        for path in paths.iter().map(String::as_str).chain(paths.is_empty().then_some("")) {
            let mut pages = self.contents.under(path).filter(|file| is_page(file)).peekable();
            ensure!(path.is_empty() || pages.peek().is_some(), "there is no Markdown at `{path}`");
            found.extend(pages);
        }
        let ignored = Patterns::new(&self.settings_file(IGNORE_FILE)?)?;
        let excluded = Patterns::new(&Config::of(self)?.excluded.join("\n"))?;

        let mut selection = Selection::default();
        let mut exported = HashSet::new();
        for folder in found.iter().map(|file| folder_of(file)).collect::<BTreeSet<_>>() {
            let Some(manifest) = self.manifest_in(folder) else { continue };
            exported.extend(manifest.pinned().map(|(name, _)| in_folder(folder, &name)));
            if !ignored.cover(&in_folder(folder, MANIFEST)) {
                selection.exports.push((folder.to_owned(), manifest));
            }
        }
        let named: HashSet<_> = paths.iter().map(String::as_str).collect();
        let untracked: HashSet<_> = self.contents.pending.untracked.iter().map(String::as_str).collect();
        let reason = |file: &str| match file {
            _ if !is_checked_path(file) => Some(SkipReason::Unreadable),
            _ if named.contains(file) => None,
            _ if untracked.contains(file) => Some(SkipReason::Untracked),
            _ if ignored.cover(file) => Some(SkipReason::Ignored),
            _ if exported.contains(file) || self.is_in_commonplace_set(file) => Some(SkipReason::Exported),
            _ if excluded.cover(file) && !ignored.ask_for(file) && !self.has(&evidence_path(file)) => {
                Some(SkipReason::Excluded)
            }
            _ => None,
        };
        for file in found {
            match reason(file) {
                Some(reason) => selection.skipped.push(Skipped { file: file.to_owned(), reason }),
                None => selection.documents.push(file.to_owned()),
            }
        }
        Ok(selection)
    }

    fn manifest_in(&self, folder: &str) -> Option<Manifest> {
        let text = self.text(&in_folder(folder, MANIFEST)).filter(|text| is_manifest(text))?;
        read_stored(MANIFEST, &text).ok()
    }

    fn is_in_commonplace_set(&self, file: &str) -> bool {
        let manifest = self.text(&in_folder(folder_of(file), COMMONPLACE_MANIFEST));
        manifest.is_some_and(|text| text.contains(name_of(file)))
    }
}

/// The lines of a gitignore file.
pub struct Patterns(Gitignore);

impl Patterns {
    pub fn new(text: &str) -> Result<Self> {
        let mut builder = GitignoreBuilder::new(".");
        for line in clean(text).lines() {
            // To git, braces are ordinary characters, and a malformed pattern matches nothing.
            builder.add_line(None, &line.replace('{', "[{]").replace('}', "[}]")).ok();
        }
        Ok(Self(builder.build()?))
    }

    /// As in git, nothing can be brought back from below a folder that is covered.
    pub fn cover(&self, file: &str) -> bool {
        let mut folders = file.match_indices('/').map(|(end, _)| &file[..end]);
        folders.any(|folder| self.verdict(folder, true) == Some(true))
            || self.verdict(file, false) == Some(true)
    }

    /// Whether a line with a `!` matches a file or one of its folders.
    fn ask_for(&self, file: &str) -> bool {
        self.0.matched_path_or_any_parents(Path::new(file), false).is_whitelist()
    }

    /// Whether the last line that matches a path covers it; `None` if no line does.
    pub fn verdict(&self, path: &str, is_folder: bool) -> Option<bool> {
        let matched = self.0.matched(path, is_folder);
        (!matched.is_none()).then(|| matched.is_ignore())
    }
}
