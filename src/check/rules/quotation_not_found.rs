use super::{DefaultSeverity, FixKind, Rule};
use super::{changed_indentation, cut_word, empty_quotation, wrong_lines};
use crate::check::policy::Grounds;
use crate::check::problem::Problem;
use crate::code::flat_file::FlatFile;
use crate::code::quotation::{Fault, Quotation};

pub static RULE: Rule = Rule {
    code: "quotation-not-found",
    default: DefaultSeverity::ByPolicy,
    fix: FixKind::None,
    summary: "A quotation has never been in the file that it names",
    explanation: "A block quote that ends with a dash and a path must be one unbroken passage of that file, \
        whitespace aside. The help shows the nearest match. It blocks only in new text.",
};

/// Whatever is wrong with a quotation, under the rule for that fault.
pub fn check(quotation: &Quotation<'_>, file: &FlatFile, path: &str, grounds: Grounds) -> Option<Problem> {
    let (fault, finding) = quotation.fault_in(file, path)?;
    let rule = match fault {
        // It is true in either place.
        Fault::Ambiguous => return None,
        Fault::Empty => &empty_quotation::RULE,
        Fault::CutWord => &cut_word::RULE,
        Fault::ChangedIndentation => &changed_indentation::RULE,
        Fault::WrongLines => &wrong_lines::RULE,
        Fault::NotFound => &RULE,
    };
    Some(Problem::from_finding(rule, grounds, finding))
}
