//! Ranges as release 0.1.0 stored them: by a hash of their text, with its whitespace collapsed.

use std::ops::Range;

use super::Inspector;
use super::range::quoted_places;
use crate::code::LineRange;
use crate::code::flat_file::FlatFile;
use crate::format::{CitedLines, RangeIdentity, TextIdentity};
use crate::util::home::sha256;
use crate::util::id::Id;
use crate::util::text::{is_indentation_syntax, nesting};

const HASH_DIGITS: usize = 16;

impl Inspector<'_> {
    /// The range by its tokens, if history has the version that it cited.
    pub(super) fn as_it_was_cited(&self, cited: &CitedLines, at: &Id) -> Option<CitedLines> {
        let (version, lines) = self.cited_version(cited, at)?;
        self.record(&version, lines, &cited.quote)
    }

    /// A range that stands at its lines, by its tokens.
    pub(super) fn in_present_form(&self, cited: CitedLines) -> CitedLines {
        let RangeIdentity::Text(_) = cited.identity else { return cited };
        let version = self.versions.present(&cited.path).ok();
        version.and_then(|version| self.record(&version, cited.lines, &cited.quote)).unwrap_or(cited)
    }
}

/// The lines of each place that has the whole range as it was.
pub(super) fn places(cited: &CitedLines, known: &TextIdentity, file: &FlatFile) -> Vec<LineRange> {
    let around = |span: Range<usize>| {
        let start = span.start.checked_sub(known.offset)?;
        let range = start..start.checked_add(known.length).filter(|end| *end >= span.end)?;
        // It must still be whole lines. Otherwise `// ` in front of its first line would go unseen.
        let lines = file.lines_of(&range);
        if file.span_of(lines) != range || hash(&cited.path, file, lines) != known.hash {
            return None;
        }
        // Blank lines at its ends were cited too, and are kept as long as nothing has moved.
        let is_unmoved = file.has_lines(cited.lines) && file.span_of(cited.lines) == range;
        Some(if is_unmoved { cited.lines } else { lines })
    };
    quoted_places(file, &cited.quote, 0..file.text.len()).filter_map(around).collect()
}

fn hash(path: &str, file: &FlatFile, lines: LineRange) -> String {
    let nesting = if is_indentation_syntax(path) { nesting(file.raw_lines(lines)) } else { String::new() };
    sha256([&file.text[file.span_of(lines)], &nesting].concat().as_bytes())[..HASH_DIGITS].to_owned()
}
