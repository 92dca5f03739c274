//! What a reader is shown must follow from the history.

use crate::support::*;

fn shell(stage: &Stage, lines: &str) {
    finish(&mut stage.command("sh", &["-ec", lines])).exits(0);
}

fn accepted() -> Stage {
    let stage = Stage::new();
    stage.writes("verify", &format!("{PASS}\n## Limits\n\n- RT-OBJ-store was never tested.\n"));
    stage.run(&stage.small_workflow(), &[]).exits(0);
    stage
}

/// Shell lines that edit a file of the set in the current folder, and its pin in the manifest.
fn forge(file: &str, edit: &str) -> String {
    format!(
        "old=$(git hash-object {file}); sed -i '{edit}' {file}; sed -i s/$old/$(git hash-object {file})/ manifest.yaml"
    )
}

#[test]
fn a_rewritten_overview_fails_with_or_without_the_history() {
    for (flags, edit, code) in [
        (&[][..], "s/never tested/tested/", "contradicts-manifest"),
        (&[], "2a Audited by three people.\\n", "contradicts-history"),
        (&["--no-history"], "s/never tested/tested/", "contradicts-manifest"),
    ] {
        let stage = accepted();
        stage.correx(&[&["publish"], flags].concat()).exits(0);
        stage.correx(&["check", "correx/r/v1"]).exits(0);
        let forged = forge("README.md", edit);
        shell(
            &stage,
            &format!(
                "git checkout -q correx/r/v1; {forged}; git commit -qa --amend -m x; git tag -fam x correx/r/v1"
            ),
        );
        stage.correx(&["check", "correx/r/v1"]).exits(1).says(code);
    }
}

#[test]
fn a_run_whose_verdict_was_rewritten_or_purged_fails_and_cannot_be_published() {
    for edit in [
        "sed -i s/none/all/ .correx/verdicts/verify.md",
        "git rm -qr .correx/verdicts",
        "echo Audited >.correx/verdicts/audit.md; git add .",
    ] {
        let stage = accepted();
        shell(
            &stage,
            &format!(
                "cd {}; {edit}; git commit -qa --amend --no-edit; git update-ref refs/correx/r HEAD",
                stage.worktree().display()
            ),
        );
        stage.correx(&["check", "correx/r"]).exits(1).says("is not what the run's events record");
        stage.correx(&["publish"]).exits(2).says("would fail `check`");
    }
}

#[test]
fn an_export_is_held_to_its_overview_and_to_its_tag() {
    let stage = accepted();
    stage.publish();
    stage.correx(&["export", "r", "set"]).exits(0);
    assert!(!stage.correx(&["check", "set"]).exits(0).stdout.contains("no-history"));
    shell(&stage, &format!("cd set; {}", forge("runtime.md", "s/# Runtime/# Forged/")));
    stage.correx(&["check", "set"]).exits(1).says("is not what correx/r/v1 has");
    stage.git(&["tag", "-d", "correx/r/v1"]);
    stage.correx(&["check", "set"]).exits(1).says("is not what correx/r has");
    stage.correx(&["rm", "--force", "r"]).exits(0);
    stage.correx(&["check", "set"]).exits(0).says("nothing proves that a verifier passed");
    edit(stage.repo.join("set/manifest.yaml"), "never tested", "tested");
    stage.correx(&["check", "set"]).exits(1).says("contradicts-manifest");
}

#[test]
fn export_keeps_an_edited_manifest() {
    for edit in ["$a # my note", "s/never tested/tested/"] {
        let stage = accepted();
        stage.correx(&["export", "r", "set"]).exits(0);
        shell(&stage, &format!("sed -i '{edit}' set/manifest.yaml"));
        stage.correx(&["export", "r", "set"]).exits(2).says("edited since: manifest.yaml");
    }
    let stage = accepted();
    stage.correx(&["export", "r", "set"]).exits(0);
    shell(&stage, "sed -i 's/^run: r$/run: mine/' set/manifest.yaml");
    stage.correx(&["export", "r", "set"]).exits(0).says("git show refs/correx-saved/");
}
