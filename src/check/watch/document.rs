//! Rechecks the evidence of one document.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::files::SnapshotFiles;
use crate::code::source_files::{SourceFile, SourceFiles};
use crate::evidence::{
    EvidenceState, Inspector, PassageWithResult, Results, TextWithResults, Verification, read_evidence_file,
};
use crate::format::{CitedLines, Evidence, Judgement, PassageKey, PassageResult, TextId, evidence_path};
use crate::page::Page;
use crate::page::finding::Finding;
use crate::util::id::Id;

pub const GONE: &str = "evidence-gone";
pub const CHANGED: &str = "evidence-changed";
pub const FALSE: &str = "evidence-false";
pub const UNCHECKED: &str = "evidence-unchecked";
pub const UNREADABLE: &str = "evidence-unreadable";

/// How a document stands. It follows from the snapshot's content alone, so it can be kept.
#[derive(Default, Serialize, Deserialize)]
pub struct Standing {
    pub verification: Verification,
    pub faults: Vec<Fault>,
    pub basis: Basis,
}

/// What a [`Standing`] was worked out from.
#[derive(Default, Serialize, Deserialize)]
pub struct Basis {
    pub files: BTreeSet<String>,
    /// The pieces about paths and searches, all of which were good.
    pub facts: Vec<Evidence>,
    /// Whether any file could matter, as when one is gone and may be found under another name.
    pub is_everything: bool,
}

/// A passage that is not backed, or an evidence file that cannot be read.
#[derive(Clone, Serialize, Deserialize)]
pub struct Fault {
    pub finding: Finding,
    /// The finding's excerpt, which its JSON leaves out.
    pub around: (String, String),
    pub passage: Option<PassageKey>,
    pub range: Option<ChangedRange>,
}

/// Cited lines that are no longer as they were at a commit.
#[derive(Clone, Serialize, Deserialize)]
pub struct ChangedRange {
    pub at: Id,
    pub cited: CitedLines,
    pub path_now: String,
}

impl ChangedRange {
    pub fn of(account: &PassageResult, piece: &Evidence, state: &EvidenceState) -> Option<Self> {
        let Evidence::Lines(cited) = piece else { return None };
        let path_now = match state {
            EvidenceState::Good(_) => return None,
            EvidenceState::Changed { path, .. } => path,
            EvidenceState::Gone(_) => &cited.path,
        };
        Some(Self { at: account.at.clone(), cited: cited.clone(), path_now: path_now.clone() })
    }
}

/// The pieces in `good` are known to be so, which spares a search of many files.
pub fn recheck(
    files: &SnapshotFiles<'_>,
    inspector: &mut Inspector<'_>,
    document: &str,
    good: &[Evidence],
) -> Standing {
    let mut standing = Standing::default();
    standing.basis.files.extend([document.to_owned(), evidence_path(document)]);
    let mut unreadable = |finding: Box<Finding>| {
        standing.faults.push(Fault {
            finding: *finding,
            around: Default::default(),
            passage: None,
            range: None,
        });
    };
    let text = text_of(files, document).map_err(&mut unreadable).unwrap_or_default();
    let evidence = evidence_of(files, document).map_err(&mut unreadable).unwrap_or_default();
    let (mut accounted, mut parsed) = (account_for(&evidence, document, &text), None);
    for passage in &mut accounted.passages {
        let pieces = passage.result.iter().filter(|it| is_watched(it)).flat_map(|it| &it.evidence);
        let mut state = |piece: &Evidence| match good.contains(piece) {
            true => EvidenceState::Good(piece.clone()),
            false => inspector.recheck(piece, Some(document)),
        };
        let states = Vec::from_iter(pieces.map(|piece| (piece, state(piece))));
        states.iter().for_each(|(piece, state)| standing.basis.add(files, piece, state));
        let Some((finding, range)) = objection(passage, &states) else { continue };
        let lines = &parsed.get_or_insert_with(|| Page::parse(&text)).lines;
        let line = passage.passage.lines.first;
        let finding = match lines.get(line - 1) {
            Some(line) => finding.on(*line),
            None => Finding { line, ..finding },
        };
        let (around, key) = (finding.around.clone(), passage.passage.key.clone());
        standing.faults.push(Fault { finding: finding.in_file(document), around, passage: Some(key), range });
        if let Some(account) = passage.result.as_mut().filter(|it| it.judgement == Judgement::Holds) {
            account.judgement = Judgement::Changed;
        }
    }
    standing.verification = Verification::of(&[accounted]);
    standing
}

