//! `run review` and `apply`.

use serde_json::json;

use crate::references::{documented, rename, shift};
use crate::support::*;

const GUIDE: &str = "# Guide\n\nIt has three parts.\n\nSee write_text in `agent/store.py:5`.\n";
const HALF_MENDED: &str = "See write_text in `agent/store.py:7`.\nRun `tools/start.sh`.\n";

fn guide(stage: &Stage) -> String {
    read(stage.repo.join("docs/guide.md"))
}

fn stale(guide: &str) -> Stage {
    let stage = documented(guide);
    shift(&stage);
    stage.commit("Import json");
    stage
}

/// History proves the fix for one reference, and none for the other.
fn half_provable() -> Stage {
    let stage = documented("");
    write(stage.repo.join("tools/start.sh"), "exec python -m agent\n");
    write(stage.repo.join("docs/guide.md"), HALF_MENDED.replace(":7", ":5"));
    stage.commit("Add the guide");
    stage.git(&["rm", "--quiet", "tools/start.sh"]);
    shift(&stage);
    stage.commit("Drop the script");
    stage
}

fn review(stage: &Stage, more: &[&str]) -> Ran {
    stage.correx(&[&["run", "review", "--id", "r"], more].concat())
}

#[test]
fn a_review_changes_no_byte_but_those_of_the_references() {
    let before =
        "\u{feff}write_text, `agent/store.py:5`, café  \r\n\r\n*\t[`recall`](../agent/store.py#L7-L8 'it')";
    let stage = stale(before);
    review(&stage, &["--apply"]).exits(0).says("corrected docs/guide.md");
    assert_eq!(guide(&stage), before.replace(":5", ":7").replace("L7-L8", "L9-L10"));
    assert_eq!(stage.git(&["status", "--porcelain"]), " M docs/guide.md\n");
}

#[test]
fn a_review_applies_what_is_proven_lists_the_rest_and_stops_when_it_makes_no_progress() {
    let stage = half_provable();
    review(&stage, &["--apply"]).exits(1).says("`tools/start.sh` no longer exists").says("1 blocker left");
    assert_eq!(guide(&stage), HALF_MENDED);
    let status = stage.status();
    let jobs: Vec<_> = status["jobs"].as_array().unwrap().iter().map(|job| text(&job["summary"])).collect();
    assert_eq!(jobs, ["raise B1, B2", "correct B1, decline B2", "raise B3"]);
    assert_eq!(status["stopped"]["budget"], "progress");
    stage.correx(&["resume", "r"]).exits(1);
    assert_eq!(stage.status()["jobs"], status["jobs"]);
}

#[test]
fn a_second_review_corrects_nothing_even_if_references_took_each_others_numbers() {
    let (save, recall) = ("def save(notes): write(notes)\n", "def recall(query): return rank(query)\n");
    let stage = documented("");
    let text = |saving, recalling| {
        format!(
            "`save` is at `api.py:{saving}`.\n`recall` is at `api.py:{recalling}`.\n\n\
             - `save`: `api.py:{saving}`\n- `recall`: `api.py:{recalling}`\n\n\
             Both `save` and `recall` are short: `api.py:{saving}`, `api.py:{recalling}`.\n"
        )
    };
    write(stage.repo.join("api.py"), [save, recall].concat());
    write(stage.repo.join("docs/guide.md"), text(1, 2));
    stage.commit("Add the API");
    write(stage.repo.join("api.py"), [recall, save].concat());
    stage.commit("Swap the functions");

    let applied = || stage.correx(&["run", "review", "--apply", "--json"]).exits(0).json()["applied"].clone();
    assert_eq!(applied(), json!(["docs/guide.md"]));
    assert_eq!(applied(), json!([]));
    stage.commit("Mend the guide");
    assert_eq!(applied(), json!([]));
    assert_eq!(guide(&stage), text(2, 1));
}

