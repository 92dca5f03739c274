use super::{DefaultSeverity, FixKind, Rule};
use crate::check::policy::Grounds;
use crate::check::problem::Problem;
use crate::check::reference::Case;
use crate::code::citation::Target;
use crate::code::flat_file::FlatFile;

pub static RULE: Rule = Rule {
    code: "missing-symbol",
    default: DefaultSeverity::ByPolicy,
    fix: FixKind::None,
    summary: "The file of a `path::symbol` lacks the symbol",
    explanation: "A symbol that the file never had blocks in new text. One that has left the file is a note, as any \
        name is.",
};

pub fn never_there(grounds: Grounds, symbol: &str, path: &str) -> Problem {
    Problem::new(&RULE, grounds, format!("`{symbol}` does not occur in `{path}`"))
        .help("spell the name as the file does, or cite the file that has it")
}

pub fn check_removed(case: &Case<'_>, old: &FlatFile, new: &FlatFile) -> Option<Problem> {
    let target @ Target::Symbol(symbol) = &case.reference.target else { return None };
    let problem = || Problem::new(&RULE, Grounds::Other, format!("`{symbol}` is no longer in this file"));
    (target.is_in(old) && !target.is_in(new)).then(problem)
}
