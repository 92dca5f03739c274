//! Cuts Markdown into passages, the units that a verifier accounts for.

use std::collections::HashMap;
use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Tag, TagEnd};
use regex::regex;

use crate::format::PassageKey;
use crate::page::record::declarations;
use crate::page::{Page, events};
use crate::util::home::sha256;
use crate::util::lines::LineRange;
use crate::util::text::{collapse_whitespace, nesting, shorten};

/// A paragraph, a list item's own text, a table's body row, or a block of code or HTML. In a report,
/// a record with its heading is one passage.
#[derive(Clone, Debug)]
pub struct Passage {
    pub key: PassageKey,
    /// Its bytes in the text, and its first and last line, from 1.
    pub span: Range<usize>,
    pub lines: LineRange,
    /// With its whitespace collapsed, so that wrapping or indenting it anew changes nothing.
    pub text: String,
    /// The ID of the record that it is.
    pub record: Option<String>,
}

impl Passage {
    pub fn first_words(&self) -> String {
        shorten(&self.text, 60).into_owned()
    }
}

/// The passages of a text, in order. Only a report `has_records`.
pub fn passages(text: &str, has_records: bool) -> Vec<Passage> {
    let (mut blocks, headings) = blocks(text);
    if has_records {
        blocks = with_records(text, blocks, &headings);
    }
    let line_ends = Vec::from_iter(memchr::memchr_iter(b'\n', text.as_bytes()));
    let passage = |Block { span, record, is_quoted, context }: Block| {
        let span = span.start..span.start + text[span].trim_end().len();
        let words = match is_quoted {
            true => collapse_whitespace(&regex!(r"\n[ \t>]*").replace_all(&text[span.clone()], " ")),
            false => collapse_whitespace(&text[span.clone()]),
        };
        let lines = [span.start, span.end].map(|at| line_ends.partition_point(|&end| end < at) + 1);
        let key = PassageKey::new(sha256(format!("{words}{context}").as_bytes())[..16].to_owned());
        Passage { key, span, lines: lines.into(), text: words, record }
    };
    tell_copies_apart(blocks.into_iter().map(passage).collect())
}

/// The same words can be true under one heading and false under another, so each copy has its own key. The
/// key counts the copies, so that when one is removed, the next cannot inherit its account.
fn tell_copies_apart(mut passages: Vec<Passage>) -> Vec<Passage> {
    let mut copies = HashMap::<PassageKey, Vec<usize>>::new();
    for (index, passage) in passages.iter().enumerate() {
        copies.entry(passage.key.clone()).or_default().push(index);
    }
    for (key, places) in copies.iter().filter(|(_, places)| places.len() > 1) {
        for (&index, copy) in places.iter().zip(1..) {
            passages[index].key = PassageKey::new(format!("{key}.{copy}/{}", places.len()));
        }
    }
    passages
}

struct Block {
    span: Range<usize>,
    record: Option<String>,
    /// Whether its later lines start with the marks of a block quote.
    is_quoted: bool,
    /// What its meaning rests on besides its words: a row's column headings, or the nesting of code.
    context: String,
}

/// The blocks that can make a claim, and where each heading starts that can end a record.
fn blocks(text: &str) -> (Vec<Block>, Vec<usize>) {
    let (mut blocks, mut headings) = (Vec::<Block>::new(), Vec::new());
    // `done` is the end of the last block that was taken or skipped as a whole.
    let (mut done, mut quotes, mut is_open, mut columns) = (0, 0, false, String::new());
    for (event, span) in events(text) {
        if span.start < done {
            continue;
        }
        let block = Block { span: span.clone(), record: None, is_quoted: quotes > 0, context: String::new() };
        match event {
            Event::Start(Tag::Heading { level, .. }) => {
                headings.extend((level <= HeadingLevel::H4).then_some(span.start));
                (done, is_open) = (span.end, false);
            }
            Event::Start(Tag::MetadataBlock(_)) => done = span.end,
            Event::Start(Tag::TableHead) => {
                (done, columns) = (span.end, sha256(collapse_whitespace(&text[span]).as_bytes()))
            }
            Event::Start(tag @ (Tag::TableRow | Tag::CodeBlock(_) | Tag::HtmlBlock)) => {
                let context = match tag {
                    Tag::TableRow => columns.clone(),
                    Tag::CodeBlock(_) => nesting(text[span.clone()].lines().skip(1)),
                    _ => String::new(),
                };
                blocks.push(Block { context, ..block });
                (done, is_open) = (span.end, false);
            }
            Event::Start(Tag::BlockQuote(_)) => (quotes, is_open) = (quotes + 1, false),
            Event::End(TagEnd::BlockQuote(_)) => quotes -= 1,
            Event::Start(
                Tag::Paragraph | Tag::List(_) | Tag::Item | Tag::Table(_) | Tag::FootnoteDefinition(_),
            )
            | Event::End(TagEnd::Paragraph | TagEnd::Item)
            | Event::Rule => is_open = false,
            Event::End(_) => {}
            // The rest is inline. A tight list item has no paragraph around it, so runs of these are taken.
            _ => match blocks.last_mut().filter(|_| std::mem::replace(&mut is_open, true)) {
                Some(open) => open.span.end = open.span.end.max(span.end),
                None => {
                    blocks.push(block);
                    is_open = true;
                }
            },
        }
    }
    blocks.retain(|block| is_visible(&text[block.span.clone()]));
    (blocks, headings)
}