#[test]
fn apply_merges_with_later_commits_but_never_over_unsaved_edits_or_conflicts() {
    let stage = stale(GUIDE);
    let path = stage.repo.join("docs/guide.md");
    review(&stage, &[]).exits(0).says("git correx apply r");
    assert_eq!(guide(&stage), GUIDE);

    edit(&path, "# Guide", "# Tour");
    stage.correx(&["apply"]).exits(2).says("uncommitted edits to docs/guide.md");
    edit(&path, "See", "Read");
    stage.commit("Reword");
    stage.correx(&["apply"]).exits(2).says("conflict with later changes to docs/guide.md");
    assert_eq!(stage.git(&["status", "--porcelain"]), "");

    edit(&path, "Read", "See");
    stage.commit("Take a word back");
    stage.correx(&["apply"]).exits(0);
    stage.correx(&["apply"]).exits(0).says("nothing to apply");
    assert_eq!(guide(&stage), GUIDE.replace("# Guide", "# Tour").replace(":5", ":7"));
}

#[test]
fn a_stopped_review_is_applied_only_with_partial() {
    let stage = half_provable();
    review(&stage, &[]).exits(1);
    stage.correx(&["apply"]).exits(1).says("--partial");
    assert_eq!(stage.git(&["status", "--porcelain"]), "");
    stage.correx(&["apply", "--partial"]).exits(0);
    assert_eq!(guide(&stage), HALF_MENDED);
}

#[test]
fn what_is_left_can_be_handed_to_another_worker() {
    let stage = half_provable();
    review(&stage, &[]).exits(1);
    stage.answers("author", "See write_text in `agent/store.py:7`.\n", "- corrected: the script is gone\n");
    stage.correx(&["resume", "r", "--worker", &format!("author={WORKER}")]).exits(0);
    let [job] = &stage.launches()[..] else { panic!("{:?}", stage.launches()) };
    assert_eq!(stage.seen(&format!("{job}.1/out/report.md")), HALF_MENDED);
    stage.correx(&["apply"]).exits(0);
    assert_eq!(guide(&stage), "See write_text in `agent/store.py:7`.\n");
}

#[test]
fn a_published_review_exports_its_documents_under_their_own_paths() {
    let stage = stale(GUIDE);
    review(&stage, &["docs"]).exits(0);
    let tag = stage.publish();
    let files = stage.git(&["ls-tree", "-r", "--name-only", &tag]);
    assert_eq!(files, "README.md\nfiles/docs/guide.md\nmanifest.yaml\n");
    stage.correx(&["export", &tag, "../set"]).exits(0);
    assert_eq!(read(stage.path("set/docs/guide.md")), GUIDE.replace(":5", ":7"));
}

#[test]
fn a_review_leaves_exported_sets_alone() {
    let stage = documented(GUIDE);
    stage.run(&stage.small_workflow(), &[]).exits(0);
    stage.correx(&["export", "r", "docs/analysis"]).exits(0);
    stage.commit("Keep the set");
    rename(&stage, "agent", "core");
    let ran = stage.correx(&["run", "review", "--apply", "--json"]).exits(0);
    assert_eq!(ran.json()["applied"], json!(["docs/guide.md"]));
}

/// Adds lines above all of the store's.
fn shift_store(stage: &Stage) {
    let store = stage.repo.join("agent/store.py");
    write(&store, format!("import os\n\n{}", read(&store)));
    stage.commit("Shift the store");
}

#[test]
fn lines_are_those_of_the_branch_that_wrote_them_and_a_bare_number_moves_too() {
    let stage = Stage::new();
    stage.git(&["switch", "--quiet", "-c", "docs"]);
    write(
        stage.repo.join("README.md"),
        "Saved by write_text at `store.py:5`, and read from `notes` at `:8`.\n",
    );
    stage.commit("Describe the store");
    stage.git(&["switch", "--quiet", "main"]);
    shift_store(&stage);
    stage.git(&["merge", "--quiet", "--no-edit", "docs"]);
    stage.correx(&["run", "review", "--apply"]).exits(0);
    assert_eq!(
        read(stage.repo.join("README.md")),
        "Saved by write_text at `store.py:7`, and read from `notes` at `:10`.\n"
    );
}

