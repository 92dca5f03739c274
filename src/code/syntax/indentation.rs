//! Reads a file that has no grammar: its tokens are its words, and its scopes are its indentation.

use super::fingerprint::Hash;
use super::{Outline, Token};

/// The marks that open and close a comment of many lines in the common languages.
const COMMENTS: [(&str, &str); 3] = [("/*", "*/"), ("<!--", "-->"), ("=begin", "=end")];

/// An indented line that starts with one of these goes on with the expression above it.
const OPERATORS: [&str; 3] = [".", "&&", "||"];

pub fn read(text: &str) -> Outline {
    let mut tokens = Vec::new();
    // The lines that the next may hang from: each one's indentation, and the place of what is below it.
    let mut parents = Vec::<(usize, Hash)>::new();
    let mut regions = Regions::default();
    let mut previous = "";
    for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
        let words = line.trim();
        let is_edge = !continues_expression(previous, line);
        previous = words;
        if words.is_empty() {
            continue;
        }
        let indentation = line.len() - line.trim_start().len();
        let depth = parents.partition_point(|(outer, _)| *outer < indentation);
        let sibling = parents.get(depth).map(|(_, below)| *below);
        let mut closed = parents.drain(depth..).count() as u32;
        if indentation == 0 && is_section(words) {
            regions.section = Hash::default();
        }
        let parent = parents.last().map(|(_, below)| *below).unwrap_or_default();
        let place = parent.then(regions.place().sealed());
        for (index, word) in words.split_whitespace().enumerate() {
            tokens.push(Token {
                line: number,
                text: Hash::of(word),
                closed: std::mem::take(&mut closed),
                opened: (index == 0).into(),
                is_edge: index == 0 && is_edge,
                place,
            });
        }
        let above = sibling.filter(|_| continues_head(words)).unwrap_or(parent);
        let below = words.split_whitespace().fold(above, Hash::with);
        if indentation == 0 && is_section(words) {
            regions.section = below;
        }
        regions.pass(words);
        parents.push((indentation, below));
    }
    Outline { tokens, ..Outline::default() }
}

fn continues_expression(previous: &str, line: &str) -> bool {
    let words = line.trim_start();
    let has_operator = words.len() < line.len() && OPERATORS.iter().any(|mark| words.starts_with(mark));
    // After one of these marks a dot begins something new, such as a field in Zig or a selector in CSS.
    previous.ends_with('\\')
        || (has_operator && !previous.is_empty() && !previous.ends_with([',', ';', '{', '}']))
}

/// Whether a line such as `{`, `) {` or `else` says what it opens only together with the line before it.
fn continues_head(line: &str) -> bool {
    line.starts_with(['{', '}', ')', ']']) || line.chars().all(char::is_alphabetic)
}

/// In INI files and their like, a `[section]` holds the lines after it. A comment may follow it.
fn is_section(line: &str) -> bool {
    let rest =
        line.strip_prefix('[').and_then(|line| line.rsplit_once(']')).map(|(_, rest)| rest.trim_start());
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with([';', '#']))
}

/// What holds lines without indenting them.
#[derive(Default)]
struct Regions {
    section: Hash,
    /// For each open `#if`, its condition together with those around it.
    conditions: Vec<Hash>,
    /// The mark that ends the open comment.
    comment: Option<&'static str>,
}

impl Regions {
    fn place(&self) -> Hash {
        self.section.then(self.condition().sealed()).with(self.comment.unwrap_or_default())
    }

    fn condition(&self) -> Hash {
        self.conditions.last().copied().unwrap_or_default()
    }

    /// Opens and closes what a line does.
    fn pass(&mut self, line: &str) {
        let opened = COMMENTS.iter().find(|(open, _)| line.starts_with(open)).map(|(_, close)| *close);
        self.comment = self.comment.or(opened).filter(|close| !line.contains(close));
        let condition = || line.split_whitespace().fold(self.condition(), Hash::with);
        match line.split([' ', '\t', '(']).next() {
            Some("#if" | "#ifdef" | "#ifndef") => self.conditions.push(condition()),
            Some("#elif" | "#else") if !self.conditions.is_empty() => {
                let branch = condition();
                self.conditions.pop();
                self.conditions.push(branch);
            }
            Some("#endif") => {
                self.conditions.pop();
            }
            _ => {}
        }
    }
}
