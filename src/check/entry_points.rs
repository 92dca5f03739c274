//! The documents that are opened because of their name or place.

use regex::regex;

use crate::util::text::name_of;

/// Whom an entry point is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    Users,
    Contributors,
    Agents,
}

pub fn is_page(path: &str) -> bool {
    regex!(r"(?i)\.(?:mdx?|markdown|rst)$").is_match(path)
}

/// Whom a document is for, if forges, agents or editors open it because of its name or place.
pub fn entry_point(path: &str) -> Option<Audience> {
    let agents =
        regex!(r"(?i)^(?:agents?|claude|gemini|skill|copilot-instructions)\.|\.(?:instructions|prompt)\.md$");
    let loaded = regex!(
        r"(?:^|/)\.[\w-]+/(?:rules[\w-]*|steering|skills|agents|commands|instructions|prompts|workflows)/|(?:^|/)\.\w+rules/"
    );
    let contributors = regex!(
        r"(?i)^(?:contributing|development|developing|hacking|architecture|building|testing|releasing|pull_request_template)\."
    );
    let users = regex!(r"(?i)^(?:readme(?:[-_.][\w-]+)?|install|security|support|summary)\.\w+$");
    match name_of(path) {
        name if !is_page(name) => None,
        name if agents.is_match(name) || loaded.is_match(path) => Some(Audience::Agents),
        name if contributors.is_match(name) => Some(Audience::Contributors),
        // Outside a book, a `SUMMARY.md` is more often the report of some work.
        "SUMMARY.md" if !path.ends_with("src/SUMMARY.md") => None,
        name => users.is_match(name).then_some(Audience::Users),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entry_points_are_known_by_name_or_place() {
        assert_eq!(entry_point("pkg/Readme.zh-CN.md"), Some(Audience::Users));
        assert_eq!(entry_point(".github/CONTRIBUTING.md"), Some(Audience::Contributors));
        assert_eq!(entry_point(".cursor/rules/style.md"), Some(Audience::Agents));
        for path in ["docs/idea.md", "work/SUMMARY.md", "src/agent.rs", "docs/rules/x.md"] {
            assert_eq!(entry_point(path), None, "{path}");
        }
    }
}
