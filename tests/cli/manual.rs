//! A person or an agent does the jobs, through `next` and `submit`.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::*;

fn next(stage: &Stage, job: &str) -> PathBuf {
    let next = stage.correx(&["next", "--json"]).exits(0).json();
    assert_eq!(next["jobs"][0]["job"], job);
    text(&next["jobs"][0]["dir"]).into()
}

#[test]
fn a_question_is_answered_by_hand() {
    let stage = Stage::new();
    let request = "How are notes saved,\nand where can it fail?";
    let opened = stage.correx(&["run", "ask", "--id", "r", "-m", request, "--json"]).exits(3).json();
    assert_eq!((&opened["state"], &opened["waiting"]), (&json!("waiting"), &json!(["answer-0"])));

    let folder = next(&stage, "answer-0");
    let ticket: Value = serde_json::from_str(&read(folder.join("job.json"))).unwrap();
    let promised = json!({ "run": "r", "job": "answer-0", "role": "answer", "kind": "report", "round": 0, "attempt": 1,
        "request": request, "blockers": [], "refusals": [] });
    promised.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&ticket[key], value, "{key}"));
    assert_eq!(read(PathBuf::from(text(&ticket["source"])).join("agent/store.py")), STORE);
    contains(&read(folder.join("prompt.md")), request);
    write(folder.join("out/report.md"), "They are saved.\n");
    stage.correx(&["submit", "answer-0"]).exits(1).says("must quote the source");
    write(folder.join("out/report.md"), RUNTIME.replace("RT-", "ANS-"));
    stage.correx(&["submit", "r", "answer-0"]).exits(0).says("waiting for verify-0");

    let folder = next(&stage, "verify-0");
    contains(&read(folder.join("prompt.md")), request);
    write(folder.join("out/report.md"), "```markdown\r\n## BLOCKERS\r\nNone.\r\n```\r\n");
    write(folder.join("out/evidence.md"), "P1-P2 no claim\r\n");
    assert_eq!(stage.correx(&["submit", "verify-0", "--json"]).exits(0).json()["state"], "accepted");
    assert_eq!(stage.correx(&["next", "--json"]).exits(0).json()["jobs"], json!([]));
    contains(&stage.show(&format!("{}:manifest.yaml", stage.publish())), "and where can it fail?");
}

#[test]
fn a_self_check_spends_nothing_and_a_refusal_keeps_the_work() {
    let stage = Stage::new();
    stage.correx(&["run", &stage.small_workflow(), "--id", "r"]).exits(3);
    let folder = next(&stage, "runtime-0");
    write(folder.join("out/report.md"), RUNTIME.replace(":5-5", ":1-2"));
    let tip = stage.git(&["rev-parse", "correx/r"]);

    assert_eq!(
        stage.correx(&["submit", "runtime-0", "--dry-run", "--json"]).exits(1).findings(),
        ["report.md:8:1 wrong-lines"]
    );
    let in_folder = finish(stage.command("git", &["correx", "submit", "--dry-run"]).current_dir(&folder));
    in_folder
        .exits(1)
        .says("--> out/report.md:8:1")
        .says("8 | > --- `agent/store.py:1-2`")
        .says("help: it stands at `agent/store.py:5-5`");
    assert_eq!(stage.git(&["rev-parse", "correx/r"]), tip);

    stage.correx(&["submit", "runtime-0"]).exits(1);
    contains(&read(folder.join("job.json")), "not inside these lines");
    edit(folder.join("out/report.md"), ":1-2", ":5-5");
    assert_eq!(next(&stage, "runtime-0"), folder);
    stage.correx(&["submit", "runtime-0"]).exits(0);
    stage.correx(&["submit", "runtime-0"]).exits(2).says("is not waiting for `runtime-0`");
}

#[test]
fn a_verdict_on_a_version_that_was_edited_since_is_not_taken() {
    let stage = Stage::new();
    stage.run(&stage.small_workflow(), &["--worker", "verify=manual"]).exits(3);
    write(next(&stage, "verify-0").join("out/report.md"), PASS);
    stage.commit_by_hand("runtime.md", &corrected(RUNTIME));

    stage.correx(&["submit", "verify-0"]).exits(2).says("changed by hand");
    stage.correx(&["resume"]).exits(3);
    stage.correx(&["submit", "verify-0"]).exits(2);
    assert_eq!(read(next(&stage, "verify-1").join("in/runtime.md")), corrected(RUNTIME));
}

#[test]
fn the_run_may_be_left_out_only_where_one_can_be_meant() {
    let stage = Stage::new();
    stage.run(&stage.small_workflow(), &[]).exits(0);
    stage.correx(&["run", "analysis"]).exits(3);
    next(&stage, "boundary-0");
    stage.correx(&["run", "analysis"]).exits(3);
    let error = stage.correx(&["next", "--json"]).exits(2).json();
    contains(text(&error["error"]["help"]), "analysis-1, analysis-2, r");

    let inside = finish(stage.command(BINARY, &["status", "--json"]).current_dir(stage.worktree()));
    assert_eq!(inside.exits(0).json()["run"], "r");
    let runs = stage.correx(&["list", "--json"]).exits(0).json();
    let states: Vec<_> = runs["runs"].as_array().unwrap().iter().map(|run| text(&run["state"])).collect();
    assert_eq!(states, ["waiting", "waiting", "accepted"]);
}
