use super::{DefaultSeverity, FixKind, Rule};

pub static RULE: Rule = Rule {
    code: "cut-word",
    default: DefaultSeverity::ByPolicy,
    fix: FixKind::None,
    summary: "A quotation starts or ends inside a word or a number",
    explanation: "`limit = 10` is no true quotation of `limit = 1000`. It blocks only in new text.",
};
