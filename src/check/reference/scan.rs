//! Finds everything in a document that has the shape of a reference. Most words with a dot name no file,
//! and are dropped later.

use std::ops::Range;

use super::{Forge, Notation, Reference, diagram};
use crate::check::living::instructs_agents;
use crate::code::citation::{self, Citation, Target, Word};
use crate::code::quotation;
use crate::page::{LinkKind, Page, Place};

/// The references of a document, in order.
pub fn references<'a>(document: &str, page: &Page<'a>, forge: &Forge) -> Vec<Reference<'a>> {
    let mut references = Vec::new();
    for link in page.links() {
        let notation = match link.kind {
            LinkKind::Link => Notation::Link,
            LinkKind::Import if instructs_agents(document) => Notation::Import,
            LinkKind::Import => continue,
        };
        references.extend(destination(page, link.destination.clone(), link.destination.start, notation));
    }
    for (span, parents) in diagram::entries(page.text) {
        let citation = Citation { path: &page.text[span.clone()], target: Target::Whole };
        references.push(Reference::new(page, Notation::Entry(parents), span, citation));
    }
    references.sort_by_key(|reference| reference.span.start);

    let mut words = Vec::new();
    for (span, word) in citation::words(page.text) {
        let next = references.get(references.partition_point(|reference| reference.span.end <= span.start));
        if next.is_some_and(|reference| reference.span.start < span.end) {
            continue;
        }
        match word {
            Word::Url => {
                let Some((revision, path_start)) = forge.read(&page.text[span.clone()]) else { continue };
                words.extend(destination(
                    page,
                    span.clone(),
                    span.start + path_start,
                    Notation::Url(revision),
                ));
            }
            Word::Citation(_) if page.place(span.start) == Place::Destination => {}
            Word::Citation(_) if is_elsewhere(&page.text[..span.start]) => {}
            Word::Citation(citation) => words.push(Reference::new(page, Notation::Word, span, citation)),
        }
    }
    references.extend(words);
    references.retain(|reference| reference.place != Place::Hidden);
    references.sort_by_key(|reference| reference.span.start);
    add_bare_lines(page, &mut references);
    attach_fences(page, &mut references);
    attach_quotations(page, &mut references);
    references
}

/// Whether a path after this text is in a revision, a host or a container, as in `v1:src/app.py`.
fn is_elsewhere(before: &str) -> bool {
    before.strip_suffix(':').is_some_and(|place| {
        place.ends_with(|character: char| character.is_ascii_alphanumeric() || "^~}".contains(character))
    })
}

impl<'a> Reference<'a> {
    fn new(page: &Page<'a>, notation: Notation, span: Range<usize>, citation: Citation<'a>) -> Self {
        Self {
            notation,
            place: page.place(span.start),
            path: citation.path,
            path_start: Some(span.start),
            span,
            target: citation.target,
            anchor: None,
            quoted: None,
            quotation: None,
        }
    }
}

/// A link's destination, from `start`, which is past the host and revision of a URL. `None` if it leads to
/// another site, or is a template's.
fn destination<'a>(
    page: &Page<'a>,
    span: Range<usize>,
    start: usize,
    notation: Notation,
) -> Option<Reference<'a>> {
    let written = &page.text[start..span.end];
    let mut citation = Citation::parse(written);
    // In `tel:123` or `std::fs`, what follows the colon is no part of a file.
    let is_file = citation.path.contains(['.', '/']) || written[citation.path.len()..].starts_with('#');
    if !is_file {
        citation = Citation { path: written, target: Target::Whole };
    }
    let (address, anchor) =
        citation.path.split_once('#').map_or((citation.path, None), |(path, anchor)| (path, Some(anchor)));
    citation.path = address.split('?').next().unwrap_or(address);
    let is_ours = !citation.path.starts_with("//")
        && !citation.path.contains([':', '{', '<', '$', '*', '…', '`', '\n']);
    let names_something = !citation.path.is_empty() || (anchor.is_some() && notation == Notation::Link);
    let reference = Reference::new(page, notation, span, citation);
    (is_ours && names_something).then_some(Reference { path_start: Some(start), anchor, ..reference })
}

/// Adds each `:14` that follows a reference with lines, on the same line of the document.
fn add_bare_lines<'a>(page: &Page<'a>, references: &mut Vec<Reference<'a>>) {
    let mut bare = Vec::new();
    for span in page.code_spans().iter().filter(|span| page.text[span.start..].starts_with(':')) {
        let citation = Citation::parse(&page.text[span.clone()]);
        let earlier =
            &references[..references.partition_point(|reference| reference.span.start < span.start)];
        if let Some(before) = earlier.last()
            && citation.path.is_empty()
            && !citation.lines().is_empty()
            && !before.lines().is_empty()
            && page.line_at(before.span.start).number == page.line_at(span.start).number
        {
            let citation = Citation { path: before.path, ..citation };
            bare.push(Reference {
                path_start: None,
                ..Reference::new(page, Notation::Word, span.clone(), citation)
            });
        }
    }
    references.extend(bare);
    references.sort_by_key(|reference| reference.span.start);
}

/// Gives a reference the fence that it alone introduces.
fn attach_fences(page: &Page<'_>, references: &mut [Reference<'_>]) {
    for block in page.code_blocks().iter().filter(|block| !block.content.trim().is_empty()) {
        let Some(last) = page.text[..block.span.start].trim_end().len().checked_sub(1) else { continue };
        let line = page.line_at(last).span_in(page.text);
        let mut files = on_line(references, &line).iter_mut().filter(|reference| !reference.path.is_empty());
        if let (Some(only), None) = (files.next(), files.next()) {
            only.quoted = Some(block.content.clone());
        }
    }
}

/// Gives each quotation to its attribution. What it quotes is the file's text, as a code block's would be.
fn attach_quotations<'a>(page: &Page<'a>, references: &mut Vec<Reference<'a>>) {
    let mut unattached = Vec::new();
    for quotation in quotation::all(page) {
        let line = quotation.attribution.span_in(page.text);
        for quoted in on_line(references, &(quotation.first_line().span_in(page.text).start..line.start)) {
            quoted.place = Place::CodeBlock;
        }
        let quoted = Some(quotation.text());
        match on_line(references, &line)
            .iter_mut()
            .rfind(|reference| reference.path.trim_start_matches("./") == quotation.path)
        {
            Some(reference) => {
                reference.quoted = quoted;
                reference.quotation = Some(quotation);
            }
            // Its path has a space, or is one word such as `Makefile`.
            None => {
                let start = line.start + quotation.attribution.text.rfind(quotation.path).unwrap_or_default();
                let citation = Citation { path: quotation.path, target: Target::Whole };
                let reference =
                    Reference::new(page, Notation::Word, start..start + quotation.path.len(), citation);
                unattached.push(Reference { quoted, quotation: Some(quotation), ..reference });
            }
        }
    }
    references.extend(unattached.into_iter().filter(|reference| reference.place != Place::Hidden));
    references.sort_by_key(|reference| reference.span.start);
}

fn on_line<'r, 'a>(references: &'r mut [Reference<'a>], line: &Range<usize>) -> &'r mut [Reference<'a>] {
    let first = references.partition_point(|reference| reference.span.start < line.start);
    let end = references.partition_point(|reference| reference.span.start < line.end);
    &mut references[first..end.max(first)]
}
