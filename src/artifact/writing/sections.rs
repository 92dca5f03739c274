//! Splits a report into sections, and those into passages: paragraphs, list items, table rows and headings.

use std::collections::HashMap;

use crate::code::quotation;
use crate::page::record::declarations;
use crate::page::{Block, Line, Page};
use crate::util::text::collapse_whitespace;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Passage {
    pub line: usize,
    /// With its whitespace collapsed, so that rewrapping a paragraph does not change it.
    pub text: String,
}

/// What stands under one heading. A record's section includes its deeper headings.
#[derive(Debug, Default)]
pub struct HeadedPart {
    /// The record's ID, or else the heading; empty before the first.
    pub name: String,
    pub is_record: bool,
    pub passages: Vec<Passage>,
    /// Each quotation's file, and its text with whitespace collapsed.
    pub quotations: Vec<(String, String)>,
    /// The whole section, including fences and quotations, with whitespace collapsed.
    pub text: String,
}

pub fn sections(report: &str) -> Vec<HeadedPart> {
    let document = Page::parse(report);
    let records: HashMap<_, _> = declarations(&document).iter().map(|it| (it.line.number, it.id)).collect();
    let mut quotations = quotation::scan(&document).0.into_iter().peekable();
    let (mut sections, mut section, mut is_open) = (Vec::new(), HeadedPart::default(), false);
    for line in &document.lines {
        if let Some((_, title)) = line.heading().filter(|(level, _)| *level <= 4 || !section.is_record) {
            let record = records.get(&line.number);
            let name = record.map_or(title, |id| id).to_owned();
            let next = HeadedPart { name, is_record: record.is_some(), ..HeadedPart::default() };
            sections.push(std::mem::replace(&mut section, next));
        }
        section.text.extend(line.text.split_whitespace().flat_map(|word| [word, " "]));
        if let Some(quotation) = quotations.next_if(|it| it.attribution.number == line.number) {
            section.quotations.push((quotation.path.to_owned(), collapse_whitespace(&quotation.text())));
        }
        let is_prose = line.block == Block::Prose && !line.is_blank();
        let continues = is_open && line.item().is_none() && !stands_alone(line);
        if is_prose {
            let text = collapse_whitespace(line.text);
            match section.passages.last_mut().filter(|_| continues) {
                Some(passage) => passage.text.extend([" ", &text]),
                None => section.passages.push(Passage { line: line.number, text }),
            }
        }
        is_open = is_prose && !stands_alone(line);
    }
    sections.push(section);
    sections
}

fn stands_alone(line: &Line<'_>) -> bool {
    line.heading().is_some() || line.text.trim_start().starts_with('|')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_and_items_are_passages_and_quotations_are_not() {
        let report = "Intro\ngoes on.\n\n#### RT-a — A\n##### Deeper\n- one\n  more\n- two\n\n> x\n> --- `f`\n\n## Table\n| a |\n| b |\n";
        let sections = sections(report);
        let texts = |at: usize| Vec::from_iter(sections[at].passages.iter().map(|it| it.text.as_str()));
        assert_eq!(texts(0), ["Intro goes on."]);
        assert_eq!(texts(1), ["#### RT-a — A", "##### Deeper", "- one more", "- two"]);
        assert_eq!(texts(2), ["## Table", "| a |", "| b |"]);
        assert_eq!((&*sections[1].name, &*sections[1].quotations), ("RT-a", &[("f".into(), "x".into())][..]));
    }
}
