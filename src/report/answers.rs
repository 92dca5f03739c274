//! An author's answers: one for each of its blockers, in order.

use serde::{Deserialize, Serialize};

use super::Finding;
use super::markdown::{Document, Entry, entries, labelled};
use super::verdict::{is_number, numbered};
use crate::text::{commas, count};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Response {
    Corrected,
    Declined,
}

impl Response {
    pub fn word(self) -> &'static str {
        match self {
            Self::Corrected => "corrected",
            Self::Declined => "declined",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    pub blocker: String,
    pub response: Response,
    pub text: String,
}

const FORM: &str = "write `- corrected: what you changed` or `- declined: why the report is right`";

/// The blocker that an entry names, if any; its response; and its reason.
fn read<'e>(entry: &'e Entry<'_>) -> Option<(Option<String>, Response, &'e str)> {
    let (leading, text) = numbered(&entry.text, 'b');
    let (label, reason) = labelled(text)?;
    let (word, trailing) = label.split_once(' ').unwrap_or((&label, ""));
    let response = [Response::Corrected, Response::Declined].into_iter().find(|it| it.word() == word)?;
    let trailing = trailing.trim_start_matches('(');
    Some((leading.or(is_number(trailing, 'b').then(|| trailing.to_uppercase())), response, reason))
}

pub fn parse(text: &str, blockers: &[&str]) -> Result<Vec<Answer>, Vec<Finding>> {
    let entries = entries(&Document::parse(text).lines);
    // A title or an opening sentence is form; a list item has to be an answer.
    let given: Vec<_> = entries.iter().filter(|entry| entry.is_item || read(entry).is_some()).collect();
    let (mut answers, mut findings) = (Vec::new(), Vec::new());
    for (index, entry) in given.iter().enumerate() {
        let mut refuse = |message: String| {
            findings.push(Finding::new("malformed-answer", message).on(entry.line).help(FORM))
        };
        match (read(entry), blockers.get(index)) {
            (None, _) => refuse("this answer starts with neither `corrected:` nor `declined:`".to_owned()),
            (Some((_, _, "")), _) => refuse("this answer gives no reason".to_owned()),
            (Some((Some(named), ..)), Some(due)) if named != *due => {
                refuse(format!("this answers {named}, but {due} is next: answer in order"));
            }
            (Some((_, response, text)), Some(due)) => {
                answers.push(Answer { blocker: (*due).to_owned(), response, text: text.to_owned() });
            }
            (Some(_), None) => {}
        }
    }
    if given.len() != blockers.len() {
        let message = format!("{} for {}", count(given.len(), "answer"), count(blockers.len(), "blocker"));
        findings.push(
            Finding::new("answer-count", message).help(format!("for each of {}, {FORM}", commas(blockers))),
        );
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
        ] {
            let answers = parse(text, &["B3", "B5"]).unwrap();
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
            ("- fixed: a", "malformed-answer"),
            ("- declined:", "malformed-answer"),
            ("- B2 declined: a", "malformed-answer"),
        ] {
            assert_eq!(parse(text, &["B1"]).unwrap_err()[0].code, code, "{text}");
        }
    }
}
