//! The accounts that are known, and how the passages of some texts stand by them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::format::{Coverage, Evidence, FiledResult, Judgement, PassageKey, PassageResult, TextId};
use crate::page::passage::{Passage, passages};
use crate::util::text::commas;

/// Reads JSON Lines, as an editor or git's conversion of line ends may have left them.
pub fn read_lines<T: DeserializeOwned>(text: &str) -> Result<Vec<T>> {
    let lines =
        text.trim_start_matches('\u{feff}').lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    lines
        .map(|(line, number)| {
            serde_json::from_str(line).with_context(|| format!("line {number} is no account of a passage"))
        })
        .collect()
}

/// The accounts of an evidence file, or the number of a line that cannot be read. One bad line spoils the
/// file: between the marks of a conflict, neither side can be trusted.
pub fn read_evidence_file(document: &TextId, text: &str) -> Result<Vec<FiledResult>, usize> {
    let mut accounts = Vec::new();
    for (index, line) in text.lines().enumerate() {
        accounts.extend(read_lines::<PassageResult>(line).map_err(|_| index + 1)?);
    }
    // No verifier can hand in `holds` with no evidence, and nothing could ever unseat it.
    accounts.retain(|it| it.result != Judgement::Holds || !it.evidence.is_empty());
    // A merge can leave two accounts of a passage, and then an objection must not be lost.
    let objects = |it: &PassageResult| matches!(it.result, Judgement::False | Judgement::Changed);
    let disputed =
        HashSet::<_>::from_iter(accounts.iter().filter(|it| objects(it)).map(|it| it.passage.clone()));
    accounts.retain(|it| objects(it) || !disputed.contains(&it.passage));
    Ok(accounts.into_iter().map(|account| FiledResult { file: document.clone(), account }).collect())
}

pub fn write_lines(values: impl IntoIterator<Item = impl Serialize>) -> Result<String> {
    values.into_iter().map(|value| Ok(serde_json::to_string(&value)? + "\n")).collect()
}

/// The newest account of each passage, including passages that have since been edited away.
#[derive(Clone, Default)]
pub struct Results(BTreeMap<TextId, HashMap<PassageKey, PassageResult>>);

impl Results {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, text: &TextId, passage: &PassageKey) -> Option<&PassageResult> {
        self.0.get(text)?.get(passage)
    }

    /// Cuts texts into passages, and gives each its account.
    pub fn account_for<'t>(
        &self,
        texts: impl IntoIterator<Item = (&'t TextId, &'t String)>,
    ) -> Vec<AccountedText> {
        let text = |(id, text): (&TextId, &String)| {
            let accounted =
                |passage: Passage| AccountedPassage { account: self.get(id, &passage.key).cloned(), passage };
            AccountedText {
                id: id.clone(),
                passages: passages(text, id.file().is_none()).into_iter().map(accounted).collect(),
            }
        };
        let mut texts = Vec::from_iter(texts.into_iter().map(text));
        // A passage that rests on a record is backed only while that version of the record is.
        let records = texts
            .iter()
            .flat_map(|text| &text.passages)
            .filter(|it| it.passage.record.is_some() && it.result() == Judgement::Holds);
        let backed = HashSet::<PassageKey>::from_iter(records.map(|it| it.passage.key.clone()));
        let is_lost =
            |piece: &Evidence| matches!(piece, Evidence::Record { passage, .. } if !backed.contains(passage));
        for account in
            texts.iter_mut().flat_map(|text| &mut text.passages).filter_map(|it| it.account.as_mut())
        {
            if account.result == Judgement::Holds && account.evidence.iter().any(is_lost) {
                account.result = Judgement::Changed;
            }
        }
        texts
    }
}

impl Extend<FiledResult> for Results {
    fn extend<I: IntoIterator<Item = FiledResult>>(&mut self, accounts: I) {
        for FiledResult { file, account } in accounts {
            self.0.entry(file).or_default().insert(account.passage.clone(), account);
        }
    }
}

pub struct AccountedText {
    pub id: TextId,
    pub passages: Vec<AccountedPassage>,
}

pub struct AccountedPassage {
    pub passage: Passage,
    pub account: Option<PassageResult>,
}

impl AccountedText {
    /// Its accounts, in the order of the text.
    pub fn accounts(&self) -> impl Iterator<Item = FiledResult> {
        self.passages
            .iter()
            .filter_map(|it| Some(FiledResult { file: self.id.clone(), account: it.account.clone()? }))
    }
}

impl AccountedPassage {
    pub fn result(&self) -> Judgement {
        self.account.as_ref().map_or(Judgement::Unchecked, |account| account.result)
    }

    /// Whether it lacks an account that a verifier need not give again.
    pub fn is_open(&self) -> bool {
        matches!(self.result(), Judgement::False | Judgement::Changed | Judgement::Unchecked)
    }
}

/// How far some texts are verified, and by whom.
#[derive(Clone, Debug, Default, PartialEq, Serialize, serde::Deserialize)]
pub struct Verification {
    pub coverage: Coverage,
    /// The workers whose accounts count in the coverage.
    pub verified_by: BTreeSet<String>,
}

impl Verification {
    pub fn of(texts: &[AccountedText]) -> Self {
        let (mut coverage, mut verified_by) = (Coverage::default(), BTreeSet::new());
        for accounted in texts.iter().flat_map(|text| &text.passages) {
            coverage.passages += 1;
            *match accounted.result() {
                Judgement::Holds => &mut coverage.backed,
                Judgement::Changed => &mut coverage.changed,
                Judgement::NoClaim => &mut coverage.no_claim,
                Judgement::Unknown => &mut coverage.unknown,
                Judgement::False | Judgement::Unchecked => &mut coverage.unchecked,
            } += 1;
            verified_by.extend(
                accounted
                    .account
                    .iter()
                    .filter(|it| !matches!(it.result, Judgement::Unchecked | Judgement::False))
                    .map(|it| &it.by),
            );
        }
        Self { coverage, verified_by: verified_by.into_iter().cloned().collect() }
    }

    pub fn absorb(&mut self, other: Self) {
        self.coverage += other.coverage;
        self.verified_by.extend(other.verified_by);
    }
}

impl fmt::Display for Verification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.verified_by.is_empty() {
            true if self.coverage.passages > 0 => write!(f, "{}; no verifier gave evidence", self.coverage),
            true => write!(f, "{}", self.coverage),
            false => write!(f, "{}; verified by {}", self.coverage, commas(&self.verified_by)),
        }
    }
}
