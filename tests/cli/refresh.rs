//! `run --from`.

use crate::references::shift;
use crate::support::*;

const FLOW: &str =
    "steps:\n- reports: { runtime: { prefix: RT }, memory: { prefix: MEM } }\n  verifier: verify\n";

/// A stage with the publication `notes/v1`, whose run is gone.
fn published() -> Stage {
    let stage = Stage::new();
    stage.writes("memory", &memory());
    stage
        .run(&stage.workflow(FLOW, &["runtime", "memory", "verify"]), &["-m", "How are notes kept?"])
        .exits(0);
    stage.correx(&["publish", "--name", "notes"]).exits(0);
    stage.correx(&["rm", "r"]).exits(0);
    write(stage.path("launches"), "");
    stage
}

fn memory() -> String {
    MEMORY.replace("RT-RTE-turn", "A turn")
}

fn refresh(stage: &Stage, from: &str) -> Ran {
    stage.run(stage.path("flow").to_str().unwrap(), &["--from", from, "--rev", "main"])
}

#[test]
fn moved_quotations_are_mended_with_no_author_and_the_verifier_sees_what_changed() {
    let stage = published();
    shift(&stage);
    write(stage.repo.join("agent/rank.py"), "def rank(): pass\n");
    stage.git(&["rm", "--quiet", "README.md"]);
    stage.commit("Rank the notes");
    refresh(&stage, "notes/v1").exits(0);

    assert_eq!(stage.launches(), ["verify-0"]);
    let changes = stage.seen("verify-0.1/in/source.changes");
    assert_eq!(changes, "added agent/rank.py\nchanged agent/store.py\ndeleted README.md\n");
    let diff = stage.seen("verify-0.1/in/source.diff");
    let added: Vec<_> = diff.lines().filter(|line| line.starts_with('+')).collect();
    assert_eq!(added, ["+++ b/agent/store.py", "+import json", "+"]);

    assert_eq!(text(&stage.status()["request"]).trim_end(), "How are notes kept?");
    assert_eq!(stage.publish(), "correx/notes/v2");
    assert_eq!(stage.show("correx/notes/v2:runtime.md"), RUNTIME.replace(":5-5", ":7-7"));
    assert_eq!(stage.show("correx/notes/v2:memory.md"), memory());
}

#[test]
fn a_changed_quotation_is_a_blocker_to_its_author_alone() {
    let stage = published();
    edit(stage.repo.join("agent/store.py"), "[-3:]", "[-9:]");
    stage.commit("Recall more");
    let mended = memory().replace("[-3:]", "[-9:]");
    stage.answers("memory", &mended, "- corrected: it recalls nine\n");
    refresh(&stage, "correx/notes/v1").exits(0);

    let launches = stage.launches();
    assert_eq!(Vec::from_iter(launches.iter().filter(|job| !job.starts_with("verify"))), ["memory-1"]);
    contains(&stage.seen("memory-1.1/job.json"), "quot");
    assert_eq!(stage.publish(), "correx/notes/v2");
    assert_eq!(stage.show("correx/notes/v2:memory.md"), mended);
    assert_eq!(stage.show("correx/notes/v2:runtime.md"), RUNTIME);
}

#[test]
fn a_set_that_lives_in_a_folder_is_checked_refreshed_and_replaced_there() {
    let stage = published();
    stage.correx(&["export", "notes/v1", "docs/notes"]).exits(0);
    shift(&stage);
    stage.commit("Import json");
    stage.correx(&["check", "docs/notes"]).exits(0);
    stage.correx(&["check", "docs/notes", "--rev", "HEAD"]).exits(1).says("docs/notes/runtime.md");

    refresh(&stage, "docs/nothing").exits(2).says("neither a publication nor a folder");
    refresh(&stage, "docs/notes").exits(0);
    assert_eq!(stage.launches(), ["verify-0"]);
    assert_eq!(stage.publish(), "correx/notes/v2");
    stage.correx(&["export", "notes/v2", "docs/notes"]).exits(0);
    stage.correx(&["check", "docs/notes", "--rev", "HEAD"]).exits(0);
}
