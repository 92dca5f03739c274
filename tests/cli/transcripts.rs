//! `transcript` from its files to its outputs.

use serde_json::json;

use crate::support::*;

const TWO: &str = "steps:\n- stage: one\n- stage: two\n- stage: one\n";

fn srt(lines: &[&str]) -> String {
    lines
        .iter()
        .zip(1..)
        .map(|(line, n)| format!("{n}\r\n00:00:0{n},000 --> 00:00:0{n},900\r\n{line}\r\n\r\n"))
        .collect()
}

fn run_builtin(stage: &Stage, more: &[&str]) -> Ran {
    write(
        stage.repo.join("names.yaml"),
        "terms:\n- {name: Grafana, misheard: Graphana}\n- {name: 東京, misheard: [東今日]}\n",
    );
    stage.correx(&[&["run", "transcript", "--glossary", "names.yaml"], more].concat())
}

#[test]
fn the_builtin_worker_mends_names_prints_its_edits_and_says_what_it_skipped() {
    let stage = Stage::new();
    write(stage.repo.join("call.srt"), srt(&["Open <i>Graphana</i>.", "It will work."]));
    run_builtin(&stage, &["call.srt", "-o", "fixed.srt", "--id", "r"])
        .exits(0)
        .says("E1    Open [-Graphana-]{+Grafana+}.")
        .says("skipped for want of a model: homophones, spoken_word, grammar");
    let fixed = srt(&["Open <i>Grafana</i>.", "It will work."]);
    assert_eq!(read(stage.repo.join("fixed.srt")), fixed);
    stage.correx(&["export", &stage.publish(), "../out"]).exits(0);
    assert_eq!(read(stage.path("out/call.srt")), fixed);
    assert_eq!(
        stage.git(&["log", "--format=%s", "correx/r", "--", "files"]),
        "glossary: apply 1 edit\nimport 1 document\n"
    );
    stage.correx(&["demo", "transcript"]).exits(0).says("3 edits applied, 1 suggested");
}

#[test]
fn a_name_that_may_be_someone_elses_is_shown_and_replaced_only_on_request() {
    let stage = Stage::new();
    let heard = "We spoke with Thomas, and then Mark Tesler joined.\n";
    write(stage.repo.join("call.txt"), heard);
    write(stage.repo.join("names.txt"), "Tomasz\nMarc Tessier\n");
    let run = |more: &[&str]| {
        stage.correx(&[&["run", "transcript", "call.txt", "--glossary", "names.txt"], more].concat())
    };
    run(&["--apply"])
        .exits(0)
        .says("suggested [-Thomas-]{+Tomasz+}")
        .says("2 suggested")
        .says("--unsafe-fixes");
    assert_eq!(read(stage.repo.join("call.txt")), heard);
    run(&["--unsafe-fixes", "--dry-run"]).exits(2).says("--dry-run is for a review");
    run(&["--unsafe-fixes", "--exact"]).exits(2).says("cannot be used with");
    run(&["--unsafe-fixes", "--apply"]).exits(0).says("2 edits applied");
    assert_eq!(read(stage.repo.join("call.txt")), "We spoke with Tomasz, and then Marc Tessier joined.\n");
}

#[test]
fn a_listed_mishearing_matches_whichever_apostrophe_the_file_has() {
    let stage = Stage::new();
    let vtt = |names: [&str; 4]| {
        let cue =
            |(second, name)| format!("\n00:0{second}.000 --> 00:0{second}.900\nAsk {name} for {second}.\n");
        format!("WEBVTT\n{}", names.iter().enumerate().map(cue).collect::<String>())
    };
    write(stage.repo.join("call.vtt"), vtt(["o'rear", "o&#39;rear", "o’rear", "o&rsquo;rear"]));
    write(stage.repo.join("names.yaml"), "- {name: Aurier, misheard: o'rear}\n");
    stage.correx(&["run", "transcript", "call.vtt", "--glossary", "names.yaml", "--apply"]).exits(0);
    assert_eq!(read(stage.repo.join("call.vtt")), vtt(["Aurier"; 4]));
}

