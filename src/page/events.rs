//! The only place where Markdown is parsed, so that the checks and the page read a text alike.

use std::ops::Range;

use pulldown_cmark::{Event, MetadataBlockKind, OffsetIter, Options, Parser, Tag, TagEnd};

const OPTIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS);

/// The events of a text, each with its bytes in that text.
pub struct Events<'a> {
    front_matter: std::vec::IntoIter<(Event<'a>, Range<usize>)>,
    body: OffsetIter<'a>,
    body_start: usize,
}

pub fn events(text: &str) -> Events<'_> {
    let start = text.len() - text.trim_start_matches('\u{feff}').len();
    let (mut head, mut body_start) = (Vec::new(), start);
    if let Some((yaml, end)) = front_matter(text, start) {
        let kind = MetadataBlockKind::YamlStyle;
        head = vec![
            (Event::Start(Tag::MetadataBlock(kind)), start..end),
            (Event::Text(text[yaml.clone()].into()), yaml),
            (Event::End(TagEnd::MetadataBlock(kind)), start..end),
        ];
        body_start = end;
    }
    let body = Parser::new_ext(&text[body_start..], OPTIONS).into_offset_iter();
    Events { front_matter: head.into_iter(), body, body_start }
}

/// The YAML at the head of a text, and the end of its closing line. The parser's own option would also take
/// whatever stands between two rules further down for metadata.
fn front_matter(text: &str, start: usize) -> Option<(Range<usize>, usize)> {
    let mut lines = text[start..].split_inclusive('\n');
    let first = start + lines.next().filter(|line| line.trim_end() == "---")?.len();
    let mut at = first;
    for line in lines {
        match line.trim_end() {
            "" | "---" if at == first => return None,
            "---" | "..." => return Some((first..at, at + line.len())),
            _ => at += line.len(),
        }
    }
    None
}

impl Events<'_> {
    /// The bytes and the destination of each `[label]: destination`, which has no event.
    pub fn definitions(&self) -> impl Iterator<Item = (Range<usize>, &str)> {
        self.body.reference_definitions().iter().map(|(_, it)| (self.in_text(&it.span), &*it.dest))
    }

    fn in_text(&self, span: &Range<usize>) -> Range<usize> {
        self.body_start + span.start..self.body_start + span.end
    }
}

impl<'a> Iterator for Events<'a> {
    type Item = (Event<'a>, Range<usize>);

    fn next(&mut self) -> Option<Self::Item> {
        self.front_matter
            .next()
            .or_else(|| self.body.next().map(|(event, span)| (event, self.in_text(&span))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_are_those_of_the_text_and_only_its_head_is_front_matter() {
        let text = "\u{feff}---\na: b\n---\n# One\n\n---\ntwo\n\n---\n";
        let words = events(text).filter(|(event, _)| matches!(event, Event::Text(_)));
        assert_eq!(Vec::from_iter(words.map(|(_, span)| &text[span])), ["a: b\n", "One", "two"]);
        let heads = events(text).filter(|(event, _)| matches!(event, Event::Start(Tag::MetadataBlock(_))));
        assert_eq!(heads.count(), 1);
    }
}
