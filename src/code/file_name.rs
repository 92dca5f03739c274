//! Tells the name of a file from the other words that have dots and slashes: hosts, images, versions and
//! placeholders.

use crate::util::text::name_of;

const SOURCE_EXTENSIONS: &str = "adoc bash bat c cc cfg cjs clj cmake conf cpp cs css csv cts cxx dart el erl \
    ex exs fish go gradle graphql groovy h hh hpp hs html ini ipynb java jl js json jsonl jsx kt kts lock lua m \
    md mdx mjs mk ml mm mts nim nix php pl proto ps1 py pyi r rb rs rst scala scss sh sol sql svelte swift tex \
    tf toml ts tsx txt vue xml yaml yml zig zsh";
const DOMAINS: &str =
    "ai app cloud co com dev edu example gov internal invalid io lan local localhost net org test";
const PRODUCTS: &str = "angular.js chart.js d3.js ember.js express.js nest.js next.js node.js nuxt.js react.js \
    three.js vue.js";
const PLACEHOLDERS: &str = "bar baz example file filename foo myfile path somefile";
const FOREIGN_FOLDERS: &str = ".. .venv dist-packages node_modules site-packages";

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it.eq_ignore_ascii_case(word))
}

pub fn extension(path: &str) -> Option<&str> {
    let (stem, extension) = name_of(path).rsplit_once('.')?;
    (!stem.is_empty() && extension.starts_with(char::is_alphabetic)).then_some(extension)
}

pub fn has_source_extension(path: &str) -> bool {
    extension(path).is_some_and(|it| is_among(SOURCE_EXTENSIONS, it)) && !is_product(path)
}

pub fn is_product(word: &str) -> bool {
    is_among(PRODUCTS, word)
}

fn is_host(word: &str) -> bool {
    extension(word).is_some_and(|it| is_among(DOMAINS, it))
}

/// Whether a word would mean a file, if the source had one of that name. `redis:6379` means none, even beside a
/// script called `redis`.
pub fn may_be_file(word: &str) -> bool {
    let is_conventional = word.starts_with(char::is_uppercase)
        && (word.ends_with("file") || (word.len() > 3 && word.chars().all(|c| c.is_ascii_uppercase())));
    let is_dotted = word.starts_with('.') || (extension(word).is_some() && !is_host(word));
    !word.contains("://") && (word.contains('/') || is_dotted || is_conventional)
}

/// Whether a path stands for any file, or for one that belongs to another project or to the machine.
pub fn is_placeholder_or_foreign(path: &str) -> bool {
    let stem = name_of(path).split('.').next().unwrap_or_default();
    let is_placeholder = path.contains("path/to/")
        || path.contains("...")
        || path.contains(['*', '<', '{', '$', '…'])
        || (!path.contains('/') && is_among(PLACEHOLDERS, stem));
    is_placeholder
        || path.starts_with(['/', '~'])
        || path.contains('@')
        || path.split_once('/').is_some_and(|(first, _)| is_host(first))
        || path.split('/').any(|folder| is_among(FOREIGN_FOLDERS, folder))
}
