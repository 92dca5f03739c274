//! Which passages a verification must judge, what they are called there, and how they are shared out.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use regex::regex;
use serde::Serialize;

use super::results::{PassageWithResult, TextWithResults};
use crate::evidence::wording::RemovedWording;
use crate::format::{PassageResult, TextId};
use crate::page::passage::{Passage, passages};
use crate::page::record::Register;
use crate::util::text::commas;

/// A verification with more due passages than this is divided, since a model grows careless over a long list.
const PART_SIZE: usize = 300;
/// How many passages become due for holding wording that a correction removed. Further matches are mostly coincidences.
const WORDING_MATCHES: usize = 25;

/// A passage as a verification knows it. `P7` has the number 7, counted through all of a step's texts.
pub struct NumberedPassage {
    pub number: usize,
    pub text: TextId,
    pub passage: Passage,
    pub result: Option<PassageResult>,
    pub is_due: bool,
}

/// Numbers the passages of those texts that are `judged`. One is due if it has no result that still
/// stands, or depends on something that was corrected since the versions `before`.
pub fn numbered(
    texts: Vec<TextWithResults>,
    before: &BTreeMap<TextId, String>,
    register: &Register,
    judged: impl Fn(&TextId) -> bool,
) -> Vec<NumberedPassage> {
    let (records, removed) = corrections(&texts, before);
    let own = texts.into_iter().filter(|text| judged(&text.id));
    let all =
        own.flat_map(|TextWithResults { id, passages }| passages.into_iter().map(move |it| (id.clone(), it)));
    let number = |((text, with_result), number): ((TextId, PassageWithResult), _)| {
        let cites_correction = || {
            !records.is_empty()
                && register.cited_in(&with_result.passage.text).iter().any(|id| records.contains(id))
        };
        let is_due = with_result.is_open() || cites_correction();
        NumberedPassage { number, text, passage: with_result.passage, result: with_result.result, is_due }
    };
    let mut numbered = Vec::from_iter(all.zip(1..).map(number));
    let settled = numbered.iter_mut().filter(|it| !it.is_due);
    let mut matches = Vec::from_iter(
        settled.map(|it| (removed.found_in(&it.passage.text).len(), it)).filter(|(found, _)| *found > 0),
    );
    matches.sort_by_key(|(found, _)| Reverse(*found));
    matches.into_iter().take(WORDING_MATCHES).for_each(|(_, it)| it.is_due = true);
    numbered
}

/// How much a first verification of some texts would be sent.
#[derive(Debug, PartialEq, Serialize)]
pub struct Due {
    pub passages: usize,
    pub documents: usize,
    pub bytes: usize,
    pub jobs: usize,
}

impl Due {
    pub fn among(texts: &[TextWithResults]) -> Self {
        let open = |text: &TextWithResults| {
            Vec::from_iter(text.passages.iter().filter(|it| it.is_open()).map(|it| it.passage.span.len()))
        };
        let sizes = Vec::from_iter(texts.iter().map(open).filter(|sizes| !sizes.is_empty()));
        Self {
            passages: sizes.iter().map(Vec::len).sum(),
            documents: sizes.len(),
            bytes: sizes.iter().flatten().sum(),
            jobs: if sizes.is_empty() {
                0
            } else {
                divide(sizes.iter().map(|sizes| ((), sizes.len()))).len()
            },
        }
    }
}

/// The records that have changed, and the wording that the changes removed.
fn corrections(
    texts: &[TextWithResults],
    before: &BTreeMap<TextId, String>,
) -> (HashSet<String>, RemovedWording) {
    let (mut records, mut removed) = (HashSet::new(), RemovedWording::default());
    for (text, old) in texts.iter().filter_map(|text| Some((text, before.get(&text.id)?))) {
        let mut gone = HashMap::<_, _>::from_iter(
            passages(old, text.id.file().is_none()).into_iter().map(|it| (it.key.clone(), it)),
        );
        let added = Vec::from_iter(
            text.passages.iter().map(|it| &it.passage).filter(|it| gone.remove(&it.key).is_none()),
        );
        removed.add(gone.values().map(|it| it.text.as_str()), added.iter().map(|it| it.text.as_str()));
        records.extend(gone.into_values().filter_map(|it| it.record));
    }
    (records, removed)
}

