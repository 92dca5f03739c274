//! Finds the quotations in a report, and checks that the source really contains them.

use regex::regex;

use super::LineRange;
use super::citation::Citation;
use super::file_name::may_be_file;
use super::flat_file::FlatFile;
use super::loose_quotation::all_quotations;
use super::nearest::{departure, nearest};
use crate::page::finding::Finding;
use crate::page::{Block, Line, Page, closes_fence, fence_opener};
use crate::util::text::{collapse_whitespace, commas, is_indentation_syntax, shorten};

/// How much of the nearest match a refusal shows, so that a minified file does not flood a prompt.
const SHOWN_LINES: usize = 12;
const SHOWN_LINE_BYTES: usize = 400;

/// Why a file does not bear a quotation out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Empty,
    /// The file has it more than once, and its lines do not say which is meant.
    Ambiguous,
    CutWord,
    ChangedIndentation,
    /// The file has it, but elsewhere.
    WrongLines,
    NotFound,
}

impl Fault {
    pub fn code(self) -> &'static str {
        match self {
            Self::Empty => "empty-quotation",
            Self::Ambiguous => "ambiguous-quotation",
            Self::CutWord => "cut-word",
            Self::ChangedIndentation => "changed-indentation",
            Self::WrongLines => "wrong-lines",
            Self::NotFound => "quotation-not-found",
        }
    }

    /// Whether the quotation's characters do stand in the file, at the lines that it gives.
    pub fn is_inexact(self) -> bool {
        matches!(self, Self::CutWord | Self::ChangedIndentation)
    }

    fn on(self, line: Line<'_>, message: impl Into<String>, help: impl Into<String>) -> (Self, Finding) {
        (self, Finding::new(self.code(), message).on(line).help(help))
    }
}

/// A path, and its lines if any are given.
pub type Place<'a> = (&'a str, Option<LineRange>);

#[derive(Debug)]
pub struct Quotation<'a> {
    pub path: &'a str,
    pub range: Option<LineRange>,
    body: Vec<Line<'a>>,
    /// What each line of the body quotes.
    quoted: Vec<&'a str>,
    pub attribution: Line<'a>,
    /// Whether it was written for a reader and not for the check, so that markup may surround its words.
    pub is_loose: bool,
}

fn unquoted<'a>(line: &Line<'a>) -> &'a str {
    line.after_quote_mark().unwrap_or(line.text).trim()
}

/// Reads ``--- `path:10-12` ``. Without backticks a line of a quoted diff would look the same,
/// so they may be left out only on the last line of a block.
fn attribution(text: &str, ends_block: bool) -> Option<Place<'_>> {
    let marker = regex!(r"^(?:-{2,3}|—|–)\s*(?:`([^`]+)`\.?|([^\s`<\[*-][^\s<]*))$");
    if !text.starts_with(['-', '—', '–']) {
        return None;
    }
    let marked = marker.captures(text)?;
    Some(location(marked.get(1).or(marked.get(2).filter(|_| ends_block))?.as_str()))
}

/// A quotation is one unbroken passage. With a symbol or several ranges, the whole text is taken for the
/// path, so that what cannot be checked is not passed.
pub(super) fn location(text: &str) -> Place<'_> {
    let text = text.strip_prefix("./").unwrap_or(text);
    let citation = Citation::parse(text);
    match citation.lines() {
        [lines] if !citation.path.is_empty() => (citation.path, Some(*lines)),
        _ => (text, None),
    }
}

/// The quotations of a user's document in every form, in order. Those in comments are left out, and so are
/// those that are attributed to a person or a site.
pub fn all<'a>(page: &Page<'a>) -> Vec<Quotation<'a>> {
    all_quotations(page)
        .into_iter()
        .filter(|quotation| quotation.attribution.block != Block::Hidden && may_be_file(quotation.path))
        .map(Quotation::loosened)
        .collect()
}

