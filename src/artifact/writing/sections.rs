//! Splits a report into sections, each with its passages and quotations.

use std::collections::HashMap;

use crate::code::quotation;
use crate::page::Page;
use crate::page::passage::Passage;
use crate::page::record::declarations;
use crate::util::text::collapse_whitespace;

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
    let records: HashMap<_, _> =
        declarations(&document).iter().map(|record| (record.line.number, record.id)).collect();
    let mut quotations = quotation::scan(&document).0.into_iter().peekable();
    let mut passages = document.prose_passages().into_iter().peekable();
    let mut sections = Vec::new();
    let mut section = HeadedPart::default();
    for line in &document.lines {
        if let Some((_, title)) = line.heading().filter(|(level, _)| *level <= 4 || !section.is_record) {
            let record = records.get(&line.number);
            let name = record.map_or(title, |id| id).to_owned();
            let next = HeadedPart { name, is_record: record.is_some(), ..HeadedPart::default() };
            sections.push(std::mem::replace(&mut section, next));
        }
        section.text.extend(line.text.split_whitespace().flat_map(|word| [word, " "]));
        if let Some(quotation) = quotations.next_if(|next| next.attribution.number == line.number) {
            section.quotations.push((quotation.path.to_owned(), collapse_whitespace(&quotation.text())));
        }
        while let Some(passage) = passages.next_if(|next| next.lines.first == line.number) {
            section.passages.push(passage);
        }
    }
    sections.push(section);
    sections
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_and_items_are_passages_and_quotations_are_not() {
        let report = "Intro\ngoes on.\n\n#### RT-a — A\n##### Deeper\n- one\n  more\n- two\n\n> x\n> --- `f`\n\n## Table\n| a |\n|-|\n| b |\n";
        let sections = sections(report);
        let texts = |at: usize| sections[at].passages.iter().map(|passage| &passage.text).collect::<Vec<_>>();
        assert_eq!(texts(0), ["Intro goes on."]);
        assert_eq!(texts(1), ["#### RT-a — A", "##### Deeper", "one more", "two"]);
        assert_eq!(texts(2), ["## Table", "| a |", "| b |"]);
        assert_eq!((&*sections[1].name, &*sections[1].quotations), ("RT-a", &[("f".into(), "x".into())][..]));
    }
}