/// Whether a reader sees anything of it but comments and bare tags.
fn is_visible(block: &str) -> bool {
    let markup = regex!(r"(?s)<!--.*?(?:-->|$)|</?[A-Za-z][A-Za-z0-9-]*(?:\s[^>]*)?/?>");
    !block.trim_start().starts_with('<') || !markup.replace_all(block, "").trim().is_empty()
}

/// Puts one block for each record in the place of the blocks that it holds.
fn with_records(text: &str, mut blocks: Vec<Block>, headings: &[usize]) -> Vec<Block> {
    let mut records = Vec::<Block>::new();
    for declaration in declarations(&Page::parse(text)) {
        let heading = declaration.line.span_in(text);
        let end = headings
            .get(headings.partition_point(|&start| start < heading.end))
            .copied()
            .unwrap_or(text.len());
        if records.last().is_none_or(|last| last.span.end <= heading.start) {
            records.push(Block {
                span: heading.start..end,
                record: Some(declaration.id.to_owned()),
                is_quoted: false,
                context: String::new(),
            });
        }
    }
    let around = |at: usize| {
        records.get(records.partition_point(|record| record.span.end <= at)).filter(|it| it.span.start <= at)
    };
    blocks.retain(|block| around(block.span.start).is_none());
    blocks.extend(records);
    blocks.sort_by_key(|block| block.span.start);
    blocks
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(text: &str, has_records: bool) -> Vec<([usize; 2], String)> {
        passages(text, has_records).into_iter().map(|it| (it.lines.into(), it.text)).collect()
    }

    fn keys(text: &str) -> Vec<PassageKey> {
        passages(text, false).into_iter().map(|it| it.key).collect()
    }

    #[test]
    fn every_block_that_a_reader_sees_is_a_passage() {
        let text = "---\na: b\n---\n# Title\n\nOne *two*\nthree.\n\n- item\n  - inner\n- **next** one\n\n| h |\n|---|\n| row |\n\n\
                    ```sh\nrun\n```\n\n<!-- hidden -->\n\n<p>Shown</p>\n\n<br>\n\n> quoted\n> on\n";
        let expected = [
            ([6, 7], "One *two* three."),
            ([9, 9], "item"),
            ([10, 10], "inner"),
            ([11, 11], "**next** one"),
            ([15, 15], "| row |"),
            ([17, 19], "```sh run ```"),
            ([23, 23], "<p>Shown</p>"),
            ([27, 28], "quoted on"),
        ];
        assert_eq!(cut(text, false), expected.map(|(lines, text)| (lines, text.to_owned())));
    }

    #[test]
    fn a_record_is_one_passage_in_a_report_only() {
        let text = "Intro.\n\n#### RT-a — A\n\nOne.\n\n##### Detail\n\n- two\n\n## Next\n\nEnd.\n";
        let found = passages(text, true);
        assert_eq!(Vec::from_iter(found.iter().map(|it| it.lines.to_string())), ["1-1", "3-9", "13-13"]);
        assert_eq!(found[1].record.as_deref(), Some("RT-a"));
        assert_eq!(cut(text, false).len(), 4);
    }

    #[test]
    fn a_key_survives_wrapping_moving_and_line_ends_but_not_an_edit() {
        let plain = keys("It waits 30 seconds.\n");
        for same in [
            "\u{feff}It waits\r\n30 seconds.\r\n",
            "# New\n\n7. It waits\n   30 seconds.\n",
            "> It waits\n> 30 seconds.\n",
        ] {
            assert_eq!(keys(same), plain, "{same}");
        }
        assert_ne!(keys("It waits 60 seconds.\n"), plain);
        let twice = keys("Same.\n\nSame.\n");
        assert_ne!(twice[0], twice[1]);
        assert!(!twice.contains(&keys("Same.\n")[0]));
    }

    #[test]
    fn a_key_covers_the_columns_of_a_row_and_the_nesting_of_code() {
        assert_ne!(keys("| Seconds |\n|-|\n| 30 |\n"), keys("| Minutes |\n|-|\n| 30 |\n"));
        let nested = keys("```\nif a:\n  b\n  c\n```\n");
        assert_ne!(nested, keys("```\nif a:\n  b\nc\n```\n"));
        assert_eq!(nested, keys("- ```\n  if a:\n      b\n      c\n  ```\n"));
    }
}
