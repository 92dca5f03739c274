use super::moved_path;
use super::{DefaultSeverity, FixKind, Rule};
use crate::check::policy::{Doubt, Grounds};
use crate::check::problem::Problem;
use crate::check::reference::{Case, Resolved};

pub static RULE: Rule = Rule {
    code: "deleted-path",
    default: DefaultSeverity::ByPolicy,
    fix: FixKind::Suggestion,
    summary: "The file or folder is gone",
    explanation: "The help names the commit that removed it. If one file seems to have taken its place, as when it \
        was ported to another language, that is suggested. If the text is meant to speak of the removed \
        file, edit its line: a path that was already gone when its line was last edited is only a note.",
};

pub fn problem(case: &Case<'_>, grounds: Grounds, then: &Resolved, candidates: &[String]) -> Problem {
    // The commit is left out of the message, by which blockers are compared from one round to the next.
    let mut problem = Problem::new(&RULE, grounds, format!("`{}` no longer exists", then.path));
    if let [only] = candidates {
        problem = moved_path::with_fix(case, Problem { doubt: Some(Doubt::Unproven), ..problem }, then, only);
    }
    if problem.fix.is_none() {
        problem = problem.candidates(candidates);
    }
    problem.help.extend(case.checker.timeline.describe_loss(&then.path, then.time));
    problem
}
