//! The run as a picture: a row for each role, a column for each round.

use std::collections::{BTreeMap, HashSet};

use maud::{Markup, html};

use crate::cli::audit::{JobOutcome, Timeline, TimelineEvent};
use crate::util::text::{commas, shorten};

const LABEL_WIDTH: usize = 150;
const COLUMN_WIDTH: usize = 124;
const ROW_HEIGHT: usize = 32;
/// What fits into `LABEL_WIDTH`, and into a tooltip.
const LABEL_CHARS: usize = 20;
const TOOLTIP_EVENTS: usize = 10;

pub fn draw(timeline: &Timeline) -> Markup {
    let mut roles = Vec::new();
    let mut cells = BTreeMap::<(usize, usize), Vec<&TimelineEvent>>::new();
    for (column, round) in timeline.rounds.iter().enumerate() {
        for (event, role) in round.events.iter().filter_map(|event| Some((event, row_label(event)?))) {
            let row = roles.iter().position(|known| *known == role).unwrap_or(roles.len());
            if row == roles.len() {
                roles.push(role);
            }
            cells.entry((column, row)).or_default().push(event);
        }
    }
    let width = LABEL_WIDTH + COLUMN_WIDTH * timeline.rounds.len();
    let height = ROW_HEIGHT * (roles.len() + 1);
    let x = |column| LABEL_WIDTH + COLUMN_WIDTH * column + COLUMN_WIDTH / 2;
    let y = |row| ROW_HEIGHT * (row + 1) + ROW_HEIGHT / 2;
    html! {
        @if !cells.is_empty() { div.scroll {
            svg width=(width) height=(height) role="img" aria-label="The jobs of each role, round by round" {
                @for (row, role) in roles.iter().enumerate() {
                    line x1=(LABEL_WIDTH) x2=(width) y1=(y(row)) y2=(y(row)) {}
                    text.role x="0" y=(y(row)) { (shorten(role, LABEL_CHARS)) }
                }
                @for (column, round) in timeline.rounds.iter().enumerate() {
                    text.quiet x=(x(column)) y=(ROW_HEIGHT / 2) { "step " (round.step) ", round " (round.round) }
                }
                @for ((column, row), events) in &cells { (cell(timeline, events, x(*column), y(*row))) }
            }
        } }
    }
}

/// Who acted, or `None` for an event that the picture leaves out.
fn row_label(event: &TimelineEvent) -> Option<&str> {
    event.role.as_ref().map(|role| role.as_str()).or(match event.event {
        "waived" | "reopened" => Some("(the user)"),
        _ => (!event.raised.is_empty()).then_some("(code)"),
    })
}

/// A pill centred on `x` and `y`, which links to the first blocker that was raised or answered there.
fn cell(timeline: &Timeline, events: &[&TimelineEvent], x: usize, y: usize) -> Markup {
    let (tone, words) = caption(timeline, events);
    let blocker = events.iter().flat_map(|event| event.raised.iter().chain(&event.answered)).next();
    let summaries =
        events.iter().take(TOOLTIP_EVENTS).map(|event| event.summary.lines().next().unwrap_or_default());
    html! {
        a.(tone) href=[blocker.map(|id| format!("#{id}"))] {
            title { (commas(summaries)) }
            rect x=(x - COLUMN_WIDTH / 2 + 4) y=(y - 12) width=(COLUMN_WIDTH - 8) height="24" rx="12" {}
            text x=(x) y=(y) { (words) }
        }
    }
}

/// The CSS class and the words for what a role did in a round.
fn caption(timeline: &Timeline, events: &[&TimelineEvent]) -> (&'static str, String) {
    let sum = |of: fn(&TimelineEvent) -> usize| events.iter().map(|event| of(event)).sum::<usize>();
    let here: HashSet<_> = events.iter().map(|event| &event.commit).collect();
    let uncorrected = timeline.blockers.iter().filter(|history| !history.is_corrected());
    let answers = uncorrected.filter_map(|history| history.answer.as_ref());
    let declined = answers.filter(|answer| here.contains(&answer.commit)).count();
    match (sum(|event| event.raised.len()), sum(|event| event.answered.len()) - declined, declined) {
        (raised @ 1.., ..) => ("bad", format!("raised {raised}")),
        (_, corrected @ 1.., 0) => ("good", format!("corrected {corrected}")),
        (_, 0, 1..) => ("doubt", format!("declined {declined}")),
        (_, corrected, 1..) => ("doubt", format!("corrected {corrected}/{}", corrected + declined)),
        _ if events.iter().any(|event| event.event == "waived") => {
            ("doubt", format!("waived {}", events.len()))
        }
        _ => match events.iter().find(|event| event.outcome == Some(JobOutcome::Accepted)) {
            Some(accepted) if accepted.summary.starts_with("pass") => ("good", "passed".to_owned()),
            Some(_) => ("plain", "wrote".to_owned()),
            None => ("bad", "unfinished".to_owned()),
        },
    }
}
