//! A run goes on from its history, whatever happened to the process or the worktree.

use std::fs;
use std::process::Stdio;

use crate::support::*;

/// Kills the driver, the first time that the job is launched.
const KILL: &str = "if mkdir \"$STAGE/killed.$job\"; then kill -9 \"$(cat \"$STAGE/driver\")\"; sleep 60; fi";

/// Runs the binary with its process ID on file, where a hook finds it.
fn killable(stage: &Stage, arguments: &[&str]) -> Ran {
    finish(&mut stage.command(
        "sh",
        &[&["-c", "echo $$ >\"$STAGE/driver\"; exec \"$@\"", "sh", BINARY], arguments].concat(),
    ))
}

fn published_reports(stage: &Stage) -> String {
    let listing = stage.git(&["ls-tree", &stage.publish()]);
    // The other files name the source commit, which differs from stage to stage.
    listing.lines().filter(|line| line.ends_with(".md") && !line.ends_with("README.md")).collect()
}

fn kill_at_every_job(after_each_kill: impl Fn(&Stage)) {
    let undisturbed = Stage::new();
    undisturbed.script_every_correction();
    undisturbed.analyse().exits(0);
    let mut jobs = undisturbed.jobs("accepted");
    assert_eq!(jobs.len(), 20);

    let stage = Stage::new();
    stage.script_every_correction();
    jobs.iter().for_each(|job| stage.hook(job, KILL));
    let mut ran = killable(&stage, &["run", "analysis", "--id", "r", "--jobs", "1", "--worker", WORKER]);
    let mut kills = 0;
    while ran.code.is_none() {
        kills += 1;
        assert_eq!(stage.status()["state"], "interrupted");
        let (accepted, launched) = (stage.jobs("accepted"), stage.launches().len());
        after_each_kill(&stage);
        ran = killable(&stage, &["resume"]);
        assert!(
            stage.launches()[launched..].iter().all(|job| !accepted.contains(job)),
            "an accepted job ran again"
        );
    }
    ran.exits(0);

    assert_eq!(kills, jobs.len());
    let mut resumed = stage.jobs("accepted");
    resumed.sort();
    jobs.sort();
    assert_eq!(resumed, jobs);
    assert_eq!(published_reports(&stage), published_reports(&undisturbed));
    assert_eq!(stage.git(&["-C", stage.worktree().to_str().unwrap(), "status", "--porcelain"]), "");
    stage.git(&["fsck", "--strict"]);
}

#[test]
fn a_run_that_is_killed_at_every_job_publishes_the_same_reports() {
    kill_at_every_job(|_| {});
}

#[test]
fn so_does_one_whose_worktree_is_deleted_each_time() {
    kill_at_every_job(|stage| {
        fs::remove_dir_all(stage.worktree()).unwrap();
        fs::remove_dir_all(stage.path(".cache")).unwrap();
    });
}

#[test]
fn a_live_run_refuses_a_second_resume_and_ends_cleanly_on_ctrl_c() {
    let stage = Stage::new();
    stage.hook("runtime-0", "mkdir \"$STAGE/reached\" && sleep 60");
    let mut first = stage.command(BINARY, &["run", "analysis", "--id", "r", "--worker", WORKER]);
    let mut first = first.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually(|| stage.path("reached").exists());

    assert_eq!(stage.status()["state"], "running");
    stage.correx(&["resume"]).exits(2).says("already running");
    finish(&mut stage.command("sh", &["-c", &format!("kill -INT {}", first.id())])).exits(0);
    assert_eq!(first.wait().unwrap().code(), Some(130));
    stage.hook("runtime-0", "");
    stage.correx(&["resume"]).exits(0);
    assert_eq!(stage.launches()[..3], ["boundary-0", "runtime-0", "runtime-0"]);
}

#[test]
fn another_clone_goes_on_from_the_fetched_run_with_the_runs_own_workflow() {
    let mut stage = Stage::new();
    stage.run(&stage.small_workflow(), &["--worker", "verify=manual"]).exits(3);
    fs::remove_dir_all(stage.path("flow")).unwrap();
    stage.move_to_clone();

    stage.correx(&["resume"]).exits(3);
    assert_eq!(stage.launches(), ["runtime-0"], "a fetched run chooses no worker");
    stage.correx(&["resume", "--worker", WORKER]).exits(0);
    assert_eq!(stage.launches(), ["runtime-0", "verify-0"]);
    contains(&stage.seen("verify-0.1/prompt.md"), "You are the verify.");
    assert_eq!(stage.git(&["rev-parse", "refs/correx-kept/r/source"]), stage.git(&["rev-parse", "HEAD"]));
    stage.publish();
}

