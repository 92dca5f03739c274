//! Starting from an earlier set: what code can mend of it, and what its verifier must be shown.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use crate::code::LineRange;
use crate::code::quotation::{self, Quotation, QuotationChecker, locate};
use crate::code::relocate::Comparison;
use crate::code::source_files::{SourceFile, SourceFiles};
use crate::format::{MANIFEST, Pin, is_manifest};
use crate::git::Source;
use crate::page::Page;
use crate::util::tree::BlobChange;

/// How the source has changed from an earlier set's commit to a run's.
pub struct Refresh<'a> {
    source: &'a Source,
    /// `None` if that commit is not at hand.
    changes: Option<Vec<BlobChange>>,
}

impl<'a> Refresh<'a> {
    pub fn new(source: &'a Source, earlier: Option<&Pin>) -> Result<Self> {
        let earlier = earlier.map(|pin| &pin.commit).filter(|commit| source.repo.contains(commit));
        let mut changes =
            earlier.map(|earlier| source.repo.changes_between(earlier, &source.commit)).transpose()?;
        // An exported set's files are left out. They contain the very quotations that are being looked
        // for, which would seem to have moved there.
        let is_exported = |change: &BlobChange| {
            let manifest = Path::new(&change.path).with_file_name(MANIFEST);
            let blob = source.repo.entry(&source.commit, &manifest.to_string_lossy()).ok().flatten();
            blob.and_then(|blob| source.repo.text(&blob).ok()).is_some_and(|text| is_manifest(&text))
        };
        changes
            .iter_mut()
            .for_each(|changes| changes.retain(|change| source.covers(&change.path) && !is_exported(change)));
        Ok(Self { source, changes })
    }

    /// The report with new attributions for the quotations that only moved.
    pub fn mend(&self, report: &str) -> String {
        let (mut mended, mut checker) = (report.to_owned(), QuotationChecker::new(self.source));
        for quotation in quotation::scan(&Page::parse(report)).0.iter().rev() {
            let Some((path, place)) = checker.fault(quotation).and_then(|_| self.new_place(quotation)) else {
                continue;
            };
            let line = quotation.attribution;
            let start = line.span_in(report).start + line.text.find('>').map_or(0, |mark| mark + 1);
            let lines = quotation.range.map(|_| format!(":{place}")).unwrap_or_default();
            mended.replace_range(start..line.span_in(report).end, &format!(" --- `{path}{lines}`"));
        }
        mended
    }

    fn new_place(&self, quotation: &Quotation<'_>) -> Option<(String, LineRange)> {
        let (changes, quoted) = (self.changes.as_deref().unwrap_or_default(), quotation.text());
        let text_of =
            |path: &str| if let SourceFile::Text(text) = self.source.file(path) { Some(text) } else { None };
        // If its file is gone, it can only have moved into one that was added.
        let added = changes.iter().filter(|change| change.old.is_none()).map(|change| change.path.as_str());
        let homes = if text_of(quotation.path).is_some() { vec![quotation.path] } else { added.collect() };
        let mut places = Vec::new();
        for (path, text) in homes.into_iter().filter_map(|path| Some((path, text_of(path)?))) {
            let mut found = locate(&text, &quoted);
            if found.len() > 1 {
                // With several matches, keep the one that the cited lines have moved to.
                let old = changes.iter().find(|change| change.path == quotation.path)?.old.as_ref()?;
                let comparison = Comparison::new(&self.source.repo.text(old).ok()?, &text);
                let lines = comparison.relocate(quotation.range?).place(quotation.range?)?;
                found.retain(|place| lines.contains(*place));
            }
            places.extend(found.into_iter().map(|place| (path.to_owned(), place)));
        }
        places.pop().filter(|_| places.is_empty())
    }

    /// The texts of `source.diff` and `source.changes`: the diff of the files that the reports name, and every changed path.
    pub fn source_changes<'r>(
        &self,
        reports: impl Iterator<Item = &'r String> + Clone,
    ) -> Result<[String; 2]> {
        let Some(changes) = &self.changes else {
            return Ok([String::new(), "The commit that these reports were written for is not at hand, so anything may have changed.\n".to_owned()]);
        };
        let (repo, mut diff, mut listing) = (&self.source.repo, String::new(), BTreeSet::new());

        for BlobChange { path, old, new } in changes {
            let verb = if old.is_none() {
                "added"
            } else if new.is_none() {
                "deleted"
            } else {
                "changed"
            };
            listing.insert(format!("{verb} {path}\n"));
            if reports.clone().any(|report| report.contains(path.as_str())) {
                let patch = repo.diff(path, [old.as_ref(), new.as_ref()]);
                diff += &patch.unwrap_or_else(|error| format!("{path} cannot be compared: {error:#}\n"));
            }
        }
        Ok([diff, listing.into_iter().collect()])
    }
}
