use super::{DefaultSeverity, FixKind, Rule};

pub static RULE: Rule = Rule {
    code: "evidence-false",
    default: DefaultSeverity::Note,
    fix: FixKind::None,
    summary: "A verifier found a passage false, and it is still there",
    explanation: "Correct the passage and verify it again. It blocks under `--require-evidence`.",
};
