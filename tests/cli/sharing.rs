//! `push`, `fetch`, and signed publications.

use crate::support::*;

/// A run that waits for its verifier, and an empty remote.
fn begun() -> Stage {
    let stage = Stage::new();
    stage.git(&["init", "--quiet", "--bare", "../hub"]);
    stage.git(&["remote", "add", "origin", "../hub"]);
    stage.run(&stage.small_workflow(), &["--worker", "verify=manual"]).exits(3);
    stage
}

fn move_to_empty_clone(stage: &mut Stage) {
    stage.git(&["init", "--quiet", "../other"]);
    stage.repo = stage.path("other");
    stage.git(&["remote", "add", "origin", "../hub"]);
}

#[test]
fn a_run_begun_in_one_clone_finishes_in_another_and_the_source_leaves_only_when_asked() {
    let mut stage = begun();
    let hub_has = |stage: &Stage, object: &str| {
        finish(&mut stage.command("git", &["-C", "../hub", "cat-file", "-e", object])).code == Some(0)
    };
    let source = stage.git(&["rev-parse", "HEAD"]);
    stage.correx(&["push", "--dry-run"]).exits(0).says("refs/heads/correx/r\n    2 commits");
    assert!(!hub_has(&stage, "correx/r"));
    stage.correx(&["push"]).exits(0);
    assert!(hub_has(&stage, "correx/r") && !hub_has(&stage, source.trim()));
    stage.correx(&["push", "origin", "r", "--with-source"]).exits(0).says("its history of 1 commit");

    move_to_empty_clone(&mut stage);
    stage.correx(&["fetch", "r"]).exits(0);
    stage.correx(&["resume", "--worker", WORKER]).exits(0);
    let tag = stage.publish();
    stage.correx(&["push", "r", &tag, "--with-source"]).exits(0);

    stage.git(&["init", "--quiet", "../reader"]);
    stage.repo = stage.path("reader");
    stage.correx(&["fetch", "../hub", &tag]).exits(0);
    stage.correx(&["check", &tag]).exits(0).says("1 of 1 quotation verified");
    stage.repo = stage.path("repo");
    stage.correx(&["fetch"]).exits(0);
    assert_eq!(
        (&stage.status()["tag"], stage.launches()),
        (&tag.into(), vec!["runtime-0".to_owned(), "verify-0".to_owned()])
    );
}

#[test]
fn two_clones_that_both_went_on_are_refused_and_either_can_be_kept() {
    let mut stage = begun();
    stage.correx(&["push", "--with-source"]).exits(0);
    stage.correx(&["resume", "--worker", WORKER]).exits(0);
    move_to_empty_clone(&mut stage);
    stage.correx(&["fetch"]).exits(0);
    stage.writes("verify-0", &format!("Theirs.\n{PASS}"));
    stage.correx(&["resume", "--worker", WORKER]).exits(0);
    stage.correx(&["push"]).exits(0);

    stage.repo = stage.path("repo");
    stage.correx(&["push"]).exits(1).says("another clone has got there first");
    stage.correx(&["fetch"]).exits(1).says("have each gone on without the other");
    stage.correx(&["resume"]).exits(2).says("git branch correx/r-ours correx/r");
    stage.git(&["branch", "correx/r-ours", "correx/r"]);
    stage.correx(&["rm", "--force", "r"]).exits(0);
    for run in ["r", "r-ours"] {
        stage.correx(&["resume", run]).exits(0);
    }
    contains(&stage.show("correx/r:.correx/verdicts/verify.md"), "Theirs");
}

#[test]
fn a_publication_is_signed_when_git_is_told_to_sign() {
    let stage = Stage::new();
    stage.run(&stage.small_workflow(), &[]).exits(0);
    write(stage.path(".gitconfig"), "[tag]\ngpgSign\n[commit]\ngpgSign = yes\n");
    stage.correx(&["publish"]).exits(2).says("--no-sign");
    assert_eq!(stage.git(&["tag"]), "");
    stage.correx(&["publish", "--no-sign", "--name", "plain"]).exits(0);

    executable(
        stage.path("bin/gpg"),
        "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo '-----BEGIN PGP SIGNATURE-----'",
    );
    stage.correx(&["publish", "r", "--name", "signed"]).exits(0);
    for kind in ["tag", "commit"] {
        contains(&stage.git(&["cat-file", kind, "correx/signed/v1"]), "BEGIN PGP SIGNATURE");
        assert!(!stage.git(&["cat-file", kind, "correx/plain/v1"]).contains("PGP"));
    }
    stage.correx(&["check", "correx/signed/v1"]).exits(0);
}
