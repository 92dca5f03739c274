//! Finds the names that a document presents as today's.

use std::collections::HashSet;
use std::ops::Range;

use pulldown_cmark::{Event, Tag};
use regex::regex;
use serde::{Deserialize, Serialize};

use super::name::{Name, is_compound, is_word_char};
use crate::check::exempt::exempts_document;
use crate::code::exempt::{exempts_line, speaks_of_the_past};
use crate::page::events;

/// How many bytes on each side of a name are read for what they say of it.
const NEAR: usize = 160;

#[derive(Clone, Serialize, Deserialize)]
pub struct Mention {
    pub name: Name,
    pub span: Range<usize>,
}

/// The parts of a document that hold code, and those that are set in bold.
#[derive(Default)]
struct Regions {
    code: Vec<Range<usize>>,
    bold: Vec<Range<usize>>,
    /// Where each heading starts, with its level and text.
    headings: Vec<(usize, usize, Range<usize>)>,
}

fn markdown(text: &str) -> Regions {
    let mut regions = Regions::default();
    for (event, range) in events(text) {
        match event {
            Event::Code(_) | Event::Start(Tag::CodeBlock(_)) => regions.code.push(range),
            Event::Start(Tag::Strong) if range.len() < 60 => regions.bold.push(range),
            Event::Start(Tag::Heading { level, .. }) => {
                regions.headings.push((range.start, level as usize, range))
            }
            _ => {}
        }
    }
    regions
}

fn restructured(text: &str) -> Regions {
    let mut regions = Regions::default();
    let inline = regex!(r"``[^`\n]+``|:(?:func|meth|class|attr|data|const|exc|obj|envvar|option):`[^`\n]+`");
    let opener = regex!(r"^\s*(?:\.\. (?:code-block|code|sourcecode)::.*|(?:[^.\s].*)?::)\s*$");
    let (mut start, mut block, mut previous) = (0, None::<(usize, usize)>, 0..0);
    for line in text.split_inclusive('\n') {
        let indent = line.len() - line.trim_start().len();
        if let Some((from, _)) = block.take_if(|(_, outer)| indent <= *outer && !line.trim().is_empty()) {
            regions.code.push(from..start);
        }
        if block.is_none() {
            regions.code.extend(inline.find_iter(line).map(|it| start + it.start()..start + it.end()));
            block = opener.is_match(line).then_some((start + line.len(), indent));
            let level = ["===", "---", "~~~", "^^^"].iter().position(|rule| line.starts_with(rule));
            regions.headings.extend(level.map(|level| (start, level, previous.clone())));
        }
        previous = start..start + line.len();
        start += line.len();
    }
    regions.code.extend(block.map(|(from, _)| from..text.len()));
    regions
}

/// The sections that are about other versions than this one, in order.
fn sections_on_the_past(text: &str, regions: &Regions) -> Vec<Range<usize>> {
    let title = regex!(
        r"(?im)\b(?:migrating|migration (?:guide|from|notes|path)|upgrad|breaking|deprecat|removed|renamed|change ?log|changes (?:in|from|since)\b|(?:api|key|notable|recent) changes|(?:version|release) history|release notes|what's new|legacy|v?[0-9]+\.[0-9x]+\.[0-9x]+\b|v[0-9]+\.[0-9x])|^[^a-z]*(?:changes|history|before(?: (?:and|&|/) after)?)\W*(?:$|\()"
    );
    let (mut sections, mut open) = (Vec::new(), None::<(usize, usize)>);
    for (start, level, range) in &regions.headings {
        sections.extend(open.take_if(|(_, outer)| level <= outer).map(|(from, _)| from..*start));
        open = open.or(title.is_match(&text[range.clone()]).then_some((*start, *level)));
    }
    sections.extend(open.map(|(from, _)| from..text.len()));
    sections
}

/// The words that some code binds for itself, as an example does with its variables and helpers.
fn bound(code: &str) -> impl Iterator<Item = &str> {
    let binding = regex!(
        r"(?-u)\b(?:let|let mut|var|val|const|fn|func|def|function|class|struct|type|interface|enum|as|for) +(\w+)|\b([a-z_]\w*)(?:, \w+)? +:?= "
    );
    binding.captures_iter(code).filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str()))
}

fn symbols(code: &str) -> impl Iterator<Item = Mention> {
    regex!(r"(?-u)[\w-]+").find_iter(code).filter_map(move |found| {
        let (word, before, after) = (found.as_str(), &code[..found.start()], &code[found.end()..]);
        let is_file = regex!(r"^(?-u)(?:/|\.(?:[a-z]{1,2}|[jt]sx|json|toml|ya?ml|txt|cpp|mdx|java|html)\b)");
        let name = match word.strip_prefix("--") {
            Some(flag) if flag.len() > 3 && flag.starts_with(char::is_lowercase) => {
                Name::Flag(flag.to_owned())
            }
            None if word.chars().all(is_word_char) && is_compound(word) => Name::Symbol(word.to_owned()),
            _ => return None,
        };
        let span = found.end() - name.word().len()..found.end();
        (!before.ends_with('/') && !is_file.is_match(after)).then_some(Mention { name, span })
    })
}

