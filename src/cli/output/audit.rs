//! `log`, `diff`, `why` and `stats` for people.

use std::time::Duration;

use anstyle::{AnsiColor, Style};

use super::run::{cost, dollars, outcome_word, phase_word};
use super::style::{BAD, DOUBTFUL, GOOD, paint, painted, printable};
use crate::cli::audit::words::{DiffPart, Hunk, Mark, pieces};
use crate::cli::audit::{BlockerHistory, Explanation, Fate, JobOutcome, Stats, Timeline, TimelineEvent};
use crate::format::Limit;
use crate::util::text::commas;

const TITLE: Style = Style::new().bold();
const QUIET: Style = Style::new().dimmed();
const COMMIT: Style = AnsiColor::Yellow.on_default();
const PLACE: Style = AnsiColor::Cyan.on_default();
const REMOVED: Style = AnsiColor::Red.on_default();
const ADDED: Style = AnsiColor::Green.on_default();

fn indented(margin: usize, text: &str) -> String {
    text.lines().map(|line| format!("{:margin$}{line}", "").trim_end().to_owned() + "\n").collect()
}

fn blocker(BlockerHistory { blocker, .. }: &BlockerHistory) -> String {
    format!("{} {}", painted(BAD, blocker.label()), printable(format!("{}: {}", blocker.to, blocker.text)))
}

fn answer(history: &BlockerHistory) -> Option<String> {
    let given = history.answer.as_ref()?;
    let style = if history.is_corrected() { GOOD } else { DOUBTFUL };
    Some(format!("{}: {}", paint(style, given.response.word()), printable(&given.text)))
}

fn heading(event: &TimelineEvent) -> String {
    let what = match (&event.job, event.outcome) {
        (Some(job), Some(JobOutcome::Accepted)) => printable(format_args!("{job}: {}", event.summary)),
        (Some(job), Some(outcome)) => {
            let (style, word) = outcome_word(outcome);
            let first = event.summary.lines().next().unwrap_or_default();
            format!("{} {}: {}", printable(job), paint(style, word), printable(first))
        }
        _ => printable(&event.summary),
    };
    let cost = Some(cost(None, event.tokens, event.milliseconds)).filter(|cost| !cost.is_empty());
    let aside = commas(event.by.iter().chain(&cost));
    let aside = if aside.is_empty() { aside } else { painted(QUIET, format!("  ({aside})")) };
    format!("{} {what}{aside}", paint(COMMIT, event.commit.short()))
}

pub fn log(timeline: &Timeline) -> String {
    let blockers = timeline.blockers_by_id();
    let mut text = String::new();
    for round in &timeline.rounds {
        text += if text.is_empty() { "" } else { "\n" };
        text += &(paint(TITLE, format_args!("Step {}, round {}", round.step, round.round)) + "\n");
        for event in &round.events {
            text += &indented(2, &heading(event));
            for answered in event.answered.iter().map(|id| blockers[id]) {
                let answer = answer(answered).unwrap_or_default();
                text += &indented(6, &format!("{} {answer}", printable(&answered.blocker.id)));
            }
            for raised in event.raised.iter().map(|id| blockers[id]) {
                text += &indented(6, &blocker(raised));
                text += &indented(9, &painted(QUIET, format!("→ {}", answer_and_fate(raised))));
            }
            for Limit { id, text: limit, .. } in &event.limits {
                text += &indented(6, &format!("{} {}", painted(DOUBTFUL, id), printable(limit)));
            }
        }
    }
    text
}

/// Such as `corrected by runtime-1, cleared by verify-1`.
fn answer_and_fate(history: &BlockerHistory) -> String {
    let Some(given) = &history.answer else { return history.fate.to_string() };
    format!("{} by {}, {}", given.response.word(), given.job.as_deref().unwrap_or("hand"), history.fate)
}

/// A unified diff in git's colours.
pub fn patch(patch: &str) -> String {
    let mut in_hunk = false;
    let line = |line: &str| {
        in_hunk |= line.starts_with("@@");
        let style = match line.chars().next() {
            _ if !in_hunk => TITLE,
            Some('@') => PLACE,
            Some('-') => REMOVED,
            Some('+') => ADDED,
            _ => Style::new(),
        };
        // A patch of a file with CRLF line ends must still apply.
        let (line, end) = line.split_at(line.trim_end_matches('\n').trim_end_matches('\r').len());
        painted(style, line) + if end.starts_with('\r') { "\r\n" } else { "\n" }
    };
    patch.split_inclusive('\n').map(line).collect()
}

/// A word diff in the notation of `git diff --word-diff`, which can be read without colour.
pub(super) fn marked(pieces: &[DiffPart]) -> String {
    let piece = |(mark, text): &DiffPart| {
        let (style, open, close) = match mark {
            Mark::Equal => return printable(text),
            Mark::Delete => (REMOVED, "[-", "-]"),
            Mark::Insert => (ADDED, "{+", "+}"),
        };
        let line = |line: &str| {
            if line.is_empty() { String::new() } else { paint(style, format!("{open}{line}{close}")) }
        };
        printable(text).split('\n').map(line).collect::<Vec<_>>().join("\n")
    };
    pieces.iter().map(piece).collect()
}

