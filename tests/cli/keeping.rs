//! Nothing that a person wrote, or a worker was paid for, is lost; and nothing leaves unasked.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;

use crate::references::{documented, rename};
use crate::support::*;

const CITING: &str = "See `agent/store.py`.\n";

/// Writes a document that cites the store. The README links to it, so a stale path there blocks.
fn add_living(stage: &Stage, path: &str) {
    write(stage.repo.join(path), CITING);
    let readme = stage.repo.join("README.md");
    write(&readme, format!("{}\n[More]({path})\n", read(&readme)));
}

/// A run that waits for a person, and the file that they write.
fn waiting(stage: &Stage) -> PathBuf {
    stage.correx(&["run", &stage.small_workflow(), "--id", "r"]).exits(3);
    PathBuf::from(text(&stage.correx(&["next", "--json"]).json()["jobs"][0]["dir"])).join("out/report.md")
}

fn saved(stage: &Stage, path: &str) -> String {
    let name = stage.git(&["for-each-ref", "--format=%(refname)", "refs/correx-saved"]);
    stage.show(&format!("{}:{path}", name.trim()))
}

#[test]
fn a_draft_outlives_the_cache_and_another_worker() {
    let stage = Stage::new();
    let report = waiting(&stage);
    write(&report, "A long draft.\n");
    fs::remove_dir_all(stage.path(".cache")).unwrap();
    assert_eq!(read(&report), "A long draft.\n");
    stage.correx(&["resume", "--worker", WORKER]).exits(0).says("refs/correx-saved/r/");
    contains(&saved(&stage, "runtime-0/out/report.md"), "A long draft.");
}

#[test]
fn rm_refuses_to_drop_a_draft_in_any_encoding_or_a_staged_file() {
    let stage = Stage::new();
    write(waiting(&stage), b"caf\xe9 draft");
    stage.correx(&["rm", "r"]).exits(2).says("a draft for runtime-0");
    write(stage.worktree().join("notes/mine.md"), "Mine.\n");
    stage.git(&["-C", stage.worktree().to_str().unwrap(), "add", "notes"]);
    stage.correx(&["rm", "r"]).exits(2).says("notes/mine.md");
    fs::remove_file(stage.worktree().join("notes/mine.md")).unwrap();
    stage.correx(&["rm", "r"]).exits(2).says("notes/mine.md");
    stage.correx(&["rm", "--force", "r"]).exits(0).says("refs/correx-saved/r/");
}

#[test]
fn the_next_launch_starts_from_what_a_failed_one_wrote() {
    let stage = Stage::new();
    stage.hook("runtime-0", "[ -f out/report.md ] || { echo Half. >out/report.md; exit 1; }");
    stage.run(&stage.small_workflow(), &[]).exits(0);
    assert_eq!(stage.seen("runtime-0.1/out/report.md"), "Half.\n");
    contains(&stage.seen("runtime-0.1/prompt.md"), "was cut short");
}

#[test]
fn a_transcript_saves_the_file_that_it_replaces() {
    let stage = Stage::new();
    write(stage.repo.join("call.txt"), "A call.\n");
    write(stage.repo.join("fixed.txt"), "Hours of work.\n");
    let ran = stage.correx(&["run", "transcript", "call.txt", "-o", "fixed.txt"]).exits(0);
    ran.says("git show refs/correx-saved/");
    contains(&saved(&stage, "call.txt"), "Hours of work.");
}

#[test]
fn apply_keeps_modes_links_and_each_lines_end() {
    let stage = documented(&format!("# Guide\n\n{CITING}"));
    let guide = stage.repo.join("docs/guide.md");
    add_living(&stage, "docs/linked.md");
    stage.commit("Add another");
    rename(&stage, "agent/store.py", "agent/disk.py");
    stage.correx(&["run", "review"]).exits(0);
    write(&guide, format!("# Guide\r\n\n{CITING}"));
    fs::set_permissions(&guide, fs::Permissions::from_mode(0o640)).unwrap();
    fs::hard_link(stage.repo.join("docs/linked.md"), stage.path("other.md")).unwrap();
    stage.correx(&["apply"]).exits(0);
    assert_eq!(read(&guide), "# Guide\r\n\nSee `agent/disk.py`.\n");
    assert_eq!(guide.metadata().unwrap().mode() & 0o777, 0o640);
    contains(&read(stage.path("other.md")), "agent/disk.py");
}

