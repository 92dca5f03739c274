use super::{DefaultSeverity, FixKind, Rule};
use crate::check::policy::Grounds;
use crate::check::problem::Problem;

pub static RULE: Rule = Rule {
    code: "unknown-history",
    default: DefaultSeverity::Note,
    fix: FixKind::None,
    summary: "This clone lacks a version that would settle a reference",
    explanation: "A partial clone has only the versions of files that were checked out, and `check` fetches nothing. \
        Clone without `--filter` to get the whole answer.",
};

const HELP: &str = "a clone without `--filter` has every version";

/// The path is gone, and it cannot be told whether it was there when the reference was written.
pub fn of_document(path: &str) -> Problem {
    let message = format!(
        "`{path}` no longer exists, and this clone lacks the versions of this document that would show since when this is stale"
    );
    Problem::new(&RULE, Grounds::Other, message).help(HELP)
}

pub fn of_file() -> Problem {
    Problem::new(&RULE, Grounds::Other, "this file has changed, and one of its versions cannot be read here")
        .help(HELP)
}
