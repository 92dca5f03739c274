//! Reads the escapes in a link's path, and writes a new path with those that its author chose.

use std::borrow::Cow;
use std::ops::Range;

use percent_encoding::percent_decode_str;
use regex::regex;

/// A path without Markdown's backslashes and a URL's percent escapes.
pub fn unescape(written: &str) -> String {
    percent_decode_str(&without_backslashes(written)).decode_utf8_lossy().into_owned()
}

fn without_backslashes(written: &str) -> Cow<'_, str> {
    regex!(r"\\([[:punct:]])").replace_all(written, "$1")
}

/// Where a destination stands in a text that starts with `](` or `]:`. `url` is as the parser gives it,
/// without backslashes.
pub fn find_destination(text: &str, url: &str) -> Option<Range<usize>> {
    let escaped = || {
        let found = regex!(r"^\][(:]\s*(?:<([^>]+)>|((?:\\.|[^\s)])+))").captures(text)?;
        let written = found.get(1).or(found.get(2))?;
        (without_backslashes(written.as_str()) == url).then(|| written.range())
    };
    text.find(url).map(|start| start..start + url.len()).or_else(escaped)
}

/// `path` for a link that said `written`. A component that both have keeps its spelling, byte for byte.
pub fn escape_like(path: &str, written: &str) -> String {
    let spell = |part: &str| match written.split('/').find(|old| unescape(old) == part) {
        Some(old) => old.to_owned(),
        None => part.chars().map(|c| escape_char(c, written)).collect(),
    };
    Vec::from_iter(path.split('/').map(spell)).join("/")
}

fn escape_char(c: char, written: &str) -> String {
    if c.is_ascii_punctuation() && !"%#?".contains(c) && written.contains(&format!("\\{c}")) {
        return format!("\\{c}");
    }
    let encoded = String::from_iter(c.to_string().bytes().map(|byte| format!("%{byte:02X}")));
    let is_encoded = match c {
        // Only a destination in angle brackets can hold a space, and there a bracket needs no escape either.
        ' ' | '(' | ')' => !written.contains(' '),
        '%' | '#' | '?' | ':' | '<' | '>' | '\\' | '"' | '|' => true,
        _ if c.is_ascii() => c.is_ascii_control() || written.to_uppercase().contains(&encoded),
        _ => written.is_ascii() && !unescape(written).is_ascii(),
    };
    match is_encoded {
        true if regex!(r"%(?:[a-f][0-9a-f]|[0-9][a-f])").is_match(written) => encoded.to_lowercase(),
        true => encoded,
        false => c.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_path_is_escaped_as_the_old_one_was() {
        for (written, path, wanted) in [
            ("a/caf%C3%A9.md", "b/café.md", "b/caf%C3%A9.md"),
            ("caf%c3%a9.md", "thé.md", "th%c3%a9.md"),
            ("café.md", "thé.md", "thé.md"),
            ("a/%5Bid%5D.ts", "b/[key].ts", "b/%5Bkey%5D.ts"),
            ("a/(app)/x.ts", "b/(app)/x.ts", "b/(app)/x.ts"),
            (r"a\_b\(1\).md", "c_d(2).md", r"c\_d\(2\).md"),
            ("my notes.md", "our notes #1.md", "our notes %231.md"),
            ("a.md", "b (1).md", "b%20%281%29.md"),
        ] {
            assert_eq!(escape_like(path, written), wanted);
            assert_eq!(unescape(wanted), path);
        }
    }
}
