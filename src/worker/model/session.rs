//! One launch's requests: their retries, their deadline and their cost.

use std::time::{Duration, Instant, SystemTime};

use serde_json::Value;

use super::Model;
use super::fault::{FaultKind, ProviderFault};
use super::truncation::BYTES_PER_TOKEN;
use super::wire::{self, ModelReply, PartialReply, StopReason};
use crate::format::Tokens;
use crate::util::interrupt::sleep_until;
use crate::worker::launch::QUOTED_CHARS;
use crate::worker::provider::Difference;
use crate::worker::{Activity, Failure, FailureKind, Launch};

/// A request to wait longer than this is treated as a rate limit, not as a passing error.
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
const LOADING_PAUSE: Duration = Duration::from_secs(2);
/// A server chooses these texts, so they are cut before the history or the progress display gets them.
const MODEL_NAME_CHARS: usize = 200;
const RETRY_CAUSE_CHARS: usize = 500;
/// The pause doubles from half a second, to at most 8 s after an error, 64 s at a rate limit.
const ERROR_DOUBLINGS: u32 = 4;
const LIMIT_DOUBLINGS: u32 = 7;

pub struct Session<'a> {
    model: &'a Model,
    launch: &'a Launch<'a>,
    /// The time spent on requests, which is all that the deadline counts. The clock behind it
    /// stands still while the machine sleeps.
    busy: Duration,
    /// What the provider counted for the last reply.
    pub last: Option<Tokens>,
    has_replies: bool,
}

/// Counts a reply's tokens however it ends, even by being dropped at a deadline or Ctrl-C.
struct UsageGuard<'a> {
    session: &'a Session<'a>,
    request: &'a Value,
    draft: PartialReply,
}

impl Drop for UsageGuard<'_> {
    fn drop(&mut self) {
        let Self { session, request, draft } = self;
        let mut tokens = draft.tokens.unwrap_or_default();
        // Without a full count from the server, estimate one, so that the run's cap still holds.
        if draft.bytes > 0 && !draft.is_counted() {
            tokens.output = tokens.output.max(draft.bytes / BYTES_PER_TOKEN);
            if tokens.input == 0 {
                tokens.input = request.to_string().len() as u64 / BYTES_PER_TOKEN;
            }
        }
        let tokens = session.model.profile.priced(tokens, draft.cache_writes);
        let name = draft.model.as_deref().map(|name| session.model.shown(name, MODEL_NAME_CHARS));
        session.launch.meter.count(tokens, name);
    }
}

impl<'a> Session<'a> {
    pub fn new(model: &'a Model, launch: &'a Launch<'a>) -> Self {
        Self { model, launch, busy: Duration::ZERO, last: None, has_replies: false }
    }

    pub async fn properties(&mut self) -> Result<Value, Failure> {
        let properties = self.with_retries(async |session| session.model.client.properties().await).await;
        properties.map_err(|fault| self.failure(fault, &Value::Null))
    }