/// The indexes of the passages that a blocker to a text names in its words: by their records, as
/// `P7`, or by starting with `line 12`.
pub fn passages_named(
    all: &[NumberedPassage],
    register: &Register,
    to: &TextId,
    blocker: &str,
) -> Vec<usize> {
    let records = register.cited_in(blocker);
    let found = regex!(r"^(?:P([0-9]+)|[Ll]ines? ([0-9]+))\b").captures(blocker);
    let [id, line] = [1, 2].map(|group| found.as_ref()?.get(group)?.as_str().parse::<usize>().ok());
    let is_named =
        |NumberedPassage { number, passage: Passage { lines, record, .. }, .. }: &NumberedPassage| {
            id == Some(*number)
                || line.is_some_and(|line| (lines.first..=lines.last).contains(&line))
                || record.as_ref().is_some_and(|it| records.contains(it))
        };
    // Passages are sorted by their texts.
    let own = all
        .iter()
        .enumerate()
        .skip(all.partition_point(|it| it.text < *to))
        .take_while(|(_, it)| it.text == *to);
    own.filter(|(_, it)| is_named(it)).map(|(index, _)| index).collect()
}

/// Shares out texts, given with their numbers of due passages, into parts of about equal size.
/// A text is never cut, and the order is kept.
pub fn divide<T>(texts: impl IntoIterator<Item = (T, usize)>) -> Vec<Vec<T>> {
    let texts = Vec::from_iter(texts);
    let total: usize = texts.iter().map(|(_, due)| due).sum();
    let (share, mut parts, mut size) =
        (total.div_ceil(total.div_ceil(PART_SIZE).max(1)), vec![Vec::new()], 0);
    for (text, due) in texts {
        if size > 0 && due > 0 && (size >= share || size + due > PART_SIZE) {
            parts.push(Vec::new());
            size = 0;
        }
        size += due;
        parts.last_mut().into_iter().zip([text]).for_each(|(part, text)| part.push(text));
    }
    parts
}

/// `P1-P4, P9` for some ascending numbers.
pub fn id_ranges(numbers: impl IntoIterator<Item = usize>) -> String {
    let numbers = Vec::from_iter(numbers);
    commas(numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("P{first}-P{last}"),
        _ => format!("P{}", run[0]),
    }))
}

/// A text with `[P7]` before the first line of each due passage, and `(P8)` before that of each other.
/// Its lines keep their numbers.
pub fn with_ids(text: &str, passages: &[NumberedPassage]) -> String {
    let mut marks = HashMap::<usize, String>::new();
    for NumberedPassage { number, passage, is_due, .. } in passages {
        *marks.entry(passage.lines.first).or_default() +=
            &if *is_due { format!("[P{number}] ") } else { format!("(P{number}) ") };
    }
    text.split_inclusive('\n')
        .zip(1..)
        .map(|(line, number)| marks.remove(&number).unwrap_or_default() + line)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_are_cut_along_texts_and_only_past_the_limit() {
        let parts = |sizes: &[usize]| divide(sizes.iter().copied().enumerate());
        assert_eq!(parts(&[100, 200]), [vec![0, 1]]);
        assert_eq!(parts(&[900]), [vec![0]]);
        assert_eq!(parts(&[0, 80, 80, 0, 80, 80, 0]), [vec![0, 1, 2, 3], vec![4, 5, 6]]);
        assert_eq!(parts(&[10, 400, 10]), [vec![0], vec![1], vec![2]]);
    }

    #[test]
    fn neighbouring_ids_are_joined() {
        assert_eq!(id_ranges([1, 2, 3, 7, 9, 10]), "P1-P3, P7, P9-P10");
    }
}
