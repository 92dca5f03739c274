//! Rewrites MkDocs' Markdown and MDX as CommonMark of the same length, so that one parser reads them all and
//! its offsets are those of the original.

use std::borrow::Cow;
use std::ops::Range;

use super::events::body_start;
use super::layout::{indent_of, span_of};
use super::{closes_fence, content, fence_opener};

/// The end of a tag is sought no further than this, so that a text of unclosed tags is still read quickly.
const LONGEST_TAG: usize = 4000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Markdown,
    Mdx,
    Rst,
}

#[derive(Default)]
pub struct Rewritten<'a> {
    pub source: Cow<'a, str>,
    /// The tags that were taken out, because the parser would have taken the text after them for HTML.
    pub tags: Vec<Range<usize>>,
    /// MDX's `import` and `export` statements.
    pub hidden: Vec<Range<usize>>,
    pub is_mdx: bool,
}

/// An element with the attribute `markdown`.
struct Container<'a> {
    name: &'a str,
    indent: usize,
    /// How many elements of its name are open.
    depth: usize,
}

#[derive(Default)]
struct Rewriter<'a> {
    text: &'a str,
    bytes: Vec<u8>,
    result: Rewritten<'a>,
    fence: Option<&'a str>,
    container: Option<Container<'a>>,
    /// The end of the last thing that was taken out, which may have had several lines.
    done: usize,
}

pub fn rewrite(text: &str, is_mdx: bool) -> Rewritten<'_> {
    let result = Rewritten { is_mdx, ..Rewritten::default() };
    let mut rewriter = Rewriter { text, bytes: text.into(), result, ..Rewriter::default() };
    let mut follows_blank = true;
    for line in text[body_start(text)..].lines() {
        let is_blank = line.trim().is_empty();
        if !is_blank && span_of(line, text).start >= rewriter.done {
            rewriter.rewrite_line(line, follows_blank);
        }
        follows_blank = is_blank;
    }
    // Only whole characters were replaced, so the bytes are still UTF-8.
    let source = String::from_utf8(rewriter.bytes).ok().filter(|source| source != text);
    Rewritten { source: source.map_or(text.into(), Cow::Owned), ..rewriter.result }
}

impl<'a> Rewriter<'a> {
    fn rewrite_line(&mut self, line: &'a str, follows_blank: bool) {
        let words = line.trim_start_matches([' ', '\t', '>']);
        let start = span_of(words, self.text).start;
        if self.fence.is_none() && !self.result.is_mdx {
            self.open_container(line);
        }
        let margin =
            if self.result.is_mdx { Some(0) } else { self.container.as_ref().map(|open| open.indent) };
        if let Some(margin) = margin {
            self.unindent(line, margin);
        }
        if let Some(opener) = self.fence {
            self.fence = Some(opener).filter(|opener| !closes_fence(words, opener));
            return;
        }
        self.fence = fence_opener(content(words));
        if !self.result.is_mdx {
            self.rewrite_marker(words, start);
        } else if follows_blank && (line.starts_with("import ") || line.starts_with("export ")) {
            let last = self.text[start..].lines().take_while(|line| !line.trim().is_empty()).last();
            let statement = start..span_of(last.unwrap_or(line), self.text).end;
            self.result.hidden.push(statement.clone());
            self.fill(statement, b' ');
        } else if words.starts_with("{/*") {
            match self.text[start..].find("*/}") {
                Some(length) => self.take_out(start, start + length + "*/}".len()),
                // Nothing after this is valid MDX.
                None => self.done = self.text.len(),
            }
        }
        if margin.is_some() {
            self.take_out_tags(start);
            self.close_container(line);
        }
    }

