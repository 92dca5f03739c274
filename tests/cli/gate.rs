//! Nothing drops out of `check --require-evidence`, and evidence follows its document.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::*;

const CLAIM: &str = "It waits thirty seconds.\n";
const EVIDENCE: &str = ".correx/evidence/docs/a.md.jsonl";
const NOTHING: [&str; 0] = [];
/// Backs every due passage with the same line.
const VERIFIER: &str = r#"grep -o '"P[0-9]*"' in/passages.json | tr -d '"' |
  sed 's/$/ holds: app.py:1 `TIMEOUT = 30`/' >out/evidence.md
printf '## Blockers\n\nnone\n' >out/report.md"#;

fn project() -> Stage {
    let stage = Stage::new();
    executable(stage.path("bin/verifier"), VERIFIER);
    write(stage.repo.join("app.py"), "TIMEOUT = 30\n");
    write(stage.repo.join("docs/a.md"), CLAIM);
    write(stage.repo.join("docs/b.md"), "It gives up after half a minute.\n");
    stage.commit("Add the app");
    stage
}

fn verify(stage: &Stage, path: &str) {
    stage.correx(&["verify", path, "--apply", "--worker", "command:verifier"]).exits(0);
}

fn verified() -> Stage {
    let stage = project();
    verify(&stage, "docs");
    stage.commit("Keep the evidence");
    stage
}

/// The findings of the gate, all of which must block.
#[track_caller]
fn gate(stage: &Stage, arguments: &[&str]) -> Vec<String> {
    let ran = stage.correx(&[&["check", "--require-evidence", "--json"], arguments].concat());
    let mut findings = ran.findings();
    findings.retain(|finding| !finding.ends_with("shallow-clone"));
    ran.exits(i32::from(!findings.is_empty()));
    findings
}

fn change_the_code(stage: &Stage) {
    edit(stage.repo.join("app.py"), "30", "90");
}

#[test]
fn each_document_of_a_named_folder_needs_evidence() {
    let stage = verified();
    write(stage.repo.join("docs/c.md"), "It waits for ever.\n");
    stage.commit("Add a page");
    assert_eq!(gate(&stage, &[]), NOTHING);
    assert_eq!(gate(&stage, &["docs"]), ["docs/c.md:1:1 evidence-missing"]);
    assert_eq!(gate(&stage, &["docs", "--since", "HEAD~"]), ["docs/c.md:1:1 evidence-missing"]);
    assert_eq!(gate(&stage, &["docs", "--since", "HEAD"]), NOTHING);
}

#[test]
fn a_document_that_loses_its_evidence_file_fails_until_it_is_ignored() {
    let stage = verified();
    fs::remove_file(stage.repo.join(EVIDENCE)).unwrap();
    assert_eq!(gate(&stage, &[]), ["docs/a.md:1:1 evidence-missing"]);
    stage.git(&["mv", "docs/a.md", "docs/z.md"]);
    stage.commit("Drop the evidence");
    assert_eq!(gate(&stage, &[]), ["docs/z.md:1:1 evidence-missing"]);
    assert_eq!(gate(&stage, &["--since", "HEAD~"]), ["docs/z.md:1:1 evidence-missing"]);
    assert_eq!(gate(&stage, &["--since", "HEAD"]), NOTHING);
    write(stage.repo.join(".correxignore"), "z.md\n");
    assert_eq!(gate(&stage, &[]), NOTHING);
}

#[test]
fn a_document_may_be_removed_with_its_evidence_and_its_path_used_again() {
    let stage = verified();
    stage.git(&["rm", "--quiet", "docs/a.md", EVIDENCE]);
    stage.commit("Drop a page");
    assert_eq!(gate(&stage, &[]), NOTHING);
    write(stage.repo.join("docs/a.md"), "Welcome.\n");
    stage.commit("Add a page");
    assert_eq!(gate(&stage, &[]), NOTHING);
}

#[test]
fn a_gate_with_nothing_to_watch_fails_and_says_if_git_ignores_the_evidence() {
    let stage = project();
    assert_eq!(gate(&stage, &[]), [".correx/evidence:1:1 evidence-missing"]);
    write(stage.repo.join(".gitignore"), "*.jsonl\n");
    verify(&stage, "docs");
    stage.commit("Ignore logs");
    for arguments in [&[][..], &["--rev", "HEAD"]] {
        stage.correx(&[&["check", "--require-evidence"], arguments].concat()).exits(1).says("git ignores");
    }
}

#[test]
fn evidence_is_watched_and_renewed_though_its_document_is_skipped() {
    let stage = verified();
    write(stage.repo.join(".correxignore"), "a.md\n");
    write(stage.repo.join(".gitignore"), "b.md\n");
    stage.git(&["rm", "--quiet", "--cached", "docs/b.md"]);
    stage.commit("Hide both pages");
    assert_eq!(gate(&stage, &[]), NOTHING);
    change_the_code(&stage);
    stage.commit("Wait longer");
    assert_eq!(gate(&stage, &[]), ["docs/a.md:1:1 evidence-gone", "docs/b.md:1:1 evidence-gone"]);
    stage.correx(&["verify", "docs", "--dry-run"]).says("2 passages of 2 documents");
}