    /// The provider's reply, once one has come to its end.
    pub async fn ask(&mut self, request: &Value) -> Result<ModelReply, Failure> {
        let exchange = async |session: &Session<'_>| {
            let client = &session.model.client;
            let mut guard = UsageGuard { session, request, draft: PartialReply::default() };
            client.stream(request, &mut guard.draft).await?;
            let reply = wire::of(client.endpoint.api).finish(client.endpoint.provider, &mut guard.draft);
            let cause = match reply {
                Some(ModelReply { stop: StopReason::Failed(reason), .. }) => {
                    format!("the reply failed ({reason})")
                }
                Some(reply) => return Ok((reply, guard.draft.tokens)),
                None => "the stream ended before the reply did".to_owned(),
            };
            Err(ProviderFault::new(FaultKind::Transient, cause))
        };
        let (reply, tokens) =
            self.with_retries(exchange).await.map_err(|fault| self.failure(fault, request))?;
        self.launch.meter.count_reply();
        self.last = tokens;
        self.has_replies = true;
        Ok(reply)
    }

    /// Makes a request, and makes it again for as long as that can help.
    async fn with_retries<T>(
        &mut self,
        request: impl AsyncFn(&Session<'_>) -> Result<T, ProviderFault>,
    ) -> Result<T, ProviderFault> {
        let mut retries = 0;
        let first = Instant::now();
        loop {
            let permit = self.launch.meter.permit();
            permit.map_err(|failure| ProviderFault::new(FaultKind::Capped, failure.cause))?;
            let start = Instant::now();
            let left = self.launch.timeout.saturating_sub(self.busy);
            let Ok(result) = tokio::time::timeout(left, request(self)).await else {
                let deadline = humantime::format_duration(self.launch.timeout);
                let message = format!("the job ran past its deadline of {deadline}");
                return Err(ProviderFault::new(FaultKind::Final, message));
            };
            self.busy += start.elapsed();
            let fault = match result {
                Ok(value) => return Ok(value),
                Err(fault) => fault,
            };
            let Some(pause) = self.pause_after(&fault, retries, first.elapsed()) else { return Err(fault) };
            let cause = self.model.shown(&fault.message, RETRY_CAUSE_CHARS);
            (self.launch.tell)(Activity::Retrying { cause, pause });
            sleep_until(SystemTime::now() + pause).await;
            retries += u32::from(fault.class != FaultKind::Loading);
        }
    }

    /// How long to wait before trying again, if at all.
    fn pause_after(&self, fault: &ProviderFault, retries: u32, waited: Duration) -> Option<Duration> {
        let profile = &self.model.profile;
        // Giving up loses the conversation, so one that has been paid for gets twice the tries.
        let may_retry = retries < profile.retries.saturating_mul(if self.has_replies { 2 } else { 1 });
        let pause = match fault.class {
            FaultKind::Loading => return (waited < profile.idle_timeout).then_some(LOADING_PAUSE),
            FaultKind::Transient | FaultKind::Malformed => {
                fault.wait.unwrap_or_else(|| backoff(retries.min(ERROR_DOUBLINGS)))
            }
            // The default six retries add up to more than a minute, so they outlast a per-minute limit.
            FaultKind::RateLimit => {
                fault.wait.unwrap_or_else(|| backoff(retries.saturating_add(2).min(LIMIT_DOUBLINGS)))
            }
            _ => return None,
        };
        if may_retry && pause <= LONGEST_PAUSE {
            return Some(pause);
        }
        let is_limit = fault.class == FaultKind::RateLimit || pause > LONGEST_PAUSE;
        (is_limit && self.launch.waits_for_limits).then(|| pause.max(backoff(retries.min(LIMIT_DOUBLINGS))))
    }

    fn failure(&self, ProviderFault { class, message, wait }: ProviderFault, request: &Value) -> Failure {
        let message = self.model.shown(&message, QUOTED_CHARS);
        match class {
            FaultKind::Transient if wait.is_none_or(|wait| wait <= LONGEST_PAUSE) => {
                Failure::permanent(message)
            }
            FaultKind::Transient | FaultKind::RateLimit => {
                let resets = wait.map(|wait| SystemTime::now() + wait);
                let when = resets
                    .map(|time| format!("; the limit resets at {}", humantime::format_rfc3339_seconds(time)));
                Failure::new(FailureKind::RateLimited { resets }, message + &when.unwrap_or_default())
            }
            FaultKind::NoCredit => Failure::new(FailureKind::OutOfCredit, message),
            FaultKind::Capped => Failure::new(FailureKind::Capped, message),
            FaultKind::OverAllowance => Failure::new(
                FailureKind::Rejected,
                format!(
                    "one request is larger than the account's limit on tokens a minute, so waiting will not help; raise that limit, or lower maxOutputTokens; {message}"
                ),
            ),
            FaultKind::Overflow => {
                let before = self.last.map(|last| format!(", and the one before it {} tokens", last.input));
                let before = before.unwrap_or_default();
                let bytes = request.to_string().len();
                let is_ollama = self.model.client.endpoint.has(Difference::DropsText);
                let help = if is_ollama { "; start Ollama with a larger OLLAMA_CONTEXT_LENGTH" } else { "" };
                Failure::permanent(format!(
                    "the conversation overflows the model's context: this request has {bytes} bytes{before}; {message}{help}"
                ))
            }
            FaultKind::Unauthorised if self.model.client.endpoint.key.is_none() => {
                let name = &self.model.profile.name;
                let help = format!("no key was sent: name its variable with correx.worker.{name}.keyEnv");
                Failure::new(FailureKind::Rejected, format!("{message}; {help}"))
            }
            FaultKind::Final if message.contains("cache_control") || message.contains("prompt_cache_") => {
                let help = format!("set correx.worker.{}.cacheTtl to off", self.model.profile.name);
                Failure::new(FailureKind::Rejected, format!("{message}; {help}"))
            }
            FaultKind::Final
                if message.contains("temperature") && self.model.profile.temperature.is_some() =>
            {
                let help = format!("unset correx.worker.{}.temperature", self.model.profile.name);
                Failure::new(FailureKind::Rejected, format!("{message}; {help}"))
            }
            FaultKind::Unauthorised | FaultKind::Final => Failure::new(FailureKind::Rejected, message),
            FaultKind::Loading | FaultKind::Malformed => Failure::permanent(message),
        }
    }
}

/// Half a second, doubled some times, and shortened at random so that parallel jobs spread out.
fn backoff(doublings: u32) -> Duration {
    Duration::from_millis(500 << doublings).mul_f64(1.0 - fastrand::f64() / 4.0)
}
