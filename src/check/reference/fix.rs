//! Writes a reference anew in its author's style, and says what keeps that from being safe.
//!
//! A fix is safe only for a link's target or a path in running text, where history proves the move. New line
//! numbers are safe only if the whole range is unchanged, and the sentence quotes or names something in it.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use regex::regex;

use super::{Case, Followed, Reference, Resolved};
use crate::check::history::NOW;
use crate::check::policy::Doubt;
use crate::check::problem::Problem;
use crate::code::citation::{self, Citation, Word};
use crate::code::resolve::Base;
use crate::page::escapes::escape_like;
use crate::page::finding::Fix;
use crate::page::{Page, Place};
use crate::util::text::{collapse_whitespace, folder_of};

/// How many bytes are read on each side of a reference. A bound keeps a line of many references cheap.
const REACH: usize = 400;

impl Case<'_> {
    /// Gives a problem the fix that leads to `target`. The path is written anew from `base`, if one is given.
    pub fn with_fix(
        &self,
        problem: Problem,
        target: &str,
        base: Option<Base>,
        followed: &Followed,
    ) -> Problem {
        let reference = self.reference;
        let written = &self.page.text[reference.span.clone()];
        let target_start = Citation::parse(written).path.len();
        let mut text = written[..target_start].to_owned()
            + &citation::renumber(&written[target_start..], &followed.ranges);
        let mut doubt = self.doubt_about_lines(target, followed);
        if let Some(base) = base {
            let path = self.respell(target, base);
            // With a space in it, say, the new name would no longer be read as one path.
            let is_readable = reference.is_url()
                || path.chars().all(|character| character.is_alphanumeric() || "_.@/+-".contains(character));
            let Some(start) = reference.path_start.filter(|_| is_readable) else { return problem };
            let start = start - reference.span.start;
            text.replace_range(start..start + reference.path.len(), &path);
            if !reference.is_link() && self.paragraph_has(&path) {
                doubt = Some(Doubt::WouldDisagree);
            }
        }
        if matches!(reference.place, Place::CodeBlock | Place::Heading) {
            doubt = Some(Doubt::NotRunningText);
        }
        let fix = Fix {
            text,
            path: target.to_owned(),
            lines: followed.ranges.first().copied(),
            safe: doubt.is_none(),
        };
        Problem { fix: Some(fix), doubt: problem.doubt.or(doubt), ..problem }
    }

    /// `target` in this reference's style, with its leading `./` or `/` and its trailing slash.
    fn respell(&self, target: &str, base: Base) -> String {
        let written = self.reference.path;
        let parts: Vec<_> = target.split('/').collect();
        let mut path = match base {
            Base::Root => target.to_owned(),
            Base::Document => {
                let home: Vec<_> =
                    folder_of(self.document).split('/').filter(|part| !part.is_empty()).collect();
                let shared = home.iter().zip(&parts).take_while(|(ours, theirs)| ours == theirs).count();
                let steps = [&vec![".."; home.len() - shared], &parts[shared..]].concat();
                if steps.is_empty() { ".".to_owned() } else { steps.join("/") }
            }
            Base::Suffix => {
                let length = written.trim_end_matches('/').split('/').count();
                let mut suffixes =
                    (length..parts.len()).map(|length| parts[parts.len() - length..].join("/"));
                let is_unique = |suffix: &String| self.checker.timeline.ending_with(suffix, NOW).len() == 1;
                suffixes.find(is_unique).unwrap_or(target.to_owned())
            }
        };
        let lead = ["./", "/"]
            .into_iter()
            .find(|lead| written.starts_with(lead) && !path.starts_with("../") && path != ".");
        if self.reference.is_url() {
            path = escape_like(&path, written);
        }
        format!("{}{path}{}", lead.unwrap_or_default(), if written.ends_with('/') { "/" } else { "" })
    }

    fn doubt_about_lines(&self, target: &str, followed: &Followed) -> Option<Doubt> {
        if followed.is_edited {
            return Some(Doubt::LinesChanged);
        }
        let written = self.reference.lines();
        let shifted: Vec<_> = written.iter().zip(&followed.ranges).filter(|(old, new)| old != new).collect();
        if shifted.is_empty() {
            return None;
        }
        let sentence = self.sentence();
        let repeats = |number: usize| sentence.iter().any(|side| has_number(side, number));
        if shifted.iter().any(|(old, _)| repeats(old.first)) {
            return Some(Doubt::WouldDisagree);
        }
        let Some(file) = self.checker.timeline.blob(target, NOW).and_then(|blob| self.checker.file(blob))
        else {
            return Some(Doubt::Unproven);
        };
        let quoted = self.reference.quoted.as_deref().map(collapse_whitespace);
        let subjects: Vec<_> =
            sentence.iter().flat_map(|side| names_in(side)).chain(quoted.as_deref()).collect();
        let is_named =
            |lines| subjects.iter().any(|subject| !file.occurrences(subject, Some(lines)).is_empty());
        (!shifted.iter().all(|(_, new)| is_named(**new))).then_some(Doubt::LinesUnnamed)
    }

    /// The text before and after the reference in its paragraph, list item or table row.
    pub fn paragraph(&self) -> [&str; 2] {
        let text = self.page.text;
        let Range { start, end } = self.reference.span;
        let block = self.page.block_at(start);
        let first =
            (block.start.max(start.saturating_sub(REACH))..start).find(|&at| text.is_char_boundary(at));
        let last = (end..=block.end.min(end + REACH)).rfind(|&at| text.is_char_boundary(at));
        [&text[first.unwrap_or(start)..start], &text[end..last.unwrap_or(end)]]
    }

    fn sentence(&self) -> [&str; 2] {
        let [before, after] = self.paragraph();
        // Two letters or a closing mark must come first, so that "e.g." ends nothing.
        let end = regex!(r#"(?:\w\w|[`)\]*"'”’]|^)[.!?]["”)*]*\s"#);
        let start = end.find_iter(before).last().map_or(0, |found| found.end());
        [&before[start..], &after[..end.find(after).map_or(after.len(), |found| found.end())]]
    }

    /// Whether the sentence names something that a file had, and that is not in the one that it became.
    pub fn has_lost_subject(&self, then: &Resolved, target: &str) -> bool {
        let file = |path, time| self.checker.file(self.checker.timeline.blob(path, time)?);
        let has_left = |name: &str| {
            let has_it =
                |path, time| file(path, time).is_some_and(|file| !file.occurrences(name, None).is_empty());
            has_it(&then.path, then.time) && !has_it(target, NOW)
        };
        self.sentence().into_iter().flat_map(names_in).any(has_left)
    }

    pub(super) fn paragraph_has(&self, path: &str) -> bool {
        let bare = |path: &'_ str| path.trim_start_matches("./").trim_end_matches('/').to_owned();
        let mut words = self.paragraph().into_iter().flat_map(citation::words);
        words.any(|(_, word)| matches!(word, Word::Citation(other) if bare(other.path) == bare(path)))
    }
}

