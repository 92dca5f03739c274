//! The known results of passages: reading and writing them, matching them to texts, and counting them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::format::{Coverage, Evidence, FiledResult, Judgement, PassageKey, PassageResult, TextId};
use crate::page::Page;
use crate::page::passage::Passage;
use crate::util::text::commas;

/// Reads JSON Lines, as an editor or git's conversion of line ends may have left them.
pub fn read_lines<T: DeserializeOwned>(text: &str) -> Result<Vec<T>> {
    let lines = text.trim_start_matches('\u{feff}').lines().zip(1..);
    let read = |(line, number)| {
        serde_json::from_str(line).with_context(|| format!("line {number} is no result of a passage"))
    };
    lines.filter(|(line, _)| !line.trim().is_empty()).map(read).collect()
}

/// The results of an evidence file, or the number of a line that cannot be read. One bad line spoils the
/// file: between the marks of a conflict, neither side can be trusted.
pub fn read_evidence_file(document: &TextId, text: &str) -> Result<Vec<FiledResult>, usize> {
    let mut results = Vec::new();
    for (index, line) in text.lines().enumerate() {
        results.extend(read_lines::<PassageResult>(line).map_err(|_| index + 1)?);
    }
    // No verifier can hand in `holds` with no evidence, and nothing could ever unseat it.
    results.retain(|result| result.judgement != Judgement::Holds || !result.evidence.is_empty());
    // A merge can leave two results of a passage, and then an objection must not be lost.
    let objects = |result: &PassageResult| matches!(result.judgement, Judgement::False | Judgement::Changed);
    let disputed: HashSet<_> =
        results.iter().filter(|result| objects(result)).map(|result| result.passage.clone()).collect();
    results.retain(|result| objects(result) || !disputed.contains(&result.passage));
    Ok(results.into_iter().map(|result| FiledResult { file: document.clone(), result }).collect())
}

pub fn write_lines(values: impl IntoIterator<Item = impl Serialize>) -> Result<String> {
    values.into_iter().map(|value| Ok(serde_json::to_string(&value)? + "\n")).collect()
}

/// The passages of a report, which may have records, or of a user's document, in its dialect.
pub fn passages(id: &TextId, text: &str) -> Vec<Passage> {
    match id.file() {
        Some(path) => Page::of(path, text).passages(false),
        None => Page::parse(text).passages(true),
    }
}

/// The newest result of each passage, including passages that have since been edited away.
#[derive(Clone, Default)]
pub struct Results(BTreeMap<TextId, HashMap<PassageKey, PassageResult>>);

impl Results {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A passage's own result, or else that of the former passage which held it, under its own key.
    pub fn get(&self, text: &TextId, passage: &Passage) -> Option<PassageResult> {
        let results = self.0.get(text)?;
        let mut result = passage.keys().find_map(|key| results.get(key))?.clone();
        if result.passage != passage.key {
            result.passage = passage.key.clone();
            result.starts = passage.first_words();
        }
        Some(result)
    }

    /// Cuts texts into passages, and gives each its result.
    pub fn of_texts<'t>(
        &self,
        texts: impl IntoIterator<Item = (&'t TextId, &'t String)>,
    ) -> Vec<TextWithResults> {
        let cut = |(id, text): (&TextId, &String)| {
            let with_result =
                |passage: Passage| PassageWithResult { result: self.get(id, &passage), passage };
            let passages = passages(id, text).into_iter().map(with_result).collect();
            TextWithResults { id: id.clone(), passages }
        };
        let mut texts: Vec<_> = texts.into_iter().map(cut).collect();
        // A passage that rests on a record is backed only while that version of the record is.
        let all = texts.iter().flat_map(|text| &text.passages);
        let records =
            all.filter(|each| each.passage.record.is_some() && each.judgement() == Judgement::Holds);
        let backed: HashSet<_> = records.map(|record| record.passage.key.clone()).collect();
        let is_lost =
            |piece: &Evidence| matches!(piece, Evidence::Record { passage, .. } if !backed.contains(passage));
        for passage in texts.iter_mut().flat_map(|text| &mut text.passages) {
            if let Some(result) = &mut passage.result
                && result.judgement == Judgement::Holds
                && result.evidence.iter().any(is_lost)
            {
                result.judgement = Judgement::Changed;
            }
        }
        texts
    }
}

impl Extend<FiledResult> for Results {
    fn extend<I: IntoIterator<Item = FiledResult>>(&mut self, results: I) {
        for FiledResult { file, result } in results {
            self.0.entry(file).or_default().insert(result.passage.clone(), result);
        }
    }
}

pub struct TextWithResults {
    pub id: TextId,
    pub passages: Vec<PassageWithResult>,
}

pub struct PassageWithResult {
    pub passage: Passage,
    pub result: Option<PassageResult>,
}

impl TextWithResults {
    /// Its results, in the order of the text.
    pub fn results(&self) -> impl Iterator<Item = FiledResult> {
        let results = self.passages.iter().filter_map(|passage| passage.result.clone());
        results.map(|result| FiledResult { file: self.id.clone(), result })
    }
}

impl PassageWithResult {
    pub fn judgement(&self) -> Judgement {
        self.result.as_ref().map_or(Judgement::Unchecked, |result| result.judgement)
    }

    /// Whether a verifier must judge it, because it has no result that still stands.
    pub fn is_open(&self) -> bool {
        matches!(self.judgement(), Judgement::False | Judgement::Changed | Judgement::Unchecked)
    }
}

/// How far some texts are verified, and by whom.
#[derive(Clone, Debug, Default, PartialEq, Serialize, serde::Deserialize)]
pub struct Verification {
    pub coverage: Coverage,
    /// The workers whose results count in the coverage.
    pub verified_by: BTreeSet<String>,
}

impl Verification {
    pub fn of(texts: &[TextWithResults]) -> Self {
        let mut coverage = Coverage::default();
        let mut workers = BTreeSet::new();
        for passage in texts.iter().flat_map(|text| &text.passages) {
            coverage.passages += 1;
            match passage.judgement() {
                Judgement::Holds => coverage.backed += 1,
                Judgement::Changed => coverage.changed += 1,
                Judgement::NoClaim => coverage.no_claim += 1,
                Judgement::Unknown => coverage.unknown += 1,
                Judgement::False | Judgement::Unchecked => {
                    coverage.unchecked += 1;
                    continue;
                }
            }
            workers.extend(passage.result.as_ref().map(|result| &result.by));
        }
        Self { coverage, verified_by: workers.into_iter().cloned().collect() }
    }

    pub fn absorb(&mut self, other: Self) {
        self.coverage += other.coverage;
        self.verified_by.extend(other.verified_by);
    }
}

impl fmt::Display for Verification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.coverage)?;
        if !self.verified_by.is_empty() {
            write!(f, "; verified by {}", commas(&self.verified_by))?;
        } else if self.coverage.passages > 0 {
            write!(f, "; no verifier gave evidence")?;
        }
        Ok(())
    }
}
