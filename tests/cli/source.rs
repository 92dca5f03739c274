//! Which source a run sees.

use crate::support::*;

/// Lists the checkout that the first job gets into the file `checkout`.
fn list_checkout(stage: &Stage) {
    stage.hook("runtime-0", "(cd \"$(field source)\" && find . -type f ! -perm -200 | sort && find . -type l) >\"$STAGE/checkout\"");
}

#[test]
fn the_run_reads_the_commit_and_warns_of_edits_before_it_launches_anything() {
    let stage = Stage::new();
    write(stage.repo.join("agent/store.py"), "rewritten");
    let stderr = stage.run(&stage.small_workflow(), &[]).exits(0).stderr;
    assert!(
        stderr.find("uncommitted changes to 1 path: agent/store.py").unwrap()
            < stderr.find("started").unwrap()
    );
}

#[test]
fn paths_cut_the_source_and_start_where_the_user_stands() {
    let mut stage = Stage::new();
    std::os::unix::fs::symlink("../README.md", stage.repo.join("agent/link")).unwrap();
    stage.commit("Add a link");
    write(stage.repo.join("README.md"), "edited, but out of scope");
    list_checkout(&stage);
    stage.writes("runtime-0.1", "> A toy agent.\n> --- `README.md`\n");
    stage.repo.push("agent");

    stage.run(&stage.small_workflow(), &["../nothing"]).exits(2).says("`../nothing` is not in the source");
    let ran = stage.run(&stage.small_workflow(), &["."]).exits(0).says("outside the scope, which is agent");
    assert!(!ran.stderr.contains("uncommitted"));
    assert_eq!(read(stage.path("checkout")), "./agent/link\n./agent/store.py\n");
}

#[test]
fn another_repository_is_analysed_by_path_or_by_url() {
    for scheme in ["", "file://"] {
        let mut stage = Stage::new();
        let (source, commit) =
            (format!("{scheme}{}", stage.repo.display()), stage.git(&["rev-parse", "HEAD"]));
        stage.git(&["rm", "--quiet", "agent/store.py"]);
        stage.commit("Remove the store");
        stage.git(&["init", "--quiet", "../analyses"]);
        stage.repo = stage.path("analyses");
        stage.run(&stage.small_workflow(), &[]).exits(2).says("no commit yet");

        let options = ["--source", &source, "--rev", "main~1", "--worker", "verify=manual"];
        stage.run(&stage.small_workflow(), &options).exits(3);
        std::fs::remove_dir_all(stage.path(".cache")).unwrap();
        stage.correx(&["resume", "--worker", WORKER]).exits(0);
        assert_eq!(stage.status()["source"], commit.trim());
        stage.correx(&["check", &stage.publish()]).exits(0).says("1 of 1 quotation verified");
    }
}

#[test]
fn submodules_and_missing_lfs_files_become_limits() {
    let stage = Stage::new();
    let pointer = |hash: &str| {
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 5\n", hash.repeat(64))
    };
    write(stage.repo.join("absent.bin"), pointer("a"));
    write(stage.repo.join("present.txt"), pointer("b"));
    write(stage.repo.join(".git/lfs/objects/bb/bb").join("b".repeat(64)), "large");
    stage.git(&["submodule", "--quiet", "add", stage.repo.to_str().unwrap(), "vendor"]);
    stage.commit("Add what cannot be read");
    stage.writes("runtime-0.1", "> size 5\n> --- `absent.bin`\n");
    stage.writes("runtime-0.2", "> large\n> --- `present.txt`\n");
    stage.run(&stage.small_workflow(), &[]).exits(0).says("is in Git LFS");

    let overview = stage.show(&format!("{}:README.md", stage.publish()));
    contains(
        &overview,
        "**L1**: Submodules were not read, because their files are in other repositories: `vendor`.",
    );
    contains(&overview, "was not downloaded: `absent.bin`.");
}

#[test]
fn a_sha256_repository_without_an_identity_works() {
    let stage = Stage::with_init(&["--object-format=sha256"]);
    write(stage.path(".gitconfig"), "[core]\nautocrlf = true\n");
    stage.run(&stage.small_workflow(), &[]).exits(0);
    stage.publish();
    stage.git(&["fsck", "--strict"]);
    assert_eq!(stage.git(&["-C", stage.worktree().to_str().unwrap(), "status", "--porcelain"]), "");
}

#[test]
fn the_verifier_reads_the_source_even_if_an_author_altered_the_checkout() {
    let stage = Stage::new();
    stage.hook("runtime-0", "file=$(field source)/README.md; rm -f \"$file\"; echo Altered. >\"$file\"");
    stage.hook("verify-0", "cp \"$(field source)/README.md\" \"$STAGE/checkout\"");
    stage.run(&stage.small_workflow(), &[]).exits(0);
    assert_eq!(read(stage.path("checkout")), "A toy agent.\n");
}

#[test]
fn a_lost_blob_is_a_limit_and_a_subfolder_is_no_repository() {
    let stage = Stage::new();
    stage
        .run(&stage.small_workflow(), &["--source", "agent"])
        .exits(2)
        .says("is not the root of a repository");
    let blob = stage.git(&["rev-parse", "HEAD:README.md"]);
    std::fs::remove_file(stage.repo.join(".git/objects").join(&blob[..2]).join(blob[2..].trim())).unwrap();
    stage.run(&stage.small_workflow(), &[]).exits(0).says("the repository lacks their content: `README.md`");
}
