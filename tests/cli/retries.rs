//! Which failures of a provider are tried again, and how the others end.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::support::*;

const AT_ONCE: &str = "retry-after: 0";

fn error(fields: Value) -> Value {
    json!({ "error": fields })
}

/// A run whose first request gets `first`, and how many requests it made.
fn after(format: Format, first: Reply) -> (Stage, Ran, usize) {
    let mut stage = Stage::new();
    let fake = Fake::start(&mut stage, move |request| {
        if request.number == 0 { first.clone() } else { Reply::Calls(request.dutiful()) }
    });
    let ran = stage.run_small(stage.speaking(format), &[]);
    (stage, ran, fake.requests().len())
}

fn is_retried(format: Format, first: Reply, said: &str) {
    let (stage, ran, requests) = after(format, first);
    ran.exits(0).says("retrying runtime-0").says(said);
    assert_eq!((requests, stage.jobs("failed").len()), (7, 0), "{said}");
}

#[test]
fn statuses_that_can_pass_are_retried() {
    for status in [408, 409, 429, 500, 503, 529] {
        is_retried(
            Format::Chat,
            Reply::Http(status, AT_ONCE, error(json!({ "message": "busy", "code": status }))),
            &format!("HTTP {status}: busy"),
        );
    }
    is_retried(
        Format::Chat,
        Reply::Http(402, AT_ONCE, error(json!({ "message": "too much in flight" }))),
        "in flight",
    );
    is_retried(
        Format::Messages,
        Reply::Http(400, "x-should-retry: true\nretry-after-ms: 7", json!("odd")),
        "in 7.0ms",
    );
}

#[test]
fn an_end_that_we_do_not_know_is_a_failed_turn() {
    let malformed = "function_call_filter: MALFORMED_FUNCTION_CALL";
    is_retried(
        Format::Chat,
        Reply::Stream(events(&[json!({ "choices": [{ "finish_reason": malformed }] })])),
        malformed,
    );
    let end = json!({ "type": "message_delta", "delta": { "stop_reason": "schema_enforcement_failed" } });
    is_retried(
        Format::Messages,
        Reply::Stream(events(&[end, json!({ "type": "message_stop" })])),
        "schema_enforcement",
    );
}

#[test]
fn a_call_that_the_provider_finds_malformed_is_tried_again() {
    let body =
        error(json!({ "type": "invalid_request_error", "code": "tool_use_failed", "message": "bad call" }));
    is_retried(Format::Chat, Reply::Http(400, "x-should-retry: false", body.clone()), "bad call");
    is_retried(Format::Chat, Reply::Stream(events(&[body])), "bad call");
}

#[test]
fn a_refusal_names_the_setting_that_mends_it() {
    for (worker, message, help) in [
        (
            "ollama:m",
            "the prompt is longer than the context length currently available",
            "OLLAMA_CONTEXT_LENGTH",
        ),
        (
            "anthropic:m",
            "`temperature` is deprecated for this model",
            "unset correx.worker.anthropic.temperature",
        ),
        ("azure:m", "prompt_cache_key is not supported", "correx.worker.azure.cacheTtl to off"),
    ] {
        let mut stage = Stage::new();
        let _fake =
            Fake::start(&mut stage, move |_| Reply::Http(400, "", error(json!({ "message": message }))));
        stage.configure("worker.anthropic.temperature", "0");
        stage.run_small(worker, &[]).exits(2).says(help);
    }
}

#[test]
fn googles_error_is_unwrapped_and_its_delay_is_kept() {
    let details = json!([{ "@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.007s" }]);
    let reply = Reply::Http(
        429,
        "",
        json!([error(json!({ "code": 429, "message": "Slow down", "details": details }))]),
    );
    after(Format::Chat, reply).1.exits(0).says("HTTP 429: Slow down").says("in 7.0ms");
}

#[test]
fn a_refusal_comes_with_its_explanation() {
    let delta = json!({ "stop_reason": "refusal", "stop_details": { "category": "cyber", "explanation": "Not that." } });
    let stream =
        events(&[json!({ "type": "message_delta", "delta": delta }), json!({ "type": "message_stop" })]);
    after(Format::Messages, Reply::Stream(stream)).1.exits(2).says("cyber: Not that.");
}

