//! Checks only the documents that a change can have broken.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::Path;

use anyhow::Result;

use super::checking::Checked;
use super::survey::{Snapshot, Survey};
use crate::check::formats::is_checked_path;
use crate::page::finding::Finding;
use crate::util::text::name_of;

pub const SHALLOW_CLONE: &str = "shallow-clone";

impl Survey {
    /// The findings of some documents.
    pub fn check(&self, documents: &[String]) -> Result<Checked> {
        let mut checked = match self.since {
            Some(_) => self.check_recent(documents)?,
            None => self.check_texts(
                &self.history()?,
                &Vec::from_iter(documents.iter().map(|it| (it.as_str(), None))),
            )?,
        };
        // A new document has no past to be cut off, unless it took the place of another.
        let uncommitted = &self.pending.changes;
        let may_be_renamed = uncommitted.iter().any(|it| it.new.is_none());
        let added = BTreeSet::from_iter(uncommitted.iter().filter(|it| it.old.is_none()).map(|it| &it.path));
        let first = documents.iter().find(|path| may_be_renamed || !added.contains(path));
        if let Some(first) = first.filter(|_| self.repo.is_shallow() && self.since.is_none()) {
            let message = "this clone is shallow, so paths, lines and names that went stale before its oldest commit were not checked";
            let help = "run `git fetch --unshallow`, or in GitHub Actions give the checkout `fetch-depth: 0`";
            checked.findings.push(Finding::new(SHALLOW_CLONE, message).note().in_file(first).help(help));
        }
        Ok(checked)
    }

    /// Only a document that changed, or that names something that changed, can have been broken.
    fn check_recent(&self, documents: &[String]) -> Result<Checked> {
        let history = self.history()?;
        let changes: Vec<_> = (0..history.oldest()).flat_map(|step| history.step(step)).collect();
        let mut names = Vec::new();
        for change in changes.iter().filter(|change| change.old.is_some()) {
            let folders = Path::new(&change.path).ancestors().skip(1);
            let emptied = folders.filter(|folder| !history.exists(&folder.to_string_lossy(), 0));
            names.extend(emptied.filter_map(|folder| folder.file_name()?.to_str()));
            names.push(name_of(&change.path));
            // A link may spell such a name with percent escapes.
            let is_escaped =
                change.path.contains(|c: char| !c.is_ascii_alphanumeric() && !"._-/".contains(c));
            names.extend(is_escaped.then_some("%"));
            // A site's links leave out a page's extension, and name an index by its folder.
            if is_checked_path(&change.path) {
                let path = Path::new(&change.path);
                let is_index = |stem: &&OsStr| ["index", "_index", "README"].iter().any(|it| stem == it);
                let folder = path.file_stem().filter(is_index).and(path.parent()).and_then(Path::file_name);
                names.extend(folder.or(path.file_stem()).and_then(OsStr::to_str));
            }
        }
        let needles = aho_corasick::AhoCorasick::new(names)?;
        // A working file is far cheaper to read than its blob, where the two are the same.
        let is_staged = matches!(self.snapshot, Snapshot::Staged);
        let differing = if is_staged { self.repo.differing_from_index()? } else { Vec::new() };
        let root = self.repo.work_dir().filter(|_| !matches!(self.snapshot, Snapshot::Commit(_)));
        let mentions = |path: &String| {
            let root = root.filter(|_| !differing.contains(path));
            let bytes = root.and_then(|root| std::fs::read(root.join(path)).ok());
            bytes.or_else(|| Some(self.text(path)?.into_bytes())).is_none_or(|bytes| needles.is_match(&bytes))
        };
        let all = Vec::from_iter(documents.iter().map(|path| (path.as_str(), None)));
        let with_names =
            BTreeSet::from_iter(self.names().missing(&history, &all)?.into_iter().map(|it| it.file));
        let touched = documents.iter().filter(|path| {
            with_names.contains(*path) || history.changes(path).next().is_some() || mentions(path)
        });
        let recent =
            self.check_texts(&history, &Vec::from_iter(touched.map(|path| (path.as_str(), None))))?;
        if !recent.findings.iter().any(Finding::blocks) {
            return Ok(recent);
        }
        // The short history shows which references broke, but dating and fixing them needs all of it.
        let files: BTreeSet<_> =
            recent.findings.iter().map(|finding| (finding.file.as_str(), None)).collect();
        let places: BTreeSet<_> = recent.findings.iter().map(|it| (&it.file, it.line, it.column)).collect();
        let mut whole = self.check_texts(&self.history_since(None)?, &Vec::from_iter(files))?;
        whole.findings.retain(|it| places.contains(&(&it.file, it.line, it.column)));
        Ok(Checked { skipped: recent.skipped, ..whole })
    }
}
