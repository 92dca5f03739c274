//! The check of `out/evidence.md`: every due passage is judged, and every piece is true.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::due::{NumberedPassage, id_ranges};
use super::inspector::{Inspector, is_our_own};
use super::reading::{FORMS, Statement, WrittenPiece, looks_like_piece, pieces, statements};
use crate::code::source_files::SourceFiles;
use crate::format::{Evidence, Judgement, TextId};
use crate::page::finding::Finding;
use crate::util::text::collapse_whitespace;

/// The file of a job's `out/` in which a verifier hands in its evidence.
pub const EVIDENCE: &str = "evidence.md";

/// A verifier has few attempts, so one refusal names far more defects than that of a report does.
const MAX_DEFECTS: usize = 500;
const PIECE_FORMS: &str =
    "a piece is path:first-last `deciding words`, absent `words` in PATH, exists PATH, or missing PATH";

pub struct EvidenceRules<'a> {
    /// All of the step's passages, in the order of their numbers.
    pub passages: &'a [NumberedPassage],
    /// Whether a text is this job's to judge. One part of a divided verification has only some.
    pub is_own: &'a dyn Fn(&TextId) -> bool,
    /// Whether a file of the source is itself under verification.
    pub is_under_verification: &'a dyn Fn(&str) -> bool,
    /// The records of earlier steps that the source backs, as pieces, by their IDs.
    pub earlier_records: &'a HashMap<String, Evidence>,
    pub source: &'a dyn SourceFiles,
}

/// A verifier's word on a passage, with its pieces checked.
#[derive(Clone)]
pub struct StatedResult {
    pub judgement: Judgement,
    pub reason: String,
    pub evidence: Vec<Evidence>,
}