#[test]
fn an_error_inside_a_200_is_retried() {
    let upstream = json!({ "code": 502, "message": "upstream is down" });
    let overloaded =
        json!({ "type": "error", "error": { "type": "overloaded_error", "message": "upstream is down" } });
    for (format, reply) in [
        (Format::Chat, Reply::Http(200, "", error(upstream.clone()))),
        (Format::Chat, Reply::Stream(events(&[error(upstream.clone())]))),
        (
            Format::Chat,
            Reply::Stream(events(&[json!({ "choices": [{ "finish_reason": "error", "error": upstream }] })])),
        ),
        (
            Format::Messages,
            Reply::Stream(events(&[json!({ "type": "message_start", "message": {} }), overloaded])),
        ),
        (
            Format::Responses,
            Reply::Stream(events(&[json!({ "type": "error", "code": null, "message": "upstream is down" })])),
        ),
    ] {
        is_retried(format, reply, "upstream is down");
    }
}

#[test]
fn a_stream_that_ends_early_is_discarded_however_whole_its_calls_look() {
    for format in FORMATS {
        let calls = vec![
            call("write", json!({ "path": "out/report.md", "content": "Half.\n" })),
            call("submit", json!({})),
        ];
        is_retried(format, Reply::Dropped(calls), "the stream ended before the reply did");
    }
}

#[test]
fn what_cannot_pass_is_sent_once_and_reaches_the_user_and_the_history() {
    let spent = "Your credit balance is too low to access the Anthropic API.";
    let effort = "Function tools with reasoning_effort are not supported; use /v1/responses";
    for (reply, exit, said) in [
        (Reply::Http(400, AT_ONCE, error(json!({ "message": effort, "code": null }))), 2, effort),
        (Reply::Http(401, "", error(json!({ "message": "bad key", "code": 401 }))), 2, "HTTP 401: bad key"),
        (Reply::Http(500, "x-should-retry: false", json!("no use")), 2, "HTTP 500: no use"),
        (Reply::Http(200, "", error(json!({ "message": "bad model", "code": 400 }))), 2, "bad model"),
        (Reply::Http(429, AT_ONCE, json!("Request too large: limit 30, requested 45")), 2, "tokens a minute"),
        (Reply::Http(400, "", error(json!({ "type": "invalid_request_error", "message": spent }))), 4, spent),
        (
            Reply::Http(
                429,
                "",
                error(json!({ "code": "project_spend_limit_exceeded", "message": "spent" })),
            ),
            4,
            "spent",
        ),
        (
            Reply::Http(429, "", error(json!({ "code": "credit_balance_exhausted", "message": "spent" }))),
            4,
            "spent",
        ),
        (Reply::Http(307, "location: /elsewhere", json!("moved")), 2, "HTTP 307"),
        (
            Reply::Http(429, AT_ONCE, error(json!({ "message": "pay up", "type": "insufficient_quota" }))),
            4,
            "pay up",
        ),
        (
            Reply::Http(
                429,
                AT_ONCE,
                error(
                    json!({ "message": "capped", "details": { "error_code": "enforced_spend_limit_reached" } }),
                ),
            ),
            4,
            "capped",
        ),
        (Reply::Http(402, "", error(json!({ "message": "no credit" }))), 4, "no credit"),
    ] {
        let (stage, ran, requests) = after(Format::Chat, reply);
        ran.exits(exit).says(said);
        assert_eq!(requests, 1, "{said}");
        contains(&stage.show("correx/r:.correx/event.json"), said);
    }
}

#[test]
fn an_overflow_is_reported_with_its_sizes() {
    for body in [
        error(json!({ "code": "context_length_exceeded", "message": "9000 tokens are too many" })),
        error(
            json!({ "type": "invalid_request_error", "message": "prompt is too long: 9000 tokens > 8000 maximum" }),
        ),
        json!({ "object": "error", "message": "This model's maximum context length is 8000. You requested 9000 tokens" }),
        error(
            json!({ "code": 400, "type": "exceed_context_size_error", "message": "request (9000 tokens) exceeds it" }),
        ),
    ] {
        let (_, ran, requests) = after(Format::Chat, Reply::Http(400, "", body));
        ran.exits(2).says("overflows the model's context: this request has").says("9000 tokens");
        assert_eq!(requests, 1);
    }
}

