use super::{DefaultSeverity, FixKind, Rule};
use crate::check::policy::Grounds;
use crate::check::problem::Problem;
use crate::check::reference::Case;
use crate::code::flat_file::FlatFile;
use crate::util::text::collapse_whitespace;

pub static RULE: Rule = Rule {
    code: "changed-quotation",
    default: DefaultSeverity::Note,
    fix: FixKind::None,
    summary: "Quoted text has left its file",
    explanation: "A block quote that names its file, or a code block after a line with one reference, matched the \
        file when it was written and no longer does.",
};

pub fn check(case: &Case<'_>, old: &FlatFile, new: &FlatFile) -> Option<Problem> {
    let quoted = collapse_whitespace(case.reference.quoted.as_ref()?);
    // Most code blocks are examples or sketches, so only text that was once in the file must still be there.
    let has_left = !quoted.is_empty()
        && !old.occurrences(&quoted, None).is_empty()
        && new.occurrences(&quoted, None).is_empty();
    has_left.then(|| Problem::new(&RULE, Grounds::Other, "the quoted text is no longer in this file"))
}
