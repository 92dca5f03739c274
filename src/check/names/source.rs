//! What a file of source code holds and what it defines, judged line by line in any language.

use std::ops::Range;

use regex::regex;

use super::name::{Name, is_word_char, target_term};
use super::parsers::{command_terms, registrations};
use crate::util::text::name_of;

/// A longer line is generated or minified, and defines nothing that a document would name.
const LONGEST_LINE: usize = 400;

fn extension(path: &str) -> &str {
    name_of(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|it| it.eq_ignore_ascii_case(word))
}

fn holds_targets(path: &str) -> bool {
    is_among(name_of(path), "makefile gnumakefile justfile .justfile package.json")
        || is_among(extension(path), "mk mak make just")
        || name_of(path).starts_with("Makefile.")
}

fn is_code(path: &str) -> bool {
    let languages = "rs go py pyi js jsx mjs cjs ts tsx mts c h cc cpp hpp cxx m mm swift java kt scala groovy cs rb php zig lua ex dart proto sh bash";
    is_among(extension(path), languages) || holds_targets(path)
}

/// Whether a name that stands in this file is still in use. Prose and media do not show that.
pub fn is_searched(path: &str) -> bool {
    let others = "md mdx markdown rst adoc png jpg jpeg gif webp ico svg pdf mp4 woff woff2 ttf zip gz jar lock sum map";
    !path.starts_with(".correx/")
        && !is_among(extension(path), others)
        && !is_among(name_of(path), "changelog changes news package-lock.json")
}

/// Whether what this file defines is the project's, and not a dependency's or an example's.
pub fn is_own(path: &str) -> bool {
    let foreign = regex!(
        r"(?i-u)(?:^|/)[._]*(?:vendor(?:ed)?|third[-_]?party|node_modules|externals?|deps|pods|dist|examples?|samples?|demos?|docs?|website|fixtures|test[-_]?data|templates)_*/"
    );
    is_code(path) && !foreign.is_match(path) && !path.split('/').rev().skip(1).any(|it| it.starts_with('.'))
}

fn is_test(path: &str) -> bool {
    regex!(r"(?i-u)(?:^|[/_.-])(?:tests?|spec|mocks?|e2e|conftest)[/_.-]").is_match(path)
}

/// What a file is for. A name can be defined only in a file of its own role: a test's helper is no part of
/// the product.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Product,
    Test,
    Tasks,
}

impl Role {
    pub fn of_file(path: &str) -> Self {
        match path {
            _ if holds_targets(path) => Self::Tasks,
            _ if is_test(path) => Self::Test,
            _ => Self::Product,
        }
    }

    pub fn of_name(name: &Name) -> Self {
        match name {
            Name::Target(_) => Self::Tasks,
            Name::Symbol(word) if word.to_lowercase().starts_with("test") => Self::Test,
            _ => Self::Product,
        }
    }
}

/// Shows `see` everything in a file that a name may be: see [`Name::terms`].
pub fn terms(path: &str, text: &str, mut see: impl FnMut(&str)) {
    let mut start = 0;
    for run in text.as_bytes().split(|&byte| !is_word_char(byte.into()) && byte != b'-') {
        if run.len() > 3 {
            let run = text[start..start + run.len()].trim_matches('-');
            see(run);
            if run.contains('-') {
                run.split('-').for_each(&mut see);
            }
        }
        start += run.len() + 1;
    }
    if holds_targets(path) {
        for run in text.split(|c| !is_word_char(c) && !"-:".contains(c)) {
            see(&target_term(run.trim_end_matches(':')));
        }
    }
    command_terms(path, text).iter().for_each(|term| see(term));
}

/// What stands before and after a word on its line, if it is a whole word of a line of code.
fn around(text: &str, span: Range<usize>) -> Option<(&str, &str)> {
    let bytes = text.as_bytes();
    let start = bytes[..span.start].iter().rev().take(LONGEST_LINE).take_while(|it| **it != b'\n').count();
    let end = bytes[span.end..].iter().take(LONGEST_LINE).take_while(|it| **it != b'\n').count();
    let (before, after) = (text.get(span.start - start..span.start)?, text.get(span.end..span.end + end)?);
    let is_whole = !before.ends_with(is_word_char) && !after.starts_with(|c| is_word_char(c) || c == '-');
    let is_comment = ["//", "/*", "* ", "# "].iter().any(|mark| before.trim_start().starts_with(mark));
    (start + end < LONGEST_LINE && is_whole && !is_comment).then_some((before, after.trim_end()))
}

