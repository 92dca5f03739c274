//! What stands before the speech on a line: a time, a dash, a speaker.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::format::Reading;
use crate::util::text::pattern;

const LEAD: &str = r"^\s*(?:[\[(]?[0-9]+:[0-9]{2}[0-9:.,]*(?:\s*-->\s*[0-9:.,]+)?[\])]\s*|[0-9]+:[0-9]{2}:[0-9.,]+\s+)?(?P<dash>(?:-|>>|&gt;&gt;)\s+)?";
const CAPITALISED: &str = r"[\p{Lu}\p{Lo}][\w.'’-]*(?: [\p{Lu}\p{Lo}0-9(][\w.'’/()-]*){0,3}";

/// How many lines are enough to show whether a file labels its speech.
const SAMPLED_LINES: usize = 100;

pub struct Label<'a> {
    pub speaker: Option<&'a str>,
    /// Whether someone else begins to speak here.
    pub is_turn: bool,
    pub rest: &'a str,
}

/// What a whole file shows of its labels, by which one is told from speech that has a colon.
pub struct Labels<'a> {
    reading: Reading,
    /// Whether over three lines in four are labelled, so that any short words before a colon may be a name.
    are_usual: bool,
    /// How many lines begin with each name.
    counts: HashMap<&'a str, usize>,
    first_line: Option<&'a str>,
}

impl<'a> Labels<'a> {
    pub fn of(mut first_lines: impl Iterator<Item = &'a str> + Clone, reading: Reading) -> Self {
        let sample = first_lines.clone().take(SAMPLED_LINES);
        let sampled = sample.clone().count();
        let labelled = sample.filter(|line| split(line, true).speaker.is_some()).count();
        let are_usual = sampled > 1 && labelled * 4 > sampled * 3;
        let mut counts = HashMap::new();
        for name in first_lines.clone().filter_map(|line| split(line, true).speaker) {
            *counts.entry(name).or_default() += 1;
        }
        Self { reading, are_usual, counts, first_line: first_lines.next() }
    }

    /// `is_first` for the first line of a cue, and for each line of plain text.
    pub fn split(&self, line: &'a str, is_first: bool) -> Label<'a> {
        if self.reading == Reading::First {
            return split(line, self.are_usual && is_first);
        }
        let strict = split(line, false);
        let loose = split(line, true);
        let is_repeated = |name: &str| self.counts.get(name).is_some_and(|count| *count > 1);
        // One word before a colon, in a file with no other label, is speech, unless the file begins with it.
        let is_alone = |name: &str| {
            let is_word = line.starts_with(name) && !name.contains(' ') && name.contains(char::is_lowercase);
            let is_later = self.first_line.is_some_and(|first| !first.contains(line));
            is_word && is_later && self.counts.len() == 1 && !is_repeated(name)
        };
        let is_name = |label: &str| {
            // A name may have a particle or two in lower case, as `van der Berg` has.
            let name = label.split('(').next().unwrap_or(label);
            let particles =
                name.split_whitespace().filter(|word| word.starts_with(char::is_lowercase)).count();
            (self.are_usual && particles <= 2) || (is_repeated(label) && particles <= 1)
        };
        match (timed(line), strict.speaker, loose.speaker) {
            (Some(label), ..) => label,
            (None, Some(name), _) if is_alone(name) => Label { speaker: None, is_turn: false, rest: line },
            (None, None, Some(name)) if is_first && is_name(name) => loose,
            _ => strict,
        }
    }
}

/// A speaker as meeting tools write one: with a time, or in bold.
fn timed(line: &str) -> Option<Label<'_>> {
    static PATTERNS: LazyLock<[Regex; 7]> = LazyLock::new(|| {
        let time = r"[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?(?:\.[0-9]+)?(?: ?[AP]M)?";
        let name = format!(r"(?P<name>\[[^\]]{{1,50}}\]|(?:{CAPITALISED}, )?{CAPITALISED})");
        [
            format!(r"^\s*{name}\s+[\[(]{time}[\])](?::\s*|\s*$)"),
            // After a single space, the time may be part of a sentence.
            format!(r"^\s*(?P<name>[^:?!]{{0,60}}[^\s:?!.])(?:\s\s+|\t|\s-\s){time}:?\s*$"),
            format!(r"^\s*(?P<name>\[[^\]]{{1,50}}\]|\p{{Lu}}\p{{Ll}}+ (?:\p{{Lu}}\p{{Ll}}+|[0-9]+)) {time}:?\s*$"),
            format!(r"^\s*{time}(?:\s+-)?\s+{name}:\s*"),
            format!(r"^\s*(?:{time} -|\[{time}\])\s+(?P<name>\p{{Lu}}\p{{Ll}}+(?: \p{{Lu}}\p{{Ll}}+){{1,2}})(?: \([^)]*\))?\s*$"),
            format!(r"^\s*{time}\s+From (?P<name>[^:]{{1,60}}?) to [^:]{{1,60}}:\s*"),
            r"^\s*\*\*(?P<name>[^*:]{1,50})(?::\*\*|\*\*:)\s*".to_owned(),
        ]
        .map(|source| pattern(&source))
    });
    let found = PATTERNS.iter().filter(|_| line.contains(':')).find_map(|form| form.captures(line))?;
    let speaker = found.name("name").map(|name| name.as_str().trim_matches(['[', ']']));
    Some(Label { speaker, is_turn: true, rest: &line[found[0].len()..] })
}

/// `loosely` takes any short words before a colon for a name.
fn split(line: &str, loosely: bool) -> Label<'_> {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [CAPITALISED, r"[^:?!]{1,50}"]
            .map(|name| pattern(&format!(r"{LEAD}(?:(?P<name>\[[^\]]{{1,40}}\]|{name}):(?:\s+|$))?")))
    });
    let found = PATTERNS[usize::from(loosely)].captures(line);
    let Some(found) = found else { return Label { speaker: None, is_turn: false, rest: line } };
    let speaker = found.name("name").map(|name| name.as_str().trim_matches(['[', ']']));
    let is_turn = speaker.is_some() || found.name("dash").is_some();
    Label { speaker, is_turn, rest: &line[found[0].len()..] }
}