/// The targets and subcommands of each line that reads as a command.
fn commands(code: &str) -> Vec<Mention> {
    let line = regex!(r"(?m-u)(?:^|&& )[`$ \t]*([a-z][\w-]*)((?: [a-z][\w:-]*)+)");
    let mut mentions = Vec::new();
    for found in line.captures_iter(code) {
        let (mut parent, mut start) = (&found[1], found.get_match().end() - found[2].len());
        for (place, word) in found[2].split(' ').skip(1).enumerate() {
            let span = start + 1..start + 1 + word.len();
            start = span.end;
            let name = match &found[1] {
                "make" | "just" if place == 0 || word.contains('-') => Some(Name::Target(word.to_owned())),
                "npm" | "pnpm" | "yarn" | "bun" if parent == "run" => Some(Name::Target(word.to_owned())),
                _ if place < 3 => Some(Name::Command { parent: parent.to_owned(), word: word.to_owned() }),
                _ => None,
            };
            mentions.extend(
                name.filter(|_| !code[start..].starts_with(['=', '/', '.']))
                    .map(|name| Mention { name, span }),
            );
            parent = word;
        }
    }
    mentions
}

/// Whether the words near a name say that it is not to be found here today, or are a program's output.
fn is_disowned(text: &str, span: &Range<usize>) -> bool {
    let from =
        (span.start.saturating_sub(NEAR)..).find(|&at| text.is_char_boundary(at)).unwrap_or(span.start);
    let to = (0..=span.end + NEAR).rfind(|&at| text.is_char_boundary(at)).unwrap_or(span.end);
    let before = text[from..span.start].rsplit("\n\n").next().unwrap_or("");
    let before = before.rsplit("\n\r\n").next().unwrap_or("");
    let after = text[span.end..to].lines().next().unwrap_or("");
    // A sentence may go on in the next line, unless that begins another block.
    let next_line = text[span.end..to].lines().nth(1).filter(|line| line.starts_with(char::is_lowercase));
    let sentence = format!("{} {}", after.trim_end(), next_line.unwrap_or(""));
    let past = regex!(
        r"(?i-u)\b(?:deprecated|no longer|formerly|previously|obsolete|(?:was|were|been) (?:removed|renamed|replaced|dropped)|(?:is|are) now (?:moved|removed)|ha(?:s|ve) moved|removed in|prior to|(?:before|until) (?:version |v)[0-9]+|(?:older|earlier) (?:versions?|releases?))\b|(?://|#) *(?:before|old)\b"
    );
    let on_line = before.rsplit('\n').next().unwrap_or("");
    let output = regex!(
        r"(?-u)\b[0-9.]+m?s\b +-|=== RUN|--- (?:PASS|FAIL)|\b[0-9]{2}:[0-9]{2}:[0-9]{2}\b|^\s+at |\bpanic: "
    );
    let timing = regex!(r"(?-u)\b[0-9.]+ ?(?:ms|ns/op|ops/sec)\s*$");
    output.is_match(on_line)
        || timing.is_match(after)
        || past.is_match(before)
        || past.is_match(&sentence)
        || speaks_of_the_past(on_line, after)
}

/// The names in a document, in order. A record of the past has none, unless the user has named it.
pub fn mentions(path: &str, text: &str, is_named: bool) -> Vec<Mention> {
    let is_generated =
        |line| regex!(r"(?i)(?:<!--|generated).*do not edit|do not edit this|auto-?generated").is_match(line);
    if (!is_named && exempts_document(path, text)) || text.lines().take(8).any(is_generated) {
        return Vec::new();
    }
    let regions = if path.ends_with(".rst") { restructured(text) } else { markdown(text) };
    let own: HashSet<_> = regions.code.iter().flat_map(|range| bound(&text[range.clone()])).collect();
    let mut mentions = Vec::new();
    for (ranges, is_code) in [(&regions.code, true), (&regions.bold, false)] {
        for range in ranges.iter().filter(|range| !text[range.start..].starts_with("```diff")) {
            let part = &text[range.clone()];
            let found = symbols(part).chain(if is_code { commands(part) } else { Vec::new() });
            let place = |span: Range<usize>| range.start + span.start..range.start + span.end;
            mentions.extend(found.map(|it| Mention { span: place(it.span), ..it }));
        }
    }
    let mut silent = sections_on_the_past(text, &regions);
    let (mut start, mut previous) = (0, "");
    for line in text.split_inclusive('\n') {
        silent.extend(exempts_line(line, previous).then_some(start..start + line.len()));
        (start, previous) = (start + line.len(), line);
    }
    silent.sort_by_key(|range| range.start);
    mentions.sort_by_key(|it| it.span.start);
    mentions.dedup_by_key(|it| it.span.start);
    let mut silent = silent.into_iter().peekable();
    mentions.retain(|Mention { name, span }| {
        while silent.next_if(|range| range.end <= span.start).is_some() {}
        let is_own = matches!(name, Name::Symbol(word) if own.contains(word.as_str()));
        !is_own && silent.peek().is_none_or(|range| range.start > span.start) && !is_disowned(text, span)
    });
    mentions
}
