//! Reads a parse into an outline, by its language's table.

use std::ops::Range;

use tree_sitter::{Node, Parser};

use super::fingerprint::Hash;
use super::languages::Language;
use super::{Aside, Definition, Outline, StringLiteral, Token};
use crate::code::LineRange;

/// Only generated code nests deeper. It is read as text, so that it cannot overflow the stack.
const DEEPEST: usize = 400;

pub fn read(language: &'static Language, text: &str) -> Option<Outline> {
    let mut parser = Parser::new();
    parser.set_language(&(language.grammar)()).ok()?;
    let tree = parser.parse(text, None)?;
    let line_ends = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let mut reader = Reader {
        language,
        text,
        line_ends,
        outline: Outline::default(),
        next: Joint::default(),
        end: 0,
        names: Vec::new(),
    };
    reader.read(tree.root_node(), Around::default())?;
    Some(reader.outline)
}

struct Reader<'t> {
    language: &'static Language,
    text: &'t str,
    line_ends: Vec<usize>,
    outline: Outline,
    next: Joint,
    /// Where the last token ends.
    end: usize,
    /// The names of the definitions that are open.
    names: Vec<String>,
}

/// What is known of the gap before the next token. The innermost node around the gap settles it.
#[derive(Default)]
struct Joint {
    closed: u32,
    is_edge: bool,
    place: Hash,
}

/// What a node inherits.
#[derive(Clone, Copy, Default)]
struct Around {
    place: Hash,
    parent: &'static str,
    depth: usize,
    is_local: bool,
    /// Whether it is an element of a list, or all there is of one.
    is_element: bool,
    /// Where its first attribute starts.
    start: Option<usize>,
}

/// What a node's parent needs to know of it.
#[derive(Clone, Copy, Default)]
struct Summary {
    /// Whether it is a list of statements or members.
    is_body: bool,
    /// If it is a branch such as `elif x:`, its guard. Its body is no part of the place of later branches.
    guard: Option<Hash>,
}

/// The node whose children are being read.
struct Parent<'n> {
    node: Node<'n>,
    children: Vec<Node<'n>>,
    around: Around,
    is_scope: bool,
    is_block: bool,
    is_bracketed: bool,
    is_wrapper: bool,
    /// The place of its next child.
    place: Hash,
    /// Whether its body has begun, after which only keywords such as `else` change the place.
    is_past_head: bool,
}

impl<'t> Reader<'t> {
    /// `None` if it nests too deeply.
    fn read(&mut self, node: Node<'_>, around: Around) -> Option<Summary> {
        if self.language.strings.contains(&node.kind()) && node.is_named() {
            self.read_string(node.byte_range(), around.place);
            return Some(Summary::default());
        }
        if node.child_count() == 0 {
            self.read_words(node.byte_range(), around.place);
            return Some(Summary::default());
        }
        (around.depth < DEEPEST).then_some(())?;
        let mut parent = self.enter(node, around);
        let is_definition = self.define(&mut parent);
        let first = self.outline.tokens.len();
        let (branches, has_body) = self.read_children(&mut parent)?;
        if is_definition {
            self.names.pop();
        }
        // A node with one child adds no structure, so that a wrapper or an annotation may come and go.
        let is_list = (parent.is_block || parent.is_bracketed) && !parent.is_wrapper;
        if let Some(first) = self.outline.tokens.get_mut(first).filter(|_| branches > 1 || is_list) {
            first.opened += 1;
            self.next.closed += 1;
        }
        let has_braces = parent.is_bracketed && parent.children[0].kind() == "{";
        Some(Summary {
            is_body: (parent.is_block && !parent.is_scope) || (has_braces && !parent.is_wrapper),
            guard: (parent.is_scope && has_body).then_some(parent.place),
        })
    }

