//! The subcommands and options that a file registers with an argument parser.
//!
//! A registration often spans several lines, and the parser may derive the word from an identifier.

use std::collections::HashSet;
use std::ops::Range;

use regex::{Match, regex};

use super::name::{ANY_PARENT, Name, command_term, is_word_char};

pub struct Registration {
    /// The word as a user types it.
    pub word: String,
    pub span: Range<usize>,
    kind: Kind,
}

enum Kind {
    Option,
    /// As in `cloud_app.command("sync")`, where the group is `cloud`.
    InGroup(String),
    Subcommand,
}

impl Registration {
    fn new(found: Match<'_>, kind: Kind) -> Self {
        let word = regex!(r"([a-z0-9])([A-Z])").replace_all(found.as_str(), "$1-$2");
        Self { word: word.to_lowercase().replace('_', "-"), span: found.range(), kind }
    }

    pub fn defines(&self, name: &Name, path: &str, text: &str) -> bool {
        name.word() == self.word
            && match (name, &self.kind) {
                (Name::Flag(_), Kind::Option) => true,
                (Name::Command { parent, .. }, Kind::InGroup(group)) => parent == group,
                (Name::Command { parent, .. }, Kind::Subcommand) => serves(parent, path, text),
                _ => false,
            }
    }
}

/// Whether a file holds the subcommands of this program or group. Those of others are often spelled the same.
fn serves(parent: &str, path: &str, text: &str) -> bool {
    let named = regex!(
        r#"(?-u)(?:\b(?:command|clap|group)\(\s*name ?= ?|\bprog ?= ?|\bUse: +|\.name\()["']([\w-]+)"#
    );
    // The `go` of `install.go` is no program's name.
    let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    stem.split(['/', '.']).any(|part| part.replace('_', "-") == parent)
        || named.captures_iter(text).any(|found| &found[1] == parent)
}

