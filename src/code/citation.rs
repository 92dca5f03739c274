//! The one grammar of `path`, `path:10-12`, `path#L10-L12`, `path:3,8` and `path::symbol`.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex, regex};

use super::LineRange;
use super::flat_file::FlatFile;
use crate::util::text::pattern;

/// What may follow a path. A number has few enough digits never to overflow.
const TARGET: &str = r"(?::L?|#L)[0-9]{1,9}(?:[-–]L?[0-9]{1,9})?(?:,[0-9]{1,9}(?:[-–][0-9]{1,9})?)*|(?:::[A-Za-z_][A-Za-z0-9_]*)+";

/// What a citation says that its file has.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// Nothing: it names the file or folder as a whole.
    Whole,
    Lines(Vec<LineRange>),
    /// The last name of `path::Type::method`.
    Symbol(String),
}

impl Target {
    /// Whether a file has these lines, or this symbol as a whole word.
    pub fn is_in(&self, file: &FlatFile) -> bool {
        match self {
            Self::Whole => true,
            Self::Lines(ranges) => {
                ranges.iter().all(|&lines| file.has_lines(lines) && lines.first <= file.line_count())
            }
            Self::Symbol(symbol) => !file.occurrences(symbol, None).is_empty(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Citation<'a> {
    pub path: &'a str,
    pub target: Target,
}

impl<'a> Citation<'a> {
    /// Reads a text that is nothing but a citation. Its path may hold any character, or be empty as in `:14`.
    pub fn parse(text: &'a str) -> Self {
        static ENDING: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?:{TARGET})$")));
        let Some(ending) = text.contains([':', '#']).then(|| ENDING.find(text)).flatten() else {
            return Self { path: text, target: Target::Whole };
        };
        let target = match ending.as_str().rsplit_once("::") {
            Some((_, symbol)) => Target::Symbol(symbol.to_owned()),
            None => Target::Lines(ranges().captures_iter(ending.as_str()).filter_map(read_range).collect()),
        };
        Self { path: &text[..ending.start()], target }
    }

    pub fn lines(&self) -> &[LineRange] {
        match &self.target {
            Target::Lines(ranges) => ranges,
            Target::Whole | Target::Symbol(_) => &[],
        }
    }
}

fn ranges() -> &'static Regex {
    regex!(r"([0-9]+)(?:([-–]L?)([0-9]+))?")
}

fn read_range(found: Captures<'_>) -> Option<LineRange> {
    let first = found[1].parse().ok()?;
    let last = found.get(3).map_or(Ok(first), |last| last.as_str().parse()).ok()?;
    Some(LineRange { first, last })
}

/// What follows a path, such as `#L3-L5`, with other numbers and the author's punctuation.
pub fn renumber(written: &str, lines: &[LineRange]) -> String {
    let mut lines = lines.iter();
    let replace = |old: &Captures<'_>| match (lines.next(), old.get(2)) {
        (Some(new), Some(dash)) => format!("{}{}{}", new.first, dash.as_str(), new.last),
        (Some(new), None) => new.first.to_string(),
        (None, _) => old[0].to_owned(),
    };
    ranges().replace_all(written, replace).into_owned()
}

/// A word of running text that may point at a file.
pub enum Word<'a> {
    Url,
    Citation(Citation<'a>),
}

/// Each URL, and each word that has a dot, a slash or a target, with its bytes in the text.
pub fn words(text: &str) -> impl Iterator<Item = (Range<usize>, Word<'_>)> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        let url = r#"[a-z]+://[^\s<>()\[\]`"'|]*[^\s<>()\[\]`"'|.,;:*]"#;
        let path = r"[\w.@/+-]*[./][\w.@/+-]*[\w/]|[\w.@+-]+/";
        pattern(&format!(r"{url}|(?:base:)?(?:(?:{path})(?:{TARGET})?|[\w-]+(?:{TARGET}))"))
    });
    WORD.find_iter(text).filter_map(|found| {
        if found.as_str().contains("://") {
            return Some((found.range(), Word::Url));
        }
        let span = trimmed(text, found.range());
        let citation = Citation::parse(&text[span.clone()]);
        let is_whole = !is_part_of_a_pattern(&text[..span.start], &citation, &text[span.end..]);
        is_whole.then_some((span, Word::Citation(citation)))
    })
}

/// A word without the underscores that emphasise it, and without its neighbours in a script that has no spaces.
fn trimmed(text: &str, span: Range<usize>) -> Range<usize> {
    let is_unspaced = |character: char| character >= '\u{0e00}';
    let mut word = &text[span.clone()];
    let latin = word.trim_start_matches(is_unspaced);
    if latin.starts_with(|character: char| character.is_ascii_alphanumeric()) {
        word = latin;
    }
    if word.starts_with('_')
        && !word.starts_with("__")
        && text[..span.end].ends_with('_') != text[span.end..].starts_with('_')
    {
        word = word[1..].strip_suffix('_').unwrap_or(&word[1..]);
    }
    let start = word.as_ptr().addr() - text.as_ptr().addr();
    let latin = word.trim_end_matches(is_unspaced);
    if latin.ends_with(|character: char| character.is_ascii_alphanumeric()) {
        word = latin;
    }
    start..start + word.len()
}

/// Whether a word goes on as a glob, a placeholder, a variable, a home folder or a version.
fn is_part_of_a_pattern(before: &str, citation: &Citation<'_>, after: &str) -> bool {
    let is_tail = citation.path.starts_with(['/', '.', '-', '_'])
        && !["./", "../", "__"].iter().any(|start| citation.path.starts_with(start));
    // Two stars are emphasis, and so is a star on each side.
    let follows_star = before.ends_with('*') && !before.ends_with("**") && !after.starts_with('*');
    let continues_pattern = before.ends_with(['~', '$', '}', '\\', '%'])
        || (is_tail
            && (follows_star
                || before.ends_with([']', ')', '…'])
                || before.ends_with('>') && citation.path.starts_with('/')));
    let is_tag = after.starts_with("</") || after.starts_with("<br");
    let is_open = after.starts_with(['{', '…'])
        || (after.starts_with('<') && !is_tag)
        || (after.starts_with('*') && before_is_plain(before) && ends_open(citation));
    let is_version = matches!(citation.target, Target::Lines(_))
        && (after.starts_with(|character: char| character.is_ascii_alphanumeric())
            || after
                .strip_prefix('.')
                .is_some_and(|rest| rest.starts_with(|character: char| character.is_ascii_digit())));
    continues_pattern || is_open || is_version
}

fn before_is_plain(before: &str) -> bool {
    !before.ends_with('*')
}

/// Whether a star after it would be a wildcard, as in `src/*` and `app.py::test_*`.
fn ends_open(citation: &Citation<'_>) -> bool {
    match &citation.target {
        Target::Whole => {
            citation.path.ends_with(['/', '_']) || !crate::util::text::name_of(citation.path).contains('.')
        }
        Target::Symbol(symbol) => symbol.ends_with('_'),
        Target::Lines(_) => false,
    }
}
