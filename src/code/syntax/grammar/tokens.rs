//! Turns the leaves of a parse into tokens and asides, and leaves out what formatters change.

use std::ops::Range;

use tree_sitter::Node;

use super::{Joint, Parent, Reader, is_closing, is_opening};
use crate::code::LineRange;
use crate::code::syntax::fingerprint::Hash;
use crate::code::syntax::{Aside, StringLiteral, Token};

impl Reader<'_> {
    /// Whether a child gives no token. If it is a comment or an annotation, it is kept as an aside.
    pub(super) fn skips(&mut self, parent: &Parent<'_>, index: usize) -> bool {
        let language = self.language;
        let child = parent.children[index];
        let kind = child.kind();
        let kind_at = |index: Option<usize>| parent.children.get(index?).map(Node::kind);
        let is_annotated = |mark, annotation| {
            matches!(mark, Some(":" | "->"))
                && language.annotations.iter().any(|own| Some(*own) == annotation)
        };
        let is_lone_string = |node: Node<'_>| {
            language.strings.contains(&node.kind()) && !self.text[node.byte_range()].starts_with(['f', 'F'])
        };
        let statement = if kind == "expression_statement" && child.child_count() == 1 {
            child.child(0)
        } else {
            Some(child)
        };
        let is_docstring =
            language.has_docstrings && parent.is_block && statement.is_some_and(is_lone_string);
        if kind.ends_with("comment")
            || is_docstring
            || is_annotated(kind_at(index.checked_sub(1)), Some(kind))
        {
            self.read_aside(child.byte_range(), parent.place);
            return true;
        }
        if child.is_named() {
            return kind == "line_continuation";
        }
        let is_in_loop_head = parent.node.kind() == "for_statement" || parent.node.kind() == "for_clause";
        let is_optional = |&(mark, beside): &(&str, &str)| {
            mark == kind
                && (beside == parent.node.kind()
                    || Some(beside) == kind_at(index.checked_sub(1))
                    || (beside == "*" && !is_in_loop_head))
        };
        let next = || parent.children[index + 1..].iter().find(|next| !next.is_extra());
        // A list's elements are nodes, so its commas say nothing. A macro's arguments are only tokens.
        let is_implied = || {
            (parent.is_bracketed && !parent.is_token_tree())
                || next().is_some_and(|next| is_closing(next.kind()) || next.kind() == ">")
        };
        let is_hole = matches!(kind_at(index.checked_sub(1)), Some("," | "["));
        (kind == "," && !is_hole && is_implied())
            || (parent.is_wrapper && (is_opening(kind) || is_closing(kind)))
            || is_annotated(Some(kind), kind_at(Some(index + 1)))
            || language.optional.iter().any(is_optional)
    }

    pub(super) fn read_aside(&mut self, span: Range<usize>, place: Hash) {
        let text = self.text[span.clone()].trim_end();
        let span = span.start..span.start + text.len();
        let lines = self.lines_of(&span);
        let next = self.outline.tokens.len();
        let mut aside = Aside { span, lines, words: Hash::default(), next, place };
        // Lines of comment in a row are one comment. One that ends a line of code stands alone.
        let own_line =
            |aside: &Aside| self.outline.tokens.last().is_none_or(|token| token.line < aside.lines.first);
        let continues = |earlier: &mut Aside| {
            earlier.next == next && earlier.lines.last + 1 >= lines.first && own_line(earlier)
        };
        let mut asides = std::mem::take(&mut self.outline.asides);
        if let Some(earlier) = asides.pop_if(continues) {
            aside = Aside {
                span: earlier.span.start..aside.span.end,
                lines: LineRange::new(earlier.lines.first, lines.last),
                ..earlier
            };
        }
        // Its marks and its wrapping are layout.
        let words = text
            .split_whitespace()
            .map(|word| word.trim_matches(['#', '/', '*', '!', '"', '\'']))
            .filter(|word| !word.is_empty());
        aside.words = words.fold(aside.words, Hash::with);
        asides.push(aside);
        self.outline.asides = asides;
    }

    pub(super) fn read_words(&mut self, span: Range<usize>, place: Hash) {
        let Some(text) = self.text.get(span) else { return };
        for word in text
            .split(|character: char| character.is_whitespace() || character == '\u{feff}')
            .filter(|word| !word.is_empty())
        {
            self.push(word, Hash::of(word));
            self.next.place = place;
        }
    }

    /// Each line of a string is a token, so that a range may lie inside a long one.
    pub(super) fn read_string(&mut self, span: Range<usize>, place: Hash) {
        self.outline.strings.push(StringLiteral { span: span.clone(), callee: None });
        let text = self.text[span].trim_end();
        let is_mark = |character| character == '"' || character == '\'';
        let (prefix, quoted) =
            text.split_at(text.find(|character: char| !character.is_ascii_alphabetic()).unwrap_or_default());
        let mark = quoted.chars().next().filter(|&character| is_mark(character));
        let marks = mark.map_or(0, |mark| {
            if quoted.len() >= 6 && quoted.chars().take(3).all(|next| next == mark) { 3 } else { 1 }
        });
        let content = quoted.get(marks..quoted.len().saturating_sub(marks)).unwrap_or(quoted);
        let prefix = prefix.to_lowercase().replace('u', "");
        // In a raw string a backslash is itself, so other quotation marks would give it another meaning.
        let is_raw = prefix.contains('r') || (self.language.is_data && mark == Some('\''));
        let prefix = Hash::of(&prefix);
        // A YAML block is indented as its key is, which is layout. The steps between its lines are not.
        let margin = content
            .lines()
            .nth(1)
            .filter(|_| text.starts_with(['|', '>']))
            .map_or(0, |line| line.len() - line.trim_start().len());
        // A long string may be a script, whose lines hang from those with less indentation.
        let mut parents = Vec::<(usize, Hash)>::new();
        for (index, line) in content.split('\n').enumerate() {
            let words = line.trim_end_matches('\r');
            let words = words.get(margin..).filter(|_| index > 0).unwrap_or(words);
            if index > 0 {
                self.next.is_edge = true;
                self.next.place = place;
            }
            if index > 0 && !words.trim().is_empty() {
                let indentation = words.len() - words.trim_start().len();
                parents.truncate(parents.partition_point(|(outer, _)| *outer < indentation));
                self.next.place = parents.last().map_or(place, |(_, below)| *below);
                parents.push((indentation, self.next.place.with(words.trim())));
            }
            let escaped = if is_raw {
                words.replace('\\', "\\\\")
            } else {
                words.replace("\\'", "'").replace("\\\"", "\"")
            };
            self.push(line, prefix.with(&escaped));
        }
    }

    /// `written` is a part of the text.
    pub(super) fn push(&mut self, written: &str, text: Hash) {
        let start = written.as_ptr().addr() - self.text.as_ptr().addr();
        self.end = start + written.len();
        let Joint { closed, is_edge, place } = std::mem::take(&mut self.next);
        let line = self.line_at(start);
        self.outline.tokens.push(Token { line, text, closed, opened: 0, is_edge, place });
    }

    pub(super) fn line_at(&self, byte: usize) -> usize {
        self.line_ends.partition_point(|&end| end < byte) + 1
    }

    pub(super) fn lines_of(&self, span: &Range<usize>) -> LineRange {
        LineRange::new(self.line_at(span.start), self.line_at(span.end.saturating_sub(1).max(span.start)))
    }
}
