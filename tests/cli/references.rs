//! `check` on ordinary Markdown.

use crate::support::*;

/// Commits a document as `docs/guide.md`. The README links to it, so it is living.
pub fn documented(guide: &str) -> Stage {
    let stage = Stage::new();
    write(stage.repo.join("docs/guide.md"), guide);
    write(stage.repo.join("README.md"), "A toy agent, with [a guide](docs/guide.md).\n");
    stage.commit("Add the guide");
    stage
}

/// Moves the store's code two lines down.
pub fn shift(stage: &Stage) {
    edit(stage.repo.join("agent/store.py"), "class", "import json\n\nclass");
}

pub fn rename(stage: &Stage, old: &str, new: &str) {
    stage.git(&["mv", old, new]);
    stage.commit("Rename");
}

/// The documents that `.correxignore` leaves are those that git would, given the same lines.
#[test]
fn the_ignore_file_is_plain_gitignore() {
    let stage = Stage::new();
    stage.git(&["rm", "--quiet", "README.md"]);
    for path in
        ["[id].md", "a/docs/x.md", "docs/a/x.md", "docs/x.md", "docs/y.md", "i.md", "x.md", "{x,y}.md"]
    {
        write(stage.repo.join(path), "[a](#none)\n");
    }
    stage.commit("Add documents");
    for rules in [
        "docs",
        "/x.md\n\n# i.md",
        "x.md",
        "/docs/",
        "docs/*.md",
        "**/docs/**",
        "docs\n!docs/x.md",
        "docs/*\n!docs/x.md",
        "!docs/x.md\ndocs/*",
        "*\n!*/\n!x.md",
        "[id].md",
        "\\[id].md",
        "{x,y}.md",
        "x.md  \n  i.md",
        ".\n[z-a]",
    ] {
        write(stage.path("rules"), format!("{rules}\n"));
        let ignored = stage.git(&["ls-files", "--cached", "--ignored", "--exclude-from=../rules"]);
        let documents = stage.git(&["ls-files", "*.md"]);
        let kept = documents.lines().filter(|path| !ignored.lines().any(|other| other == *path));
        let wanted: Vec<_> = kept.map(|path| format!("{path}:1:5 missing-anchor")).collect();
        for saved in [format!("{rules}\n"), format!("\u{feff}{}\r\n", rules.replace('\n', "\r\n"))] {
            write(stage.repo.join(".correxignore"), &saved);
            assert_eq!(stage.correx(&["check", "--json"]).findings(), wanted, "{saved:?}");
        }
    }
}

#[test]
fn a_finding_far_along_its_line_is_shown_with_its_true_column() {
    let stage = documented(&format!("{}`agent/store.py`\n", "word ".repeat(1000)));
    rename(&stage, "agent/store.py", "agent/disk.py");
    stage.correx(&["check"]).exits(1).says("docs/guide.md:1:5002");
}

#[test]
fn three_broken_links_block_before_and_after_they_are_committed() {
    let stage = Stage::new();
    write(stage.repo.join("README.md"), "[a](a.md) [b](b.md) [c](c.md)\n");
    stage.git(&["add", "README.md"]);
    stage.correx(&["check", "--staged", "--since", "HEAD"]).exits(1).says("3 stale references");
    stage.commit("Add the links");
    assert_eq!(stage.correx(&["check", "--json"]).exits(1).findings().len(), 3);
}
