//! `publish`, `export` and `rm`.

use crate::support::*;
use crate::untrusted::tamper;

fn accepted() -> Stage {
    let stage = Stage::new();
    stage.run(&stage.small_workflow(), &[]).exits(0);
    stage
}

#[test]
fn a_publication_is_an_annotated_tag_on_top_of_its_run() {
    let stage = accepted();
    assert_eq!(stage.git(&["tag"]), "", "accepted work is not a tag that `push --tags` would send");
    stage.correx(&["publish"]).exits(0).says("shares the run's drafts");
    assert_eq!(stage.git(&["cat-file", "-t", "correx/r/v1"]), "tag\n");
    let audit = stage.git(&["log", "--format=%s", "correx/r/v1"]);
    assert_eq!(audit, "correx/r/v1\naccept step 1\nverify: pass\nruntime: new version\nopen the run\n");
    assert_eq!(stage.status()["state"], "published");
    assert_eq!(stage.publish(), "correx/r/v1", "the same set gets no second tag");

    stage.correx(&["publish", "--name", "bare", "--no-history"]).exits(0);
    assert_eq!(stage.git(&["rev-list", "--count", "correx/bare/v1"]), "1\n");
    stage.correx(&["check", "bare/v1"]).exits(0).says("no history");
    stage.correx(&["publish", "--name", "a/b"]).exits(2).says("cannot name a publication");
}

#[test]
fn a_set_that_changed_after_its_verdict_is_not_published_until_it_is_verified_again() {
    let stage = accepted();
    let first = stage.publish();
    write(stage.worktree().join("runtime.md"), corrected(RUNTIME));
    stage.correx(&["publish"]).exits(1).says("uncommitted edits to runtime.md");
    stage.correx(&["resume"]).exits(2).says("uncommitted edits to runtime.md");
    stage.commit_by_hand("runtime.md", &read(stage.worktree().join("runtime.md")));
    stage.correx(&["publish"]).exits(1).says("runtime.md changed after the verdict");

    stage.correx(&["resume"]).exits(0);
    assert_eq!(stage.publish(), "correx/r/v2");
    assert_eq!(stage.show("correx/r/v2:runtime.md"), corrected(RUNTIME));
    assert_eq!(stage.show(&format!("{first}:runtime.md")), RUNTIME);
}

#[test]
fn export_replaces_only_its_own_unmodified_files() {
    let stage = accepted();
    stage.correx(&["export", "r", "."]).exits(2).says("README.md");
    assert_eq!(read(stage.repo.join("README.md")), "A toy agent.\n");

    stage.correx(&["export", &stage.publish(), "set"]).exits(0);
    stage.commit_by_hand("runtime.md", &corrected(RUNTIME));
    stage.correx(&["export", "r", "set"]).exits(1);
    stage.correx(&["resume"]).exits(0);
    stage.correx(&["export", "r", "set"]).exits(0);
    stage.correx(&["check", "set"]).exits(0);

    edit(stage.repo.join("set/runtime.md"), "sometimes", "my own words");
    stage.correx(&["export", "r/v1", "set"]).exits(2).says("runtime.md");
    contains(&read(stage.repo.join("set/runtime.md")), "my own words");
}

#[test]
fn rm_guards_unpublished_work_and_leaves_publications_provable() {
    let stage = accepted();
    stage.correx(&["rm", "r"]).exits(2).says("not published");
    let tag = stage.publish();
    stage.correx(&["rm", "r"]).exits(0);
    assert_eq!(stage.git(&["for-each-ref", "refs/correx", "refs/correx-kept"]), "");
    assert_eq!(stage.git(&["worktree", "list"]).lines().count(), 1);

    stage.git(&["commit", "--quiet", "--amend", "-m", "Rewrite the source"]);
    stage.git(&["reflog", "expire", "--expire=now", "--all"]);
    stage.git(&["gc", "--quiet", "--prune=now"]);
    stage.correx(&["check", &tag]).exits(0).says("1 of 1 quotation verified");

    stage.run(&stage.small_workflow(), &[]).exits(0);
    stage.correx(&["rm", "--force", "r"]).exits(0);
    stage.correx(&["status", "r"]).exits(2).says("there is no run `r`");
}

#[test]
fn a_staged_edit_a_draft_and_an_unshared_history_all_count_as_work() {
    let stage = accepted();
    stage.correx(&["publish", "--no-history"]).exits(0);
    stage.correx(&["rm", "r"]).exits(2).says("with its history");
    write(stage.worktree().join("runtime.md"), corrected(RUNTIME));
    stage.git(&["-C", stage.worktree().to_str().unwrap(), "add", "runtime.md"]);
    stage.correx(&["publish", "r"]).exits(1).says("uncommitted edits to runtime.md");

    stage.correx(&["run", "analysis", "--id", "manual"]).exits(3);
    let next = stage.correx(&["next", "manual", "--json"]).json();
    write(format!("{}/out/report.md", text(&next["jobs"][0]["dir"])), "Begun.");
    stage.correx(&["rm", "manual"]).exits(2).says("a draft for boundary-0");
}

#[test]
fn a_run_that_cannot_be_read_is_removed_by_force() {
    let stage = accepted();
    let worktree = stage.worktree();
    stage.git(&["-C", worktree.to_str().unwrap(), "rm", "--quiet", ".correx/run.yaml"]);
    stage.git(&["-C", worktree.to_str().unwrap(), "commit", "--quiet", "-m", "Tidy up"]);
    let refusal = stage.correx(&["rm", "r", "--json"]).exits(2).json();
    assert!(refusal["error"]["help"].to_string().contains("--force"), "{refusal}");

    stage.correx(&["rm", "--force", "r"]).exits(0);
    assert_eq!(stage.git(&["for-each-ref", "refs/correx", "refs/correx-kept"]), "");
    assert_eq!(stage.git(&["worktree", "list"]).lines().count(), 1);
    assert!(!worktree.exists());
}

#[test]
fn an_accepted_set_that_would_fail_its_check_is_not_published() {
    let mut stage = Stage::with_calc();
    stage.implements("implementer-0", FIX);
    stage.writes("implementer-0", "It was:\n\n> def average(numbers):\n> --- `src/calc.py:1`\n");
    stage.pipeline(&[]).exits(0);

    // The history of a release that did not check an implementer's quotations, and accepted a false one.
    write(stage.path("false.md"), stage.show("correx/r:implementer.md").replace("average", "invented"));
    let old = stage.git(&["rev-parse", "correx/r:implementer.md"]);
    let new = stage.git(&["hash-object", "../false.md"]);
    let events = format!("sed -i s/{}/{}/g .correx/event.json", old.trim(), new.trim());
    let report = r#"[ ! -f implementer.md ] || cp "$STAGE/false.md" implementer.md"#;
    tamper(&stage, "correx/r", &format!("{events}; {report}"));
    stage.move_to_clone();
    assert_eq!(stage.status()["state"], "accepted");

    stage.correx(&["publish", "r"]).exits(2).says("would fail `check`").says("quotation does not occur");
    assert_eq!(stage.git(&["tag"]), "");
}
