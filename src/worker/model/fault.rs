//! Why a request failed, and whether sending it again could succeed.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::util::text::collapse_whitespace;

/// A provider that is short of capacity needs the long pauses of a rate limit, whatever status it gives.
const OVERLOAD_CODES: [&str; 6] = [
    "overloaded_error",
    "server_is_overloaded",
    "server_overloaded",
    "slow_down",
    "flex_unavailable",
    "policy_capacity_unavailable",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    Transient,
    /// The provider refused what its own model wrote. The request was sound, so another try may do better.
    Malformed,
    RateLimit,
    /// A local server is still loading its model.
    Loading,
    NoCredit,
    /// Our own cap on tokens.
    Capped,
    Unauthorised,
    /// The conversation does not fit the model's context.
    Overflow,
    /// The request alone has more tokens than the account may send in a minute.
    OverAllowance,
    /// Any other error that a retry would repeat.
    Final,
}

/// The failure of one request, which may be retried before it fails the launch.
#[derive(Debug)]
pub struct ProviderFault {
    pub class: FaultKind,
    /// In the provider's own words, where it gave any.
    pub message: String,
    /// How long the provider asks us to wait.
    pub wait: Option<Duration>,
}

impl ProviderFault {
    pub fn new(class: FaultKind, message: impl Into<String>) -> Self {
        Self { class, message: message.into(), wait: None }
    }

    /// A response whose status is not 200.
    pub fn of_response(status: u16, headers: &HeaderMap, body: &str, now: SystemTime) -> Self {
        let document = serde_json::from_str(body).unwrap_or_else(|_| Value::from(body));
        // Google wraps its error in a list.
        let document = document.get(0).unwrap_or(&document);
        let error = document.get("error").filter(|error| !error.is_null()).unwrap_or(document);
        let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
        let wait =
            retry_after(header("retry-after-ms"), header("retry-after"), now).or_else(|| retry_delay(error));
        let class = match (classify(Some(status.into()), error), header("x-should-retry")) {
            // OpenRouter's 402 with a time is about requests in flight, not about the balance.
            (FaultKind::NoCredit, _) if status == 402 && wait.is_some() => FaultKind::RateLimit,
            (FaultKind::Transient, Some("false")) => FaultKind::Final,
            (FaultKind::Final, Some("true")) => FaultKind::Transient,
            (class, _) => class,
        };
        Self { class, message: format!("HTTP {status}: {}", words(error)), wait }
    }

    /// An `error` object inside a response whose status is 200.
    pub fn of_error(error: &Value) -> Self {
        let status = error["code"].as_u64().or_else(|| error["code"].as_str()?.parse().ok());
        Self::new(classify(status, error), format!("an error in the reply: {}", words(error)))
    }
}

fn words(error: &Value) -> String {
    let message =
        error["message"].as_str().or(error.as_str()).map_or_else(|| error.to_string(), str::to_owned);
    // OpenRouter wraps what the provider behind it said.
    let wrapped = error["metadata"]["raw"].as_str().map(|raw| format!(" ({raw})")).unwrap_or_default();
    collapse_whitespace(&(message + &wrapped))
}

