//! Reads the layout of a Markdown text from the parser's events.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Tag, TagEnd};

use super::dialect::Rewritten;
use super::layout::{CodeBlock, Comment, Layout, Leaf, LeafKind, Link, Title, span_of, without_margin};
use super::{events, html};

/// The layout of `text`. The parser is given `rewritten`, whose offsets are the same.
pub fn read(text: &str, rewritten: Rewritten<'_>) -> Layout {
    let Rewritten { source, tags, hidden, is_mdx } = rewritten;
    let layout = Layout { hidden, ..Layout::default() };
    let mut reader = Reader { text, source: &source, layout, html: tags, ..Reader::default() };
    let events = events(&source);
    for (span, destination) in events.definitions() {
        reader.read_definition(span, destination);
    }
    for (event, span) in events {
        reader.cut(&event, &span);
        reader.read_title(&event, &span);
        reader.read_inline(&event, &span);
        reader.read_block(event, span);
    }
    let Reader { mut layout, html, .. } = reader;
    html::read(text, html, &mut layout);
    if is_mdx {
        read_mdx_comments(text, &mut layout);
    }
    layout
}

#[derive(Default)]
struct Reader<'a> {
    text: &'a str,
    source: &'a str,
    layout: Layout,
    html: Vec<Range<usize>>,
    /// Whether the last leaf is text that the next inline event continues.
    is_in_text: bool,
    /// The start of a dialect's marker, such as `!!!`, which belongs to the text that follows it.
    marker: Option<usize>,
    title: Option<Title>,
    /// The links and images that have started and not ended, and how many of them are images.
    open_links: Vec<LinkType>,
    open_images: usize,
    /// How far the events so far have read.
    read_to: usize,
}

