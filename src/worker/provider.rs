//! The providers of models, and all that sets them apart, as one table.

use std::str::FromStr;

/// The format of the HTTP requests to a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    Chat,
    Responses,
    Messages,
}

impl FromStr for Api {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        match text.to_lowercase().as_str() {
            "chat" => Ok(Self::Chat),
            "responses" => Ok(Self::Responses),
            "messages" => Ok(Self::Messages),
            _ => anyhow::bail!("it must be chat, responses or messages"),
        }
    }
}

/// A way in which a provider departs from the usual server of chat completions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Difference {
    /// It runs on the user's machine, one request at a time.
    Local,
    /// It has one model, so a spec names its URL instead.
    OneModel,
    /// It ignores tools if the model's template lacks them, and says so only under `/props`.
    DropsTools,
    /// It cuts a conversation that is too long without a word.
    DropsText,
    /// It sends nothing while the model writes a tool call, which may be a whole report.
    HoldsBackCalls,
    /// Its own clients add `/v1` to any base URL.
    AlwaysV1,
    /// The key goes in `api-key`.
    ApiKeyHeader,
    /// It rejects `max_tokens` for `max_completion_tokens`.
    CompletionLimit,
    /// It always sends the usage, and has no `stream_options` to ask for it.
    UnaskedUsage,
    /// It can be held to JSON, but not to a schema.
    NoSchemas,
    /// It passes requests on to others: effort is nested, and a schema must be insisted on.
    Routes,
    /// Its newer models share the start of a prompt between conversations only up to a breakpoint.
    CacheBreakpoints,
}

pub struct Provider {
    pub name: &'static str,
    pub url_variable: &'static str,
    /// The base URL if nothing else names one.
    pub url: Option<&'static str>,
    /// What completes a base URL that has only a host.
    pub path: &'static str,
    /// The hosts of its own service, with their subdomains.
    pub domains: &'static [&'static str],
    pub key_variables: &'static [&'static str],
    /// The format of its own service.
    pub api: Api,
    /// The format of another server that is reached under its name.
    pub api_elsewhere: Api,
    /// The fields of a chat reply that carry its reasoning, and go back with it. Strict servers reject any other.
    pub reasoning: &'static [&'static str],
    pub differences: &'static [Difference],
}

const USUAL: Provider = Provider {
    name: "",
    url_variable: "",
    url: None,
    path: "/v1",
    domains: &[],
    key_variables: &[],
    api: Api::Chat,
    api_elsewhere: Api::Chat,
    reasoning: &["reasoning", "reasoning_content", "reasoning_details", "thinking_blocks", "extra_content"],
    differences: &[],
};

pub const OLLAMA: Provider = Provider {
    name: "ollama",
    url_variable: "OLLAMA_HOST",
    url: Some("http://127.0.0.1:11434"),
    key_variables: &["OLLAMA_API_KEY"],
    differences: &[
        Difference::Local,
        Difference::AlwaysV1,
        Difference::DropsText,
        Difference::HoldsBackCalls,
    ],
    ..USUAL
};

