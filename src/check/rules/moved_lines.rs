use super::{DefaultSeverity, FixKind, Rule};
use crate::check::policy::Grounds;
use crate::check::problem::Problem;
use crate::check::reference::{Case, Followed};

pub static RULE: Rule = Rule {
    code: "moved-lines",
    default: DefaultSeverity::Note,
    fix: FixKind::Safe,
    summary: "The cited lines have shifted",
    explanation: "The lines that these numbers meant when they were written now have other numbers. Many line \
        numbers were wrong from the start, so the fix is safe only if the whole range is unchanged, the \
        sentence quotes or names something in it, and the document is living.",
};

pub fn check(case: &Case<'_>, target: &str, followed: &Followed) -> Option<Problem> {
    let problem = || Problem::new(&RULE, Grounds::Lines, "the cited lines have moved");
    (followed.ranges != case.reference.lines()).then(|| case.with_fix(problem(), target, None, followed))
}