pub fn word_patch(path: &str, hunks: &[Hunk]) -> String {
    let hunk = |Hunk { line, pieces }: &Hunk| {
        format!("{}\n{}", paint(PLACE, format_args!("@@ line {line} @@")), indented(0, &marked(pieces)))
    };
    painted(TITLE, path) + "\n" + &hunks.iter().map(hunk).collect::<String>()
}

pub fn why(explanation: &Explanation) -> String {
    let mut text = painted(TITLE, &explanation.path) + "\n" + &indented(4, &printable(&explanation.text));
    let spans_runs = explanation.versions.windows(2).any(|pair| pair[0].run != pair[1].run);
    for version in &explanation.versions {
        let who = version.job.as_deref().unwrap_or("the given text");
        let of = if spans_runs { format!(" of {}", version.run) } else { String::new() };
        let did =
            match (version.before.is_empty(), version.before == version.after, version.blockers.is_empty()) {
                (_, true, _) => "left it as it was",
                (true, ..) if version.job.is_none() => "had it",
                (true, ..) => "wrote it",
                (.., true) => "changed it, with no blocker to answer",
                _ => "changed it",
            };
        let commit = paint(COMMIT, version.commit.short());
        text += &format!("\n{commit} {}\n", printable(format!("{who}{of} {did}")));
        for history in &version.blockers {
            let raised_by = painted(QUIET, format!("({})", history.raised_by));
            text += &indented(2, &format!("{} {raised_by}", blocker(history)));
            text += &indented(5, &answer(history).unwrap_or_default());
            text +=
                &indented(5, &painted(if history.fate == Fate::Open { BAD } else { QUIET }, &history.fate));
        }
        if !version.before.is_empty() && version.before != version.after {
            text += &indented(4, &format!("\n{}", marked(&pieces(&version.before, &version.after))));
        }
    }
    text
}

/// More runs than this would not fit a terminal side by side.
const MOST_COLUMNS: usize = 3;

pub fn stats(runs: &[Stats]) -> String {
    if runs.len() <= MOST_COLUMNS { stats_in_columns(runs) } else { stats_in_rows(runs) }
}

fn money(stats: &Stats) -> String {
    if stats.tokens.microdollars > 0 { dollars(stats.tokens.microdollars) } else { "-".to_owned() }
}

fn stats_in_rows(runs: &[Stats]) -> String {
    let width = runs.iter().map(|stats| stats.run.chars().count()).max().unwrap_or(0).max("run".len());
    let line = |[run, outcome, rounds, blockers, jobs, tokens, cost, time]: [&str; 8]| {
        printable(format!(
            "{run:width$}  {outcome:11} {rounds:>6} {blockers:>8} {jobs:>4} {tokens:>9} {cost:>7} {time:>7}"
        ))
    };
    let row = |stats: &Stats| {
        let [rounds, blockers, jobs] =
            [stats.verifications, stats.blockers.iter().sum(), stats.jobs].map(|number| number.to_string());
        let tokens = stats.tokens.total().to_string();
        let time = format!("{}s", stats.milliseconds / 1000);
        line([
            &stats.run,
            phase_word(stats.outcome).1,
            &rounds,
            &blockers,
            &jobs,
            &tokens,
            &money(stats),
            &time,
        ]) + "\n"
    };
    let head = line(["run", "outcome", "rounds", "blockers", "jobs", "tokens", "cost", "time"]);
    paint(TITLE, head) + "\n" + &runs.iter().map(row).collect::<String>()
}

fn stats_in_columns(runs: &[Stats]) -> String {
    let time = |seconds| humantime::format_duration(Duration::from_secs(seconds)).to_string();
    let column = |stats: &Stats| {
        [
            ("", stats.run.clone()),
            ("workflow", stats.workflow.clone()),
            ("outcome", phase_word(stats.outcome).1.to_owned()),
            ("verifications", stats.verifications.to_string()),
            ("blockers for each", commas(&stats.blockers)),
            ("repeats", stats.repeats.to_string()),
            ("late", stats.late.to_string()),
            ("declines", stats.declines.to_string()),
            ("waived", stats.waived.to_string()),
            ("limits", stats.limits.to_string()),
            ("jobs", stats.jobs.to_string()),
            ("jobs added", stats.jobs_added.to_string()),
            ("refusals", stats.refusals.to_string()),
            ("failed launches", stats.failures.to_string()),
            ("tokens in", stats.tokens.input.to_string()),
            ("tokens out", stats.tokens.output.to_string()),
            ("cost", money(stats)),
            ("time in jobs", time(stats.milliseconds / 1000)),
            ("time elapsed", time(stats.elapsed_seconds)),
        ]
    };
    let columns: Vec<_> = runs.iter().map(column).collect();
    let row = |(index, (label, _)): (usize, &(&str, String))| {
        let cells = columns.iter().map(|column| {
            let width = column.iter().map(|(_, cell)| cell.chars().count()).max().unwrap_or(0);
            printable(format_args!("  {:>width$}", column[index].1))
        });
        let style = if index == 0 { TITLE } else { Style::new() };
        paint(style, format!("{label:17}{}", cells.collect::<String>())) + "\n"
    };
    columns.iter().take(1).flatten().enumerate().map(row).collect()
}
