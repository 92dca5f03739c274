use super::{DefaultSeverity, FixKind, Rule};
use crate::check::history::NOW;
use crate::check::policy::Grounds;
use crate::check::problem::Problem;
use crate::check::reference::{Checker, Reference};
use crate::code::file_name::has_source_extension;
use crate::page::Page;

pub static RULE: Rule = Rule {
    code: "unknown-path",
    default: DefaultSeverity::Note,
    fix: FixKind::None,
    summary: "New text in a named document has a path that never existed, in a folder that does",
    explanation: "It may be an example or a plan, but it is also what a writer invents or misremembers. Only paths \
        in backticks count.",
};

pub fn check(checker: &Checker<'_>, reference: &Reference<'_>, page: &Page<'_>) -> Option<Problem> {
    let path = reference.path.trim_start_matches("./");
    let (folder, _) = path.rsplit_once('/').filter(|(folder, _)| !folder.is_empty())?;
    let is_unknown = page.is_in_code_span(reference.span.start)
        && has_source_extension(path)
        && checker.timeline.exists(folder, NOW)
        && !checker.timeline.reader.is_ignored(path);
    is_unknown.then(|| {
        Problem::new(&RULE, Grounds::InventedPath, format!("`{}` is not in this repository", reference.path))
    })
}
