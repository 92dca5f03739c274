//! Reads the layout of reStructuredText.

use regex::regex;

use super::layout::{
    CodeBlock, Comment, Layout, Leaf, LeafKind, Link, Title, indent_of, span_of, without_margin,
};
use super::{after_marker, content};

/// The directives whose body is not running text, and those whose argument is a file.
const LITERAL: [&str; 7] =
    ["code", "code-block", "sourcecode", "parsed-literal", "raw", "toctree", "doctest"];
const LINKING: [&str; 4] = ["image", "figure", "include", "literalinclude"];
/// Sphinx's roles for the names of code.
const NAMING: [&str; 9] = ["func", "meth", "class", "attr", "data", "const", "exc", "obj", "envvar"];

pub fn read(text: &str) -> Layout {
    let lines: Vec<_> = text.trim_start_matches('\u{feff}').lines().collect();
    let mut reader = Reader { text, layout: Layout::default(), styles: Vec::new() };
    let mut rest = &lines[..];
    while let Some(line) = rest.first() {
        let taken = if is_blank(line) {
            1
        } else if let Some(markup) = explicit_markup(line) {
            reader.read_markup(markup, rest)
        } else {
            reader.read_heading(rest).unwrap_or_else(|| reader.read_paragraph(rest))
        };
        rest = &rest[taken..];
    }
    reader.layout
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty()
}

/// What follows the two dots of a comment, a directive, a target or a footnote.
fn explicit_markup(line: &str) -> Option<&str> {
    line.trim().strip_prefix("..").filter(|rest| rest.is_empty() || rest.starts_with(' ')).map(str::trim)
}

/// The first of some lines that are indented by more than `indent`, without the blank lines after them.
fn indented<'l, 'a>(lines: &'l [&'a str], indent: usize) -> &'l [&'a str] {
    let count = lines.iter().take_while(|line| is_blank(line) || indent_of(line) > indent).count();
    &lines[..lines[..count].iter().rposition(|line| !is_blank(line)).map_or(0, |last| last + 1)]
}

/// The character that a line repeats, if it can underline a title.
fn adornment(line: &str) -> Option<char> {
    let mark = line.chars().next().filter(char::is_ascii_punctuation)?;
    line.trim_end().chars().all(|c| c == mark).then_some(mark)
}

/// Each `read_` method that takes lines reads from the first, and gives the number that it has read.
struct Reader<'a> {
    text: &'a str,
    layout: Layout,
    /// A heading's level is the order in which its underline, with or without an overline, was first used.
    styles: Vec<(char, bool)>,
}