/// The quotations of a document, and the first line of each quoted block that names no file.
pub fn scan<'a>(page: &Page<'a>) -> (Vec<Quotation<'a>>, Vec<Line<'a>>) {
    let mut quotations = Vec::new();
    let mut unattributed = Vec::new();
    let mut pending: Vec<Line<'a>> = Vec::new();
    for (index, line) in page.lines.iter().enumerate() {
        let is_quoted = line.block == Block::Quote;
        let next = page.lines.get(index + 1);
        let ends_block = is_quoted && next.is_none_or(|next| next.block != Block::Quote || next.is_lazy());
        // An attribution with no block quote above it is kept as an empty quotation. It then fails the
        // check, instead of looking like a source that was verified.
        let is_seen = is_quoted || line.block == Block::Prose;
        if is_seen && let Some(place) = attribution(unquoted(line), ends_block) {
            let body = pending.drain(..).map(|line| (line, unquoted(&line))).collect();
            quotations.push(Quotation::new(place, body, *line));
        } else if !is_quoted {
            let attribution_follows = next.is_some_and(|next| {
                next.block == Block::Prose && attribution(next.text.trim(), false).is_some()
            });
            if !(line.is_blank() && attribution_follows) {
                unattributed.extend(claim(&std::mem::take(&mut pending)));
            }
        } else if !(pending.is_empty() && unquoted(line).is_empty()) {
            // Prose that runs on from one attribution is no part of the next quotation.
            if pending.first().is_some_and(Line::is_lazy) && !line.is_lazy() {
                unattributed.extend(claim(&std::mem::take(&mut pending)));
            }
            pending.push(*line);
        }
    }
    unattributed.extend(claim(&pending));
    (quotations, unattributed)
}

/// The first line of a quoted block, unless it is a call-out (`> [!NOTE]`) that claims no source.
fn claim<'a>(block: &[Line<'a>]) -> Option<Line<'a>> {
    let names_source =
        block.iter().any(|line| unquoted(line).starts_with(['—', '–']) || unquoted(line).starts_with("--"));
    block.first().copied().filter(|first| names_source || !unquoted(first).starts_with("[!"))
}

pub fn unattributed(line: Line<'_>) -> Finding {
    if line.is_lazy() && !line.text.contains(['<', '>']) {
        return Finding::new(
            "unattributed-quotation",
            "Markdown shows this line as part of the quotation above",
        )
        .on(line)
        .help("put a blank line before it");
    }
    Finding::new("unattributed-quotation", "this quotation names no file, so it cannot be checked")
        .on(line)
        .help("end it with a line of just > --- `path/to/file:10-12`, or do not set it as a block quote")
}

fn nearest_match(file: &FlatFile, path: &str, quoted: &str) -> Option<String> {
    let place = file.lines_of(&nearest(&file.text, quoted)?);
    let lines = file.raw_lines(place).take(SHOWN_LINES);
    let shown: String = lines.map(|line| format!("> {}\n", shorten(line, SHOWN_LINE_BYTES))).collect();
    let passage = &file.text[file.span_of(place).start..];
    let contrast = departure(passage, quoted)
        .map(|(has, given)| format!("the file has `{has}` where you wrote `{given}`; "))
        .unwrap_or_default();
    Some(format!("{contrast}the nearest match is\n{shown}> --- `{path}:{place}`"))
}

/// The lines of the first few places where a file holds a text, whitespace aside.
pub fn locate(file: &str, quoted: &str) -> Vec<LineRange> {
    let quoted = collapse_whitespace(quoted);
    if quoted.is_empty() { Vec::new() } else { FlatFile::new(file.to_owned()).occurrences(&quoted, None) }
}

