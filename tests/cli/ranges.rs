//! When a piece of evidence still stands: its tokens, its place, its moves, and what a search can see.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::Value;

use crate::support::*;

const EVIDENCE: &str = ".correx/evidence/claim.md.jsonl";
const FUNCTIONS: &str = "function f() {\n  sync();\n}\nfunction g() {\n  other();\n}\n";
const F: &str = "function f() {\n  sync();\n}\n";
const G: &str = "function g() {\n  other();\n}\n";
const SETTINGS: &str = "replicas: 3\nimage: app\nport: 80\ntls: true\n";

fn with_files(files: &[(&str, &str)]) -> Stage {
    let stage = Stage::new();
    write(stage.repo.join("claim.md"), "A claim about it.\n");
    change(&stage, files);
    stage
}

/// Commits some files. An empty text deletes one.
fn change(stage: &Stage, files: &[(&str, &str)]) {
    for (path, text) in files {
        let path = stage.repo.join(path);
        if text.is_empty() { fs::remove_file(path).unwrap() } else { write(path, text) }
    }
    stage.commit("Change the code");
}

fn verify(stage: &Stage, piece: &str) -> Ran {
    write(stage.path("results"), format!("P1 holds: {piece}\n"));
    let results = stage.path("results");
    let script = format!(
        "cp '{}' out/evidence.md\nprintf '## Blockers\\n\\nnone\\n' >out/report.md",
        results.display()
    );
    executable(stage.path("bin/verifier"), &script);
    stage.correx(&[
        "verify",
        "claim.md",
        "--apply",
        "--worker",
        "verify=command:verifier",
        "--worker",
        "author=builtin",
    ])
}

#[track_caller]
fn backed(files: &[(&str, &str)], piece: &str) -> Stage {
    let stage = with_files(files);
    verify(&stage, piece).exits(0);
    stage.commit("Keep the evidence");
    assert!(stands(&stage));
    stage
}

fn gate(stage: &Stage) -> Ran {
    stage.correx(&["check", "--require-evidence", "claim.md"])
}

/// Whether the passage is backed. `check` and `verify` read the source in different ways, and must agree.
#[track_caller]
fn stands(stage: &Stage) -> bool {
    let is_settled = stage.correx(&["verify", "claim.md", "-n"]).exits(0).stdout.contains("nothing is due");
    gate(stage).exits(i32::from(!is_settled));
    is_settled
}

#[track_caller]
fn survives(path: &str, before: &str, piece: &str, after: &str) -> bool {
    let stage = backed(&[(path, before)], &format!("{path}:{piece}"));
    change(&stage, &[(path, after)]);
    stands(&stage)
}

fn move_to_shallow_clone(stage: &mut Stage) {
    stage.git(&["clone", "--quiet", "--no-local", "--depth=1", ".", "../shallow"]);
    stage.repo = stage.path("shallow");
}

#[test]
fn code_that_is_commented_out_backs_nothing() {
    assert!(!survives("a.js", F, "2 `sync()`", "function f() {\n  /*\n  sync();\n  */\n}\n"));
    let function = "void f() {\n  sync();\n}\n";
    assert!(!survives("a.c", function, "1-3 `sync()`", &format!("#if 0\n{function}#endif\n")));
    assert!(!survives(
        "a.py",
        "def f():\n    sync()\n",
        "2 `sync()`",
        "def f():\n    '''\n    sync()\n    '''\n"
    ));
}

#[test]
fn the_same_lines_in_another_place_are_not_the_range() {
    let guarded = "def f():\n    if DURABLE:\n        write()\n        sync()\n";
    assert!(!survives("a.py", "def f():\n    write()\n    sync()\n", "2-3 `sync()`", guarded));
    assert!(!survives("a.py", guarded, "4 `sync()`", &guarded.replace("        sync", "    sync")));
    let nested = "server:\n  tls:\n    port: 1\n    verify: true\n";
    assert!(!survives("a.yaml", nested, "4 `verify: true`", &nested.replace("    verify", "  verify")));
}

#[test]
fn a_formatter_changes_nothing_and_a_comment_counts_only_where_it_is_quoted() {
    assert!(survives("a.py", "MODE='sync'\n", "1 `MODE='sync'`", "MODE = \"sync\"  # noqa\n"));
    assert!(survives(
        "a.rs",
        "fn f() {\n    sync(a, b);\n}\n",
        "1-3 `sync`",
        "fn f() { sync(\n a,\n b,\n); }\n"
    ));
    assert!(survives("a.js", "function f() {\n  sync()\n}\n", "1-3 `sync`", F));
    assert!(!survives("a.py", "É  =  3  # seconds\n", "1 `seconds`", "É  =  3  # minutes\n"));
}

