//! Each rule returns a line for each breach.

use std::collections::{BTreeMap, BTreeSet};

use crate::names::{Crate, Name, name};

const PURE_MODULES: [&str; 2] = ["format/", "run/engine/"];
const IO: [&str; 9] = [
    "std::fs",
    "std::env",
    "std::process",
    "std::io",
    "std::time::Instant",
    "std::time::SystemTime",
    "std::time::*",
    "tokio",
    "crate::git",
];
const MODULES_THAT_KNOW_ARTIFACT_KINDS: [&str; 3] = ["artifact/", "run/workflow/", "format/"];
/// The ways to make a regular expression.
const REGEX_MAKERS: [&str; 6] = [
    "regex::regex",
    "regex::Regex::new",
    "regex::RegexBuilder::new",
    "regex::RegexSet::new",
    "regex::bytes::Regex::new",
    "crate::util::text::pattern",
];

/// Who imports from whom, file by file, with one of the names that it imports.
fn imports(code: &Crate) -> BTreeMap<(&str, &str), String> {
    let edges = code.mentions.iter().filter_map(|mention| {
        let full = code.resolve(mention);
        Some(((code.file(mention), code.defining_file(&full)?), full.join("::")))
    });
    edges.filter(|((from, to), _)| from != to).collect()
}

/// The top-level module of a file or a folder.
fn top(path: &str) -> &str {
    path.split(['/', '.']).next().unwrap()
}

/// The row of each top-level module in the table under "## Modules".
fn rows(architecture: &str) -> BTreeMap<&str, usize> {
    let section = architecture.lines().skip_while(|line| *line != "## Modules").skip(1);
    let table = section.skip_while(|line| !line.starts_with('|')).take_while(|line| line.starts_with('|'));
    let entries = table.enumerate().flat_map(|(row, line)| {
        line.split('|').nth(1).unwrap().split('`').skip(1).step_by(2).map(move |entry| (entry, row))
    });
    let top_level = entries.filter(|(entry, _)| !entry.trim_end_matches('/').contains('/'));
    top_level.map(|(entry, row)| (top(entry), row)).collect()
}

/// A folder may import only from later rows, so folders cannot form a cycle. Its own files may import each other.
pub fn layers(code: &Crate, architecture: &str) -> Vec<String> {
    let rows = rows(architecture);
    let modules: BTreeSet<_> = code.modules.values().map(|module| top(&module.file)).collect();
    let missing = modules.into_iter().filter(|module| *module != "lib" && !rows.contains_key(module));
    // The crate's root is above every row.
    let row = |file| if file == "lib.rs" { Some(0) } else { rows.get(top(file)).copied() };
    let upward = imports(code).into_iter().filter_map(|((from, to), item)| {
        (top(from) != top(to) && row(to)? <= row(from)?)
            .then(|| format!("{from} uses {item}, which is not in a later row"))
    });
    missing.map(|module| format!("{module} is not in the table of modules")).chain(upward).collect()
}

/// If there are more than `limit`, how many each file makes.
pub fn too_many_regexes(code: &Crate, limit: usize) -> Vec<String> {
    let makers = REGEX_MAKERS.map(name);
    let mut by_file = BTreeMap::<_, usize>::new();
    for mention in code.mentions.iter().filter(|mention| !mention.is_import) {
        if makers.contains(&code.resolve(mention)) {
            *by_file.entry(code.file(mention)).or_default() += 1;
        }
    }
    let total: usize = by_file.values().sum();
    if total <= limit {
        return Vec::new();
    }
    let files = by_file.iter().map(|(file, count)| format!("{count} in {file}"));
    [format!("{total} regular expressions, of at most {limit}")].into_iter().chain(files).collect()
}

/// The places where a file names what it may not.
fn forbidden(code: &Crate, is_forbidden: impl Fn(&str, &Name) -> bool) -> Vec<String> {
    let named = code.mentions.iter().map(|mention| (code.file(mention), code.resolve(mention)));
    let breaches = named.filter(|(file, full)| is_forbidden(file, full));
    let lines = breaches.map(|(file, full)| format!("{file} names {}", full.join("::")));
    lines.collect::<BTreeSet<_>>().into_iter().collect()
}

fn is_in(folders: &[&str], file: &str) -> bool {
    folders.iter().any(|folder| file.starts_with(folder))
}

pub fn io_in_pure_modules(code: &Crate) -> Vec<String> {
    let is_there = |folder: &&str| code.modules.values().any(|module| module.file.starts_with(folder));
    if let Some(folder) = PURE_MODULES.into_iter().find(|folder| !is_there(folder)) {
        return vec![format!("there is no folder {folder}")];
    }
    forbidden(code, |file, full| {
        is_in(&PURE_MODULES, file) && IO.iter().any(|io| full.starts_with(&name(io)))
    })
}

pub fn git2_outside_git(code: &Crate) -> Vec<String> {
    forbidden(code, |file, full| top(file) != "git" && full[0] == "git2")
}

/// With a catch-all arm, the compiler would not ask what a new event means there.
pub fn wildcard_events(code: &Crate) -> Vec<String> {
    let event = code.find(&name("crate"), &name("format::Event"), 1).unwrap_or_default();
    let variants: BTreeSet<_> = code.variants.iter().filter(|full| full[..full.len() - 1] == event).collect();
    if variants.is_empty() {
        return vec!["there is no enum crate::format::Event".to_owned()];
    }
    let breaches = code.wildcards.iter().filter(|arm| variants.contains(&code.resolve(&arm.beside)));
    let lines = breaches
        .map(|arm| format!("{}: a match in `{}` has a catch-all arm", code.file(&arm.beside), arm.function));
    lines.collect::<BTreeSet<_>>().into_iter().collect()
}

pub fn artifact_kinds_in_generic_code(code: &Crate) -> Vec<String> {
    let is_in_enum = |full: &Name| matches!(&full[..], [.., owner, _] if owner == "ArtifactKind");
    if !code.variants.iter().any(is_in_enum) {
        return vec!["there is no enum ArtifactKind".to_owned()];
    }
    forbidden(code, |file, full| {
        let is_variant = code.variants.contains(full) || full[full.len() - 1] == "*";
        !is_in(&MODULES_THAT_KNOW_ARTIFACT_KINDS, file) && is_in_enum(full) && is_variant
    })
}
