//! Puts credentials back into a text that was written from a redacted copy.

use std::collections::HashMap;
use std::ops::Range;

use super::credentials::{REDACTED, credentials_in, redact_spans};

/// How much of a line tells one marker from another. Its other words may have been edited.
const CONTEXT_CHARS: [usize; 3] = [200, 24, 8];

pub const UNKNOWN_MARKER: &str =
    "`[redacted]` stands for a credential; leave it and the words just before it as they were, or remove it";

/// `after`, with each marker replaced by what it stood for in the redacted copy of `before`. If that is not
/// certain for some marker, the error is the number of its line.
pub fn restore(before: &str, after: &str) -> Result<String, usize> {
    let written: Vec<_> = after.match_indices(REDACTED).map(|(at, _)| at).collect();
    if written.is_empty() {
        return Ok(after.to_owned());
    }
    let mut spans = credentials_in(before);
    let hides_nothing = spans.is_empty();
    // A marker that the text itself has stands for itself.
    spans.extend(before.match_indices(REDACTED).map(|(at, _)| at..at + REDACTED.len()));
    if hides_nothing && written.len() <= spans.len() {
        return Ok(after.to_owned());
    }
    spans.sort_by_key(|span: &Range<usize>| span.start);
    let shown = redact_spans(before, &spans);
    let seen = shown.match_indices(REDACTED).zip(&spans).map(|((at, _), span)| (at, &before[span.clone()]));
    let seen: Vec<_> = seen.collect();
    let mut values = vec![None; written.len()];
    for width in CONTEXT_CHARS {
        let mut groups = HashMap::<_, (Vec<_>, Vec<_>)>::new();
        for (at, value) in &seen {
            groups.entry(lead(&shown, *at, width)).or_default().0.push(*value);
        }
        for (index, at) in written.iter().enumerate() {
            groups.entry(lead(after, *at, width)).or_default().1.push(index);
        }
        // Markers that look alike are told apart by their order, so none of them may have come or gone.
        for (known, indexes) in groups.into_values().filter(|(known, new)| known.len() == new.len()) {
            for (value, index) in known.into_iter().zip(indexes) {
                values[index].get_or_insert(value);
            }
        }
    }
    let mut restored = String::new();
    let mut done = 0;
    for (at, value) in written.into_iter().zip(values) {
        restored += &after[done..at];
        restored += value.ok_or_else(|| after[..at].matches('\n').count() + 1)?;
        done = at + REDACTED.len();
    }
    Ok(restored + &after[done..])
}

/// The last characters of a line before an offset, without indentation.
fn lead(text: &str, at: usize, width: usize) -> &str {
    let line = text[..at].char_indices().rev().take(width).take_while(|(_, character)| *character != '\n');
    text[line.last().map_or(at, |(start, _)| start)..at].trim_start()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::credentials::redact_source;

    const BEFORE: &str =
        "It waits 9 s for db://u:madeup11@a.\nA_PASS=madeup22\nA_PASS=madeup33\nLogs say [redacted].\n";

    #[test]
    fn an_edit_of_the_redacted_copy_is_the_same_edit_of_the_text() {
        for (old, new) in [("9 s", "3 s"), ("\n", "\r\n"), ("A_PASS", "  A_PASS"), ("It", "New.\n\nIt")] {
            let edited = redact_source(BEFORE).replace(old, new);
            assert_eq!(restore(BEFORE, &edited), Ok(BEFORE.replace(old, new)));
        }
    }

    #[test]
    fn a_marker_that_could_stand_for_anything_is_refused() {
        assert_eq!(restore(BEFORE, "One.\nA_PASS=[redacted]\n"), Err(2));
        assert_eq!(restore("It is blue.", "It is [redacted]."), Err(1));
    }
}
