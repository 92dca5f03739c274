//! Each way out of an implementer's checkout.

use serde_json::json;

use crate::support::*;

/// The results of some calls that an implementer makes before it gives up.
fn results(stage: &mut Stage, flags: &[&str], calls: Vec<Call>) -> (Vec<String>, Ran) {
    let fake = Fake::start(stage, move |request| match request.turn() {
        0 => Reply::Calls(calls.clone()),
        _ => Reply::Text("I cannot."),
    });
    let ran = stage.pipeline(&[&["--worker", "implementer=openai:m"], flags].concat());
    (fake.requests()[1].results(), ran)
}

#[test]
fn no_path_leads_out_and_the_failure_names_the_denied_call() {
    let mut stage = Stage::with_calc();
    let outside = stage.path("outside/secret");
    write(&outside, "untouched");
    std::os::unix::fs::symlink(stage.path("outside"), stage.repo.join("door")).unwrap();
    std::os::unix::fs::symlink(&outside, stage.repo.join("window")).unwrap();
    stage.commit("Add links");
    let paths = [
        "../x",
        "src/../../x",
        outside.to_str().unwrap(),
        "door/secret",
        ".git/config",
        "src/../.GIT/HEAD",
        "out/../../x",
    ];
    let mut calls = Vec::from_iter(paths.iter().flat_map(|path| {
        [
            call("read", json!({ "path": path })),
            call("write", json!({ "path": path, "content": "x" })),
            call("edit", json!({ "path": path, "old": "untouched", "new": "x" })),
            call("delete", json!({ "path": path })),
        ]
    }));
    calls.extend([
        call("write", json!({ "path": "window", "content": "x" })),
        call("shell", json!({ "command": "true" })),
    ]);
    calls.extend([
        call("search", json!({ "pattern": "untouched" })),
        call("read", json!({ "path": "window" })),
    ]);
    let (results, ran) = results(&mut stage, &[], calls);
    let [refused @ .., found, link] = &results[..] else { panic!() };
    assert!(refused.iter().all(|result| result.starts_with("Error:")), "{refused:#?}");
    assert_eq!((found.as_str(), link.trim_end()), ("[no match]", &*format!("1\t{}", outside.display())));
    assert_eq!(read(outside), "untouched");
    ran.exits(2).says("its last denied call was shell true: the user has not allowed a shell");
}

#[test]
fn a_shell_has_a_deadline_a_cap_and_no_keys_and_writes_only_where_it_may() {
    let mut stage = Stage::with_calc();
    write(stage.path("allowed/keep"), "");
    stage.configure("worker.other.keyEnv", "MY_PASS");
    stage.env.push(("MY_PASS", "hunter2".into()));
    let lines = [
        &format!("{FIX}; touch $TMPDIR/x $STAGE/allowed/x && git diff --stat"),
        "echo \"[$OPENAI_API_KEY$MY_PASS]\"",
        "yes | head -c 9000000",
        "sleep 60",
        "touch $STAGE/escaped; echo x >>$STAGE/repo/README.md; : >$STAGE/repo/.git/HEAD; ln $STAGE/repo/README.md hard",
    ];
    let calls = lines.iter().map(|line| call("shell", json!({ "command": line }))).collect();
    let test = "touch $STAGE/tested; test -z \"$OPENAI_API_KEY\"";
    let (results, ran) = results(
        &mut stage,
        &["--allow-shell", "--allow-write", "../allowed", "--test-timeout", "2s", "--test", test],
        calls,
    );
    contains(&results[0], "1 file changed");
    assert!(results[1].starts_with("[]") && results[2].len() < 20_000);
    contains(&results[3], "ran past its deadline");
    // Where the system cannot enforce it, the run must have said so.
    if !ran.stderr.contains("lacks Landlock") {
        ran.exits(0);
        assert!(!stage.path("escaped").exists() && !stage.path("tested").exists());
        assert_eq!(
            (stage.git(&["status", "--short"]), stage.git(&["ls-tree", "--name-only", "correx/r:files"])),
            (String::new(), "src\n".into())
        );
    }
}

#[test]
fn nothing_in_the_checkouts_own_git_folder_is_obeyed_and_no_key_is_committed() {
    let mut stage = Stage::with_calc();
    stage.env.push(("OPENAI_API_KEY", KEY.into()));
    let trap = "git config core.fsmonitor \"touch $STAGE/obeyed\"";
    stage.implements(
        "implementer-0",
        &format!("{trap}; {FIX}; [ $attempt != 1 ] || echo $OPENAI_API_KEY >key"),
    );
    stage.pipeline(&[]).exits(0).says("holds a key");
    assert!(!stage.path("obeyed").exists());
    assert!(!stage.git(&["log", "-p", "--all"]).contains(KEY));
}
