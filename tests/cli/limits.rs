//! Limits travel with the set.

use crate::support::*;

#[test]
fn a_limit_reaches_the_profile_the_synthesis_and_the_publication() {
    let stage = Stage::new();
    stage.writes("verify-0", &format!("{PASS}\n## Limits\n\n- RT-OBJ-store: the disk was not seen\n"));
    for job in ["memory-profile-0", "synthesis-0"] {
        stage.writes(&format!("{job}.1"), "RT-OBJ-store keeps notes.\n");
        stage.writes(&format!("{job}.2"), "RT-OBJ-store keeps notes (L1).\n");
    }
    stage.analyse().exits(0).says("RT-OBJ-store is limited by L1");

    assert_eq!(stage.jobs("refused"), ["memory-profile-0", "synthesis-0"]);
    for job in ["memory-profile-0.1", "synthesis-0.1"] {
        contains(&stage.seen(&format!("{job}/prompt.md")), "L1: RT-OBJ-store: the disk was not seen");
    }
    let tag = stage.publish();
    for file in ["README.md", "manifest.yaml"] {
        contains(&stage.show(&format!("{tag}:{file}")), "the disk was not seen");
    }
    stage.correx(&["export", &tag, "set"]).exits(0);
    edit(stage.repo.join("set/manifest.yaml"), "id: L1", "id: L9");
    stage.correx(&["check", "set"]).exits(1).says("dropped-limit").says("unnamed-limit");
}

#[test]
fn a_limit_stands_until_it_is_withdrawn_and_keeps_its_number() {
    let stage = Stage::new();
    stage.writes("verify-0", "## Blockers\n- wrong\n## Limits\n- unsaid\n- repeated\n- passing\n");
    stage.corrects("runtime-1", RUNTIME);
    stage.writes("verify-1", "## Blockers\nnone\n## Limits\n- repeated\n- L3 withdrawn: mended\n- new\n");
    stage.run(&stage.small_workflow(), &[]).exits(0);

    let limits = stage.status()["limits"].as_array().unwrap().clone();
    let limits: Vec<_> =
        limits.iter().map(|limit| format!("{} {}", text(&limit["id"]), text(&limit["text"]))).collect();
    assert_eq!(limits, ["L1 unsaid", "L2 repeated", "L4 new"]);
}
