use super::{DefaultSeverity, FixKind, Rule};

pub static RULE: Rule = Rule {
    code: "changed-indentation",
    default: DefaultSeverity::ByPolicy,
    fix: FixKind::None,
    summary: "A quotation of Python or YAML moves a line to another block",
    explanation: "In these languages indentation is syntax, so such a quotation says something that the file does \
        not. It blocks only in new text.",
};
