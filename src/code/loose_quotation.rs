//! Finds what a reader takes for an attributed quotation, though it lacks the form that reports must use: on
//! one line, nested, in HTML, or with more than the path in its attribution.

use regex::regex;

use super::file_name::{has_source_extension, may_be_file};
use super::quotation::{self, Quotation, location};
use crate::page::{Block, Line, Page};

/// A line has few dashes, and trying every one of a very long line would take quadratic time.
const TRIED_DASHES: usize = 20;

/// The quotations of every form, in order. Those in comments are among them, since a model reads comments.
pub fn all_quotations<'a>(document: &Page<'a>) -> Vec<Quotation<'a>> {
    let mut quotations = quotation::scan(document).0;
    let mut is_taken = vec![false; document.lines.len() + 1];
    for quotation in &quotations {
        is_taken[quotation.first_line().number..=quotation.attribution.number].fill(true);
    }
    let is_left = |line: &Line<'_>| {
        let is_quoted = match line.block {
            Block::Quote => true,
            Block::Hidden => line.after_quote_mark().is_some(),
            Block::Prose => line.content().starts_with("<figcaption"),
            Block::Fence => false,
        };
        is_quoted && !is_taken[line.number]
    };
    for block in document.lines.chunk_by(|a, b| is_left(a) == is_left(b)).filter(|block| is_left(&block[0])) {
        read_block(document, block, &mut quotations);
    }
    quotations.sort_by_key(|quotation| quotation.attribution.number);
    quotations
}

/// A line without the marks of the quotes and lists that it stands in.
fn innermost<'a>(line: &Line<'a>) -> &'a str {
    let marks = regex!(r"^(?:\s*(?:(?:[-*+]|[0-9]{1,3}[.)])\s+)*>)*").find(line.text);
    line.text[marks.map_or(0, |marks| marks.end())..].trim()
}

fn read_block<'a>(document: &Page<'a>, block: &[Line<'a>], quotations: &mut Vec<Quotation<'a>>) {
    let label = regex!(r"^(?:\[!|\*\*|(?i-u:note|tip|warning|important|caution|see also):)");
    let is_call_out = label.is_match(innermost(&block[0]));
    let mut body = Vec::new();
    for (index, line) in block.iter().enumerate() {
        let text = innermost(line);
        let is_diff = block.get(index + 1).is_some_and(|next| innermost(next).starts_with("+++"));
        // A call-out may end a sentence with a dash and a file, and quote nothing.
        let found = split_attribution(text).filter(|(before, _)| !is_call_out || before.is_empty());
        match found.filter(|_| !is_diff && !document.is_fenced(line)) {
            Some((before, place)) => {
                if !before.is_empty() {
                    body.push((*line, before));
                }
                quotations.push(Quotation::new(place, std::mem::take(&mut body), *line).loosened());
            }
            None if body.is_empty() && text.is_empty() => {}
            None => body.push((*line, text)),
        }
    }
}

/// What stands before an attribution on its line, and the place that it names.
fn split_attribution(text: &str) -> Option<(&str, quotation::Place<'_>)> {
    let form = regex!(
        r#"^(.*?)(?:(?:^|\s)-{2,3}\s|-{3}|[—–]|&[mn]dash;|<(?:cite|footer|figcaption)>|^[*_]*Source:)(?:[\s*\[`]|<[a-z][^<>]*>)*([^\s`*<>\[\](),—]*[A-Za-z0-9])"#
    );
    let closing = regex!(r"^(?:[\s`*_\].]|<[^<>]*>|\([^()]*\)|,? lines? [0-9–-]+)*$");
    let mut from = 0;
    for _ in 0..TRIED_DASHES {
        let found = form.captures(&text[from..])?;
        let before = &text[..from + found[1].len()];
        let after = &text[from + found[0].len()..];
        let (path, lines) = location(found.get(2)?.as_str());
        let is_file = may_be_file(path) && (has_source_extension(path) || lines.is_some());
        let is_elsewhere = after.trim_start_matches('`').starts_with("](http");
        if is_file && !is_elsewhere && (before.is_empty() || closing.is_match(after)) {
            return Some((before.trim_end(), (path, lines)));
        }
        from += found[0].len();
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::code::flat_file::FlatFile;
    use crate::code::quotation::Fault;

    fn faults(text: &str) -> Vec<Option<Fault>> {
        let file = FlatFile::new("if size < 3:\n    trim()\n".to_owned());
        let quotations = all_quotations(&Page::parse(text));
        assert!(quotations.iter().all(|quotation| quotation.path == "a.py"), "{text}");
        quotations.iter().map(|quotation| quotation.fault_in(&file, "a.py").map(|(fault, _)| fault)).collect()
    }

    #[test]
    fn every_form_that_reads_as_a_quotation_is_checked() {
        for form in [
            "1. > TEXT --- `a.py`",
            "> \"TEXT\" — a.py:2",
            "> > TEXT\n> > --- `a.py`",
            "- - > TEXT\n    > --- `a.py`",
            "> TEXT\n> — [`a.py`](a.py), near the end",
            "> TEXT\n\n— `a.py`",
            "    > TEXT\n    > --- `a.py`",
            "<blockquote>TEXT<br>--- <code>a.py</code></blockquote>",
            "<blockquote>\n\nTEXT\n\n--- `a.py`\n</blockquote>",
            "<BLOCKQUOTE>\n<p>TEXT</p>\n<cite>a.py</cite>\n</BLOCKQUOTE>",
            "<!--\n> TEXT\n> --- `a.py`\n-->",
            "<!--\n```\n-->\n\n> TEXT\n> --- `a.py`\n\n<!--\n```\n-->",
        ] {
            assert_eq!(faults(&form.replace("TEXT", "trim()")), [None], "{form}");
            assert_eq!(faults(&form.replace("TEXT", "grow()")), [Some(Fault::NotFound)], "{form}");
        }
        assert_eq!(faults("<blockquote>if size &lt; 3: &mdash; a.py</blockquote>"), [None]);
    }

    #[test]
    fn a_call_out_a_diff_and_a_saying_are_no_quotations() {
        for text in [
            "> **Note:** one file has the settings — `a.py`",
            "> --- a/a.py\n> +++ b/a.py",
            "> Less is more. — Some Person",
            "> One file — `a.py` — has it all.",
            "```\n> grow() --- `a.py`\n```",
        ] {
            assert_eq!(faults(text), [], "{text}");
        }
    }
}
