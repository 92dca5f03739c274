//! Chooses the part of a failed test's output that says what failed.

use regex::regex;

use crate::util::text::ends;

const EXCERPT_BYTES: usize = 4000;

pub fn excerpt(output: &str) -> String {
    if output.len() <= EXCERPT_BYTES {
        return output.to_owned();
    }
    let progress = regex!(
        r"^(?:\S+ )?[.sxXFE]{4,} *(?:\[ *[0-9]+%\])?$|\.\.\. ok$|\bPASSED\b|^\s*(?:ok |✓|--- PASS|=== RUN)"
    );
    let failure =
        regex!(r"\b(?:FAIL(?:ED|URES?)?|ERRORS?|Traceback|panicked|not ok|\w+Error)\b|(?:^|: )error\b|✗|✕");
    let lines = Vec::from_iter(output.lines().filter(|line| !progress.is_match(line)));
    let first = lines.iter().position(|line| failure.is_match(line)).unwrap_or(0);
    // If little follows it, that line is a summary, and the cause stands above.
    let first = if lines[first..].concat().len() < EXCERPT_BYTES / 8 { 0 } else { first };
    let left_out = output.lines().count() - (lines.len() - first);
    let shown = ends(&lines[first..].join("\n"), EXCERPT_BYTES).into_owned();
    if left_out == 0 { shown } else { format!("[{left_out} lines left out]\n{shown}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_failure_is_shown_between_progress_and_warnings() {
        let output = format!(
            "{}= FAILURES =\nE assert 1 == 2\n{}1 failed\n",
            "a.py ........ [ 9%]\n".repeat(500),
            "a warning\n".repeat(900)
        );
        let shown = excerpt(&output);
        assert!(shown.starts_with("[500 lines left out]\n= FAILURES =\nE assert 1 == 2"), "{shown}");
        assert!(shown.contains("bytes left out]") && shown.ends_with("1 failed") && shown.len() < 4200);
    }
}
