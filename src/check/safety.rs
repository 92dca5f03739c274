//! Decides whether a fix could change what its sentence means, in which case it is only a suggestion.
//!
//! History shows where a file or its lines went. It cannot show that the author wants the sentence to
//! follow them, so any sign that the old spelling is meant makes a fix unsafe.

use std::collections::{HashMap, HashSet};

use regex::regex;

use super::content::has_word;
use super::spelling::Style;
use super::usage::Usage;
use crate::page::finding::Finding;
use crate::page::{Block, Line};
use crate::util::text::name_of;

/// How many bytes are read on each side of a reference. A bound keeps a line of many references cheap.
const REACH: usize = 400;

/// Why a fix is unsafe. It completes "this is only a suggestion, as …".
pub type Hazard = &'static str;

/// What a fix does to a reference.
pub struct Rewrite<'a> {
    /// The new path as it would be written, and in which style, unless only line numbers change.
    pub path: Option<(&'a str, Style)>,
    pub ranges: &'a [[usize; 2]],
    /// The file's text when the reference was written, and today.
    pub texts: Option<[&'a str; 2]>,
    /// A function, because it reads both versions whole and few fixes depend on the answer.
    pub is_mostly_rewritten: &'a dyn Fn() -> bool,
}

/// Makes a finding's fix a suggestion, and says why in its help.
pub fn demote(finding: &mut Finding, hazard: Hazard) {
    if let Some(fix) = finding.fix.as_mut().filter(|fix| fix.safe) {
        fix.safe = false;
        finding.help = Some(format!("perhaps write `{}`; this is only a suggestion, as {hazard}", fix.text));
    }
}

pub fn hazard(usage: &Usage<'_>, rewrite: &Rewrite<'_>) -> Option<Hazard> {
    if usage.line.block == Block::Fence {
        return Some("a code block may be a command, an example or pasted output");
    }
    if usage.reference.is_word() && regex!(r"^ {0,3}#{1,6}\s").is_match(usage.line.text) {
        return Some("it would change a heading, and so its anchor");
    }
    let paragraph = paragraph(usage);
    let sentence = sentence(paragraph);
    if tells_of_another_time(&prose(sentence)) {
        return Some("the sentence may be about another version");
    }
    let of_path = rewrite.path.and_then(|(path, style)| path_hazard(usage, path, style, paragraph));
    let of_name = || renaming_hazard(usage, rewrite, paragraph);
    of_path.or_else(of_name).or_else(|| lines_hazard(usage, rewrite, sentence)).or_else(|| {
        let [old, new] = rewrite.texts.filter(|_| rewrite.path.is_some())?;
        let has_left = |name: &str| has_word(old, name) && !has_word(new, name);
        let is_lacking = sentence.into_iter().flat_map(identifiers).any(has_left);
        is_lacking.then_some("the sentence names something that is not in the new file")
    })
}

fn path_hazard(usage: &Usage<'_>, path: &str, style: Style, paragraph: [&str; 2]) -> Option<Hazard> {
    let reference = usage.reference;
    let path = path.trim_start_matches("./").trim_end_matches('/');
    if paragraph.iter().any(|side| has_path(side, path)) {
        return Some("the text beside it already names the new path");
    }
    let aside = regex!(
        r"(?i)(?:^|/)[._]*(?:examples?|samples?|fixtures|test[-_]?data|archived?|attic|legacy|deprecated)_*/"
    );
    if aside.is_match(path) && !aside.is_match(reference.path) {
        return Some(
            "the file became an example, a fixture or a relic, and may no longer do what the text says",
        );
    }
    if regex!(r"(?i)readme[._-](?:marketplace|store|pypi|npm|crates|nuget|docker)").is_match(usage.document) {
        return Some("this README is published elsewhere, where its links may start at the root");
    }
    if reference.path.starts_with('/')
        && usage.document.contains('/')
        && !name_of(reference.path).contains('.')
    {
        return Some("it may be an address on a site, and no path");
    }
    // Whatever its sentence says, a link is meant to lead somewhere.
    if !reference.is_word() || label_end(paragraph[1]).is_some() {
        return None;
    }
    if loses_version(reference.path, path) {
        return Some("the old path holds a version, which the text may mean");
    }
    if contrasts(&prose(sentence(paragraph))) {
        return Some("the sentence may mean the old name, as an example or in contrast");
    }
    let elsewhere = regex!(
        r"\b(?:(?:writ|creat|generat|produc)(?:es?|ed|ten)|(?:install|download)(?:s|ed)|at run ?time|upstream|their)\b"
    );
    if elsewhere.is_match(&prose(sentence(paragraph))) {
        return Some("the sentence may mean a file that a program makes, or that of another project");
    }
    let is_file = reference.path.rsplit('/').next().is_some_and(|name| name.contains('.'));
    let is_name = match style {
        Style::Suffix => !is_file,
        _ => is_file && !reference.path.contains('/') && !reference.is_precise(),
    };
    is_name.then_some("it may be a name, and no path of this repository")
}

/// Whether `new` lacks a name of `old` that is spelled like a version, or has it with other numbers.
fn loses_version(old: &str, new: &str) -> bool {
    let unnumbered = |name: &str| regex!("[0-9]+").replace_all(name, "0").into_owned();
    let mut lost = old.split('/').filter(|name| !new.split('/').any(|kept| kept == *name));
    lost.any(|name| {
        regex!(r"[0-9]\.[0-9]|(?:^|[-_.])[vV][0-9]|[a-z]V[0-9]").is_match(name)
            || new.split('/').any(|other| unnumbered(other) == unnumbered(name))
    })
}

/// A file's name says what it is for, so a new name may also mean that the text around it is out of date.
fn renaming_hazard(usage: &Usage<'_>, rewrite: &Rewrite<'_>, paragraph: [&str; 2]) -> Option<Hazard> {
    let stem = |path| name_of(path).split('.').next().unwrap_or_default();
    let (old, new) = (stem(usage.reference.path), stem(rewrite.path?.0));
    if old == new || !usage.reference.is_word() {
        return None;
    }
    if old.contains(['_', '-']) && paragraph.iter().any(|side| has_word(side, old)) {
        return Some("the text beside it would keep the old name");
    }
    (rewrite.is_mostly_rewritten)().then_some("the file has another name, and is mostly rewritten")
}

fn lines_hazard(usage: &Usage<'_>, rewrite: &Rewrite<'_>, sentence: [&str; 2]) -> Option<Hazard> {
    let written = &usage.reference.lines;
    let (old, _) = written.iter().zip(rewrite.ranges).find(|(lines, range)| lines.range != **range)?;
    let label = label_before(sentence[0]).filter(|_| !usage.reference.is_word());
    let numbers = regex!(r"(?i)(?:\blines? |[\s(\[`]L|\[`?)([0-9]+)\b");
    let mut repeated = sentence.into_iter().flat_map(|side| numbers.captures_iter(side));
    if repeated.any(|number| number[1].parse() == Ok(old.range[0])) {
        return Some("the sentence repeats the old line number");
    }
    // Numbers that were wrong from the start would stay wrong, and look freshly checked.
    let [_, new] = rewrite.texts?;
    let mut names = Vec::from_iter(identifiers(label?).filter(|name| has_word(new, name)));
    if names.is_empty() && usage.line.text.trim_start().starts_with('[') {
        names.extend(subject_above(usage).filter(|name| has_word(new, name)));
    }
    let is_cited = |&[first, last]: &[usize; 2]| {
        let mut nearby = new.lines().take(last + 2).skip(first.saturating_sub(3));
        nearby.any(|line| names.iter().any(|name| has_word(line, name)))
    };
    let is_elsewhere = !names.is_empty() && !rewrite.ranges.iter().any(is_cited);
    is_elsewhere.then_some("those lines do not hold what the link names")
}

/// What a link such as `[source](…)` is about: the first name in the line above it.
fn subject_above<'a>(usage: &Usage<'a>) -> Option<&'a str> {
    let above = usage.text[..usage.line.span_in(usage.text).start].trim_end().rsplit('\n').next()?;
    Some(regex!(r"\w+(?:[a-z][A-Z]|_)\w+").find(above)?.as_str())
}