    /// Makes a list item of an admonition, a tab or a definition. Its indented body is then the item's text.
    fn rewrite_marker(&mut self, words: &str, start: usize) {
        let is_admonition = words.starts_with("!!!") || words.starts_with("???");
        let title = words.get(3..).unwrap_or_default().trim_start_matches(['+', '!']).trim_start();
        let is_tab = words.starts_with("===") && title.starts_with('"');
        let has_room = words.get(..5).is_some_and(str::is_ascii);
        if has_room && (is_tab || is_admonition && title.starts_with(|c: char| c.is_ascii_alphabetic())) {
            self.bytes[start..start + 5].copy_from_slice(b"-   x");
        } else if words.starts_with(": ") || words.starts_with(":\t") {
            self.bytes[start] = b'-';
        }
    }

    /// Moves a line's indentation beyond `margin` to the end of the line before, where it means nothing.
    fn unindent(&mut self, line: &str, margin: usize) {
        let start = span_of(line, self.text).start;
        let indent = indent_of(line);
        if indent > margin {
            let before = self.text[..start].strip_suffix('\n').unwrap_or(&self.text[..start]);
            let line_end = before.strip_suffix('\r').unwrap_or(before).len();
            let new_start = start + indent - margin;
            self.bytes[line_end..new_start].fill(b' ');
            self.bytes[new_start - 1] = b'\n';
        }
        // An item's later paragraphs have now left its list, and only an item numbered 1 can interrupt them.
        let digits = line[indent..].bytes().take_while(u8::is_ascii_digit).count();
        if digits > 0 && line[indent + digits..].starts_with(". ") {
            self.bytes[start + indent..][..digits].fill(b'0');
            self.bytes[start + indent + digits - 1] = b'1';
        }
    }

    fn open_container(&mut self, line: &'a str) {
        let start = span_of(line, self.text).start + indent_of(line);
        let Some(tag) = tag_at(&self.text[start..]).filter(|_| self.container.is_none()) else { return };
        let mut words = tag[1..tag.len() - 1].split_whitespace();
        let name = words.next().unwrap_or_default();
        if words.any(|word| word == "markdown" || word.starts_with("markdown=") && !word.contains('0')) {
            self.container = Some(Container { name, indent: indent_of(line), depth: 0 });
        }
    }

    fn close_container(&mut self, line: &str) {
        let Some(open) = &mut self.container else { return };
        open.depth += line.matches(&format!("<{}", open.name)).count();
        open.depth = open.depth.saturating_sub(line.matches(&format!("</{}", open.name)).count());
        self.container.take_if(|open| open.depth == 0);
    }

    /// Takes out the tags with which a line begins.
    fn take_out_tags(&mut self, start: usize) {
        let mut end = start;
        let mut next = start;
        while let Some(tag) = tag_at(&self.text[next..]) {
            end = next + tag.len();
            next = end + indent_of(&self.text[end..]);
        }
        if end > start {
            self.result.tags.push(start..end);
            self.take_out(start, end);
        }
    }

    /// Leaves blank lines in the place of some markup, or punctuation if a paragraph goes on after it.
    fn take_out(&mut self, start: usize, end: usize) {
        let is_alone = self.text[end..].lines().next().is_none_or(|rest| rest.trim().is_empty());
        self.fill(start..end, if is_alone { b' ' } else { b'.' });
    }

    fn fill(&mut self, span: Range<usize>, filler: u8) {
        self.done = span.end;
        self.bytes[span].fill(filler);
    }
}

/// The tag with which a text begins. In JSX, braces may hold a `>`.
pub fn tag_at(text: &str) -> Option<&str> {
    let name = text.strip_prefix('<')?.trim_start_matches('/');
    let after_name = name.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '.' || c == '-');
    // Neither an autolink nor a comment is a tag.
    if !name.starts_with(char::is_alphabetic) || after_name.starts_with([':', '@']) {
        return None;
    }
    let mut quote = None;
    let mut braces = 0_usize;
    for (index, byte) in text.bytes().enumerate().take(LONGEST_TAG) {
        match byte {
            _ if quote.is_some() => quote = quote.filter(|opener| *opener != byte),
            b'{' => braces += 1,
            b'}' => braces = braces.saturating_sub(1),
            b'"' | b'\'' if braces == 0 => quote = Some(byte),
            b'>' if braces == 0 => return Some(&text[..=index]),
            _ => {}
        }
    }
    None
}
