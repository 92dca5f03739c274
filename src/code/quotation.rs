//! Finds the quotations in a report, and checks that the source really contains them.

use std::collections::HashMap;

use regex::regex;

use super::nearest::{departure, nearest};
use crate::code::flat_file::FlatFile;
use crate::code::source_files::{SourceFile, SourceFiles};
use crate::page::finding::Finding;
use crate::page::{Block, Line, Page, closes_fence, fence_opener};
use crate::util::text::{collapse_whitespace, commas, is_indentation_syntax, shorten};

/// Searching for a near match reads the whole file, so only the first few failures get one.
const EXPLAINED: usize = 10;

pub const AMBIGUOUS: &str = "ambiguous-quotation";
const CUT_WORD: &str = "cut-word";
const CHANGED_INDENTATION: &str = "changed-indentation";

/// Whether a fault is that of a quotation whose characters do stand in the file.
pub fn is_inexact(fault: &Finding) -> bool {
    [CUT_WORD, CHANGED_INDENTATION].contains(&&*fault.code)
}

/// A path, and its lines if any are given.
pub type Place<'a> = (&'a str, Option<[usize; 2]>);

#[derive(Debug)]
pub struct Quotation<'a> {
    pub path: &'a str,
    pub range: Option<[usize; 2]>,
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
    let marked = text.starts_with(['-', '—', '–']).then(|| marker.captures(text))??;
    location(marked.get(1).or(marked.get(2).filter(|_| ends_block))?.as_str())
}

pub fn location(text: &str) -> Option<Place<'_>> {
    let place = regex!(r"^(?:\./)?(.+?)(?:(?::|#L)([0-9]{1,9})(?:[-–]L?([0-9]{1,9}))?)?$").captures(text)?;
    let number = |group| place.get(group).and_then(|digits| digits.as_str().parse().ok());
    Some((place.get(1)?.as_str(), number(2).map(|first| [first, number(3).unwrap_or(first)])))
}

