//! Reads the HTML in a Markdown text: its links, anchors, headings, quotes and comments.

use std::convert::Infallible;
use std::ops::Range;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};

use super::layout::{Comment, Layout, Link, Title};

fn tokenize(html: &str, mut visit: impl FnMut(CallbackEvent<'_>, Range<usize>)) {
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, span: Span<usize>| {
        visit(event, span.start..span.end.min(html.len()));
        None::<Infallible>
    });
    // What stands in a `<script>` is no markup.
    emitter.naively_switch_states(true);
    let Ok(()) = Tokenizer::new_with_emitter(html, emitter).finish();
}

/// The words of some HTML, without its tags and comments.
fn shown(html: &str) -> String {
    let mut words = String::new();
    tokenize(html, |event, _| {
        if let CallbackEvent::String { value } = event {
            words += &String::from_utf8_lossy(value);
        }
    });
    words
}

/// Adds to `layout` what the HTML at each of `pieces` holds. An element may end in a later piece.
pub fn read(text: &str, mut pieces: Vec<Range<usize>>, layout: &mut Layout) {
    pieces.sort_by_key(|piece| piece.start);
    pieces.retain(|piece| !layout.is_in_code(piece.start));
    let mut reader = Reader { text, layout, tag: 0..0, name: "", attribute: 0..0, open: Open::default() };
    for piece in pieces {
        let start = reader.layout.comments.last().map_or(0, |comment| comment.span.end).max(piece.start);
        if start < piece.end {
            tokenize(&text[start..piece.end], |event, span| {
                reader.read(event, start + span.start..start + span.end);
            });
        }
    }
    if let Some(&start) = reader.open.quotes.first() {
        // A tag that is only mentioned must not turn the rest of the text into a quotation.
        layout.html_quotes.add(start..text[start..].find("\n\n").map_or(text.len(), |end| start + end));
    }
    layout.titles.sort_by_key(|title| title.span.start);
}

/// The start tags whose elements have not ended.
#[derive(Default)]
struct Open {
    quotes: Vec<usize>,
    heading: Option<usize>,
    label: Option<usize>,
}

struct Reader<'a> {
    text: &'a str,
    layout: &'a mut Layout,
    /// The start of the current start tag, its name as written, and the name of its current attribute.
    tag: Range<usize>,
    name: &'a str,
    attribute: Range<usize>,
    open: Open,
}

impl Reader<'_> {
    fn read(&mut self, event: CallbackEvent<'_>, span: Range<usize>) {
        // In a block quote, a `<blockquote>` is part of what is quoted.
        let is_quoted = self.layout.quotes.contains(span.start);
        match event {
            CallbackEvent::OpenStartTag { name } => {
                match name {
                    b"blockquote" if !is_quoted => self.open.quotes.push(span.start),
                    [b'h', b'1'..=b'6'] => self.open.heading = Some(span.start),
                    _ => {}
                }
                self.name = self.text.get(span.start + 1..span.start + 1 + name.len()).unwrap_or_default();
                self.tag = span;
            }
            CallbackEvent::AttributeName { name } => self.attribute = span.start..span.start + name.len(),
            CallbackEvent::AttributeValue { value } => {
                self.read_value(&String::from_utf8_lossy(value), span.end)
            }
            CallbackEvent::CloseStartTag { .. } => {
                self.layout.tags.push(self.tag.start..span.end);
                if self.name.eq_ignore_ascii_case("a") {
                    let address = self.layout.links.last().map(|link| link.destination.start);
                    let is_link = address.is_some_and(|start| (self.tag.start..span.end).contains(&start));
                    self.open.label = is_link.then_some(span.end);
                }
            }
            CallbackEvent::EndTag { name } => self.read_end_tag(name, span, is_quoted),
            CallbackEvent::Comment { .. } => self.read_comment(span, is_quoted),
            _ => {}
        }
    }

    fn read_end_tag(&mut self, name: &[u8], span: Range<usize>, is_quoted: bool) {
        match name {
            b"a" => self.layout.labels.extend(self.open.label.take().map(|start| start..span.start)),
            b"blockquote" if !is_quoted => {
                if let Some(start) = self.open.quotes.pop().filter(|_| self.open.quotes.is_empty()) {
                    self.layout.html_quotes.add(start..span.end);
                }
            }
            [b'h', digit @ b'1'..=b'6'] => {
                let Some(start) = self.open.heading.take() else { return };
                let span = start..span.end;
                let shown = shown(self.text.get(span.clone()).unwrap_or_default());
                let level = usize::from(digit - b'0');
                self.layout.titles.push(Title { level, span, written: None, shown });
            }
            _ => {}
        }
    }

    fn read_comment(&mut self, span: Range<usize>, is_quoted: bool) {
        // The tokenizer also calls `<!anything>` a comment.
        let Some(rest) = self.text.get(span.start..).filter(|rest| rest.starts_with("<!--")) else { return };
        // A browser reads on to the end of a comment, wherever Markdown ends the block.
        let rest = if is_quoted { rest.get(..span.len()).unwrap_or(rest) } else { rest };
        let whole = rest[2..].find("-->").map_or(rest, |end| &rest[..end + "<!-->".len()]);
        let inside = whole["<!--".len()..].trim_end_matches("-->").trim();
        let span = span.start..span.start + whole.len();
        self.layout.comments.push(Comment { span, text: inside.to_owned() });
    }

    fn read_value(&mut self, value: &str, end: usize) {
        let attribute = self.text.get(self.attribute.clone()).unwrap_or_default().to_ascii_lowercase();
        // A component, such as `<Link>`, resolves its addresses as it pleases.
        let is_own = self.name.bytes().all(|byte| byte.is_ascii_lowercase())
            || self.name.bytes().all(|byte| byte.is_ascii_uppercase());
        let addresses = match attribute.as_str() {
            "id" | "name" => return self.layout.ids.push(value.to_owned()),
            "title" if !is_own => return self.layout.component_titles.push(value.to_owned()),
            // Braces hold an expression of JSX or of a template.
            _ if !is_own || value.starts_with('{') => return,
            "href" | "src" | "poster" => vec![value.trim()],
            "srcset" => images(value),
            _ => return,
        };
        // The tokenizer gives a value with its entities decoded. An address that had one is not found.
        let mut from = self.attribute.end;
        for address in addresses.into_iter().filter(|address| !address.is_empty()) {
            if let Some(found) = self.text.get(from..end).and_then(|written| written.find(address)) {
                self.layout.links.push(Link::to(from + found..from + found + address.len()));
                from += found + address.len();
            }
        }
    }
}

/// The addresses of a `srcset`. Each may have a size after it, and a comma inside it.
fn images(srcset: &str) -> Vec<&str> {
    let mut addresses = Vec::new();
    let mut rest = srcset.trim_start();
    while !rest.is_empty() {
        let (address, after) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        addresses.push(address.trim_end_matches(','));
        let next =
            if address.ends_with(',') { after } else { after.split_once(',').map_or("", |(_, next)| next) };
        rest = next.trim_start();
    }
    addresses
}