/// Whether the account says that its evidence bore the passage out.
pub fn is_watched(account: &PassageResult) -> bool {
    matches!(account.judgement, Judgement::Holds | Judgement::Changed)
}

pub fn account_for(evidence: &Results, document: &str, text: &String) -> TextWithResults {
    let id = TextId::File(document.to_owned());
    let accounted = evidence.of_texts([(&id, text)]).pop();
    accounted.unwrap_or(TextWithResults { id, passages: Vec::new() })
}

pub fn text_of(files: &SnapshotFiles<'_>, path: &str) -> Result<String, Box<Finding>> {
    match files.file(path) {
        SourceFile::Text(text) => Ok(text),
        SourceFile::Absent(why) | SourceFile::Unavailable(why) => {
            Err(Finding::new(UNREADABLE, format!("this file {why}")).in_file(path).into())
        }
    }
}

pub fn evidence_of(files: &SnapshotFiles<'_>, document: &str) -> Result<Results, Box<Finding>> {
    let (path, mut evidence) = (evidence_path(document), Results::default());
    let text = text_of(files, &path)?;
    evidence.extend(read_evidence_file(&TextId::File(document.to_owned()), &text).map_err(|line| {
        let finding = Finding::new(UNREADABLE, "this line is no account of a passage").in_file(&path);
        let help = match text.lines().nth(line - 1).is_some_and(|it| it.starts_with("<<<<<<<")) {
            true => "resolve the merge conflict; keeping the lines of both sides will do",
            false => "restore the file or remove the line; its passage is then unchecked",
        };
        Finding { line, ..finding.help(help) }
    })?);
    Ok(evidence)
}

/// The gravest thing to say of a passage, given the state of each of its pieces.
fn objection(
    passage: &PassageWithResult,
    states: &[(&Evidence, EvidenceState)],
) -> Option<(Finding, Option<ChangedRange>)> {
    let Some(account) = passage.result.as_ref().filter(|it| it.judgement != Judgement::Unchecked) else {
        return Some((Finding::new(UNCHECKED, "no verifier has accounted for this passage").note(), None));
    };
    let broken = states.iter().filter_map(|(piece, state)| {
        let finding = match state {
            EvidenceState::Good(_) => return None,
            EvidenceState::Gone(why) => Finding::new(GONE, format!("this passage's evidence is gone: {why}")),
            EvidenceState::Changed { path, lines: crate::code::LineRange { first: line, .. } } => {
                Finding::new(CHANGED, format!("this passage's evidence has changed around {path}:{line}"))
            }
        };
        Some((finding.note(), ChangedRange::of(account, piece, state)))
    });
    let stored = || match account.judgement {
        Judgement::False => {
            Some(Finding::new(FALSE, format!("{} found this passage false: {}", account.by, account.reason)))
        }
        Judgement::Changed => {
            Some(Finding::new(CHANGED, "this passage's evidence changed, and it was not verified again"))
        }
        _ => None,
    };
    broken.min_by_key(|(finding, _)| finding.code != GONE).or_else(|| Some((stored()?.note(), None)))
}

impl Basis {
    fn add(&mut self, files: &SnapshotFiles<'_>, piece: &Evidence, state: &EvidenceState) {
        match (piece, state) {
            (Evidence::Lines(cited), _) => {
                self.is_everything |= !files.has(&cited.path);
                self.files.insert(cited.path.clone());
            }
            (_, EvidenceState::Good(_)) if self.facts.contains(piece) => {}
            (_, EvidenceState::Good(_)) => self.facts.push(piece.clone()),
            _ => self.is_everything = true,
        }
    }
}
