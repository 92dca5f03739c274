//! Citations and paths that were never true, in text that is being written.
//!
//! In old text such a citation cannot be told from an example, and nobody is at hand to say which it is.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::history::{History, Lookup};
use super::moves::Tracker;
use super::scan::{Forge, Notation, Reference, references_of};
use super::spelling::Meaning;
use crate::code::citations::false_citations;
use crate::code::exempt::exempts_line;
use crate::code::file_name::{has_source_extension, is_placeholder_or_foreign};
use crate::code::source_files::{SourceFile, SourceFiles};
use crate::page::Page;
use crate::page::finding::{Columns, Finding};
use crate::util::id::Id;

pub const UNKNOWN_PATH: &str = "unknown-path";

/// The snapshot that is being checked.
pub struct Present<'a> {
    pub history: &'a History,
    pub lookup: &'a dyn Lookup,
}

impl Present<'_> {
    /// The false citations that a document did not have at the commit `base`. Those that are among its `stale`
    /// references are left out, since history knows what they meant.
    pub fn new_false_citations(
        &self,
        path: &str,
        text: &str,
        base: Option<&Id>,
        stale: &[Finding],
    ) -> Vec<Finding> {
        let mut found = false_citations(text, Some(path), self);
        if found.is_empty() {
            return Vec::new();
        }
        let earlier = base.and_then(|base| self.text_at(base, path)).unwrap_or_default();
        let old = false_citations(&earlier, Some(path), self).into_iter();
        let old: HashSet<_> = old.map(|it| (it.text, it.message)).collect();
        let columns = |it: &Finding| it.column..it.column + it.text.chars().count();
        let mut taken = HashMap::<_, HashSet<_>>::new();
        stale.iter().for_each(|it| taken.entry(it.line).or_default().extend(columns(it)));
        found.retain(|it| {
            let is_stale = taken.get(&it.line).is_some_and(|taken| columns(it).any(|at| taken.contains(&at)));
            it.blocks() && !is_stale && !old.contains(&(it.text.clone(), it.message.clone()))
        });
        found.into_iter().map(|finding| finding.in_file(path)).collect()
    }

    /// A note for each new path in backticks that leads nowhere, though its folder is there or it once did. It may
    /// be an example or a plan, but it is also what a writer invents or misremembers.
    pub fn unknown_paths<'t>(&self, path: &str, text: &'t str, base: Option<&Id>) -> Vec<Finding> {
        let earlier = base.and_then(|base| self.text_at(base, path)).unwrap_or_default();
        let old = references_of(path, &earlier, &Forge::default());
        let mut seen = HashSet::<_>::from_iter(old.iter().map(|it| it.path));
        let (lines, mut columns, mut exempt) = (Page::parse(text).lines, Columns::default(), HashMap::new());
        let note = |Reference { span, path: spelled, .. }: &Reference<'t>| {
            let index =
                lines.partition_point(|line| line.span_in(text).start <= span.start).checked_sub(1)?;
            let (line, previous) = (lines[index], index.checked_sub(1).map_or("", |index| lines[index].text));
            let start = span.start - line.span_in(text).start;
            let is_exempt = *exempt.entry(index).or_insert_with(|| exempts_line(line.text, previous));
            let is_shown = span.end <= line.span_in(text).end && !is_exempt && seen.insert(spelled);
            let finding = Finding::new(UNKNOWN_PATH, format!("`{spelled}` is not in this repository")).note();
            is_shown.then(|| finding.at_counted(line, start..start + span.len(), &mut columns).in_file(path))
        };
        let references = references_of(path, text, &Forge::default());
        references.iter().filter(|it| self.is_unknown(it, path)).filter_map(note).collect()
    }

    fn is_unknown(&self, reference: &Reference<'_>, document: &str) -> bool {
        let (history, path) = (self.history, reference.path.trim_start_matches("./"));
        let is_near = |(folder, _)| history.exists(folder, 0) || history.changes(path).next().is_some();
        reference.notation == Notation::Code
            && !reference.is_precise()
            && has_source_extension(path)
            && !is_placeholder_or_foreign(path)
            && path.rsplit_once('/').is_some_and(is_near)
            && matches!(reference.meaning(history, document, 0), Meaning::Nothing)
            && !self.lookup.is_ignored(path)
    }

    /// A document's text at a commit, also if it has been renamed since.
    fn text_at(&self, commit: &Id, path: &str) -> Option<Rc<str>> {
        let blob = |path| self.lookup.pinned(&commit.to_string(), path).flatten();
        let renamed = || {
            let (step, added) = self.history.changes(path).find(|(_, change)| change.old.is_none())?;
            blob(Tracker::new(self.history, self.lookup).former_name(added, step)?)
        };
        self.lookup.text(&blob(path).or_else(renamed)?)
    }
}

impl SourceFiles for Present<'_> {
    fn file(&self, path: &str) -> SourceFile {
        match self.history.blob(path, 0).map(|blob| self.lookup.text(blob)) {
            Some(Some(text)) => SourceFile::Text(text.to_string()),
            Some(None) => SourceFile::Unavailable("is not text, too large, or not at hand".to_owned()),
            None if self.lookup.is_ignored(path) => SourceFile::Unavailable("is ignored by git".to_owned()),
            None => SourceFile::Absent("does not exist".to_owned()),
        }
    }

    fn paths_under(&self, path: &str) -> Vec<String> {
        let is_under = |file: &&str| std::path::Path::new(file).starts_with(path);
        self.history.files().filter(is_under).map(str::to_owned).collect()
    }
}
