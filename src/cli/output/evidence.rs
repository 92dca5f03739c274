//! A passage with its evidence.

use super::style::{BAD, DOUBTFUL, GOOD, paint, printable};
use crate::check::evidence::{PassageEvidence, PieceNow, PieceStanding};
use crate::code::LineRange;
use crate::format::Judgement;
use crate::util::text::shorten;

const MAX_LINE_BYTES: usize = 200;

pub fn passage_evidence(passage: &PassageEvidence) -> String {
    let PassageEvidence { path, lines: LineRange { first, last }, .. } = passage;
    let mut text = printable(format_args!("{path}:{first}-{last}\n{}\n", indented(&passage.text)));
    let (style, word, meaning) = match passage.result {
        Judgement::Holds => (GOOD, "holds", "its evidence still stands"),
        Judgement::Changed => (DOUBTFUL, "changed", "it held, but its evidence has changed since"),
        Judgement::False => (BAD, "false", "the source contradicts it"),
        Judgement::Unknown => (DOUBTFUL, "unknown", "the source cannot settle it"),
        Judgement::NoClaim => (GOOD, "no claim", "it says nothing about the source"),
        Judgement::Unchecked => (DOUBTFUL, "unchecked", "no verifier has judged its present text"),
    };
    text += &format!("{}: {}\n", paint(style, word), printable(passage.reason.as_deref().unwrap_or(meaning)));
    if let Some((by, at)) = passage.verified_by.as_ref().zip(passage.verified_at.as_ref()) {
        text += &printable(format_args!("verified by {by} at {}\n", at.short()));
    }
    if let Some(waiver) = &passage.waiver {
        text += &printable(format_args!("waived by {}: {}\n", waiver.by, waiver.reason));
    }
    text.extend(passage.evidence.iter().map(piece));
    text
}

fn piece(piece: &PieceNow) -> String {
    let state = match piece.state {
        PieceStanding::Good => paint(GOOD, "good"),
        PieceStanding::Changed => paint(DOUBTFUL, "changed"),
        PieceStanding::Gone => paint(BAD, "gone"),
    };
    let mut text = format!("{}\n", piece.piece);
    if let Some(now) = &piece.now {
        if piece.state == PieceStanding::Changed {
            text += &format!("    now near {}:{}\n", now.path, now.lines.first);
        }
        let lines = now.text.lines().zip(now.lines.first..);
        text.extend(lines.map(|(line, number)| format!("{number:>6} | {}\n", shorten(line, MAX_LINE_BYTES))));
    }
    text.extend(piece.problem.iter().chain(&piece.diff).map(|detail| indented(detail)));
    format!("\n{state} {}", printable(text))
}

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("    {line}\n")).collect()
}
