use std::path::Path;

use super::{DefaultSeverity, FixKind, Rule};
use crate::check::policy::Doubt;
use crate::check::policy::Grounds;
use crate::check::problem::Problem;
use crate::check::reference::{Case, Notation, Resolved, Revision};

pub static RULE: Rule = Rule {
    code: "moved-path",
    default: DefaultSeverity::ByPolicy,
    fix: FixKind::Safe,
    summary: "The file or folder has moved",
    explanation: "History shows where the file or folder is now, following each rename. The fix keeps the author's \
        style, such as a relative path or a trailing slash. It is safe for a link's target, and for a path \
        in running text that blocks.",
};

pub fn problem(case: &Case<'_>, grounds: Grounds, then: &Resolved, target: &str) -> Problem {
    let mut problem = Problem::new(&RULE, grounds, format!("`{}` now lies at `{target}`", then.path));
    if target == then.path {
        // It is the document that has moved.
        problem = Problem::new(&RULE, grounds, format!("this no longer leads to `{target}`"));
    }
    // History shows nothing of another branch, or of what a site's build makes of a link that leaves the site.
    let leaves_site = case.reference.notation == Notation::Link
        && case.checker.site_says(case.document, |site| !Path::new(target).starts_with(&site.content));
    if !case.has_worked(then) || leaves_site || case.reference.notation == Notation::Url(Revision::Branch) {
        problem.doubt = Some(Doubt::Unproven);
    }
    if target != then.path && case.has_lost_subject(then, target) {
        problem.doubt.get_or_insert(Doubt::SubjectLeft);
    }
    with_fix(case, problem, then, target)
}

/// Adds the fix that leads to `target`, if what the reference cites is there.
pub fn with_fix(case: &Case<'_>, problem: Problem, then: &Resolved, target: &str) -> Problem {
    match case.follow(then, target) {
        Ok(followed) if then.base.is_some() => case.with_fix(problem, target, then.base, &followed),
        Ok(_) | Err(None) => problem,
        Err(Some(_)) => problem.help(format!("what it cites in `{target}` has changed, or was never there")),
    }
}
