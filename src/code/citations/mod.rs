//! Checks the citations of a user's document: attributed quotations, and paths with lines or a symbol.

mod lookup;
mod scan;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use lookup::{Lookup, Outcome, fault_in};
pub use scan::LINES;
use scan::{Citation, citations_on};

use super::citation::Target;
use super::exempt::{exempts_file, exempts_line, speaks_of_the_past};
use super::file_name::may_be_file;
use super::loose_quotation::all_quotations;
use super::quotation::{Fault, Quotation};
use crate::code::source_files::SourceFiles;
use crate::page::finding::Finding;
use crate::page::{Block, Line, Page};
use crate::util::text::shorten;

/// `docs.rs:443` is a host, though it is spelled like a file.
const PORTS: [usize; 7] = [80, 443, 3000, 5000, 8000, 8080, 8443];

/// How much of the text around a path can say that it is a former one.
const NEARBY: usize = 200;

/// A blocker for each false citation of a text, in order. `own_path` is that of a user's document, and `None` for
/// a report, whose writer can exempt nothing.
pub fn false_citations(text: &str, own_path: Option<&str>, source: &dyn SourceFiles) -> Vec<Finding> {
    if own_path.is_some() && exempts_file(text) {
        return Vec::new();
    }
    let document = Page::parse(text);
    let mut checker = CitationChecker { own_path, ..CitationChecker::new(&[source], &[]) };
    let quotations = Vec::from_iter(all_quotations(&document).into_iter().map(Quotation::loosened));
    let mut findings = checker.false_places(&document, &quotations);
    findings.extend(quotations.iter().filter_map(|it| checker.false_quotation(&document, it)));
    findings.sort_by_key(|finding| (finding.line, finding.column));
    findings
}

/// Holds texts to some sources. A citation must be true in one of them, and is explained by the first.
struct CitationChecker<'s> {
    sources: Vec<Lookup<'s>>,
    /// The file names of the run's own texts, which cite each other.
    reports: &'s [String],
    own_path: Option<&'s str>,
    /// A text that repeats a citation must not have its file searched each time.
    judged: HashMap<(String, Target), Option<Finding>>,
}

impl<'s> CitationChecker<'s> {
    pub fn new(sources: &[&'s dyn SourceFiles], reports: &'s [String]) -> Self {
        let sources = sources.iter().map(|source| Lookup::new(*source)).collect();
        Self { sources, reports, own_path: None, judged: HashMap::new() }
    }

    /// A blocker for each false `path:line` and `path::symbol` outside the `quotations`.
    pub fn false_places(&mut self, document: &Page<'_>, quotations: &[Quotation<'_>]) -> Vec<Finding> {
        let (mut findings, mut quotations) = (Vec::new(), quotations.iter().peekable());
        for line in &document.lines {
            while quotations.next_if(|it| it.attribution.number < line.number).is_some() {}
            if quotations.peek().is_some_and(|it| it.first_line().number <= line.number) {
                continue;
            }
            let found = Vec::from_iter(citations_on(document, *line));
            if !found.is_empty() && !self.is_exempt(document, line) {
                findings.extend(found.into_iter().filter_map(|citation| self.false_place(citation)));
            }
        }
        findings
    }

    fn is_report(&self, path: &str) -> bool {
        let name = ["in/", "out/", "./"].iter().find_map(|folder| path.strip_prefix(folder)).unwrap_or(path);
        self.reports.iter().any(|report| report == name)
    }

    fn is_exempt(&self, document: &Page<'_>, line: &Line<'_>) -> bool {
        let previous = line.number.checked_sub(2).map_or("", |index| document.lines[index].text);
        self.own_path.is_some() && exempts_line(line.text, previous)
    }

    fn folder(&self) -> &'s str {
        self.own_path.and_then(|path| path.rsplit_once('/')).map_or("", |(folder, _)| folder)
    }

    fn false_place(&mut self, Citation { line, span, path, target }: Citation<'_>) -> Option<Finding> {
        if self.is_report(path) {
            return None;
        }
        let key = (path.to_owned(), target);
        if !self.judged.contains_key(&key) {
            let fault = self.place_fault(path, &key.1);
            self.judged.insert(key.clone(), fault);
        }
        let finding = self.judged[&key].clone()?;
        let is_former = self.own_path.is_some() && finding.code == "missing-file" && {
            let start = line.text[..span.start].char_indices().nth_back(NEARBY).map_or(0, |(at, _)| at);
            speaks_of_the_past(&line.text[start..span.start], &shorten(&line.text[span.end..], NEARBY))
        };
        (!is_former).then(|| finding.at(line, span))
    }

    fn place_fault(&mut self, path: &str, target: &Target) -> Option<Finding> {
        let (folder, mut first) = (self.folder(), None);
        for source in &mut self.sources {
            match source.judge(path, folder, |files, path| fault_in(files.file(path).ok()?, path, target)) {
                Outcome::Stands => return None,
                Outcome::False(finding) => first = first.or(Some(*finding)),
                Outcome::NoFile => {}
            }
        }
        let has_port =
            matches!(target, Target::Lines(it) if PORTS.iter().any(|&port| *it == [[port; 2].into()]));
        if first.is_some() || (has_port && !path.contains('/')) {
            return first;
        }
        self.sources.first_mut()?.missing(path, folder)
    }

    /// Unlike a report's, this quotation may name a person, shorten its path, or occur twice, and be true.
    fn false_quotation(&mut self, document: &Page<'_>, quotation: &Quotation<'_>) -> Option<Finding> {
        let is_unseen = quotation.attribution.block == Block::Hidden;
        let is_exempt =
            [quotation.first_line(), &quotation.attribution].iter().any(|it| self.is_exempt(document, it));
        if self.own_path.is_some() && (is_unseen || is_exempt || !may_be_file(quotation.path)) {
            return None;
        }
        let (folder, is_document) = (self.folder(), self.own_path.is_some());
        let source = self.sources.first_mut()?;
        let outcome = source.judge(quotation.path, folder, |files, path| {
            files.fault_at(quotation, path).filter(|finding| finding.code != Fault::Ambiguous.code())
        });
        match outcome {
            Outcome::Stands => None,
            Outcome::False(finding) => Some(*finding),
            Outcome::NoFile if is_document => {
                Some(source.missing(quotation.path, folder)?.on(quotation.attribution))
            }
            Outcome::NoFile => source.files.fault(quotation),
        }
    }
}