/// Whether a number stands in a text outside any citation, which would have a fix of its own.
fn has_number(text: &str, number: usize) -> bool {
    let words = text.split(|character: char| character.is_whitespace() || "[]()`".contains(character));
    let plain = words.filter(|word| !word.trim_end_matches(':').contains([':', '#']));
    plain
        .flat_map(|word| word.split(|character: char| !character.is_ascii_digit()))
        .any(|digits| digits.parse() == Ok(number))
}

/// What can only be code: a name in backticks, in camel case, or with an underscore. A path is none.
fn names_in(text: &str) -> impl Iterator<Item = &str> {
    let name = regex!(
        r"`(?:\w+::)*(\w{3,})(?:\([^`]*\))?`|[\w-]*[./][\w./-]*\w|(\w*(?:[a-z][A-Z]|[a-zA-Z]_[a-zA-Z])\w*)"
    );
    name.captures_iter(text).filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str()))
}

/// Doubts the fixes that are safe one by one, but not beside each other.
pub fn keep_consistent(page: &Page<'_>, found: &mut [(&Reference<'_>, Problem)]) {
    // Two files were merged, and "copy A to B" would become "copy B to B".
    let mut sources = HashMap::<_, HashSet<_>>::new();
    for (_, problem) in
        found.iter().filter(|(reference, _)| !reference.is_link() && reference.lines().is_empty())
    {
        if let Some(fix) = &problem.fix {
            sources.entry(fix.text.clone()).or_default().insert(problem.location.text.clone());
        }
    }
    for (reference, problem) in found.iter_mut() {
        let is_merged =
            problem.fix.as_ref().and_then(|fix| sources.get(&fix.text)).is_some_and(|old| old.len() > 1);
        if is_merged && !reference.is_link() {
            problem.doubt.get_or_insert(Doubt::WouldDisagree);
        }
    }
    // A label is mended together with its link, or not at all. A link with no destination has only its label.
    let mut is_mended = vec![false; found.len()];
    for link in page.links() {
        let Some(label) = &link.label else { continue };
        let first = found.partition_point(|(reference, _)| reference.span.start < label.start);
        let end = found.partition_point(|(reference, _)| reference.span.start <= link.destination.start);
        let Some(((last, of_last), _)) = found[first..end.max(first)].split_last() else { continue };
        let place = |problem: &Problem| {
            problem.fix.as_ref().filter(|_| problem.doubt.is_none()).map(|fix| fix.path.clone())
        };
        let leads_there = last.is_link() || link.destination.is_empty();
        let agree =
            leads_there && found[first..end].iter().all(|(_, problem)| place(problem) == place(of_last));
        is_mended[first..end].fill(agree);
    }
    for ((reference, problem), is_mended) in found.iter_mut().zip(is_mended) {
        if reference.place == Place::Label && !is_mended {
            problem.doubt.get_or_insert(Doubt::WouldDisagree);
        }
    }
}