fn declares(path: &str, before: &str, word: &str, after: &str) -> bool {
    let keyword = regex!(
        r"(?-u)^\s*(?:[a-z]+(?:\([a-z]+\))? )*(?:fn|fun|func|func \([\w *\[\],]+\)|def|function\*?|class|trait|interface|protocol|macro_rules!|#define|@interface|message|rpc) +$|^[-+] ?\([\w *]+\) ?$"
    );
    let constant = regex!(
        r"(?-u)^(?:\s*(?:export|pub(?:\([a-z]+\))?|public) (?:[a-z]+ )*)?(?:const|let|var|val|static|type|struct|enum) $|^\s*(?:pub|@protocol) $"
    );
    let member = || regex!(r"(?-u)^\s+(?:(?:async|static|readonly|public) )*$").is_match(before);
    let is_signature = after.starts_with('(') && after.ends_with('{') && !after.contains(['"', '\'']);
    let by_language = match extension(path) {
        "py" => {
            (before.is_empty() && after.starts_with(" = "))
                || (before == "    " && after.starts_with(": ") && after.contains("Field("))
        }
        "go" => before == "\t" && word.starts_with(char::is_uppercase) && after.starts_with(' '),
        "ts" | "tsx" | "js" => {
            member()
                && is_signature
                && after.contains(')')
                && !after.contains("=>")
                && !after.contains("function")
        }
        "java" | "cs" => {
            before.trim_start().starts_with("public ")
                && !before.contains(['(', '='])
                && after.starts_with('(')
        }
        "c" | "cc" | "cpp" => {
            is_signature && before.starts_with(char::is_alphabetic) && !before.contains('(')
        }
        "sh" | "bash" => before.is_empty() && after.starts_with("() {"),
        _ => false,
    };
    let is_forward = after == ";" || before.trim_start().starts_with("import ");
    // What a JavaScript module keeps to itself often shares its name with some example's variable.
    let is_private =
        is_among(extension(path), "js jsx ts tsx mjs cjs") && matches!(before, "const " | "let " | "var ");
    !is_forward
        && !is_private
        && (by_language
            || keyword.is_match(before)
            || (constant.is_match(before) && !after.contains("require(")))
}

/// Whether a quoted word is a configuration key, or an environment variable that is not some other tool's.
fn is_setting(before: &str, word: &str) -> bool {
    let key = regex!(r#"(?-u)(?:(?:yaml|toml|mapstructure|env):|serde\(rename = |\benv = )"$"#);
    let variable =
        regex!(r#"(?i-u)(?:getenv|lookupenv|environ(?:\.get)?|env::var(?:_os)?)[(\[]["']$|process\.env\.$"#);
    let others = "aws azure google gcp github gh git openai anthropic xdg node npm cargo rust python docker otel http https no ci ssh lc ld";
    // A credential is named by the service that it is for, whose library may go on reading it.
    let is_foreign = is_among(word.split('_').next().unwrap_or(""), others)
        || is_among(word, "database_url redis_url")
        || is_among(word.rsplit('_').next().unwrap_or(""), "key token secret proxy");
    key.is_match(before) || (variable.is_match(before) && !is_foreign)
}

/// If the word at `span` defines the name, what stands before and after it on its line.
pub fn definition_at<'t>(
    name: &Name,
    path: &str,
    text: &'t str,
    span: Range<usize>,
) -> Option<(&'t str, &'t str)> {
    let (before, after) = around(text, span)?;
    let defines = match name {
        _ if Role::of_name(name) != Role::of_file(path) => false,
        Name::Symbol(word) => declares(path, before, word, after) || is_setting(before, word),
        Name::Target(_) if path.ends_with(".json") => {
            before.trim_start() == "\"" && regex!(r#"^": *"[a-zA-Z.]"#).is_match(after)
        }
        Name::Target(_) => matches!(before, "" | "@") && regex!(r"^(?: [^:]*)?:(?:\s|$)").is_match(after),
        Name::Flag(_) => {
            let option = regex!(
                r#"(?i-u)(?:add_argument|add_?option|\boption)\([ -~]*--$|(?:\blong(?:\(| = )|flags?(?:\(\))?\.(?:bool|string|int|uint|duration|float)\w*\((?:&[\w.]+, )?)"$"#
            );
            option.is_match(before) || (before.ends_with('"') && after.contains("_argument,"))
        }
        Name::Command { .. } => false,
    };
    defines.then_some((before, after))
}

pub fn definition<'t>(name: &Name, path: &str, text: &'t str) -> Option<(&'t str, &'t str)> {
    let mut places = memchr::memmem::find_iter(text.as_bytes(), name.word());
    places.find_map(|at| definition_at(name, path, text, at..at + name.word().len())).or_else(|| {
        let is_product = Role::of_file(path) == Role::Product;
        let found =
            registrations(path, text).into_iter().find(|it| is_product && it.defines(name, path, text))?;
        around(text, found.span)
    })
}
