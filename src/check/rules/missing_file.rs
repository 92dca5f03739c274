use super::{DefaultSeverity, FixKind, Rule};
use crate::check::history::NOW;
use crate::check::policy::Grounds;
use crate::check::problem::Problem;
use crate::check::reference::{Checker, Reference};
use crate::code::citation::Citation;
use crate::code::file_name::is_surely_a_file;
use crate::code::resolve::from_root;
use crate::util::text::folder_of;

pub static RULE: Rule = Rule {
    code: "missing-file",
    default: DefaultSeverity::ByPolicy,
    fix: FixKind::None,
    summary: "New text cites lines, a symbol or a quotation of a file that never existed",
    explanation: "It blocks if its folder exists, or if you named the document. Otherwise it may well be an \
        example, and is a note. In old text it is not reported.",
};

pub fn check(checker: &Checker<'_>, reference: &Reference<'_>, document: &str) -> Option<Problem> {
    let citation = Citation { path: reference.path, target: reference.target.clone() };
    if !reference.is_citation() || !is_surely_a_file(&citation) {
        return None;
    }
    let path = from_root(reference.path, *reference.bases().first()?, document)?;
    let is_in_real_folder = path.contains('/') && checker.timeline.exists(folder_of(&path), NOW);
    let problem =
        Problem::new(&RULE, Grounds::InventedFile { is_in_real_folder }, format!("`{path}` does not exist"));
    (!checker.timeline.reader.is_ignored(&path))
        .then(|| problem.help("cite a file of the source, by its path from the root"))
}
