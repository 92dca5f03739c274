//! What one passage of a document rests on, and how that stands now.

use anyhow::Result;
use serde::Serialize;

use super::document::{ChangedRange, evidence_of, is_watched, text_of, with_results};
use super::range_diff::RangeDiffs;
use crate::check::Problem;
use crate::check::Snapshot;
use crate::check::reader::Reader;
use crate::code::LineRange;
use crate::evidence::{EvidenceState, Inspector, PassageWithResult, Results};
use crate::format::{Evidence, Judgement, PassageResult, evidence_path};
use crate::util::error::advise;
use crate::util::id::Id;

#[derive(Serialize)]
pub struct PassageEvidence {
    pub path: String,
    pub lines: LineRange,
    pub text: String,
    /// The verifier's, except that `holds` becomes `changed` when a piece is no longer good.
    pub result: Judgement,
    pub reason: Option<String>,
    pub verified_by: Option<String>,
    pub verified_at: Option<Id>,
    pub evidence: Vec<PieceNow>,
}

#[derive(Serialize)]
pub struct PieceNow {
    /// As a verifier writes it. A good range has its present place.
    pub piece: String,
    pub state: PieceStanding,
    /// What is no longer so.
    pub problem: Option<String>,
    pub now: Option<Excerpt>,
    pub diff: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PieceStanding {
    Good,
    Changed,
    Gone,
}

#[derive(Serialize)]
pub struct Excerpt {
    pub path: String,
    pub lines: LineRange,
    pub text: String,
}

/// The passage at a line of a document.
pub fn explain_passage(snapshot: &Snapshot, document: &str, line: usize) -> Result<PassageEvidence> {
    let reader = Reader::of(snapshot);
    let error = |problem: Box<Problem>| anyhow::anyhow!("{}", problem.to_finding());
    let text = text_of(&reader, document).map_err(error)?;
    let evidence = match snapshot.has(&evidence_path(document)) {
        true => evidence_of(&reader, document).map_err(error)?,
        false => Results::default(),
    };
    let is_there = |it: &PassageWithResult| (it.passage.lines.first..=it.passage.lines.last).contains(&line);
    let found = with_results(&evidence, document, &text).passages.into_iter().find(is_there);
    let PassageWithResult { passage, result: account } = found.ok_or_else(|| {
        let help = "name a line of a paragraph, a list item, a table's row or a block of code";
        advise(format!("{document} has no passage at line {line}"), help)
    })?;
    let account = account.filter(|account| account.judgement != Judgement::Unchecked);
    let evidence = account.as_ref().map(|it| pieces_now(&reader, document, it)).unwrap_or_default();
    let is_shaken = evidence.iter().any(|piece| piece.state != PieceStanding::Good);
    let result =
        |it: &PassageResult| if is_shaken && is_watched(it) { Judgement::Changed } else { it.judgement };
    Ok(PassageEvidence {
        path: document.to_owned(),
        lines: passage.lines,
        text: text[passage.span].to_owned(),
        result: account.as_ref().map_or(Judgement::Unchecked, result),
        reason: account.as_ref().map(|it| it.reason.clone()).filter(|reason| !reason.is_empty()),
        verified_by: account.as_ref().map(|it| it.by.clone()),
        verified_at: account.map(|it| it.at),
        evidence,
    })
}

fn pieces_now(reader: &Reader<'_>, document: &str, account: &PassageResult) -> Vec<PieceNow> {
    let (mut inspector, mut diffs) = (Inspector::new(reader), RangeDiffs::new(reader));
    let now = |piece: &Evidence| {
        let state = inspector.recheck(piece, Some(document));
        let diff = ChangedRange::of(account, piece, &state).and_then(|range| diffs.of(&range));
        let (piece, state, problem, now) = match (&state, piece) {
            (EvidenceState::Good(good @ Evidence::Lines(cited)), _) => {
                (good, PieceStanding::Good, None, excerpt(reader, &cited.path, cited.lines))
            }
            (EvidenceState::Good(good), _) => (good, PieceStanding::Good, None, None),
            (EvidenceState::Changed { path, lines }, _) => {
                (piece, PieceStanding::Changed, None, excerpt(reader, path, widened(*lines, piece)))
            }
            (EvidenceState::Gone(why), _) => (piece, PieceStanding::Gone, Some(why.clone()), None),
        };
        PieceNow { piece: piece.to_string(), state, problem, now, diff }
    };
    account.evidence.iter().map(now).collect()
}

/// Where a changed range is now. Only its quote can be found, so the rest is taken to have kept its shape.
fn widened(LineRange { first, last }: LineRange, piece: &Evidence) -> LineRange {
    let Evidence::Lines(cited) = piece else { return LineRange { first, last } };
    if cited.lines.first <= first && last <= cited.lines.last {
        return cited.lines;
    }
    let height = cited.lines.last.saturating_sub(cited.lines.first);
    let above = height.saturating_mul(cited.offset).div_ceil(cited.length.max(1));
    let start = first.saturating_sub(above).max(1);
    LineRange::new(start, last.max(start.saturating_add(height)))
}

fn excerpt(reader: &Reader<'_>, path: &str, LineRange { first, last }: LineRange) -> Option<Excerpt> {
    let (text, first) = (text_of(reader, path).ok()?, first.max(1));
    let lines = Vec::from_iter(text.lines().take(last).skip(first - 1));
    Some(Excerpt {
        path: path.to_owned(),
        lines: LineRange::new(first, first + lines.len() - 1),
        text: lines.join("\n"),
    })
}
