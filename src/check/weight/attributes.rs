//! The files that a repository's `.gitattributes` calls generated, as it does for GitHub's sake.
//!
//! `linguist-vendored` does not count: projects set it on their own docs, to keep them out of the statistics.

use ignore::gitignore::GitignoreBuilder;
use regex::regex;

pub const ATTRIBUTES_FILE: &str = ".gitattributes";

/// Whether the last line that gives a path that attribute sets it.
pub fn is_generated(attributes: &str, path: &str) -> bool {
    let line = regex!(r"(?m)^[ \t]*([^#\s]\S*)[ \t](?:.*[ \t])?([-!]?)linguist-generated(=false)?");
    let mut rules = GitignoreBuilder::new(".");
    for found in line.captures_iter(attributes) {
        let is_set = found[2].is_empty() && found.get(3).is_none();
        // As in git, a malformed pattern matches nothing.
        rules.add_line(None, &format!("{}{}", if is_set { "" } else { "!" }, &found[1])).ok();
    }
    rules.build().is_ok_and(|rules| rules.matched(path, false).is_ignore())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_line_that_speaks_of_a_path_decides() {
        let text = "*.md text\r\nsdk/** -diff linguist-generated=true\r\nsdk/README.md -linguist-generated\r\n# a.md linguist-generated\n";
        assert_eq!(
            ["sdk/docs/a.md", "sdk/README.md", "a.md"].map(|it| is_generated(text, it)),
            [true, false, false]
        );
    }
}
