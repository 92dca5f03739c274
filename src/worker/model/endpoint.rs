//! Where a provider is, which format it speaks, and how it is given its key.

use anyhow::{Context, Result};
use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use crate::util::error::advise;
use crate::worker::profile::Profile;
use crate::worker::provider::{Api, Difference, OLLAMA, Provider};

const OLLAMA_PORT: u16 = 11434;

pub struct Endpoint {
    pub provider: &'static Provider,
    pub api: Api,
    /// Whether it is the provider's own service in its own format. Gateways refuse the newer fields of a request.
    pub is_native: bool,
    pub base: Url,
    pub key: Option<String>,
    pub headers: HeaderMap,
    in_headers: Vec<String>,
}

fn variable(name: &str) -> Option<String> {
    Some(std::env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty())
}

impl Endpoint {
    pub fn new(provider: &'static Provider, profile: &Profile) -> Result<Self> {
        let name = &profile.name;
        if profile.model.is_none() && !provider.has(Difference::OneModel) {
            let help = format!("write `{name}:MODEL`, or set correx.worker.{name}.model");
            return Err(advise(format!("the worker `{name}` has no model"), help));
        }
        let given = profile.base_url.clone().or_else(|| variable(provider.url_variable));
        let given = given.as_deref().or(provider.url).ok_or_else(|| {
            let help = format!("export {}, or set correx.worker.{name}.baseUrl", provider.url_variable);
            advise(format!("the worker `{name}` has no base URL"), help)
        })?;
        let base =
            base_url(provider, given).with_context(|| format!("cannot use the base URL of `{name}`"))?;
        // The provider's own service, and not a server that imitates it.
        let is_official = base.scheme() == "https" && base.host_str().is_some_and(|host| provider.owns(host));
        let api = profile.api.unwrap_or(if is_official { provider.api } else { provider.api_elsewhere });
        anyhow::ensure!(
            api != Api::Responses || matches!(profile.cache_ttl.as_deref(), None | Some("off")),
            "correx.worker.{name}.cacheTtl needs the messages or the chat format, unless it is off"
        );

        // A provider's usual key is not sent to another server that git's configuration names.
        let is_elsewhere = profile.base_url.is_some() && !is_official && !provider.has(Difference::OneModel);
        let variables = match &profile.key_env {
            Some(own) => vec![own.as_str()],
            None if is_elsewhere => Vec::new(),
            None => provider.key_variables.to_vec(),
        };
        let key = variables.iter().find_map(|name| Some((*name, variable(name)?)));
        let needs_key = is_official || profile.key_env.is_some();
        if let Some(wanted) = variables.first().filter(|_| needs_key && key.is_none()) {
            let help = format!("export it, or name another variable with correx.worker.{name}.keyEnv");
            return Err(advise(format!("the worker `{name}` needs a key, and {wanted} is not set"), help));
        }
        let mut headers = key_headers(provider, api, key.as_ref())?;
        let mut in_headers = Vec::new();
        for header in &profile.headers {
            let (value, secrets) = header.resolve(variable)?;
            set(&mut headers, &header.name, &value)
                .with_context(|| format!("cannot send the header {}", header.name))?;
            in_headers.extend(secrets);
        }
        let is_native = is_official && api == provider.api;
        Ok(Self { provider, api, is_native, base, key: key.map(|(_, key)| key), headers, in_headers })
    }

    pub fn url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}/{path}", self.base.path().trim_end_matches('/')));
        url
    }

    /// Host and port, which is all that a message shows of a URL that may hold credentials.
    pub fn host(&self) -> String {
        let host = self.base.host_str().unwrap_or_default();
        self.base.port().map_or(host.to_owned(), |port| format!("{host}:{port}"))
    }

    /// The key, and whatever the base URL or a header holds that could be one.
    pub fn credentials(&self) -> impl Iterator<Item = String> {
        let in_query = self.base.query_pairs().map(|(_, value)| value.into_owned());
        let password = self.base.password().map(str::to_owned);
        in_query.chain(password).chain(self.key.clone()).chain(self.in_headers.clone())
    }

    pub fn has(&self, difference: Difference) -> bool {
        // Ollama is often reached as an `openai` server, and its port gives it away.
        let server = if self.base.port() == Some(OLLAMA_PORT) { &OLLAMA } else { self.provider };
        server.has(difference)
    }
}

/// The URL up to and including its version, as each provider's own clients complete it.
fn base_url(provider: &Provider, text: &str) -> Result<Url> {
    let has_scheme = text.contains("://");
    let mut url = Url::parse(&if has_scheme { text.to_owned() } else { format!("http://{text}") })?;
    anyhow::ensure!(["http", "https"].contains(&url.scheme()), "it must start with http:// or https://");
    if provider.name == OLLAMA.name && !text.contains(':') {
        url.set_port(Some(OLLAMA_PORT)).ok();
    }
    let path = url.path().trim_end_matches('/').to_owned();
    if provider.path.starts_with(&path) {
        url.set_path(provider.path);
    } else {
        let lacks_version = provider.has(Difference::AlwaysV1) && !path.ends_with("/v1");
        url.set_path(&if lacks_version { format!("{path}/v1") } else { path });
    }
    Ok(url)
}

fn key_headers(provider: &Provider, api: Api, key: Option<&(&str, String)>) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    if api == Api::Messages {
        headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
    }
    if let Some((variable, key)) = key {
        let (name, value) = if api == Api::Messages && !variable.ends_with("AUTH_TOKEN") {
            ("x-api-key", key.clone())
        } else if provider.has(Difference::ApiKeyHeader) {
            ("api-key", key.clone())
        } else {
            ("authorization", format!("Bearer {key}"))
        };
        set(&mut headers, name, &value)
            .with_context(|| format!("{variable} holds characters that no key has"))?;
    }
    Ok(headers)
}

fn set(headers: &mut HeaderMap, name: &str, value: &str) -> Result<()> {
    let mut value = HeaderValue::try_from(value)?;
    value.set_sensitive(true);
    headers.insert(HeaderName::try_from(name)?, value);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_url_is_completed_as_users_write_it() {
        for (provider, given, expected) in [
            ("ollama", "localhost", "http://localhost:11434/v1"),
            ("llama", "127.0.0.1:8081/v1/", "http://127.0.0.1:8081/v1"),
            ("anthropic", "https://example.invalid/anthropic", "https://example.invalid/anthropic/v1"),
            ("openai", "http://localhost:8000", "http://localhost:8000/v1"),
            ("openai", "https://example.invalid/v1beta/openai/", "https://example.invalid/v1beta/openai"),
            ("azure", "https://own.openai.azure.com/", "https://own.openai.azure.com/openai/v1"),
            ("azure", "https://own.openai.azure.com/openai", "https://own.openai.azure.com/openai/v1"),
        ] {
            assert_eq!(base_url(Provider::named(provider).unwrap(), given).unwrap().as_str(), expected);
        }
    }
}
