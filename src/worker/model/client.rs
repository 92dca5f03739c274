//! One request and its streamed reply.

use std::cell::Cell;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use futures_util::{StreamExt, TryStreamExt};
use reqwest::header::CONTENT_TYPE;
use reqwest::{RequestBuilder, Response};
use serde_json::Value;
use sse_stream::SseByteStream;

use super::endpoint::Endpoint;
use super::fault::{FaultKind, ProviderFault};
use super::wire::{self, PartialReply};
use crate::util::files::MAX_BYTES;
use crate::worker::profile::Profile;

/// How much is read of a body that is not a stream of events, such as an error page.
const PLAIN_BYTES: usize = 1 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Client {
    pub endpoint: Endpoint,
    http: reqwest::Client,
    idle_timeout: Duration,
}

impl Client {
    pub fn new(endpoint: Endpoint, profile: &Profile) -> Result<Self> {
        // It fails only if a provider is installed already.
        #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds")]
        rustls::crypto::ring::default_provider().install_default().ok();
        let mut http = reqwest::Client::builder()
            .user_agent(concat!("git-correx/", env!("CARGO_PKG_VERSION")))
            .default_headers(endpoint.headers.clone())
            // A redirect would carry `x-api-key` to another host.
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(profile.idle_timeout);
        if endpoint.base.scheme() == "http" {
            // A machine that talks only to its own server may have no certificates to load.
            http = http.tls_certs_only([]);
        }
        if matches!(endpoint.base.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            http = http.no_proxy();
        }
        let http = http.build().context("cannot set up HTTP")?;
        Ok(Self { http, endpoint, idle_timeout: profile.idle_timeout })
    }

    /// Reads the reply into `draft`, which keeps the usage of one that breaks off.
    pub async fn stream(&self, body: &Value, draft: &mut PartialReply) -> Result<(), ProviderFault> {
        let wire = wire::of(self.endpoint.api);
        let request = self.http.post(self.endpoint.url(wire.path())).header(CONTENT_TYPE, "application/json");
        let response = self.send(request.body(body.to_string())).await?;
        let content_type = response.headers().get(CONTENT_TYPE);
        if !content_type.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream")) {
            let document: Value = serde_json::from_str(&self.text(response).await?).unwrap_or_default();
            let host = self.endpoint.host();
            let message = format!("{host} did not answer with a stream of events; is the base URL right?");
            return Err(error_in(&document)
                .map_or(ProviderFault::new(FaultKind::Final, message), ProviderFault::of_error));
        }

        // The parser holds an event until it ends, so one that never does must be cut off here.
        let unparsed = Cell::new(0);
        let bytes =
            response.bytes_stream().inspect_ok(|chunk| unparsed.set(unparsed.get() + chunk.len() as u64));
        let bounded = bytes.take_while(|_| std::future::ready(unparsed.get() <= MAX_BYTES));
        let mut events = std::pin::pin!(SseByteStream::new(bounded));
        while let Some(event) = events.next().await.filter(|_| draft.bytes <= MAX_BYTES) {
            let data = event.map_err(|error| self.broken(&error))?.data.unwrap_or_default();
            unparsed.set(0);
            if data.trim() == "[DONE]" {
                break;
            }
            if data.trim().is_empty() {
                continue;
            }
            let event: Value = serde_json::from_str(&data).map_err(|error| self.broken(&error))?;
            if let Some(error) = error_in(&event) {
                return Err(ProviderFault::of_error(error));
            }
            if wire.absorb(draft, event).is_break() {
                break;
            }
        }
        if unparsed.get().max(draft.bytes) > MAX_BYTES {
            let message = format!("the reply is larger than the limit of {} MiB", MAX_BYTES >> 20);
            return Err(ProviderFault::new(FaultKind::Final, message));
        }
        Ok(())
    }

    /// What llama.cpp says of its model; null for a server that does not say.
    pub async fn properties(&self) -> Result<Value, ProviderFault> {
        match self.send(self.http.get(self.endpoint.url("../props"))).await {
            Ok(response) => Ok(serde_json::from_str(&self.text(response).await?).unwrap_or_default()),
            Err(ProviderFault { class: FaultKind::Final, .. }) => Ok(Value::Null),
            Err(fault) => Err(fault),
        }
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, ProviderFault> {
        let response = request.send().await.map_err(|error| self.broken(&error.without_url()))?;
        if response.status().is_success() {
            return Ok(response);
        }
        let status = response.status().as_u16();
        let headers = response.headers().clone();
        let body = self.text(response).await.unwrap_or_default();
        Err(ProviderFault::of_response(status, &headers, &body, SystemTime::now()))
    }

    async fn text(&self, mut response: Response) -> Result<String, ProviderFault> {
        let mut bytes = Vec::new();
        while bytes.len() < PLAIN_BYTES
            && let Some(chunk) = response.chunk().await.map_err(|error| self.broken(&error))?
        {
            bytes.extend(chunk);
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn broken(&self, error: &(dyn std::error::Error + 'static)) -> ProviderFault {
        let causes = std::iter::successors(Some(error), |error| error.source());
        let http = causes.clone().find_map(|cause| cause.downcast_ref::<reqwest::Error>());
        let host = self.endpoint.host();
        let root = causes.last().unwrap_or(error);
        if is_about_certificate(root) {
            let message = format!(
                "cannot trust {host}: {root}; SSL_CERT_FILE can name a private authority, whose certificate must not be the server's own"
            );
            return ProviderFault::new(FaultKind::Final, message);
        }
        let message = match http {
            Some(http) if http.is_connect() => format!("cannot connect to {host}: {root}"),
            Some(http) if http.is_timeout() => {
                format!("{host} sent nothing for {}", humantime::format_duration(self.idle_timeout))
            }
            _ => format!("the reply from {host} broke off: {root}"),
        };
        ProviderFault::new(FaultKind::Transient, message)
    }
}

/// The error of rustls arrives inside layers of `io::Error`, which show its words but hide its type.
fn is_about_certificate(error: &dyn std::error::Error) -> bool {
    error.to_string().contains("invalid peer certificate")
}

/// The error in an event or a document, wherever its format puts one.
fn error_in(event: &Value) -> Option<&Value> {
    let event = event.get(0).unwrap_or(event);
    let nested = [&event["error"], &event["choices"][0]["error"], &event["response"]["error"]];
    let is_one = event["type"] == "error" || event["object"] == "error";
    nested.into_iter().find(|error| !error.is_null()).or(is_one.then_some(event))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_certificates_error_is_told_from_other_errors_of_tls() {
        let wrapped = |error: rustls::Error| is_about_certificate(&std::io::Error::other(error));
        assert!(wrapped(rustls::CertificateError::UnknownIssuer.into()));
        assert!(!wrapped(rustls::Error::HandshakeNotComplete));
    }
}
