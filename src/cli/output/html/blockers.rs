//! Each blocker with its answer, and what became of it.

use maud::{Markup, html};

use super::edits;
use super::prose::Prose;
use crate::cli::audit::{BlockerHistory, Fate, PageData, Timeline};

/// A card for each correction, with the blockers that it answered beside what it changed; then the rest.
pub fn cards(page: &PageData, timeline: &Timeline, prose: &Prose) -> Markup {
    let by_id = timeline.blockers_by_id();
    let unanswered = Vec::from_iter(timeline.blockers.iter().filter(|it| it.answer.is_none()));
    html! {
        @for (_, event) in timeline.events() {
            @if let Some(change) = page.corrections.get(&event.commit).map(edits::of_files) {
                (card(event.job.as_deref().unwrap_or("An edit by hand"), html! {
                    div { @for id in &event.answered { (blocker(by_id[id], prose)) } }
                    div { (change) @if change.0.is_empty() { p.quiet { "The text is unchanged." } } }
                }))
            }
        }
        @if !unanswered.is_empty() {
            (card("Not answered", html! { div { @for it in unanswered { (blocker(it, prose)) } } }))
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
