//! Finds everything in a Markdown document that looks like a reference. The checker later drops what never
//! named a file.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, LinkType, Tag};
use regex::{Regex, regex};

use super::escapes::find_destination;
use super::formats::is_rst;
use super::regions::{Regions, within};
use super::trees::{self, Parents};
use super::{html, rst};
use crate::code::citations::LINES;
use crate::code::quotation;
use crate::page::{Page, events};
use crate::util::text::pattern;

/// How a reference is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notation {
    /// A link's destination, which is relative to the document.
    Link,
    /// In backticks.
    Code,
    /// In prose or a fence.
    Plain,
    /// A URL of this repository's default branch, or with the revision that it pins.
    Url(Option<String>),
}

/// One line or range of a reference, and where its two numbers stand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lines {
    pub range: [usize; 2],
    pub spans: [Range<usize>; 2],
}

/// All spans are in bytes of the document.
#[derive(Clone, Debug)]
pub struct Reference<'a> {
    pub notation: Notation,
    pub span: Range<usize>,
    /// The path as it is spelled, which ends the URL or begins the reference.
    pub path: &'a str,
    /// `None` for a bare `:14`, which takes its path from the reference before it.
    pub path_start: Option<usize>,
    pub lines: Vec<Lines>,
    pub symbol: Option<&'a str>,
    /// The text that it quotes, or the fence that it introduces.
    pub quoted: Option<String>,
    /// What follows the `#` of a link that cites no lines. A link within its page has an empty `path`.
    pub anchor: Option<&'a str>,
    /// What stands above it, if it is an entry of a tree diagram.
    pub parents: Option<Parents>,
}

impl<'a> Reference<'a> {
    /// A reference to a path alone, which begins its span.
    fn to(path: &'a str, notation: Notation, span: Range<usize>) -> Self {
        let (path_start, lines) = (Some(span.start), Vec::new());
        Self {
            notation,
            span,
            path,
            path_start,
            lines,
            symbol: None,
            quoted: None,
            anchor: None,
            parents: None,
        }
    }

    /// Whether it stands in the text, and is no link or URL.
    pub fn is_word(&self) -> bool {
        matches!(self.notation, Notation::Code | Notation::Plain)
    }

    /// Whether it says something of a file's content, and not only that the file exists.
    pub fn is_precise(&self) -> bool {
        !self.lines.is_empty() || self.symbol.is_some() || self.quoted.is_some()
    }
}

/// Where the repository is on the web, and which branches are its main line.
#[derive(Default)]
pub struct Forge {
    /// Each as `host/owner/name`, in lower case.
    pub homes: Vec<String>,
    pub branches: Vec<String>,
}

fn regions(text: &str) -> Regions {
    let mut regions = Regions::default();
    let parser = events(text);
    let find = |range: &Range<usize>, opener: &str, url: &str| {
        let after = range.start + text[range.clone()].rfind(opener)?;
        let found = find_destination(&text[after..range.end], url)?;
        (!url.is_empty()).then_some(after + found.start..after + found.end)
    };
    regions.destinations.extend(parser.definitions().filter_map(|(span, url)| find(&span, "]:", url)));
    for (event, range) in parser {
        match event {
            Event::Start(
                Tag::Link { link_type: LinkType::Inline, dest_url, .. }
                | Tag::Image { link_type: LinkType::Inline, dest_url, .. },
            ) => {
                regions.destinations.extend(find(&range, "](", &dest_url));
            }
            Event::Code(_) => regions.code.push(range),
            Event::Start(Tag::CodeBlock(_)) => regions.fences.push(range),
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_)
                if text[range.clone()].trim_start().starts_with("<!--") =>
            {
                regions.comments.push(range)
            }
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                regions.destinations.extend(html::destinations(text, range));
            }
            _ => {}
        }
    }
    regions.destinations.sort_by_key(|range| range.start);
    regions
}

fn lines_at(text: &str, span: Range<usize>) -> Vec<Lines> {
    let range_pattern = regex!(r"([0-9]+)(?:[-–]L?([0-9]+))?");
    let read = |found: regex::Captures<'_>| {
        let numbers = [found.get(1)?, found.get(2).or(found.get(1))?];
        let range = [numbers[0].as_str().parse().ok()?, numbers[1].as_str().parse().ok()?];
        let spans = numbers.map(|number| span.start + number.start()..span.start + number.end());
        Some(Lines { range, spans })
    };
    range_pattern.captures_iter(&text[span.clone()]).filter_map(read).collect()
}

