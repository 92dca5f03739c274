//! Writes each segment's edits into every place where the file has that segment.

use std::ops::Range;

use super::glyph::Escape;
use super::segment::{ByteRanges, Form, Segment};
use crate::artifact::transcript::rules::edit::{self, TextEdit, spliced};
use crate::format::Reading;

/// A character of a segment, as one copy has it.
struct PlacedChar {
    c: char,
    /// Empty for a new character, and for a space that this copy does not spell.
    bytes: Range<usize>,
    is_new: bool,
}

pub fn render(raw: &str, escape: Escape, reading: Reading, segments: &[Segment]) -> String {
    let mut splices = Vec::new();
    for segment in segments {
        let Some((original, stages)) = &segment.history else { continue };
        for (form, copy) in segment.copies.iter().filter(|(_, copy)| !copy.is_empty()) {
            let (first, aligned) = (splices.len(), align(raw, escape, *form, copy, original));
            let mut chars = stages.iter().fold(aligned, |chars, edits| edited(chars, edits, &mut splices));
            if reading == Reading::Second && escape.has_cues() {
                splices.extend(moved_breaks(raw, &chars, &splices[first..]));
            }
            if reading == Reading::Second && matches!((escape, form), (Escape::Json { .. }, Form::Exact)) {
                splices.extend(moved_endings(raw, &mut chars, &splices[first..]));
            }
            for PlacedChar { c, bytes, .. } in chars.into_iter().filter(|placed| placed.is_new) {
                let text = match form {
                    Form::Bare | Form::Lower if ",?!;:".contains(c) => continue,
                    Form::Lower => c.to_lowercase().map(|c| escape.spell(c)).collect(),
                    Form::Exact | Form::Bare => escape.spell(c),
                };
                splices.push(TextEdit { span: bytes, text });
            }
        }
    }
    edit::sort(&mut splices);
    let text = spliced(raw, &splices);
    if escape.has_cues() { spliced(&text, &emptied_lines(&text, &splices)) } else { text }
}

/// A line break that an edit deleted takes the place of the next space, or else of the one before, so that two
/// lines of a cue do not become one that is too long to show.
fn moved_breaks(raw: &str, chars: &[PlacedChar], deleted: &[TextEdit]) -> Vec<TextEdit> {
    let is_break = |bytes: &Range<usize>| raw[bytes.clone()].contains(['\r', '\n']);
    let mut moved = Vec::<TextEdit>::new();
    for TextEdit { span, .. } in deleted.iter().filter(|it| is_break(&it.span)) {
        // Only a space between two words will do: any other would leave a line empty.
        let between =
            chars.windows(3).filter(|it| it.iter().map(|placed| placed.c == ' ').eq([false, true, false]));
        let mut gaps = between.map(|it| &it[1].bytes).filter(|bytes| !bytes.is_empty());
        let gap = gaps.clone().find(|gap| gap.start >= span.end).or_else(|| gaps.next_back());
        let free = gap.filter(|gap| !is_break(gap) && moved.iter().all(|it| it.span != **gap));
        moved.extend(free.map(|gap| TextEdit { span: gap.clone(), text: raw[span.clone()].to_owned() }));
    }
    moved
}

/// Where words of a list merge, the punctuation or ending of the last goes with them into the first, so that it is
/// not left as a word with times of its own. Returns the deletions of what has moved.
fn moved_endings(raw: &str, chars: &mut [PlacedChar], deleted: &[TextEdit]) -> Vec<TextEdit> {
    let mut moved = Vec::<TextEdit>::new();
    for index in 1..chars.len() {
        let (before, this) = (&chars[index - 1], &chars[index]);
        let (place, is_ending) =
            (before.bytes.start, before.is_new && !this.is_new && !this.c.is_whitespace());
        if is_ending
            && deleted
                .iter()
                .chain(moved.last())
                .any(|it| !it.span.is_empty() && it.span.end == this.bytes.start)
            && raw.get(place..this.bytes.start).is_some_and(|between| between.contains('"'))
        {
            moved.push(TextEdit { span: this.bytes.clone(), text: String::new() });
            chars[index] = PlacedChar { c: this.c, bytes: place..place, is_new: true };
        }
    }
    moved
}

/// Finds the bytes of each character of `text` in one copy, which may differ from it as its form allows.
fn align(raw: &str, escape: Escape, form: Form, copy: &ByteRanges, text: &str) -> Vec<PlacedChar> {
    let (mut glyphs, mut end) = (escape.glyphs(raw, copy).peekable(), copy[0].start);
    let placed = |c: char| {
        let glyph = match form.needs(c) {
            true => glyphs.find(|(next, _)| form.needs(*next)),
            false => glyphs.next_if(|(next, _)| *next == c || (c.is_whitespace() && next.is_whitespace())),
        };
        let bytes = glyph.map_or(end..end, |(_, bytes)| bytes);
        end = bytes.end;
        PlacedChar { c, bytes, is_new: false }
    };
    text.chars().map(placed).collect()
}

/// The characters after one stage's edits. The bytes of deleted ones are added to `splices`.
fn edited(chars: Vec<PlacedChar>, edits: &[TextEdit], splices: &mut Vec<TextEdit>) -> Vec<PlacedChar> {
    let (mut rest, mut kept, mut at) = (chars.into_iter().peekable(), Vec::<PlacedChar>::new(), 0);
    for TextEdit { span, text } in edits {
        let mut gone = Vec::new();
        while let Some(placed) = rest.next_if(|_| at < span.end) {
            let side = if at < span.start { &mut kept } else { &mut gone };
            at += placed.c.len_utf8();
            side.push(placed);
        }
        // New text joins the word that it replaces, else the word that it touches.
        let replaced = gone.iter().find(|placed| !placed.c.is_whitespace()).or(gone.first());
        let (before, after) = (kept.last(), rest.peek());
        let touched = before
            .filter(|placed| !placed.c.is_whitespace() || after.is_none())
            .map(|placed| placed.bytes.end);
        let place =
            replaced.map(|placed| placed.bytes.start).or(touched).or(after.map(|placed| placed.bytes.start));
        let place = place.unwrap_or_default();
        kept.extend(text.chars().map(|c| PlacedChar { c, bytes: place..place, is_new: true }));
        splices.extend(gone.into_iter().map(|placed| TextEdit { span: placed.bytes, text: String::new() }));
    }
    kept.extend(rest);
    kept
}

/// Deletes the lines that lost all their words, because a blank line would end the cue.
fn emptied_lines(text: &str, splices: &[TextEdit]) -> Vec<TextEdit> {
    let (mut added, mut removed, mut emptied) = (0, 0, Vec::<TextEdit>::new());
    let is_space = |c: char| c.is_whitespace() && !matches!(c, '\r' | '\n');
    for splice in splices {
        let at = splice.span.start + added - removed;
        (added, removed) = (added + splice.text.len(), removed + splice.span.len());
        let (before, after) =
            (text[..at].trim_end_matches(is_space), text[at..].trim_start_matches(is_space));
        let line_break = ["\r\n", "\n", "\r"].into_iter().find(|end| before.ends_with(end));
        if let Some(line_break) = line_break.filter(|_| after.is_empty() || after.starts_with(['\r', '\n'])) {
            let span = before.len() - line_break.len()..text.len() - after.len();
            if emptied.last().is_none_or(|last| last.span != span) {
                emptied.push(TextEdit { span, text: String::new() });
            }
        }
    }
    emptied
}
