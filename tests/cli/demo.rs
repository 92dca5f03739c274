//! `demo`.

use crate::support::*;

#[test]
fn the_demo_needs_no_repository_and_no_identity_and_shows_the_whole_loop() {
    let mut stage = Stage::new();
    write(stage.path(".gitconfig"), "");
    stage.repo = stage.path("");
    let mut ran = stage.correx(&["demo", "analysis", "--dir", "sample"]).exits(0);
    for wanted in [
        "the answers are replayed",
        "error[quotation-not-found]",
        "verify: raise B1, B2, B3, B4, limit L1",
        "runtime: correct B3, correct B4",
        "memory: correct B2",
        "epistemic: decline B1",
        "+++ b/runtime.md",
        "correx/demo/v1 passes",
    ] {
        ran = ran.says(wanted);
    }
    stage.correx(&["demo", "--dir", "sample"]).exits(2).says("is not empty");
    assert_eq!(stage.git(&["-C", "sample", "status", "--porcelain"]), "");
    assert_eq!(stage.correx(&["demo", "--json"]).exits(0).json()["tag"], "correx/demo/v1");
}

#[test]
fn the_recorded_analysis_judges_every_passage() {
    let mut stage = Stage::new();
    stage.correx(&["demo", "--dir", "../sample"]).exits(0);
    stage.repo = stage.path("sample");
    let worker = concat!("replay:", env!("CARGO_MANIFEST_DIR"), "/src/cli/demo/recording");
    stage.correx(&["run", "analysis", "--id", "r", "--worker", worker]).exits(0);
    assert_eq!(stage.jobs("refused"), ["memory-0"]);
    stage.correx(&["check", &stage.publish()]).says("45 of 46 passages backed, 1 with no claim");
}

#[test]
fn the_plain_demo_is_a_live_review_through_to_a_publication() {
    let mut stage = Stage::new();
    write(stage.path(".gitconfig"), "");
    stage.repo = stage.path("");
    let mut ran = stage.correx(&["demo", "--dir", "sample"]).exits(0);
    for wanted in [
        "this review is live",
        "verify: raise B1, B2",
        "docs/tour.md: correct B1, correct B2",
        "+Notes live in [the store](../agent/store.py).",
        "correx/demo/v1 passes",
    ] {
        ran = ran.says(wanted);
    }
    stage.repo = stage.path("sample");
    stage.correx(&["check"]).exits(1).says("2 stale references");
    stage.correx(&["apply"]).exits(0);
    stage.correx(&["check"]).exits(0);
}
