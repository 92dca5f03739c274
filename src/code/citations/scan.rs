//! Finds the words of a text that have the shape of `path:12`, `path#L1-L2` or `path::symbol`.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Regex, regex};

use crate::code::file_name::may_be_file;
use crate::code::{LineRange, citation::Target};
use crate::page::{Line, Page};
use crate::util::text::pattern;

/// How lines are written after a path.
pub const LINES: &str = r"(?::L?|#L)[0-9]{1,7}(?:[-–]L?[0-9]{1,7})?(?:,[0-9]{1,7}(?:[-–][0-9]{1,7})?)*";

pub struct Citation<'a> {
    pub line: Line<'a>,
    /// In bytes of the line.
    pub span: Range<usize>,
    pub path: &'a str,
    pub target: Target,
}

/// The citations of a line, outside code blocks and comments.
pub fn citations_on<'a>(document: &Page<'a>, line: Line<'a>) -> impl Iterator<Item = Citation<'a>> {
    // Scripts without spaces are left out of a path, which would otherwise take in the words before it.
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        let (url, path) = (r#"[a-z]+://[^ \t<>()`"|]*"#, r"[A-Za-z0-9_\u{c0}-\u{52f}.@/+-]+");
        pattern(&format!(r"{url}|((?:base:)?{path})(?:({LINES})|((?:::[A-Za-z_][A-Za-z0-9_]*)+))"))
    });
    let may_cite = line.text.contains(':') || line.text.contains("#L");
    may_cite.then(|| WORD.captures_iter(line.text)).into_iter().flatten().filter_map(move |word| {
        let (mut span, mut path) = (word.get_match().range(), word.get(1)?.as_str());
        let (before, after) = (&line.text[..span.start], &line.text[span.end..]);
        if is_fragment(before, path, after) || !document.is_read(&line, &span) {
            return None;
        }
        if let Some(emphasised) = path.strip_prefix('_').filter(|_| after.starts_with('_')) {
            (path, span.start) = (emphasised, span.start + 1);
        }
        let target = match word.get(2) {
            Some(lines) => Target::Lines(ranges(lines.as_str())),
            // `test_*` and `test_{a,b}` name a family.
            None if word[3].ends_with('_') && after.starts_with(['*', '{', '<', '…']) => return None,
            None => Target::Symbol(word[3].rsplit(':').next()?.to_owned()),
        };
        may_be_file(path).then_some(Citation { line, span, path, target })
    })
}

fn ranges(lines: &str) -> Vec<LineRange> {
    let read = |found: regex::Captures<'_>| {
        let first = found[1].parse().ok()?;
        Some(LineRange::new(first, found.get(2).map_or(Some(first), |last| last.as_str().parse().ok())?))
    };
    regex!(r"([0-9]+)(?:[-–]L?([0-9]+))?").captures_iter(lines).filter_map(read).collect()
}

/// Whether a match is only part of a glob, a variable or a version, or is the label of a link to another site.
fn is_fragment(before: &str, path: &str, after: &str) -> bool {
    let is_tail =
        path.starts_with(['/', '.', '-', '_']) && !["./", "..", "__"].iter().any(|it| path.starts_with(it));
    let is_version = after.strip_prefix('.').is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()));
    before.ends_with(['~', '$', '}', '\\', '%'])
        || (is_tail && before.ends_with(|c: char| "*>])…".contains(c) || c.is_alphabetic()))
        || is_version
        || after.starts_with(|c: char| c.is_ascii_alphanumeric())
        || after.trim_start_matches('`').starts_with("](http")
}
