//! The tool loop: one launch's conversation, from the prompt to a submission.

use serde_json::{Value, json};

use super::session::Session;
use super::tools::{self, Toolbox};
use super::truncation::Gauge;
use super::wire::{Reply, Setup, Stop, Wire};
use super::{Model, Provider};
use crate::text::{count, fold};
use crate::worker::{Failure, Launch};
use crate::workflow::common;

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
    session: Session<'a>,
    gauge: Gauge,
}

impl<'a> Conversation<'a> {
    pub fn new(model: &'a Model, launch: &'a Launch<'a>) -> Self {
        let (endpoint, profile) = (&model.client.endpoint, &model.profile);
        let system = [Some(common("tools")), profile.system_prompt.as_deref()]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join("\n");
        let (wire, mut gauge) = (endpoint.api.wire(), Gauge::default());
        gauge.add(&system);
        let setup = Setup { endpoint, profile, system, tools: tools::definitions() };
        Self { model, launch, wire, setup, items: Vec::new(), session: Session::new(model, launch), gauge }
    }

    pub async fn hold(mut self) -> Result<(), Failure> {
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
                answers.iter().for_each(|answer| self.gauge.add(&answer.text));
                self.append(self.wire.answers(answers));
                if toolbox.is_done() {
                    return Ok(());
                }
                if let Some(rut) = toolbox.rut() {
                    return Err(Failure::lasting(format!(
                        "the model repeats itself: {rut}; {}",
                        toolbox.diagnosis()
                    )));
                }
            } else if stop != Stop::Paused {
                // Work that passes needs no reminder; after the last, the engine's check says what is wrong.
                if toolbox.has_written() && (reminders == REMINDERS || (self.launch.check)().is_empty()) {
                    return Ok(());
                }
                if reminders == REMINDERS {
                    let said = self.model.shown(&fold(&text), 300);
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
        [stable, rest].iter().for_each(|text| self.gauge.add(text));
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
        let properties = self.session.properties().await?;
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
        let reply = self.session.ask(&self.wire.request(&self.setup, &self.items)).await?;
        let tokens = self.session.last;
        if let Some(counted) = tokens.map(|tokens| tokens.input).filter(|_| self.setup.endpoint.is_ollama())
            && let Some(sent) = self.gauge.shortfall(counted)
        {
            return Err(Failure::lasting(format!(
                "Ollama truncated the conversation: it read {counted} tokens of about {sent}; \
                 start it with a larger OLLAMA_CONTEXT_LENGTH, such as 65536"
            )));
        }
        let sizes =
            tokens.map(|it| format!(" after {} tokens of output, on {} of input", it.output, it.input));
        match &reply.stop {
            Stop::Truncated(reason) => Err(Failure::lasting(format!(
                "the reply was cut off ({}){}; raise maxOutputTokens, or the server's context",
                self.model.shown(reason, 100),
                sizes.unwrap_or_default(),
            ))),
            Stop::Refused(reason) => {
                Err(Failure::lasting(format!("the model refused: {}", self.model.shown(reason, 2000))))
            }
            Stop::Complete | Stop::Paused => Ok(reply),
        }
    }
}
