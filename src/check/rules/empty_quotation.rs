use super::{DefaultSeverity, FixKind, Rule};

pub static RULE: Rule = Rule {
    code: "empty-quotation",
    default: DefaultSeverity::ByPolicy,
    fix: FixKind::None,
    summary: "An attribution has nothing quoted above it",
    explanation: "It would look like a source that was checked. Set the quoted lines as a block quote, with the \
        attribution as its last line. It blocks only in new text.",
};