#[test]
fn corrections_are_not_applied_once_their_code_has_moved_on() {
    let stage = Stage::new();
    write(stage.repo.join("README.md"), "Saved by write_text at `store.py:5`.\n");
    stage.commit("Describe the store");
    shift_store(&stage);
    stage.correx(&["run", "review"]).exits(0);
    shift_store(&stage);
    stage.correx(&["apply"]).exits(2).says("changed since: agent/store.py");
    stage.correx(&["check", "--notes"]).exits(0).says("write `store.py:9`");
}

#[test]
fn a_name_that_cannot_be_spelled_as_a_word_is_shown_but_is_no_fix() {
    let stage = Stage::new();
    write(stage.repo.join("README.md"), "See `agent/store.py`, or [it](agent/store.py).\n");
    stage.commit("Describe the store");
    stage.git(&["mv", "agent/store.py", "agent/my #store.py"]);
    stage.commit("Rename the store");
    stage.correx(&["run", "review", "--apply"]).exits(1).says("now lies at `agent/my #store.py`");
    assert_eq!(
        read(stage.repo.join("README.md")),
        "See `agent/store.py`, or [it](agent/my%20%23store.py).\n"
    );
}

#[test]
fn only_a_change_to_the_file_that_a_correction_points_into_holds_it_back() {
    let stage = Stage::new();
    let data = stage.repo.join("lib/data.py");
    write(&data, STORE);
    write(stage.repo.join("README.md"), "Saved by write_text at `lib/data.py:5`.\n");
    stage.commit("Describe the data");
    write(&data, format!("import os\n\n{STORE}"));
    stage.commit("Shift the data");
    review(&stage, &[]).exits(0);

    write(&data, STORE);
    stage.correx(&["apply"]).exits(2).says("changed since: lib/data.py");
    stage.git(&["checkout", "lib"]);
    // Its name is the end of the other's.
    write(stage.repo.join("a.py"), "untracked\n");
    stage.correx(&["apply"]).exits(0);
    assert_eq!(read(stage.repo.join("README.md")), "Saved by write_text at `lib/data.py:7`.\n");
}

#[test]
fn a_review_from_a_published_one_takes_up_its_documents_as_it_left_them() {
    let stage = half_provable();
    write(
        stage.repo.join("README.md"),
        "[The guide](docs/guide.md). Not in the set: write_text, `agent/store.py:5`.\n",
    );
    stage.commit("Describe the store");
    stage.answers(
        "author",
        "See write_text in `agent/store.py:7`.\nThe script is gone.\n",
        "- corrected: it is gone\n",
    );
    review(&stage, &["docs"]).exits(1);
    stage.correx(&["resume", "r", "--worker", &format!("author={WORKER}")]).exits(0);
    stage.correx(&["publish", "--name", "guide"]).exits(0);
    stage.correx(&["rm", "r"]).exits(0);

    // The set was never applied, so only its version of the guide is rid of the script.
    shift_store(&stage);
    review(&stage, &["--from", "correx/guide/v1"]).exits(0);
    let tag = stage.publish();
    assert_eq!(tag, "correx/guide/v2");
    assert_eq!(stage.git(&["ls-tree", "-r", "--name-only", &tag, "files"]), "files/docs/guide.md\n");
    assert_eq!(
        stage.show(&format!("{tag}:files/docs/guide.md")),
        "See write_text in `agent/store.py:9`.\nThe script is gone.\n"
    );
    contains(&stage.show(&format!("{tag}:manifest.yaml")), stage.git(&["rev-parse", "main"]).trim());
}

#[test]
fn a_review_from_a_published_one_takes_a_named_document_that_the_set_lacks() {
    let stage = stale(GUIDE);
    review(&stage, &[]).exits(0);
    let tag = stage.publish();
    write(stage.repo.join("NEW.md"), "See write_text in `agent/store.py:7`.\n");
    stage.commit("Add a document");
    shift_store(&stage);

    stage.correx(&["run", "review", "NEW.md", "--from", &tag, "--apply"]).exits(0).says("corrected NEW.md");
    assert_eq!(read(stage.repo.join("NEW.md")), "See write_text in `agent/store.py:9`.\n");
    assert_eq!(guide(&stage), GUIDE);
}