#[test]
fn a_nested_project_is_reported_as_unread() {
    let stage = verified();
    fs::create_dir_all(stage.repo.join("package/.correx/evidence")).unwrap();
    stage.git(&["mv", "docs/a.md", "package"]);
    stage.git(&["mv", EVIDENCE, "package/.correx/evidence"]);
    stage.commit("Make a package");
    let unread = "package/.correx/evidence/a.md.jsonl:1:1 evidence-unreadable";
    assert_eq!(gate(&stage, &[]), [unread, "package/a.md:1:1 evidence-missing"]);
    assert_eq!(gate(&stage, &["docs"]), NOTHING);
}

#[test]
fn a_named_link_means_what_it_leads_to() {
    let stage = verified();
    symlink("docs/a.md", stage.repo.join("INDEX.md")).unwrap();
    symlink("docs", stage.repo.join("pages")).unwrap();
    assert_eq!(gate(&stage, &["INDEX.md", "pages"]), NOTHING);
    change_the_code(&stage);
    stage.commit("Add links, and wait longer");
    for arguments in [&["INDEX.md"][..], &["INDEX.md", "--rev", "HEAD"], &["pages/a.md"]] {
        assert_eq!(gate(&stage, arguments), ["docs/a.md:1:1 evidence-gone"]);
    }
    stage.correx(&["why", "INDEX.md:1"]).exits(0).says("TIMEOUT = 30");
}

#[test]
fn evidence_follows_a_renamed_document() {
    let stage = verified();
    let is_followed = |path: &str| {
        assert_eq!(gate(&stage, &[]), NOTHING);
        assert_eq!(gate(&stage, &[path]), NOTHING);
        stage.correx(&["verify", path, "--dry-run"]).says("nothing is due");
        stage.correx(&["why", &format!("{path}:1")]).exits(0).says("TIMEOUT = 30");
    };
    stage.git(&["mv", "docs/a.md", "docs/y.md"]);
    is_followed("docs/y.md");
    stage.commit("Rename a page");
    stage.git(&["mv", "docs/y.md", "z.md"]);
    stage.commit("Rename it again");
    is_followed("z.md");
    change_the_code(&stage);
    assert_eq!(gate(&stage, &["z.md"]), ["z.md:1:1 evidence-gone"]);
}

#[test]
fn the_evidence_file_of_a_renamed_document_moves_when_it_is_next_written() {
    let stage = verified();
    stage.git(&["mv", "docs/a.md", "z.md"]);
    stage.commit("Rename a page");
    write(stage.repo.join("z.md"), format!("{CLAIM}\nThen it gives up.\n"));
    stage.correx(&["verify", "z.md", "--dry-run"]).says("due: 1 passage");
    verify(&stage, "z.md");
    assert!(!stage.repo.join(EVIDENCE).exists());
    assert_eq!(gate(&stage, &[]), NOTHING);
    assert_eq!(stage.correx(&["check", "z.md", "--json"]).json()["coverage"]["backed"], 2);
}

#[test]
fn a_shallow_clone_finds_a_renamed_document_by_its_passages() {
    let mut stage = verified();
    stage.git(&["mv", "docs/a.md", "z.md"]);
    stage.commit("Rename a page");
    stage.git(&["clone", "--quiet", "--no-local", "--depth=1", ".", "../shallow"]);
    stage.repo = stage.path("shallow");
    assert_eq!(gate(&stage, &["z.md"]), NOTHING);
}

#[test]
fn a_copy_inherits_nothing() {
    let stage = verified();
    write(stage.repo.join("copy.md"), CLAIM);
    stage.commit("Copy a page");
    assert_eq!(gate(&stage, &["copy.md"]), ["copy.md:1:1 evidence-missing"]);
    fs::remove_file(stage.repo.join("docs/a.md")).unwrap();
    assert_eq!(gate(&stage, &[]), [format!("{EVIDENCE}:1:1 evidence-orphaned")]);
}

#[test]
fn a_shared_diff_is_printed_once_and_is_in_each_finding_of_json() {
    let stage = verified();
    change_the_code(&stage);
    let printed = stage.correx(&["check"]).says("the same change as for docs/a.md:1").stdout;
    assert_eq!(printed.matches("+ TIMEOUT = 90").count(), 1);
    assert_eq!(stage.correx(&["check", "--json"]).stdout.matches("+ TIMEOUT = 90").count(), 2);
}

#[test]
fn a_finding_on_a_code_block_shows_its_code() {
    let stage = project();
    write(stage.repo.join("docs/a.md"), "# Usage\n\n> ```sh\n>\n> app --wait 30\n> ```\n");
    verify(&stage, "docs/a.md");
    change_the_code(&stage);
    stage.correx(&["check"]).says("app --wait 30");
}
