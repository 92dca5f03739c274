//! Finds when each reference of a document was written, and when its line was last edited.
//!
//! The two differ. Someone who rewords a sentence has not necessarily checked the line numbers in it, so what
//! a reference means is settled when it is written. But they have seen the path, and may have left it on purpose.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::rc::Rc;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::regex;

use super::Timeline;
use crate::page::Page;
use crate::util::id::Id;

/// With this many bytes beside its reference, a line is no mere entry of a list of line numbers.
const DISTINCT_BYTES: usize = 24;
/// Wrapping a paragraph anew edits none of its words, and moves them by at most so many lines.
const REWRAPPED_LINES: usize = 10;
/// How far a merged branch is searched for the commit that wrote a reference.
const LONGEST_BRANCH: usize = 200;

#[derive(Clone, Debug)]
pub struct Written {
    pub time: usize,
    /// Each path that its document has had since, with the oldest time at which it had both. The newest is first.
    pub documents: Vec<(String, usize)>,
    pub last_edit: usize,
    /// False if an earlier version of the document is not in this clone, so that it may be older.
    pub is_certain: bool,
}

impl Written {
    /// The path that its document had at a time.
    pub fn document_at(&self, time: usize) -> &str {
        let newer = self.documents.partition_point(|(_, oldest)| *oldest < time);
        &self.documents[newer.min(self.documents.len() - 1)].0
    }
}

/// A reference that is being traced back through its document's versions, with its place in the current one.
struct Traced<'a> {
    index: usize,
    text: &'a str,
    line: usize,
    column: usize,
    /// Whether its line has had the same words in every version so far.
    is_unedited: bool,
}

impl Timeline<'_> {
    /// When each of the references at `spans` of a document was written.
    pub fn date(&self, path: &str, page: &Page<'_>, spans: &[Range<usize>]) -> Vec<Written> {
        let unknown = Written { time: 0, documents: Vec::new(), last_edit: 0, is_certain: true };
        let mut dates = vec![unknown; spans.len()];
        let traced = |(index, span): (usize, &Range<usize>)| {
            let line = page.line_at(span.start);
            let column = span.start - line.span_in(page.text).start;
            Traced { index, text: &page.text[span.clone()], line: line.number - 1, column, is_unedited: true }
        };
        let mut remaining: Vec<_> = spans.iter().enumerate().map(traced).collect();
        let mut newer = Rc::<str>::from(page.text);
        let mut document = path;
        let mut time = 0;
        while !remaining.is_empty() {
            // This version has stood since its document last changed.
            let change = self.changes(document).find(|(step, _)| *step >= time);
            time = change.map_or(self.history.oldest(), |(step, _)| step);
            for traced in &remaining {
                dates[traced.index].reach(time, document, traced.is_unedited);
            }
            let Some((step, change)) = change else { break };
            if change.old.as_ref().is_none_or(|old| self.link_target(old).is_some()) {
                document = self.former_name(change, step).unwrap_or(document);
            }
            time = step + 1;
            let Some(blob) = self.blob(document, time) else { break };
            let Some(older) = self.reader.text(blob) else {
                let is_certain = !self.reader.lacks(blob);
                remaining.iter().for_each(|traced| dates[traced.index].is_certain = is_certain);
                break;
            };
            if older != newer {
                remaining = Revision::new(&newer, &older).trace(remaining);
            }
            newer = older;
        }
        dates
    }

    /// Whether a merge brought a reference, from a branch on which `path` still existed.
    pub fn worked_on_merged_branch(&self, written: &Written, reference: &str, path: &str) -> bool {
        let repo = self.reader.repo;
        let branch = match self.history.commit(written.time) {
            Some(commit) => repo.parents(commit).into_iter().nth(1),
            None => self.reader.commit("MERGE_HEAD"),
        };
        branch.is_some_and(|branch| {
            self.has_reference(&branch, written, reference)
                && repo.entry(&branch, path).is_ok_and(|entry| entry.is_some())
        })
    }

    fn has_reference(&self, commit: &Id, written: &Written, reference: &str) -> bool {
        let blob = self.reader.repo.entry(commit, written.document_at(written.time)).ok().flatten();
        blob.and_then(|blob| self.reader.text(&blob)).is_some_and(|text| text.contains(reference))
    }

    /// If a merge brought a reference into `document`, the blob that `path` had when it was written on the branch.
    pub fn blob_on_merged_branch(&self, written: &Written, reference: &str, path: &str) -> Option<Id> {
        let repo = self.reader.repo;
        let parents = repo.parents(self.history.commit(written.time)?);
        let has_reference = |commit: &Id| self.has_reference(commit, written, reference);
        let branch = parents.iter().skip(1).find(|parent| has_reference(parent)).cloned();
        let holders =
            std::iter::successors(branch, |commit| repo.parents(commit).into_iter().find(has_reference));
        let (age, first) = holders.take(LONGEST_BRANCH).enumerate().last()?;
        // If the main line had the text already, the branch says nothing about what it meant.
        let is_own = age + 1 < LONGEST_BRANCH && parents[0] != first && !repo.descends(&parents[0], &first);
        repo.entry(&first, path).ok().flatten().filter(|_| is_own)
    }
}