impl Reader<'_> {
    /// Cuts the text into leaves.
    fn cut(&mut self, event: &Event<'_>, span: &Range<usize>) {
        let last = self.layout.leaves.last_mut();
        let is_in_leaf =
            last.as_ref().is_some_and(|leaf| leaf.kind != LeafKind::Text && span.start < leaf.span.end);
        if is_in_leaf || self.layout.front_matter.as_ref().is_some_and(|head| span.start < head.end) {
            return;
        }
        let kind = match event {
            Event::Start(Tag::Heading { .. }) => LeafKind::Heading,
            Event::Start(Tag::TableHead) => LeafKind::TableHead,
            Event::Start(Tag::TableRow) => LeafKind::TableRow,
            Event::Start(Tag::CodeBlock(_)) => LeafKind::Code,
            Event::Start(Tag::HtmlBlock) => LeafKind::Html,
            Event::Start(Tag::Item) => {
                let start = span_of(self.source[span.clone()].trim_start(), self.source).start;
                self.marker = self.text[start..].starts_with(['!', '?', '=', ':']).then_some(start);
                self.is_in_text = false;
                return;
            }
            Event::Start(Tag::Paragraph | Tag::List(_) | Tag::Table(_) | Tag::BlockQuote(_))
            | Event::Start(Tag::FootnoteDefinition(_) | Tag::MetadataBlock(_))
            | Event::End(TagEnd::Paragraph | TagEnd::Item)
            | Event::Rule => {
                self.is_in_text = false;
                return;
            }
            Event::End(_) => return,
            // The rest is inline. A tight list item has no paragraph around it, so runs of these are taken.
            _ => LeafKind::Text,
        };
        let marker = self.marker.take().filter(|_| kind == LeafKind::Text);
        match last.filter(|_| self.is_in_text && kind == LeafKind::Text) {
            Some(leaf) => leaf.span.end = leaf.span.end.max(span.end),
            None => {
                // Indentation that a dialect has hidden from the parser is no part of the line before.
                let end = span.start + self.text[span.clone()].trim_end().len();
                let end = if kind == LeafKind::Html || kind == LeafKind::Code { span.end } else { end };
                self.layout.leaves.push(Leaf { span: marker.unwrap_or(span.start)..end, kind });
            }
        }
        self.is_in_text = kind == LeafKind::Text;
    }

    fn read_title(&mut self, event: &Event<'_>, span: &Range<usize>) {
        if let Event::Start(Tag::Heading { level, .. }) = event {
            let whole = self.text[span.clone()].trim_end();
            let written = match whole.rsplit_once('\n') {
                Some((above_underline, _)) => above_underline.trim(),
                None => without_hashes(whole),
            };
            let written = Some(span_of(written, self.text));
            let span = span_of(whole, self.text);
            self.title = Some(Title { level: *level as usize, span, written, shown: String::new() });
        }
        let Some(title) = &mut self.title else { return };
        match event {
            Event::Text(words) | Event::Code(words) if self.open_images == 0 => title.shown += words,
            Event::SoftBreak | Event::HardBreak => title.shown.push('\n'),
            Event::End(TagEnd::Heading(_)) => self.layout.titles.extend(self.title.take()),
            _ => {}
        }
    }

    fn read_inline(&mut self, event: &Event<'_>, span: &Range<usize>) {
        match event {
            Event::Start(Tag::Link { link_type, .. }) => self.open_links.push(*link_type),
            Event::Start(Tag::Image { link_type, .. }) => {
                self.open_links.push(*link_type);
                self.open_images += 1;
            }
            Event::End(TagEnd::Link) => self.read_link(span.clone(), "["),
            Event::End(TagEnd::Image) => {
                self.open_images -= 1;
                self.read_link(span.clone(), "![");
            }
            Event::Code(_) => {
                let content = self.text[span.clone()].trim_matches('`').trim();
                self.layout.code_spans.push(span_of(content, self.text));
            }
            Event::Start(Tag::Strong) => self.layout.strong_spans.push(span.start + 2..span.end - 2),
            _ => {}
        }
    }

    /// Reads a link that has just ended, so that `read_to` is the end of its label's last event.
    fn read_link(&mut self, span: Range<usize>, opener: &str) {
        match self.open_links.pop() {
            Some(LinkType::Inline) => {
                let start = span.start + opener.len();
                let searched = self.read_to.clamp(start, span.end);
                let Some(found) = self.text[searched..span.end].find("](") else { return };
                let label = start..searched + found;
                let destination = span_of(destination(&self.text[label.end + 2..span.end - 1]), self.text);
                self.layout.labels.push(label.clone());
                self.layout.links.push(Link { label: Some(label), ..Link::to(destination) });
            }
            Some(LinkType::Autolink) => self.layout.links.push(Link::to(span.start + 1..span.end - 1)),
            _ => self.layout.labels.push(span),
        }
    }

    fn read_definition(&mut self, span: Range<usize>, url: &str) {
        // A definition that leads nowhere, such as `[//]: # (why)`, is how plain Markdown hides a remark.
        if url.is_empty() || url == "#" {
            self.layout.hidden.push(span);
        } else if let Some((label, rest)) = self.text[span].split_once("]:") {
            self.layout.labels.push(span_of(label, self.text));
            self.layout.links.push(Link::to(span_of(destination(rest), self.text)));
        }
    }

    fn read_block(&mut self, event: Event<'_>, span: Range<usize>) {
        let read_to = if matches!(event, Event::Start(_)) { span.start } else { span.end };
        match event {
            Event::Start(Tag::MetadataBlock(_)) => self.layout.front_matter = Some(span),
            Event::Start(Tag::BlockQuote(_)) => self.layout.quotes.add(span),
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => self.html.push(span),
            Event::Start(Tag::CodeBlock(kind)) => {
                let mut language = String::new();
                if let CodeBlockKind::Fenced(info) = kind {
                    language += info.split([' ', '\t', ',']).next().unwrap_or_default();
                    self.layout.fenced.add(span.clone());
                } else {
                    self.layout.indented.add(span.clone());
                }
                self.layout.code_blocks.push(CodeBlock { span, language, content: String::new() });
            }
            Event::End(TagEnd::CodeBlock) => self.read_code(span),
            _ => {}
        }
        self.read_to = read_to;
    }

    /// Reads a code block that has just ended. Its content is not taken from the events, because a dialect
    /// may have rewritten it.
    fn read_code(&mut self, span: Range<usize>) {
        let text = self.text;
        let line_start = text[..span.start].rfind('\n').map_or(0, |end| end + 1);
        let is_quoted = self.layout.quotes.touches(&span);
        let mut body = line_start..self.read_to;
        if self.layout.fenced.touches(&span) {
            body.start = text[span.clone()].find('\n').map_or(span.end, |end| span.start + end + 1);
            body.end = body.end.max(body.start);
            if !is_quoted && text[body.end..].trim_start().is_empty() {
                self.layout.open_fence = Some(span.start);
            }
        }
        let margin: &[char] = if is_quoted { &[' ', '\t', '>'] } else { &[' ', '\t'] };
        let lines = text[body].trim_end_matches([' ', '\t']).lines();
        if let Some(block) = self.layout.code_blocks.last_mut() {
            let width = text[line_start..span.start].trim_start_matches('\u{feff}').len();
            block.content = without_margin(lines, width, margin);
        }
    }
}

/// The title of a heading such as `## C# ##`.
fn without_hashes(heading: &str) -> &str {
    let title = heading.trim_start().trim_start_matches('#');
    let unclosed = title.trim_end_matches('#');
    if unclosed.ends_with([' ', '\t']) { unclosed.trim() } else { title.trim() }
}

/// The destination in what follows a link's `](` or a definition's `]:`.
fn destination(rest: &str) -> &str {
    let rest = rest.trim_start_matches(|c: char| c.is_ascii_whitespace() || c == '>');
    let Some(inside) = rest.strip_prefix('<') else {
        return rest.split(|c: char| c.is_ascii_whitespace()).next().unwrap_or(rest);
    };
    let closer = inside.match_indices('>').find(|(at, _)| !inside[..*at].ends_with('\\'));
    closer.map_or(inside, |(at, _)| &inside[..at])
}

fn read_mdx_comments(text: &str, layout: &mut Layout) {
    let mut end = 0;
    for (start, opener) in text.match_indices("{/*") {
        if start < end || layout.is_in_code(start) {
            continue;
        }
        let Some((inside, _)) = text[start + opener.len()..].split_once("*/}") else { break };
        end = span_of(inside, text).end + "*/}".len();
        layout.comments.push(Comment { span: start..end, text: inside.trim().to_owned() });
    }
    layout.comments.sort_by_key(|comment| comment.span.start);
}
