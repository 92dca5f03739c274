//! Where one version of a file defines a name.

use std::cell::OnceCell;
use std::ops::Range;

use regex::regex;

use super::name::{Name, is_word_char, kebab_case};
use super::subcommands::{self, Subcommand};
use crate::code::syntax::{Definition, Outline, StringLiteral, has_grammar, is_data, same_language};

/// A longer line is generated or minified, and defines nothing that a document would name.
const LONGEST_LINE: usize = 400;

/// A file that is parsed only once something is asked that its text alone cannot answer.
pub struct Code<'t> {
    pub path: &'t str,
    pub text: &'t str,
    outline: OnceCell<Outline>,
    subcommands: OnceCell<Vec<Subcommand>>,
}

/// A whole word of a file, with the rest of its line.
pub struct Occurrence<'t> {
    pub span: Range<usize>,
    pub before: &'t str,
    pub after: &'t str,
}

impl<'t> Occurrence<'t> {
    pub fn at(text: &'t str, span: Range<usize>) -> Option<Self> {
        let is_in_line = |byte: &&u8| **byte != b'\n';
        let start =
            text.as_bytes()[..span.start].iter().rev().take(LONGEST_LINE).take_while(is_in_line).count();
        let end = text.as_bytes()[span.end..].iter().take(LONGEST_LINE).take_while(is_in_line).count();
        let before = text.get(span.start - start..span.start)?.trim_start_matches('\u{feff}');
        let after = text.get(span.end..span.end + end)?.trim_end();
        let is_whole = !before.ends_with(is_word_char) && !after.starts_with(|c| is_word_char(c) || c == '-');
        (is_whole && start + end < LONGEST_LINE).then_some(Self { span, before, after })
    }

