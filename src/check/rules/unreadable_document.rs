use super::{DefaultSeverity, FixKind, Rule};
use crate::check::policy::Grounds;
use crate::check::problem::Problem;

pub static RULE: Rule = Rule {
    code: "unreadable-document",
    default: DefaultSeverity::ByPolicy,
    fix: FixKind::None,
    summary: "The document is not UTF-8, is too large, or is not in this clone",
    explanation: "Nothing in it was checked. It blocks if you named the document, since what you asked for must not \
        pass unread.",
};

pub fn problem(path: &str) -> Problem {
    Problem::new(&RULE, Grounds::Unreadable, "this document is not UTF-8, too large, or not at hand")
        .in_file(path)
}
