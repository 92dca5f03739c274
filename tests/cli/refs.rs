//! Where a run's refs are, what plain git makes of them, and how a run that is a branch moves.

use crate::fixtures::clone_of;
use crate::support::*;

fn refs(stage: &Stage, repository: &str, prefix: &str) -> Vec<String> {
    let names = stage.git(&["-C", repository, "for-each-ref", "--format=%(refname)", prefix]);
    names.lines().map(str::to_owned).collect()
}

fn in_worktree(stage: &Stage, arguments: &[&str]) -> String {
    stage.git(&[&["-C", stage.worktree().to_str().unwrap()], arguments].concat())
}

/// A repository with the refs of a finished and a waiting `verify`, as release `fc03909` left them.
fn with_branches() -> Stage {
    let stage = clone_of("format-2-verify");
    stage.git(&[
        "fetch",
        "--quiet",
        "origin",
        "refs/heads/correx/*:refs/heads/correx/*",
        "refs/correx/*:refs/correx/*",
    ]);
    stage.git(&["remote", "remove", "origin"]);
    stage.git(&["worktree", "add", "--quiet", ".git/correx-waiting", "correx/waiting"]);
    std::fs::create_dir_all(stage.repo.join(".git/correx/runs")).unwrap();
    stage.git(&["worktree", "move", ".git/correx-waiting", ".git/correx/runs/waiting"]);
    stage
}

fn finish_waiting(stage: &Stage) -> Ran {
    stage.writes("verify-0", PASS);
    stage.gives_evidence("verify-0", "P1 holds: app.py:2 `RETRIES = 3`");
    stage.correx(&["resume", "waiting", "--worker", WORKER])
}

/// Gives the repository an `origin` that has its branches.
fn add_hub(stage: &Stage) {
    stage.git(&["clone", "--quiet", "--bare", ".", "../hub"]);
    stage.git(&["remote", "add", "origin", "../hub"]);
}

#[test]
fn a_run_is_no_branch_and_plain_git_still_reads_it() {
    let stage = Stage::new();
    stage.git(&["branch", "correx"]);
    stage.run(&stage.small_workflow(), &["--worker", "verify=manual"]).exits(3);
    stage.git(&["init", "--quiet", "--bare", "../hub"]);
    stage.git(&["push", "--quiet", "--all", "../hub"]);
    assert_eq!(refs(&stage, "../hub", "refs"), ["refs/heads/correx", "refs/heads/main"]);

    stage.git(&["gc", "--quiet", "--prune=now"]);
    stage.git(&["fsck", "--strict"]);
    contains(&stage.git(&["log", "--format=%s", "correx/r"]), "runtime: new version");
    assert_eq!(in_worktree(&stage, &["rev-parse", "HEAD"]), stage.git(&["rev-parse", "correx/r"]));
    assert_eq!(in_worktree(&stage, &["status", "--porcelain"]), "");
    in_worktree(&stage, &["branch"]);
    stage.correx(&["resume", "--worker", WORKER]).exits(0);
    assert_eq!(stage.show(&format!("{}:runtime.md", stage.publish())), RUNTIME);
}

#[test]
fn a_commit_by_hand_is_imported_from_a_reftable_too() {
    let mut stage = Stage::new();
    let clone = ["clone", "--quiet", "--ref-format=reftable", ".", "../table"];
    if finish(&mut stage.command("git", &clone)).code != Some(0) {
        return eprintln!("skipped, since git has had reftables only from 2.45");
    }
    stage.repo = stage.path("table");
    stage.run(&stage.small_workflow(), &[]).exits(0);
    stage.commit_by_hand("runtime.md", &corrected(RUNTIME));
    stage.correx(&["resume"]).exits(0).says("imported runtime");
    assert_eq!(in_worktree(&stage, &["rev-parse", "HEAD"]), stage.git(&["rev-parse", "correx/r"]));
    assert_eq!(stage.git(&["status", "--short", "--branch"]), "## main...origin/main\n");
}

#[test]
fn git_does_not_remove_or_prune_a_commit_by_hand() {
    let mut stage = Stage::new();
    stage.run(&stage.small_workflow(), &[]).exits(0);
    stage.commit_by_hand("runtime.md", &corrected(RUNTIME));
    finish(stage.command("git", &["worktree", "remove"]).arg(stage.worktree()))
        .exits(128)
        .says("git correx rm");
    std::fs::rename(&stage.repo, stage.path("moved")).unwrap();
    stage.repo = stage.path("moved");
    stage.git(&["worktree", "prune"]);
    stage.git(&["gc", "--quiet", "--prune=now"]);
    stage.correx(&["resume"]).exits(0).says("imported runtime");
}