#[test]
fn any_workers_edit_keeps_the_capital_of_a_sentence() {
    let stage = Stage::new();
    let edits =
        [proposal(1, "Their", "there", 1.0), proposal(1, "Um, ", "", 1.0), proposal(2, "Went", "went", 1.0)];
    stage.proposes("one-0.1", &edits);
    stage.correct("steps:\n- stage: one\n", "Their is one. Um, so we\nWent home.\n", &[]).exits(0);
    assert_eq!(read(stage.repo.join("fixed.txt")), "There is one. So we\nwent home.\n");
}

#[test]
fn outside_a_repository_the_run_goes_to_the_data_folder() {
    let mut stage = Stage::new();
    stage.repo = stage.path("desk");
    for folder in ["a", "b"] {
        write(stage.repo.join(folder).join("call.txt"), "In Graphana.\n");
    }
    run_builtin(&stage, &["a/call.txt", "b/call.txt"]).exits(0).says(".local/share/git-correx/runs.git");
    stage.correx(&["apply", "--except", "E1"]).exits(0);
    assert_eq!(
        ["a", "b"].map(|it| read(stage.repo.join(it).join("call.txt"))),
        ["In Graphana.\n", "In Grafana.\n"]
    );
    write(stage.repo.join("b/call.txt"), "Mine.\n");
    stage.correx(&["apply"]).exits(2).says("has changed since");
    assert_eq!(read(stage.repo.join("a/call.txt")), "In Graphana.\n");
}

#[test]
fn an_encoding_is_kept_or_asked_for() {
    let stage = Stage::new();
    let utf16 = |text: &str| {
        Vec::from_iter(format!("\u{feff}{}", srt(&[text])).encode_utf16().flat_map(u16::to_be_bytes))
    };
    write(stage.repo.join("wide.srt"), utf16("今、東今日へ"));
    run_builtin(&stage, &["wide.srt", "--apply"]).exits(0);
    assert_eq!(std::fs::read(stage.repo.join("wide.srt")).unwrap(), utf16("今、東京へ"));
    write(stage.repo.join("old.txt"), b"Graphana\ncaf\xe9\n");
    run_builtin(&stage, &["old.txt"]).exits(2).says("old.txt: line 2").says("--encoding");
    run_builtin(&stage, &["old.txt", "--encoding", "latin1", "--apply"]).exits(0);
    assert_eq!(std::fs::read(stage.repo.join("old.txt")).unwrap(), b"Grafana\ncaf\xe9\n");
}

#[test]
fn a_slipped_number_or_a_merged_cue_changes_nothing() {
    let stage = Stage::new();
    let transcript = srt(&["one cat", "two dogs"]);
    let merges = [proposal(1, "one cat two dogs", "three pets", 1.0), proposal(2, "two dogs", "", 1.0)];
    stage.proposes(
        "one-0.1",
        &[&[proposal(2, "cat", "Cat", 1.0), proposal(1, "cat", "cat\n\n3", 1.0)], &merges[..]].concat(),
    );
    stage.correct("repairs: 0\nsteps:\n- stage: one\n", &transcript, &[]).exits(0);
    let codes = json!(Vec::from_iter(stage.ledger().iter().map(|row| &row["code"])));
    assert_eq!(codes, json!(["span_not_found", "unfit_text", "span_not_found", "blank_result"]));
    assert_eq!(read(stage.repo.join("fixed.txt")), transcript);
}

#[test]
fn each_stage_reads_the_last_ones_result_and_an_edit_can_be_dropped() {
    let stage = Stage::new();
    stage.proposes("one-0.1", &[proposal(1, "a cat", "one big dog", 1.0)]);
    stage.proposes("two-0.1", &[proposal(1, "dog", "Dog", 1.0), proposal(1, "ran", "runs", 1.0)]);
    stage.proposes("one-1.1", &[proposal(1, "runs", "runs!", 1.0)]);
    stage.correct(TWO, "a cat ran dogged\n", &[]).exits(0);
    assert_eq!(read(stage.repo.join("fixed.txt")), "one big Dog runs! dogged\n");
    stage.correx(&["apply", "--except", "e1"]).exits(0).says("E2 is left out too");
    assert_eq!(read(stage.repo.join("call.txt")), "a cat runs! dogged\n");
    stage.correx(&["apply", "--except", "E9"]).exits(2).says("no applied edit");
}

