//! Records: how a report declares them and how any text cites them.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::finding::MAX_DEFECTS;
use crate::page::finding::Finding;
use crate::page::{Line, Page};
use crate::util::text::{commas, pattern};

const ID: &str = r"[A-Z][A-Z0-9]*(?:-[A-Za-z0-9]+(?:_[A-Za-z0-9]+)*)+";

/// A record ID where it stands in a document.
#[derive(Clone, Debug)]
pub struct Mention<'a> {
    pub id: &'a str,
    pub line: Line<'a>,
    pub span: Range<usize>,
}

impl Mention<'_> {
    pub fn finding(&self, code: &'static str, message: String) -> Finding {
        Finding::new(code, message).at(self.line, self.span.clone())
    }
}

pub fn prefix_of(id: &str) -> &str {
    id.split('-').next().unwrap_or(id)
}

/// Every `#### ID — Label`. A bare `#### ID` declares too: its label may follow on the next line.
pub fn declarations<'a>(document: &Page<'a>) -> Vec<Mention<'a>> {
    static HEADING: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!(r"^\s*####\s+[*`]*({ID})[*`]*(?:\s*$|\s*[—–:]|\s+-+\s)")));
    let declaration = |line: Line<'a>| {
        let id = HEADING.captures(line.text)?.get(1)?;
        Some(Mention { id: id.as_str(), line, span: id.range() })
    };
    let headings = document.prose().filter(|line| line.text.trim_start().starts_with("####"));
    headings.filter_map(declaration).collect()
}

/// Each declared ID with its text, from its heading to the next of the same or a higher level.
pub fn declared_texts(report: &str) -> Vec<(String, String)> {
    let document = Page::parse(report);
    let with_text = |mention: Mention<'_>| {
        let body = document.lines[mention.line.number..]
            .iter()
            .take_while(|line| line.heading().is_none_or(|(level, _)| level > 4));
        let lines: Vec<_> = [&mention.line].into_iter().chain(body).map(|line| line.text).collect();
        (mention.id.to_owned(), lines.join("\n").trim_end().to_owned())
    };
    declarations(&document).into_iter().map(with_text).collect()
}

/// The records that some reports declare, and the ID prefixes by which a word is recognised as a citation.
#[derive(Clone, Debug, Default)]
pub struct Register {
    prefixes: BTreeSet<String>,
    owners: HashMap<String, String>,
}

