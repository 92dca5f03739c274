//! The events of CommonMark with GitHub's extensions, from which a page is both read and rendered.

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
    let mut head = Vec::new();
    let mut body_start = start;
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

/// Where a text goes on after its byte-order mark and its front matter.
pub fn body_start(text: &str) -> usize {
    let start = text.len() - text.trim_start_matches('\u{feff}').len();
    front_matter(text, start).map_or(start, |(_, end)| end)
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
        let definitions = self.body.reference_definitions().iter();
        definitions.map(|(_, definition)| (self.in_text(&definition.span), &*definition.dest))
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
        assert_eq!(words.map(|(_, span)| &text[span]).collect::<Vec<_>>(), ["a: b\n", "One", "two"]);
        let heads = events(text).filter(|(event, _)| matches!(event, Event::Start(Tag::MetadataBlock(_))));
        assert_eq!(heads.count(), 1);
    }
}
