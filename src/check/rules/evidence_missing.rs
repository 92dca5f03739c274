use super::{DefaultSeverity, FixKind, Rule};

pub static RULE: Rule = Rule {
    code: "evidence-missing",
    default: DefaultSeverity::Fixed,
    fix: FixKind::None,
    summary: "A named document has no evidence file",
    explanation: "`git correx verify FILE --apply` writes one. It is reported only under `--require-evidence`.",
};
