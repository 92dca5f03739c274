//! The tool loop: one launch's conversation, from the prompt to a submission.

use std::time::{Duration, Instant, SystemTime};

use serde_json::{Value, json};

use super::fault::{Class, Fault};
use super::tools::{self, Toolbox};
use super::wire::{Draft, Reply, Setup, Stop, Wire};
use super::{Model, Provider};
use crate::text::{count, fold, shorten};
use crate::worker::{Activity, Failure, Launch, Outlook, Tokens};
use crate::workflow::common;

/// A provider that asks for a longer wait than this has a limit, not a hiccup.
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
/// How often a model that stops without submitting is reminded.
const REMINDERS: u32 = 2;
const REMINDER: &str = "Nothing is handed in yet, and no one reads your replies. Call `write` to put your work into out/report.md, then call `submit`.";

pub struct Conversation<'a> {
    model: &'a Model,
    launch: &'a Launch<'a>,
    wire: &'static dyn Wire,
    setup: Setup<'a>,
    /// Only ever appended to.
    items: Vec<Value>,
    /// The time spent on requests, which is all that the deadline counts. The clock behind it
    /// stands still while the machine sleeps.
    busy: Duration,
    /// The size of the last request, as the provider counted it.
    last_input: u64,
    /// The words that we have added since.
    new_words: u64,
}

impl<'a> Conversation<'a> {
    pub fn new(model: &'a Model, launch: &'a Launch<'a>) -> Self {
        let (endpoint, profile) = (&model.client.endpoint, &model.profile);
        let system = [Some(common("tools")), profile.system_prompt.as_deref()]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join("\n");
        let (wire, new_words) = (endpoint.api.wire(), words(&system));
        let setup = Setup { endpoint, profile, system, tools: tools::definitions() };
        Self { model, launch, wire, setup, items: Vec::new(), busy: Duration::ZERO, last_input: 0, new_words }
    }

    pub async fn hold(mut self) -> Result<(), Failure> {
        self.launch.meter.permit()?;
        self.require_tool_support().await?;
        let prompt = std::fs::read_to_string(self.launch.folder.join("prompt.md"));
        let prompt = prompt.map_err(|error| Failure::lasting(format!("cannot read the prompt: {error}")))?;
        let (stable, rest) = prompt.split_at_checked(self.launch.stable_bytes).unwrap_or(("", &prompt));
        self.launch.log(&self.model.secrets, || json!({ "request": self.wire.request(&self.setup, &[]) }));
        self.say(stable, rest);

        let (mut toolbox, mut reminders) = (Toolbox::new(self.launch, &self.model.secrets), 0);
        for _ in 0..self.setup.profile.max_turns {
            let Reply { items, text, calls, stop } = self.ask().await?;
            self.append(items);
            if !calls.is_empty() {
                let answers: Vec<_> = calls.iter().map(|call| toolbox.answer(call)).collect();
                self.new_words += answers.iter().map(|answer| words(&answer.text)).sum::<u64>();
                self.append(self.wire.answers(answers));
                if toolbox.is_done() {
                    return Ok(());
                }
            } else if stop != Stop::Paused {
                // Work that passes needs no reminder; after the last, the engine's check says what is wrong.
                if toolbox.has_written() && (reminders == REMINDERS || (self.launch.check)().is_empty()) {
                    return Ok(());
                }
                if reminders == REMINDERS {
                    let said = shorten(&fold(&self.model.secrets.redact(&text)), 300).into_owned();
                    return Err(Failure::lasting(format!(
                        "the model stopped without writing anything; {}; it said: {said}",
                        toolbox.diagnosis()
                    )));
                }
                reminders += 1;
                self.say("", REMINDER);
            }
        }
        let turns = count(self.setup.profile.max_turns as usize, "turn");
        Err(Failure::lasting(format!(
            "the model used its {turns} (maxTurns) and did not finish; {}",
            toolbox.diagnosis()
        )))
    }

    fn say(&mut self, stable: &str, rest: &str) {
        self.new_words += words(stable) + words(rest);
        self.append(vec![self.wire.user(&self.setup, stable, rest)]);
    }

    fn append(&mut self, items: Vec<Value>) {
        items.iter().for_each(|item| self.launch.log(&self.model.secrets, || item.clone()));
        self.items.extend(items);
    }

    /// llama.cpp drops the tools without a word when the model's template has no place for them.
    async fn require_tool_support(&mut self) -> Result<(), Failure> {
        if self.setup.endpoint.provider != Provider::Llama {
            return Ok(());
        }
        let client = &self.model.client;
        let properties = self.persist(async || client.properties().await).await?;
        if properties["chat_template_caps"]["supports_tools"] == false {
            return Err(Failure::lasting(
                "the server's chat template drops tools, so the model could not read or write; \
                 start llama-server with a model whose template supports tools, or with --chat-template-file",
            ));
        }
        Ok(())
    }

