//! `check` on sets in Commonplace's two dialects.

use std::path::PathBuf;

use crate::support::*;

fn sha256(stage: &Stage, file: &str) -> String {
    use sha2::Digest;
    sha2::Sha256::digest(read(stage.repo.join(file))).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn write_set(stage: &Stage, commit: &str, runtime: &str, memory: &str) {
    let front = format!("---\nreviewed-boundary: \"{commit}\"\n---\n");
    let mut artifact = "type: set\nmembers:\n".to_owned();
    for (file, body) in [("runtime.md", runtime), ("memory.md", memory)] {
        write(stage.repo.join("set").join(file), format!("{front}{body}"));
        artifact += &format!("  {file}:\n    sha256: {}\n", sha256(stage, &format!("set/{file}")));
    }
    write(stage.repo.join("set/ARTIFACT.yaml"), artifact);
}

#[test]
fn both_dialects_are_read() {
    let stage = Stage::new();
    let head = stage.git(&["rev-parse", "HEAD"]);
    let check = || stage.correx(&["check", "set", "--json"]);
    write_set(&stage, head.trim(), RUNTIME, &format!("#### On RT-OBJ-store — The store\n{MEMORY}"));
    assert_eq!(check().exits(0).json()["quotations_verified"], 2);
    write_set(&stage, &"1".repeat(40), RUNTIME, MEMORY);
    assert_eq!(check().exits(0).findings(), ["set/memory.md:2:21 source-unavailable"]);

    let later = RUNTIME.replace(" — ", "\nLabel: ") + "\n| SRC-1 | the tree |\n";
    write_set(
        &stage,
        head.trim(),
        &later,
        "#### On [RT-OBJ-store](runtime.md#rt-obj-store)\nSRC-1, RT-BAP\n",
    );
    assert_eq!(check().exits(0).json()["records"], 2);
    write_set(&stage, head.trim(), &later, "- runtime.md#rt-obj-stork\nSRC-2\n");
    assert_eq!(
        check().exits(1).findings(),
        ["set/memory.md:4:3 unknown-record", "set/memory.md:5:1 unknown-record"]
    );
}

/// Copies one of the real sets to the folder `set`.
fn real_set(name: &str) -> Stage {
    let (stage, sets) = (Stage::new(), PathBuf::from(std::env::var_os("COMMONPLACE_SETS").unwrap()));
    for entry in std::fs::read_dir(sets.join(name)).unwrap().map(Result::unwrap) {
        write(stage.repo.join("set").join(entry.file_name()), read(entry.path()));
    }
    stage
}

#[test]
#[ignore = "needs COMMONPLACE_SETS, a folder with Commonplace's published sets"]
fn real_sets_pass_unchanged_and_a_missing_source_is_a_note() {
    for name in ["dynamic-cheatsheet-2026-10-04", "agent-r-2026-10-12"] {
        let stage = real_set(name);
        let findings = stage.correx(&["check", "set", "--json"]).exits(0).json()["findings"].clone();
        assert_eq!(findings.as_array().unwrap().len(), 1);
        assert_eq!(
            (text(&findings[0]["code"]), text(&findings[0]["severity"])),
            ("source-unavailable", "note")
        );

        let report = stage.repo.join("set/reconciliation.md");
        let line = read(&report).lines().position(|line| line.contains("RT-RTE-")).unwrap() + 1;
        edit(&report, "RT-RTE-", "RT-RTF-");
        let found = stage.correx(&["check", "set"]).exits(1).says("unknown-record").says("changed-report");
        found.says(&format!("set/reconciliation.md:{line}:"));
    }
}

#[test]
#[ignore = "needs COMMONPLACE_SETS, and AGENT_R, a clone of ByteDance-Seed/Agent-R"]
fn every_quotation_of_agent_r_is_verified() {
    let (stage, source) = (real_set("agent-r-2026-10-12"), std::env::var("AGENT_R").unwrap());
    let check = || stage.correx(&["check", "set", "--source", &source, "--json"]);
    assert_eq!(check().exits(0).json()["quotations_verified"], 57);

    let report = stage.repo.join("set/boundary.md");
    let line = read(&report).lines().position(|line| line.starts_with("> root = Ext")).unwrap() + 1;
    edit(&report, "> root = Ext", "> root = ext");
    let expected = [
        "set/boundary.md:1:1 changed-report".to_owned(),
        format!("set/boundary.md:{line}:1 quotation-not-found"),
    ];
    assert_eq!(check().exits(1).findings(), expected);
}
