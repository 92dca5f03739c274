//! The edits of a transcript, for people.

use std::collections::BTreeMap;

use anstyle::Style;

use super::audit::marked;
use super::style::{BAD, DOUBTFUL, paint, painted, printable};
use crate::artifact::{Disposition, Ledger, LedgerRow};
use crate::cli::audit::words::{DiffPart, Mark, pieces};
use crate::util::text::{collapse_whitespace, commas, count, shorten};

/// How many words of an edit's segment are shown on each side of it.
const AROUND: usize = 4;
/// A model's reason may run to pages.
const REASON_CHARS: usize = 300;

/// The edit as a word diff: in its context if it was applied.
pub(super) fn change(row: &LedgerRow) -> Vec<DiffPart> {
    let (Some(before), Some(after)) = (&row.before, &row.after) else {
        return vec![(Mark::Delete, row.original_text.clone()), (Mark::Insert, row.corrected_text.clone())];
    };
    let mut pieces = pieces(before, after);
    if let Some((Mark::Equal, text)) = pieces.first_mut()
        && let Some((at, _)) = text.rmatch_indices(' ').nth(AROUND)
    {
        text.replace_range(..at, "…");
    }
    if let Some((Mark::Equal, text)) = pieces.last_mut()
        && let Some((at, _)) = text.match_indices(' ').nth(AROUND)
    {
        text.replace_range(at.., " …");
    }
    pieces
}

pub(super) fn place(row: &LedgerRow) -> String {
    let start = row.start.as_ref().map(|start| format!(" at {start}")).unwrap_or_default();
    format!("{}:{}{start}", row.file, row.segment)
}

/// `3 edits applied, 1 rejected`.
pub(super) fn totals(ledger: &Ledger) -> String {
    let mut totals = BTreeMap::from([(Disposition::Applied, 0)]);
    for row in &ledger.edits {
        *totals.entry(row.disposition).or_default() += 1;
    }
    commas(totals.into_iter().map(|(disposition, number)| match disposition {
        Disposition::Applied => format!("{} applied", count(number, "edit")),
        other => format!("{number} {other}"),
    }))
}

/// The edits that were applied or suggested, and with `all` the other proposals too.
pub fn ledger(ledger: &Ledger, all: bool) -> String {
    let row = |row: &LedgerRow| {
        let fate = match row.disposition {
            Disposition::Applied => String::new(),
            Disposition::Open | Disposition::Suggested | Disposition::Withdrawn => {
                paint(DOUBTFUL, format_args!("{} ", row.disposition))
            }
            other => paint(BAD, format_args!("{other} ")),
        };
        let defects = row.defects.iter().filter(|_| all);
        let defects = defects.map(|defect| format!("; {} in {}", defect.finding.code, defect.job));
        let reason = collapse_whitespace(&row.reason);
        let why = format!("{}, {}: {}", place(row), row.stage, shorten(&reason, REASON_CHARS));
        let why = painted(Style::new().dimmed(), why + &defects.collect::<String>());
        format!("{:5} {fate}{}\n      {why}\n", row.id, marked(&change(row)))
    };
    let rows = ledger
        .edits
        .iter()
        .filter(|row| all || matches!(row.disposition, Disposition::Applied | Disposition::Suggested));
    let skipped = Some(commas(&ledger.skipped_stages)).filter(|stages| !stages.is_empty());
    let skipped =
        skipped.map(|stages| format!("; skipped for want of a model: {stages}")).unwrap_or_default();
    rows.map(row).collect::<String>() + &totals(ledger) + &printable(skipped) + "\n"
}