/// A text without the HTML tags, entities and quotation marks that only present it.
fn without_markup(text: &str) -> String {
    let tag = regex!(r"(?i-u:</?(?:(blockquote|br|p|pre|footer)|a|b|cite|code|em|i|q|span|strong)\b)[^<>]*>");
    let bare = tag.replace_all(text, |tag: &regex::Captures<'_>| if tag.get(1).is_some() { " " } else { "" });
    let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&#39;", "'"), ("&amp;", "&")];
    let decoded = entities.iter().fold(bare.into_owned(), |text, (entity, mark)| text.replace(entity, mark));
    let marks = ['"', '“', '”', '`', '*'];
    let inner = decoded.trim().strip_prefix(marks).and_then(|rest| rest.strip_suffix(marks));
    collapse_whitespace(inner.unwrap_or(&decoded))
}

impl<'a> Quotation<'a> {
    /// `body` has each line with what it quotes.
    pub fn new((path, range): Place<'a>, body: Vec<(Line<'a>, &'a str)>, attribution: Line<'a>) -> Self {
        let is_loose = body.first().is_some_and(|(line, text)| line.is_lazy() && text.starts_with('<'));
        let (body, quoted) = body.into_iter().unzip();
        Self { path, range, body, quoted, attribution, is_loose }
    }

    pub fn loosened(self) -> Self {
        Self { is_loose: true, ..self }
    }

    pub fn first_line(&self) -> &Line<'a> {
        self.body.first().unwrap_or(&self.attribution)
    }

    /// Whether a reader sees it, and it has a word or a name: three characters or more, with a letter.
    pub fn is_substantial(&self) -> bool {
        let lines = self.quoted.iter().filter(|line| fence_opener(line).is_none());
        let mut words = lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
        self.attribution.block != Block::Hidden
            && words.any(|word| word.chars().nth(2).is_some() && word.contains(char::is_alphabetic))
    }

    /// The lines of a file at which it stands, if it passes the check there or once did.
    pub fn place_in(&self, file: &str) -> Option<LineRange> {
        let file = FlatFile::new(file.to_owned());
        if !self.unexplained_fault_in(&file, self.path).is_none_or(|(fault, _)| fault.is_inexact()) {
            return None;
        }
        let needle = self.needle_for(&file);
        let whole = file.occurrences(&needle, self.range).pop();
        whole.or_else(|| Some(file.lines_of(&file.first_match(&needle, self.range)?)))
    }

    pub fn text(&self) -> String {
        self.quoted.join("\n")
    }

    /// The text to look for. A code fence around the quoted lines is dropped, unless the file has it too.
    fn needle_for(&self, file: &FlatFile) -> String {
        let whole = collapse_whitespace(&self.quoted.join(" "));
        match self.quoted.as_slice() {
            [first, inner @ .., last]
                if fence_opener(first).is_some_and(|opener| closes_fence(last, opener))
                    && !file.text.contains(&whole) =>
            {
                collapse_whitespace(&inner.join(" "))
            }
            _ if self.is_loose && !file.text.contains(&whole) => without_markup(&whole),
            _ => whole,
        }
    }

    /// What is wrong with it, if it means this file, which is at `path`.
    pub fn fault_in(&self, file: &FlatFile, path: &str) -> Option<(Fault, Finding)> {
        let (fault, finding) = self.unexplained_fault_in(file, path)?;
        if fault != Fault::NotFound {
            return Some((fault, finding));
        }
        let finding = finding.on(self.first_wrong_line(file));
        match nearest_match(&file.redacted(), path, &file.redact(&self.needle_for(file))) {
            Some(help) => Some((fault, finding.help(help))),
            None => Some((fault, finding)),
        }
    }

    /// Whether the file that it names bears it out.
    pub fn is_in(&self, file: &FlatFile) -> bool {
        self.unexplained_fault_in(file, self.path).is_none()
    }

    /// As [`Self::fault_in`], without the costly search for what the writer may have meant.
    pub(super) fn unexplained_fault_in(&self, file: &FlatFile, path: &str) -> Option<(Fault, Finding)> {
        let quoted = self.needle_for(file);
        if quoted.is_empty() {
            let help = "set the quoted lines as a block quote, with the attribution as its last line";
            return Some(Fault::Empty.on(self.attribution, "nothing is quoted above this attribution", help));
        }
        let places = |found: &[LineRange]| commas(found.iter().map(|lines| format!("`{path}:{lines}`")));
        let has_range = self.range.is_none_or(|range| file.has_lines(range));
        if has_range {
            match file.occurrences(&quoted, self.range).as_slice() {
                [] => {}
                [only] => return self.indentation_fault(file, path, *only),
                several => {
                    let message = format!("this quotation occurs more than once in `{path}`");
                    let help = format!("quote more, or give the lines that you mean: {}", places(several));
                    return Some(Fault::Ambiguous.on(self.body[0], message, help));
                }
            }
            if let Some(cut) = self.cut_fault(file, path, &quoted) {
                return Some(cut);
            }
        }
        let elsewhere = file.occurrences(&quoted, None);
        if elsewhere.is_empty() {
            let message = format!("this quotation does not occur in `{path}`");
            let help = "copy one unbroken passage from the file, with no escapes, ellipses or line numbers";
            return Some(Fault::NotFound.on(self.body[0], message, help));
        }
        let message = if has_range {
            format!("the quotation is in `{path}`, but not inside these lines")
        } else {
            format!("this is no range of `{path}`, which has {} lines", file.line_count())
        };
        Some(Fault::WrongLines.on(self.attribution, message, format!("it stands at {}", places(&elsewhere))))
    }

    fn cut_fault(&self, file: &FlatFile, path: &str, quoted: &str) -> Option<(Fault, Finding)> {
        let (word, starts) = file.cut_word(&file.first_match(quoted, self.range)?)?;
        let (verb, line) = if starts { ("starts", self.body.first()?) } else { ("ends", self.body.last()?) };
        let message = format!("this quotation {verb} inside `{}` in `{path}`", shorten(word, 80));
        Some(Fault::CutWord.on(*line, message, "quote whole words and numbers"))
    }

    /// Where indentation is syntax, a quotation that shows some must not move a line to another block. Its first
    /// line is free, since a copy often starts at the first word.
    fn indentation_fault(&self, file: &FlatFile, path: &str, lines: LineRange) -> Option<(Fault, Finding)> {
        if self.body.len() < 3 || !is_indentation_syntax(path) {
            return None;
        }
        let indent = |text: &str| text.len() - text.trim_start().len();
        let marked = self.body.iter().filter_map(|line| Some((line, line.after_quote_mark()?)));
        let shown = marked.filter(|(_, text)| !text.trim().is_empty() && fence_opener(text.trim()).is_none());
        let real = file.raw_lines(lines).filter(|text| !text.trim().is_empty());
        let pairs: Vec<_> = shown.zip(real).skip(1).collect();
        let is_line_for_line = pairs.iter().all(|((_, shown), real)| real.trim().starts_with(shown.trim()));
        // A quotation that shows no indentation claims none. A quote's `>` has one space after it.
        let is_flat = pairs.iter().all(|((_, shown), _)| indent(shown) <= 1);
        let moved = pairs.windows(2).find_map(|pair| {
            let ((_, shown_above), real_above) = pair[0];
            let ((line, shown), real) = pair[1];
            let step = indent(shown).cmp(&indent(shown_above));
            (!is_flat && step != indent(real).cmp(&indent(real_above))).then_some(*line)
        });
        let message = format!("this line is indented into another block than in `{path}`");
        let line = moved.filter(|_| is_line_for_line)?;
        Some(Fault::ChangedIndentation.on(line, message, "keep the indentation of the file"))
    }

    /// The line at which the quotation departs from the file.
    fn first_wrong_line(&self, file: &FlatFile) -> Line<'_> {
        let lines = &self.quoted;
        let ends: Vec<_> = (1..lines.len()).collect();
        let is_in_file = |&end: &usize| file.text.contains(&collapse_whitespace(&lines[..end].join(" ")));
        self.body[ends.partition_point(is_in_file)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "def save():\r\n    if n > 3:\r\n\r\n        trim()\r\n    trim()\r\nxxx\r\n";

    fn fault(report: &str) -> Option<Finding> {
        let (quotations, unattributed) = scan(&Page::parse(report));
        assert_eq!((quotations.len(), unattributed.len()), (1, 0), "{report}");
        assert_eq!(quotations[0].path, "a.py", "{report}");
        let (fault, finding) = quotations[0].fault_in(&FlatFile::new(FILE.to_owned()), "a.py")?;
        assert_eq!(finding.code, fault.code());
        Some(finding)
    }

    #[test]
    fn a_document_has_no_quotation_in_a_comment_or_from_a_person() {
        let text = "> “a” — a.py:2\n\n> b\n> --- Anonymous\n\n<!--\n> c\n> --- `c.py`\n-->";
        let found: Vec<_> = all(&Page::parse(text)).iter().map(|found| (found.path, found.range)).collect();
        assert_eq!(found, [("a.py", Some(LineRange::new(2, 2)))]);
    }

    #[test]
    fn whitespace_and_the_form_of_the_attribution_are_free() {
        for report in [
            "> if n >   3: trim()\n> --- `a.py`",
            "  > if n > 3:\n  >\n  >  trim()\n  > — `./a.py:2–4`",
            "> trim()\n> --- a.py:5",
            "> ```python\n> def save():\n> ```\n> --- `a.py#L1-L7`",
            "> def save():\n--- `a.py`",
        ] {
            assert_eq!(fault(report), None, "{report}");
        }
    }

    #[test]
    fn each_fault_has_its_code() {
        for (report, code) in [
            ("> if n >= 3:\n> --- `a.py`", "quotation-not-found"),
            ("> trim()\n> --- `a.py`", "ambiguous-quotation"),
            ("> xx\n> --- `a.py:6-6`", "cut-word"),
            ("> ave():\n> --- `a.py`", "cut-word"),
            ("> def save():\n>   if n > 3:\n> trim()\n> --- `a.py`", "changed-indentation"),
            ("> def save():\n> --- `a.py:2-3`", "wrong-lines"),
            ("> def save():\n> --- `a.py:0-3`", "wrong-lines"),
            ("> def save():\n> --- `a.py:1-99`", "wrong-lines"),
            ("> --- `a.py`", "empty-quotation"),
            ("```\ninvented\n```\n--- `a.py:2`", "empty-quotation"),
        ] {
            assert_eq!(fault(report).map(|finding| finding.code), Some(code.into()), "{report}");
        }
    }

    #[test]
    fn a_refusal_points_at_the_wrong_line_and_shows_the_nearest_match() {
        let finding = fault("> def save():\n>   if n >= 3:\n> --- `a.py`").unwrap();
        assert_eq!(finding.line, 2);
        let help = finding.help.unwrap();
        assert!(help.starts_with("the file has `>` where you wrote `>=`;"), "{help}");
        assert!(help.ends_with(">     if n > 3:\n> --- `a.py:1-2`"), "{help}");
    }

    #[test]
    fn a_refusal_names_the_word_that_is_cut() {
        let cut = fault("> def sa\n> --- `a.py`").unwrap();
        assert_eq!(cut.message, "this quotation ends inside `save` in `a.py`");
    }

    #[test]
    fn prose_that_runs_on_is_unattributed_and_spoils_no_neighbour() {
        let (quotations, unattributed) = scan(&Page::parse("> a\n> --- x\nAnd:\n> b\n> --- `y`"));
        assert_eq!(quotations.iter().map(Quotation::text).collect::<Vec<_>>(), ["a", "b"]);
        assert_eq!(unattributed[0].number, 3);
    }

    #[test]
    fn one_block_may_hold_several_quotations_and_its_tail_is_not_dropped() {
        let (quotations, unattributed) = scan(&Page::parse(
            "> a\n> --- `x`\n>\n> b\n> --- `y`\n> c\n\n> [!NOTE]\n> d\n\n> [!NOTE]\n> --- `x` (so)",
        ));
        assert_eq!(quotations.iter().map(|quotation| quotation.path).collect::<Vec<_>>(), ["x", "y"]);
        assert_eq!(unattributed.iter().map(|line| line.number).collect::<Vec<_>>(), [6, 11]);
    }
}