impl Written {
    fn reach(&mut self, time: usize, document: &str, is_unedited: bool) {
        self.time = time;
        if is_unedited {
            self.last_edit = time;
        }
        match self.documents.last_mut().filter(|(path, _)| path == document) {
            Some((_, oldest)) => *oldest = time,
            None => self.documents.push((document.to_owned(), time)),
        }
    }
}

/// Whether `reference` stands at a place of a text as a whole, and not as a part of a longer one.
pub fn stands_at(text: &str, start: usize, reference: &str) -> bool {
    let Some(after) = text.get(start..).and_then(|rest| rest.strip_prefix(reference)) else { return false };
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let more_lines = after.strip_prefix(['-', '–', ',', ':']).unwrap_or_default();
    !after.starts_with(is_word)
        && !more_lines.starts_with(|character: char| character.is_ascii_digit())
        && !text[..start].ends_with(|character: char| is_word(character) || "/-.".contains(character))
}

/// The letters of some lines, leaving out their references. To mend one reference is not to look at the others.
fn wording(lines: &[&str]) -> String {
    let words = lines.iter().flat_map(|line| line.split_whitespace());
    let words = words.filter(|word| !word.trim_end_matches(['.', ':']).contains(['/', '#', '.']));
    words.flat_map(str::chars).filter(|character| character.is_alphabetic()).collect()
}

/// A version's lines by their shape, which is the line with each number replaced by `0`.
struct Shapes {
    /// For each line, its shape, and its place among the lines of that shape.
    of_line: Vec<(Rc<str>, usize)>,
    groups: HashMap<Rc<str>, Vec<usize>>,
}

impl Shapes {
    fn new(lines: &[&str]) -> Self {
        let mut shapes = Self { of_line: Vec::new(), groups: HashMap::new() };
        for (number, line) in lines.iter().enumerate() {
            let shape = Rc::<str>::from(without_numbers(line));
            let group = shapes.groups.entry(Rc::clone(&shape)).or_default();
            shapes.of_line.push((shape, group.len()));
            group.push(number);
        }
        shapes
    }
}

fn without_numbers(line: &str) -> String {
    let mut shape = String::with_capacity(line.len());
    let mut rest = line;
    while let Some(digit) = rest.bytes().position(|byte| byte.is_ascii_digit()) {
        shape.extend([&rest[..digit], "0"]);
        rest = rest[digit..].trim_start_matches(|character: char| character.is_ascii_digit());
    }
    shape + rest
}

/// The old line that differs from a new one only in its numbers.
struct Twin {
    number: usize,
    /// Where each number ends, in the new line and in the old.
    ends: Vec<(usize, usize)>,
}

impl Twin {
    fn column(&self, new: usize) -> usize {
        let before = self.ends[..self.ends.partition_point(|(end, _)| *end <= new)].last();
        before.map_or(new, |(new_end, old_end)| old_end + new - new_end)
    }
}

/// Two successive versions of a document. What concerns a line is worked out once for all its references.
struct Revision<'v> {
    newer: Vec<&'v str>,
    older: Vec<&'v str>,
    shapes: OnceCell<[Shapes; 2]>,
}