/// A link's destination, from `start`, which is past the host and revision of a URL.
fn destination(text: &str, span: Range<usize>, start: usize, notation: Notation) -> Option<Reference<'_>> {
    static PARTS: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!(r"^([^#?:]*)(?:\?[^#]*)?(?:({LINES})|#(.*))?$")));
    let parts = PARTS.captures(&text[start..span.end]).filter(|parts| !parts[1].starts_with("//"))?;
    let lines = parts.get(2).map(|lines| lines_at(text, start + lines.start()..start + lines.end()));
    let (path, lines) = (parts.get(1)?.as_str(), lines.unwrap_or_default());
    let anchor = parts.get(3).map(|anchor| anchor.as_str());
    let names_something = !path.is_empty() || anchor.is_some() && notation == Notation::Link;
    names_something.then(|| Reference {
        path_start: Some(start),
        lines,
        anchor,
        ..Reference::to(path, notation, span)
    })
}

impl Forge {
    fn reference<'a>(&self, text: &'a str, span: Range<usize>) -> Option<Reference<'a>> {
        let file_url = regex!(r"^https?://(?:www\.)?(.+?)/(?:-/)?(?:blob|tree)/([^/]+)/");
        let found =
            file_url.captures(&text[span.clone()]).filter(|it| self.homes.contains(&it[1].to_lowercase()))?;
        let pin = Some(found[2].to_owned()).filter(|revision| !self.branches.contains(revision));
        destination(text, span.clone(), span.start + found[0].len(), Notation::Url(pin))
    }
}

/// The references of a Markdown text.
pub fn references<'a>(text: &'a str, forge: &Forge) -> Vec<Reference<'a>> {
    references_among(&regions(text), text, forge)
}

/// The references of a document, in the format that its path shows.
pub fn references_of<'a>(document: &str, text: &'a str, forge: &Forge) -> Vec<Reference<'a>> {
    if is_rst(document) {
        references_among(&rst::regions(text), text, forge)
    } else {
        references(text, forge)
    }
}

fn references_among<'a>(regions: &Regions, text: &'a str, forge: &Forge) -> Vec<Reference<'a>> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        let url = r#"[a-z]+://[^\s<>()\[\]`"'|]*[^\s<>()\[\]`"'|.,;:*]"#;
        let symbol = r"(?:::?[A-Za-z_][A-Za-z0-9_]*)+";
        pattern(&format!(r"({url})|([\w.@/+-]*[./][\w.@/+-]*[\w/]|[\w.@+-]+/)(?:({LINES})|({symbol}))?"))
    });
    let link = |span: &Range<usize>| destination(text, span.clone(), span.start, Notation::Link);
    let mut references: Vec<_> = regions.destinations.iter().filter_map(link).collect();
    let linked: HashSet<_> = references.iter().map(|link| link.span.start).collect();
    let mut entries = trees::entries(text);
    entries.retain(|(span, _)| !within(&regions.comments, span.start));
    let drawn: Vec<_> = entries.iter().map(|(span, _)| span.clone()).collect();
    references.extend(entries.into_iter().map(|(span, parents)| Reference {
        parents: Some(parents),
        ..Reference::to(&text[span.clone()], Notation::Plain, span)
    }));
    for word in WORD.captures_iter(text) {
        let span = word.get_match().range();
        let is_link = within(&regions.destinations, span.start)
            && (word.get(1).is_none() || linked.contains(&span.start));
        if is_link || within(&drawn, span.start) || within(&regions.comments, span.start) {
            continue;
        }
        let Some(path) = word.get(2) else {
            references.extend(forge.reference(text, span));
            continue;
        };
        if is_part_of_a_pattern(&text[..span.start], &text[span.end..]) {
            continue;
        }
        let notation = if within(&regions.code, span.start) { Notation::Code } else { Notation::Plain };
        references.push(Reference {
            lines: word.get(3).map(|lines| lines_at(text, lines.range())).unwrap_or_default(),
            symbol: word.get(4).and_then(|symbol| symbol.as_str().rsplit(':').next()),
            ..Reference::to(path.as_str(), notation, span)
        });
    }
    references.sort_by_key(|reference| reference.span.start);
    add_bare_lines(text, regions, &mut references);
    attach_quotations(text, regions, &mut references);
    references
}

/// Adds each `:14` that follows a reference with lines, on the same line of the document.
fn add_bare_lines<'a>(text: &'a str, regions: &Regions, references: &mut Vec<Reference<'a>>) {
    static BARE: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^`({LINES})`$")));
    let line_ends: Vec<_> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let line_of = |at: usize| line_ends.partition_point(|&end| end < at);
    let bare = regions.code.iter().filter(|code| text[code.start..].starts_with("`:")).filter_map(|code| {
        let span = BARE.is_match(&text[code.clone()]).then(|| code.start + 1..code.end - 1)?;
        let before = references[..references.partition_point(|it| it.span.start < span.start)].last()?;
        let continues = !before.lines.is_empty() && line_of(before.span.end) == line_of(span.start);
        continues.then(|| Reference {
            path_start: None,
            lines: lines_at(text, span.clone()),
            ..Reference::to(before.path, before.notation.clone(), span)
        })
    });
    let bare: Vec<_> = bare.collect();
    references.extend(bare);
    references.sort_by_key(|reference| reference.span.start);
}