    /// Whether the line alone shows a definition, in any language. This stands in for a grammar.
    pub fn looks_defined(&self) -> bool {
        let introduced = regex!(
            r"(?-u)^\s*(?:(?:\w+ )*[#@]?(?:fn|fun|func|def|define|function|class|struct|enum|trait|interface|protocol|message|rpc)|public [\w<>?\[\], .]+) +$|^[-+] ?\([\w *]+\) ?$"
        );
        let has_body = regex!(r#"^\([^"']*\) *\{$"#).is_match(self.after)
            && regex!(r"(?-u)^\s*(?:\w[\w *&:<>]*)?$").is_match(self.before);
        let is_forward = self.after == ";" && !self.before.contains("public ");
        has_body || (introduced.is_match(self.before) && !is_forward)
    }
}

impl<'t> Code<'t> {
    pub fn new(path: &'t str, text: &'t str) -> Self {
        Self { path, text, outline: OnceCell::new(), subcommands: OnceCell::new() }
    }

    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::of(self.path, self.text))
    }

    pub fn subcommands(&self) -> &[Subcommand] {
        self.subcommands.get_or_init(|| subcommands::registered(self))
    }

    /// The places at which the text alone leaves it open whether they define a name.
    pub fn occurrences(&self, name: &Name) -> Vec<Occurrence<'t>> {
        let mut found = Vec::new();
        for spelling in name.spellings() {
            let starts = memchr::memmem::find_iter(self.text.as_bytes(), &spelling);
            found.extend(starts.filter_map(|start| Occurrence::at(self.text, start..start + spelling.len())));
        }
        if matches!(name, Name::Command { .. }) {
            // A subcommand's word is a common one. It counts at the start of a string, a function or a variant.
            found.retain(|place| regex!(r#"(?-u)(?:["']|def |^\s*)$"#).is_match(place.before));
        }
        found
    }

    pub fn definition(&self, name: &Name) -> Option<Occurrence<'t>> {
        self.occurrences(name).into_iter().find(|place| match name {
            Name::Symbol(word) => self.defines_symbol(word, place) || self.defines_setting(word, place),
            Name::Flag(_) => self.defines_option(name.word(), place),
            Name::Target(word) => self.defines_target(word, place),
            Name::Command { parent, word } => self.subcommands().iter().any(|subcommand| {
                subcommand.word == *word
                    && subcommand.parents.contains(parent)
                    && subcommand.span.contains(&place.span.start)
            }),
        })
    }

    fn defines_symbol(&self, word: &str, place: &Occurrence<'_>) -> bool {
        // The grammar of C also gets the headers of C++ and Objective-C, and cannot read those.
        if (!has_grammar(self.path) || self.path.ends_with(".h")) && place.looks_defined() {
            return true;
        }
        self.definitions_around(place).any(|definition| {
            // What a JavaScript module keeps to itself is often imported, or is also some example's variable.
            let is_private = definition.kind == "variable_declarator"
                && same_language(self.path, "module.js")
                && !place.before.contains("export ");
            // These add to a type, or fill in a key, that may be a dependency's.
            let is_use = matches!(definition.kind, "impl_item" | "pair");
            definition.name == word && !is_private && !is_use
        })
    }

    /// Whether a word is a configuration key, or an environment variable that is not some other tool's.
    fn defines_setting(&self, word: &str, place: &Occurrence<'_>) -> bool {
        // A library may go on reading its own variables and credentials, and no syntax shows whose they are.
        let foreign = regex!(
            r"^(?:AWS|AZURE|GOOGLE|GITHUB|GIT|OPENAI|ANTHROPIC|XDG|NODE|CARGO|RUST|DOCKER|OTEL|NO)_|_(?:KEY|TOKEN|SECRET|PROXY)$"
        );
        let is_looked_up = regex!(r#"env(?:iron)?(?:\.|\[["'])$"#).is_match(place.before);
        let is_in_go_tag = regex!(r#"`(?:.* )?[a-z]+:"$"#).is_match(place.before);
        !foreign.is_match(word)
            && (is_looked_up || is_in_go_tag || (is_quoted(place) && self.callee(place).is_some()))
    }

    fn defines_option(&self, word: &str, place: &Occurrence<'_>) -> bool {
        if self.text[place.span.clone()] == *word {
            // With its dashes, the word may as well be passed to another program.
            let declares = |callee| regex!(r"(?i-u)(?:argument|option|flag)\w*$").is_match(callee);
            let has_dashes = regex!(r#"["'](?:-\w[, |]+)?--?$"#).is_match(place.before);
            let is_in_getopt_table = regex!(r#"^", *[a-z]+_argument\b"#).is_match(place.after);
            if is_in_getopt_table
                || (is_quoted(place) && self.callee(place).is_some())
                || (has_dashes && self.callee(place).is_some_and(declares))
            {
                return true;
            }
        }
        // Parsers such as clap derive an option from a field.
        self.definitions_around(place).any(|field| {
            field.kind == "field_declaration"
                && kebab_case(&field.name) == word
                && regex!(r#"(?-u)\blong\s*[,)]|\bhelp:""#).is_match(&self.text[field.span.clone()])
        })
    }

    fn defines_target(&self, word: &str, place: &Occurrence<'_>) -> bool {
        if is_data(self.path) {
            return self.definitions_around(place).any(|key| key.name == word && key.parents == ["scripts"]);
        }
        matches!(place.before, "" | "@") && regex!(r"^(?: [^:]*)?:(?:\s|$)").is_match(place.after)
    }

    fn definitions_around(&self, place: &Occurrence<'_>) -> impl Iterator<Item = &Definition> {
        let start = place.span.start;
        let definitions = if has_grammar(self.path) { self.outline().definitions() } else { &[] };
        definitions.iter().filter(move |definition| definition.span.contains(&start))
    }

    /// The call or attribute that takes the string in which a word stands.
    fn callee(&self, place: &Occurrence<'t>) -> Option<&'t str> {
        if !has_grammar(self.path) {
            let call = regex!(r#"^\s*\w[^"'#/]*?\w\("#).find(place.before)?;
            return Some(call.as_str().trim_end_matches('('));
        }
        let is_around = |string: &StringLiteral| string.span.contains(&place.span.start);
        let callee = &self.text[self.outline().strings().find(is_around)?.callee?];
        callee.trim_end_matches('!').ends_with(is_word_char).then_some(callee)
    }
}

fn is_quoted(place: &Occurrence<'_>) -> bool {
    ['"', '\''].into_iter().any(|mark| place.before.ends_with(mark) && place.after.starts_with(mark))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_defined_in(name: &Name, defining: &[(&str, &str)], others: &[(&str, &str)]) {
        for (files, expected) in [(defining, true), (others, false)] {
            for (path, text) in files {
                assert_eq!(Code::new(path, text).definition(name).is_some(), expected, "{path}: {text}");
            }
        }
    }

    #[test]
    fn a_symbol_is_defined_by_a_declaration_or_as_a_setting() {
        let defining = [
            ("a.go", "package a\ntype K struct {\n\tbrewTime int\n}\n"),
            ("a.go", "package a\ntype K struct {\n\tT int `yaml:\"brewTime,omitempty\"`\n}\n"),
            ("a.rs", "struct K {\n    #[serde(rename = \"brewTime\")]\n    t: u8,\n}\n"),
            ("a.ts", "export const brewTime = 3;\n"),
            ("a.js", "use(process.env.brewTime);\n"),
            ("a.py", "settings.get(\r\n    'brewTime',\r\n)\r\n"),
            ("a.kt", "private fun brewTime() = 3\n"),
            ("a.cs", "  public int brewTime;\n"),
            ("a.sh", "brewTime() {\n"),
            ("a.h", "@interface brewTime : NSObject\n@end\n"),
        ];
        let others = [
            ("a.py", "def f():\n    brewTime = 3\n"),
            ("a.py", "'''\ndef brewTime(): ...\n'''\nbrewTime()\n"),
            ("a.js", "const brewTime = require('tea');\n"),
            ("a.rs", "impl Tea for brewTime {}\n"),
            ("a.kt", "// fun brewTime() {\nbrewTime()\n"),
        ];
        assert_defined_in(&Name::Symbol("brewTime".to_owned()), &defining, &others);
    }

    #[test]
    fn an_option_is_defined_by_an_argument_or_derived_from_a_field() {
        let defining = [
            ("a.rs", "struct A {\n    #[arg(short, long)]\n    pub dry_run: bool,\n}\n"),
            ("a.rs", "struct A {\n    #[arg(long = \"dry-run\")]\n    pretend: bool,\n}\n"),
            ("a.py", "p.add_argument(\n    \"-n\",\n    \"--dry-run\",\n)\n"),
            ("a.js", "program.option('-n, --dry-run <level>', 'Pretend');\n"),
            ("a.go", "package a\nfunc f() { set.Bool(\"dry-run\", false, \"\") }\n"),
            ("a.c", "struct option all[] = {{\"dry-run\", no_argument, 0, 'n'}};\n"),
            ("a.cs", "command.AddOption(\"--dry-run\");\n"),
        ];
        let others = [
            ("a.rs", "struct A {\n    #[arg(long = \"other\")]\n    dry_run: bool,\n}\n"),
            ("a.go", "package a\nfunc f() { exec.Command(\"git\", \"--dry-run\") }\n"),
            ("a.py", "# p.add_argument('--dry-run')\n"),
        ];
        assert_defined_in(&Name::Flag("--dry-run".to_owned()), &defining, &others);
    }

    #[test]
    fn a_target_is_defined_by_a_rule_or_a_script() {
        let defining = [("justfile", "@lint level:\n"), ("package.json", r#"{"scripts": {"lint": "x"}}"#)];
        let others = [("Makefile", "all: lint\n"), ("package.json", r#"{"dependencies": {"lint": "x"}}"#)];
        assert_defined_in(&Name::Target("lint".to_owned()), &defining, &others);
    }

    #[test]
    fn a_subcommand_is_defined_only_for_its_own_program() {
        let of = |parent: &str| Name::Command { parent: parent.to_owned(), word: "dry-run".to_owned() };
        let files = [
            (
                "cli.rs",
                "#[command(name = \"toy\")]\nstruct A;\n#[derive(Subcommand)]\nenum C {\n    DryRun(A),\n}\n",
            ),
            ("cmd/toy/run.go", "package a\nvar c = &cobra.Command{\n\tUse:   \"dry-run [path]\",\n}\n"),
            ("toy/cli.py", "@cli.command(help='Try')\n@click.option(\n    '-a',\n)\ndef dry_run(a): ...\n"),
            ("cli.py", "@toy_app.command(name='dry-run')\ndef pretend(): ...\n"),
            ("main.py", "p = ArgumentParser(prog='toy')\nsub.add_parser(\n    'dry-run')\n"),
        ];
        assert_defined_in(&of("toy"), &files, &[]);
        assert_defined_in(&of("go"), &[], &files);
    }
}
