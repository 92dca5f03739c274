//! A verifier's verdict: blockers for their addressees, and limits.

use super::Finding;
use super::markdown::{Document, Entry, Line, entries, labelled, unadorned};
use crate::text::commas;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    /// Addressee and text.
    pub blockers: Vec<(String, String)>,
    pub limits: Vec<String>,
    /// The numbers of earlier limits that no longer hold.
    pub withdrawn: Vec<String>,
}

/// What a verdict may refer to.
pub struct Roll<'a> {
    pub addressees: Vec<&'a str>,
    /// Roles of the workflow that this loop cannot reach.
    pub others: Vec<&'a str>,
    /// The limits that this loop has raised so far.
    pub own_limits: Vec<&'a str>,
}

struct Section<'a> {
    heading: Option<Line<'a>>,
    title: String,
    entries: Vec<Entry<'a>>,
}

fn sections<'a>(document: &Document<'a>) -> Vec<Section<'a>> {
    let title = |line: &Line<'_>| {
        let bold = line.text.starts_with("**").then(|| unadorned(line.text));
        let named = |title: &String| title == "blockers" || title == "limits";
        line.heading().map(|(_, title)| unadorned(title)).or(bold.filter(named))
    };
    let section = |lines: &[Line<'a>]| match title(&lines[0]) {
        Some(title) => Section { heading: Some(lines[0]), title, entries: entries(&lines[1..]) },
        None => Section { heading: None, title: String::new(), entries: entries(lines) },
    };
    document.lines.chunk_by(|_, next| title(next).is_none()).map(section).collect()
}

fn says_none(entry: &Entry<'_>) -> bool {
    ["none", "none found", "n/a", "no blockers", "no limits", "no new limits"]
        .contains(&unadorned(&entry.text).as_str())
}

/// `B3` for the letter `b`: the kind of number that code gives and writers like to repeat.
pub fn is_number(word: &str, letter: char) -> bool {
    let digits = word.strip_prefix([letter, letter.to_ascii_uppercase()]).unwrap_or("");
    !digits.is_empty() && digits.chars().all(|c| c.is_ascii_digit())
}

/// Splits a leading `B3`, however it is adorned, from the rest.
pub fn numbered(text: &str, letter: char) -> (Option<String>, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let word = unadorned(word);
    match is_number(&word, letter) {
        true => (Some(word.to_uppercase()), rest.trim_start_matches(['—', '–', '-', ' '])),
        false => (None, text),
    }
}

