//! Changes to a text, word by word, and the blockers that they answered.

use maud::{Markup, html};

use super::prose::Prose;
use crate::artifact::{Disposition, Ledger};
use crate::cli::audit::words::{DiffPart, Mark};
use crate::cli::audit::{BlockerHistory, Fate, PageData, Timeline, WordDiffs};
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

pub fn word_diff(pieces: &[DiffPart]) -> Markup {
    let piece = |(mark, text): &DiffPart| match mark {
        Mark::Equal => html! { (text) },
        Mark::Delete => html! { del { (text) } },
        Mark::Insert => html! { ins { (text) } },
    };
    html! { pre { @for part in pieces { (piece(part)) } } }
}

/// A card for each correction, with the blockers that it answered beside what it changed; then the rest.
pub fn cards(page: &PageData, timeline: &Timeline, prose: &Prose) -> Markup {
    let by_id = timeline.blockers_by_id();
    let unanswered: Vec<_> = timeline.blockers.iter().filter(|history| history.answer.is_none()).collect();
    html! {
        @for (_, event) in timeline.events() {
            @if let Some(change) = page.corrections.get(&event.commit).map(of_files) {
                (card(event.job.as_deref().unwrap_or("An edit by hand"), html! {
                    div { @for id in &event.answered { (blocker(by_id[id], prose)) } }
                    div { (change) @if change.0.is_empty() { p.quiet { "The text is unchanged." } } }
                }))
            }
        }
        @if !unanswered.is_empty() {
            (card("Not answered", html! { div { @for open in unanswered { (blocker(open, prose)) } } }))
        }
    }
}

fn card(title: &str, sides: Markup) -> Markup {
    html! { article.card { h3 { (title) } div.sides { (sides) } } }
}

fn blocker(history: &BlockerHistory, prose: &Prose) -> Markup {
    let BlockerHistory { blocker, raised_by: by, answer, fate, .. } = history;
    html! {
        div.history id=(blocker.id) {
            p { span.badge.bad { (blocker.label()) } " " span.quiet { "to " (blocker.to) ", from " (by) } }
            (prose.markdown(&blocker.text))
            @if let Some(answer) = answer {
                @let tone = if history.is_corrected() { "good" } else { "doubt" };
                div.answer { span.badge.(tone) { (answer.response.word()) } (prose.markdown(&answer.text)) }
            }
            p.(if *fate == Fate::Open { "bad" } else { "quiet" }) { (fate) }
        }
    }
}