#[test]
fn either_of_two_copies_may_be_the_cited_one() {
    let twice = "def f():\n    sync()\n    write()\n    sync()\n";
    assert!(!survives("a.py", twice, "4 `sync`", "def f():\n    sync()\n    write()\n"));
}

#[test]
fn a_symbol_is_its_whole_definition() {
    let class = "class Store:\n    def save(self):\n        write()\n";
    assert!(survives("a.py", class, ":Store.save", &format!("import os\n{class}    def load(self): pass\n")));
    assert!(!survives("a.py", class, ":save", &format!("{class}        sync()\n")));
    assert!(!survives("a.py", class, ":save", &format!("{class}    def save(self): pass\n")));
    let two = format!("{class}{}", class.replace("Store", "Cache"));
    assert_ne!(verify(&with_files(&[("a.py", &two)]), "a.py::save").code, Some(0));
}

#[test]
fn a_type_with_an_impl_is_cited_by_its_lines() {
    let stage = with_files(&[("a.rs", "struct A;\nimpl A {}\n")]);
    assert!(verify(&stage, "a.rs::A").stderr.contains("`A` at 2-2; cite lines"));
}

#[test]
fn a_range_follows_its_file_and_its_definition() {
    let stage = backed(&[("a.js", FUNCTIONS)], "a.js:2 `sync`");
    change(&stage, &[("a.js", ""), ("a.ts", FUNCTIONS)]);
    assert!(stands(&stage));
    change(&stage, &[("a.ts", G), ("b.ts", F)]);
    assert!(stands(&stage));
    change(&stage, &[("b.ts", ""), ("lib/c.ts", F)]);
    assert!(stands(&stage));
    change(&stage, &[("lib/c.ts", &F.replace("sync", "later"))]);
    gate(&stage).exits(1).says("lib/c.ts").says("+   later();");
}

#[test]
fn a_copy_that_was_there_before_inherits_nothing() {
    let stage = backed(&[("a.js", FUNCTIONS), ("b.js", F)], "a.js:1-3 `sync`");
    change(&stage, &[("a.js", G), ("b.js", ""), ("c.js", F)]);
    assert!(!stands(&stage));

    let mut stage = backed(&[("prod.yaml", SETTINGS), ("dev.yaml", SETTINGS)], "prod.yaml:4 `tls: true`");
    change(&stage, &[("prod.yaml", ""), ("dev.yaml", ""), ("develop.yaml", SETTINGS)]);
    assert!(!stands(&stage));
    move_to_shallow_clone(&mut stage);
    assert!(!stands(&stage));
}

#[test]
fn a_merge_does_not_turn_a_copy_into_a_move() {
    let stage = with_files(&[("a.js", FUNCTIONS)]);
    stage.git(&["switch", "--quiet", "--create", "topic"]);
    change(&stage, &[("b.js", F)]);
    verify(&stage, "a.js:2 `sync`").exits(0);
    change(&stage, &[("a.js", G)]);
    stage.git(&["switch", "--quiet", "main"]);
    stage.git(&["merge", "--quiet", "--no-ff", "--no-edit", "topic"]);
    assert!(!stands(&stage));
}

#[test]
fn a_file_that_is_renamed_and_edited_is_named_where_it_is() {
    let stage = backed(&[("prod.yaml", SETTINGS), ("dev.yaml", SETTINGS)], "prod.yaml:4 `tls: true`");
    change(&stage, &[("prod.yaml", ""), ("production.yaml", &SETTINGS.replace("true", "false"))]);
    gate(&stage).exits(1).says("production.yaml");
}

#[test]
fn a_shallow_clone_knows_a_renamed_file_by_its_blob() {
    let mut stage = backed(&[("a.js", FUNCTIONS)], "a.js:2 `sync`");
    change(&stage, &[("a.js", ""), ("b.js", FUNCTIONS)]);
    move_to_shallow_clone(&mut stage);
    assert!(stands(&stage));
}

