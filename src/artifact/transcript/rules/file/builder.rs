//! Gathers segments and their copies, for every format.

use std::ops::Range;

use super::glyph::Escape;
use super::{ByteRanges, CopyForm, Segment};
use crate::format::Reading;

// Checking a proposal takes time in proportion to its segment, so a file of one long line must be cut up.
// Past these sizes in bytes, ever worse places to cut will do.
const CUT_AT_SENTENCE: usize = 600;
const CUT_AT_SPACE: usize = 1200;
const CUT_ANYWHERE: usize = 1800;

pub struct Builder<'a> {
    pub raw: &'a str,
    pub escape: Escape,
    pub reading: Reading,
    pub language: Option<String>,
    pub segments: Vec<Segment>,
    pub stale_copies: Vec<&'static str>,
}

impl<'a> Builder<'a> {
    pub fn new(raw: &'a str, escape: Escape, reading: Reading) -> Self {
        Self { raw, escape, reading, language: None, segments: Vec::new(), stale_copies: Vec::new() }
    }

    /// Adds new speech. Returns the indexes of its segments.
    pub fn add(
        &mut self,
        place: &[Range<usize>],
        speaker: Option<&str>,
        start: Option<&str>,
    ) -> Range<usize> {
        let first = self.segments.len();
        let mut texts = Vec::new();
        let mut text = String::new();
        for (c, _) in self.escape.glyphs(self.raw, place) {
            let ends_sentence =
                text.ends_with(['。', '？', '！']) || (c == ' ' && text.ends_with(['.', '?', '!']));
            if (ends_sentence && text.len() >= CUT_AT_SENTENCE)
                || (c == ' ' && text.len() >= CUT_AT_SPACE)
                || text.len() >= CUT_ANYWHERE
            {
                texts.push(std::mem::take(&mut text));
            }
            text.push(c);
        }
        let texts = texts.iter().chain([&text]).map(|text| text.trim()).filter(|text| !text.is_empty());
        self.segments.extend(texts.map(|text| Segment {
            text: text.to_owned(),
            speaker: speaker.map(str::to_owned),
            start: start.map(str::to_owned),
            ..Segment::default()
        }));
        self.copy(place, first..self.segments.len());
        first..self.segments.len()
    }

    /// Records `place` as another copy of the segments `of`, if it has their text apart from whitespace.
    /// Returns whether it does.
    pub fn copy(&mut self, place: &[Range<usize>], of: Range<usize>) -> bool {
        self.copy_as(CopyForm::Exact, place, of)
    }

    /// As [`Builder::copy`], in whichever form a field of JSON has the text.
    pub fn copy_in_any_form(&mut self, place: &[Range<usize>], of: Range<usize>) -> bool {
        if self.copy(place, of.clone()) {
            return true;
        }
        let has_capitals = self.escape.glyphs(self.raw, place).any(|(c, _)| c.is_uppercase());
        let form = if has_capitals { CopyForm::Bare } else { CopyForm::Lower };
        self.reading >= Reading::Second && self.copy_as(form, place, of)
    }

    /// Records a field of JSON as a copy, or else as one that edits will not reach.
    pub fn copy_field(&mut self, field: &'static str, place: &[Range<usize>], of: Range<usize>) {
        if !place.is_empty() && !self.copy_in_any_form(place, of) && !self.stale_copies.contains(&field) {
            self.stale_copies.push(field);
        }
    }

    fn copy_as(&mut self, form: CopyForm, place: &[Range<usize>], of: Range<usize>) -> bool {
        let mut glyphs = self.escape.glyphs(self.raw, place);
        let mut copy_of = |segment: &Segment| {
            let mut copy = ByteRanges::new();
            for wanted in segment.text.chars().filter(|c| form.needs(*c)) {
                loop {
                    let (c, bytes) =
                        glyphs.next().filter(|(c, _)| form.equates(*c, wanted) || !form.needs(*c))?;
                    let is_wanted = form.equates(c, wanted);
                    match copy.last_mut() {
                        Some(last) if last.end == bytes.start => last.end = bytes.end,
                        None if !is_wanted => {}
                        _ => copy.push(bytes),
                    }
                    if is_wanted {
                        break;
                    }
                }
            }
            Some(copy)
        };
        let copies: Option<Vec<_>> = self.segments[of.clone()].iter().map(&mut copy_of).collect();
        let Some(copies) = copies.filter(|_| glyphs.all(|(c, _)| !form.needs(c))) else { return false };
        for (segment, copy) in self.segments[of].iter_mut().zip(copies) {
            segment.copies.push((form, copy));
        }
        true
    }

    /// Where the content of a JSON string lies.
    pub fn inside_quotes(&self, value: &str) -> Option<Range<usize>> {
        Some(self.range_of(value.strip_prefix('"')?.strip_suffix('"')?))
    }

    /// Where a part of the file lies in it.
    pub fn range_of(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.raw.as_ptr().addr();
        start..start + part.len()
    }
}
