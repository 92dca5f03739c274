//! Starting from an earlier set: what code can mend of it, and what its verifier must be shown.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use crate::code::LineRange;
use crate::code::quotation::{self, Quotation};
use crate::code::relocate::Comparison;
use crate::code::source_files::{FileCache, SourceFiles};
use crate::format::{MANIFEST, Pin, is_manifest};
use crate::git::Source;
use crate::page::Page;
use crate::util::text::collapse_whitespace;
use crate::util::tree::BlobChange;

/// How the source has changed from an earlier set's commit to a run's.
pub struct Refresh<'a> {
    source: &'a Source,
    files: FileCache<'a>,
    /// `None` if that commit is not at hand.
    changes: Option<Vec<BlobChange>>,
}

impl<'a> Refresh<'a> {
    pub fn new(source: &'a Source, earlier: Option<&Pin>) -> Result<Self> {
        let files = FileCache::new(source);
        let earlier = earlier.map(|pin| &pin.commit).filter(|commit| source.repo.contains(commit));
        let Some(earlier) = earlier else { return Ok(Self { source, files, changes: None }) };
        let mut changes = source.repo.changes_between(earlier, &source.commit)?;
        // An exported set's files are left out. They contain the very quotations that are being looked
        // for, which would seem to have moved there.
        let is_exported = |change: &BlobChange| {
            let manifest = Path::new(&change.path).with_file_name(MANIFEST);
            let blob = source.repo.entry(&source.commit, &manifest.to_string_lossy()).ok().flatten();
            blob.and_then(|blob| source.repo.text(&blob).ok()).is_some_and(|text| is_manifest(&text))
        };
        changes.retain(|change| source.covers(&change.path) && !is_exported(change));
        Ok(Self { source, files, changes: Some(changes) })
    }

    /// The report with new attributions for the quotations that only moved.
    pub fn mend(&self, report: &str) -> String {
        let mut mended = report.to_owned();
        let (quotations, _) = quotation::scan(&Page::parse(report));
        for quotation in quotations.iter().rev() {
            let Some((path, lines)) = self.new_place(quotation) else { continue };
            let place = if quotation.range.is_some() { format!("{path}:{lines}") } else { path.to_owned() };
            let line = quotation.attribution.span_in(report);
            let start = line.start + quotation.attribution.text.find('>').map_or(0, |mark| mark + 1);
            mended.replace_range(start..line.end, &format!(" --- `{place}`"));
        }
        mended
    }

    /// The one place that has a quotation which is no longer where its attribution says.
    fn new_place<'q>(&'q self, quotation: &Quotation<'q>) -> Option<(&'q str, LineRange)> {
        let homes = match self.files.file(quotation.path) {
            Ok(file) if quotation.is_in(&file) => return None,
            Ok(_) => vec![quotation.path],
            // If its file is gone, it can only have moved into one that was added.
            Err(_) => {
                let added = self.changes.iter().flatten().filter(|change| change.old.is_none());
                added.map(|change| change.path.as_str()).collect()
            }
        };
        let quoted = collapse_whitespace(&quotation.text());
        if quoted.is_empty() {
            return None;
        }
        let mut places = Vec::new();
        for path in homes {
            let Ok(file) = self.files.file(path) else { continue };
            let mut found = file.occurrences(&quoted, None);
            if found.len() > 1 {
                let cited = self.cited_lines_in(quotation, &file.raw)?;
                found.retain(|place| cited.contains(*place));
            }
            places.extend(found.into_iter().map(|place| (path, place)));
        }
        places.pop().filter(|_| places.is_empty())
    }

    /// Where the lines that a quotation gives are in a later version of its file.
    fn cited_lines_in(&self, quotation: &Quotation<'_>, new: &str) -> Option<LineRange> {
        let cited = quotation.range?;
        let change = self.changes.iter().flatten().find(|change| change.path == quotation.path)?;
        let old = self.source.repo.text(change.old.as_ref()?).ok()?;
        Comparison::new(&old, new).relocate(cited).place(cited)
    }

    /// The texts of `source.diff` and `source.changes`: the diff of the files that the reports name, and every changed path.
    pub fn source_changes<'r>(
        &self,
        reports: impl Iterator<Item = &'r String> + Clone,
    ) -> Result<[String; 2]> {
        let Some(changes) = &self.changes else {
            return Ok([String::new(), "The commit that these reports were written for is not at hand, so anything may have changed.\n".to_owned()]);
        };
        let mut diff = String::new();
        let mut listing = BTreeSet::new();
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
                let patch = self.source.repo.diff(path, [old.as_ref(), new.as_ref()]);
                diff += &patch.unwrap_or_else(|error| format!("{path} cannot be compared: {error:#}\n"));
            }
        }
        Ok([diff, listing.into_iter().collect()])
    }
}
