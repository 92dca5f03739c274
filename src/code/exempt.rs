//! The references of a document that are not judged: its author has exempted them, or they speak of the past.

use regex::regex;

/// Whether a document opts out with a comment.
pub fn exempts_file(text: &str) -> bool {
    let mut lines = text.trim_start_matches('\u{feff}').lines();
    lines.any(|line| line.trim().eq_ignore_ascii_case("<!-- correx:ignore-file -->"))
}

/// Whether a line has the ignore comment, or follows a line that holds only that comment.
pub fn exempts_line(line: &str, previous: &str) -> bool {
    const MARK: &str = "<!-- correx:ignore -->";
    line.to_lowercase().contains(MARK) || previous.trim().eq_ignore_ascii_case(MARK)
}

/// Whether the words around a path say that it is a former one.
pub fn speaks_of_the_past(before: &str, after: &str) -> bool {
    let preceding = regex!(
        r"(?i)\b(?:former(?:ly)?|historical(?:ly)?|previously|originally|used to|old|was|were|renamed|removed|deleted|retired?|replace[sd]|there (?:is|are) no|(?:moved|split|extracted|ported) (?:out of|from))\b[^.;|]{0,30}$"
    );
    let following = regex!(
        r"(?i)^[`*~) ]*(?:→|->|~~)|^[^.;|]{0,30}\b(?:(?:was|were|been|is|are|now) (?:renamed|removed|deleted|moved|split|replaced|retired|gone)|no longer)\b|^[`* ]*\((?:removed|deleted)"
    );
    preceding.is_match(before) || following.is_match(after)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_former_name_is_told_from_a_present_one() {
        assert!(speaks_of_the_past("(formerly `", "`)") && speaks_of_the_past("`", "` → `b/mod.rs`"));
        assert!(!speaks_of_the_past("The old way is gone. See `", "` for the new."));
    }
}
