//! Writes each segment's edits into every place where the file has that segment.

use std::ops::Range;

use super::glyph::Escape;
use super::{ByteRanges, CopyForm, Segment};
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
            let first = splices.len();
            let aligned = align(raw, escape, *form, copy, original);
            let mut chars = stages.iter().fold(aligned, |chars, edits| edited(chars, edits, &mut splices));
            if reading >= Reading::Second && escape.has_cues() {
                splices.extend(moved_breaks(raw, &chars, &splices[first..]));
            }
            let is_json = matches!(escape, Escape::Json { .. });
            if reading >= Reading::Second && is_json && *form == CopyForm::Exact {
                splices.extend(moved_endings(raw, &mut chars, &splices[first..]));
            }
            for PlacedChar { c, bytes, .. } in chars.into_iter().filter(|placed| placed.is_new) {
                let text = match form {
                    CopyForm::Bare | CopyForm::Lower if ",?!;:".contains(c) => continue,
                    CopyForm::Lower => c.to_lowercase().map(|c| escape.spell(c)).collect(),
                    CopyForm::Exact | CopyForm::Bare => escape.spell(c),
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
    let mut moved: Vec<TextEdit> = Vec::new();
    for TextEdit { span, .. } in deleted.iter().filter(|edit| is_break(&edit.span)) {
        // Only a space between two words will do: any other would leave a line empty.
        let between = chars.windows(3).filter(|run| run[0].c != ' ' && run[1].c == ' ' && run[2].c != ' ');
        let mut gaps = between.map(|run| &run[1].bytes).filter(|bytes| !bytes.is_empty());
        let gap = gaps.clone().find(|gap| gap.start >= span.end).or_else(|| gaps.next_back());
        if let Some(gap) = gap.filter(|gap| !is_break(gap) && moved.iter().all(|edit| edit.span != **gap)) {
            moved.push(TextEdit { span: gap.clone(), text: raw[span.clone()].to_owned() });
        }
    }
    moved
}

/// Where words of a list merge, the punctuation or ending of the last goes with them into the first, so that it is
/// not left as a word with times of its own. Returns the deletions of what has moved.
fn moved_endings(raw: &str, chars: &mut [PlacedChar], deleted: &[TextEdit]) -> Vec<TextEdit> {
    let mut moved: Vec<TextEdit> = Vec::new();
    for index in 1..chars.len() {
        let before = &chars[index - 1];
        let this = &chars[index];
        let place = before.bytes.start;
        let is_ending = before.is_new && !this.is_new && !this.c.is_whitespace();
        let ends_here = |edit: &TextEdit| !edit.span.is_empty() && edit.span.end == this.bytes.start;
        if is_ending
            && deleted.iter().chain(moved.last()).any(ends_here)
            && raw.get(place..this.bytes.start).is_some_and(|between| between.contains('"'))
        {
            moved.push(TextEdit { span: this.bytes.clone(), text: String::new() });
            chars[index] = PlacedChar { c: this.c, bytes: place..place, is_new: true };
        }
    }
    moved
}

/// Finds the bytes of each character of `text` in one copy, which may differ from it as its form allows.
fn align(raw: &str, escape: Escape, form: CopyForm, copy: &ByteRanges, text: &str) -> Vec<PlacedChar> {
    let mut glyphs = escape.glyphs(raw, copy).peekable();
    let mut end = copy[0].start;
    let placed = |c: char| {
        let glyph = if form.needs(c) {
            glyphs.find(|(next, _)| form.needs(*next))
        } else {
            glyphs.next_if(|(next, _)| *next == c || (c.is_whitespace() && next.is_whitespace()))
        };
        let bytes = glyph.map_or(end..end, |(_, bytes)| bytes);
        end = bytes.end;
        PlacedChar { c, bytes, is_new: false }
    };
    text.chars().map(placed).collect()
}

/// The characters after one stage's edits. The bytes of deleted ones are added to `splices`.
fn edited(chars: Vec<PlacedChar>, edits: &[TextEdit], splices: &mut Vec<TextEdit>) -> Vec<PlacedChar> {
    let mut rest = chars.into_iter().peekable();
    let mut kept: Vec<PlacedChar> = Vec::new();
    let mut at = 0;
    for TextEdit { span, text } in edits {
        let mut gone = Vec::new();
        while let Some(placed) = rest.next_if(|_| at < span.end) {
            let side = if at < span.start { &mut kept } else { &mut gone };
            at += placed.c.len_utf8();
            side.push(placed);
        }
        // New text joins the word that it replaces, else the word that it touches.
        let replaced = gone.iter().find(|placed| !placed.c.is_whitespace()).or(gone.first());
        let place = match (replaced, kept.last(), rest.peek()) {
            (Some(replaced), ..) => replaced.bytes.start,
            (None, Some(before), after) if !before.c.is_whitespace() || after.is_none() => before.bytes.end,
            (None, _, after) => after.map_or(0, |after| after.bytes.start),
        };
        kept.extend(text.chars().map(|c| PlacedChar { c, bytes: place..place, is_new: true }));
        splices.extend(gone.into_iter().map(|placed| TextEdit { span: placed.bytes, text: String::new() }));
    }
    kept.extend(rest);
    kept
}

/// Deletes the lines that lost all their words, because a blank line would end the cue.
fn emptied_lines(text: &str, splices: &[TextEdit]) -> Vec<TextEdit> {
    let mut added = 0;
    let mut removed = 0;
    let mut emptied: Vec<TextEdit> = Vec::new();
    let is_space = |c: char| c.is_whitespace() && !matches!(c, '\r' | '\n');
    for splice in splices {
        let at = splice.span.start + added - removed;
        added += splice.text.len();
        removed += splice.span.len();
        let before = text[..at].trim_end_matches(is_space);
        let after = text[at..].trim_start_matches(is_space);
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
