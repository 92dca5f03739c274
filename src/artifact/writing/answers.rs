//! Parses `answers.md`, in which an author says of each blocker, in order, whether it corrected or declined
//! it.

use regex::regex;

use crate::format::{Answer, BlockerId, Response};
use crate::page::finding::Finding;
use crate::page::{ListEntry, Page, entries, numbered};
use crate::util::text::{commas, count};

const FORM: &str = "write `- corrected: what you changed` or `- declined: why the report is right`";

/// The blocker that an entry names, if any; its response; and its reason.
fn read<'e>(entry: &'e ListEntry<'_>) -> Option<(Option<String>, Response, &'e str)> {
    let opening = regex!(
        r"(?im)^[ \t*_+-]*(?:(corrected)|declined)[*_]*(?: \(?(B[0-9]+)\)?)?[*_]*(?:[:.]|\s[—–-]\s)(?:[*_]+(?:\s|$))?"
    );
    let (leading, text) = numbered(&entry.text, 'B');
    // After `B1`, the blocker itself may be repeated, with the answer on a line below it.
    let found = opening.captures(text).filter(|found| leading.is_some() || found.get_match().start() == 0)?;
    let response = if found.get(1).is_some() { Response::Corrected } else { Response::Declined };
    let named = leading.or(found.get(2).map(|number| number.as_str().to_uppercase()));
    Some((named, response, text[found.get_match().end()..].trim()))
}

pub fn parse(text: &str, blockers: &[&BlockerId]) -> Result<Vec<Answer>, Vec<Finding>> {
    let entries = entries(&Page::parse(text).lines);
    // Headings and introductory sentences are not answers, but a heading may name the blocker that comes
    // next.
    let mut given = Vec::new();
    let mut announced = None;
    for entry in &entries {
        match read(entry) {
            None if !entry.is_item => {
                announced = entry.line.heading().and_then(|(_, title)| numbered(title, 'B').0)
            }
            read => {
                let read = read.map(|(named, response, text)| (named.or(announced.take()), response, text));
                given.push((entry, read));
            }
        }
    }
    let mut answers = Vec::new();
    let mut findings = Vec::new();
    for (index, (entry, read)) in given.iter().enumerate() {
        let mut refuse = |message: String| {
            findings.push(Finding::new("malformed-answer", message).on(entry.line).help(FORM))
        };
        match (read.clone(), blockers.get(index)) {
            (None, _) => refuse("this answer starts with neither `corrected:` nor `declined:`".to_owned()),
            (Some((_, _, "")), _) => refuse("this answer gives no reason".to_owned()),
            (Some((Some(named), ..)), Some(due)) if named != due.as_str() => {
                refuse(format!("this answers {named}, but {due} is next: answer in order"));
            }
            (Some((_, response, text)), Some(due)) => {
                answers.push(Answer { blocker: (*due).clone(), response, text: text.to_owned() });
            }
            (Some(_), None) => {}
        }
    }
    if given.len() != blockers.len() {
        let message = format!("{} for {}", count(given.len(), "answer"), count(blockers.len(), "blocker"));
        let help = format!("for each of {}, {FORM}", commas(blockers));
        findings.push(Finding::new("answer-count", message).help(help));
    }
    if findings.is_empty() { Ok(answers) } else { Err(findings) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_pair_with_blockers_in_any_usual_form() {
        for text in [
            "- corrected: a\n- declined: b",
            "# Answers\n\n* **Corrected**: a\n\n* **DECLINED:** b",
            "1. B3: corrected: a\n2. declined (B5): b",
            "corrected: a\n\ndeclined: b",
            "### B3\n- **Corrected.** a\n### B5\n- declined - b",
            "- B3 to runtime: wrong\n  - corrected: a\n- B5 to runtime: wrong\n  - declined: b",
        ] {
            let answers = parse(text, &[&BlockerId::numbered(3), &BlockerId::numbered(5)]).unwrap();
            let read: Vec<_> =
                answers.iter().map(|a| (a.blocker.as_str(), a.response, a.text.as_str())).collect();
            assert_eq!(read, [("B3", Response::Corrected, "a"), ("B5", Response::Declined, "b")], "{text}");
        }
    }

    #[test]
    fn a_missing_surplus_misplaced_or_empty_answer_is_refused() {
        for (text, code) in [
            ("", "answer-count"),
            ("- corrected: a\n- corrected: b", "answer-count"),
            ("### B2\n- declined: a", "malformed-answer"),
            ("- fixed: a", "malformed-answer"),
            ("- declined:", "malformed-answer"),
            ("- B2 declined: a", "malformed-answer"),
        ] {
            assert_eq!(parse(text, &[&BlockerId::numbered(1)]).unwrap_err()[0].code, code, "{text}");
        }
    }
}