/// Three sections, each with one edit.
fn long_call(stage: &Stage) -> String {
    for (section, id) in [(1, 1), (2, 51), (3, 101)] {
        stage.proposes(&format!("one-0.{section}"), &[proposal(id, "line", "Line", 1.0)]);
    }
    String::from_iter((1..=150).map(|n| format!("line {n}\n")))
}

#[test]
fn the_order_in_which_sections_finish_does_not_matter() {
    let results = [[1, 2, 3], [1, 3, 2], [2, 1, 3], [2, 3, 1], [3, 1, 2], [3, 2, 1]].map(|order| {
        let stage = Stage::new();
        stage.correct("steps:\n- stage: one\n", &long_call(&stage), &["--worker", "manual"]).exits(3);
        let jobs = stage.correx(&["next", "--json"]).json()["jobs"].clone();
        for section in order {
            let (job, dir) = (text(&jobs[section - 1]["job"]), text(&jobs[section - 1]["dir"]));
            write(format!("{dir}/out/reply.json"), read(stage.path(&format!("script/{job}/reply.json"))));
            stage.correx(&["submit", job]).exits(0);
        }
        (stage.ledger(), read(stage.repo.join("fixed.txt")))
    });
    assert!(results.iter().all(|result| *result == results[0]) && results[0].1.matches("Line").count() == 3);
}

#[test]
fn a_finished_section_is_not_paid_for_again_and_its_commit_is_its_own() {
    let mut stage = Stage::new();
    stage.hook("one-0.3", "[ -e \"$STAGE/killed\" ] || { touch \"$STAGE/killed\"; kill -9 $PPID; sleep 9; }");
    let exec = "command:exec sh \"$STAGE/worker.sh\"";
    assert_eq!(
        stage.correct("steps:\n- stage: one\n", &long_call(&stage), &["--jobs", "1", "--worker", exec]).code,
        None
    );
    stage.move_to_clone();
    stage.correx(&["resume", "--worker", WORKER]).exits(0);
    assert_eq!(stage.launches(), ["one-0.1", "one-0.2", "one-0.3", "one-0.3"]);
    let given: serde_json::Value = serde_json::from_str(&stage.seen("one-0.2.1/in/section.json")).unwrap();
    assert_eq!(
        [&given["before"][1]["id"], &given["segments"][0]["id"], &given["after"][0]["id"]],
        [50, 51, 101]
    );
    let event = stage.show("correx/r^{/one-0.3}:.correx/event.json");
    assert_eq!(event.matches("original_text").count(), 1);
    stage.correx(&["apply"]).exits(2).says("-o PATH");
}

#[test]
fn a_test_command_is_refused_before_any_run_is_opened() {
    let stage = Stage::new();
    write(stage.repo.join("call.srt"), srt(&["Open Graphana."]));
    run_builtin(&stage, &["call.srt", "--test", "false"]).exits(2).says("--test");
    assert_eq!(stage.git(&["for-each-ref", "refs/correx", "refs/correx-kept"]), "");
}

#[test]
fn a_stage_left_to_the_builtin_worker_is_skipped_though_a_check_of_meaning_waits() {
    let stage = Stage::new();
    let call = long_call(&stage);
    stage.correct("meaning: sense\nsteps:\n- stage: one\n", &call, &["--worker", "manual"]).exits(3);
    let next = stage.correx(&["next", "--json"]).json();
    let reply = read(stage.path("script/one-0.1/reply.json"));
    write(format!("{}/out/reply.json", text(&next["jobs"][0]["dir"])), reply);
    stage.correx(&["submit", "one-0.1"]).exits(0);
    assert_eq!(stage.status()["waiting"], json!(["one-0.1-meaning-1", "one-0.2", "one-0.3"]));

    stage.replies("meaning", json!({ "verdicts": [{ "proposal_ref": 1, "approve": true }] }));
    stage
        .correx(&["resume", "--worker", "builtin", "--worker", &format!("sense={WORKER}")])
        .exits(0)
        .says("skipped for want of a model: one");
    assert_eq!(stage.status()["state"], "accepted");
    assert_eq!(read(stage.repo.join("fixed.txt")), call);
}