pub fn parse(document: &Document<'_>, roll: &Roll<'_>) -> Result<Verdict, Vec<Finding>> {
    let (mut verdict, mut findings) = (Verdict::default(), Vec::new());
    let (mut seen_blockers, mut said_none) = (false, None);
    for section in sections(document) {
        let listed = section.entries.iter().filter(|entry| !says_none(entry));
        match section.title.as_str() {
            "blockers" | "blocker" => {
                seen_blockers = true;
                said_none = said_none.or(section
                    .entries
                    .iter()
                    .find(|entry| says_none(entry))
                    .map(|entry| entry.line));
                if let (Some(heading), []) = (section.heading, section.entries.as_slice()) {
                    findings.push(malformed("this section is empty", heading));
                }
                for entry in listed {
                    match roll.blocker(entry) {
                        Ok(blocker) => verdict.blockers.push(blocker),
                        Err(finding) => findings.push(*finding),
                    }
                }
            }
            "limits" | "limit" | "limitations" => {
                findings.extend(listed.filter_map(|entry| roll.limit(entry, &mut verdict)))
            }
            title => {
                let suspect = seen_blockers || title.contains("blocker");
                let strays = listed.filter(|entry| roll.looks_like_blocker(entry, suspect));
                findings.extend(strays.map(|entry| {
                    Finding::new(
                        "stray-blocker",
                        "this looks like a blocker, but it is not under `## Blockers`",
                    )
                    .on(entry.line)
                    .help("move it there, or put remarks before that section")
                }));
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

impl Roll<'_> {
    /// The role that an entry starts with, and the rest.
    fn addressed<'t>(&self, text: &'t str) -> Option<(&str, &'t str)> {
        let (label, rest) = labelled(numbered(text, 'b').1)?;
        let name = label.trim_end_matches(".md").trim_end_matches(" report");
        Some((self.addressees.iter().chain(&self.others).find(|role| **role == name)?, rest))
    }

    fn looks_like_blocker(&self, entry: &Entry<'_>, suspect: bool) -> bool {
        let called_one = labelled(&entry.text).is_some_and(|(label, _)| label == "blocker");
        called_one || (suspect && self.addressed(&entry.text).is_some())
    }

    fn blocker(&self, entry: &Entry<'_>) -> Result<(String, String), Box<Finding>> {
        if !entry.is_item {
            return Err(malformed("this is neither `none` nor a list item", entry.line).into());
        }
        let unaddressed = |message: String| {
            let help = format!("start it with one addressee and a colon: {}", commas(&self.addressees));
            Box::new(Finding::new("unknown-addressee", message).on(entry.line).help(help))
        };
        let (to, text) = match (self.addressed(&entry.text), self.addressees.as_slice()) {
            (Some((role, _)), all) if !all.contains(&role) => {
                return Err(unaddressed(format!("`{role}` cannot be corrected in this loop")));
            }
            (Some(addressed), _) => addressed,
            (None, [only]) => (*only, numbered(&entry.text, 'b').1.trim()),
            (None, _) => return Err(unaddressed("this blocker has no known addressee".to_owned())),
        };
        if text.is_empty() {
            return Err(malformed("this blocker does not say what is wrong", entry.line).into());
        }
        Ok((to.to_owned(), text.to_owned()))
    }

    fn limit(&self, entry: &Entry<'_>, verdict: &mut Verdict) -> Option<Finding> {
        if !entry.is_item {
            return Some(malformed("this is neither `none` nor a list item", entry.line));
        }
        let (number, text) = numbered(&entry.text, 'l');
        let withdraws = labelled(text).map_or_else(|| unadorned(text), |(label, _)| label) == "withdrawn";
        match number {
            Some(number) if withdraws && self.own_limits.contains(&number.as_str()) => {
                verdict.withdrawn.push(number)
            }
            _ if withdraws => {
                let finding = Finding::new("unknown-limit", "this withdraws no limit that this loop raised");
                return Some(
                    finding
                        .on(entry.line)
                        .help("write `- L1 withdrawn: why` with the number of one of your own"),
                );
            }
            _ if text.trim().is_empty() => return Some(malformed("this limit says nothing", entry.line)),
            _ => verdict.limits.push(text.trim().to_owned()),
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, addressees: &[&'static str]) -> Result<Verdict, Vec<&'static str>> {
        let roll =
            Roll { addressees: addressees.to_vec(), others: vec!["synthesis"], own_limits: vec!["L1"] };
        parse(&Document::parse(text), &roll).map_err(|findings| findings.iter().map(|f| f.code).collect())
    }

    const TWO: &[&str] = &["runtime", "memory"];

    #[test]
    fn form_is_free() {
        for text in [
            "## Blockers\nNone.",
            "# BLOCKERS:\n- none\n## Limits\n_None_",
            "Fine.\n**Blockers**\n\nnone\n---",
        ] {
            assert_eq!(read(text, TWO), Ok(Verdict::default()), "{text}");
        }
        for item in
            ["- runtime: x", "* **RUNTIME**: x", "1. `runtime.md`: x", "- B4: runtime: x", "- **Runtime:** x"]
        {
            let verdict = read(&format!("## Blockers\n{item}"), TWO).unwrap();
            assert_eq!(verdict.blockers, [("runtime".to_owned(), "x".to_owned())], "{item}");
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
            ("Blocker: wrong\n## Blockers\nnone", "stray-blocker"),
            ("## Blockers\nnone\n## Limits\n- L7 withdrawn: gone", "unknown-limit"),
        ] {
            assert_eq!(read(text, TWO), Err(vec![code]), "{text}");
        }
    }

    #[test]
    fn a_loop_of_one_report_needs_no_addressee() {
        let verdict = read("## Blockers\n- Line 3: wrong", &["answer"]).unwrap();
        assert_eq!(verdict.blockers, [("answer".to_owned(), "Line 3: wrong".to_owned())]);
    }

    #[test]
    fn limits_are_raised_and_withdrawn() {
        let verdict =
            read("## Blockers\nnone\n## Limits\n- L1 withdrawn: read now\n- L2: not run", TWO).unwrap();
        assert_eq!((verdict.withdrawn, verdict.limits), (vec!["L1".to_owned()], vec!["not run".to_owned()]));
    }
}
