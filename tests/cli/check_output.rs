//! What `check` reads and skips, its configuration, its formats and its cache.

use serde_json::{Value, json};

use crate::support::*;

/// The README names a file that has since moved.
fn stale() -> Stage {
    let stage = Stage::new();
    write(stage.repo.join("README.md"), "Notes are in [the störe](agent/store.py).\n");
    stage.commit("Describe the store");
    stage.git(&["mv", "agent/store.py", "agent/notes.py"]);
    stage.commit("Rename the store");
    stage
}

fn report(stage: &Stage, more: &[&str]) -> Ran {
    stage.correx(&[&["check", "--json"], more].concat())
}

#[test]
fn skipped_documents_are_counted_and_read_when_they_are_named() {
    let stage = Stage::new();
    write(stage.repo.join(".correxignore"), "old.md\n");
    write(stage.repo.join(".gitignore"), "local.md\n");
    let names = ["CHANGELOG.md", "local.md", "old.md"];
    names.iter().for_each(|name| write(stage.repo.join(name), "[a](missing.py)\n"));
    stage.commit("Add documents");
    write(stage.repo.join("new.md"), "[a](missing.py)\n");
    stage.correx(&["check"]).exits(0).says("3 documents skipped: 1 excluded, 1 ignored, 1 untracked");
    assert_eq!(report(&stage, &[]).json()["skipped"][0], json!({"file": "CHANGELOG.md", "reason": "record"}));
    for name in names.into_iter().chain(["new.md"]) {
        assert_eq!(report(&stage, &[name]).findings(), [format!("{name}:1:5 broken-link")]);
    }
    write(stage.repo.join("new.md"), b"\xff\xfe");
    assert_eq!(report(&stage, &["new.md"]).exits(1).findings(), ["new.md:1:1 unreadable-document"]);
}

#[test]
fn the_configuration_sets_levels_for_check_and_review() {
    let stage = stale();
    let configure = |rule| write(stage.repo.join(".correx/config.yaml"), format!("severity: [{rule}]\n"));
    configure("{code: moved-path, level: note}");
    let summed = stage.correx(&["check"]).exits(0).says("1 note not shown");
    assert!(!summed.stdout.contains("moved-path"));
    stage.correx(&["check", "--notes"]).exits(0).says("note[moved-path]");
    configure("{level: loud}");
    stage.correx(&["check"]).exits(2).says(".correx/config.yaml").says("`loud` is no level");
    configure("{path: README.md, level: off}");
    assert_eq!(report(&stage, &[]).exits(0).findings(), [""; 0]);
    stage.commit("Configure the check");
    stage.correx(&["run", "review", "--apply"]).exits(0);
    assert_eq!(stage.git(&["status", "--porcelain"]), "");
}

#[test]
fn an_export_hides_no_neighbour_and_is_held_to_the_current_code() {
    let stage = Stage::new();
    write(stage.repo.join("docs/README.txt"), "");
    stage.run(&stage.small_workflow(), &[]).exits(0);
    stage.correx(&["export", "r", "docs"]).exits(0);
    stage.commit("Export the report");
    assert_eq!(report(&stage, &[]).exits(0).findings(), [""; 0]);
    edit(stage.repo.join("agent/store.py"), "write_text", "write_bytes");
    stage.commit("Write bytes");
    assert_eq!(report(&stage, &[]).exits(0).findings(), ["docs/runtime.md:7:1 quotation-not-found"]);

    write(stage.repo.join("docs/more/README.md"), "[a](missing.py)\n");
    write(stage.repo.join("docs/AGENTS.md"), "[a](missing.py)\n");
    stage.git(&["add", "--all"]);
    for paths in [&[][..], &["docs"]] {
        let found = report(&stage, paths).exits(1).findings().join("\n");
        contains(&found, "docs/AGENTS.md:1:5 broken-link\ndocs/more/README.md:1:5 broken-link");
    }
}

#[test]
fn another_tools_manifest_makes_no_set() {
    let stage = stale();
    write(stage.repo.join("manifest.yaml"), "kind: Pod\n");
    stage.commit("Deploy");
    assert_eq!(report(&stage, &["."]).exits(1).findings(), ["README.md:1:26 moved-path"]);
}

#[test]
fn the_github_format_annotates_each_finding() {
    assert_eq!(
        stale().correx(&["check", "--format", "github"]).exits(1).stdout,
        "::error file=README.md,line=1,col=26,title=moved-path::\
         README.md:1: `agent/store.py` now lies at `agent/notes.py`%0Awrite `agent/notes.py`\n\
         git correx check: 1 blocker, 0 notes\n"
    );
}

#[test]
fn a_check_that_skips_every_document_says_so() {
    let stage = stale();
    stage.git(&["rm", "-rq", "--cached", "."]);
    stage.correx(&["check"]).says("0 documents checked: all were skipped");
}

fn sarif(stage: &Stage) -> Ran {
    stage.correx(&["check", "--format", "sarif"]).exits(1)
}

#[test]
fn sarif_has_the_fix_and_a_fingerprint_that_survives_an_edit_above() {
    let stage = stale();
    let first = |ran: Ran| -> Value { ran.json()["runs"][0]["results"][0].take() };
    let before = first(sarif(&stage));
    let replacement = json!({
        "deletedRegion": {"startLine": 1, "startColumn": 26, "endLine": 1, "endColumn": 40},
        "insertedContent": {"text": "agent/notes.py"},
    });
    assert_eq!(before["fixes"][0]["artifactChanges"][0]["replacements"][0], replacement);
    edit(stage.repo.join("README.md"), "Notes", "# Title\n\nNotes");
    let after = first(sarif(&stage));
    assert_ne!(before["locations"], after["locations"]);
    assert_eq!(before["partialFingerprints"], after["partialFingerprints"]);
}

#[test]
#[ignore = "needs check-jsonschema, and the published schema at $SARIF_SCHEMA"]
fn sarif_fits_its_published_schema() {
    let stage = stale();
    write(stage.repo.join("a [b].md"), b"\xff");
    stage.commit("Add what cannot be read");
    write(stage.path("log.json"), sarif(&stage).says("a%20%5Bb%5D.md").stdout);
    let schema = std::env::var("SARIF_SCHEMA").unwrap();
    finish(
        &mut stage
            .command("check-jsonschema", &["--regex-variant=python", "--schemafile", &schema, "../log.json"]),
    )
    .exits(0);
}
