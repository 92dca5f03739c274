//! The part that a file plays for names, as its path shows it.

use regex::regex;

use super::name::Name;
use crate::code::syntax::{has_grammar, is_data};
use crate::util::text::name_of;

/// Whether a name that stands in this file is still in use. Prose, media and lock files do not show that.
pub fn is_searched(path: &str) -> bool {
    let others = regex!(
        r"(?i-u)\.(?:mdx?|markdown|rst|adoc|png|jpe?g|gif|webp|ico|svg|pdf|mp4|woff2?|ttf|zip|gz|jar|lock|sum|map)$|^(?:changelog|changes|news|package-lock\.json)$"
    );
    !path.starts_with(".correx/") && !others.is_match(name_of(path))
}

/// What a file is for. A name can be defined only in a file of its own role: a test's helper is no part of
/// the product.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Product,
    Test,
    Tasks,
}

impl Role {
    /// `None` if the file is no code, or is a dependency's or an example's. Only its folder can tell that.
    pub fn of_file(path: &str) -> Option<Self> {
        let without_grammar = regex!(
            r"\.(?:cc|cpp|hpp|cxx|mm?|swift|kt|scala|groovy|cs|rb|php|zig|lua|ex|dart|proto|sh|bash)$"
        );
        let foreign = regex!(
            r"(?i-u)(?:^|/)(?:\.[\w.-]+|_*(?:vendor(?:ed)?|third[-_]?party|node_modules|externals?|deps|pods|dist|examples?|samples?|demos?|docs?|website|fixtures|test[-_]?data|templates)_*)/"
        );
        let role = if holds_targets(path) {
            Self::Tasks
        } else if is_data(path) || !(has_grammar(path) || without_grammar.is_match(path)) {
            return None;
        } else if regex!(r"(?i-u)(?:^|[/_.-])(?:tests?|spec|mocks?|e2e|conftest)[/_.-]").is_match(path) {
            Self::Test
        } else {
            Self::Product
        };
        (!foreign.is_match(path)).then_some(role)
    }

    pub fn of_name(name: &Name) -> Self {
        match name {
            Name::Target(_) => Self::Tasks,
            Name::Symbol(word) if word.to_lowercase().starts_with("test") => Self::Test,
            _ => Self::Product,
        }
    }
}

pub fn holds_targets(path: &str) -> bool {
    regex!(r"(?i-u)^(?:(?:gnu)?makefile(?:\.\w+)?|\.?justfile|package\.json)$|\.(?:mk|make?|just)$")
        .is_match(name_of(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_projects_own_code_has_a_role() {
        let roles = ["src/a.kt", "tests/a.py", "web/package.json"].map(Role::of_file);
        assert_eq!(roles, [Role::Product, Role::Test, Role::Tasks].map(Some));
        assert_eq!(["a.yaml", "a.txt", "vendor/a.go", ".github/a.py"].map(Role::of_file), [None; 4]);
    }
}
