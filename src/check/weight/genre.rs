//! What a document's words and form say that it is.

use std::collections::HashSet;

use regex::regex;

use crate::page::{Block, Page};

/// How many lines a document's head has, where it says what it is.
const HEAD: usize = 15;

fn head<'a>(document: &Page<'a>) -> impl Iterator<Item = &'a str> {
    document.lines.iter().take(HEAD).filter(|line| line.block != Block::Fence).map(|line| line.text)
}

/// The first heading, the `title` of the front matter, or else the first line of words.
pub fn title<'a>(document: &Page<'a>) -> &'a str {
    let heading = || Some(document.lines.iter().take(HEAD).find_map(|line| line.heading())?.1);
    let underlined = || {
        let mut pairs = document.lines.windows(2).take(HEAD);
        Some(pairs.find(|pair| !pair[0].is_blank() && pair[1].text.starts_with("==="))?[0].text)
    };
    let field = head(document).find_map(|line| line.strip_prefix("title:"));
    field.or_else(heading).or_else(underlined).unwrap_or_default().trim().trim_matches(['"', '\''])
}

/// Why a document is plainly a record of some moment, or a copy, if it is.
pub fn record(document: &Page<'_>) -> Option<&'static str> {
    let status = regex!(
        r"(?i)^[-*_>| ]*status[*_ ]*[:|][^a-z]*(?:draft|propos|awaiting|pending|accepted|approved|rejected|implemented|in.progress|in.review|planned|planning|ready|resolved|shipped|withdrawn|obsolete)"
    );
    let moment = regex!(
        r"(?i)^[-*_>| ]*(?:(?:[\w-]+ date|as of|snapshot|generated(?: on| at)?)\b.{0,12}\b20[0-9]{2}-[01][0-9]|(?:base |source |reviewed )?(?:commit|revision)[*_ ]*[:|][*_` ]*[0-9a-f]{7})"
    );
    let titled = regex!(
        r"^(?:[A-Z]{0,3}EP|RFC|RFD|ADR|SPEC)[- ]?[0-9]+\b|\b(?:PRD|COMPLETED?)\W*$|(?i:^(?:proposal|plan|rfc|post-?mortem|(?:phase|sprint|milestone) [0-9]+) ?[:—–-]|\b(?:design proposal|(?:implementation|refactor(?:ing)?|migration) (?:plan|summary|report))\b)"
    );
    let copied = regex!(
        r"(?i)^\W*(?:this (?:file|document|page) (?:is|was) )?(?:copied|vendored|mirrored|imported|a copy) (?:from|of)\b.{0,60}https?://|^(?:source|upstream)(?:[-_]url)?: *.?https?://"
    );
    let outdated = regex!(
        r"(?i)\bthis (?:page|doc\w*|guide|tutorial) (?:is|has been) (?:now )?(?:outdated|out of date|deprecated|obsolete|no longer maintained|for .{0,30}\bv[0-9.]+ only)"
    );
    if head(document).any(|line| copied.is_match(line)) {
        Some("this document says that it was copied from elsewhere")
    } else if head(document).any(|line| outdated.is_match(line)) {
        Some("this document says that it is out of date")
    } else if is_post(document) || head(document).any(|line| moment.is_match(line)) {
        Some("this document describes the code at one date or commit")
    } else {
        let is_proposal = head(document).any(|line| status.is_match(line))
            || titled.is_match(title(document))
            || argues_for_change(document);
        is_proposal.then_some("this document is a plan, a proposal or a report")
    }
}

/// Whether the front matter has a date and an author, as that of a blog's post does.
fn is_post(document: &Page<'_>) -> bool {
    let has = |key| head(document).any(|line| line.starts_with(key));
    head(document).next() == Some("---") && has("date:") && has("author")
}

/// Whether a document has the sections of a proposal or a report. A manual may have one or two of them.
fn argues_for_change(document: &Page<'_>) -> bool {
    let section = regex!(
        r"(?i)^[^a-z]*(?:(executive summary)|(problem(?: statement)?$|current .*problems|motivation$)|(propos(?:ed|al))|(non.goals|out of scope)|((?:success|acceptance) (?:criteria|metrics))|(open questions)|(risks?(?: assessment| and| &|$))|(alternatives)|((?:implementation|rollout|migration|test) (?:plan|phases|order)|phase [0-9])|(recommendations?$)|((?:key )?findings$|root cause)|(deliverables|user stories)|(files (?:to (?:change|modify|create)|changed|modified)|(?:required )?changes(?: required| made)?$))"
    );
    let kind = |title| section.captures(title)?.iter().skip(1).position(|group| group.is_some());
    let kinds: HashSet<_> = document.lines.iter().filter_map(|line| kind(line.heading()?.1)).collect();
    kinds.len() >= 3
}

/// Whether the title suggests a record. It may also name a feature, as "Query plan" does.
pub fn is_titled_as_record(document: &Page<'_>) -> bool {
    let record = regex!(
        r"(?i)\b(?:plan|proposal|audit|review|report|triage|inventory|analysis|assessment|investigation|findings|retrospective|spike|handoff|research)(?:\s*[:(—–]|\s+-|\s+(?:of|for)\b|$)"
    );
    let title = title(document);
    record.is_match(title)
        && !regex!(r"(?i)\b(?:guide(?:lines)?|instructions|how to|tutorial)\b").is_match(title)
}

/// Whether a document offers itself as an account of how things are, or of how to do something.
pub fn is_manual(document: &Page<'_>) -> bool {
    let titled = regex!(
        r"(?i)\b(?:guide(?:lines)?|instructions|how to|tutorial|reference|manual|handbook|runbook|architecture|getting started|quick ?start|installation|usage|configuration|troubleshooting|faq|policy|conventions)\b"
    );
    let opening = regex!(
        r"(?i)\bthis (?:document|guide|page) (?:explains|describes|shows|covers|walks|provides instructions)\b"
    );
    titled.is_match(title(document)) || head(document).any(|line| opening.is_match(line))
}

/// Whether the front matter tells a site where to list the page.
pub fn has_place_in_navigation(document: &Page<'_>) -> bool {
    let key = regex!(r"^(?:sidebar\w*|nav_order|weight|permalink|slug):");
    head(document).next() == Some("---") && head(document).any(|line| key.is_match(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_is_known_by_its_head_or_its_sections() {
        let is_record = |text| record(&Page::parse(text)).is_some();
        assert!(is_record("\u{feff}# Caching\r\n\r\n**Status:** Draft\r\n"));
        assert!(is_record("# KEP-12: Caching\n"));
        assert!(is_record("# Caching\n\n## Motivation\n\n## Non-goals\n\n## 3. Open questions\n"));
        assert!(!is_record("# Caching\n\nStatus: stable\n\n## Motivation\n\n## Alternatives\n"));
        assert!(!is_record("# Start-up\n\n## Phase 1\n\n## Phase 2\n\n## Phase 3\n"));
        assert!(!is_record("# Jobs\n\n```yaml\nstatus: pending\n```\n"));
    }
}
