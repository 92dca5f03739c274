//! A piece of speech, and where its text lies in the file.

use std::ops::Range;

use crate::artifact::transcript::rules::edit::TextEdit;

/// The bytes of one copy of a segment's text, without the tags and labels between them.
pub type ByteRanges = Vec<Range<usize>>;

/// How a copy spells the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// As it is, apart from whitespace.
    Exact,
    /// With other punctuation or capitals, as some lists of words have it.
    Bare,
    /// Bare, and all in lower case.
    Lower,
}

impl Form {
    /// Whether a copy must have this character.
    pub fn needs(self, c: char) -> bool {
        if self == Self::Exact { !c.is_whitespace() } else { c.is_alphanumeric() }
    }

    pub fn equates(self, a: char, b: char) -> bool {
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
    pub(super) copies: Vec<(Form, ByteRanges)>,
    /// Once it is edited: its original text, and each stage's edits.
    pub(super) history: Option<(String, Vec<Vec<TextEdit>>)>,
}
