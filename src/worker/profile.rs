//! A worker's settings: `correx.worker.NAME.*`, over the defaults of its provider.

use std::collections::{BTreeMap, BTreeSet};
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};

use super::extras::{ExtraHeader, HEADER_PREFIX, parse_body, variables_in};
use super::provider::{Api, Difference, PROVIDERS, Provider};
use crate::format::Tokens;
use crate::git::Config;
use crate::util::error::advise;
use crate::util::files::expand_home;
use crate::util::text::{clean, commas, duration};

const SECTION: &str = "correx.worker.";
const DEFAULT_MAX_TURNS: u32 = 100;
/// With the pauses between them, this many outlast a limit on requests a minute.
const DEFAULT_RETRIES: u32 = 6;

/// A coding agent that is run as a program.
#[derive(Clone, Copy)]
pub enum Program {
    Claude,
    Codex,
}

pub enum WorkerKind {
    Command(String),
    Agent(Program),
    Model(&'static Provider),
}

impl WorkerKind {
    /// The settings that have an effect on it.
    fn keys(&self) -> &'static [&'static str] {
        match self {
            Self::Command(_) => &["command", "maxRequests"],
            Self::Agent(Program::Claude) => &[
                "provider",
                "model",
                "program",
                "effort",
                "maxTurns",
                "maxRequests",
                "prices",
                "userSettings",
            ],
            Self::Agent(Program::Codex) => {
                &["provider", "model", "program", "effort", "maxRequests", "prices", "userSettings"]
            }
            Self::Model(_) => &[
                "provider",
                "model",
                "baseUrl",
                "keyEnv",
                "api",
                "effort",
                "temperature",
                "maxOutputTokens",
                "cacheTtl",
                "systemPrompt",
                "maxTurns",
                "maxRequests",
                "idleTimeout",
                "retries",
                "prices",
                "body",
                "header-NAME",
            ],
        }
    }

    fn has(&self, difference: Difference) -> bool {
        matches!(self, Self::Model(provider) if provider.has(difference))
    }

    fn built_in(name: &str) -> Option<Self> {
        Some(match name {
            "claude" => Self::Agent(Program::Claude),
            "codex" => Self::Agent(Program::Codex),
            _ => Self::Model(Provider::named(name)?),
        })
    }
}

pub struct Profile {
    pub name: String,
    pub kind: WorkerKind,
    pub model: Option<String>,
    pub program: Option<PathBuf>,
    pub base_url: Option<String>,
    pub key_env: Option<String>,
    pub api: Option<Api>,
    pub effort: Option<String>,
    pub temperature: Option<f64>,
    pub max_output_tokens: Option<u32>,
    pub cache_ttl: Option<String>,
    pub system_prompt: Option<String>,
    pub max_turns: u32,
    pub max_requests: Option<usize>,
    pub idle_timeout: Duration,
    pub retries: u32,
    pub headers: Vec<ExtraHeader>,
    /// A patch for the body of each request.
    pub body: Option<serde_json::Value>,
    /// Whether an agent program loads the user's own settings, if that is not left to its default.
    pub user_settings: Option<bool>,
    /// Dollars for a million tokens of input, of cached input, of output, and of input that is written to a cache.
    prices: Option<[f64; 4]>,
}

/// The workers for which git's configuration sets a provider, a command or a model.
pub fn configured_names(config: &Config) -> BTreeSet<String> {
    let keys = config.under(SECTION).filter_map(|(key, _)| key.rsplit_once('.'));
    let defining = keys.filter(|(_, key)| ["provider", "command", "model"].contains(key));
    defining.map(|(name, _)| name.to_owned()).collect()
}