#[test]
fn a_diff_survives_a_squash() {
    let mut stage = backed(&[("a.js", FUNCTIONS)], "a.js:1-3 `sync`");
    stage.git(&["reset", "--quiet", "--soft", "HEAD~2"]);
    stage.commit("Squash the branch");
    change(&stage, &[("a.js", &FUNCTIONS.replace("sync()", "sync(1)"))]);
    stage.git(&["clone", "--quiet", "--no-local", "--single-branch", ".", "../squashed"]);
    stage.repo = stage.path("squashed");
    gate(&stage).exits(1).says("-   sync();").says("+   sync(1);");
}

#[test]
fn nothing_is_absent_where_the_program_cannot_see() {
    let stage = with_files(&[("src/a.py", "x = 1\n"), ("other/proxy.py", "proxy = 1\n")]);
    let wide: Vec<_> = "proxy = 1\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    write(stage.repo.join("wide/setup.ps1"), wide);
    write(stage.repo.join("latin/a.txt"), b"caf\xe9\n");
    write(stage.repo.join("lfs/a.txt"), "version https://git-lfs.github.com/spec/v1\n");
    write(stage.repo.join("src/logo.png"), b"\x89PNG\0\0\0\x01\x02");
    symlink("other", stage.repo.join("link")).unwrap();
    symlink("a.py", stage.repo.join("src/b.py")).unwrap();
    stage.git(&["clone", "--quiet", ".", "lib"]);
    stage.commit("Add what cannot be read");
    for (piece, why) in [
        ("missing lib/proxy.py", "submodule"),
        ("absent `proxy` in lib", "submodule"),
        ("missing link/proxy.py", "symbolic link"),
        ("absent `proxy` in link", "symbolic link"),
        ("absent `proxy` in wide", "UTF-16"),
        ("absent `café` in latin", "not UTF-8"),
        ("absent `proxy` in lfs", "LFS"),
        ("absent `proxy` in src/logo.png", "binary"),
    ] {
        assert_ne!(verify(&stage, piece).says(why).code, Some(0), "{piece}");
    }
    verify(&stage, "absent `proxy` in src").exits(0);
    stage.commit("Keep the evidence");
    assert!(stands(&stage));
    symlink("../other", stage.repo.join("src/more")).unwrap();
    gate(&stage).exits(1).says("symbolic link");
    stage.commit("Link to more code");
    assert!(!stands(&stage));
}

#[test]
fn a_remembered_search_sees_each_later_change() {
    let stage = backed(&[("a.py", "x = 1\n")], "absent `max retry` in .");
    for (text, is_absent) in [("y = 2\n", true), ("# max\n  retry\n", false), ("max retry_count\n", true)] {
        change(&stage, &[("deep/b.py", text)]);
        assert_eq!(stands(&stage), is_absent, "{text}");
    }
}

/// Replaces the passage's piece with the one that release 0.1.0 wrote for it.
fn backed_by_text() -> Stage {
    let stage = backed(&[("a.py", "MODE = 'sync'\n")], "a.py:1 `MODE`");
    let mut result: Value = serde_json::from_str(&read(stage.repo.join(EVIDENCE))).unwrap();
    result["evidence"][0] = serde_json::json!({
        "path": "a.py", "lines": [1, 1], "quote": "MODE",
        "offset": 0, "length": 14, "hash": "0810593208334d77", "sample": "874ed",
    });
    change(&stage, &[(EVIDENCE, &format!("{result}\n"))]);
    stage
}

#[test]
fn a_range_of_the_first_release_needs_no_history_while_its_text_stands() {
    let mut stage = backed_by_text();
    change(&stage, &[("a.py", "import os\nMODE = 'sync'\n")]);
    move_to_shallow_clone(&mut stage);
    assert!(stands(&stage));
}

#[test]
fn a_range_of_the_first_release_is_judged_by_tokens_once_its_text_changes() {
    let stage = backed_by_text();
    change(&stage, &[("a.py", "MODE = \"sync\"\n")]);
    assert!(stands(&stage));
    change(&stage, &[("a.py", "MODE = \"lazy\"\n")]);
    assert!(!stands(&stage));
}

#[test]
fn a_range_of_the_first_release_takes_the_new_form_when_it_is_next_written() {
    let stage = backed_by_text();
    change(&stage, &[("claim.md", "Another claim.\n\nA claim about it.\n")]);
    verify(&stage, "a.py::MODE").exits(0);
    assert_eq!(read(stage.repo.join(EVIDENCE)).matches("\"tokens\"").count(), 2);
}
