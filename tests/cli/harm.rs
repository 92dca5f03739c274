//! An author's edits never cost a document the words that were right.

use crate::support::*;

const GUIDE: &str = "# Guide\n\n## Notes\n\nIt recalls five notes.\n\nAn ephemeral store saves nothing.\n";
const HOLDS: &str = "holds: agent/store.py:7-8 `self.notes[-3:]`";

/// The guide's first passage is false, and its second is backed.
fn stage() -> Stage {
    let stage = Stage::new();
    write(stage.repo.join("guide.md"), GUIDE);
    stage.commit("Add a guide");
    stage.gives_evidence("verify-0", &format!("P1 false: three\nP2 {HOLDS}\n"));
    stage
}

/// The job of the guide's author in a round.
fn author(round: u32) -> String {
    format!("author-{round}.guide-md-dc0dbe13")
}

fn mended() -> String {
    GUIDE.replace("five", "three")
}

fn apply(stage: &Stage) -> Ran {
    stage.correx(&["verify", "guide.md", "--apply", "--id", "r", "--worker", WORKER])
}

fn guide(stage: &Stage) -> String {
    read(stage.repo.join("guide.md"))
}

/// The author hands in `text`, and stands by it against the same `evidence` in each later verification.
fn insists(stage: &Stage, text: &str, first_evidence: &str, evidence: &str) {
    stage.answers(&author(1), text, "- corrected: done\n");
    stage.gives_evidence("verify-1", first_evidence);
    stage.answers("author", text, "- declined: it stands\n");
    stage.gives_evidence("verify-2", evidence);
}

#[test]
fn a_document_that_was_cut_short_is_refused() {
    let stage = stage();
    stage.answers(
        &format!("{}.1", author(1)),
        "# Guide\n\n## Notes\n\nIt recalls three notes.\n",
        "- corrected: three\n",
    );
    stage.answers("author", &mended(), "- corrected: three\n");
    stage.gives_evidence("verify-1", &format!("P1 {HOLDS}\n"));
    apply(&stage).exits(0);
    contains(&stage.seen(&format!("{}.2/prompt.md", author(1))), "no blocker names, starting at line 7");
    assert_eq!(guide(&stage), mended());
}

#[test]
fn a_document_keeps_its_line_ends_and_its_mark_however_the_author_saves_it() {
    let stage = stage();
    let from_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    write(stage.repo.join("guide.md"), from_windows(GUIDE));
    stage.commit("Save the guide on Windows");
    stage.answers("author", &mended(), "- corrected: three\n");
    stage.gives_evidence("verify-1", &format!("P1 {HOLDS}\n"));
    apply(&stage).exits(0);
    assert_eq!(guide(&stage), from_windows(&mended()));
}

#[test]
fn false_words_do_not_replace_backed_ones_and_the_correction_beside_them_is_written() {
    let stage = stage();
    let harmed = mended().replace("nothing", "everything");
    insists(&stage, &harmed, &format!("P1 {HOLDS}\nP2 false: no\n"), "P2 false: no\n");
    let ran = apply(&stage).exits(1).says("guide.md:7 stays as it is");
    ran.says("guide.md:5: corrected\n  - It recalls five notes.\n  + It recalls three notes.\n\n");
    assert_eq!(guide(&stage), mended());
    stage.correx(&["check", "--require-evidence", "guide.md"]).exits(0);

    stage.correx(&["apply", "r", "--partial", "--branch", "fixed"]).exits(1);
    assert_eq!(stage.git(&["show", "fixed:guide.md"]), mended());
}

#[test]
fn a_backed_passage_cannot_be_made_false_and_then_deleted() {
    let stage = stage();
    stage.answers(&author(1), &mended().replace("nothing", "everything"), "- corrected: done\n");
    stage.gives_evidence("verify-1", &format!("P1 {HOLDS}\nP2 false: no\n"));
    stage.answers(&author(2), "# Guide\n\n## Notes\n\nIt recalls three notes.\n", "- corrected: gone\n");
    apply(&stage).exits(1).says("guide.md:7 stays as it is");
    assert_eq!(guide(&stage), mended());
}

#[test]
fn a_new_passage_that_is_false_is_not_added() {
    let stage = stage();
    insists(
        &stage,
        &(mended() + "\nIt is free.\n"),
        &format!("P1 {HOLDS}\nP3 false: no\n"),
        "P3 false: no\n",
    );
    apply(&stage).exits(1);
    assert_eq!(guide(&stage), mended());
}

#[test]
fn a_heading_that_makes_a_backed_passage_false_is_not_written() {
    let stage = stage();
    let harmed = mended().replace("Notes", "Logs");
    insists(&stage, &harmed, &format!("P1 {HOLDS}\nP2 false: no\n"), "P2 false: no\n");
    apply(&stage).exits(1).says("guide.md:3 stays as it is");
    assert_eq!(guide(&stage), mended());
}

#[test]
fn a_changed_title_is_listed() {
    let stage = stage();
    let retitled = mended().replace("Guide", "Manual");
    stage.answers("author", &retitled, "- corrected: three\n");
    stage.gives_evidence("verify-1", &format!("P1 {HOLDS}\n"));
    apply(&stage).exits(0).says("guide.md:1: corrected\n  - # Guide\n  + # Manual");
    assert_eq!(guide(&stage), retitled);
}
