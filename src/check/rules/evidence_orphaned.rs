use super::{DefaultSeverity, FixKind, Rule};

pub static RULE: Rule = Rule {
    code: "evidence-orphaned",
    default: DefaultSeverity::Note,
    fix: FixKind::None,
    summary: "An evidence file's document is gone",
    explanation: "If the document was renamed, rename its evidence file too; otherwise remove that file. It blocks \
        under `--require-evidence`, or else renaming a document would take it out of the gate.",
};
