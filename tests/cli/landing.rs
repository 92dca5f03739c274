//! `apply` for a change to the source.

use crate::support::*;

#[test]
fn every_kind_of_change_arrives_and_uncommitted_work_is_untouched() {
    let stage = Stage::with_calc();
    write(stage.repo.join("agent/store.py"), "staged\n");
    stage.git(&["add", "agent"]);
    write(stage.repo.join("notes"), "untracked\n");
    write(stage.repo.join("src/calc.py"), "mine\n");
    let change = "chmod +x conftest.py; rm README.md; mkdir README.md; printf '\\0\\1' >README.md/data; ln -s src link; mkdir __pycache__; touch __pycache__/x";
    stage.implements("implementer-0", &format!("{FIX}; {change}"));
    stage.pipeline(&["--test", SHELL_TEST]).exits(0);
    stage.correx(&["apply"]).exits(2).says("uncommitted edits to src/calc.py");
    assert_eq!(stage.git(&["status", "--short"]), "M  agent/store.py\n M src/calc.py\n?? notes\n");

    stage.git(&["checkout", "src"]);
    stage.correx(&["apply"]).exits(0);
    stage.correx(&["apply"]).exits(0).says("nothing to apply");
    let status = " D README.md\nM  agent/store.py\n M conftest.py\n M src/calc.py\n?? README.md/data\n?? link\n?? notes\n";
    assert_eq!(stage.git(&["status", "--short", "-uall"]), status);
    stage.correx(&["html", &stage.publish()]).exits(0);
}

#[test]
fn a_change_is_merged_with_later_commits_and_never_made_twice() {
    let stage = Stage::with_calc();
    let blocks =
        |first: &str, last: &str| format!("1\n2\n3\n{first}\n4\n5\n6\n1\n2\n3\nold\n4\n5\n6\n{last}");
    write(stage.repo.join("twice"), blocks("old", ""));
    stage.commit("Add two equal blocks");
    stage.implements(
        "implementer-0",
        "sed -i 4s/old/new/ twice; [ $attempt != 1 ] || { git init -q nested; touch nested/x; }",
    );
    stage.pipeline(&[]).exits(0).says("`nested` is a submodule or a repository");
    let tag = stage.publish();
    stage.correx(&["rm", "r"]).exits(0);
    write(stage.repo.join("twice"), blocks("old", "later\n"));
    for _ in 0..2 {
        stage.commit("Go on");
        stage.correx(&["apply", &tag]).exits(0);
        assert_eq!(read(stage.repo.join("twice")), blocks("new", "later\n"));
    }
}

#[test]
fn a_branch_gets_one_commit_through_the_users_hooks_and_signing() {
    let stage = Stage::with_calc();
    stage.implements("implementer-0", FIX);
    stage.pipeline(&[]).exits(0);
    stage.git(&["config", "core.hooksPath", "my-hooks"]);
    executable(stage.repo.join("my-hooks/commit-msg"), "exit 1");
    stage.correx(&["apply", "--branch", "fix"]).exits(2).says("`git commit` failed");
    executable(stage.repo.join("my-hooks/commit-msg"), "echo Hooked: yes >>$1");
    executable(
        stage.path("bin/gpg"),
        "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo signature",
    );
    stage.git(&["config", "commit.gpgSign", "true"]);
    stage.correx(&["apply", "--branch", "fix"]).exits(0);
    contains(
        &stage.git(&["cat-file", "commit", "fix"]),
        "gpgsig signature\n\nDone\n\nCorrex-Run: r\nHooked: yes",
    );
    assert_eq!(stage.git(&["log", "--format=", "--name-only", "main..fix"]), "src/calc.py\n");
    assert_eq!(
        (read(stage.repo.join("src/calc.py")), stage.git(&["worktree", "list"]).lines().count()),
        (CALC.to_owned(), 1)
    );
    stage.correx(&["apply", "--branch", "fix"]).exits(2).says("exists");
}

#[test]
fn a_sparse_checkout_loses_no_file() {
    let stage = Stage::with_calc();
    stage.git(&["sparse-checkout", "set", "--sparse-index", "src"]);
    stage.implements("implementer-0", &format!("{FIX}; echo more >>tests/test_calc.py"));
    stage.pipeline(&["--test", "test -f agent/store.py"]).exits(0);
    stage.correx(&["apply"]).exits(2).says("--branch");
    stage.correx(&["apply", "--branch", "fix"]).exits(0);
    assert_eq!(
        stage.git(&["diff", "--name-status", "main", "fix"]),
        "M\tsrc/calc.py\nM\ttests/test_calc.py\n"
    );
    assert_eq!(stage.git(&["status", "--short"]), "");
}

/// The stage must have a filter named `lfs`.
fn filtered_files_stay_whole(stage: &Stage) {
    write(stage.repo.join(".gitattributes"), "*.bin filter=lfs -text\n");
    ["kept.bin", "changed.bin"].iter().for_each(|name| write(stage.repo.join(name), "plain\n"));
    stage.commit("Add filtered files");
    stage.implements("implementer-0", "touch kept.bin; echo more >>changed.bin");
    stage.pipeline(&["--test", "grep -q plain kept.bin && grep -q more changed.bin"]).exits(0);
    stage.correx(&["apply", "--branch", "fix"]).exits(0);
    assert_eq!(stage.git(&["diff", "--name-only", "main", "fix"]), "changed.bin\n");
    assert!(!stage.show("fix:changed.bin").contains("plain"));
    stage.correx(&["apply"]).exits(0);
    assert_eq!(read(stage.repo.join("changed.bin")), "plain\nmore\n");
}

#[test]
fn the_users_filters_hold() {
    let stage = Stage::with_calc();
    for way in ["clean", "smudge"] {
        stage.git(&["config", &format!("filter.lfs.{way}"), "tr a-z n-za-m"]);
    }
    filtered_files_stay_whole(&stage);
}

#[test]
#[ignore = "needs git-lfs"]
fn real_lfs_loses_no_file() {
    let stage = Stage::with_calc();
    stage.git(&["lfs", "install"]);
    filtered_files_stay_whole(&stage);
}
