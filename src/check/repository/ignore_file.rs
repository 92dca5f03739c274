//! `.correxignore`, which lists the documents that are not checked.
//!
//! Its lines are gitignore rules, adjusted so that a file of git pathspecs, which it may also be,
//! keeps its meaning. `docs/references.md` lists the differences.

use anyhow::{Context, Result};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use regex::{Captures, regex};

use crate::util::text::clean;

pub const IGNORE_FILE: &str = ".correxignore";

/// The rules in both orders: among ignore rules the last match decides, among pathspecs the first.
pub struct IgnoreFile([Gitignore; 2]);

impl IgnoreFile {
    pub fn parse(text: &str) -> Result<Self> {
        let text = clean(text);
        let lines = text.lines().map(str::trim).filter(|line| !line.starts_with('#'));
        let rules = Vec::from_iter(lines.filter_map(rule));
        Ok(Self([matcher(rules.iter())?, matcher(rules.iter().rev())?]))
    }

    /// Whether the first and the last line that match a path both lack a `!`.
    pub fn excludes(&self, path: &str) -> bool {
        self.0.iter().all(|rules| rules.matched(path, false).is_ignore())
    }

    /// Whether a line with a `!` asks for a path.
    pub fn asks_for(&self, path: &str) -> bool {
        self.0.iter().any(|rules| rules.matched(path, false).is_whitelist())
    }
}

fn matcher<'a>(rules: impl Iterator<Item = &'a String>) -> Result<Gitignore> {
    let mut builder = GitignoreBuilder::new(".");
    // The second form covers a folder's contents, so that a `!` can reach below an excluded folder.
    for rule in rules.flat_map(|rule| [rule.clone(), format!("{rule}/**")]) {
        // As in git, a malformed pattern matches nothing.
        builder.add_line(None, &rule).ok();
    }
    builder.build().with_context(|| format!("cannot use {IGNORE_FILE}"))
}

/// A line as a rule that starts at the root, and whose `*` also matches `/`. `None` if it is empty.
fn rule(line: &str) -> Option<String> {
    let special = regex!(r"\\.|\[[^\]]+\]|\*+|[{}]");
    let translate = |found: &Captures<'_>| match &found[0] {
        stars if stars.starts_with('*') => "{*,*/**/*}".to_owned(),
        // `[id].md` is a glob, but may also be a file's real name.
        class if class.starts_with('[') => {
            format!("{{{class},{}}}", regex::escape(class).replace(',', r"\,"))
        }
        brace @ ("{" | "}") => format!(r"\{brace}"),
        escaped => escaped.to_owned(),
    };
    let (negation, path) = line.strip_prefix('!').map_or(("", line), |path| ("!", path));
    let path = match path.trim_matches('/').trim_start_matches("./") {
        "" => return None,
        "." => "*",
        path => path,
    };
    let parts = path
        .split('/')
        .map(|part| if part == "**" { part.into() } else { special.replace_all(part, translate) });
    Some(format!("{negation}/{}", Vec::from_iter(parts).join("/")))
}