/// Structured codes decide. Wording is read only for the faults for which some provider gives no code.
fn classify(status: Option<u64>, error: &Value) -> FaultKind {
    let codes =
        [&error["type"], &error["code"], &error["details"]["error_code"], &error["metadata"]["error_type"]];
    let coded =
        |names: &[&str]| codes.iter().any(|code| code.as_str().is_some_and(|code| names.contains(&code)));
    let worded = |phrases: &[&str]| phrases.iter().any(|phrase| words(error).contains(phrase));
    let code_has =
        |part: &str| codes.iter().any(|code| code.as_str().is_some_and(|code| code.contains(part)));
    if coded(&["insufficient_quota", "billing_error", "credit_balance_exhausted"])
        || coded(&["organization_usage_limit_exceeded", "billing_not_active"])
        || code_has("spend_limit")
        || worded(&["credit balance is too low", "API usage limits", "all available credits"])
    {
        return FaultKind::NoCredit;
    }
    if worded(&["Request too large"]) && (status == Some(429) || worded(&["per min"])) {
        return FaultKind::OverAllowance;
    }
    if coded(&["context_length_exceeded", "exceed_context_size_error"])
        || worded(&[
            "prompt is too long",
            "prompt is longer than the context length",
            "input length exceeds the context length",
            "maximum context length",
            "Request too large",
            "exceeds the maximum number of tokens",
        ])
    {
        return FaultKind::Overflow;
    }
    if coded(&["tool_use_failed", "json_validate_failed"]) {
        return FaultKind::Malformed;
    }
    if coded(&OVERLOAD_CODES) {
        return FaultKind::RateLimit;
    }
    let is_refused = coded(&["invalid_request_error", "invalid_prompt", "not_found_error"])
        || coded(&["authentication_error", "permission_error", "data_residency_mismatch"])
        || code_has("policy");
    match status {
        Some(402) => FaultKind::NoCredit,
        Some(401 | 403) => FaultKind::Unauthorised,
        Some(429 | 529) => FaultKind::RateLimit,
        Some(503) if coded(&["unavailable_error"]) => FaultKind::Loading,
        Some(408 | 409 | 500..) => FaultKind::Transient,
        Some(_) => FaultKind::Final,
        None if coded(&["rate_limit_error", "rate_limit_exceeded"]) => FaultKind::RateLimit,
        None if is_refused => FaultKind::Final,
        None => FaultKind::Transient,
    }
}

/// Google's `RetryInfo`, which is given in seconds, as `39s`.
fn retry_delay(error: &Value) -> Option<Duration> {
    let delay = error["details"].as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str())?;
    retry_after(None, delay.strip_suffix('s'), SystemTime::UNIX_EPOCH)
}

fn retry_after(
    milliseconds: Option<&str>,
    seconds_or_date: Option<&str>,
    now: SystemTime,
) -> Option<Duration> {
    const YEAR: Duration = Duration::from_secs(365 * 24 * 60 * 60);
    let number = |text: Option<&str>, unit: f64| {
        Duration::try_from_secs_f64(text?.trim().parse::<f64>().ok()? * unit).ok()
    };
    let date =
        || Some(httpdate::parse_http_date(seconds_or_date?).ok()?.duration_since(now).unwrap_or_default());
    number(milliseconds, 0.001).or(number(seconds_or_date, 1.0)).or_else(date).map(|wait| wait.min(YEAR))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_read_in_each_of_its_forms() {
        let now = httpdate::parse_http_date("Fri, 02 Jan 2026 10:00:00 GMT").unwrap();
        let wait = |milliseconds, plain| retry_after(milliseconds, plain, now).map(|wait| wait.as_millis());
        assert_eq!(wait(Some("250"), Some("9")), Some(250));
        assert_eq!(wait(None, Some("1.5")), Some(1500));
        assert_eq!(wait(None, Some("Fri, 02 Jan 2026 10:01:00 GMT")), Some(60_000));
        assert_eq!(wait(None, Some("Fri, 02 Jan 2026 09:00:00 GMT")), Some(0));
        assert_eq!(wait(Some("NaN"), Some("-1")), None);
    }

    #[test]
    fn a_code_means_the_same_in_a_response_and_in_a_stream() {
        for (code, status, kind) in [
            ("server_is_overloaded", 503, FaultKind::RateLimit),
            ("slow_down", 503, FaultKind::RateLimit),
            ("policy_capacity_unavailable", 503, FaultKind::RateLimit),
            ("cyber_policy", 400, FaultKind::Final),
            ("organization_usage_limit_exceeded", 429, FaultKind::NoCredit),
            ("data_residency_mismatch", 400, FaultKind::Final),
            ("json_validate_failed", 400, FaultKind::Malformed),
        ] {
            let error = serde_json::json!({ "code": code, "message": "no" });
            assert_eq!([classify(Some(status), &error), classify(None, &error)], [kind; 2], "{code}");
        }
    }

    #[test]
    fn a_rate_limit_that_speaks_of_a_quota_is_still_a_rate_limit() {
        let body = r#"{"error":{"message":"Quota exceeded for this minute; see billing","code":"rate_limit_exceeded"}}"#;
        let fault = ProviderFault::of_response(429, &HeaderMap::new(), body, SystemTime::UNIX_EPOCH);
        assert_eq!(fault.class, FaultKind::RateLimit);
    }
}
