use super::{DefaultSeverity, FixKind, Rule};

pub static RULE: Rule = Rule {
    code: "file-unavailable",
    default: DefaultSeverity::Note,
    fix: FixKind::None,
    summary: "A file that an exported report quotes cannot be read here",
    explanation: "The file is in Git LFS and was not downloaded, or is missing from this clone, so the quotation is \
        neither proved nor refused.",
};
