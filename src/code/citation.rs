//! The one grammar of `path`, `path:10-12`, `path#L10-L12`, `path:3,8` and `path::symbol`.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex, regex};

use super::LineRange;
use super::file_name::extension;
use super::flat_file::{FlatFile, is_unspaced};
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
        // Where a script has no spaces, only the extension shows that a path has ended.
        let run_on = r"\w*[A-Za-z0-9_.@/+-]*\.[A-Za-z][A-Za-z0-9]*[\w&&[^\x00-\u{dff}]]";
        pattern(&format!(r"{url}|(?:base:)?(?:{run_on}|(?:{path})(?:{TARGET})?|[\w-]+(?:{TARGET}))"))
    });
    WORD.find_iter(text).filter_map(|found| {
        if found.as_str().contains("://") {
            return Some((found.range(), Word::Url));
        }
        let span = without_emphasis(text, without_neighbours(text, found.range()));
        let citation = Citation::parse(&text[span.clone()]);
        let before = &text[..span.start];
        let after = &text[span.end..];
        let is_fragment = ends_a_pattern(before, citation.path, after) || goes_on(before, &citation, after);
        (!is_fragment).then_some((span, Word::Citation(citation)))
    })
}

/// A word without the words that touch it in a script that has no spaces. A backtick marks its true start.
fn without_neighbours(text: &str, mut span: Range<usize>) -> Range<usize> {
    let is_latin = |character: char| character.is_ascii_alphanumeric();
    let head = text[span.clone()].trim_end_matches(is_unspaced);
    if head.ends_with(is_latin) {
        span.end = span.start + head.len();
    }
    let tail = text[span.clone()].trim_start_matches(is_unspaced);
    if tail.starts_with(is_latin) && !text[..span.start].ends_with('`') {
        span.start = span.end - tail.len();
    }
    span
}

/// A word without the underscores of `_a.py_` or `_a.py:3_`.
fn without_emphasis(text: &str, span: Range<usize>) -> Range<usize> {
    let word = &text[span.clone()];
    if !word.starts_with('_') || word.starts_with("__") || text[..span.start].ends_with('`') {
        span
    } else if word.ends_with('_') {
        span.start + 1..span.end - 1
    } else if text[span.end..].starts_with('_') {
        span.start + 1..span.end
    } else {
        span
    }
}

/// Whether a path is only the rest of something like `$ROOT/a.py`, `*_test.py`, `<name>.py` or `</code>`.
fn ends_a_pattern(before: &str, path: &str, after: &str) -> bool {
    let is_tail = path.starts_with(['/', '.', '-', '_'])
        && !["./", "../", "__"].iter().any(|start| path.starts_with(start));
    let is_attached = match before.chars().next_back() {
        // A star on each side is emphasis, and a tag on each side is HTML.
        Some('*') => !after.starts_with('*'),
        Some('>') => !after.starts_with("</"),
        Some(']' | ')' | '…' | '<' | '0'..='9') => true,
        _ => false,
    };
    before.ends_with(['~', '$', '}', '\\', '%']) || (is_tail && is_attached)
}

/// Whether a citation is only the start of something like `a/b:3.12`, `a.py::test_*`, `src/*` or `a/b.{c,h}`.
fn goes_on(before: &str, citation: &Citation<'_>, after: &str) -> bool {
    let rest = after.strip_prefix(['.', '-']).unwrap_or(after);
    match &citation.target {
        Target::Lines(_) => {
            after.starts_with(|next: char| next.is_ascii_alphanumeric())
                || rest.starts_with(|next: char| next.is_ascii_digit())
        }
        Target::Symbol(symbol) => symbol.ends_with('_') && after.starts_with(['*', '{', '<', '…']),
        Target::Whole if rest.starts_with('*') => {
            let ends_sentence = after.starts_with('*') || after.starts_with(".**");
            let is_emphasised =
                before.ends_with('*') || (ends_sentence && extension(citation.path).is_some());
            !is_emphasised
        }
        Target::Whole => {
            let is_tag = rest.starts_with("</") || rest.starts_with("<br");
            rest.starts_with(['{', '<', '$', '…']) && !is_tag
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cited(text: &str) -> Vec<&str> {
        let citations = words(text).filter(|(_, word)| matches!(word, Word::Citation(_)));
        citations.map(|(span, _)| &text[span]).collect()
    }

    #[test]
    fn each_target_is_read() {
        let lines = |ranges: &[[usize; 2]]| Target::Lines(ranges.iter().map(|&range| range.into()).collect());
        for (text, path, target) in [
            ("a b.py", "a b.py", Target::Whole),
            ("a.md#usage", "a.md#usage", Target::Whole),
            ("a.py:3–5,8", "a.py", lines(&[[3, 5], [8, 8]])),
            ("base:a.py#L3-L5", "base:a.py", lines(&[[3, 5]])),
            (":14", "", lines(&[[14, 14]])),
            ("a.py:99999999999999999999", "a.py:99999999999999999999", Target::Whole),
            ("a.rs::Store::save", "a.rs", Target::Symbol("save".to_owned())),
        ] {
            assert_eq!(Citation::parse(text), Citation { path, target });
        }
    }

    #[test]
    fn a_target_must_start_inside_its_file_and_a_symbol_must_be_whole() {
        let file = FlatFile::new("fn save_all() {\n}\n".to_owned());
        let is_in = |text| Citation::parse(text).target.is_in(&file);
        assert_eq!(["a", "a:2", "a:1-3", "a::save_all"].map(is_in), [true; 4]);
        assert_eq!(["a:0", "a:3", "a:2-1", "a:1,9", "a::save"].map(is_in), [false; 5]);
    }

    #[test]
    fn renumbering_keeps_the_punctuation() {
        assert_eq!(renumber("#L3-L5", &[LineRange::new(10, 12)]), "#L10-L12");
        assert_eq!(renumber(":3,8–9", &[LineRange::new(4, 4), LineRange::new(9, 11)]), ":4,9–11");
    }

    #[test]
    fn a_word_loses_what_only_surrounds_it() {
        for (text, expected) in [
            ("See src/a.py. Or (src/), Makefile:3", &["src/a.py", "src/", "Makefile:3"][..]),
            ("_a.py_ _a.py:3_ `_a.py` __init__.py", &["a.py", "a.py:3", "_a.py", "__init__.py"]),
            ("**.github/** *src/a.py* **See a.py.**", &[".github/", "src/a.py", "a.py"]),
            ("<code>.github/a.yml</code>", &[".github/a.yml"]),
            ("见src/a.py和b.py:3的docs/指南.md", &["src/a.py", "b.py:3", "docs/指南.md"]),
        ] {
            assert_eq!(cited(text), expected);
        }
    }

    #[test]
    fn no_part_of_a_pattern_a_version_or_a_url_is_a_citation() {
        for text in [
            "src/*_test.py src/**/a.py src/a.* src/a.{c,h} src/test-*",
            "<name>.py src/<name>/a.py $ROOT/a.py ${ROOT}/a.py ~/a.py",
            "a.py::test_* library/python:3.12",
            "https://example.org/src/a.py#L3",
        ] {
            assert_eq!(cited(text), [""; 0], "{text}");
        }
    }
}