#[test]
fn stale_locks_and_a_lost_accepted_tag_are_mended() {
    let stage = Stage::new();
    stage.run("analysis", &["--worker", "synthesis=manual"]).exits(3);
    let accepted = stage.git(&["rev-parse", "refs/correx-kept/r/accepted/2^{}"]);
    stage.git(&["update-ref", "-d", "refs/correx-kept/r/accepted/2"]);
    write(stage.repo.join(".git/refs/correx/r.lock"), "");
    write(stage.repo.join(".git/worktrees/correx-r/index.lock"), "");
    write(stage.worktree().join("runtime.md"), "");

    stage.correx(&["resume", "--worker", WORKER]).exits(0);
    assert_eq!(stage.git(&["rev-parse", "refs/correx-kept/r/accepted/2^{}"]), accepted);
    assert_eq!(stage.git(&["cat-file", "-t", "refs/correx-kept/r/accepted/2"]), "tag\n");
    assert_eq!(read(stage.worktree().join("runtime.md")), RUNTIME);
}

#[test]
fn a_moved_repository_keeps_working() {
    let mut stage = Stage::new();
    stage.run(&stage.small_workflow(), &["--worker", "verify=manual"]).exits(3);
    fs::rename(&stage.repo, stage.path("moved")).unwrap();
    stage.repo = stage.path("moved");
    stage.git(&["fsck", "--strict"]);
    stage.correx(&["resume", "--worker", WORKER]).exits(0);
    contains(&stage.git(&["worktree", "list"]), stage.worktree().to_str().unwrap());
}

#[test]
fn an_edit_by_hand_is_imported_inspected_and_verified_and_what_rested_on_it_is_redone() {
    let stage = Stage::new();
    stage.analyse().exits(0);
    let before = stage.launches().len();
    stage.commit_by_hand("runtime.md", &RUNTIME.replace("dumps(", "loads("));
    stage.corrects("runtime-1", RUNTIME);
    stage.correx(&["resume"]).exits(0).says("B1 runtime:");

    contains(&stage.seen("runtime-1.1/prompt.md"), "does not occur in `agent/store.py`");
    contains(&stage.seen("verify-1.1/prompt.md"), "Up to 1 verification may follow");
    assert_eq!(stage.launches()[before..], RESTING_ON_RUNTIME.map(|role| format!("{role}-1")));
    assert_eq!(stage.show(&format!("{}:runtime.md", stage.publish())), corrected(RUNTIME));
}

#[test]
fn the_users_checkout_is_never_touched() {
    let stage = Stage::new();
    write(stage.repo.join("notes.txt"), "mine");
    let untouched = || {
        [".git/index", ".git/config", ".git/HEAD", "notes.txt"]
            .map(|file| fs::read(stage.repo.join(file)).unwrap())
    };
    let before = untouched();
    stage.run(&stage.small_workflow(), &["--worker", "verify=manual"]).exits(3);
    assert_eq!(untouched(), before);
}

#[test]
fn an_import_is_held_to_its_predecessor_and_published_as_it_was_inspected() {
    let stage = Stage::new();
    stage.run(&stage.small_workflow(), &[]).exits(0);
    stage.commit_by_hand("runtime.md", &format!("```markdown\n{}```\n", corrected(RUNTIME)));
    stage.correx(&["resume"]).exits(0);
    assert_eq!(stage.show(&format!("{}:runtime.md", stage.publish())), corrected(RUNTIME));

    stage.commit_by_hand("runtime.md", "#### RT-OBJ-store — The store\n");
    stage.correx(&["resume", "--worker", "manual"]).exits(3).says("declared RT-RTE-turn");
}

#[test]
fn a_commit_by_hand_during_a_job_does_not_cost_that_job() {
    let stage = Stage::new();
    let worktree = stage.worktree().display().to_string();
    stage.hook(
        "verify-0",
        &format!("echo More. >>'{worktree}/runtime.md'; git -C '{worktree}' commit -qam Edit"),
    );
    stage.run(&stage.small_workflow(), &[]).exits(0).says("imported runtime");
    assert_eq!(stage.jobs("accepted"), ["runtime-0", "verify-0", "verify-1"]);
    contains(&stage.seen("verify-1.1/in/runtime.diff"), "+More.");
}

#[test]
fn a_clone_follows_progress_that_it_has_fetched() {
    let mut stage = Stage::new();
    stage.correx(&["run", &stage.small_workflow(), "--id", "r"]).exits(3);
    stage.move_to_clone();
    stage.correx(&["resume"]).exits(3);
    stage.correx(&["-C", "../repo", "resume", "--worker", WORKER]).exits(0);
    stage.correx(&["fetch"]).exits(0);
    stage.correx(&["resume", "--worker", WORKER]).exits(0);
    assert_eq!(stage.launches(), ["runtime-0", "verify-0"]);
    assert_eq!(read(stage.worktree().join("runtime.md")), RUNTIME);
}
