//! Where reStructuredText has its links, its literals and its comments.

use std::ops::Range;

use regex::regex;

use super::regions::{Regions, within};

/// The bytes of each block that is indented below a line that `opens` it, with that line if it is a comment.
fn blocks(text: &str, opens: impl Fn(&str) -> bool) -> Vec<Range<usize>> {
    let (mut blocks, mut opener, mut start) = (Vec::<Range<usize>>::new(), None, 0);
    for line in text.split_inclusive('\n') {
        let (indent, end) = (line.len() - line.trim_start().len(), start + line.len());
        let is_inside = opener.is_some_and(|outer| indent > outer || line.trim().is_empty());
        match blocks.last_mut() {
            Some(block) if is_inside => block.end = end,
            _ => {
                opener = opens(line.trim()).then_some(indent);
                let first = if is_comment(line.trim()) { start } else { end };
                blocks.extend(opener.map(|_| first..end));
            }
        }
        start = end;
    }
    blocks
}

fn is_comment(line: &str) -> bool {
    line == ".." || line.starts_with(".. ") && !regex!(r"^\.\. +(?:[_\[|]|\S+::)").is_match(line)
}

fn opens_literal(line: &str) -> bool {
    line.ends_with("::") && !line.starts_with(".. ")
        || regex!(r"^\.\. +(?:code|code-block|sourcecode|parsed-literal|raw|toctree)::").is_match(line)
}

pub fn regions(text: &str) -> Regions {
    let (literals, mut comments) = (blocks(text, opens_literal), blocks(text, is_comment));
    let mut code = Vec::new();
    let mut destinations = Vec::new();
    let inline = regex!(r"``[^`]+``|(?::([\w:-]+):)?`([^`]+)`(_)?");
    for found in inline.captures_iter(text).filter(|it| !within(&literals, it.get_match().start())) {
        let (span, role) = (found.get_match().range(), found.get(1).map(|role| role.as_str()));
        let target = found.get(2).and_then(|inside| {
            let bracketed = inside.as_str().strip_suffix('>').and_then(|rest| rest.rfind('<'));
            let whole = (role == Some("download")).then(|| inside.range());
            bracketed.map(|at| inside.start() + at + 1..inside.end() - 1).or(whole)
        });
        match role {
            None if found.get(3).is_some() => destinations.extend(target),
            Some("download") => destinations.extend(target),
            None | Some("file" | "code" | "literal") => code.push(span),
            // Other roles name labels, pages and objects, and not files.
            Some(_) => comments.push(span),
        }
    }
    let directive = regex!(
        r"(?m)^[ \t]*\.\. +(?:(?:\|[^|\n]+\| +)?(?:image|figure|include|literalinclude)::|_[^:\n]+:) +(\S+)[ \t\r]*$"
    );
    destinations.extend(directive.captures_iter(text).filter_map(|it| Some(it.get(1)?.range())));
    // A target that ends in an underscore is another target's name.
    destinations.retain(|it| {
        !within(&literals, it.start)
            && !text[it.clone()].ends_with('_')
            && !text[it.clone()].contains(['@', '\n'])
    });
    comments.sort_by_key(|range| range.start);
    comments.dedup_by(|inner, outer| inner.start < outer.end);
    destinations.retain(|it| !within(&comments, it.start));
    destinations.sort_by_key(|range| range.start);
    Regions { destinations, code, fences: Vec::new(), comments }
}
