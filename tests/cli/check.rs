//! `check` on our own publications, and on forgeries of them.

use crate::support::*;

/// A published run, exported to the folder `set`.
fn exported() -> Stage {
    let stage = Stage::new();
    stage.run(&stage.small_workflow(), &[]).exits(0);
    stage.correx(&["export", &stage.publish(), "set"]).exits(0);
    stage
}

fn findings(stage: &Stage, set: &str) -> Vec<String> {
    stage.correx(&["check", set, "--json"]).exits(1).findings()
}

/// Changes the report, and the first `pins` mentions of its blob in the manifest to match.
fn forge(stage: &Stage, pins: usize) {
    let hash = || stage.git(&["hash-object", "set/runtime.md"]).trim().to_owned();
    let old = hash();
    edit(stage.repo.join("set/runtime.md"), "always", "never");
    (0..pins).for_each(|_| edit(stage.repo.join("set/manifest.yaml"), &old, &hash()));
}

#[test]
fn each_kind_of_change_is_caught_at_its_place() {
    let stage = exported();
    let report = stage.repo.join("set/runtime.md");
    for (old, new, expected) in [
        ("always", "alwayz", &["5:16 changed-report"][..]),
        ("dumps", "dumpz", &["7:1 quotation-not-found", "7:28 changed-report"]),
        ("reads RT-OBJ-store", "reads RT-OBJ-stork", &["12:10 unknown-record", "12:21 changed-report"]),
    ] {
        write(&report, RUNTIME.replace(old, new));
        let found = findings(&stage, "set");
        let in_report: Vec<_> =
            found.iter().filter_map(|place| place.strip_prefix("set/runtime.md:")).collect();
        assert_eq!(in_report, expected);
    }
    write(&report, RUNTIME.replace('\n', "\r\n"));
    stage.correx(&["check", "set"]).exits(1).says("differs only by CRLF");
    std::fs::rename(&report, stage.repo.join("set/other.md")).unwrap();
    stage.correx(&["check", "set"]).exits(1).says("missing-report").says("unlisted-file");
}

#[test]
fn a_version_that_no_verdict_passed_is_caught_though_the_manifest_pins_it() {
    let stage = exported();
    forge(&stage, 1);
    stage.correx(&["check", "set"]).exits(1).says("runtime.md is not the version that verify-0 passed");
}

#[test]
fn a_manifest_that_agrees_with_itself_is_still_held_to_the_history() {
    let stage = exported();
    forge(&stage, 2);
    stage.commit("Forge a set");
    let forged = stage.git(&["commit-tree", "HEAD:set", "-p", "correx/r/v1^", "-m", "Forged"]);
    stage.git(&["tag", "correx/r/v2", forged.trim()]);
    stage.correx(&["check", "correx/r/v2"]).exits(1).says("`reports` is not what the run's history records");
}

#[test]
fn quotations_can_be_held_to_another_commit() {
    let stage = exported();
    edit(stage.repo.join("agent/store.py"), "dumps", "encode");
    stage.commit("Change the store");
    stage.correx(&["check", "set"]).exits(0);
    stage.correx(&["check", "set", "--rev", "HEAD"]).exits(1).says("quotation-not-found");
}

#[test]
fn a_newer_format_asks_for_an_upgrade() {
    let stage = exported();
    edit(stage.repo.join("set/manifest.yaml"), "format: 3", "format: 99");
    stage.correx(&["check", "set"]).exits(2).says("upgrade");
}
