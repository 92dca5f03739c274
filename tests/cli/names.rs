//! `check` on names that have left the code.

use crate::support::*;

const CODE: &str = "def load_settings(path, defaults, strict=True):\n    pass\n\nclass JobQueue:\n    pass\n\nborrowed_helper()\n\
    parser.add_argument(\"--dry-run\")\nos.getenv(\"TOY_HOME\")\n@cloud_app.command(\"sync\")\ndef go(): pass\n";

/// A project whose guide was right when it was committed.
fn project(guide: &str) -> Stage {
    let stage = Stage::new();
    write(stage.repo.join("toy/main.py"), CODE);
    write(stage.repo.join("vendor/other.py"), "def vendored_helper(): pass\n");
    write(stage.repo.join("Makefile"), "lint-all:\n\ttrue\n");
    write(stage.repo.join("README.md"), guide);
    stage.commit("Add the toy");
    stage
}

fn gut(stage: &Stage) {
    write(stage.repo.join("toy/main.py"), "@files_app.command(\"sync\")\ndef go(): pass\n");
    write(stage.repo.join("vendor/other.py"), "\n");
    write(stage.repo.join("Makefile"), "all:\n");
}

fn missing(stage: &Stage, options: &[&str]) -> Vec<String> {
    let json = stage.correx(&[&["check", "--json"], options].concat()).json();
    let findings = json["findings"].as_array().unwrap().iter().filter(|it| it["code"] == "missing-name");
    findings.map(|it| text(&it["text"]).to_owned()).collect()
}

#[test]
fn each_kind_of_name_is_missed_with_the_commit_that_removed_it() {
    let guide = "Call `load_settings()` on a **JobQueue**.\n\n```sh\nTOY_HOME=. toy --dry-run\nmake lint-all\ntoy cloud sync\n```\n";
    for guide in [guide.to_owned(), format!("\u{feff}{}", guide.replace('\n', "\r\n"))] {
        let stage = project(&guide);
        stage.correx(&["check"]).exits(0);
        gut(&stage);
        stage.commit("Start again");
        assert_eq!(
            missing(&stage, &[]),
            ["load_settings", "JobQueue", "TOY_HOME", "dry-run", "lint-all", "sync"]
        );
        let commit = stage.git(&["rev-parse", "HEAD"]);
        stage.correx(&["check", "--notes"]).exits(0).says(&format!("{} (\"Start again\")", &commit[..8]));
    }
}

#[test]
fn names_of_others_and_of_examples_are_left_alone() {
    let stage = project(
        "Use `borrowed_helper`, `vendored_helper` or `never_existed`.\n\n```py\nclass JobQueue: pass\n```\n\n\
         `TOY_HOME` <!-- correx:ignore -->\n",
    );
    gut(&stage);
    stage.commit("Start again");
    write(stage.repo.join("late.md"), "Think of `load_settings`.\n");
    stage.commit("Mention a name that is already gone");
    assert_eq!(missing(&stage, &[]), [""; 0]);
}

#[test]
fn since_reports_only_the_names_that_went_after_it() {
    let stage = project("Call `load_settings` on a `JobQueue`.\n");
    edit(stage.repo.join("toy/main.py"), "JobQueue", "Jobs");
    stage.commit("Shorten");
    assert_eq!(missing(&stage, &["--staged", "--since", "HEAD"]), [""; 0]);
    gut(&stage);
    stage.git(&["add", "."]);
    assert_eq!(missing(&stage, &["--staged", "--since", "HEAD"]), ["load_settings"]);
    assert_eq!(missing(&stage, &["--rev", "HEAD"]), ["JobQueue"]);
}

#[test]
fn what_is_remembered_follows_the_source_and_may_be_damaged() {
    let stage = project("Call `load_settings`.\n");
    gut(&stage);
    stage.commit("Start again");
    assert_eq!(missing(&stage, &[]), ["load_settings"]);
    write(stage.repo.join("toy/back.py"), CODE);
    stage.commit("Bring it back");
    assert_eq!(missing(&stage, &[]), [""; 0]);
    assert_eq!(missing(&stage, &["--rev", "HEAD~"]), ["load_settings"]);
    let files = walkdir::WalkDir::new(stage.path("")).into_iter().flatten();
    let memory = files.map(|it| it.into_path()).find(|it| it.ends_with("names.json")).unwrap();
    finish(stage.command("sed", &["-i", "s/main.py/fake.py/"]).arg(&memory)).exits(0);
    write(stage.repo.join("other.txt"), "a change\n");
    stage.git(&["rm", "-q", "toy/back.py"]);
    stage.commit("Drop it again");
    stage.correx(&["check", "--notes"]).exits(0).says("toy/main.py");
}