/// Demotes the fixes that are safe one by one, but not in this document or beside each other.
/// `findings` are in the order of the text.
pub fn weigh_together(findings: &mut [Finding], lines: &[Line<'_>]) {
    if findings.iter().any(|finding| finding.fix.is_some()) && is_about_a_change(lines) {
        let hazard = "this document seems to plan a change or to record one moment";
        return findings.iter_mut().for_each(|finding| demote(finding, hazard));
    }
    demote_collisions(findings);
    for on_line in findings.chunk_by_mut(|a, b| a.line == b.line) {
        for index in 0..on_line.len() {
            if leaves_its_link_behind(&on_line[index], on_line.get(index + 1)) {
                demote(&mut on_line[index], "it is the label of a link that would stay as it is");
            }
        }
        let mut is_safe = HashMap::new();
        // Links to different headings of one page are independent of each other.
        let of_paths = on_line.iter().filter(|finding| finding.code != "missing-anchor");
        for fix in of_paths.filter_map(|finding| finding.fix.as_ref()) {
            *is_safe.entry((fix.path.clone(), fix.lines)).or_insert(true) &= fix.safe;
        }
        for finding in on_line {
            if finding
                .fix
                .as_ref()
                .is_some_and(|fix| is_safe.get(&(fix.path.clone(), fix.lines)) == Some(&false))
            {
                demote(finding, "it must agree with another on its line");
            }
        }
    }
}

/// Demotes the fixes that would make one path of two, as when two files were merged.
fn demote_collisions(findings: &mut [Finding]) {
    let mut sources: HashMap<String, HashSet<String>> = HashMap::new();
    for finding in findings.iter() {
        if let Some(fix) = &finding.fix {
            sources.entry(fix.text.clone()).or_default().insert(finding.text.clone());
        }
    }
    for finding in findings {
        if finding.fix.as_ref().is_some_and(|fix| fix.lines.is_none() && sources[&fix.text].len() > 1) {
            demote(finding, "another path of this document would become the same");
        }
    }
}

/// Whether a finding is in the label of a link whose destination gets no fix to the same file.
fn leaves_its_link_behind(label: &Finding, next: Option<&Finding>) -> bool {
    let after = &label.around.1;
    let Some(end) = label_end(after).filter(|&end| !after[end..].starts_with(')')) else { return false };
    let destination = label.column + label.text.chars().count() + after[..end].chars().count();
    let target = |finding: &Finding| finding.fix.as_ref().map(|fix| fix.path.clone());
    // A link that never worked has no meaning for its label to contradict.
    let agrees = |next: &Finding| target(next) == target(label) || next.code == "broken-link";
    let follows = next.is_some_and(|next| next.column <= destination + 1 && agrees(next));
    // A link to the whole file agrees with any line numbers in its label.
    let is_whole_file = label.code == "moved-lines" && regex!(r"^[^#:)]+\)").is_match(&after[end..]);
    !follows && !is_whole_file
}

/// Where the destination starts, if this text begins inside a link's label.
fn label_end(after: &str) -> Option<usize> {
    Some(regex!(r"^[^\[\]]*\]\(").find(after)?.end())
}

/// The label of the link whose destination comes right after this text.
fn label_before(before: &str) -> Option<&str> {
    Some(before.trim_end_matches('<').strip_suffix("](")?.rsplit_once('[')?.1)
}

/// Whether the title, an opening field or a heading shows a text whose paths and lines are those of its day.
fn is_about_a_change(lines: &[Line<'_>]) -> bool {
    let title = regex!(
        r"(?i)\b(?:proposal|plan|migrat\w+|upgrad\w+|triage|audit|post-?mortem|retrospective|refactor\w*)\b"
    );
    let section = regex!(
        r"(?i)^#+[\s\d.]*(?:proposed\b|(?:implementation|migration|refactoring) (?:plan|phases)|current \w+ problems)"
    );
    let field = regex!(r"(?i)^[>*_\s-]*(?:status|(?:[\w-]+ )?date|as of)[*_]*:");
    let text = || lines.iter().filter(|line| line.block != Block::Fence).map(|line| line.text);
    let mut headings = text().filter(|line| line.starts_with('#'));
    headings.next().is_some_and(|first| title.is_match(first))
        || headings.any(|heading| section.is_match(heading))
        || text().take(10).any(|line| field.is_match(line))
}

/// The text before and after a reference in its paragraph, list item or table row.
fn paragraph<'a>(usage: &Usage<'a>) -> [&'a str; 2] {
    let (text, span) = (usage.text, &usage.reference.span);
    let start = (span.start.saturating_sub(REACH)..span.start).find(|&at| text.is_char_boundary(at));
    let end = (span.end..=span.end + REACH).rfind(|&at| text.is_char_boundary(at));
    let border = regex!(r"\n[ \t>]*(?:\r?\n|[-*+|] |#+ |[0-9]+[.)] |```)");
    let before = border.split(&text[start.unwrap_or(span.start)..span.start]).last();
    let after = border.split(&text[span.end..end.unwrap_or(span.end)]).next();
    [before, after].map(Option::unwrap_or_default)
}

fn sentence([before, after]: [&str; 2]) -> [&str; 2] {
    // Two letters or a closing mark must come first, so that "e.g." ends nothing.
    let end = regex!(r#"(?:\w\w|[`)\]*"'”’]|^)[.!?]["”)*]*\s"#);
    let start = end.find_iter(before).last().map_or(0, |it| it.end());
    [&before[start..], &after[..end.find(after).map_or(after.len(), |it| it.end())]]
}

/// The words of a sentence, less its paths and code, where `old` or `migrate` says nothing.
fn prose(sentence: [&str; 2]) -> String {
    let words = sentence.into_iter().flat_map(str::split_whitespace);
    Vec::from_iter(words.filter(|word| !word.contains(['/', '`']))).join(" ").to_lowercase()
}

fn tells_of_another_time(prose: &str) -> bool {
    let words = regex!(
        r"\b(?:was|were|had|used to|former(?:ly)?|previous(?:ly)?|originally|historical(?:ly)?|older|old|legacy|deprecated|no longer|as of|at the time|prior to|(?:before|until|in|at) (?:version |release |v)[0-9]|(?:in|at) commit)"
    );
    words.find_iter(prose).any(|it| !prose[it.end()..].starts_with(char::is_alphabetic))
}

fn contrasts(prose: &str) -> bool {
    regex!(
        r"\b(?:e\.g\b|for (?:example|instance)|such as|instead|rather than|unlike|not|never|avoid|don['’]t|(?:migrat|renam|mov|replac|delet|remov|merg|upgrad)(?:e[sd]?|ing|ion)|(?:convert|port|switch)(?:s|ed|ing)?|your (?:own|project|repo\w*|app\w*))\b|→|->|=>"
    )
    .is_match(prose)
}

/// Whether a text holds a whole path, and not only a longer one that starts or ends with it.
fn has_path(text: &str, path: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_alphanumeric() && !"_.@/+-%".contains(c));
    words.any(|word| word.trim_start_matches("./").trim_end_matches(['.', '/']) == path)
}

/// The words that can only be names in code: in backticks, in camel case, or with an underscore.
fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    let name = regex!(r"`(\w{4,})(?:\(\))?`|[\w-]*[./][\w./-]*\w|(\w*(?:[a-z][A-Z]|[a-zA-Z]_[a-zA-Z])\w*)");
    name.captures_iter(text).filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str()))
}
