//! A file with its whitespace collapsed, in which words are found however they are wrapped or indented.

use std::ops::Range;
use std::sync::OnceLock;

use memchr::memmem::Finder;

use super::LineRange;
use crate::util::credentials::{REDACTED, credentials_in, redact_source, redact_spans};
use crate::util::secrets::SHORTEST;

/// How many bytes one search may compare. A long needle can match a repetitive file at every word.
const SEARCH_BYTES: usize = 1 << 28;

/// Enough places to show a writer that a text is ambiguous.
const LISTED_PLACES: usize = 4;

/// Whether a character may be of a script that puts no spaces between words. Thai is the first of them.
pub(super) fn is_unspaced(character: char) -> bool {
    character >= '\u{0e00}'
}

pub struct FlatFile {
    pub raw: String,
    /// Each word of the file, followed by one space.
    pub text: String,
    /// Where each line's words start in `text`.
    line_starts: Vec<usize>,
    /// Where each line starts in `raw`.
    raw_starts: Vec<usize>,
    redaction: OnceLock<Redaction>,
}

/// A file's flat text as models and readers are shown it.
struct Redaction {
    text: String,
    /// Each credential in the flat text, with the offset of its marker in `text`.
    credentials: Vec<(Range<usize>, usize)>,
}

impl Redaction {
    /// An offset inside a credential becomes that of its marker's end.
    fn shown_offset(&self, offset: usize) -> usize {
        let before = &self.credentials[..self.credentials.partition_point(|(span, _)| span.start < offset)];
        before
            .last()
            .map_or(offset, |(span, marker)| marker + REDACTED.len() + offset.saturating_sub(span.end))
    }

    /// `None` inside a marker.
    fn flat_offset(&self, offset: usize) -> Option<usize> {
        let before = &self.credentials[..self.credentials.partition_point(|(_, marker)| *marker < offset)];
        let Some((span, marker)) = before.last() else { return Some(offset) };
        Some(span.end + offset.checked_sub(marker + REDACTED.len())?)
    }
}

impl FlatFile {
    pub fn new(raw: String) -> Self {
        let mut text = String::new();
        let mut line_starts = Vec::new();
        let mut raw_starts = Vec::new();
        let body = raw.trim_start_matches('\u{feff}');
        let mut start = raw.len() - body.len();
        for line in body.split_inclusive('\n') {
            line_starts.push(text.len());
            raw_starts.push(start);
            start += line.len();
            text.extend(line.split_whitespace().flat_map(|word| [word, " "]));
        }
        Self { raw, text, line_starts, raw_starts, redaction: OnceLock::new() }
    }

    fn redaction(&self) -> &Redaction {
        self.redaction.get_or_init(|| {
            // A value never continues on the next line, so the search needs the line ends back.
            let lines =
                (1..=self.line_count()).map(|line| &self.text[self.span_of(LineRange::new(line, line))]);
            let lined: String =
                lines.filter_map(|line| line.strip_suffix(' ')).flat_map(|line| [line, "\n"]).collect();
            let spans = credentials_in(&lined);
            let text = redact_spans(&self.text, &spans);
            let mut credentials = Vec::<(Range<usize>, usize)>::new();
            for span in spans {
                let after_last =
                    |(last, marker): &(Range<usize>, usize)| marker + REDACTED.len() + span.start - last.end;
                let marker = credentials.last().map_or(span.start, after_last);
                credentials.push((span, marker));
            }
            Redaction { text, credentials }
        })
    }

    /// The same lines without their credentials.
    pub fn redacted(&self) -> Self {
        Self::new(redact_source(&self.raw))
    }

    /// A part of `text`, with a marker for each credential that it touches.
    pub fn shown(&self, span: &Range<usize>) -> &str {
        let redaction = self.redaction();
        let next = redaction.credentials.partition_point(|(hidden, _)| hidden.end <= span.start);
        let start =
            redaction.credentials.get(next).map_or(span.start, |(hidden, _)| hidden.start.min(span.start));
        &redaction.text[redaction.shown_offset(start)..redaction.shown_offset(span.end)]
    }

