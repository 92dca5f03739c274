use super::{DefaultSeverity, FixKind, Rule};
use crate::check::names::{Name, Removal};
use crate::check::policy::{Doubt, Grounds};
use crate::check::problem::Problem;
use crate::page::finding::Fix;

pub static RULE: Rule = Rule {
    code: "missing-name",
    default: DefaultSeverity::Note,
    fix: FixKind::Suggestion,
    summary: "A name has left the code",
    explanation: "The project's code defined this function, type, field, option, setting, target or subcommand when the \
        document mentioned it, and no file of the source has the word now. Other documents and evidence \
        files do not keep a name alive. If the commit that removed it shows a new name, that is suggested.",
};

pub fn problem(name: &Name, removal: &Removal) -> Problem {
    let message = format!("`{name}` is gone: {} removed it from `{}`", removal.described, removal.path);
    let fix =
        |word: &String| Fix { text: word.clone(), path: removal.path.clone(), lines: None, safe: false };
    Problem {
        fix: removal.successor.as_ref().map(fix),
        doubt: Some(Doubt::Unproven),
        ..Problem::new(&RULE, Grounds::Other, message)
    }
}
