//! Small text helpers that every layer shares.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::time::Duration;

/// The longest file name that common file systems take.
const NAME_MAX: usize = 255;
/// How much of a name that is too long is kept. It leaves room for a checksum and a suffix.
const KEPT_NAME_BYTES: usize = 200;
/// Well below [`NAME_MAX`], since a plain name becomes a part of longer ones.
const MAX_PLAIN_NAME_BYTES: usize = 100;

/// The text without a byte-order mark and with LF line ends.
pub fn clean(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}');
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() }
}

/// A text with LF line ends, in which each line gets the end that it, or the line in its place, has in `model`.
pub fn with_line_ends_of(model: &str, text: &str) -> String {
    let [old, new] = [model, text].map(|text| text.lines().collect::<Vec<_>>());
    let ended = model.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    let has_return: Vec<_> = ended.map(|line| line.ends_with("\r\n")).collect();
    let mut result = String::new();
    let mut lines = text.split_inclusive('\n');
    for step in similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new) {
        for (place, line) in (step.old_range().start..).zip(lines.by_ref().take(step.new_range().len())) {
            let is_crlf = has_return.get(place).or(has_return.last()) == Some(&true);
            result += &if is_crlf { line.replace('\n', "\r\n") } else { line.to_owned() };
        }
    }
    result
}

/// A new version of `model`, with its byte-order mark and its line ends, however it was saved itself.
pub fn saved_like(model: &str, text: &str) -> String {
    let mark = if model.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    let body = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    format!("{mark}{}", with_line_ends_of(&model[mark.len()..], &body))
}

/// Every run of whitespace as one space, and none at the ends.
pub fn collapse_whitespace(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// At most `limit` bytes of the text, with an ellipsis where it was cut.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let end = (0..=limit).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
    format!("{}…", &text[..end]).into()
}

/// At most about `limit` bytes of a program's output: a quarter from its start, and the rest from its end.
pub fn ends(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let tail = (text.len() - limit * 3 / 4..).find(|&at| text.is_char_boundary(at)).unwrap_or(text.len());
    format!("{}\n[{} bytes left out]\n…{}", shorten(text, limit / 4), text.len() - limit, &text[tail..])
        .into()
}

/// `1 report`, `2 reports`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn commas(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// A Markdown list item whose later lines stay inside it.
pub fn bullet(text: &str) -> String {
    format!("- {}\n", text.trim_end().replace('\n', "\n  ").replace("\n  \n", "\n\n"))
}

/// The text in a Markdown fence that nothing inside can close.
pub fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}\n", text.trim_end())
}

/// The text as one word of a shell command that a reader may paste.
pub fn shell_word(text: &str) -> Cow<'_, str> {
    shlex::try_quote(text).unwrap_or(text.into())
}

/// A time such as `90s` or `1h`; a bare number is seconds.
pub fn duration(text: &str) -> anyhow::Result<Duration> {
    let parsed = text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text))?;
    anyhow::ensure!(!parsed.is_zero(), "it must be longer than zero");
    Ok(parsed)
}

/// Compiles one of our own patterns.
pub fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("the pattern is a constant")
}

/// The last component of a path as git spells it.
pub fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// All but the last component of a path.
pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn in_folder(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// A path with a suffix. If its last name would be too long for a file system, a checksum replaces the middle.
pub fn suffixed(path: &str, suffix: &str) -> String {
    let name = name_of(path);
    if name.len() + suffix.len() <= NAME_MAX {
        return format!("{path}{suffix}");
    }
    let folder = &path[..path.len() - name.len()];
    format!("{folder}{}{:08x}{suffix}", shorten(name, KEPT_NAME_BYTES), crc32fast::hash(name.as_bytes()))
}

/// Whether the text is safe as one component of a path and of a ref.
pub fn is_plain_name(text: &str) -> bool {
    text.len() <= MAX_PLAIN_NAME_BYTES
        && text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        && !text.contains("..")
        && !text.ends_with('.')
        && !text.ends_with(".lock")
}

/// Whether moving a line of this file to the left or right can change what it means.
pub fn is_indentation_syntax(path: &str) -> bool {
    [".py", ".pyi", ".yaml", ".yml"].iter().any(|extension| path.ends_with(extension))
}

/// How deeply each line that is not blank is nested, such as `0 1 1 0`. The width of a level does not show.
pub fn nesting<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let indents: Vec<_> = lines.filter(|line| !line.trim().is_empty()).map(indent).collect();
    let levels: Vec<_> = indents.iter().collect::<BTreeSet<_>>().into_iter().collect();
    let depth = |indent| levels.partition_point(|level| *level < indent).to_string();
    indents.iter().map(depth).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_end_of_markdown_becomes_lf() {
        assert_eq!(clean("\u{feff}a\r\nb\rc\n"), "a\nb\nc\n");
    }

    #[test]
    fn shortening_never_splits_a_character() {
        assert_eq!(shorten("añb", 2), "a…");
        assert_eq!(shorten("añb", 4), "añb");
    }

    #[test]
    fn plain_names_cannot_leave_a_folder_or_break_a_ref() {
        assert!(is_plain_name("agent-r_1.2"));
        for bad in ["", "..", "a/b", "-a", ".a", "a..b", "a.lock", "a.", "a b", "é"] {
            assert!(!is_plain_name(bad), "{bad}");
        }
    }
}
