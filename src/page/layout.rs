//! Which bytes of a text are code, quoted or hidden.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Tag, TagEnd};
use regex::regex;

use super::events::events;

/// Ranges of bytes, in order and apart.
#[derive(Default)]
pub struct Spans(Vec<Range<usize>>);

impl Spans {
    /// Adds a span that starts no earlier than the last one.
    fn add(&mut self, span: Range<usize>) {
        match self.0.last_mut().filter(|last| span.start <= last.end) {
            Some(last) => last.end = last.end.max(span.end),
            None => self.0.push(span),
        }
    }

    fn end(&self) -> usize {
        self.0.last().map_or(0, |last| last.end)
    }

    fn first_ending_after(&self, at: usize) -> Option<&Range<usize>> {
        self.0.get(self.0.partition_point(|it| it.end <= at))
    }

    pub fn touches(&self, span: &Range<usize>) -> bool {
        self.first_ending_after(span.start).is_some_and(|it| it.start < span.end)
    }

    pub fn covers(&self, span: &Range<usize>) -> bool {
        self.first_ending_after(span.start).is_some_and(|it| it.start <= span.start && span.end <= it.end)
    }
}

#[derive(Default)]
pub struct Layout {
    pub quotes: Spans,
    /// From `<blockquote>` to its end tag.
    pub html_quotes: Spans,
    pub fenced: Spans,
    pub indented: Spans,
    pub comments: Spans,
    /// The start of a fence that takes the rest of the text, because it is never closed.
    pub open_fence: Option<usize>,
}

impl Layout {
    pub fn of(text: &str) -> Self {
        let mut layout = Self::default();
        let (mut code_end, mut open_tags) = (0, Vec::new());
        for (event, span) in events(text) {
            match event {
                Event::Start(Tag::BlockQuote(_)) => layout.quotes.add(span),
                Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => layout.indented.add(span),
                Event::Start(Tag::CodeBlock(_)) => {
                    code_end = text[span.clone()].find('\n').map_or(span.end, |at| span.start + at);
                    layout.fenced.add(span);
                }
                Event::Text(_) => code_end = span.end,
                Event::End(TagEnd::CodeBlock) if layout.fenced.end() == span.end => {
                    let is_last = text[code_end..].trim_start().is_empty();
                    if is_last && !layout.quotes.touches(&span) {
                        layout.open_fence = Some(span.start);
                    }
                }
                // In a block quote, a tag is part of what is quoted.
                Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) if !layout.quotes.touches(&span) => {
                    layout.read_html(text, span, &mut open_tags);
                }
                _ => {}
            }
        }
        if let Some(&start) = open_tags.first() {
            // A tag that is only mentioned must not turn the rest of the text into a quotation.
            layout.html_quotes.add(start..text[start..].find("\n\n").map_or(text.len(), |at| start + at));
        }
        layout
    }

    /// `open_tags` has the start of each `<blockquote>` that has not ended.
    fn read_html(&mut self, text: &str, html: Range<usize>, open_tags: &mut Vec<usize>) {
        for tag in regex!(r"<!--|(?i-u:</?blockquote\b)").find_iter(&text[html.clone()]) {
            let at = html.start + tag.start();
            if at < self.comments.end() {
                continue;
            }
            if tag.as_str() == "<!--" {
                // A browser reads on to the end of a comment, wherever Markdown ends the block.
                self.comments.add(at..text[at + 2..].find("-->").map_or(text.len(), |end| at + end + 5));
            } else if !tag.as_str().starts_with("</") {
                open_tags.push(at);
            } else if let Some(start) = open_tags.pop().filter(|_| open_tags.is_empty()) {
                self.html_quotes.add(start..html.start + tag.end());
            }
        }
    }
}
