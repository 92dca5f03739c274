//! The subcommands that a file registers with an argument parser.

use std::ops::Range;

use regex::regex;

use super::definitions::Code;
use super::name::{ANY_PARENT, command_term, is_word_char, kebab_case};
use crate::code::syntax::{has_grammar, is_data};

pub struct Subcommand {
    /// As a user types it.
    pub word: String,
    /// The string or the definition that gives the word.
    pub span: Range<usize>,
    /// The words that may stand before it. Other programs' subcommands are often spelled the same.
    pub parents: Vec<String>,
    /// Whether its group is certain, as `cloud` is in `cloud_app.command("sync")`.
    is_grouped: bool,
}

/// Whether a file is worth a parse for its subcommands.
pub fn may_register(code: &Code<'_>) -> bool {
    has_grammar(code.path)
        && !is_data(code.path)
        && regex!(r"Subcommand|add_(?:sub)?parser|\.command\(|\.Command\{").is_match(code.text)
}

pub fn registered(code: &Code<'_>) -> Vec<Subcommand> {
    let Code { path, text, .. } = *code;
    // Each with the object that it is registered on, if there is one.
    let mut found = Vec::new();
    let registration = regex!(r"(?-u)(\w*)\s*\.(?:command|add_parser)\(\s*(?:name ?= ?)?$|\bUse: +$");
    // The `go` of `install.go` is no program's name.
    let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    let mut programs: Vec<_> = stem.split(['/', '.']).map(kebab_case).collect();
    for string in code.outline().strings() {
        let word = first_word(&text[string.span.clone()]);
        let lead = lead(text, string.span.start);
        if regex!(r"(?-u)\b(?:(?:name|prog) ?= ?|Use: +|name\()$").is_match(lead) {
            programs.push(word.to_owned());
        }
        if let Some(call) = registration.captures(lead) {
            found.push((word.to_owned(), string.span, call.get(1).map_or("", |object| object.as_str())));
        }
    }
    let mut commands = 0..0;
    for definition in code.outline().definitions() {
        let source = &text[definition.span.clone()];
        let is_named = || found.iter().any(|(_, span, _)| definition.span.contains(&span.start));
        let decorator = regex!(r"(?-u)^@(\w+)\.command\b").captures(source).and_then(|call| call.get(1));
        if definition.kind == "enum_item" && regex!(r"derive\([^)]*Subcommand").is_match(source) {
            commands = definition.span.clone();
        } else if (decorator.is_some() && !is_named())
            || (definition.kind == "enum_variant" && commands.contains(&definition.span.start))
        {
            let object = decorator.map_or("", |object| object.as_str());
            found.push((kebab_case(&definition.name), definition.span.clone(), object));
        }
    }
    let subcommand = |(word, span, object): (String, Range<usize>, &str)| {
        let group = kebab_case(object);
        let (first, rest) = group.split_once('-').unwrap_or((&group, ""));
        let parents = programs.iter().cloned().chain([first.to_owned()]).collect();
        Subcommand { word, span, parents, is_grouped: !rest.is_empty() }
    };
    found.into_iter().map(subcommand).collect()
}

/// The terms which show that subcommands are still there. Any string or definition beside a parser may be one,
/// or an alias: one that is registered in an unknown way must not be taken for removed.
pub fn terms(code: &Code<'_>) -> Vec<String> {
    if !may_register(code) {
        return Vec::new();
    }
    let mut terms = Vec::new();
    let grouped: Vec<_> = code.subcommands().iter().filter(|subcommand| subcommand.is_grouped).collect();
    for subcommand in &grouped {
        terms.extend(subcommand.parents.iter().map(|parent| command_term(parent, &subcommand.word)));
    }
    let others = code.subcommands().iter().filter(|subcommand| !subcommand.is_grouped);
    terms.extend(others.map(|subcommand| command_term(ANY_PARENT, &subcommand.word)));
    let strings = code.outline().strings().map(|string| code.text[string.span].trim_matches(['"', '\'']));
    let names = code.outline().definitions().iter().map(|definition| definition.name.as_str());
    let words = strings.chain(names).filter(|word| !word.contains(' ')).map(kebab_case);
    let unknown = words.filter(|word| grouped.iter().all(|subcommand| subcommand.word != *word));
    terms.extend(unknown.map(|word| command_term(ANY_PARENT, &word)));
    terms
}

/// Whether a change left a file without any of its subcommands. If it had several, that shows a new way to
/// register them.
pub fn is_rewritten(old: &Code<'_>, new: &Code<'_>) -> bool {
    const SEVERAL: usize = 3;
    !new.text.is_empty() && old.subcommands().len() >= SEVERAL && new.subcommands().is_empty()
}

/// A usage such as `"sync [path]"` starts with its subcommand.
fn first_word(literal: &str) -> &str {
    literal.split(|c| !is_word_char(c) && c != '-').nth(1).unwrap_or_default()
}

/// The text that leads up to a string: enough for a call, even if that is on the line above.
fn lead(text: &str, start: usize) -> &str {
    const BYTES: usize = 100;
    (start.saturating_sub(BYTES)..start).find_map(|from| text.get(from..start)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subcommand_that_is_registered_in_an_unknown_way_is_still_there() {
        let table = Code::new("a.py", "p.add_subparsers()\nCOMMANDS = {'dry-run': run}\n");
        assert!(terms(&table).contains(&command_term(ANY_PARENT, "dry-run")));
        let old = "@cli.command()\ndef a(): ...\n".repeat(3);
        let rewrites = |new| is_rewritten(&Code::new("a.py", &old), &Code::new("a.py", new));
        assert_eq!(["run(TABLE)", "", &old].map(rewrites), [true, false, false]);
    }
}
