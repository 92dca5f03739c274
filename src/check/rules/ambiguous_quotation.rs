use super::{DefaultSeverity, FixKind, Rule};

pub static RULE: Rule = Rule {
    code: "ambiguous-quotation",
    default: DefaultSeverity::Note,
    fix: FixKind::None,
    summary: "An exported report's quotation now occurs more than once",
    explanation: "A report's quotation must point at one place of its file. A document's quotation need not.",
};
