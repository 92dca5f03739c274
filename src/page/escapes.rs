//! Reads the escapes in a link's path, and writes a new path with those that its author chose.

use percent_encoding::percent_decode_str;

/// A path without Markdown's backslashes and a URL's percent escapes.
pub fn unescape(written: &str) -> String {
    let mut plain = String::new();
    let mut chars = written.chars().peekable();
    while let Some(c) = chars.next() {
        plain.push(chars.next_if(|next| c == '\\' && next.is_ascii_punctuation()).unwrap_or(c));
    }
    percent_decode_str(&plain).decode_utf8_lossy().into_owned()
}

/// `path` for a link that said `written`. A component that both have keeps its spelling, byte for byte.
pub fn escape_like(path: &str, written: &str) -> String {
    let spell = |part: &str| match written.split('/').find(|old| unescape(old) == part) {
        Some(old) => old.to_owned(),
        None => part.chars().map(|c| escape_char(c, written)).collect(),
    };
    path.split('/').map(spell).collect::<Vec<_>>().join("/")
}

fn escape_char(c: char, written: &str) -> String {
    if c.is_ascii_punctuation() && !"%#?".contains(c) && written.contains(&format!("\\{c}")) {
        return format!("\\{c}");
    }
    let encoded: String = c.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect();
    let is_encoded = match c {
        // Only a destination in angle brackets can hold a space, and there a bracket needs no escape either.
        ' ' | '(' | ')' => !written.contains(' '),
        '%' | '#' | '?' | ':' | '<' | '>' | '\\' | '"' | '|' => true,
        _ if c.is_ascii() => c.is_ascii_control() || written.to_uppercase().contains(&encoded),
        _ => written.is_ascii() && !unescape(written).is_ascii(),
    };
    if !is_encoded {
        return c.to_string();
    }
    let mut escapes = written.split('%').skip(1).filter_map(|rest| rest.get(..2));
    let is_lower_case = escapes.any(|hex| u8::from_str_radix(hex, 16).is_ok() && hex != hex.to_uppercase());
    if is_lower_case { encoded.to_lowercase() } else { encoded }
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