impl<'v> Revision<'v> {
    fn new(newer: &'v str, older: &'v str) -> Self {
        Self { newer: newer.lines().collect(), older: older.lines().collect(), shapes: OnceCell::new() }
    }

    fn shapes(&self) -> &[Shapes; 2] {
        self.shapes.get_or_init(|| [Shapes::new(&self.newer), Shapes::new(&self.older)])
    }

    fn twin(&self, line: usize) -> Option<Twin> {
        let [now, before] = self.shapes();
        let (shape, rank) = &now.of_line[line];
        let number = before.groups.get(shape).filter(|group| group.len() == now.groups[shape].len())?[*rank];
        let ends = |line| regex!("[0-9]+").find_iter(line).map(|number| number.end());
        Some(Twin { number, ends: ends(self.newer[line]).zip(ends(self.older[number])).collect() })
    }

    /// Moves each reference to where it stood in the older version, and drops those that it lacks.
    fn trace<'t>(&self, references: Vec<Traced<'t>>) -> Vec<Traced<'t>> {
        let numbers: HashMap<_, _> =
            self.older.iter().enumerate().map(|(number, line)| (*line, number)).collect();
        let mut traced = Vec::new();
        let mut reworded = Vec::new();
        let mut same_lines = HashMap::new();
        let mut twins = HashMap::new();
        for reference in references {
            let line = self.newer[reference.line];
            let same = *same_lines.entry(reference.line).or_insert_with(|| numbers.get(line).copied());
            let is_numbered = reference.text.contains(|character: char| character.is_ascii_digit());
            // After line numbers were updated, `a.py:10` may have stood elsewhere in the old version with
            // another meaning. So look at the old line that differs from this one only in its numbers.
            let is_distinct =
                same.is_some() && (!is_numbered || line.len() > reference.text.len() + DISTINCT_BYTES);
            let twin = (!is_distinct)
                .then(|| twins.entry(reference.line).or_insert_with(|| self.twin(reference.line)));
            match (twin.and_then(|twin| twin.as_ref()), same) {
                (Some(twin), _) => {
                    let column = twin.column(reference.column);
                    if stands_at(self.older[twin.number], column, reference.text) {
                        traced.push(Traced { line: twin.number, column, ..reference });
                    }
                }
                (None, Some(line)) => traced.push(Traced { line, ..reference }),
                (None, None) => reworded.push(reference),
            }
        }
        let places = self.in_lost_lines(&reworded);
        let mut has_same_words = HashMap::new();
        for reference in reworded {
            let Some(&(line, column)) = places.get(reference.text) else { continue };
            let nearby = &self.older
                [line.saturating_sub(REWRAPPED_LINES)..self.older.len().min(line + REWRAPPED_LINES)];
            let compare = || wording(nearby).contains(&wording(&[self.newer[reference.line]]));
            let is_unedited = reference.is_unedited
                && *has_same_words.entry((reference.line, line)).or_insert_with(compare);
            traced.push(Traced { line, column, is_unedited, ..reference });
        }
        traced
    }

    /// The first place of each reference in the old lines that were reworded, and so are gone from the new.
    fn in_lost_lines<'t>(&self, references: &[Traced<'t>]) -> HashMap<&'t str, (usize, usize)> {
        let texts: BTreeSet<_> = references.iter().map(|reference| reference.text).collect();
        let texts: Vec<_> = texts.into_iter().collect();
        let mut places = HashMap::new();
        // It is used once, so the kind that is quickest to build is the quickest.
        let build = || AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(&texts);
        let Some(Ok(finder)) = (!texts.is_empty()).then(build) else { return places };
        let [now, before] = self.shapes();
        let is_lost = |number: &usize| !now.groups.contains_key(&before.of_line[*number].0);
        for number in (0..self.older.len()).filter(is_lost) {
            for found in finder.find_overlapping_iter(self.older[number]) {
                let text = texts[found.pattern()];
                if stands_at(self.older[number], found.start(), text) {
                    places.entry(text).or_insert((number, found.start()));
                }
            }
        }
        places
    }
}
