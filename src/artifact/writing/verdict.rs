//! Parses a verifier's verdict: its blockers, each addressed to the author who must answer it, and its
//! limits.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Regex, regex};

use crate::format::{BlockerId, LimitId, Objection};
use crate::page::finding::Finding;
use crate::page::{Line, ListEntry, Page, entries, labelled, numbered, unadorned};
use crate::util::text::{commas, pattern};

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    pub blockers: Vec<Objection>,
    pub limits: Vec<String>,
    /// The numbers of earlier limits that no longer hold.
    pub withdrawn: Vec<LimitId>,
}

/// The names that a verdict may use, as a verifier would spell them.
#[derive(Default)]
pub struct VerdictContext<'a> {
    pub addressees: Vec<&'a str>,
    /// The workflow's other roles, to which this verifier may not send blockers.
    pub others: Vec<&'a str>,
    /// The blockers that were just answered. The verdict may discuss these without raising them again.
    pub answered: Vec<&'a str>,
    /// The addressee of each blocker that this loop has raised so far.
    pub earlier: HashMap<&'a str, &'a str>,
    /// The limits that this loop has raised so far.
    pub own_limits: Vec<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Topic {
    Blockers,
    Limits,
    Remarks,
}

struct TopicSection<'a> {
    heading: Line<'a>,
    topic: Topic,
    entries: Vec<ListEntry<'a>>,
}

/// The topic that a line opens, if it is a heading or a bold line that serves as one.
fn topic(line: &Line<'_>) -> Option<Topic> {
    let known_title = regex!(
        r"^(?:(?:new|known|additional|remaining|further) )?(?:(blockers?)|limits?|limitations?)(?: \([0-9]+)?$"
    );
    let heading = line.heading().map(|(_, title)| title);
    let title = unadorned(heading.or(line.text.starts_with("**").then_some(line.text))?);
    match known_title.captures(&title) {
        Some(found) => Some(if found.get(1).is_some() { Topic::Blockers } else { Topic::Limits }),
        // A model means `---` under its last words as a rule, and not as an underline.
        None => heading.filter(|_| line.text.trim_start().starts_with('#')).map(|_| Topic::Remarks),
    }
}

fn sections<'a>(document: &Page<'a>) -> Vec<TopicSection<'a>> {
    let section = |lines: &[Line<'a>]| {
        let topic = topic(&lines[0]);
        let entries = entries(&lines[usize::from(topic.is_some())..]);
        TopicSection { heading: lines[0], topic: topic.unwrap_or(Topic::Remarks), entries }
    };
    document.lines.chunk_by(|_, next| topic(next).is_none()).map(section).collect()
}

pub fn parse(document: &Page<'_>, context: &VerdictContext<'_>) -> Result<Verdict, Vec<Finding>> {
    let mut verdict = Verdict::default();
    let mut findings = Vec::new();
    let mut seen_blockers = false;
    let mut said_none = None;
    for TopicSection { heading, topic, entries } in sections(document) {
        let (nones, listed): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| context.says_none(entry));
        let listed = listed.into_iter();
        match topic {
            Topic::Blockers => {
                seen_blockers = true;
                said_none = said_none.or(nones.first().map(|entry| entry.line));
                if entries.is_empty() {
                    findings.push(malformed("this section is empty", heading));
                }
                let read = |entry| form_fault(entry).or_else(|| context.blocker(entry, &mut verdict));
                findings.extend(listed.filter_map(read));
            }
            Topic::Limits => {
                let read = |entry| form_fault(entry).or_else(|| context.limit(entry, &mut verdict));
                findings.extend(listed.filter_map(read));
            }
            Topic::Remarks => {
                let suspect = seen_blockers
                    || heading.heading().is_some_and(|(_, title)| unadorned(title).contains("blocker"));
                findings.extend(listed.filter(|entry| context.looks_like_blocker(entry, suspect)).map(stray));
            }
        }
    }
    if !seen_blockers {
        let help = "add it, with `none` or one `- addressee: …` for each blocker";
        findings
            .push(Finding::new("no-blockers-section", "the verdict has no `## Blockers` section").help(help));
    }
    if let Some(line) = said_none.filter(|_| !verdict.blockers.is_empty()) {
        findings.push(malformed("the verdict says `none` and also lists blockers", line));
    }
    if findings.is_empty() { Ok(verdict) } else { Err(findings) }
}

