use std::rc::Rc;

use super::{DefaultSeverity, FixKind, Rule};
use crate::check::names::{Occurrence, is_word_char};
use crate::check::policy::Grounds;
use crate::check::problem::Problem;
use crate::code::flat_file::FlatFile;
use crate::code::syntax::Outline;

pub static RULE: Rule = Rule {
    code: "missing-symbol",
    default: DefaultSeverity::ByPolicy,
    fix: FixKind::None,
    summary: "The file of a `path::symbol` lacks the symbol",
    explanation: "A symbol that the file never had blocks in new text. One that has left the file is a note, as any \
        name is. In a language with a grammar, a name that stands only in comments and calls does not count.",
};

/// One version of a cited file.
pub struct Version {
    pub file: Rc<FlatFile>,
    /// `None` if it has no grammar. Then any whole word counts as a symbol.
    pub outline: Option<Rc<Outline>>,
}

impl Version {
    fn defines(&self, symbol: &str) -> bool {
        self.outline.as_ref().is_some_and(|outline| !outline.symbol(symbol).is_empty())
    }

    /// An import, a macro or a nested function can supply a symbol that the outline does not list. Only a
    /// comment or a call surely does not.
    fn may_supply(&self, symbol: &str) -> bool {
        let Some(outline) = &self.outline else { return !self.file.occurrences(symbol, None).is_empty() };
        let text = &self.file.raw;
        let supplies = |(start, _)| {
            let end = start + symbol.len();
            let is_whole = !text[..start].ends_with(is_word_char) && !text[end..].starts_with(is_word_char);
            let is_call = |place: Occurrence<'_>| place.after.starts_with('(') && !place.looks_defined();
            is_whole && !outline.is_aside(start) && !Occurrence::at(text, start..end).is_some_and(is_call)
        };
        self.defines(symbol) || text.match_indices(symbol).any(supplies)
    }
}

pub fn check_cited(grounds: Grounds, symbol: &str, path: &str, version: &Version) -> Option<Problem> {
    if version.may_supply(symbol) {
        return None;
    }
    let is_mentioned = !version.file.occurrences(symbol, None).is_empty();
    let fault = if is_mentioned { "is not defined" } else { "does not occur" };
    let problem = Problem::new(&RULE, grounds, format!("`{symbol}` {fault} in `{path}`"));
    Some(problem.help("spell the name as the file does, or cite the file that has it"))
}

pub fn check_removed(symbol: &str, old: &Version, new: &Version) -> Option<Problem> {
    let is_gone = if old.defines(symbol) { !new.defines(symbol) } else { !new.may_supply(symbol) };
    is_gone
        .then(|| Problem::new(&RULE, Grounds::Other, format!("`{symbol}` is no longer defined in this file")))
}
