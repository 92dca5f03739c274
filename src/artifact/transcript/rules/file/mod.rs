//! A transcript as segments of visible text, each of which knows the bytes that show it.
//!
//! Nothing is ever written anew: an edit is spliced into every copy of its segment, and all other
//! bytes stay.

mod builder;
mod cues;
mod encoding;
mod fields;
mod glyph;
mod json;
mod label;
mod leftovers;
mod services;
mod splice;
#[cfg(test)]
mod tests;

use std::ops::Range;

use anyhow::{Result, bail};
use regex::regex;

use super::edit::{TextEdit, spliced};
use crate::format::Reading;
use builder::Builder;
pub use encoding::Encoding;
use glyph::Escape;

/// A transcript file's exact content, and the speech in it.
#[derive(Clone, Debug)]
pub struct Transcript {
    raw: String,
    alphabet: Alphabet,
    reading: Reading,
    /// The language that the file names.
    pub language: Option<String>,
    /// A segment's ID is its place here, from 1.
    pub segments: Vec<Segment>,
    /// The fields that look like copies of the text, but differ from it and so are left alone.
    pub stale_copies: Vec<&'static str>,
}

/// The bytes of one copy of a segment's text, without the tags and labels between them.
type ByteRanges = Vec<Range<usize>>;

/// How a copy spells the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum CopyForm {
    /// As it is, apart from whitespace.
    Exact,
    /// With other punctuation or capitals, as some lists of words have it.
    Bare,
    /// Bare, and all in lower case.
    Lower,
}

impl CopyForm {
    /// Whether a copy must have this character.
    fn needs(self, c: char) -> bool {
        if self == Self::Exact { !c.is_whitespace() } else { c.is_alphanumeric() }
    }

    fn equates(self, a: char, b: char) -> bool {
        a == b || (self != Self::Exact && a.to_lowercase().eq(b.to_lowercase()))
    }
}

/// A line, cue or utterance of one speaker, without tags or labels.
#[derive(Clone, Debug, Default)]
pub struct Segment {
    pub text: String,
    pub speaker: Option<String>,
    /// When it starts, as the file spells it.
    pub start: Option<String>,
    /// Each place where the file has this text. Rolling captions and lists of words repeat it.
    copies: Vec<(CopyForm, ByteRanges)>,
    /// Once it is edited: its original text, and each stage's edits.
    history: Option<(String, Vec<Vec<TextEdit>>)>,
}

/// A section ends at this many segments, or once it has this many bytes.
const SECTION_SEGMENTS: i64 = 50;
const SECTION_BYTES: usize = 3500;

/// Cuts speech into sections, each small enough for one request to a model. Returns their segments' IDs.
pub fn divide(segments: &[Segment]) -> Vec<Range<i64>> {
    let mut sections: Vec<Range<i64>> = Vec::new();
    let mut bytes = 0;
    for (segment, id) in segments.iter().zip(1..) {
        match sections.last_mut() {
            Some(last) if id - last.start < SECTION_SEGMENTS && bytes < SECTION_BYTES => last.end = id + 1,
            _ => {
                sections.push(id..id + 1);
                bytes = 0;
            }
        }
        bytes += segment.text.len();
    }
    sections
}

/// Which characters a transcript's format and encoding can hold.
#[derive(Clone, Copy, Debug)]
pub struct Alphabet {
    encoding: Encoding,
    escape: Escape,
}

impl Alphabet {
    /// Why a replacement, or the `result` that it makes of a segment, cannot stand in this file.
    pub fn objection(&self, old: &str, new: &str, result: &str) -> Option<String> {
        let is_markup = |c: char| self.escape == Escape::SubRip && "<>{}".contains(c);
        let is_unfit = |c: &char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}') || is_markup(*c);
        if let Some(unfit) = new.chars().filter(is_unfit).find(|c| !old.contains(*c)) {
            return Some(format!("{unfit:?} would be taken for markup or a line break"));
        }
        if self.escape.has_cues() && result.contains("-->") {
            return Some("`-->` would be taken for a cue's times".to_owned());
        }
        (!self.encoding.holds(new)).then(|| format!("{} cannot hold these characters", self.encoding.name()))
    }
}

