//! What `check` found in documents, for people and for GitHub Actions.

use std::collections::BTreeMap;

use super::diagnostic::findings;
use super::printing::{hint, print};
use super::style::{BAD, DOUBTFUL, GOOD, paint, printable};
use crate::check::watch::is_about_evidence;
use crate::check::{SHALLOW_CLONE, SkipReason, Skipped, UNKNOWN_PATH};
use crate::cli::inspection::Inspection;
use crate::page::finding::Finding;
use crate::util::text::{commas, count};

/// Notes about references are many, and most are unwanted. The user asked for evidence by keeping it, and
/// about a draft's paths by naming it.
fn is_always_shown(finding: &Finding) -> bool {
    finding.blocks() || is_about_evidence(finding) || [SHALLOW_CLONE, UNKNOWN_PATH].contains(&&*finding.code)
}

fn shown(found: &[Finding], with_notes: bool) -> Vec<Finding> {
    found.iter().filter(|finding| with_notes || is_always_shown(finding)).cloned().collect()
}

pub fn survey(inspection: &Inspection, with_notes: bool) {
    let Inspection { documents, skipped, verification, findings: found } = inspection;
    verification.iter().for_each(super::run::coverage);
    let open = verification.as_ref().map_or(0, |it| it.coverage.changed + it.coverage.unchecked);
    let shown = shown(found, with_notes);
    print(format_args!(
        "{}{} checked: {}",
        findings(&shown, ""),
        count(*documents, "document"),
        if *documents == 0 && found.is_empty() && !skipped.is_empty() {
            paint(DOUBTFUL, "all were skipped")
        } else {
            verdict(found, open)
        }
    ));
    if shown.len() < found.len() {
        print(format_args!("{} not shown; `--notes` shows them", count(found.len() - shown.len(), "note")));
    }
    if !skipped.is_empty() {
        print(format_args!("{} skipped: {}", count(skipped.len(), "document"), reasons(skipped)));
    }
    let safe = found.iter().filter(|it| it.blocks() && it.applicable_fix(false).is_some()).count();
    if safe > 0 {
        hint(format_args!(
            "history proves the fix for {safe}: `git correx run review --apply` makes them, once the code is committed"
        ));
    }
    if open > 0 {
        hint(
            "`git correx verify --apply` verifies what is due, and `git correx why FILE:LINE` shows a passage's evidence",
        );
    }
}

/// `open` passages are unchecked, or their evidence has changed.
fn verdict(found: &[Finding], open: usize) -> String {
    let (of_evidence, stale): (Vec<_>, Vec<_>) =
        found.iter().filter(|finding| finding.blocks()).partition(|finding| is_about_evidence(finding));
    let counts = [(stale.len(), "stale reference"), (of_evidence.len(), "evidence blocker")];
    let counts = commas(counts.iter().filter(|it| it.0 > 0).map(|&(number, noun)| count(number, noun)));
    if !counts.is_empty() {
        paint(BAD, counts)
    } else if found.iter().any(|finding| finding.code == SHALLOW_CLONE) {
        paint(DOUBTFUL, "no blocker, but this clone is too shallow to show what went stale")
    } else if open > 0 {
        paint(DOUBTFUL, format!("no blocker, with {} to verify", count(open, "passage")))
    } else if found.is_empty() {
        paint(GOOD, "nothing is stale")
    } else {
        paint(GOOD, "no blocker")
    }
}

fn reasons(skipped: &[Skipped]) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    skipped.iter().for_each(|it| *counts.entry(it.reason).or_default() += 1);
    commas(counts.into_iter().map(|(reason, number)| {
        let words = match reason {
            SkipReason::Record => "dated or vendored",
            SkipReason::Ignored => "ignored",
            SkipReason::Exported => "exported",
            SkipReason::Untracked => "untracked",
            SkipReason::Unreadable => "unreadable",
        };
        format!("{number} {words}")
    }))
}

/// Findings as the workflow commands that GitHub Actions turns into annotations. Its log shows only
/// their messages, so each repeats its place.
pub fn github(found: &[Finding], with_notes: bool) {
    let escaped = |text: &str| printable(text).replace('%', "%25").replace('\n', "%0A");
    let property = |text: &str| escaped(text).replace(':', "%3A").replace(',', "%2C");
    for finding @ Finding { file, line, column, code, message, help, .. } in &shown(found, with_notes) {
        let level = if finding.blocks() { "error" } else { "notice" };
        let help = help.as_ref().map_or(String::new(), |help| format!("\n{help}"));
        let message = escaped(&format!("{file}:{line}: {message}{help}"));
        print(format_args!(
            "::{level} file={},line={line},col={column},title={}::{message}",
            property(file),
            property(code)
        ));
    }
    let blockers = found.iter().filter(|finding| finding.blocks()).count();
    print(format_args!(
        "git correx check: {}, {}",
        count(blockers, "blocker"),
        count(found.len() - blockers, "note")
    ));
}
