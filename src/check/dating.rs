//! Finds when each reference of a document was written.
//!
//! The reference itself is dated, not its line: someone who rewords the sentence around it has not
//! necessarily checked it.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::rc::Rc;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::regex;

use super::moves::Tracker;

/// When a reference was written, as a time of the `History`, and the path that its document had then.
#[derive(Clone, Debug)]
pub struct Written {
    pub time: usize,
    pub document: String,
}

/// A reference that is being traced back through its document's versions, with its place in the current one.
struct Traced<'a> {
    index: usize,
    text: &'a str,
    line: usize,
    column: usize,
}

/// A line with each run of digits replaced by `0`, so that it compares equal after line numbers are updated.
fn without_numbers(line: &str) -> String {
    let mut shape = String::with_capacity(line.len());
    let mut rest = line;
    while let Some(digit) = rest.bytes().position(|byte| byte.is_ascii_digit()) {
        shape.extend([&rest[..digit], "0"]);
        rest = rest[digit..].trim_start_matches(|c: char| c.is_ascii_digit());
    }
    shape + rest
}

/// Whether `text` stands at a column as a whole reference, and not as part of a longer one.
fn stands_at(line: &str, column: usize, text: &str) -> bool {
    let goes_on = |after: &str| {
        let rest = after.strip_prefix(['-', '–', ',', ':']);
        rest.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
            || after.starts_with(|c: char| c.is_alphanumeric() || c == '_')
    };
    let ends_well =
        line.get(column..).and_then(|rest| rest.strip_prefix(text)).is_some_and(|after| !goes_on(after));
    ends_well && !line[..column].ends_with(|c: char| c.is_alphanumeric() || "/_-.".contains(c))
}

/// A version's lines by their shape, which is the line without its numbers.
struct Shapes {
    /// For each line, its group, and its place in that group.
    of_line: Vec<(Rc<str>, usize)>,
    groups: HashMap<Rc<str>, Vec<usize>>,
}

impl Shapes {
    fn new(lines: &[&str]) -> Self {
        let mut groups: HashMap<_, Vec<_>> = HashMap::new();
        let place = |(number, line): (usize, &&str)| {
            let shape = Rc::<str>::from(without_numbers(line));
            let group = groups.entry(Rc::clone(&shape)).or_default();
            group.push(number);
            (shape, group.len() - 1)
        };
        Self { of_line: lines.iter().enumerate().map(place).collect(), groups }
    }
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

impl Revision<'_> {
    fn shapes(&self) -> &[Shapes; 2] {
        self.shapes.get_or_init(|| [Shapes::new(&self.newer), Shapes::new(&self.older)])
    }

    fn twin(&self, line: usize) -> Option<Twin> {
        let [now, before] = self.shapes();
        let (shape, rank) = &now.of_line[line];
        let number = before.groups.get(shape).filter(|it| it.len() == now.groups[shape].len())?[*rank];
        let ends = |line| regex!("[0-9]+").find_iter(line).map(|number| number.end());
        Some(Twin { number, ends: ends(self.newer[line]).zip(ends(self.older[number])).collect() })
    }

    /// Moves each reference to where it stood in the older version, and drops those that it lacks.
    fn trace<'t>(&self, references: Vec<Traced<'t>>) -> Vec<Traced<'t>> {
        let numbers: HashMap<_, _> =
            self.older.iter().enumerate().map(|(number, line)| (*line, number)).collect();
        let (mut same, mut twins) = (HashMap::new(), HashMap::new());
        let (mut traced, mut reworded) = (Vec::new(), Vec::new());
        for it in references {
            let line = self.newer[it.line];
            let same = *same.entry(it.line).or_insert_with(|| numbers.get(line).copied());
            let is_numbered = it.text.contains(|c: char| c.is_ascii_digit());
            // After line numbers were updated, `a.py:10` may have stood elsewhere in the old version with
            // another meaning. So look at the old line that differs from this one only in its numbers.
            let is_distinct = same.is_some() && (!is_numbered || line.len() > it.text.len() + 24);
            let twin = (!is_distinct).then(|| twins.entry(it.line).or_insert_with(|| self.twin(it.line)));
            match (twin.and_then(|twin| twin.as_ref()), same) {
                (Some(twin), _) => {
                    let (line, column) = (twin.number, twin.column(it.column));
                    let stood = stands_at(self.older[line], column, it.text);
                    traced.extend(stood.then_some(Traced { line, column, ..it }));
                }
                (None, Some(line)) => traced.push(Traced { line, ..it }),
                (None, None) => reworded.push(it),
            }
        }
        let places = self.in_lost_lines(&reworded);
        let moved = |it: Traced<'t>| places.get(it.text).map(|&(line, column)| Traced { line, column, ..it });
        traced.extend(reworded.into_iter().filter_map(moved));
        traced
    }

    /// The first place of each reference in the old lines that were reworded, and so are gone from the new.
    fn in_lost_lines<'t>(&self, references: &[Traced<'t>]) -> HashMap<&'t str, (usize, usize)> {
        let texts = Vec::from_iter(BTreeSet::from_iter(references.iter().map(|it| it.text)));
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

/// When each of the references at `spans` of a document's present text was written.
pub fn origins(tracker: &Tracker<'_>, path: &str, text: &str, spans: &[Range<usize>]) -> Vec<Written> {
    let history = tracker.history;
    let mut origins = vec![Written { time: 0, document: path.to_owned() }; spans.len()];
    let starts: Vec<_> = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let traced = |(index, span): (usize, &Range<usize>)| {
        let line = starts.partition_point(|&start| start <= span.start) - 1;
        Traced { index, text: &text[span.clone()], line, column: span.start - starts[line] }
    };
    let mut remaining: Vec<_> = spans.iter().enumerate().map(traced).collect();
    let (mut newer, mut document, mut time) = (Rc::<str>::from(text), path.to_owned(), 0);
    while !remaining.is_empty() {
        let Some(older) = history.blob(&document, time).and_then(|blob| tracker.lookup.text(blob)) else {
            break;
        };
        if older != newer {
            let [newer, older] = [&newer, &older].map(|text| Vec::from_iter(text.lines()));
            remaining = Revision { newer, older, shapes: OnceCell::new() }.trace(remaining);
        }
        // This version has stood since its document last changed.
        let change = history.changes(&document).find(|(step, _)| *step >= time);
        let since = change.map_or(history.oldest(), |(step, _)| step);
        for traced in &remaining {
            origins[traced.index] = Written { time: since, document: document.clone() };
        }
        let Some((step, change)) = change else { break };
        if change.old.as_ref().is_none_or(|old| tracker.link_target(old).is_some()) {
            match tracker.former_name(change, step) {
                Some(former) => document = former.to_owned(),
                None if change.old.is_none() => break,
                None => {}
            }
        }
        (newer, time) = (older, step + 1);
    }
    origins
}
