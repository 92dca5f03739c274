//! Runs that earlier releases stored. Every later version must open, finish and replay them.

use crate::support::*;

/// `tests/fixtures/README.md` says what each bundle holds.
pub fn clone_of(bundle: &str) -> Stage {
    let bundle = format!("{}/tests/fixtures/{bundle}.bundle", env!("CARGO_MANIFEST_DIR"));
    let mut stage = Stage::with_every_workflow();
    stage.git(&["clone", "--quiet", "--branch=main", &bundle, "../clone"]);
    stage.repo = stage.path("clone");
    stage
}

/// How many passages a run has that are backed, that make no claim, and that are unchecked.
fn coverage(stage: &Stage, run: &str) -> [u64; 3] {
    let status = stage.correx(&["status", run, "--json"]).json();
    ["backed", "no_claim", "unchecked"].map(|count| status["coverage"][count].as_u64().unwrap())
}

#[test]
fn a_finished_run_of_each_workflow_opens_whole() {
    let stage = clone_of("format-1");
    for workflow in WORKFLOWS {
        let (run, tag) = (format!("{workflow}-finished"), format!("correx/{workflow}-finished/v1"));
        assert_eq!(stage.correx(&["check", &tag, "--json"]).exits(0).findings(), [""; 0]);
        stage.correx(&["check", &format!("correx/{run}")]).exits(0).says("passes");
        stage.correx(&["status", &run]).exits(0).says(&format!("is published as {tag}"));
        for command in ["log", "diff", "stats", "html"] {
            assert_ne!(stage.correx(&[command, &tag]).exits(0).stdout, "", "{command} {tag}");
        }
    }
}

#[test]
fn an_interrupted_run_of_each_workflow_resumes_to_the_same_texts() {
    let stage = clone_of("format-1");
    for workflow in WORKFLOWS {
        let run = format!("{workflow}-interrupted");
        // That one waited for the review of a change whose test had failed, which is no longer asked for.
        let state = if workflow == "role_pipeline" { "is interrupted" } else { "is waiting" };
        stage.correx(&["status", &run]).exits(0).says(state);
        stage.correx(&[&["resume", &run], flags_for(workflow)].concat()).exits(0);
        assert_eq!(
            stage.texts(&format!("correx/{run}")),
            stage.texts(&format!("origin/correx/{workflow}-finished"))
        );
    }
}

#[test]
fn an_interrupted_run_of_format_1_needs_evidence_for_the_steps_that_are_left() {
    let stage = clone_of("format-1");
    let run = "analysis-interrupted";
    let resume = [&["resume", run], flags_for("analysis")].concat();
    let [_, _, stored] = coverage(&stage, run);
    stage.gives_evidence("verify-profile", "");
    stage.correx(&resume).exits(1).says("nothing is said of P1");
    stage.gives_evidence("verify-profile", "P1 holds: absent `retry` in agent");
    stage.correx(&resume).exits(0);
    // The profile is backed now, and the synthesis is new. The first step was accepted without evidence.
    assert_eq!(coverage(&stage, run), [1, 1, stored - 1]);
    stage.correx(&["publish", run]).exits(0);
    stage.correx(&["check", &format!("correx/{run}/v1")]).exits(0).says("unchecked");
}

#[test]
fn a_replay_of_verdicts_that_had_no_evidence_ends_with_the_same_texts_and_backs_nothing() {
    let stage = clone_of("format-1");
    stage.correx(&["run", "analysis", "--id", "r", "--worker", "replay:analysis-finished"]).exits(0);
    assert_eq!(stage.texts("correx/r"), stage.texts("origin/correx/analysis-finished"));
    assert_eq!(coverage(&stage, "r"), coverage(&stage, "analysis-finished"));
    assert_eq!(coverage(&stage, "r")[..2], [0, 0]);
}

#[test]
fn a_run_of_format_2_that_lacks_evidence_opens_and_replays_as_unchecked() {
    let stage = clone_of("format-2");
    stage.correx(&["check", "correx/lacking/v1"]).exits(0).says("2 unchecked");
    stage.correx(&["run", "review", "guide.md", "--id", "r", "--worker", "replay:lacking"]).exits(0);
    for run in ["lacking", "r"] {
        assert_eq!(coverage(&stage, run), [0, 0, 2]);
    }
}

#[test]
fn a_run_of_format_2_that_requires_evidence_still_does() {
    let stage = clone_of("format-2");
    stage.correx(&["resume", "requiring", "--worker", "builtin"]).exits(2).says("requires evidence");
    stage.writes("verify-0", PASS);
    stage.correx(&["resume", "requiring", "--worker", WORKER]).exits(0);
    assert_eq!(coverage(&stage, "requiring"), [0, 2, 0]);
}

#[test]
fn a_newer_format_asks_for_an_upgrade() {
    let stage = Stage::new();
    stage.run(&stage.small_workflow(), &[]).exits(0);
    stage.commit_by_hand(".correx/event.json", r#"{"sequence": 4, "event": "invented"}"#);
    stage.correx(&["status"]).exits(2).says("upgrade");
    stage.commit_by_hand(".correx/run.yaml", "format: 4\n");
    stage.correx(&["resume"]).exits(2).says("has format 4").says("upgrade");
}
