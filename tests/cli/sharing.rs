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
    stage.correx(&["push", "--dry-run"]).exits(0).says("refs/correx/r\n    2 commits");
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
    stage.correx(&["status"]).exits(0).says("cannot be merged");
    let ours = stage.git(&["rev-parse", "--short=8", "correx/r"]);
    let keep = ["update-ref", "refs/correx/r-ours", ours.trim()];
    stage.correx(&["resume"]).exits(2).says(&keep.join(" "));
    stage.git(&keep);
    stage.correx(&["rm", "--force", "r"]).exits(0);
    for run in ["r", "r-ours"] {
        stage.correx(&["resume", run]).exits(0);
    }
    contains(&stage.show("correx/r:.correx/verdicts/verify.md"), "Theirs");
}

#[test]
fn namesakes_from_two_repositories_are_never_confused() {
    let (ours, mut theirs) = (Stage::new(), Stage::new());
    write(theirs.repo.join("secret.txt"), "Theirs.\n");
    theirs.commit("Add a secret");
    for stage in [&ours, &theirs] {
        stage.run(&stage.small_workflow(), &[]).exits(0);
        stage.publish();
    }
    let [our_place, their_place] = [&ours, &theirs].map(|it| it.repo.display().to_string());
    ours.correx(&["push", &their_place, "r/v1"]).exits(1).says("another --name");
    ours.correx(&["fetch", &their_place, "r/v1"]).exits(1).says("another --name");

    move_to_empty_clone(&mut theirs);
    theirs.correx(&["fetch", &our_place, "r"]).exits(0);
    theirs.correx(&["fetch", &their_place, "r/v1"]).exits(0);
    theirs.correx(&["status", "r"]).exits(0).says("correx/r/v1 is another run's set");
    theirs.correx(&["reopen", "r/v1", "-m", "runtime: wrong"]).exits(3).says("reopened the run r-2");
    let refs = theirs.git(&["for-each-ref"]);
    theirs.correx(&["push", "--dry-run", "r"]).exits(0).says("nothing was pushed to origin");
    assert_eq!(theirs.git(&["for-each-ref"]), refs);
    theirs.git(&["init", "--quiet", "--bare", "../hub"]);
    theirs.correx(&["push", "--with-source", "r"]).exits(0);
    let sent = theirs.git(&["-C", "../hub", "rev-list", "--glob=refs/correx-sources"]);
    assert_eq!(sent, ours.git(&["rev-parse", "HEAD"]));
    theirs
        .correx(&["fetch", &their_place, "r"])
        .exits(1)
        .says("git update-ref -d refs/correx-remotes/fetched-");
    theirs.git(&["tag", "correx/other/v1", "correx/r/v1"]);
    theirs.correx(&["check", "other/v1"]).exits(0).says("was published as `r`");
}

#[test]
fn an_inconsistent_run_fails_check_and_hides_no_other() {
    let mut stage = begun();
    stage.correx(&["check", "correx/r"]).exits(0).says("no accepted set yet");
    stage.correx(&["resume", "--worker", WORKER]).exits(0);
    stage.correx(&["check", "correx/r"]).exits(0).says("1 of 1 quotation verified");
    stage.correx(&["push"]).exits(0);
    stage.commit_by_hand(
        ".correx/event.json",
        &stage.show("correx/r~2:.correx/event.json").replace("\"sequence\": 1", "\"sequence\": 4"),
    );
    let forged = stage.git(&["rev-parse", "worktrees/correx-r/HEAD"]);
    stage.git(&["push", "--quiet", "origin", &format!("{}:refs/correx/forged", forged.trim())]);

    move_to_empty_clone(&mut stage);
    stage.correx(&["fetch"]).exits(0);
    stage.correx(&["check", "correx/forged"]).exits(1).says("contradicts-history");
    assert_eq!(stage.correx(&["stats", "--json"]).exits(0).says("warning").json()["runs"][0]["run"], "r");
    stage
        .correx(&["rm", "--force", "forged"])
        .exits(2)
        .says("git update-ref -d refs/correx-remotes/origin/forged");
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
    for _ in 0..2 {
        assert_eq!(stage.correx(&["publish", "r", "--name", "plain"]).exits(0).stdout, "correx/plain/v2\n");
    }
}