impl<'a> Reader<'a> {
    /// The text of some lines, of which there is at least one.
    fn join(&self, lines: &[&str]) -> &'a str {
        self.text[span_of(lines[0], self.text).start..span_of(lines[lines.len() - 1], self.text).end].trim()
    }

    fn read_markup(&mut self, markup: &str, lines: &[&str]) -> usize {
        let body = indented(&lines[1..], indent_of(lines[0]));
        let directive =
            markup.split_once("::").filter(|(name, _)| name.starts_with('|') || !name.trim().contains(' '));
        if let Some(target) = markup.strip_prefix('_') {
            match target.split_once(": ") {
                Some((_, address)) => self.add_link(address.trim()),
                None => self.layout.ids.push(target.trim_matches([':', '`']).to_owned()),
            }
            return 1;
        }
        if let Some((name, argument)) = directive {
            // A substitution has its own name before the directive's.
            let name = name.split_whitespace().last().unwrap_or_default();
            if LITERAL.contains(&name) {
                let options = body.iter().take_while(|line| line.trim_start().starts_with(':')).count();
                self.add_code(&lines[..=body.len()], &body[options..], argument.trim());
                return 1 + body.len();
            }
            if LINKING.contains(&name) {
                self.add_link(argument.trim());
            }
        } else if !markup.starts_with(['[', '|']) {
            // Two dots with a blank line after them only end what stands before.
            let is_empty = markup.is_empty() && body.first().is_none_or(|line| is_blank(line));
            let count = if is_empty { 1 } else { 1 + body.len() };
            let whole = self.join(&lines[..count]);
            let text = whole["..".len()..].trim().to_owned();
            self.layout.comments.push(Comment { span: span_of(whole, self.text), text });
            return count;
        }
        self.read_paragraph(lines)
    }

    fn read_heading(&mut self, lines: &[&str]) -> Option<usize> {
        /// An underline that is shorter than its title still counts from this length on.
        const CLEAR_UNDERLINE: usize = 4;
        let has_overline = adornment(lines[0]).is_some();
        let lines = lines.get(..2 + usize::from(has_overline))?;
        let [.., title, underline] = lines else { return None };
        let style = (adornment(underline)?, has_overline);
        let title = title.trim();
        if title.is_empty() || underline.trim_end().len() < title.chars().count().min(CLEAR_UNDERLINE) {
            return None;
        }
        if !self.styles.contains(&style) {
            self.styles.push(style);
        }
        let level = self.styles.iter().position(|known| *known == style)? + 1;
        let span = span_of(self.join(lines), self.text);
        let written = Some(span_of(title, self.text));
        self.layout.leaves.push(Leaf { span: span.clone(), kind: LeafKind::Heading });
        self.layout.titles.push(Title { level, span, written, shown: title.replace(['`', '*'], "") });
        self.read_inline(title);
        Some(lines.len())
    }

    fn read_paragraph(&mut self, lines: &[&str]) -> usize {
        let continues =
            |line: &&&str| !is_blank(line) && explicit_markup(line).is_none() && after_marker(line).is_none();
        let (own, rest) = lines.split_at(1 + lines[1..].iter().take_while(continues).count());
        let paragraph = self.join(own);
        if paragraph.starts_with(">>>") {
            self.add_code(own, own, "pycon");
            return own.len();
        }
        self.layout.leaves.push(Leaf { span: span_of(paragraph, self.text), kind: LeafKind::Text });
        self.read_inline(paragraph);
        let last = own[own.len() - 1];
        if !paragraph.ends_with("::") || explicit_markup(last).is_some() {
            return own.len();
        }
        let literal = indented(rest, last.len() - content(last).len());
        if !literal.is_empty() {
            self.add_code(literal, literal, "");
        }
        own.len() + literal.len()
    }

    fn read_inline(&mut self, words: &str) {
        let markup = regex!(r"(?s)``(.+?)``|\*\*([^*`]+)\*\*|(?::([A-Za-z0-9_:-]+):)?`([^`]+)`(_)?");
        for found in markup.captures_iter(words) {
            let group = |index: usize| found.get(index).map(|group| group.as_str());
            let span = |part: &str| span_of(part, self.text);
            self.layout.code_spans.extend(group(1).map(span));
            self.layout.strong_spans.extend(group(2).map(span));
            let Some(inside) = group(4) else { continue };
            let titled = inside.strip_suffix('>').and_then(|rest| rest.rsplit_once('<'));
            let role = group(3).and_then(|role| role.rsplit(':').next());
            if role == Some("download") || role.is_none() && group(5).is_some() {
                self.layout.labels.push(span(inside));
                if let Some(address) = titled.map(|(_, address)| address).or(role.and(Some(inside))) {
                    self.add_link(address);
                }
            } else if let None | Some("file" | "code" | "literal") = role {
                self.layout.code_spans.push(span(inside));
            } else {
                // Other roles name labels, pages and objects, and not files.
                self.layout.hidden.push(span(&found[0]));
                if role.is_some_and(|role| NAMING.contains(&role) || role == "option") {
                    self.layout.code_spans.push(span(inside));
                }
            }
        }
    }

    fn add_link(&mut self, address: &str) {
        // An address that ends in an underscore is the name of another target, and one with an `@` is for mail.
        let is_mail = address.contains('@') && !address.contains('/');
        if !address.is_empty()
            && !address.ends_with('_')
            && !is_mail
            && !address.contains(char::is_whitespace)
        {
            self.layout.links.push(Link::to(span_of(address, self.text)));
        }
    }

    fn add_code(&mut self, whole: &[&str], code: &[&str], language: &str) {
        let span = span_of(self.join(whole), self.text);
        let width = code.iter().filter(|line| !is_blank(line)).map(|line| indent_of(line)).min();
        let lines = code.iter().copied().skip_while(|line| is_blank(line));
        let content = without_margin(lines, width.unwrap_or(0), &[' ', '\t']);
        self.layout.fenced.add(span.clone());
        self.layout.leaves.push(Leaf { span: span.clone(), kind: LeafKind::Code });
        self.layout.code_blocks.push(CodeBlock { span, language: language.to_owned(), content });
    }
}
