//! Shows what became of some cited lines, where history has a version with them.

use std::collections::HashMap;
use std::time::Duration;

use similar::{ChangeTag, DiffOp, DiffTag, TextDiff};

use super::document::ChangedRange;
use crate::check::reader::Reader;
use crate::code::LineRange;
use crate::code::source_files::{SourceFile, SourceFiles};
use crate::evidence::Inspector;
use crate::util::credentials::redact_source;
use crate::util::text::{count, shorten};

const MAX_LINES: usize = 12;
const MAX_LINE_BYTES: usize = 160;

/// Compares each pair of files once, however many passages cite it.
pub struct RangeDiffs<'a> {
    reader: &'a Reader<'a>,
    inspector: Inspector<'a>,
    /// By the old text and the present path.
    compared: HashMap<(String, String), Option<Comparison>>,
}

struct Comparison {
    old: String,
    new: String,
    edits: Vec<DiffOp>,
}

impl<'a> RangeDiffs<'a> {
    pub fn new(reader: &'a Reader<'a>) -> Self {
        Self { reader, inspector: Inspector::new(reader), compared: HashMap::new() }
    }

    /// A heading, and the first few lines that were removed from the range or added to it.
    pub fn of(&mut self, ChangedRange { at, cited, path_now }: &ChangedRange) -> Option<String> {
        let (old, range) = self.inspector.cited_text(cited, at)?;
        let reader = self.reader;
        let path_now =
            if reader.has(path_now) { path_now.clone() } else { self.inspector.path_now(cited, at) };
        let comparison =
            self.compared.entry((old, path_now)).or_insert_with_key(|(old, path)| compare(reader, old, path));
        let comparison = comparison.as_ref()?;
        let mut lines = comparison.edits_within(range);
        if lines.is_empty() {
            // What changed is then next to the range: a new guard, say, or a line at the end of a definition.
            lines = comparison.edits_within(LineRange::new(
                range.first.saturating_sub(1).max(1),
                range.last.saturating_add(1),
            ));
        }
        let mut diff = format!("{}:{range} since {}:", cited.path, at.short());
        diff.extend(lines.iter().take(MAX_LINES).map(|line| format!("\n{line}")));
        if lines.len() > MAX_LINES {
            diff += &format!("\nand {}", count(lines.len() - MAX_LINES, "more line"));
        }
        (!lines.is_empty()).then_some(diff)
    }
}

fn compare(reader: &Reader<'_>, old: &str, new_path: &str) -> Option<Comparison> {
    let new = match reader.file(new_path) {
        SourceFile::Text(text) => text,
        SourceFile::Absent(_) => String::new(),
        SourceFile::Unavailable(_) => return None,
    };
    // Indentation would hide the lines that changed among those that were only moved into a block.
    let [before, after] = [old, &new].map(|text| text.lines().map(str::trim).collect::<Vec<_>>());
    let edits =
        TextDiff::configure().timeout(Duration::from_secs(1)).diff_slices(&before, &after).ops().to_vec();
    // The real lines are compared, so that a changed credential shows as a changed line.
    Some(Comparison { old: redact_source(old), new: redact_source(&new), edits })
}

impl Comparison {
    fn edits_within(&self, LineRange { first, last }: LineRange) -> Vec<String> {
        let shown = |tag: ChangeTag, text: &str, lines: std::ops::Range<usize>| {
            let lines = text.lines().skip(lines.start).take(lines.len());
            lines
                .map(|line| format!("{tag} {}", shorten(line.trim_end(), MAX_LINE_BYTES)))
                .collect::<Vec<_>>()
        };
        let mut lines = Vec::new();
        for (tag, old, new) in self.edits.iter().map(DiffOp::as_tag_tuple) {
            if tag != DiffTag::Equal && old.start < last && old.end >= first {
                lines.extend(shown(
                    ChangeTag::Delete,
                    &self.old,
                    old.start.max(first.saturating_sub(1))..old.end.min(last),
                ));
                lines.extend(shown(ChangeTag::Insert, &self.new, new));
            }
        }
        lines
    }
}