fn malformed(message: &str, line: Line<'_>) -> Finding {
    let help =
        "the section holds the word `none`, or a list and nothing else; remarks go before `## Blockers`";
    Finding::new("malformed-verdict", message).on(line).help(help)
}

fn stray(entry: &ListEntry<'_>) -> Finding {
    Finding::new("stray-blocker", "this looks like a blocker or a limit, but it is not in that section")
        .on(entry.line)
        .help("put it directly under `## Blockers` or `## Limits`; remarks go before them, under no such heading")
}

fn form_fault(entry: &ListEntry<'_>) -> Option<Finding> {
    let text = unadorned(&entry.text);
    let hedges = regex!(r"^none\b").is_match(&text) && !text.starts_with("none of ");
    (hedges || !entry.is_item)
        .then(|| malformed("this is neither a plain `none` nor an item of the list", entry.line))
}

impl VerdictContext<'_> {
    /// The role that a text starts with, and the rest.
    fn addressed(&self, text: &str) -> Option<(&str, String)> {
        let text = numbered(text, 'B').1;
        // A document's path keeps its case, and may be long or hold a colon.
        let exact = text.strip_prefix('`').and_then(|rest| rest.split_once("`:")).or(text.split_once(':'));
        if let Some((role, rest)) =
            exact.and_then(|(name, rest)| Some((self.addressees.iter().find(|role| **role == name)?, rest)))
        {
            return Some((role, rest.trim().to_owned()));
        }
        let (label, rest) = labelled(text)?;
        let (name, aside) =
            label.split_once(" (").map_or((&*label, None), |(name, _)| (name, text.find('(')));
        let name = name.trim_end_matches(".md").trim_end_matches(" report");
        let mut roles = self.addressees.iter().chain(&self.others);
        let role = roles.find(|role| **role == name || role.eq_ignore_ascii_case(&label))?;
        Some((role, aside.map_or(rest, |start| &text[start..]).to_owned()))
    }

    /// Whether an entry says that its section is empty. `None.` may be followed by a remark, but not by an
    /// exception such as "but …".
    fn says_none(&self, entry: &ListEntry<'_>) -> bool {
        static NONE: LazyLock<Regex> = LazyLock::new(|| {
            let none = r"none|n/a|no (?:new |further |remaining )?(?:blockers|limits)";
            pattern(&format!(r"^(?:{none})(?: (?:found|identified|remaining|remain|raised|new))?(?:$|\.\s)"))
        });
        let exception = regex!(r"\b(?:but|except|however|although|apart)\b");
        let text = unadorned(&entry.text);
        let mut clauses = entry.text.split(['\n', '.']).map(|clause| clause.trim_start_matches([' ', '-']));
        NONE.is_match(&text)
            && !exception.is_match(&text)
            && clauses.all(|clause| self.addressed(clause).is_none())
    }

    /// Whether an entry outside `## Blockers` seems to be a misplaced blocker. In a `suspect` section every
    /// list item does, unless it is about a blocker that was just answered.
    fn looks_like_blocker(&self, entry: &ListEntry<'_>, suspect: bool) -> bool {
        let (word, rest) = entry.text.split_once(char::is_whitespace).unwrap_or((&entry.text, ""));
        let called_one = unadorned(word) == "blocker";
        match numbered(if called_one { rest } else { &entry.text }, 'B').0 {
            Some(number) if self.answered.contains(&number.as_str()) => false,
            Some(_) if self.addressed(&entry.text).is_some() => true,
            _ => called_one || (suspect && (entry.is_item || self.addressed(&entry.text).is_some())),
        }
    }

    fn blocker(&self, entry: &ListEntry<'_>, verdict: &mut Verdict) -> Option<Finding> {
        let unaddressed = |message: String| {
            let addressees = commas(self.addressees.iter().take(20));
            let help =
                format!("give each blocker its own item, with one addressee and a colon: {addressees}");
            Some(Finding::new("unknown-addressee", message).on(entry.line).help(help))
        };
        let (to, text) = match (self.addressed(&entry.text), self.addressees.as_slice()) {
            (Some((role, _)), all) if !all.contains(&role) => {
                return unaddressed(format!("`{role}` cannot be corrected in this loop"));
            }
            (Some(addressed), _) => addressed,
            (None, [only]) => (*only, entry.text.trim().to_owned()),
            (None, _) => return unaddressed("this blocker has no known addressee".to_owned()),
        };
        let lines = Page::parse(&entry.text).lines;
        let mut inner = lines.iter().skip(1).filter_map(|line| self.addressed(line.content()));
        if let Some((other, _)) = inner.find(|(role, _)| *role != to && self.addressees.contains(role)) {
            return unaddressed(format!("this blocker for `{to}` holds one for `{other}`"));
        }
        if text.is_empty() {
            return Some(malformed("this blocker does not say what is wrong", entry.line));
        }
        let repeats = self.repeated(to, &entry.text, &text);
        verdict.blockers.push(Objection { repeats, ..Objection::new(to, text) });
        None
    }

    /// The earlier blocker of the same addressee that an item opens with, or says that it repeats.
    /// Any other mention, as in "the fix of B2 broke this", is no repeat.
    fn repeated(&self, to: &str, item: &str, text: &str) -> Option<BlockerId> {
        let mention = regex!(
            r"(?i)(?:^|\b(?:repeat(?:s|ed|ing)?(?: of)?|re-?rais(?:es|ed|ing)|same as))[\s*`(:]*(B[0-9]+)\b"
        );
        let named = [item, text].into_iter().flat_map(|text| mention.captures_iter(text));
        let mut ids = named.map(|found| found[1].to_uppercase());
        ids.find(|id| self.earlier.get(id.as_str()) == Some(&to)).map(BlockerId::new)
    }

    /// Parses a blocker that a person wrote, such as `runtime: …`.
    pub fn objection(&self, finding: &str) -> Option<Objection> {
        let finding = finding.trim().trim_start_matches("- ");
        let only = || (self.addressees.len() == 1).then(|| (self.addressees[0], finding.to_owned()));
        let (to, text) = self.addressed(finding).or_else(only)?;
        (!text.is_empty()).then(|| Objection::new(to, text))
    }

    fn limit(&self, entry: &ListEntry<'_>, verdict: &mut Verdict) -> Option<Finding> {
        if self.looks_like_blocker(entry, false) {
            return Some(stray(entry));
        }
        let (number, rest) = numbered(&entry.text, 'L');
        let withdraws = labelled(rest).map_or_else(|| unadorned(rest), |(label, _)| label) == "withdrawn";
        // In `L1: …` the number is a label and is dropped. In `L1 cache …` it is a part of the sentence.
        let is_label = entry.text[..entry.text.len() - rest.len()].contains([':', '.', '—', '–', '-', '*']);
        let text = if is_label { rest } else { &entry.text }.trim();
        match number {
            Some(number) if withdraws && self.own_limits.contains(&number.as_str()) => {
                verdict.withdrawn.push(LimitId::new(number))
            }
            _ if withdraws => {
                let finding = Finding::new("unknown-limit", "this withdraws no limit that this loop raised");
                let help = "write `- L1 withdrawn: why` with the number of one of your own";
                return Some(finding.on(entry.line).help(help));
            }
            _ if text.is_empty() => return Some(malformed("this limit says nothing", entry.line)),
            _ => verdict.limits.push(text.to_owned()),
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, addressees: &[&'static str]) -> Result<Verdict, Vec<String>> {
        let context = VerdictContext {
            addressees: addressees.to_vec(),
            others: vec!["synthesis"],
            answered: vec!["B1"],
            earlier: [("B1", "runtime")].into(),
            own_limits: vec!["L1"],
        };
        parse(&Page::parse(text), &context)
            .map_err(|findings| findings.iter().map(|finding| finding.code.to_string()).collect())
    }

    const TWO: &[&str] = &["runtime", "memory"];

    #[test]
    fn form_is_free() {
        for text in [
            "## Blockers\nNone.",
            "# BLOCKERS:\n- none\n## Limits\n_None_",
            "Fine.\n**Blockers**\n\nnone\n---",
            "## Blockers (0)\n- None identified.",
            "## Earlier blockers\n- B1 runtime: mended\n## Blockers\nNone. Both corrections hold.",
        ] {
            assert_eq!(read(text, TWO), Ok(Verdict::default()), "{text}");
        }
        for item in
            ["- runtime: x", "* **RUNTIME**: x", "1. `runtime.md`: x", "- B4: runtime: x", "- **Runtime:** x"]
        {
            let verdict = read(&format!("## Blockers\n{item}"), TWO).unwrap();
            assert_eq!(verdict.blockers, [Objection::new("runtime", "x")], "{item}");
        }
    }

    #[test]
    fn what_looks_like_a_blocker_is_never_dropped() {
        for (text, code) in [
            ("All is well.", "no-blockers-section"),
            ("## Blockers\n", "malformed-verdict"),
            ("## Blockers\nruntime: wrong", "malformed-verdict"),
            ("## Blockers\nNone, except that runtime is wrong.", "malformed-verdict"),
            ("## Blockers\nnone\n- runtime: wrong", "malformed-verdict"),
            ("## Blockers\n- runtime:", "malformed-verdict"),
            ("## Blockers\n- it is wrong", "unknown-addressee"),
            ("## Blockers\n- runtime, memory: wrong", "unknown-addressee"),
            ("## Blockers\n- synthesis: wrong", "unknown-addressee"),
            ("## Blockers\nnone\n## Also\n- memory: wrong", "stray-blocker"),
            ("## Blockers\nNone.\n### runtime\n- wrong", "stray-blocker"),
            ("## Blockers\nNone. runtime: wrong", "malformed-verdict"),
            ("## Blockers\nnone\n## Remaining blockers\n- runtime: wrong", "malformed-verdict"),
            ("- **Blocker 1** (runtime): wrong\n## Blockers\nnone", "stray-blocker"),
            ("- B2 runtime: wrong\n## Blockers\nnone", "stray-blocker"),
            ("## Blockers\n- runtime: wrong\n  - memory: wrong too", "unknown-addressee"),
            ("## Blockers\nnone\n## Limits\n- **Blocker** runtime: wrong", "stray-blocker"),
            ("## Blockers\nnone\n## Limits\nnone\n### Scope\n- unread", "stray-blocker"),
            ("## Blockers\nnone\n## Limits\n- None beyond L1.", "malformed-verdict"),
            ("Blocker: wrong\n## Blockers\nnone", "stray-blocker"),
            ("## Blockers\nnone\n## Limits\n- L7 withdrawn: gone", "unknown-limit"),
        ] {
            assert_eq!(read(text, TWO), Err(vec![code.to_owned()]), "{text}");
        }
    }

    #[test]
    fn a_loop_of_one_report_needs_no_addressee() {
        let verdict = read("## Blockers\n- Line 3: wrong", &["answer"]).unwrap();
        assert_eq!(verdict.blockers, [Objection::new("answer", "Line 3: wrong")]);
    }

    #[test]
    fn no_word_of_a_blocker_or_a_limit_is_lost() {
        let text = "## Blockers\n- **runtime** (RT-a): x\n## Known limitations\n- L1 cache use is unknown";
        let verdict = read(text, TWO).unwrap();
        assert_eq!(verdict.blockers[0].text, "(RT-a): x");
        assert_eq!(verdict.limits[0], "L1 cache use is unknown");
    }

    #[test]
    fn a_repeat_names_an_earlier_blocker_of_its_addressee() {
        let repeats = |item| read(&format!("## Blockers\n- {item}"), TWO).unwrap().blockers.remove(0).repeats;
        for item in
            ["runtime: repeats B1: x", "B1 runtime: x", "runtime (B1): x", "runtime: x (Repeat of b1)"]
        {
            assert_eq!(repeats(item), Some(BlockerId::numbered(1)), "{item}");
        }
        for item in ["runtime: the fix of B1 broke x", "memory: same as B1", "runtime: repeats B12"] {
            assert_eq!(repeats(item), None, "{item}");
        }
    }

    #[test]
    fn limits_are_raised_and_withdrawn() {
        let verdict =
            read("## Blockers\nnone\n## Limits\n- L1 withdrawn: read now\n- L2: not run", TWO).unwrap();
        assert_eq!(verdict.withdrawn, [LimitId::numbered(1)]);
        assert_eq!(verdict.limits, ["not run"]);
    }
}
