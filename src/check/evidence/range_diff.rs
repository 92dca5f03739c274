//! Shows what became of some cited lines, where history has the commit that was verified.

use std::collections::HashMap;
use std::time::Duration;

use similar::{ChangeTag, DiffOp, DiffTag, TextDiff};

use super::document::ChangedRange;
use crate::check::reader::Reader;
use crate::code::LineRange;
use crate::code::flat_file::FlatFile;
use crate::code::source_files::{SourceFile, SourceFiles};
use crate::evidence::cited_lines_in;
use crate::util::files::MAX_BYTES;
use crate::util::id::Id;
use crate::util::text::{count, shorten};

const MAX_LINES: usize = 12;
const MAX_LINE_BYTES: usize = 160;

/// Compares each pair of files once, however many passages cite it.
pub struct RangeDiffs<'a> {
    reader: &'a Reader<'a>,
    compared: HashMap<(Id, String, String), Option<Comparison>>,
}

struct Comparison {
    old: FlatFile,
    new: String,
    edits: Vec<DiffOp>,
}

impl<'a> RangeDiffs<'a> {
    pub fn new(reader: &'a Reader<'a>) -> Self {
        Self { reader, compared: HashMap::new() }
    }

    /// A heading, and the first few lines that were removed from the range or added to it.
    pub fn of(&mut self, ChangedRange { at, cited, path_now }: &ChangedRange) -> Option<String> {
        let (key, reader) = ((at.clone(), cited.path.clone(), path_now.clone()), self.reader);
        let comparison =
            self.compared.entry(key).or_insert_with(|| compare(reader, at, &cited.path, path_now));
        let comparison = comparison.as_ref()?;
        // The recorded numbers may be those of a later commit, at which the range had only moved.
        let range = cited_lines_in(cited, &comparison.old)?;
        let lines = comparison.edits_within(range);
        let mut diff = format!("{}:{range} since {}:", cited.path, at.short());
        diff.extend(lines.iter().take(MAX_LINES).map(|line| format!("\n{line}")));
        if lines.len() > MAX_LINES {
            diff += &format!("\nand {}", count(lines.len() - MAX_LINES, "more line"));
        }
        (!lines.is_empty()).then_some(diff)
    }
}

fn compare(reader: &Reader<'_>, at: &Id, old_path: &str, new_path: &str) -> Option<Comparison> {
    let repo = reader.repo;
    let blob = repo.contains(at).then(|| repo.entry(at, old_path).ok())???;
    let old = FlatFile::new(repo.local_text(&blob, MAX_BYTES)?);
    let new = match reader.file(new_path) {
        SourceFile::Text(text) => text,
        SourceFile::Absent(_) => String::new(),
        SourceFile::Unavailable(_) => return None,
    };
    // Indentation and line ends do not count as a change of evidence, so they are not shown as one.
    let [before, after] = [&old.raw, &new].map(|text| Vec::from_iter(text.lines().map(str::trim)));
    let edits =
        TextDiff::configure().timeout(Duration::from_secs(1)).diff_slices(&before, &after).ops().to_vec();
    Some(Comparison { old, new, edits })
}

impl Comparison {
    fn edits_within(&self, LineRange { first, last }: LineRange) -> Vec<String> {
        let shown = |tag: ChangeTag, text: &str, lines: std::ops::Range<usize>| {
            let lines = text.lines().skip(lines.start).take(lines.len());
            Vec::from_iter(lines.map(|line| format!("{tag} {}", shorten(line.trim_end(), MAX_LINE_BYTES))))
        };
        let mut lines = Vec::new();
        for (tag, old, new) in self.edits.iter().map(DiffOp::as_tag_tuple) {
            if tag != DiffTag::Equal && old.start < last && old.end >= first {
                lines.extend(shown(
                    ChangeTag::Delete,
                    &self.old.raw,
                    old.start.max(first - 1)..old.end.min(last),
                ));
                lines.extend(shown(ChangeTag::Insert, &self.new, new));
            }
        }
        lines
    }
}