/// The quotations of a document, and the first line of each quoted block that names no file.
pub fn scan<'a>(document: &Page<'a>) -> (Vec<Quotation<'a>>, Vec<Line<'a>>) {
    let (mut quotations, mut unattributed) = (Vec::new(), Vec::new());
    let mut pending: Vec<Line<'a>> = Vec::new();
    for (index, line) in document.lines.iter().enumerate() {
        let (quoted, next) = (line.block == Block::Quote, document.lines.get(index + 1));
        let ends_block = quoted && next.is_none_or(|next| next.block != Block::Quote || next.is_lazy());
        // An attribution with no block quote above it is kept as an empty quotation. It then fails the
        // check, instead of looking like a source that was verified.
        let is_seen = quoted || line.block == Block::Prose;
        if let Some(place) = attribution(unquoted(line), ends_block).filter(|_| is_seen) {
            let body = pending.drain(..).map(|line| (line, unquoted(&line))).collect();
            quotations.push(Quotation::new(place, body, *line));
        } else if !quoted {
            let is_attribution =
                |it: &Line<'_>| it.block == Block::Prose && attribution(it.text.trim(), false).is_some();
            if !(line.is_blank() && next.is_some_and(is_attribution)) {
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
    let [first, last] = file.lines_of(&nearest(&file.text, quoted)?);
    let lines = file.raw.lines().skip(first - 1).take((last - first + 1).min(12));
    let shown: Vec<_> = lines.map(|line| format!("> {}", shorten(line, 400))).collect();
    let passage = &file.text[file.span_of([first, last]).start..];
    let contrast = departure(passage, quoted)
        .map(|(has, given)| format!("the file has `{has}` where you wrote `{given}`; "));
    let (contrast, shown) = (contrast.unwrap_or_default(), shown.join("\n"));
    Some(format!("{contrast}the nearest match is\n{shown}\n> --- `{path}:{first}-{last}`"))
}

/// The lines of the first few places where a file holds a text, whitespace aside.
pub fn locate(file: &str, quoted: &str) -> Vec<[usize; 2]> {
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
    let inner = decoded.trim().strip_prefix(marks).and_then(|it| it.strip_suffix(marks));
    collapse_whitespace(inner.unwrap_or(&decoded))
}

/// Checks quotations, reading each file once.
pub struct QuotationChecker<'s> {
    source: &'s dyn SourceFiles,
    files: HashMap<String, Result<FlatFile, Box<Finding>>>,
    failures: usize,
}

impl<'s> QuotationChecker<'s> {
    pub fn new(source: &'s dyn SourceFiles) -> Self {
        Self { source, files: HashMap::new(), failures: 0 }
    }

    /// A file, or why it cannot be quoted. If it exists but cannot be read, the finding is only a note.
    pub fn file(&mut self, path: &str) -> Result<&FlatFile, &Finding> {
        let file = self.files.entry(path.to_owned()).or_insert_with(|| match self.source.file(path) {
            SourceFile::Text(text) => Ok(FlatFile::new(text)),
            SourceFile::Absent(why) => Err(Finding::new("missing-file", format!("`{path}` {why}"))
                .help("give the path from the root of the source, as in > --- `path/to/file:10-12`")
                .into()),
            SourceFile::Unavailable(why) => {
                Err(Finding::new("file-unavailable", format!("`{path}` {why}")).note().into())
            }
        });
        file.as_ref().map_err(|finding| &**finding)
    }

    /// What is wrong with a quotation.
    pub fn fault(&mut self, quotation: &Quotation<'_>) -> Option<Finding> {
        self.fault_at(quotation, quotation.path)
    }

    /// What is wrong with a quotation, if it means the file at `path`.
    pub fn fault_at(&mut self, quotation: &Quotation<'_>, path: &str) -> Option<Finding> {
        let explain = self.failures < EXPLAINED;
        let fault = match self.file(path) {
            Ok(file) => quotation.fault_in(file, path, explain)?,
            Err(finding) => finding.clone().on(quotation.attribution),
        };
        self.failures += 1;
        Some(fault)
    }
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
    pub fn place_in(&self, file: &str) -> Option<[usize; 2]> {
        let file = FlatFile::new(file.to_owned());
        if !self.fault_in(&file, self.path, false).is_none_or(|fault| is_inexact(&fault)) {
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

    fn fault_in(&self, file: &FlatFile, path: &str, explain: bool) -> Option<Finding> {
        let quoted = self.needle_for(file);
        if quoted.is_empty() {
            let finding = Finding::new("empty-quotation", "nothing is quoted above this attribution");
            let help = "set the quoted lines as a block quote, with the attribution as its last line";
            return Some(finding.on(self.attribution).help(help));
        }
        let places = |found: &[[usize; 2]]| {
            commas(found.iter().map(|[first, last]| format!("`{path}:{first}-{last}`")))
        };
        let (length, possible) = (file.line_count(), self.range.is_none_or(|range| file.has_lines(range)));
        let inside = if possible { file.occurrences(&quoted, self.range) } else { Vec::new() };
        match inside.len() {
            0 => {}
            1 => return self.indentation_fault(file, path, inside[0]),
            _ => {
                let message = format!("this quotation occurs more than once in `{path}`");
                let help = format!("quote more, or give the lines that you mean: {}", places(&inside));
                return Some(Finding::new(AMBIGUOUS, message).on(self.body[0]).help(help));
            }
        }
        if let Some(finding) = possible.then(|| self.cut_fault(file, path, &quoted)).flatten() {
            return Some(finding);
        }
        let anywhere = file.occurrences(&quoted, None);
        if !anywhere.is_empty() {
            let message = match possible {
                true => format!("the quotation is in `{path}`, but not inside these lines"),
                false => format!("this is no range of `{path}`, which has {length} lines"),
            };
            let help = format!("it stands at {}", places(&anywhere));
            return Some(Finding::new("wrong-lines", message).on(self.attribution).help(help));
        }
        let help = explain.then(|| nearest_match(file, path, &quoted)).flatten().unwrap_or_else(|| {
            "copy one unbroken passage from the file, with no escapes, ellipses or line numbers".to_owned()
        });
        let message = format!("this quotation does not occur in `{path}`");
        let line = if explain { self.first_wrong_line(file) } else { self.body[0] };
        Some(Finding::new("quotation-not-found", message).on(line).help(help))
    }

    fn cut_fault(&self, file: &FlatFile, path: &str, quoted: &str) -> Option<Finding> {
        let (word, starts) = file.cut_word(&file.first_match(quoted, self.range)?)?;
        let (verb, line) = if starts { ("starts", self.body.first()?) } else { ("ends", self.body.last()?) };
        let message = format!("this quotation {verb} inside `{}` in `{path}`", shorten(word, 80));
        Some(Finding::new(CUT_WORD, message).on(*line).help("quote whole words and numbers"))
    }

    /// Where indentation is syntax, a quotation that shows some must not move a line to another block. Its first
    /// line is free, since a copy often starts at the first word.
    fn indentation_fault(&self, file: &FlatFile, path: &str, [first, last]: [usize; 2]) -> Option<Finding> {
        if self.body.len() < 3 || !is_indentation_syntax(path) {
            return None;
        }
        let indent = |text: &str| text.len() - text.trim_start().len();
        let marked = self.body.iter().filter_map(|line| Some((line, line.after_quote_mark()?)));
        let shown = marked.filter(|(_, text)| !text.trim().is_empty() && fence_opener(text.trim()).is_none());
        let real = file.raw.lines().take(last).skip(first - 1).filter(|text| !text.trim().is_empty());
        let pairs = Vec::from_iter(shown.zip(real).skip(1));
        let is_line_for_line = pairs.iter().all(|((_, shown), real)| real.trim().starts_with(shown.trim()));
        let moved = pairs.windows(2).find_map(|pair| {
            let (((_, shown_above), real_above), ((line, shown), real)) = (pair[0], pair[1]);
            let step = indent(shown).cmp(&indent(shown_above));
            (step.is_ne() && step != indent(real).cmp(&indent(real_above))).then_some(*line)
        });
        let message = format!("this line is indented into another block than in `{path}`");
        let finding = Finding::new(CHANGED_INDENTATION, message).on(moved.filter(|_| is_line_for_line)?);
        Some(finding.help("keep the indentation of the file"))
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
impl SourceFiles for &str {
    fn paths_under(&self, path: &str) -> Vec<String> {
        Vec::from_iter(["", "a.py"].contains(&path).then(|| "a.py".to_owned()))
    }

    fn file(&self, path: &str) -> SourceFile {
        match path {
            "a.py" => SourceFile::Text((*self).to_owned()),
            _ => SourceFile::Absent("does not exist".to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "def save():\r\n    if n > 3:\r\n\r\n        trim()\r\n    trim()\r\nxxx\r\n";

    fn fault(report: &str) -> Option<Finding> {
        let (quotations, unattributed) = scan(&Page::parse(report));
        assert_eq!((quotations.len(), unattributed.len()), (1, 0), "{report}");
        QuotationChecker::new(&FILE).fault(&quotations[0])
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
            ("> def save():\n> --- `b.py`", "missing-file"),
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
        assert_eq!(
            fault("> def sa\n> --- `a.py`").unwrap().message,
            "this quotation ends inside `save` in `a.py`"
        );
    }

    #[test]
    fn prose_that_runs_on_is_unattributed_and_spoils_no_neighbour() {
        let (quotations, unattributed) = scan(&Page::parse("> a\n> --- x\nAnd:\n> b\n> --- `y`"));
        assert_eq!(Vec::from_iter(quotations.iter().map(Quotation::text)), ["a", "b"]);
        assert_eq!(unattributed[0].number, 3);
    }

    #[test]
    fn one_block_may_hold_several_quotations_and_its_tail_is_not_dropped() {
        let (quotations, unattributed) = scan(&Page::parse(
            "> a\n> --- `x`\n>\n> b\n> --- `y`\n> c\n\n> [!NOTE]\n> d\n\n> [!NOTE]\n> --- `x` (so)",
        ));
        assert_eq!(quotations.iter().map(|q| q.path).collect::<Vec<_>>(), ["x", "y"]);
        assert_eq!(unattributed.iter().map(|line| line.number).collect::<Vec<_>>(), [6, 11]);
    }
}
