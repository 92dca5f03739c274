use super::{DefaultSeverity, FixKind, Rule};
use crate::check::policy::Grounds;
use crate::check::problem::Problem;
use crate::check::reference::Case;
use crate::code::LineRange;
use crate::code::flat_file::FlatFile;
use regex::regex;

pub static RULE: Rule = Rule {
    code: "doubtful-lines",
    default: DefaultSeverity::Note,
    fix: FixKind::None,
    summary: "The cited lines have shifted, and may have been wrong from the start",
    explanation: "When the reference was written, its lines held no code, or lacked the name that stands in \
        backticks beside it. New numbers would keep the mistake and make it look freshly checked, so none \
        are offered.",
};

pub fn check(case: &Case<'_>, old: &FlatFile, cited: LineRange, now: LineRange) -> Option<Problem> {
    // A range often starts just below its function's name.
    let nearby = LineRange::new(cited.first.saturating_sub(1).max(1), cited.last + 1);
    let is_elsewhere = |name: &&str| {
        old.occurrences(name, Some(nearby)).is_empty() && !old.occurrences(name, None).is_empty()
    };
    let doubt = if let Some(subject) = subject(case).filter(is_elsewhere) {
        format!("they did not hold `{subject}` when this was written")
    } else if !old.text[old.span_of(cited)].contains(char::is_alphanumeric) {
        "they held no code when this was written".to_owned()
    } else if !case.written.is_certain || case.checker.timeline.history.is_cut_at(case.written.time) {
        "this clone lacks the history that would show what they first meant".to_owned()
    } else {
        return None;
    };
    Some(Problem::new(&RULE, Grounds::Other, format!("the cited lines moved to {now}, but {doubt}")))
}

/// The name in backticks right beside the reference, with at most a word of two letters between them.
fn subject<'c>(case: &'c Case<'_>) -> Option<&'c str> {
    let preceding = regex!(r"`(?:\w+(?:::|\.))*(\w{4,})(?:\(\))?`[ (\[,]*(?:[a-z]{2} )?[`\[]*$");
    let following = regex!(r"^[`\])]*[ (—:-]*`(?:\w+::)*(\w{4,})(?:\(\))?`");
    let [before, after] = case.paragraph();
    Some(preceding.captures(before).or_else(|| following.captures(after))?.get(1)?.as_str())
}
