use super::{DefaultSeverity, FixKind, Rule};

pub static RULE: Rule = Rule {
    code: "evidence-unchecked",
    default: DefaultSeverity::Fixed,
    fix: FixKind::None,
    summary: "No verifier has judged a passage",
    explanation: "The passage is new or was edited since its document was verified. It is reported only under \
        `--require-evidence`.",
};
