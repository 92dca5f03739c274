//! A reference together with the words around it.

use regex::regex;

use super::scan::Reference;
use crate::page::Line;

/// A reference, with the path and text of its document and its place there.
pub struct Usage<'c> {
    pub reference: &'c Reference<'c>,
    pub document: &'c str,
    pub text: &'c str,
    pub line: Line<'c>,
    pub column: usize,
}

impl Usage<'_> {
    /// The text before and after the reference on its line, as far as a sentence may reach.
    pub fn around(&self) -> (&str, &str) {
        const REACH: usize = 1000;
        let (line, end) = (self.line.text, self.column + self.reference.span.len());
        let first = (self.column.saturating_sub(REACH)..).find(|&at| line.is_char_boundary(at));
        let last = (end..=line.len().min(end + REACH)).rfind(|&at| line.is_char_boundary(at));
        (&line[first.unwrap_or(0)..self.column], &line[end..last.unwrap_or(end)])
    }

    /// The identifier that is backticked right beside the reference, which its lines should hold.
    pub fn subject(&self) -> Option<&str> {
        let preceding = regex!(r"`(?:\w+(?:::|\.))*(\w{4,})(?:\(\))?`[ (\[,]*(?:(?:in|at) )?[`\[]*$");
        let following = regex!(r"^[`\])]*[ (—:-]*`(?:\w+::)*(\w{4,})(?:\(\))?`");
        let (before, after) = self.around();
        Some(preceding.captures(before).or_else(|| following.captures(after))?.get(1)?.as_str())
    }
}
