//! Bytes to text and back, with nothing lost on the way.

use anyhow::{Context, Result, ensure};
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(&'static encoding_rs::Encoding);

impl std::str::FromStr for Encoding {
    type Err = anyhow::Error;

    fn from_str(label: &str) -> Result<Self> {
        let known = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        let unknown = || format!("`{label}` is no encoding; try windows-1252, gbk or shift_jis");
        known.map(Self).with_context(unknown)
    }
}

impl Encoding {
    pub fn name(self) -> &'static str {
        self.0.name()
    }

    /// A byte-order mark outweighs what was `given`, and stays a part of the text.
    pub fn decode(bytes: &[u8], given: Option<Self>) -> Result<(Self, String)> {
        let marked = encoding_rs::Encoding::for_bom(bytes).map(|(encoding, _)| Self(encoding));
        let encoding = marked.or(given).unwrap_or(Self(UTF_8));
        let (text, is_malformed) = encoding.0.decode_without_bom_handling(bytes);
        let line = || text.split('\u{fffd}').next().unwrap_or_default().matches('\n').count() + 1;
        let name = encoding.name();
        ensure!(!is_malformed, "line {}: this is not {name}; name its encoding with --encoding", line());
        let is_lossless = encoding.encode(&text) == bytes;
        ensure!(is_lossless, "it could not be written back unchanged as {name}; convert it to UTF-8");
        Ok((encoding, text.into_owned()))
    }

    pub(super) fn encode(self, text: &str) -> Vec<u8> {
        // The Encoding Standard has no encoder for UTF-16.
        match self.0 {
            encoding if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            encoding if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            other => other.encode(text).0.into_owned(),
        }
    }

    pub(super) fn holds(self, text: &str) -> bool {
        !self.0.encode(text).2
    }
}