/// Whether a path goes on as a glob, a placeholder, a variable or a home folder. Two stars are emphasis.
fn is_part_of_a_pattern(before: &str, after: &str) -> bool {
    let starred = before.ends_with('*') != after.starts_with('*');
    let is_open = after.starts_with(['{', '…'])
        || (after.starts_with('<') && !after.starts_with("</") && !after.starts_with("<br"));
    starred || is_open || before.ends_with(['~', '$', '}', '\\', '%'])
}

/// Gives a reference the block quote that it is the attribution of, or the fence that it alone introduces.
fn attach_quotations(text: &str, regions: &Regions, references: &mut [Reference<'_>]) {
    let line_before = |at: usize| {
        let end = text[..at].trim_end().len();
        text[..end].rfind('\n').map_or(0, |start| start + 1)..end
    };
    let fences = regions.fences.iter().map(|fence| {
        let body =
            text[fence.clone()].trim_end().split_once('\n').and_then(|(_, rest)| rest.rsplit_once('\n'));
        (line_before(fence.start), body.map_or("", |(body, _)| body).to_owned())
    });
    let may_quote = text.contains("> --") || text.contains("> —");
    let quotations = if may_quote { quotation::scan(&Page::parse(text)).0 } else { Vec::new() };
    let quotes = quotations.iter().map(|quotation| (quotation.attribution.span_in(text), quotation.text()));
    for (line, quoted) in fences.chain(quotes).filter(|(_, quoted)| !quoted.trim().is_empty()) {
        let [first, end] =
            [line.start, line.end].map(|at| references.partition_point(|it| it.span.start < at));
        let mut files = references[first..end].iter_mut().filter(|it| !it.path.is_empty());
        if let (Some(only), None) = (files.next(), files.next()) {
            only.quoted = Some(quoted);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Vec<String> {
        let forge = Forge { homes: vec!["example.invalid/me/it".into()], branches: vec!["main".into()] };
        let describe = |it: &Reference<'_>| {
            let lines: Vec<_> = it.lines.iter().map(|lines| lines.range).collect();
            format!("{:?} {} {lines:?}{}", it.notation, it.path, it.symbol.unwrap_or_default())
        };
        references(text, &forge).iter().map(describe).collect()
    }

    #[test]
    fn each_form_is_found() {
        assert_eq!(
            found("[é](../a.rs#L1-L2) `b/c.rs:3,5–6` **d.rs**."),
            ["Link ../a.rs [[1, 2]]", "Code b/c.rs [[3, 3], [5, 6]]", "Plain d.rs []"]
        );
        assert_eq!(
            found("`a.rs::Store::save` [b.rs:1-5]()\n\n[x]: c/#top"),
            ["Code a.rs []save", "Plain b.rs [[1, 5]]", "Link c/ []"]
        );
        let urls = "[x](https://example.invalid/me/it/blob/main/a.rs#L4), https://example.invalid/me/it/blob/v1/b.rs.";
        assert_eq!(found(urls), ["Url(None) a.rs [[4, 4]]", "Url(Some(\"v1\")) b.rs []"]);
    }

    #[test]
    fn patterns_comments_and_other_sites_are_not() {
        let text = "`src/*.rs` `~/a.toml` `${X}/b.rs` `c/{d,e}` <!-- f.rs --> https://example.invalid/you/it/blob/main/a.rs [m](mailto:x)";
        assert_eq!(found(text), [""; 0]);
    }
}
