//! What a document's passages are known by, what a verifier is told of them, and the keys of format 2.

use serde_json::{Value, json};

use crate::fixtures::clone_of;
use crate::support::*;

const EVIDENCE: &str = ".correx/evidence/guide.md.jsonl";
const WORKERS: [&str; 4] = ["--worker", "verify=command:verifier", "--worker", "author=builtin"];

/// Installs a verifier that backs every due passage, and keeps the list that it was sent.
fn install_verifier(stage: &Stage) {
    let script = format!(
        "cp in/passages.json '{}'\n\
         grep -o '\"id\":\"P[0-9]*' in/passages.json | cut -d'\"' -f4 | sort -u | while read -r id; do\n\
         grep -q \"\\[$id\\]\" in/numbered/guide.md && echo \"$id\"' holds: app.py:1 `TIMEOUT = 30`'\n\
         done >out/evidence.md\nprintf '## Blockers\\n\\nnone\\n' >out/report.md",
        stage.path("sent.json").display()
    );
    executable(stage.path("bin/verifier"), &script);
}

/// Verifies the committed `guide.md`, and gives what was due.
fn verify(stage: &Stage) -> Vec<Value> {
    install_verifier(stage);
    stage.correx(&[&["run", "review", "guide.md", "--apply"], &WORKERS[..]].concat()).exits(0);
    stage.commit("Keep the evidence");
    serde_json::from_str(&read(stage.path("sent.json"))).unwrap()
}

fn verified(guide: &str) -> Stage {
    let stage = Stage::new();
    write(stage.repo.join("app.py"), "TIMEOUT = 30\n");
    write(stage.repo.join("guide.md"), guide);
    stage.commit("Add the guide");
    verify(&stage);
    stage
}

fn gate(stage: &Stage) -> Ran {
    stage.correx(&["check", "guide.md", "--require-evidence"])
}

#[test]
fn a_formatter_keeps_the_gate_green_and_a_swap_does_not() {
    let stage = verified("timeout\n---\n\nDefault: *30*\n\nretries\n---\n\nDefault: *3*\n");
    write(stage.repo.join("guide.md"), "## timeout\n\nDefault: _30_\n\n## retries\n\nDefault: _3_\n");
    gate(&stage).exits(0);
    write(stage.repo.join("guide.md"), "## timeout\n\nDefault: _3_\n\n## retries\n\nDefault: _30_\n");
    gate(&stage).exits(1).says("2 unchecked");
}

#[test]
fn a_verifier_is_told_of_a_lead_in_and_of_what_it_introduces() {
    let stage = verified("## Retries\n\nOnly these:\n\n- get\n");
    let first: Value = serde_json::from_str(&read(stage.path("sent.json"))).unwrap();
    assert_eq!(first[0]["introduces"], json!([{"id": "P2", "text": "get"}]));

    edit(stage.repo.join("guide.md"), "- get\n", "- get\n- put\n");
    stage.commit("Retry more");
    let [due] = &verify(&stage)[..] else { panic!("only the new item is due") };
    assert_eq!(due["context"], json!(["heading: Retries", "lead-in: Only these:"]));
    assert_eq!([text(&due["text"]), text(&due["lead_in"])], ["put", "P1"]);
}

#[test]
fn evidence_files_of_format_2_back_what_they_backed() {
    let stage = clone_of("format-2-documents");
    let coverage = &stage.correx(&["check", "docs/tutorial.md", "--json"]).json()["coverage"];
    assert_eq!(["passages", "changed", "unchecked"].map(|count| &coverage[count]), [10, 0, 0]);
    // The label is no passage now. The component and the bare heading were none then.
    gate(&stage).exits(0).says("3 of 3 passages backed");
    edit(stage.repo.join("guide.md"), "It waits.", "It hurries.");
    gate(&stage).exits(1).says("1 unchecked");
}

#[test]
fn the_next_verification_writes_new_keys_and_judges_only_what_was_no_passage() {
    let stage = clone_of("format-2-documents");
    let due = verify(&stage);
    let due: Vec<_> = due.iter().map(|passage| text(&passage["text"]).trim_end()).collect();
    assert_eq!(due, ["<Option name=\"timeout\" default=\"30\" />", "## It never retries"]);
    assert_eq!(read(stage.repo.join(EVIDENCE)).matches("\"starts\"").count(), 5);
    edit(stage.repo.join("guide.md"), "*waits*", "_waits_");
    gate(&stage).exits(0).says("5 of 5 passages backed");
    edit(stage.repo.join("guide.md"), "default=\"30\"", "default=\"90\"");
    gate(&stage).exits(1);
}

#[test]
fn runs_and_publications_of_format_2_keep_their_cut() {
    let stage = clone_of("format-2-documents");
    stage.correx(&["check", "correx/done/v1"]).exits(0).says("4 of 4 passages backed");
    install_verifier(&stage);
    stage.correx(&[&["resume", "waiting"], &WORKERS[..]].concat()).exits(0);
    stage.correx(&["publish", "waiting"]).exits(0);
    stage.correx(&["check", "correx/waiting/v1"]).exits(0).says("4 of 4 passages backed");
}

#[test]
fn an_objection_under_a_key_of_format_2_outranks_a_present_result() {
    let stage = clone_of("format-2-documents");
    let old = read(stage.repo.join(EVIDENCE));
    let mut objection: Value =
        serde_json::from_str(old.lines().find(|line| line.contains("It waits.")).unwrap()).unwrap();
    objection["result"] = json!("false");
    objection["reason"] = json!("it hurries");
    verify(&stage);
    let new = read(stage.repo.join(EVIDENCE));
    for both in [format!("{objection}\n{new}"), format!("{new}{objection}\n")] {
        write(stage.repo.join(EVIDENCE), both);
        gate(&stage).exits(1).says("it hurries");
    }
}