#[test]
fn one_odd_document_holds_back_no_other() {
    let (stage, long) = (documented(CITING), format!("docs/{}.md", "L".repeat(250)));
    for path in [&long, "docs/a`b.md", "other/sparse.md"] {
        add_living(&stage, path);
    }
    stage.commit("Add odd ones");
    rename(&stage, "agent/store.py", "agent/disk.py");
    stage.git(&["sparse-checkout", "set", "docs", "agent"]);
    stage.correx(&["check"]).exits(1).says("1 unreadable");
    stage.correx(&["run", "review", "--apply"]).exits(1).says("other/sparse.md is not corrected");
    for path in [&long, "docs/guide.md"] {
        contains(&read(stage.repo.join(path)), "agent/disk.py");
    }
}

#[test]
fn many_builtin_corrections_share_a_commit_and_keep_their_histories() {
    let stage = Stage::new();
    for number in 0..60 {
        add_living(&stage, &format!("docs/d{number}.md"));
    }
    stage.commit("Document");
    rename(&stage, "agent/store.py", "agent/disk.py");
    stage.correx(&["run", "review", "--id", "r", "--apply"]).exits(0);
    contains(&stage.git(&["log", "--format=%s", "correx/r"]), ", and 59 more jobs");
    assert_eq!(stage.jobs("accepted").len(), 62);
    stage.correx(&["why", "r", "docs/d7.md:1"]).exits(0).says("author-1.d7-md");
    stage.correx(&["check", &stage.publish()]).exits(0);
}

#[test]
fn rm_finished_takes_what_was_applied_or_published() {
    let stage = documented(CITING);
    rename(&stage, "agent/store.py", "agent/disk.py");
    for id in ["kept", "published", "applied"] {
        stage.correx(&["run", "review", "--id", id]).exits(0);
    }
    stage.correx(&["publish", "published"]).exits(0);
    stage.correx(&["apply", "applied"]).exits(0);
    stage.correx(&["rm", "--finished"]).exits(0);
    assert_eq!(
        stage.git(&["for-each-ref", "--format=%(refname:short)", "refs/correx"]).trim(),
        "correx/kept"
    );
    stage.correx(&["check", "correx/published/v1"]).exits(0);
}

#[test]
fn the_hook_lets_a_run_leave_only_by_name() {
    let stage = Stage::new();
    stage.run(&stage.small_workflow(), &[]).exits(0);
    stage.publish();
    stage.git(&["init", "-q", "--bare", "../remote.git"]);
    stage.git(&["remote", "add", "origin", "../remote.git"]);
    stage.correx(&["setup", "--hooks"]).exits(0);
    stage.git(&["push", "--all", "origin"]);
    for what in ["--mirror", "correx/r", "correx/r:refs/heads/notes"] {
        finish(&mut stage.command("git", &["push", "origin", what])).exits(1).says("is a run");
    }
    stage.correx(&["push", "r"]).exits(0).says("the publication stays here");
}

#[test]
#[cfg(target_os = "linux")]
fn a_failed_write_is_an_error_and_a_closed_pipe_is_not() {
    let stage = Stage::new();
    stage.run(&stage.small_workflow(), &[]).exits(0);
    for command in ["html", "log", "status --json", "setup --agent"] {
        let shell = |line: String| finish(&mut stage.command("bash", &["-o", "pipefail", "-c", &line]));
        shell(format!("git correx {command} >/dev/full")).exits(2).says("cannot write to standard output");
        shell(format!("git correx {command} | true")).exits(0);
    }
}

#[test]
fn the_eleventh_run_hints_at_removing_the_finished_ones() {
    let stage = Stage::new();
    let hints = |_| stage.correx(&["run", "ask", "-m", "Why?"]).exits(3).stderr.contains("rm --finished");
    assert_eq!((1..=11).position(hints), Some(10));
}