/// The variables that git's configuration names as holding keys, or the values of headers.
pub fn key_variables(config: &Config) -> Vec<String> {
    let settings = config.under(SECTION).filter(|(key, _)| key.ends_with(".keyenv"));
    let is_header = |key: &str| key.rsplit('.').next().is_some_and(|last| last.starts_with(HEADER_PREFIX));
    let headers = config.under(SECTION).filter(|(key, _)| is_header(key));
    let in_headers = headers.flat_map(|(_, template)| variables_in(template));
    settings.map(|(_, name)| name.trim()).chain(in_headers).map(str::to_owned).collect()
}

/// The keys of one worker, in lower case as git lists them.
struct ConfigSection<'a> {
    name: &'a str,
    values: BTreeMap<&'a str, &'a str>,
}

impl ConfigSection<'_> {
    fn read<T>(&self, key: &str, parse: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
        let value = self.values.get(key.to_lowercase().as_str());
        let value = value.map(|value| value.trim()).filter(|value| !value.is_empty());
        value.map(parse).transpose().with_context(|| format!("cannot use {SECTION}{}.{key}", self.name))
    }

    fn value<T: FromStr<Err: Into<anyhow::Error>>>(&self, key: &str) -> Result<Option<T>> {
        self.read(key, |text| text.parse().map_err(Into::into))
    }

    fn refuse_other_keys(&self, keys: &[&str]) -> Result<()> {
        let is_known = |key: &str| {
            let key = if key.starts_with(HEADER_PREFIX) { "header-NAME" } else { key };
            keys.iter().any(|known| known.eq_ignore_ascii_case(key))
        };
        let Some(key) = self.values.keys().find(|key| !is_known(key)) else { return Ok(()) };
        let help = if key.ends_with("key") || key.ends_with("token") {
            "a key does not belong in git's configuration: put it in a variable, and name that with keyEnv"
                .to_owned()
        } else {
            format!("its settings are {}", commas(keys))
        };
        Err(advise(format!("{SECTION}{}.{key} is no setting of this worker", self.name), help))
    }

    fn headers(&self) -> Vec<ExtraHeader> {
        let header = |(key, value): (&&str, &&str)| {
            let name = key.strip_prefix(HEADER_PREFIX)?.to_owned();
            Some(ExtraHeader { name, template: value.trim().to_owned() })
        };
        self.values.iter().filter_map(header).filter(|header| !header.template.is_empty()).collect()
    }

    fn kind(&self) -> Result<WorkerKind> {
        let names = commas(PROVIDERS.iter().map(|provider| provider.name).chain(["claude", "codex"]));
        let provider = |text: &str| {
            WorkerKind::built_in(&text.to_lowercase()).ok_or_else(|| anyhow!("it must be one of {names}"))
        };
        let kind = self.value("command")?.map(WorkerKind::Command).or(self.read("provider", provider)?);
        kind.or(WorkerKind::built_in(&self.name.to_lowercase())).ok_or_else(|| {
            let help = format!(
                "use manual, command:PROGRAM, replay:RUN, one of {names}, or set {SECTION}{}.provider",
                self.name
            );
            advise(format!("`{}` names no worker", self.name), help)
        })
    }
}

