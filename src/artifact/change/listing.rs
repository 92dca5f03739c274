//! What can be told from the list of the files that a change touches.

use std::path::Path;

use crate::artifact::proof::{Proof, SetUnderProof, check_quotations, parse_all};
use crate::code::source_files::{SourceFile, SourceFiles};
use crate::format::{FILES, TextKind};
use crate::util::text::fenced;
use crate::util::tree::{File, FileChange};

const HEADING: &str = "## Changed files, as listed by code\n";

/// The source with a change in it.
pub struct ChangedSource<'a> {
    pub original: &'a dyn SourceFiles,
    pub change: &'a [FileChange],
    /// Gives the new text of a changed file, or `None` for one that is deleted.
    pub read: &'a dyn Fn(&FileChange) -> Option<String>,
}

impl SourceFiles for ChangedSource<'_> {
    fn paths_under(&self, path: &str) -> Vec<String> {
        let mut paths = self.original.paths_under(path);
        paths.retain(|kept| self.change.iter().all(|file| file.path != *kept));
        let written =
            self.change.iter().filter(|file| file.new.is_some() && Path::new(&file.path).starts_with(path));
        paths.extend(written.map(|file| file.path.clone()));
        paths
    }

    fn file(&self, path: &str) -> SourceFile {
        let Some(file) = self.change.iter().find(|file| file.path == path) else {
            return self.original.file(path);
        };
        (self.read)(file).map_or(SourceFile::Absent("is deleted by the change".to_owned()), SourceFile::Text)
    }
}

/// The text that stands for a change: the implementer's summary, and a list that names every blob.
pub fn with_listing(summary: &str, change: &[FileChange]) -> String {
    let line = |file: &FileChange| {
        let content = file.new.as_ref().map(|File { mode, blob }| format!(" {mode} {blob}"));
        format!("{}{} {}\n", file.verb(), content.unwrap_or_default(), file.path)
    };
    let summary = self::summary(summary);
    let gap = if summary.is_empty() { "" } else { "\n\n" };
    format!("{summary}{gap}{HEADING}\n{}", fenced(&change.iter().map(line).collect::<String>()))
}

/// The implementer's own words, without the list.
pub fn summary(report: &str) -> &str {
    report.split(HEADING).next().unwrap_or_default().trim()
}

/// Proves that a published change is the one that was reviewed, and that its summary quotes truly.
pub fn prove(subject: &SetUnderProof<'_>, proof: &mut Proof) {
    let change = &subject.manifest.change;
    let texts = subject.texts(&[TextKind::Change]);
    if texts.first().is_none_or(|(_, text)| *text != with_listing(text, change)) {
        proof.findings.push(subject.unverified("the change is not the one that was reviewed", "change:"));
    }
    let documents = parse_all(&texts);
    let manifest = Some(subject.manifest);
    let Some(original) = subject.source else { return check_quotations(&documents, manifest, &[], proof) };
    let read = |file: &FileChange| subject.set.text(&format!("{FILES}{}", file.path));
    let changed = ChangedSource { original, change, read: &read };
    check_quotations(&documents, manifest, &[&changed, original], proof);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_summary_cannot_forge_the_list() {
        let forged = format!("Done.\n\n{HEADING}\nadded nothing");
        assert_eq!(with_listing(&forged, &[]), with_listing("Done.", &[]));
    }
}
