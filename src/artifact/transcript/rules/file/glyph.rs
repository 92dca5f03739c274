//! How each format spells a character.

use std::ops::Range;

/// The spaces on each side that count as part of a line break. Unbounded, a run of them takes quadratic time.
const MAX_PADDING: usize = 8;
/// Enough for the highest code point, `&#x10FFFF;`.
const MAX_ENTITY_BYTES: usize = 10;

/// A file's format, as far as it decides how characters are escaped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Escape {
    Plain,
    SubRip,
    /// `curly_quotes` if `&lsquo;` and `&rsquo;` are read as the characters that they name.
    WebVtt {
        curly_quotes: bool,
    },
    /// `ascii` if the file escapes all other characters, as Python does by default.
    Json {
        ascii: bool,
    },
}

/// A visible character and its bytes.
pub type Glyph = (char, Range<usize>);

impl Escape {
    pub fn has_cues(self) -> bool {
        matches!(self, Self::SubRip | Self::WebVtt { .. })
    }

    /// The characters in some ranges of a file. A line break or a no-break space shows as a space.
    pub fn glyphs<'a>(self, raw: &'a str, ranges: &'a [Range<usize>]) -> impl Iterator<Item = Glyph> + 'a {
        ranges.iter().flat_map(move |range| {
            let mut at = range.start;
            std::iter::from_fn(move || {
                let (c, length) = self.first(&raw[at..range.end])?;
                at += length;
                Some((if matches!(c, '\r' | '\n' | '\u{a0}') { ' ' } else { c }, at - length..at))
            })
        })
    }

    fn first(self, rest: &str) -> Option<(char, usize)> {
        let c = rest.chars().next()?;
        let escaped = match (self, c) {
            (_, ' ' | '\r' | '\n') => line_break(rest).map(|length| ('\n', length)),
            (Self::WebVtt { curly_quotes }, '&') => entity(rest, curly_quotes),
            (Self::Json { .. }, '\\') => json_escape(rest),
            _ => None,
        };
        Some(escaped.unwrap_or((c, c.len_utf8())))
    }

    pub fn spell(self, c: char) -> String {
        match (self, c) {
            (Self::WebVtt { .. }, '&') => "&amp;".to_owned(),
            (Self::WebVtt { .. }, '<') => "&lt;".to_owned(),
            (Self::WebVtt { .. }, '>') => "&gt;".to_owned(),
            (Self::Json { .. }, '"' | '\\') => format!("\\{c}"),
            (Self::Json { ascii }, _) if c.is_control() || (ascii && !c.is_ascii()) => {
                c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect()
            }
            _ => c.to_string(),
        }
    }
}

/// A simple escape takes 2 bytes, a code point 6, and a surrogate pair 12. Half a pair shows as U+FFFD.
fn json_escape(rest: &str) -> Option<(char, usize)> {
    let decode = |length| Some((serde_json::from_str(&format!("\"{}\"", rest.get(..length)?)).ok()?, length));
    decode(2).or_else(|| decode(6)).or_else(|| decode(12)).or_else(|| rest.get(..6).map(|_| ('\u{fffd}', 6)))
}

/// The length of a line break, with the few spaces that may stand around it.
pub fn line_break(text: &str) -> Option<usize> {
    let spaces = |from| from + text.bytes().skip(from).take(MAX_PADDING).take_while(|b| *b == b' ').count();
    let end = ["\r\n", "\n", "\r"].into_iter().find(|end| text[spaces(0)..].starts_with(end))?;
    Some(spaces(spaces(0) + end.len()))
}

/// The references that WebVTT names, and numeric ones. Any other stays as it is written.
fn entity(rest: &str, curly_quotes: bool) -> Option<(char, usize)> {
    let name = &rest[1..rest.bytes().take(MAX_ENTITY_BYTES).position(|byte| byte == b';')?];
    let c = match name {
        "amp" => '&',
        "lt" => '<',
        "gt" => '>',
        "quot" => '"',
        "apos" => '\'',
        "lsquo" if curly_quotes => '‘',
        "rsquo" if curly_quotes => '’',
        "nbsp" => '\u{a0}',
        "lrm" => '\u{200e}',
        "rlm" => '\u{200f}',
        _ => {
            let number = name.strip_prefix('#')?;
            let (digits, radix) = number.strip_prefix(['x', 'X']).map_or((number, 10), |hex| (hex, 16));
            char::from_u32(u32::from_str_radix(digits, radix).ok()?)?
        }
    };
    Some((c, name.len() + 2))
}
