use super::{DefaultSeverity, FixKind, Rule};
use crate::check::policy::Grounds;
use crate::check::problem::Problem;
use crate::util::text::count;

pub static RULE: Rule = Rule {
    code: "wrong-lines",
    default: DefaultSeverity::ByPolicy,
    fix: FixKind::None,
    summary: "The file has never had these lines",
    explanation: "The file was too short for these numbers when they were written, and still is; or a quotation \
        stands elsewhere in it. In old text this may be an example, so it blocks only in new text.",
};

pub fn problem(grounds: Grounds, path: &str, length: usize) -> Problem {
    Problem::new(&RULE, grounds, format!("`{path}` has no such lines: it has {}", count(length, "line")))
        .help("take line numbers from the file")
}
