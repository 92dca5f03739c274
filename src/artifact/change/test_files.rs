//! The files of a change that may make its tests pass without the code being right.

use regex::regex;

use crate::util::text::{bullet, name_of};
use crate::util::tree::FileChange;

/// By the conventions of the common test runners.
fn is_test(path: &str) -> bool {
    const FOLDERS: [&str; 8] = ["test", "tests", "t", "spec", "specs", "__tests__", "testdata", "fixtures"];
    let name = name_of(path);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    path.split('/').rev().skip(1).any(|folder| FOLDERS.contains(&folder.to_lowercase().as_str()))
        || stem.split(['_', '.', '-']).any(|word| ["test", "tests", "spec"].contains(&word))
        || stem.ends_with("Test")
        || stem.ends_with("Tests")
}

/// Whether a build tool, a test runner or an interpreter reads a file for how to run.
fn configures(path: &str) -> bool {
    let name = regex!(
        r"(?i)^(?:\..*|(?:gnu)?makefile.*|justfile|rakefile|gemfile|taskfile\..*|cmakelists\.txt|go\.(?:mod|work)|pom\.xml|phpunit\..*|build\.\w+|(?:package|composer|deno|tsconfig.*)\.jsonc?|(?:conftest|setup|noxfile|\w+customize)\.py|.*\.(?:toml|ini|cfg|mk|cmake|pth|gradle|kts|csproj|bazel|bzl)|.*\.(?:config|setup)\.\w+|(?:gradle|mvn)w)$"
    );
    name.is_match(name_of(path)) || path.starts_with('.')
}

/// Whether a command names a file, or a module or program that the file could stand in for.
fn is_named(path: &str, command: &str) -> bool {
    let module =
        path.split(['/', '.']).next().filter(|_| !path.contains('/') || name_of(path).starts_with("__"));
    let mut words = command.split(|c: char| c.is_whitespace() || ";&|()'\"=".contains(c));
    words.any(|word| name_of(word) == name_of(path) || Some(word) == module)
}

/// Lists those files, given each one's patch. A test in the same file as its code is known by its assertions.
pub fn list<'a>(patches: impl Iterator<Item = (&'a FileChange, &'a str)>, command: Option<&str>) -> String {
    let weakens = regex!(r"(?m)^-.*(?:assert|#\[test\]|@Test)|^\+.*(?:#\[ignore|@Disabled|\.skip\b)");
    let note = |(file, patch): (&FileChange, &str)| {
        let path = &file.path;
        let verb = file.verb();
        let is_hidden = patch.contains("\nBinary files ");
        let words = if command.is_some_and(|command| is_named(path, command)) {
            format!("was {verb}, and the test command names it")
        } else if configures(path) {
            format!("was {verb}, and may decide how tests run")
        } else if is_test(path) || is_hidden {
            format!("was {verb}")
        } else if weakens.is_match(patch) {
            "lost or changed an assertion".to_owned()
        } else {
            return None;
        };
        let advice = if is_hidden { " The diff cannot show it, so read the file." } else { "" };
        Some(bullet(&format!("`{path}` {words}.{advice}")))
    };
    patches.filter_map(note).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_and_what_runs_them_are_known_by_their_paths() {
        let tests =
            ["tests/a.rs", "src/test_a.py", "src/x/tests.rs", "a_test.go", "a.spec.ts", "FooTest.java"];
        assert!(tests.into_iter().all(is_test));
        let settings = ["Makefile", "a/package.json", "pyproject.toml", "conftest.py", ".cargo/x"];
        assert!(settings.into_iter().all(configures));
        assert!(is_named("ci/check.sh", "cd ci && sh ./check.sh"));
        assert!(is_named("unittest.py", "python -m unittest"));
        for path in ["src/contest.rs", "src/latest.py", "attest/a.go"] {
            assert!(!is_test(path) && !configures(path) && !is_named(path, "pytest src"), "{path}");
        }
    }
}