/// Read as plain text, these formats would have their styles and attributes corrected as if they were speech.
fn refuse_markup(extension: &str, body: &str) -> Result<()> {
    let format = if ["ass", "ssa"].contains(&extension)
        || regex!(r"^\[(?i:script info|v4\+? styles|events)\]").is_match(body)
    {
        "ASS or SSA"
    } else if ["ttml", "dfxp", "itt"].contains(&extension) || regex!(r"^<(?:\?xml|tt[\s:>])").is_match(body) {
        "TTML or other XML"
    } else {
        return Ok(());
    };
    bail!("it is {format}, which cannot be corrected; convert it to SRT or WebVTT")
}

impl Transcript {
    /// The format is told by the file's name, or else by how it begins.
    pub fn parse(name: &str, bytes: &[u8], encoding: Option<Encoding>) -> Result<Self> {
        Self::parse_as(Reading::Third, name, bytes, encoding)
    }

    pub fn parse_as(reading: Reading, name: &str, bytes: &[u8], encoding: Option<Encoding>) -> Result<Self> {
        let (encoding, raw) = Encoding::decode(bytes, encoding)?;
        let extension = name.rsplit('.').next().unwrap_or_default().to_lowercase();
        let body = raw.trim_start_matches('\u{feff}').trim_start();
        if reading >= Reading::Second {
            refuse_markup(&extension, body)?;
        }
        let escape = match extension.as_str() {
            _ if body.starts_with("WEBVTT") => Escape::WebVtt { curly_quotes: reading >= Reading::Third },
            "vtt" => bail!("line 1: a WebVTT file starts with `WEBVTT`"),
            "srt" => Escape::SubRip,
            _ if extension == "json" || body.starts_with("{\"") => Escape::Json { ascii: raw.is_ascii() },
            _ if cues::begins_with_cue(body, reading) => Escape::SubRip,
            _ if raw.contains('\0') => {
                bail!("it is not text; for UTF-16 without a byte-order mark, give --encoding")
            }
            _ => Escape::Plain,
        };
        let readable =
            if matches!(escape, Escape::Json { .. }) { json::without_nan(&raw) } else { raw.as_str().into() };
        let mut builder = Builder::new(&readable, escape, reading);
        match escape {
            Escape::Json { .. } => json::read(&mut builder)?,
            Escape::SubRip | Escape::WebVtt { .. } => cues::read(&mut builder)?,
            Escape::Plain => cues::read_plain(&mut builder),
        }
        let Builder { segments, stale_copies, language, .. } = builder;
        Ok(Self { raw, alphabet: Alphabet { encoding, escape }, reading, language, segments, stale_copies })
    }

    pub fn alphabet(&self) -> Alphabet {
        self.alphabet
    }

    pub fn encoding(&self) -> Encoding {
        self.alphabet.encoding
    }

    pub fn segment(&self, id: i64) -> Option<&Segment> {
        self.segments.get(usize::try_from(id).ok()?.checked_sub(1)?)
    }

    /// `edits` must be in order, and must not overlap.
    pub(super) fn edit(&mut self, id: i64, edits: Vec<TextEdit>) {
        let segment = &mut self.segments[id as usize - 1];
        let edited = spliced(&segment.text, &edits);
        let before = std::mem::replace(&mut segment.text, edited);
        segment.history.get_or_insert((before, Vec::new())).1.push(edits);
    }

    pub fn bytes(&self) -> Vec<u8> {
        let Alphabet { encoding, escape } = self.alphabet;
        encoding.encode(&splice::render(&self.raw, escape, self.reading, &self.segments))
    }
}