impl Register {
    pub fn new<'a>(prefixes: impl IntoIterator<Item = &'a str>) -> Self {
        Self { prefixes: prefixes.into_iter().map(str::to_owned).collect(), owners: HashMap::new() }
    }

    /// Enters a report's records, and reports those that were declared before.
    pub fn declare(&mut self, owner: &str, document: &Page<'_>) -> Vec<Finding> {
        let mut findings = Vec::new();
        for mention in declarations(document) {
            let id = mention.id;
            if !self.prefixes.contains(prefix_of(id)) {
                continue;
            }
            if let Some(first) = self.owners.get(id) {
                let message = format!("{id} is already declared in {first}");
                let help = "an ID is declared once; cite it, or choose another";
                findings.push(mention.finding("duplicate-record", message).help(help));
            } else {
                self.owners.insert(id.to_owned(), owner.to_owned());
            }
        }
        findings
    }

    /// Enters a record that is declared in some other way than by a heading.
    pub fn insert(&mut self, id: &str, owner: &str) {
        self.owners.insert(id.to_owned(), owner.to_owned());
    }

    pub fn owner(&self, id: &str) -> Option<&str> {
        self.owners.get(id).map(String::as_str)
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.owners.keys().map(String::as_str)
    }

    pub fn has_prefix(&self, id: &str) -> bool {
        self.prefixes.contains(prefix_of(id))
    }

    /// Every ID outside quotes and fences. `RT-OBJ` alone names a kind, not a record.
    pub fn citations<'a>(&self, document: &Page<'a>) -> Vec<Mention<'a>> {
        static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?:^|[^A-Za-z0-9])({ID})")));
        let mut mentions = Vec::new();
        for line in document.prose().filter(|line| line.text.contains('-')) {
            for word in WORD.captures_iter(line.text).filter_map(|found| found.get(1)) {
                let id = word.as_str();
                let is_kind = id[prefix_of(id).len() + 1..].chars().all(|c| c.is_ascii_uppercase());
                let is_family = line.text[word.end()..].starts_with("-*");
                if self.has_prefix(id) && (self.owners.contains_key(id) || !(is_kind || is_family)) {
                    mentions.push(Mention { id, line, span: word.range() });
                }
            }
        }
        mentions
    }

    /// The distinct records that a text cites, sorted.
    pub fn cited_in(&self, text: &str) -> Vec<String> {
        let cited = self.citations(&Page::parse(text));
        let ids: BTreeSet<_> = cited.iter().map(|mention| mention.id).collect();
        ids.into_iter().map(str::to_owned).collect()
    }

    /// A finding for each citation of a record that is not in the register.
    pub fn unknown_citations(&self, document: &Page<'_>) -> Vec<Finding> {
        /// Suggestions scan the register, so only the first few findings get one.
        const SUGGESTED: usize = 20;
        let cited = self.citations(document);
        let unknown = cited.iter().filter(|mention| self.owner(mention.id).is_none());
        let report = |(index, mention): (usize, &Mention<'_>)| {
            let id = mention.id;
            let similar = if index < SUGGESTED { self.resembling(id) } else { Vec::new() };
            let help = if mention.line.heading().is_some() {
                format!("a record is declared by a level-4 heading: `#### {id} — Label`")
            } else if similar.is_empty() {
                "cite a record that this report declares or reads, by its whole ID".to_owned()
            } else {
                format!("the nearest declared IDs are {}", commas(similar))
            };
            let message = format!("{id} is not declared in this report or in one that it may cite");
            mention.finding("unknown-record", message).help(help)
        };
        unknown.take(MAX_DEFECTS).enumerate().map(report).collect()
    }

    fn resembling(&self, id: &str) -> Vec<&str> {
        let shared = |other: &str| {
            let head = id.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
            let tail = id.bytes().rev().zip(other.bytes().rev()).take_while(|(a, b)| a == b).count();
            head + tail
        };
        let mut near: Vec<_> = self.ids().filter(|other| shared(other) * 2 > id.len()).collect();
        near.sort_by_key(|other| (std::cmp::Reverse(shared(other)), *other));
        near.truncate(3);
        near
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn register(report: &str) -> Register {
        let mut register = Register::new(["RT"]);
        assert_eq!(register.declare("runtime.md", &Page::parse(report)), []);
        register
    }

    #[test]
    fn every_separator_declares_and_an_annotation_does_not() {
        let report = "#### RT-a — A\n#### RT-b - B\n#### `RT-c`: C\n#### RT-d\nLabel: D\n#### On RT-a — A\n### RT-e — E";
        let ids: Vec<_> = declarations(&Page::parse(report)).iter().map(|m| m.id).collect();
        assert_eq!(ids, ["RT-a", "RT-b", "RT-c", "RT-d"]);
    }

    #[test]
    fn kinds_wildcards_quotes_and_foreign_prefixes_are_no_citations() {
        let text =
            "RT-BAP, RT-*, RT-OBJ-*, UTF-8, ART-OBJ-x, _RT-OBJ-a_/RT-1.\n> RT-OBJ-q\n```\nRT-OBJ-f\n```";
        assert_eq!(register("").cited_in(text), ["RT-1", "RT-OBJ-a"]);
    }

    #[test]
    fn an_unknown_citation_has_its_place_and_a_suggestion() {
        let found = register("#### RT-OBJ-store — S").unknown_citations(&Page::parse("\né RT-OBJ-stor"));
        assert_eq!((found[0].line, found[0].column), (2, 3));
        assert!(found[0].help.as_ref().unwrap().contains("RT-OBJ-store"));
    }

    #[test]
    fn a_declaration_ends_at_the_next_heading_that_is_not_below_it() {
        let texts = declared_texts("#### RT-a — A\none\n##### Detail\ntwo\n\n## Next\nthree");
        assert_eq!(texts, [("RT-a".to_owned(), "#### RT-a — A\none\n##### Detail\ntwo".to_owned())]);
    }
}