pub fn registrations(path: &str, text: &str) -> Vec<Registration> {
    let first = |found: regex::Captures<'_>, kind| Some(Registration::new(found.get(1)?, kind));
    match path.rsplit('.').next() {
        Some("rs") => {
            let field = regex!(
                r"#\[(?:arg|clap|structopt)\((?:[^\]]*[, ])?long *[,)][^\]]*\](?-u)\s*(?:pub(?:\(\w+\))? )?(\w+):"
            );
            field.captures_iter(text).filter_map(|it| first(it, Kind::Option)).chain(variants(text)).collect()
        }
        Some("go") => {
            let usage = regex!(r#"(?-u)\tUse: +"([\w-]+)"#);
            usage.captures_iter(text).filter_map(|it| first(it, Kind::Subcommand)).collect()
        }
        Some("py" | "js" | "ts" | "mjs") => {
            let option =
                regex!(r#"(?-u)(?:add_argument|[oO]ption)\(\s*(?:["']-\w["'],\s*)?["']--([a-z-]+)["']"#);
            option.captures_iter(text).filter_map(|it| first(it, Kind::Option)).chain(calls(text)).collect()
        }
        _ => Vec::new(),
    }
}

/// The variants of clap's enums of subcommands.
fn variants(text: &str) -> impl Iterator<Item = Registration> {
    regex!(r"(?s)Subcommand[\w:,\s]*\)\].*?\n\}").find_iter(text).flat_map(move |body| {
        let names = regex!(r"(?m-u)^    [A-Z]\w*").find_iter(body.as_str());
        let names = names.filter_map(move |it| regex!(r"(?-u)\w+").find_at(text, body.start() + it.start()));
        names.map(|name| Registration::new(name, Kind::Subcommand))
    })
}

fn calls(text: &str) -> impl Iterator<Item = Registration> {
    let call = regex!(
        r#"(?-u)\.(?:command|add_parser)\(\s*(?:(?:name ?= ?)?["']([\w-]+)|(?:\)|\w+=)(?u:.*\n(?:(?:[@)\s].*)?\n)*?)\s*(?:async )?def (\w+))"#
    );
    call.captures_iter(text).filter_map(move |found| {
        let receiver = text[..found.get_match().start()].rsplit(|c| !is_word_char(c)).next()?;
        let kind = match receiver.split(|c: char| !c.is_ascii_lowercase()).next()? {
            "" | "cli" | "click" | "main" | "program" | "sub" | "subparsers" | "commands" => Kind::Subcommand,
            group => Kind::InGroup(group.to_owned()),
        };
        Some(Registration::new(found.get(1).or(found.get(2))?, kind))
    })
}

/// The other words that may name a subcommand, in a file that builds a parser. There are more ways to register one
/// than patterns can know, and one that is missed must not be taken for removed.
fn possible_commands<'t>(
    path: &str,
    text: &'t str,
    known: &[Registration],
) -> impl Iterator<Item = Registration> + use<'t> {
    let builds_parser = regex!(r"Subcommand|clap::|argparse|add_parser|\.command\(|\.Command\{|yargs");
    let is_parsed = regex!(r"\.(?:rs|go|py|js|ts|mjs)$").is_match(path) && builds_parser.is_match(text);
    let word =
        regex!(r#"(?m-u)(?:^\s*|[(\[{:=]\s*)["']([a-z][\w-]*)["']|^ +([A-Z]\w*)(?:[(,]| \{)|\bdef (\w+)"#);
    let known = HashSet::<_>::from_iter(known.iter().map(|it| it.span.start));
    let words = word
        .captures_iter(if is_parsed { text } else { "" })
        .filter_map(|it| it.iter().skip(1).flatten().next());
    words.filter(move |it| !known.contains(&it.start())).map(|it| Registration::new(it, Kind::Subcommand))
}

/// Whether a change left a file without any of its several subcommands, which shows a new way to register them.
pub fn is_rewritten(path: &str, old: &str, new: &str) -> bool {
    let count = |text| registrations(path, text).iter().filter(|it| !matches!(it.kind, Kind::Option)).count();
    !new.is_empty() && count(old) > 2 && count(new) == 0
}

/// The terms which show that a file's subcommands, and their aliases, are still there.
pub fn command_terms(path: &str, text: &str) -> Vec<String> {
    let registered = registrations(path, text);
    let mut terms = Vec::from_iter(
        possible_commands(path, text, &registered).map(|it| command_term(ANY_PARENT, &it.word)),
    );
    for Registration { word, kind, .. } in registered {
        match kind {
            Kind::Option => {}
            Kind::Subcommand => terms.push(command_term(ANY_PARENT, &word)),
            Kind::InGroup(group) => {
                // A group that has a file of its own is often called just `app` there.
                let place = path.rsplit_once('.').map_or(path, |(stem, _)| stem).rsplit('/').take(2);
                terms.extend(place.chain([group.as_str()]).map(|parent| command_term(parent, &word)));
            }
        }
    }
    let searched = if terms.is_empty() { "" } else { text };
    for line in regex!(r"(?:[aA]lias|#\[(?:command|clap)\().*").find_iter(searched) {
        let quoted = regex!(r#"(?-u)["']([\w-]+)["']"#).captures_iter(line.as_str());
        terms.extend(quoted.map(|word| command_term(ANY_PARENT, &word[1])));
    }
    terms
}

#[cfg(test)]
mod tests {
    use super::*;

    fn defines(name: &Name, path: &str, text: &str) -> bool {
        registrations(path, text).iter().any(|it| it.defines(name, path, text))
    }

    #[test]
    fn a_subcommand_is_defined_only_for_its_own_program() {
        let of = |parent: &str| Name::Command { parent: parent.to_owned(), word: "dry-run".to_owned() };
        for (path, text) in [
            (
                "src/cli.rs",
                "#[command(name = \"toy\")]\nstruct Cli;\n#[derive(Subcommand)]\nenum C {\n    DryRun { a: u8 },\n}\n",
            ),
            ("cmd/toy/run.go", "var c = &cobra.Command{\n\tUse:   \"dry-run [path]\",\n}\n"),
            ("toy/cli.py", "@cli.command()\n@click.argument('a')\ndef dry_run(a): ...\n"),
            ("toy/cli.py", "@cli.command(hidden=True)\n@click.option(\n    '-a',\n)\ndef dry_run(a): ...\n"),
            ("toy/main.rs", "#[derive(clap::Subcommand, strum::Display)]\nenum C {\n    DryRun(A),\n}\n"),
            ("main.py", "p = ArgumentParser(prog='toy')\nsub.add_parser(\n    'dry-run')\n"),
        ] {
            assert!(defines(&of("toy"), path, text) && !defines(&of("go"), path, text), "{path}");
            assert!(command_terms(path, text).contains(&command_term(ANY_PARENT, "dry-run")), "{path}");
        }
    }

    #[test]
    fn a_subcommand_that_is_registered_in_an_unknown_way_is_still_there() {
        for (path, text) in [
            ("a.rs", "#[derive(Subcommand)]\nenum C {\n    #[doc = \"\n}\"]\n    DryRun(A),\n}\n"),
            ("a.py", "import argparse\nadd(parsers, 'x')\nCOMMANDS = {'dry-run': run}\n"),
        ] {
            assert!(command_terms(path, text).contains(&command_term(ANY_PARENT, "dry-run")), "{path}");
        }
        let old = "@cli.command()\ndef a(): ...\n".repeat(3);
        assert_eq!(["run(TABLE)", "", &old].map(|new| is_rewritten("a.py", &old, new)), [true, false, false]);
    }

    #[test]
    fn an_option_may_be_derived_from_a_field_or_stand_on_a_later_line() {
        let flag = Name::Flag("dry-run".to_owned());
        assert!(defines(&flag, "a.rs", "    #[arg(short, long)]\n    pub dry_run: bool,\n"));
        assert!(defines(&flag, "a.py", "p.add_argument(\n    \"-n\",\n    \"--dry-run\",\n)\n"));
        assert!(!defines(&flag, "a.rs", "    #[arg(long = \"other\")]\n    dry_run: bool,\n"));
    }
}