    /// The next whole reply. One that was cut short or refused is a failure, whatever it holds.
    async fn ask(&mut self) -> Result<Reply, Failure> {
        let (body, wire, model, meter) =
            (self.wire.request(&self.setup, &self.items), self.wire, self.model, self.launch.meter);
        let exchange = async || {
            let mut draft = Draft::default();
            let streamed = model.client.stream(&body, &mut draft).await;
            // A server that does not count must not lift the cap: a token is about four bytes.
            let estimate =
                || Tokens { input: body.to_string().len() as u64 / 4, cached: 0, output: draft.bytes / 4 };
            let (reported, answered_by) =
                (draft.tokens, draft.model.as_deref().map(|name| model.secrets.redact(&shorten(name, 200))));
            meter.count(
                reported.or_else(|| (draft.bytes > 0).then(estimate)).unwrap_or_default(),
                answered_by,
            );
            streamed?;
            let reply = wire
                .finish(draft)
                .ok_or_else(|| Fault::new(Class::Transient, "the stream ended before the reply did"))?;
            Ok((reply, reported))
        };
        let (reply, tokens) = self.persist(exchange).await?;
        self.require_whole_prompt(tokens.map(|tokens| tokens.input))?;
        let sizes = tokens
            .map(|it| format!(" after {} tokens of output, on {} of input", it.output, it.input))
            .unwrap_or_default();
        match &reply.stop {
            Stop::Truncated(reason) => Err(Failure::lasting(format!(
                "the reply was cut off ({reason}){sizes}; raise maxOutputTokens, or the server's context"
            ))),
            Stop::Refused(reason) => {
                Err(Failure::lasting(format!("the model refused: {}", shorten(reason, 2000))))
            }
            Stop::Complete | Stop::Paused => Ok(reply),
        }
    }

    /// Ollama answers an overlong conversation by dropping its start. But a word is at least
    /// about a token, so a count that falls behind our words gives that away.
    fn require_whole_prompt(&mut self, input: Option<u64>) -> Result<(), Failure> {
        let least = self.last_input.saturating_add(self.new_words * 3 / 4);
        let Some(input) = input else { return Ok(()) };
        (self.last_input, self.new_words) = (input, 0);
        if self.setup.endpoint.is_ollama() && input < least {
            return Err(Failure::lasting(format!(
                "Ollama truncated the conversation: it read {input} tokens of at least {least}; \
                 start it with a larger OLLAMA_CONTEXT_LENGTH, such as 65536"
            )));
        }
        Ok(())
    }

    /// Makes a request, and makes it again for as long as that can help.
    async fn persist<T>(&mut self, request: impl AsyncFn() -> Result<T, Fault>) -> Result<T, Failure> {
        let mut retries = 0;
        loop {
            self.launch.meter.permit()?;
            let start = Instant::now();
            let Ok(result) =
                tokio::time::timeout(self.launch.timeout.saturating_sub(self.busy), request()).await
            else {
                let deadline = humantime::format_duration(self.launch.timeout);
                return Err(Failure::lasting(format!("the job ran past its deadline of {deadline}")));
            };
            self.busy += start.elapsed();
            let fault = match result {
                Ok(value) => return Ok(value),
                Err(fault) => fault,
            };
            let pause = fault.wait.unwrap_or_else(|| backoff(retries));
            let may_pass = matches!(fault.class, Class::Transient | Class::RateLimit);
            if !may_pass || retries == self.setup.profile.retries || pause > LONGEST_PAUSE {
                return Err(self.give_up(fault));
            }
            (self.launch.tell)(Activity::Retrying {
                cause: self.model.secrets.redact(&fault.message),
                pause,
            });
            tokio::time::sleep(pause).await;
            retries += 1;
        }
    }

    fn give_up(&self, Fault { class, message, wait }: Fault) -> Failure {
        match class {
            Class::Transient if wait.is_none_or(|wait| wait <= LONGEST_PAUSE) => {
                // A server that has answered before deserves another launch; one that never did, does not.
                Failure::new(if self.items.len() > 1 { Outlook::Passing } else { Outlook::Lasting }, message)
            }
            Class::Transient | Class::RateLimit => {
                let resets = wait.map(|wait| SystemTime::now() + wait);
                let when = resets
                    .map(|time| format!("; the limit resets at {}", humantime::format_rfc3339_seconds(time)));
                Failure::new(Outlook::RateLimited { resets }, message + &when.unwrap_or_default())
            }
            Class::NoCredit => Failure::new(Outlook::OutOfCredit, message),
            Class::Overflow => {
                let bytes = self.wire.request(&self.setup, &self.items).to_string().len();
                let before = if self.last_input > 0 {
                    format!(", and the one before it {} tokens", self.last_input)
                } else {
                    String::new()
                };
                Failure::lasting(format!(
                    "the conversation overflows the model's context: this request has {bytes} bytes{before}; {message}"
                ))
            }
            Class::Final => Failure::lasting(message),
        }
    }
}

fn words(text: &str) -> u64 {
    text.split_whitespace().count() as u64
}

/// Half a second, doubling up to eight, and shortened at random so that parallel jobs spread out.
fn backoff(retries: u32) -> Duration {
    Duration::from_millis(500 << retries.min(4)).mul_f64(1.0 - fastrand::f64() / 4.0)
}