    fn enter<'n>(&self, node: Node<'n>, around: Around) -> Parent<'n> {
        let language = self.language;
        let kind = node.kind();
        let children: Vec<_> = node.children(&mut node.walk()).collect();
        let elements = children.iter().filter(|child| child.is_named() && !child.is_extra()).count();
        let wraps =
            |&(wrapper, parent): &(&str, &str)| wrapper == kind && (parent == "*" || parent == around.parent);
        Parent {
            is_scope: language.scopes.contains(&kind),
            is_block: around.depth == 0 || node.is_error() || language.blocks.contains(&kind),
            is_bracketed: is_opening(children[0].kind()) && is_closing(children[children.len() - 1].kind()),
            is_wrapper: elements == 1 && language.wrappers.iter().any(wraps),
            place: around.place,
            is_past_head: false,
            node,
            children,
            around,
        }
    }

    /// If a node is a definition, makes its name a part of the place of all that it holds.
    fn define(&mut self, parent: &mut Parent<'_>) -> bool {
        let node = parent.node;
        let Some((kind, field)) = self.language.definitions.iter().find(|(kind, _)| *kind == node.kind())
        else {
            return false;
        };
        let name = if field.is_empty() { node.named_child(0) } else { node.child_by_field_name(field) };
        // `struct stat *buffer` only uses the type.
        let is_use = kind.ends_with("_specifier") && node.child_by_field_name("body").is_none();
        let Some(name) = name.filter(|_| !is_use) else { return false };
        let is_key = self.language.is_data || self.language.strings.contains(&name.kind());
        let name = self.name_in(name, field);
        // A pattern such as `{ first, second }` has layout of its own.
        let is_layout =
            |character: char| !is_key && (character.is_whitespace() || ",()\"'".contains(character));
        let receiver = node
            .child_by_field_name("receiver")
            .and_then(|receiver| receiver.named_child(0)?.child_by_field_name("type"));
        let receiver = receiver.map(|receiver| self.name_in(receiver, "type").trim_start_matches('*'));
        parent.place = parent.place.with(receiver.unwrap_or_default()).with(&name.replace(is_layout, ""));
        if !parent.around.is_local {
            let span = parent.around.start.unwrap_or(node.start_byte())
                ..node.start_byte() + self.text[node.byte_range()].trim_end().len();
            let parents = self.names.iter().cloned().chain(receiver.map(str::to_owned)).collect();
            self.outline.definitions.push(Definition {
                name: name.to_owned(),
                parents,
                kind,
                lines: self.lines_of(&span),
                span,
            });
        }
        self.names.push(name.to_owned());
        true
    }

    /// C wraps a name in declarators, and Rust a type in its generic arguments.
    fn name_in(&self, node: Node<'_>, field: &str) -> &'t str {
        let innermost = std::iter::successors(Some(node), |node| {
            node.child_by_field_name(field).filter(|_| !field.is_empty())
        })
        .last();
        self.text[innermost.unwrap_or(node).byte_range()].trim_matches(['"', '\''])
    }

    /// Returns how many children gave tokens, and whether one of them was a body.
    fn read_children(&mut self, parent: &mut Parent<'_>) -> Option<(usize, bool)> {
        let is_list = (parent.is_block || parent.is_bracketed) && !parent.is_wrapper;
        let mut branches = 0;
        let mut has_body = false;
        let mut follows_body = false;
        let mut attributes = None::<(usize, Hash)>;
        let mut at = parent.node.start_byte();
        for index in 0..parent.children.len() {
            let child = parent.children[index];
            // Some grammars have no node for a part of a token.
            self.read_words(at..child.start_byte(), parent.place);
            at = child.end_byte();
            if self.skips(parent, index) {
                continue;
            }
            let starts_line = self.text[self.end.min(child.start_byte())..child.start_byte()].contains('\n');
            parent.is_past_head |= parent.is_block && branches > 0 && starts_line;
            let place = attributes.map_or(parent.place, |(_, place)| place);
            if branches > 0 {
                let is_apart = starts_line || parent.separates(index);
                let is_block = self.language.blocks.contains(&child.kind())
                    && !self.language.scopes.contains(&child.kind());
                let is_listed = is_list && is_apart && (parent.is_past_head || !parent.is_scope);
                self.next.is_edge = is_listed || is_block || (follows_body && starts_line);
                self.next.place = place;
            }
            let first = self.outline.tokens.len();
            let strings = self.outline.strings.len();
            let summary =
                self.read(child, self.around(parent, index, place, attributes.map(|(start, _)| start)))?;
            if self.outline.tokens.len() == first {
                continue;
            }
            branches += 1;
            has_body |= summary.is_body;
            follows_body = summary.is_body || summary.guard.is_some();
            self.name_callee(parent, index, strings);
            attributes = self.language.attributes.contains(&child.kind()).then(|| {
                // An attribute that leaves code out of some builds is a guard.
                let is_guard = self.text[child.byte_range()].starts_with("#[cfg(");
                (
                    attributes.map_or(child.start_byte(), |(start, _)| start),
                    if is_guard { self.extended(place, first) } else { place },
                )
            });
            parent.place = self.place_after(parent, index, first, summary);
            parent.is_past_head |= summary.is_body || (parent.is_block && child.kind() == ":");
        }
        self.read_words(at..parent.node.end_byte(), parent.place);
        Some((branches, has_body))
    }

    fn around(&self, parent: &Parent<'_>, index: usize, place: Hash, start: Option<usize>) -> Around {
        let kind = parent.node.kind();
        let is_only = parent.node.named_child_count() == 1;
        let mut place = place;
        // The arguments of one function are not those of another.
        let is_call = parent.children[index].child(0).is_some_and(|first| first.kind() == "(") && index > 0;
        if let Some(callee) = self
            .outline
            .tokens
            .last()
            .filter(|_| is_call && parent.children[index].kind().contains("argument"))
        {
            place = place.then(callee.text.sealed());
        }
        Around {
            place,
            parent: if parent.is_wrapper { parent.around.parent } else { kind },
            depth: parent.around.depth + 1,
            is_local: parent.around.is_local || self.language.functions.contains(&kind),
            is_element: parent.is_sequence() || (parent.around.is_element && is_only),
            start: start.or(parent.around.start.filter(|_| is_only)),
        }
    }

    /// The place of a parent's later children, once one that began with the token `first` has been read.
    fn place_after(&self, parent: &Parent<'_>, index: usize, first: usize, summary: Summary) -> Hash {
        let child = parent.children[index];
        if parent.is_scope {
            return match summary.guard {
                Some(guard) if !parent.is_block => guard,
                _ if summary.is_body || (parent.is_past_head && (child.is_named() || parent.is_block)) => {
                    parent.place
                }
                _ => self.extended(parent.place, first),
            };
        }
        // Records in a list are told apart by their first member, and so are calls by their first
        // string: the name of an option, a route or a test.
        let is_first = || {
            child.is_named()
                && parent.children[..index].iter().rev().all(|earlier| earlier.kind() != child.kind())
        };
        let is_record = self.language.records.contains(&parent.node.kind())
            && (parent.around.is_element || parent.children[0].kind() == "[[");
        let is_label =
            parent.node.kind().contains("argument") && self.language.strings.contains(&child.kind());
        if (is_record || is_label) && is_first() { self.extended(parent.place, first) } else { parent.place }
    }

    /// A place, followed by the tokens from `first` on.
    fn extended(&self, place: Hash, first: usize) -> Hash {
        self.outline.tokens[first..].iter().fold(place, |place, token| place.then(token.text.sealed()))
    }

    /// Tells the strings that stand directly in a child's brackets what stands before those.
    fn name_callee(&mut self, parent: &Parent<'_>, index: usize, first: usize) {
        let child = parent.children[index];
        if first == self.outline.strings.len()
            || index == 0
            || child.child(0).is_none_or(|bracket| !is_opening(bracket.kind()))
        {
            return;
        }
        let callee = parent.node.start_byte()..parent.children[index - 1].end_byte();
        for string in &mut self.outline.strings[first..] {
            // An inner bracket has had its turn, and a body's strings are no arguments.
            if string.callee.is_none() && self.text.as_bytes()[child.start_byte()] != b'{' {
                string.callee = Some(callee.clone());
            }
        }
    }

    /// Whether a child gives no token. If it is a comment or an annotation, it is kept as an aside.
    fn skips(&mut self, parent: &Parent<'_>, index: usize) -> bool {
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
        (kind == "," && is_implied())
            || (parent.is_wrapper && (is_opening(kind) || is_closing(kind)))
            || is_annotated(Some(kind), kind_at(Some(index + 1)))
            || language.optional.iter().any(is_optional)
    }

    fn read_aside(&mut self, span: Range<usize>, place: Hash) {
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

    fn read_words(&mut self, span: Range<usize>, place: Hash) {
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
    fn read_string(&mut self, span: Range<usize>, place: Hash) {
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
        let prefix = Hash::of(&prefix.to_lowercase().replace('u', ""));
        // A YAML block is indented as its key is, which is layout. The steps between its lines are not.
        let margin = content
            .lines()
            .nth(1)
            .filter(|_| text.starts_with(['|', '>']))
            .map_or(0, |line| line.len() - line.trim_start().len());
        for (index, line) in content.split('\n').enumerate() {
            let words = line.trim_end_matches('\r');
            let words = words.get(margin..).filter(|_| index > 0).unwrap_or(words);
            if index > 0 {
                self.next.is_edge = true;
                self.next.place = place;
            }
            self.push(line, prefix.with(&words.replace("\\'", "'").replace("\\\"", "\"")));
        }
    }

    /// `written` is a part of the text.
    fn push(&mut self, written: &str, text: Hash) {
        let start = written.as_ptr().addr() - self.text.as_ptr().addr();
        self.end = start + written.len();
        let Joint { closed, is_edge, place } = std::mem::take(&mut self.next);
        let line = self.line_at(start);
        self.outline.tokens.push(Token { line, text, closed, opened: 0, is_edge, place });
    }

    fn line_at(&self, byte: usize) -> usize {
        self.line_ends.partition_point(|&end| end < byte) + 1
    }

    fn lines_of(&self, span: &Range<usize>) -> LineRange {
        LineRange::new(self.line_at(span.start), self.line_at(span.end.saturating_sub(1).max(span.start)))
    }
}

impl Parent<'_> {
    /// Whether punctuation sets a child apart from the one before it.
    fn separates(&self, index: usize) -> bool {
        let before = self.children[..index].iter().rfind(|earlier| !earlier.is_extra());
        let child = self.children[index];
        let follows_mark =
            |before: &Node<'_>| is_opening(before.kind()) || matches!(before.kind(), "," | ";" | ":");
        let follows_element =
            |before: &Node<'_>| before.is_named() && child.is_named() && !self.is_token_tree();
        is_closing(child.kind())
            || before.is_some_and(|before| follows_mark(before) || follows_element(before))
    }

    fn is_token_tree(&self) -> bool {
        self.node.kind() == "token_tree"
    }

    fn is_sequence(&self) -> bool {
        self.children[0].kind() == "[" || self.node.kind() == "block_sequence"
    }
}

fn is_opening(kind: &str) -> bool {
    matches!(kind, "(" | "[" | "{")
}

fn is_closing(kind: &str) -> bool {
    matches!(kind, ")" | "]" | "}")
}