pub const PROVIDERS: &[Provider] = &[
    Provider {
        name: "anthropic",
        url_variable: "ANTHROPIC_BASE_URL",
        url: Some("https://api.anthropic.com"),
        domains: &["api.anthropic.com"],
        key_variables: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
        api: Api::Messages,
        api_elsewhere: Api::Messages,
        differences: &[Difference::AlwaysV1],
        ..USUAL
    },
    Provider {
        name: "openai",
        url_variable: "OPENAI_BASE_URL",
        url: Some("https://api.openai.com"),
        domains: &["api.openai.com"],
        key_variables: &["OPENAI_API_KEY"],
        // OpenAI's newer models take tools only in this format, which most compatible servers lack.
        api: Api::Responses,
        differences: &[Difference::CompletionLimit, Difference::CacheBreakpoints],
        ..USUAL
    },
    Provider {
        name: "azure",
        url_variable: "AZURE_OPENAI_ENDPOINT",
        path: "/openai/v1",
        domains: &["openai.azure.com", "cognitiveservices.azure.com", "services.ai.azure.com"],
        key_variables: &["AZURE_OPENAI_API_KEY"],
        api: Api::Responses,
        api_elsewhere: Api::Responses,
        differences: &[Difference::ApiKeyHeader, Difference::CompletionLimit],
        ..USUAL
    },
    Provider {
        name: "gemini",
        url_variable: "GEMINI_BASE_URL",
        url: Some("https://generativelanguage.googleapis.com"),
        path: "/v1beta/openai",
        domains: &["generativelanguage.googleapis.com"],
        key_variables: &["GEMINI_API_KEY"],
        reasoning: &["extra_content"],
        ..USUAL
    },
    Provider {
        name: "deepseek",
        url_variable: "DEEPSEEK_BASE_URL",
        url: Some("https://api.deepseek.com"),
        domains: &["api.deepseek.com"],
        key_variables: &["DEEPSEEK_API_KEY"],
        reasoning: &["reasoning_content"],
        differences: &[Difference::NoSchemas],
        ..USUAL
    },
    Provider {
        name: "groq",
        url_variable: "GROQ_BASE_URL",
        url: Some("https://api.groq.com"),
        path: "/openai/v1",
        domains: &["api.groq.com"],
        key_variables: &["GROQ_API_KEY"],
        reasoning: &["reasoning"],
        // Only some of its models take a schema.
        differences: &[Difference::CompletionLimit, Difference::UnaskedUsage, Difference::NoSchemas],
        ..USUAL
    },
    Provider {
        name: "mistral",
        url_variable: "MISTRAL_BASE_URL",
        url: Some("https://api.mistral.ai"),
        domains: &["api.mistral.ai"],
        key_variables: &["MISTRAL_API_KEY"],
        reasoning: &[],
        differences: &[Difference::UnaskedUsage],
        ..USUAL
    },
    Provider {
        name: "xai",
        url_variable: "XAI_BASE_URL",
        url: Some("https://api.x.ai"),
        domains: &["api.x.ai"],
        key_variables: &["XAI_API_KEY"],
        reasoning: &["reasoning_content"],
        ..USUAL
    },
    Provider {
        name: "openrouter",
        url_variable: "OPENROUTER_BASE_URL",
        url: Some("https://openrouter.ai/api/v1"),
        domains: &["openrouter.ai"],
        key_variables: &["OPENROUTER_API_KEY"],
        differences: &[Difference::Routes],
        ..USUAL
    },
    OLLAMA,
    Provider {
        name: "llama",
        url_variable: "LLAMA_BASE_URL",
        url: Some("http://127.0.0.1:8080"),
        key_variables: &["LLAMA_API_KEY"],
        differences: &[Difference::Local, Difference::AlwaysV1, Difference::OneModel, Difference::DropsTools],
        ..USUAL
    },
];

impl Provider {
    pub fn named(name: &str) -> Option<&'static Self> {
        PROVIDERS.iter().find(|provider| provider.name == name)
    }

    pub fn has(&self, difference: Difference) -> bool {
        self.differences.contains(&difference)
    }

    pub fn owns(&self, host: &str) -> bool {
        let is_under =
            |domain| host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
        self.domains.iter().copied().any(is_under)
    }
}

/// The workers that need no setting up: each one's spec, and how it was noticed. Nothing is run or sent.
pub fn available() -> Vec<(String, String)> {
    let is_set = |name: &&&str| std::env::var(name).is_ok_and(|value| !value.trim().is_empty());
    let hosted = PROVIDERS.iter().filter(|provider| !provider.has(Difference::Local));
    let keys = hosted.filter_map(|provider| {
        let variable = provider.key_variables.iter().find(is_set)?;
        Some((format!("{}:MODEL", provider.name), format!("{variable} is set")))
    });
    let programs = ["claude", "codex"].into_iter().filter(|program| which::which(program).is_ok());
    keys.chain(programs.map(|program| (program.to_owned(), format!("{program} is installed")))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_provider_owns_its_regional_hosts_and_no_lookalike() {
        let openai = Provider::named("openai").unwrap();
        assert!(openai.owns("api.openai.com") && openai.owns("eu.api.openai.com"));
        assert!(!openai.owns("myapi.openai.com") && !openai.owns("api.openai.com.example.invalid"));
    }
}
