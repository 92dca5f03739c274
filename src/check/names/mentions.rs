//! Finds the names that a document sets as code.

use std::collections::HashSet;
use std::ops::Range;

use regex::regex;

use super::name::{Name, is_compound, is_word_char};
use crate::page::Page;

/// A longer stretch in bold is a sentence, and not a name that is being introduced.
const LONGEST_BOLD: usize = 60;
/// A shorter option, such as `--all`, is a word that any source has.
const SHORTEST_FLAG: usize = 4;
/// Subcommands seldom nest deeper, so later words are arguments.
const DEEPEST_COMMAND: usize = 3;

pub struct Mention {
    pub name: Name,
    pub span: Range<usize>,
}

/// The names in a document, in order.
pub fn mentions(page: &Page<'_>) -> Vec<Mention> {
    // What a diff removes is meant to be gone.
    let blocks = page.code_blocks().iter().filter(|block| block.language != "diff").map(|block| &block.span);
    let code: Vec<_> = page.code_spans().iter().chain(blocks).collect();
    let bold = page.strong_spans().iter().filter(|span| span.len() < LONGEST_BOLD);
    let mut mentions = Vec::new();
    for span in code.iter().copied().chain(bold) {
        mentions.extend(symbols(&page.text[span.clone()], span.start));
    }
    for span in &code {
        mentions.extend(commands(&page.text[(*span).clone()], span.start));
    }
    let own: HashSet<_> = code.iter().flat_map(|span| bound(&page.text[(*span).clone()])).collect();
    mentions.retain(|mention| !matches!(&mention.name, Name::Symbol(word) if own.contains(word.as_str())));
    mentions.sort_by_key(|mention| mention.span.start);
    mentions.dedup_by_key(|mention| mention.span.start);
    mentions
}

/// The words that some code binds for itself, as an example does with its variables and helpers.
fn bound(code: &str) -> impl Iterator<Item = &str> {
    let binding = regex!(
        r"(?-u)\b(?:let|let mut|var|val|const|fn|func|def|function|class|struct|type|interface|enum|as|for) +(\w+)|\b([a-z_]\w*)(?:, \w+)? +:?= "
    );
    binding.captures_iter(code).filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str()))
}

/// `start` is where the code begins in its document.
fn symbols(code: &str, start: usize) -> impl Iterator<Item = Mention> {
    regex!(r"(?-u)[\w-]+").find_iter(code).filter_map(move |found| {
        let word = found.as_str();
        // The `-linux` of `${arch}-linux` is the end of a word.
        let is_apart = !code[..found.start()].ends_with(['}', '>', ')', ']', '*', '.']);
        let is_flag = |flag: &str| flag.len() >= SHORTEST_FLAG && flag.starts_with(char::is_lowercase);
        let name = match word.strip_prefix("--").or_else(|| word.strip_prefix('-')) {
            Some(flag) if is_apart && is_flag(flag) => Name::Flag(word.to_owned()),
            None if word.chars().all(is_word_char) && is_compound(word) => Name::Symbol(word.to_owned()),
            _ => return None,
        };
        let file_ending =
            regex!(r"^(?-u)(?:/|\.(?:[a-z]{1,2}|[jt]sx|json|toml|ya?ml|txt|cpp|mdx|java|html)\b)");
        let is_path = code[..found.start()].ends_with('/') || file_ending.is_match(&code[found.end()..]);
        let end = start + found.end();
        (!is_path).then(|| Mention { span: end - name.word().len()..end, name })
    })
}

/// The targets and subcommands of each line that reads as a command.
fn commands(code: &str, start: usize) -> Vec<Mention> {
    let line = regex!(r"(?m-u)(?:^|&& )[`$ \t]*([a-z][\w-]*)((?: [a-z][\w:-]*)+)");
    let mut mentions = Vec::new();
    for found in line.captures_iter(code) {
        let mut parent = &found[1];
        let mut end = found.get_match().end() - found[2].len();
        for (place, word) in found[2].split(' ').skip(1).enumerate() {
            end += 1 + word.len();
            let name = match &found[1] {
                "make" | "just" if place == 0 || word.contains('-') => Some(Name::Target(word.to_owned())),
                "npm" | "pnpm" | "yarn" | "bun" if parent == "run" => Some(Name::Target(word.to_owned())),
                _ if place < DEEPEST_COMMAND => {
                    Some(Name::Command { parent: parent.to_owned(), word: word.to_owned() })
                }
                _ => None,
            };
            if let Some(name) = name.filter(|_| !code[end..].starts_with(['=', '/', '.'])) {
                mentions.push(Mention { name, span: start + end - word.len()..start + end });
            }
            parent = word;
        }
    }
    mentions
}
