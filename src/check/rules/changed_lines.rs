use super::{DefaultSeverity, FixKind, Rule};
use crate::check::policy::Grounds;
use crate::check::problem::Problem;

pub static RULE: Rule = Rule {
    code: "changed-lines",
    default: DefaultSeverity::Note,
    fix: FixKind::None,
    summary: "The cited lines were rewritten or removed",
    explanation: "The first or last of the cited lines cannot be found in the file as it is now. Read the sentence \
        again, and cite the lines that bear it out.",
};

pub fn problem() -> Problem {
    Problem::new(&RULE, Grounds::Other, "the cited lines have changed since this was written")
}
