//! A model with its settings and its HTTP client, which all of its launches share.

use anyhow::Result;

use super::client::Client;
use super::endpoint::Endpoint;
use crate::util::text::shorten;
use crate::worker::profile::Profile;
use crate::worker::provider::Provider;
use crate::worker::secrets::Secrets;

pub struct Model {
    pub(super) name: String,
    pub(super) profile: Profile,
    pub(super) client: Client,
    pub(super) secrets: Secrets,
}

impl Model {
    pub fn new(provider: &'static Provider, profile: Profile) -> Result<Self> {
        let endpoint = Endpoint::new(provider, &profile)?;
        let secrets = Secrets::new([], endpoint.credentials());
        Ok(Self { name: profile.title(), client: Client::new(endpoint, &profile)?, profile, secrets })
    }

    /// A provider's text, redacted before it is cut, so that no half of a key is left.
    pub(super) fn shown(&self, text: &str, limit: usize) -> String {
        shorten(&self.secrets.redact(text), limit).into_owned()
    }
}
