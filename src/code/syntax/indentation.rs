//! Reads a file that has no grammar: its tokens are its words, and its scopes are its indentation.

use super::fingerprint::Hash;
use super::{Outline, Token};

pub fn read(text: &str) -> Outline {
    let mut tokens = Vec::new();
    // The lines that the next may hang from: each one's indentation, and the place of what is below it.
    let mut parents = Vec::<(usize, Hash)>::new();
    let mut section = Hash::default();
    for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
        let words = line.trim();
        if words.is_empty() {
            continue;
        }
        let indentation = line.len() - line.trim_start().len();
        let depth = parents.partition_point(|(outer, _)| *outer < indentation);
        let mut closed = parents.drain(depth..).count() as u32;
        // In INI files and their like, a `[section]` holds the lines after it with no indentation.
        let is_section = indentation == 0 && words.starts_with('[') && words.ends_with(']');
        let place =
            parents.last().map_or(if is_section { Hash::default() } else { section }, |(_, place)| *place);
        let mut below = place;
        for (index, word) in words.split_whitespace().enumerate() {
            let text = Hash::of(word);
            let is_edge = index == 0;
            tokens.push(Token {
                line: number,
                text,
                closed: std::mem::take(&mut closed),
                opened: is_edge.into(),
                is_edge,
                place,
            });
            below = below.with(word);
        }
        if is_section {
            section = below;
        }
        parents.push((indentation, below));
    }
    Outline { tokens, ..Outline::default() }
}