impl EvidenceRules<'_> {
    /// What it says of each passage, by the passage's number.
    pub fn accept(&self, text: &str) -> Result<BTreeMap<usize, StatedResult>, Vec<Finding>> {
        let ((statements, mut findings), mut inspector) = (statements(text), Inspector::new(self.source));
        let mut said = BTreeMap::new();
        for statement in &statements {
            let mut faults = Vec::new();
            for passage in self.subjects(statement).map_err(|fault| faults.push(*fault)).unwrap_or_default() {
                let new = self.read(statement, passage, &mut inspector, &mut faults);
                faults.extend(add(&mut said, passage.number, new));
            }
            findings.extend(faults.into_iter().map(|fault| Finding { line: statement.line.number, ..fault }));
        }
        findings.extend(self.resolve_records(&mut said));
        let missing = self
            .passages
            .iter()
            .filter(|it| it.is_due && (self.is_own)(&it.text) && !said.contains_key(&it.number));
        let missing = id_ranges(missing.map(|it| it.number));
        if !missing.is_empty() {
            findings.insert(
                0,
                Finding::new("unaccounted-passage", format!("nothing is said of {missing}")).help(FORMS),
            );
        }
        let mut seen = HashSet::new();
        findings.retain(|finding| seen.insert((finding.line, finding.message.clone())));
        findings.truncate(MAX_DEFECTS);
        if findings.is_empty() {
            Ok(said)
        } else {
            Err(findings.into_iter().map(|it| it.in_file(EVIDENCE)).collect())
        }
    }

    /// The passages that a statement is about. A range skips those that are not due, so that a sweeping
    /// `no claim` cannot replace the evidence that they have.
    fn subjects(&self, statement: &Statement<'_>) -> Result<Vec<&NumberedPassage>, Box<Finding>> {
        let mut subjects = Vec::new();
        for ids in &statement.ids {
            let named = ids.start().checked_sub(1).and_then(|first| self.passages.get(first..*ids.end()));
            let named =
                named.filter(|named| named.iter().any(|it| (self.is_own)(&it.text))).ok_or_else(|| {
                    let range =
                        if ids.start() == ids.end() { String::new() } else { format!("-P{}", ids.end()) };
                    Finding::new(
                        "unknown-passage",
                        format!("P{}{range} is not among this job's passages", ids.start()),
                    )
                })?;
            let is_meant = |it: &&NumberedPassage| {
                it.is_due || (named.len() == 1 && statement.result != Judgement::NoClaim)
            };
            subjects.extend(named.iter().filter(|it| (self.is_own)(&it.text)).filter(is_meant));
        }
        Ok(subjects)
    }

    fn read(
        &self,
        statement: &Statement<'_>,
        passage: &NumberedPassage,
        inspector: &mut Inspector<'_>,
        faults: &mut Vec<Finding>,
    ) -> StatedResult {
        let (result, reason) = (statement.result, collapse_whitespace(&statement.rest));
        let mut malformed =
            |message: String, help| faults.push(Finding::new("malformed-evidence", message).help(help));
        let (mut written, remarks) = pieces(&statement.rest);
        match result {
            Judgement::Holds => {
                let unread = Vec::from_iter(remarks.into_iter().filter(|remark| looks_like_piece(remark)));
                unread
                    .iter()
                    .for_each(|remark| malformed(format!("this is no piece: {remark}"), PIECE_FORMS));
                if written.is_empty() && unread.is_empty() {
                    malformed("`holds` needs at least one piece of evidence".to_owned(), PIECE_FORMS);
                }
            }
            Judgement::False | Judgement::Unknown if reason.is_empty() => {
                malformed("this gives no reason".to_owned(), FORMS)
            }
            // A reason is prose, in which only a path with its lines is sure to be meant as a piece.
            Judgement::False => written.retain(
                |it| matches!(it, WrittenPiece::Lines { path, lines: Some(_), .. } if !path.contains(' ')),
            ),
            _ => written.clear(),
        }
        let checked = written.into_iter().map(|piece| self.check(piece, passage.text.file(), inspector));
        let evidence = checked
            .filter_map(|piece| piece.map_err(|why| faults.push(Finding::new("false-evidence", why))).ok())
            .collect();
        StatedResult {
            judgement: result,
            reason: if matches!(result, Judgement::False | Judgement::Unknown) {
                reason
            } else {
                String::new()
            },
            evidence,
        }
    }

    /// An error repeats the piece, and says what is wrong with it.
    fn check(
        &self,
        written: WrittenPiece,
        document: Option<&str>,
        inspector: &mut Inspector<'_>,
    ) -> Result<Evidence, String> {
        let piece = match written {
            WrittenPiece::Lines { path, lines, quote } => {
                let cited = match (self.is_under_verification)(&path) || is_our_own(&path) {
                    true => Err(
                        "a text that is itself verified, or its evidence, cannot be evidence; cite the code"
                            .to_owned(),
                    ),
                    false => inspector.cite(&path, lines, &quote),
                };
                let range = lines.map(|lines| format!(":{lines}")).unwrap_or_default();
                Evidence::Lines(cited.map_err(|why| format!("{path}{range} `{quote}`: {why}"))?)
            }
            WrittenPiece::Absent { words, .. } if words.is_empty() => {
                return Err("`absent` needs words to search for".to_owned());
            }
            WrittenPiece::Exists(path) if path.is_empty() || Some(path.as_str()) == document => {
                return Err(format!("exists {path}: that the text or its source exists backs nothing"));
            }
            WrittenPiece::Absent { words, within } if Some(within.as_str()) == document => {
                return Err(format!("absent `{words}` in {within}: a text is not evidence for itself"));
            }
            WrittenPiece::Absent { words, within } => Evidence::Absent { absent: words, within },
            WrittenPiece::Exists(exists) => Evidence::Exists { exists },
            WrittenPiece::Missing(missing) => Evidence::Missing { missing },
            WrittenPiece::Record(record) => Evidence::Record { record, passage: Default::default() },
        };
        inspector.objection(&piece, document).map_or(Ok(piece.clone()), |why| Err(format!("{piece}: {why}")))
    }

    /// Ties each `record` piece to the version of its record. That record must rest on the source
    /// alone, so that no two passages can back each other.
    fn resolve_records(&self, said: &mut BTreeMap<usize, StatedResult>) -> Vec<Finding> {
        let mut backed = self.earlier_records.clone();
        for NumberedPassage { number, passage, result, is_due, .. } in self.passages {
            let standing = result.as_ref().filter(|_| !is_due).map(|it| (it.judgement, &it.evidence));
            let now = said.get(number).map(|it| (it.judgement, &it.evidence)).or(standing);
            if let Some((record, (Judgement::Holds, evidence))) = passage.record.clone().zip(now)
                && rests_on_source(evidence)
            {
                backed.insert(record.clone(), Evidence::Record { record, passage: passage.key.clone() });
            }
        }
        let mut findings = Vec::new();
        for (number, piece) in
            said.iter_mut().flat_map(|(number, it)| it.evidence.iter_mut().map(move |piece| (number, piece)))
        {
            let Evidence::Record { record, .. } = piece else { continue };
            match backed.get(record) {
                Some(resolved) => *piece = resolved.clone(),
                None => findings.push(
                    Finding::new(
                        "false-evidence",
                        format!(
                            "P{number} rests on {record}, which is no record that the source alone backs"
                        ),
                    )
                    .help("cite the source instead"),
                ),
            }
        }
        findings
    }
}

pub fn rests_on_source(evidence: &[Evidence]) -> bool {
    !evidence.iter().any(|piece| matches!(piece, Evidence::Record { .. }))
}

/// Adds a statement about a passage to an earlier one. A passage that is false in part is false.
fn add(said: &mut BTreeMap<usize, StatedResult>, number: usize, new: StatedResult) -> Option<Finding> {
    let Some(old) = said.get_mut(&number) else {
        said.insert(number, new);
        return None;
    };
    match (old.judgement, new.judgement) {
        (old_result, new_result) if old_result == new_result => {
            old.reason = [old.reason.as_str(), &new.reason].join(" ").trim().to_owned();
            old.evidence.extend(new.evidence);
        }
        (Judgement::False, _) => {}
        (_, Judgement::False) => *old = new,
        _ => {
            return Some(
                Finding::new("malformed-evidence", format!("P{number} is given two results"))
                    .help("give it one"),
            );
        }
    }
    None
}