    /// Redacts words about this file, which may repeat a credential without what marks it as one.
    pub fn redact(&self, words: &str) -> String {
        let values = self.redaction().credentials.iter().map(|(span, _)| &self.text[span.clone()]);
        // A password such as `postgres` is also a word.
        let telling =
            values.filter(|value| value.len() >= SHORTEST && !value.chars().all(char::is_lowercase));
        telling.fold(redact_source(words), |words, value| words.replace(value, REDACTED))
    }

    /// Some lines, counted from 1, as they are written.
    pub fn raw_lines(&self, LineRange { first, last }: LineRange) -> std::str::Lines<'_> {
        let offset = |line: usize| self.raw_starts.get(line).copied().unwrap_or(self.raw.len());
        self.raw[offset(first.saturating_sub(1))..offset(last)].lines()
    }

    pub fn line_count(&self) -> usize {
        self.line_starts.len()
    }

    /// Whether the file has such lines. A range may end one line late, because editors count the
    /// empty line after the last newline.
    pub fn has_lines(&self, LineRange { first, last }: LineRange) -> bool {
        1 <= first && first <= last && last <= self.line_count() + 1
    }

    /// The part of `text` that some lines, counted from 1, became.
    pub fn span_of(&self, LineRange { first, last }: LineRange) -> Range<usize> {
        let offset = |line: usize| self.line_starts.get(line).copied().unwrap_or(self.text.len());
        offset(first.saturating_sub(1))..offset(last)
    }

    pub fn lines_of(&self, span: &Range<usize>) -> LineRange {
        let line_at = |offset| self.line_starts.partition_point(|&start| start <= offset);
        LineRange::new(line_at(span.start), line_at(span.end - 1))
    }

    /// The bytes of `raw` that a part of `text` came from.
    pub fn raw_span(&self, span: &Range<usize>) -> Range<usize> {
        let raw_offset = |offset: usize| {
            let line = self.line_starts.partition_point(|&start| start <= offset) - 1;
            let before =
                self.text.as_bytes()[self.line_starts[line]..offset].iter().filter(|byte| **byte != b' ');
            let start = self.raw_starts[line];
            let kept = self.raw[start..].char_indices().filter(|(_, character)| !character.is_whitespace());
            let mut bytes = kept.flat_map(|(at, character)| at..at + character.len_utf8());
            bytes.nth(before.count()).map_or(self.raw.len(), |at| start + at)
        };
        raw_offset(span.start)..raw_offset(span.end - 1) + 1
    }

    /// Each place in a part of `text` that has a needle with collapsed whitespace, overlapping ones too.
    /// A redaction marker in the needle matches a credential, and nothing else.
    pub fn matches<'a>(
        &'a self,
        needle: &'a str,
        within: Range<usize>,
    ) -> impl Iterator<Item = Range<usize>> {
        let finder = Finder::new(needle);
        let redaction = needle.contains(REDACTED).then(|| self.redaction());
        let text = redaction.map_or(&self.text, |redaction| &redaction.text);
        let [mut from, end] =
            [within.start, within.end].map(|at| redaction.map_or(at, |redaction| redaction.shown_offset(at)));
        let starts = std::iter::from_fn(move || {
            let start = from + finder.find(text.as_bytes().get(from..end)?)?;
            from = start + 1;
            Some(start)
        });
        let flat = move |at| redaction.map_or(Some(at), |redaction| redaction.flat_offset(at));
        starts.filter_map(move |start| Some(flat(start)?..flat(start + needle.len())?))
    }

    /// Whether a match neither starts nor ends inside a word or a number, as `limit = 10` does in
    /// `limit = 1000` and in `limit = 10.5`.
    pub fn is_whole(&self, span: &Range<usize>) -> bool {
        !self.is_inside_word(span.start) && !self.is_inside_word(span.end)
    }

    fn is_inside_word(&self, at: usize) -> bool {
        let in_word = |c: char| (c.is_alphanumeric() && !is_unspaced(c)) || c == '_';
        let is_digit = |c: char| c.is_ascii_digit();
        let (before, after) = self.text.split_at(at);
        // The letter of an escape such as `\n` belongs to no word that follows it.
        let ends_escape = ["\\n", "\\t", "\\r"].iter().any(|escape| before.ends_with(escape));
        (before.ends_with(in_word) && after.starts_with(in_word) && !ends_escape)
            || (before.ends_with(is_digit)
                && after.strip_prefix('.').is_some_and(|rest| rest.starts_with(is_digit)))
            || (after.starts_with(is_digit)
                && before.strip_suffix('.').is_some_and(|rest| rest.ends_with(is_digit)))
    }

    /// The first place in some lines, or anywhere, that has a needle, even inside a word.
    pub fn first_match(&self, needle: &str, lines: Option<LineRange>) -> Option<Range<usize>> {
        self.matches(needle, self.part(lines)).next()
    }

    /// The word or number that a match cuts, and whether the match starts there.
    pub fn cut_word(&self, span: &Range<usize>) -> Option<(&str, bool)> {
        let at = [span.start, span.end].into_iter().find(|&at| self.is_inside_word(at))?;
        let is_inside = |at: &usize| !self.text.is_char_boundary(*at) || self.is_inside_word(*at);
        let start = (0..at).rfind(|at| !is_inside(at))?;
        let end = (at..=self.text.len()).find(|at| !is_inside(at))?;
        Some((self.shown(&(start..end)), at == span.start))
    }

    /// The lines of the first few places that have a needle as whole words, in some lines or anywhere.
    pub fn occurrences(&self, needle: &str, lines: Option<LineRange>) -> Vec<LineRange> {
        let matches = self.matches(needle, self.part(lines)).take(SEARCH_BYTES / needle.len().max(1));
        let whole = matches.filter(|span| self.is_whole(span));
        whole.take(LISTED_PLACES).map(|span| self.lines_of(&span)).collect()
    }

    fn part(&self, lines: Option<LineRange>) -> Range<usize> {
        lines.map_or(0..self.text.len(), |lines| self.span_of(lines))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marker_matches_only_a_credential_and_a_match_is_shown_without_one() {
        let file =
            FlatFile::new("\u{feff}A_PASS=madeup-and-long1\r\n\r\n  DB=x://u:made1@h\nLIMIT=30\n".to_owned());
        assert_eq!(file.occurrences("u:[redacted]@h LIMIT", None), [LineRange::new(3, 4)]);
        assert_eq!(file.occurrences("[redacted]", Some(LineRange::new(3, 3))), [LineRange::new(3, 3)]);
        assert_eq!(file.occurrences("LIMIT=[redacted]", None), []);
        for (quote, shown) in
            [("and", REDACTED), ("long1 DB", "[redacted] DB"), ("u:ma", "u:[redacted]"), ("@h", "@h")]
        {
            assert_eq!(file.shown(&file.first_match(quote, None).unwrap()), shown);
        }
    }

    #[test]
    fn a_match_is_whole_unless_it_cuts_a_word_or_a_number() {
        let file =
            FlatFile::new("limit = 1000\nrate = 10.5\nis_unsafe = f(x)\n\"a\\nUsage\" 保存する\n".to_owned());
        let is_found = |needle| file.matches(needle, 0..file.text.len()).any(|span| file.is_whole(&span));
        for needle in ["limit = 1000", "= 10.5 is_unsafe", "f(", "(x", "Usage", "保存"] {
            assert!(is_found(needle), "{needle}");
        }
        for needle in ["limit = 10", "rate = 10", "5 is_unsafe", "safe = f", "unsafe"] {
            assert!(!is_found(needle), "{needle}");
        }
    }
}