#[test]
fn a_fetched_run_outlives_a_pruning_fetch() {
    let mut stage = Stage::new();
    stage.run(&stage.small_workflow(), &[]).exits(0);
    stage.move_to_clone();
    stage.git(&["fetch", "--quiet", "--prune"]);
    assert_eq!(stage.status()["state"], "accepted");
    stage.correx(&["fetch", "other"]).exits(2).says("the remote has no run `other`");
}

#[test]
fn a_commit_by_hand_on_an_earlier_version_is_kept_until_it_is_put_on_top() {
    let stage = Stage::new();
    stage.run(&stage.small_workflow(), &[]).exits(0);
    in_worktree(&stage, &["checkout", "--quiet", "HEAD~1"]);
    stage.commit_by_hand("runtime.md", &corrected(RUNTIME));
    stage.correx(&["resume"]).exits(2).says("does not continue the run").says("rebase");
    stage.correx(&["rm", "r"]).exits(2).says("in its worktree");

    in_worktree(&stage, &["rebase", "--quiet", "correx/r"]);
    stage.git(&["gc", "--quiet", "--prune=now"]);
    stage.correx(&["resume"]).exits(0).says("imported runtime");
    assert_eq!(stage.show("correx/r:runtime.md"), corrected(RUNTIME));
}

#[test]
fn a_verification_that_is_a_branch_is_read_there_and_moves_when_it_is_written() {
    let stage = with_branches();
    let before = stage.git(&["for-each-ref"]);
    stage.correx(&["status", "finished"]).exits(0).says("1 of 1 passage backed");
    stage.correx(&["status", "waiting"]).exits(0).says("is waiting");
    stage.correx(&["check", "correx/finished"]).exits(0);
    assert_eq!(stage.git(&["for-each-ref"]), before);

    stage.git(&["checkout", "--quiet", "--ignore-other-worktrees", "correx/waiting"]);
    finish_waiting(&stage).exits(2).says("is checked out outside");
    stage.git(&["checkout", "--quiet", "main"]);
    finish_waiting(&stage).exits(0);
    stage.correx(&["publish", "finished"]).exits(0);
    assert_eq!(refs(&stage, ".", "refs/heads"), ["refs/heads/main"]);
    assert_eq!(refs(&stage, ".", "refs/correx"), ["refs/correx/finished", "refs/correx/waiting"]);
    assert_eq!(refs(&stage, ".", "refs/correx-kept").len(), 4);
    stage.git(&["fsck", "--strict"]);
    for run in ["finished", "waiting"] {
        stage.correx(&["apply", run]).exits(0);
    }
    stage.correx(&["check", "--require-evidence"]).exits(0).says("2 of 2 passages backed");
}

#[test]
fn a_run_that_is_a_branch_is_removed_with_all_its_refs() {
    let stage = with_branches();
    for run in ["finished", "waiting"] {
        stage.correx(&["rm", "--force", run]).exits(0);
    }
    assert_eq!(refs(&stage, ".", "refs"), ["refs/heads/main"]);
}

#[test]
fn a_branch_of_a_remote_is_fetched_without_its_source_and_moves_when_it_is_pushed() {
    let mut stage = with_branches();
    add_hub(&stage);
    finish_waiting(&stage).exits(0);
    stage.correx(&["push", "waiting"]).exits(0);
    let expected = ["refs/correx/waiting", "refs/heads/correx/finished", "refs/heads/main"];
    assert_eq!(refs(&stage, "../hub", "refs"), expected);
    stage.git(&["-C", "../hub", "config", "receive.denyDeletes", "true"]);
    stage.correx(&["push", "finished"]).exits(0).says("did not delete refs/heads/correx/finished");

    stage.git(&["init", "--quiet", "../reader"]);
    stage.repo = stage.path("reader");
    stage.correx(&["fetch", "../clone"]).exits(0);
    assert_eq!(refs(&stage, ".", "refs").len(), 2);
    stage.correx(&["fetch", "../hub"]).exits(0);
    for run in ["finished", "waiting"] {
        stage.correx(&["status", run]).exits(0).says("is accepted");
    }
}

#[test]
fn a_branch_of_a_remote_that_has_gone_another_way_is_not_replaced() {
    let stage = with_branches();
    add_hub(&stage);
    let theirs = stage.git(&["commit-tree", "-p", "correx/waiting", "-m", "Theirs", "correx/waiting^{tree}"]);
    stage.git(&["push", "--quiet", "origin", &format!("{}:refs/heads/correx/waiting", theirs.trim())]);
    stage.git(&["update-ref", "-d", "refs/remotes/origin/correx/waiting"]);
    finish_waiting(&stage).exits(0);
    let before = stage.git(&["ls-remote", "origin"]);
    stage.correx(&["push", "waiting"]).exits(1).says("another clone has got there first");
    assert_eq!(stage.git(&["ls-remote", "origin"]), before);
    stage.correx(&["fetch"]).exits(1).says("have each gone on without the other");
}
