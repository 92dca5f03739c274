use super::{DefaultSeverity, FixKind, Rule};

pub static RULE: Rule = Rule {
    code: "evidence-orphaned",
    default: DefaultSeverity::Note,
    fix: FixKind::None,
    summary: "An evidence file's document is gone",
    explanation: "Evidence follows a renamed document, but this one was removed, or changed too much to be \
        recognised. Rename its evidence file too, or remove that file. It blocks under `--require-evidence`.",
};
