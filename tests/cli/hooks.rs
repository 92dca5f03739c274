//! `setup --hooks`, and the hooks under real commits and pushes.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::references::{documented, rename};
use crate::support::*;

fn try_git(stage: &Stage, arguments: &[&str]) -> Ran {
    finish(&mut stage.command("git", arguments))
}

fn try_commit(stage: &Stage) -> Ran {
    stage.git(&["add", "--all"]);
    try_git(stage, &["commit", "--quiet", "-m", "Change"])
}

fn add_remote(stage: &Stage) {
    stage.git(&["init", "--quiet", "--bare", "../remote.git"]);
    stage.git(&["remote", "add", "origin", "../remote.git"]);
}

#[test]
fn pre_commit_refuses_what_this_commit_breaks_from_either_side() {
    let stage = documented("See `agent/store.py:5`.\n");
    stage.correx(&["setup", "--hooks"]).exits(0);
    stage.git(&["mv", "agent", "core"]);
    try_commit(&stage).exits(1).says("write `core/store.py:5`");
    edit(stage.repo.join("docs/guide.md"), "agent", "core");
    try_commit(&stage).exits(0);
    edit(stage.repo.join("core/store.py"), "class", "# Lines that only shift stop no commit.\nclass");
    try_commit(&stage).exits(0);

    write(stage.repo.join("README.md"), "[The guide](guide.md)\n");
    try_commit(&stage).exits(1).says("error[broken-link]");
    stage.git(&["commit", "--quiet", "--no-verify", "-m", "Break a link"]);
    write(stage.repo.join("README.md"), "# Toy\n\n[The guide](guide.md)\n");
    try_commit(&stage).exits(0);
}

#[test]
fn pre_commit_blames_a_merge_only_for_what_neither_side_had_broken() {
    let stage = Stage::new();
    stage.git(&["switch", "--quiet", "-c", "topic"]);
    write(stage.repo.join("AGENTS.md"), "[Theirs](theirs.md)\n\nSee `agent/store.py`.\n");
    stage.commit("Instruct agents");
    stage.git(&["switch", "--quiet", "main"]);
    write(stage.repo.join("README.md"), "[Ours](ours.md)\n");
    rename(&stage, "agent", "core");
    stage.correx(&["setup", "--hooks"]).exits(0);

    stage.git(&["merge", "--quiet", "--no-commit", "topic"]);
    try_commit(&stage).exits(1).says("write `core/store.py`").says("1 stale reference");
    edit(stage.repo.join("AGENTS.md"), "agent/", "core/");
    try_commit(&stage).exits(0);
    assert_eq!(stage.git(&["rev-parse", "HEAD^2"]), stage.git(&["rev-parse", "topic"]));
}

#[test]
fn pre_push_refuses_a_publication_that_fails_its_check_or_moves() {
    let stage = Stage::new();
    add_remote(&stage);
    stage.run(&stage.small_workflow(), &[]).exits(0);
    let tag = stage.publish();
    stage.git(&["checkout", "--quiet", "--detach", &tag]);
    edit(stage.repo.join("runtime.md"), "always", "never");
    stage.commit("Edit after the verdict");
    stage.git(&["tag", "-a", "-m", "Edited", "correx/r/v2"]);
    stage.git(&["checkout", "--quiet", "main"]);
    stage.correx(&["setup", "--hooks"]).exits(0);

    stage.git(&["push", "--quiet", "origin", "main", &tag]);
    let pushed = stage.git(&["ls-remote", "origin"]);
    try_git(&stage, &["push", "origin", "correx/r/v2"]).exits(1).says("runtime.md");
    try_git(&stage, &["push", "origin", "+correx/r/v2:refs/tags/correx/r/v1"]).exits(1).says("must not move");
    assert_eq!(stage.git(&["ls-remote", "origin"]), pushed);
}

#[test]
fn a_push_from_a_subfolder_runs_the_hooks_of_a_relative_folder() {
    let mut stage = Stage::new();
    add_remote(&stage);
    stage.run(&stage.small_workflow(), &[]).exits(0);
    stage.publish();
    stage.git(&["config", "core.hooksPath", "my-hooks"]);
    executable(stage.repo.join("my-hooks/pre-push"), "echo Not today >&2; exit 1");
    stage.repo.push("agent");
    stage.correx(&["push"]).exits(2).says("Not today");
}

#[test]
fn hooks_go_to_the_configured_folder_and_those_already_there_still_run() {
    let stage = documented("See `agent/store.py`.\n");
    add_remote(&stage);
    stage.git(&["config", "core.hooksPath", stage.path("hooks").to_str().unwrap()]);
    let hooks = [("pre-commit", "echo commit"), ("pre-push", "cut -d ' ' -f 1")].map(|(name, line)| {
        let path = stage.path("hooks").join(name);
        write(&path, format!("#!/bin/sh\n{line} >>\"$STAGE/calls\"\nexit 0\n"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    });
    stage.correx(&["setup", "--hooks"]).exits(0);
    let installed = hooks.each_ref().map(read);
    stage.correx(&["setup", "--hooks"]).exits(0);
    assert_eq!(hooks.each_ref().map(read), installed);
    assert!(!stage.repo.join(".git/hooks/pre-commit").exists());

    rename(&stage, "README.md", "CONTRIBUTING.md");
    stage.git(&["push", "--quiet", "origin", "main"]);
    assert_eq!(read(stage.path("calls")), "commit\nrefs/heads/main\n");
    stage.git(&["mv", "agent", "core"]);
    try_commit(&stage).exits(1).says("write `core/store.py`");
}

#[test]
fn a_hook_in_another_language_is_left_as_it_is_and_nothing_is_installed() {
    let stage = Stage::new();
    let (path, hook) = (stage.repo.join(".git/hooks/pre-push"), "#!/usr/bin/env python3\nprint()\n");
    write(&path, hook);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    stage.correx(&["setup", "--hooks"]).exits(2).says("no hook is installed");
    assert_eq!(read(&path), hook);
    assert!(!stage.repo.join(".git/hooks/pre-commit").exists());
}
