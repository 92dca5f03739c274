//! Changes to a text, word by word.

use maud::{Markup, html};

use crate::artifact::{Disposition, Ledger};
use crate::cli::audit::WordDiffs;
use crate::cli::audit::words::{Mark, Piece};
use crate::cli::output::ledger::{change, place};

pub fn of_files(edits: &WordDiffs) -> Markup {
    html! {
        @for (path, hunks) in edits {
            @for hunk in hunks { div.hunk { small { (path) ":" (hunk.line) } (word_diff(&hunk.pieces)) } }
        }
    }
}

pub fn of_transcripts(ledger: &Ledger) -> Markup {
    html! {
        @for row in &ledger.edits {
            @let tone = if row.disposition == Disposition::Applied { "good" } else { "doubt" };
            div.hunk id=(row.id) {
                span.badge.(tone) { (row.id) " " (row.disposition) } " "
                small { (place(row)) ", " (row.stage) ": " (row.reason) }
                (word_diff(&change(row)))
            }
        }
        @for stage in &ledger.skipped_stages { p.quiet { (stage) " was skipped: it had no model." } }
    }
}

pub fn word_diff(pieces: &[Piece]) -> Markup {
    let piece = |(mark, text): &Piece| match mark {
        Mark::Equal => html! { (text) },
        Mark::Delete => html! { del { (text) } },
        Mark::Insert => html! { ins { (text) } },
    };
    html! { pre { @for it in pieces { (piece(it)) } } }
}
