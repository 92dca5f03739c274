//! Workflows that users write.

use crate::support::*;

#[test]
fn a_follower_runs_when_what_it_reads_has_changed() {
    let stage = Stage::new();
    let definition = "steps:
- reports:
    runtime: { prefix: RT }
    digest: { reads: [runtime], follow: true }
    aside: { reads: [runtime] }
  verifier: verify
";
    stage.raises("verify-0", "- runtime: wrong");
    stage.corrects("runtime-1", RUNTIME);
    stage.run(&stage.workflow(definition, &["runtime", "digest", "aside", "verify"]), &[]).exits(0);
    assert_eq!(stage.launches()[4..], ["runtime-1", "digest-1", "verify-1"]);
    contains(&stage.seen("digest-1.1/in/runtime.diff"), "+Notes are sometimes saved.");
}

#[test]
fn a_mistake_is_refused_before_a_run_opens() {
    let stage = Stage::new();
    let flow = stage.workflow("steps:\n- reports: { a: {} }\n  verifier: v\n  command: rm\n", &["a"]);
    stage.run(&flow, &[]).exits(2).says("unknown field `command`").says("line 4");
    edit(stage.path("flow/workflow.yaml"), "  command: rm\n", "");
    stage.run(&flow, &[]).exits(2).says("flow/v.md");
    stage.run("analysys", &[]).exits(2).says("analysis, ask");
    stage.run("ask", &[]).exits(2).says("needs a request");
    stage.run("analysis", &["--worker", "verifier=manual"]).exits(2).says("`verifier` is no role");
    stage.run("analysis", &["--worker", "robot"]).exits(2).says("names no worker");
    stage.correx(&["run", "analysis", "--id", "../r"]).exits(2).says("cannot name a run");
    assert_eq!(stage.git(&["for-each-ref", "--format=%(refname)"]), "refs/heads/main\n");
}
