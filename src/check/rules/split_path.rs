use super::{DefaultSeverity, FixKind, Rule};
use crate::check::policy::Grounds;
use crate::check::problem::Problem;
use crate::check::reference::{Case, Resolved};

pub static RULE: Rule = Rule {
    code: "split-path",
    default: DefaultSeverity::ByPolicy,
    fix: FixKind::None,
    summary: "The file was split into several",
    explanation: "One commit shared the file's lines among several files, and only a reader can tell which of them \
        the text means. The help lists them and names the commit.",
};

pub fn problem(case: &Case<'_>, grounds: Grounds, then: &Resolved, pieces: &[String]) -> Problem {
    let mut problem = Problem::new(&RULE, grounds, format!("`{}` was split", then.path)).candidates(pieces);
    problem.help.extend(case.checker.timeline.describe_loss(&then.path, then.time));
    problem
}
