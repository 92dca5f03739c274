use super::{DefaultSeverity, FixKind, Rule};

pub static RULE: Rule = Rule {
    code: "altered-export",
    default: DefaultSeverity::Note,
    fix: FixKind::None,
    summary: "An exported set is no longer as it was published",
    explanation: "One of its files was edited or removed, so its verdicts no longer vouch for it. \
        `git correx check FOLDER` proves the set against the commit that it describes.",
};