impl Profile {
    /// `argument` is what follows the colon of a spec: a model, or for llama.cpp a URL.
    pub fn load(name: &str, argument: Option<&str>, config: &Config) -> Result<Self> {
        let prefix = format!("{SECTION}{name}.");
        let values = config.under(&prefix).filter(|(key, _)| !key.contains('.')).collect();
        let section = ConfigSection { name, values };
        let kind = section.kind()?;
        section.refuse_other_keys(kind.keys())?;
        let argument = argument.map(str::to_owned);
        let silent_minutes = if kind.has(Difference::HoldsBackCalls) { 60 } else { 5 };
        let default_idle_timeout = Duration::from_secs(silent_minutes * 60);
        let (url, model) = if kind.has(Difference::OneModel) { (argument, None) } else { (None, argument) };
        Ok(Self {
            name: name.to_owned(),
            kind,
            model: model.or(section.value("model")?),
            program: section.read("program", |path| Ok(expand_home(path)))?,
            base_url: url.or(section.value("baseUrl")?),
            key_env: section.read("keyEnv", variable_name)?,
            api: section.value("api")?,
            effort: section.read("effort", |text| Ok(text.to_lowercase()))?,
            temperature: section.read("temperature", temperature)?,
            max_output_tokens: section.value("maxOutputTokens")?.map(NonZeroU32::get),
            cache_ttl: section.read("cacheTtl", cache_ttl)?,
            system_prompt: section.read("systemPrompt", read_instruction)?,
            max_turns: section.value("maxTurns")?.map_or(DEFAULT_MAX_TURNS, NonZeroU32::get),
            max_requests: section.value("maxRequests")?.map(NonZeroUsize::get),
            idle_timeout: section.read("idleTimeout", duration)?.unwrap_or(default_idle_timeout),
            retries: section.value("retries")?.unwrap_or(DEFAULT_RETRIES),
            prices: section.read("prices", prices)?,
            headers: section.headers(),
            body: section.read("body", parse_body)?,
            user_settings: section.read("userSettings", Config::boolean)?,
        })
    }

    /// Adds the cost by the user's prices, unless the provider has said what it was. `cache_writes` is the
    /// part of the input that was written to a cache.
    pub fn priced(&self, tokens: Tokens, cache_writes: u64) -> Tokens {
        let plain = tokens.input.saturating_sub(tokens.cached).saturating_sub(cache_writes);
        let counts = [plain, tokens.cached, tokens.output, cache_writes];
        let dollars = |prices: [f64; 4]| {
            counts.iter().zip(prices).map(|(count, price)| *count as f64 * price / 1e6).sum()
        };
        tokens.costing(self.prices.filter(|_| tokens.microdollars == 0).map(dollars))
    }

    /// How the history names the worker.
    pub fn title(&self) -> String {
        self.model.as_ref().map_or(self.name.clone(), |model| format!("{}:{model}", self.name))
    }
}

/// The value is never echoed, because the likeliest mistake is to give the key itself.
fn variable_name(text: &str) -> Result<String> {
    let is_name = text.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    let is_variable = is_name || std::env::var_os(text).is_some();
    anyhow::ensure!(is_variable, "it must be the name of a variable, such as MY_API_KEY, and not a key");
    Ok(text.to_owned())
}

fn prices(text: &str) -> Result<[f64; 4]> {
    let price = |word: &str| word.trim_end_matches(',').trim_start_matches('$').parse().ok();
    let prices: Option<Vec<f64>> = text.split_whitespace().map(price).collect();
    let prices = prices.filter(|prices| prices.iter().all(|price| (0.0..1e6).contains(price)));
    match prices.as_deref() {
        Some(&[input, cached, output]) => Ok([input, cached, output, input]),
        Some(&[input, cached, output, cache_write]) => Ok([input, cached, output, cache_write]),
        _ => anyhow::bail!(
            "it must be the dollars for a million tokens of input, of cached input and of output, as in `3 0.30 15`, and may end with those for writing to a cache"
        ),
    }
}

fn temperature(text: &str) -> Result<f64> {
    text.parse().ok().filter(|value| (0.0..=2.0).contains(value)).context("it must be a number from 0 to 2")
}

fn cache_ttl(text: &str) -> Result<String> {
    let ttl = text.to_lowercase();
    anyhow::ensure!(["5m", "1h", "off"].contains(&ttl.as_str()), "it must be 5m, 1h or off");
    Ok(ttl)
}

fn read_instruction(path: &str) -> Result<String> {
    let path = expand_home(path);
    Ok(clean(&std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_that_holds_back_tool_calls_may_be_silent_for_longer() {
        let minutes =
            |name| Profile::load(name, Some("m"), &Config::default()).unwrap().idle_timeout.as_secs() / 60;
        assert_eq!(["ollama", "openai"].map(minutes), [60, 5]);
    }
}
