//! Tells the name of a file from the other words that have dots and slashes: hosts, images, versions and
//! placeholders.

use super::citation::Citation;
use super::flat_file::is_unspaced;
use crate::util::text::name_of;

const SOURCE_EXTENSIONS: &str = "adoc bash bat c cc cfg cjs clj cmake conf cpp cs css csv cts cxx dart el erl \
    ex exs fish go gradle graphql groovy h hh hpp hs html ini ipynb java jl js json jsonl jsx kt kts lock lua m \
    md mdx mjs mk ml mm mts nim nix php pl proto ps1 py pyi r rb rs rst scala scss sh sol sql svelte swift tex \
    tf toml ts tsx txt vue xml yaml yml zig zsh";
const DOMAINS: &str =
    "ai app cloud co com dev edu example gov internal invalid io lan local localhost net org test";
/// Well-known ports, which tell the host `docs.rs:443` from a line of a file.
const PORTS: [usize; 7] = [80, 443, 3000, 5000, 8000, 8080, 8443];
/// Folders that hold other projects' files.
const FOREIGN_FOLDERS: &str = ".venv dist-packages node_modules site-packages";

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

pub fn extension(path: &str) -> Option<&str> {
    let (stem, extension) = name_of(path).rsplit_once('.')?;
    (!stem.is_empty() && extension.starts_with(char::is_alphabetic)).then_some(extension)
}

pub fn has_source_extension(path: &str) -> bool {
    extension(path).is_some_and(|extension| is_among(SOURCE_EXTENSIONS, extension))
}

/// Whether a word is spelled like `Node.js`, which cannot be told from the name of a file.
pub fn is_product(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && word.ends_with(".js") && !word.contains('/')
}

fn is_host(word: &str) -> bool {
    extension(word).is_some_and(|domain| is_among(DOMAINS, domain))
}

/// Whether a word would mean a file, if the source had one of that name. `redis:6379` means none, even beside a
/// script called `redis`.
pub fn may_be_file(word: &str) -> bool {
    let is_conventional = word.starts_with(char::is_uppercase)
        && (word.ends_with("file") || (word.len() > 3 && word.chars().all(|c| c.is_ascii_uppercase())));
    let is_dotted = word.starts_with('.') || (extension(word).is_some() && !is_host(word));
    !word.contains("://") && (word.contains('/') || is_dotted || is_conventional)
}

/// Whether a citation that matches no file has the shape of a file of this source, rather than that of a
/// host and port, an image and tag, a placeholder or a dependency's file.
pub fn is_surely_a_file(citation: &Citation<'_>) -> bool {
    let path = citation.path;
    let has_port =
        matches!(citation.lines(), [lines] if lines.first == lines.last && PORTS.contains(&lines.first));
    let is_address = has_port && !path.contains('/');
    // Without spaces, nothing shows where the sentence ends and the path starts.
    let is_delimited = !path.contains(is_unspaced);
    has_source_extension(path)
        && is_delimited
        && !is_address
        && !is_product(path)
        && !is_placeholder_or_foreign(path)
}

/// Whether a path stands for any file, or for one that belongs to another project or to the machine.
pub fn is_placeholder_or_foreign(path: &str) -> bool {
    let is_placeholder =
        path.contains("path/to/") || path.contains("...") || path.contains(['*', '<', '{', '$', '…']);
    // No folder is named like a source file, but hosts such as `docs.rs` are.
    let starts_with_host =
        path.split_once('/').is_some_and(|(first, _)| is_host(first) || has_source_extension(first));
    is_placeholder
        || starts_with_host
        || path.starts_with(['/', '~'])
        || path.contains('@')
        || path.split('/').any(|folder| is_among(FOREIGN_FOLDERS, folder))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_told_from_what_is_only_spelled_like_one() {
        let files =
            "src/cache.py:1 cache.rs::load ./a.go ../src/a.c:3 src/App.js:18 src/a.rs:443 .github/ci.yml";
        for text in files.split(' ') {
            assert!(is_surely_a_file(&Citation::parse(text)), "{text}");
        }
        let others = "docs.rs:443 docs.rs/regex/index.html example.com:8 redis:6379 library/python:3 Node.js:18 \
            github.com/a/b.go:3 path/to/a.py:1 <name>.py:3 src/.../a.py node_modules/a/b.js:1 /usr/lib/os.py:12";
        for text in others.split(' ') {
            assert!(!is_surely_a_file(&Citation::parse(text)), "{text}");
        }
    }
}
