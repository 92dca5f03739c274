use super::{DefaultSeverity, FixKind, Rule};
use crate::check::policy::Grounds;
use crate::check::problem::Problem;
use crate::check::reference::{Checker, Reference};
use crate::code::citation::Citation;
use crate::code::file_name::is_surely_a_file;
use crate::code::resolve::from_root;

pub static RULE: Rule = Rule {
    code: "missing-file",
    default: DefaultSeverity::ByPolicy,
    fix: FixKind::None,
    summary: "New text cites lines, a symbol or a quotation of a file that never existed",
    explanation: "In old text such a path is nearly always an example or a file of another project, and is not \
        reported.",
};

pub fn check(checker: &Checker<'_>, reference: &Reference<'_>, document: &str) -> Option<Problem> {
    let citation = Citation { path: reference.path, target: reference.target.clone() };
    if !reference.is_citation() || !is_surely_a_file(&citation) {
        return None;
    }
    let path = from_root(reference.path, *reference.bases().first()?, document)?;
    let problem = Problem::new(
        &RULE,
        Grounds::FalseCitation { file_never_existed: true },
        format!("`{path}` does not exist"),
    );
    (!checker.timeline.reader.is_ignored(&path))
        .then(|| problem.help("cite a file of the source, by its path from the root"))
}
