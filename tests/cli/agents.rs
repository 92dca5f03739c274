//! `claude` and `codex`, played by stand-ins that print their documented output.

use serde_json::{Value, json};

use crate::support::*;

/// A stand-in that notes its arguments, reads its input to the end, does the job, and prints `output`.
fn stand_in(stage: &Stage, program: &str, output: &[Value], exit: i32) {
    write(stage.path("output"), output.iter().map(|line| format!("{line}\n")).collect::<String>());
    let script = "#!/bin/sh\nprintf '%s\\n' \"$@\" >\"$STAGE/arguments\"\ncmp - prompt.md || exit 9\nsh \"$STAGE/worker.sh\"\ncat \"$STAGE/output\"";
    write(stage.path("stand-in"), format!("{script}\n{NO_CLAIMS}\nexit {exit}\n"));
    finish(&mut stage.command("chmod", &["+x", "../stand-in"])).exits(0);
    stage.configure(&format!("worker.{program}.program"), "~/stand-in");
}

fn claude_result(fields: Value) -> Value {
    let usage = |output: u32| json!({ "inputTokens": 5, "cacheReadInputTokens": 40, "cacheCreationInputTokens": 5, "outputTokens": output });
    let mut result = json!({ "type": "result", "subtype": "success", "is_error": false, "modelUsage": { "big": usage(9), "small": usage(1) } });
    result.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    result
}

fn assert_ran(stage: &Stage, model: &str, arguments: &[&str]) {
    let job = &stage.status()["jobs"][0];
    assert_eq!(
        (&job["tokens"], text(&job["model"])),
        (&json!({ "input": 100, "cached": 80, "output": 10 }), model)
    );
    let given = read(stage.path("arguments"));
    arguments.iter().for_each(|argument| contains(&given, &format!("{argument}\n")));
    assert!(!given.contains("--add-dir"), "the source is not made writable");
}

#[test]
fn claude_may_write_only_to_out_and_loads_no_settings() {
    let stage = Stage::new();
    stand_in(&stage, "claude", &[claude_result(json!({ "result": "Done." }))], 0);
    stage.run_small("claude:opus", &[]).exits(0);
    let flags = [
        "-p",
        "--permission-mode=dontAsk",
        "--tools=Read,Grep,Glob,Edit,Write",
        "--allowedTools=Edit(./out/**)",
        "/source/commit/**)",
        "--setting-sources=",
        "--strict-mcp-config",
        "--model=opus",
    ];
    assert_ran(&stage, "big", &flags);
}

