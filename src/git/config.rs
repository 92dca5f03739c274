//! The user's configuration, read through git: libgit2 does not see `git -c`.

use std::collections::BTreeMap;
use std::env;

use anyhow::Result;
use git2::Signature;

use super::Repo;

#[derive(Clone, Debug, Default)]
pub struct Config(BTreeMap<String, String>);

impl Config {
    fn parse(listing: &str) -> Self {
        let entries =
            listing.split_terminator('\0').map(|entry| entry.split_once('\n').unwrap_or((entry, "true")));
        Self(entries.map(|(key, value)| (key.to_owned(), value.to_owned())).collect())
    }

    /// The last value of a key, whose section and name are given in lower case.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    pub fn is_on(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| git2::Config::parse_bool(value).unwrap_or(false))
    }

    /// The keys that start with a prefix, without it, and their values.
    pub fn under<'a>(&'a self, prefix: &str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.iter().filter_map(move |(key, value)| Some((key.strip_prefix(prefix)?, value.as_str())))
    }

    /// The configuration that git sees where the user stands, in a repository or not.
    pub fn here() -> Result<Self> {
        Ok(Self::parse(&super::git_here(["config", "--list", "-z"])?))
    }

    pub fn has_promisor(&self) -> bool {
        self.0.keys().any(|key| key.ends_with(".promisor") || key == "extensions.partialclone")
    }
}

impl Repo {
    pub fn config(&self) -> Result<&Config> {
        if let Some(config) = self.config.get() {
            return Ok(config);
        }
        let listing = self.git(["config", "--list", "-z"])?;
        Ok(self.config.get_or_init(|| Config::parse(&String::from_utf8_lossy(&listing))))
    }

    /// The author of our commits, as `Name <address>`.
    pub fn user(&self) -> Result<String> {
        Ok(self.signature("author")?.to_string())
    }

    /// `role` is `author` or `committer`. A missing identity is no reason to stop a run.
    pub(super) fn signature(&self, role: &str) -> Result<Signature<'static>> {
        let config = self.config()?;
        let field = |field: &str, fallback: &str| {
            let configured =
                || config.get(&format!("{role}.{field}")).or(config.get(&format!("user.{field}")));
            let value = env::var(format!("GIT_{role}_{field}").to_uppercase())
                .ok()
                .or(configured().map(str::to_owned));
            value
                .filter(|value| !value.trim().is_empty())
                .unwrap_or(fallback.to_owned())
                .replace(['<', '>', '\n'], "")
        };
        Ok(Signature::now(&field("name", "git correx"), &field("email", "correx@localhost"))?)
    }
}