#[test]
fn silence_and_a_closed_port_are_retried_and_named() {
    let mut stage = Stage::new();
    let fake = Fake::start(&mut stage, |_| Reply::Silence);
    stage.configure("worker.openai.retries", "1");
    stage.configure("worker.openai.idleTimeout", "200ms");
    stage.run_small("openai:m", &[]).exits(2).says("sent nothing for 200ms");
    eventually(|| fake.requests().len() == 2);
    stage.configure("worker.openai.idleTimeout", "1m");
    stage.correx(&["resume", "--timeout", "200ms"]).exits(2).says("past its deadline of 200ms");

    // A bound socket that does not listen keeps its port from other tests.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    stage.configure("worker.openai.baseUrl", &format!("http://{}", closed.local_addr().unwrap()));
    stage
        .correx(&["resume", "--timeout", "1m"])
        .exits(2)
        .says("retrying")
        .says("cannot connect to 127.0.0.1");
}

#[test]
fn the_deadline_does_not_count_backoff() {
    let mut stage = Stage::new();
    let limit = Reply::Http(429, "retry-after: 3.5", json!("later"));
    let _fake = Fake::start(&mut stage, move |request| {
        if request.number == 0 { limit.clone() } else { Reply::Calls(request.dutiful()) }
    });
    stage.run_small("openai:m", &["--timeout", "3s"]).exits(0);
}

#[test]
fn a_long_limit_is_exit_4_with_its_reset_time() {
    let (stage, ran, requests) =
        after(Format::Messages, Reply::Http(429, "retry-after: 3600", json!("tomorrow")));
    ran.exits(4).says("the limit resets at 20").says("git correx resume r --wait");
    assert_eq!((requests, text(&stage.status()["state"])), (1, "interrupted"));
}

#[test]
fn waiting_carries_a_batch_through_a_limit() {
    let mut stage = Stage::new();
    let limit = Reply::Http(429, "retry-after: 0.1", json!("slow down"));
    let fake = Fake::start(&mut stage, move |request| {
        if request.number < 4 || request.number == 5 {
            limit.clone()
        } else {
            Reply::Calls(request.dutiful())
        }
    });
    stage.configure("worker.openai.retries", "0");
    for _ in 0..2 {
        let ran = stage.correx(&["run", &stage.small_workflow(), "--worker", "openai:m", "--json"]).exits(4);
        assert!(ran.json()["error"]["resets"].is_string());
    }
    stage.correx(&["resume", "--all"]).exits(4);
    let runs =
        stage.correx(&["resume", "--all", "--wait", "--json"]).exits(0).says("retrying").json()["runs"]
            .clone();
    assert_eq!([&runs[0]["state"], &runs[1]["state"]], ["accepted"; 2]);
    assert_eq!(fake.requests().len(), 5 + 12, "the conversation that met the limit was not begun again");
    stage.correx(&["resume", "--all"]).exits(0).says("no run is unfinished");
}

#[test]
fn with_a_third_of_the_requests_failing_the_run_publishes_and_repeats_no_job() {
    let mut stage = Stage::new();
    stage.script_every_correction();
    let failures = AtomicUsize::new(0);
    let fake = Fake::start(&mut stage, move |request| {
        if request.number % 3 != 0 {
            return Reply::Calls(request.dutiful());
        }
        match failures.fetch_add(1, Ordering::SeqCst) % 3 {
            0 => Reply::Http(429, AT_ONCE, json!("slow down")),
            1 => Reply::Http(500, AT_ONCE, json!("oops")),
            _ => Reply::Dropped(request.dutiful()),
        }
    });
    let workers = ["--worker", "anthropic:m", "--worker", "verify=openai:m"];
    stage.correx(&[&["run", "analysis", "--id", "r"][..], &workers].concat()).exits(0);
    stage.publish();

    let requests = fake.requests();
    for job in stage.jobs("accepted").iter().filter(|job| *job != "memory-0") {
        let answered = requests.iter().filter(|request| request.job() == *job && request.number % 3 != 0);
        assert_eq!(answered.map(Request::turn).collect::<Vec<_>>(), [0, 1, 2], "{job}");
    }
}