#[test]
fn claudes_verbose_output_is_read_and_its_denials_are_shown() {
    let stage = Stage::new();
    let denial =
        json!({ "tool_name": "Write", "tool_use_id": "t", "tool_input": { "file_path": "/notes.md" } });
    let result = claude_result(json!({ "permission_denials": [denial] }));
    stand_in(&stage, "claude", &[json!([{ "type": "system" }, result])], 0);
    stage.configure("worker.claude.userSettings", "yes");
    stage.run_small("claude", &[]).exits(0).says("Write /notes.md");
    assert_ran(&stage, "big", &["--setting-sources=user", r#"{"disableAllHooks":true}"#]);
}

#[test]
fn codex_is_confined_to_the_job_and_can_ignore_the_users_settings() {
    let stage = Stage::new();
    let usage = json!({ "input_tokens": 100, "cached_input_tokens": 80, "output_tokens": 10 });
    stand_in(
        &stage,
        "codex",
        &[
            json!({ "type": "error", "message": "Reconnecting" }),
            json!({ "type": "turn.completed", "usage": usage }),
        ],
        0,
    );
    stage.configure("worker.codex.userSettings", "false");
    stage.run_small("codex:mini", &[]).exits(0);
    assert_ran(
        &stage,
        "mini",
        &[
            "exec\n--json",
            "--sandbox\nworkspace-write",
            "writable_roots=[]",
            "exclude_slash_tmp=true",
            "project_doc_max_bytes=0",
            "--ignore-rules",
            "--ignore-user-config",
            "web_search=\"disabled\"",
            "--model=mini\n-",
        ],
    );
}

#[test]
fn an_error_in_the_output_fails_the_launch_whatever_the_exit_code() {
    let turn_failed = |message: &str| json!({ "type": "turn.failed", "error": { "message": message } });
    for (program, output, status, exit, said) in [
        (
            "claude",
            claude_result(json!({ "is_error": true, "api_error_status": 401, "result": "Please log in" })),
            0,
            2,
            "Please log in",
        ),
        (
            "claude",
            claude_result(json!({ "is_error": true, "api_error_status": 429, "result": "resets 3pm" })),
            1,
            4,
            "resets 3pm",
        ),
        (
            "claude",
            claude_result(
                json!({ "subtype": "error_max_turns", "is_error": true, "errors": ["out of turns"] }),
            ),
            1,
            2,
            "out of turns",
        ),
        (
            "claude",
            claude_result(json!({ "is_error": true, "result": "Credit balance is too low" })),
            1,
            4,
            "too low",
        ),
        (
            "claude",
            claude_result(json!({ "is_error": true, "api_error_status": 529, "result": "Overloaded" })),
            1,
            4,
            "Overloaded",
        ),
        ("codex", turn_failed("Selected model is at capacity."), 1, 4, "at capacity"),
        ("codex", turn_failed("To use Codex with your ChatGPT plan, upgrade"), 1, 2, "upgrade"),
        ("claude", json!("hello"), 0, 2, "ended without a result"),
        ("codex", turn_failed("unexpected status 401 Unauthorized"), 0, 2, "401 Unauthorized"),
        ("codex", turn_failed("You've hit your usage limit."), 1, 4, "usage limit"),
    ] {
        let stage = Stage::new();
        stand_in(&stage, program, &[output], status);
        stage.run_small(program, &[]).exits(exit).says(said);
        assert_eq!((stage.jobs("accepted").len(), stage.launches().len()), (0, 1), "{said}");
    }
}

#[test]
fn codex_ignores_the_users_rules_even_when_it_loads_their_settings() {
    let stage = Stage::new();
    stand_in(&stage, "codex", &[json!({ "type": "turn.completed" })], 0);
    stage.run_small("codex", &[]).exits(0);
    let given = read(stage.path("arguments"));
    assert!(given.contains("--ignore-rules\n") && !given.contains("--ignore-user-config"));
}

#[test]
fn claude_is_not_told_that_it_runs_inside_claude() {
    let mut stage = Stage::new();
    stage.env.push(("CLAUDECODE", "1".to_owned()));
    stand_in(&stage, "claude", &[claude_result(json!({}))], 0);
    edit(stage.path("stand-in"), "cmp -", "[ -z \"$CLAUDECODE\" ] || exit 1; cmp -");
    stage.run_small("claude", &[]).exits(0);
}

#[test]
fn claude_is_launched_again_after_a_lost_connection() {
    let stage = Stage::new();
    let lost = json!({ "is_error": true, "terminal_reason": "api_error", "result": "Connection error" });
    stand_in(&stage, "claude", &[claude_result(lost)], 1);
    stage.run_small("claude", &[]).exits(2).says("Connection error");
    assert_eq!(stage.launches().len(), 3);
}

#[test]
fn a_key_that_a_program_writes_into_its_report_is_redacted() {
    let mut stage = Stage::new();
    stage.env.push(("SERVICE_TOKEN", "a-long-and-secret-value".to_owned()));
    stage.env.push(("DATABASE_PASSWORD", "postgres".to_owned()));
    stage.writes("runtime", "It uses postgres, with a-long-and-secret-value.\n");
    stage.run(&stage.small_workflow(), &[]).exits(0);
    assert_eq!(stage.show("correx/r:runtime.md"), "It uses postgres, with [redacted].\n");
}

#[test]
fn an_agent_that_runs_past_its_deadline_is_not_launched_again() {
    let stage = Stage::new();
    stand_in(&stage, "claude", &[], 0);
    stage.hook("runtime-0", "sleep 600");
    stage.run_small("claude", &["--timeout", "200ms"]).exits(2).says("claude ran past its deadline");
    assert_eq!(stage.jobs("failed"), ["runtime-0"]);
}

#[test]
fn nor_is_one_that_reported_a_passing_error_before_its_deadline() {
    let stage = Stage::new();
    stand_in(&stage, "codex", &[json!({ "type": "error", "message": "Reconnecting" })], 0);
    edit(stage.path("stand-in"), "cmp -", "cat \"$STAGE/output\"; sleep 600; cmp -");
    stage.run_small("codex", &["--timeout", "1s"]).exits(2);
    assert_eq!(stage.jobs("failed"), ["runtime-0"]);
}

#[test]
fn waiting_for_an_agents_limit_ends_on_ctrl_c() {
    let stage = Stage::new();
    stand_in(&stage, "codex", &[json!({ "type": "error", "message": "usage limit reached" })], 1);
    stage.run_small("codex", &[]).exits(4);
    let log = std::fs::File::create(stage.path("log")).unwrap();
    let mut resume = stage.command(BINARY, &["resume", "--wait"]).stderr(log).spawn().unwrap();
    eventually(|| read(stage.path("log")).contains("waiting for a rate limit until"));
    finish(&mut stage.command("sh", &["-c", &format!("kill -INT {}", resume.id())])).exits(0);
    assert_eq!(resume.wait().unwrap().code(), Some(130));
}

#[test]
fn the_cost_that_claude_reports_stands_beside_its_tokens() {
    let stage = Stage::new();
    stand_in(&stage, "claude", &[claude_result(json!({ "total_cost_usd": 0.25 }))], 0);
    stage.run_small("claude", &[]).exits(0).says("10 out, $0.25");
    assert_eq!(stage.status()["jobs"][0]["tokens"]["microdollars"], 250_000);
}
