//! Documents that record the past, or that their authors have exempted.

use std::sync::LazyLock;

use regex::{Regex, regex};

use super::entry_points::{Audience, entry_point};
use crate::code::exempt::exempts_file;
use crate::util::text::pattern;

/// Whether a path looks like that of a historical record, a fixture or vendored code, whose references should
/// not be updated.
pub fn is_dated_record(path: &str) -> bool {
    static DATED: LazyLock<Regex> = LazyLock::new(|| {
        let date = r"(?:^|[^0-9])20[0-9]{2}(?:[-_/](?:0[1-9]|1[0-2])(?:[^0-9]|$)|[01][0-9][0-3][0-9])";
        let folder = r"(?:^|/)[._]?(?:adrs?|decisions|changelogs?|changesets?|release-notes|postmortems|retrospectives?|rfcs|plans|audits?|logs|proposals|issues)/";
        let file = r"(?:^|/)(?:changelog|changes|history|news|release[-_]?notes|releases|journal|adr-?[0-9]+|rfc-?[0-9]+)(?:[-_.][^/]*)?$|(?:^|/)plan\.md$";
        pattern(&format!("(?i){date}|{folder}|{file}"))
    });
    let set_aside = regex!(
        r"(?i)(?:^|/)[._]?(?:archived?|archives|fixtures|testdata|vendor|third[-_]party|node_modules|_*snapshots_*)/|\.snapshot\."
    );
    // An agent's command or skill may well be called "plan" or "audit".
    set_aside.is_match(path) || (DATED.is_match(path) && entry_point(path) != Some(Audience::Agents))
}

/// Whether a document opts out with a comment, or its first lines call it finished or date an event. A plain
/// `Date:` does not count, since maintained documents have one too. Nor does the head of the README or of an agent's
/// instructions, where a status is that of the project.
pub fn exempts_document(path: &str, text: &str) -> bool {
    static RECORD: LazyLock<Regex> = LazyLock::new(|| {
        let field = r"^[-*_> ]*(?:(?:run|review|audit) date|reviewed|started|completed|captured|recorded)\b";
        pattern(&format!(
            r"(?i)(?:{field}|^# ).*\b20[0-9]{{2}}-[01][0-9]-[0-3][0-9]|(?:^# |^[-*_> ]*status\b).*\b(?:frozen|superseded|archived|historical)\b|^[-*_> ]*status\b.*\b(?:complete|completed|done|closed)\b"
        ))
    });
    let is_entry = entry_point(path).is_some_and(|it| it == Audience::Agents || !path.contains('/'));
    exempts_file(text) || (!is_entry && text.lines().take(12).any(|line| RECORD.is_match(line)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dated_records_are_known_by_their_paths() {
        for path in [
            "CHANGELOG.md",
            "docs/adr/0007-x.md",
            "notes/2024-03-01-audit.md",
            "doc/ADR-12.md",
            "tests/fixtures/AGENTS.md",
        ] {
            assert!(is_dated_record(path), "{path}");
        }
        for path in [
            "README.md",
            "docs/newsletter.md",
            "docs/audit.md",
            "docs/logging.md",
            "docs/log-format.md",
            "docs/query-plan.md",
            "docs/snapshots.md",
            "docs/commands/log.md",
            ".claude/commands/plan.md",
            "skills/audit/SKILL.md",
            "docs/edition-2024.md",
        ] {
            assert!(!is_dated_record(path), "{path}");
        }
    }

    #[test]
    fn a_date_in_the_head_makes_a_record_only_if_it_dates_an_event() {
        assert!(
            exempts_document("a.md", "# Review\n\n**Review date:** 2025-03-01\n")
                && exempts_document("a.md", "# Frozen list\n")
        );
        assert!(!exempts_document("README.md", "# Toy\n\nStatus: feature complete\n"));
        assert!(!exempts_document("a.md", "# Design\n\nDate: 2025-03-01\nStatus: active\n"));
    }
}
