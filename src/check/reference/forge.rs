//! URLs that lead into this repository on GitHub, GitLab and their like.

use anyhow::Result;
use regex::regex;

use crate::git::Repo;

/// Where the repository is on the web.
#[derive(Clone, Default)]
pub struct Forge {
    /// Each as `host/owner/name`, in lower case.
    pub homes: Vec<String>,
}

/// What a URL names between the repository and the path. It is told by its spelling, and not by the branches
/// that a clone happens to have, so that a commit gives the same answer everywhere.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Revision {
    Main,
    /// It is taken for the line that is being checked, if the URL has ever worked on that line.
    Branch,
    /// A commit, or a tag or branch with a version in its name.
    Pinned(String),
}

impl Forge {
    pub fn of(repo: &Repo) -> Result<Self> {
        let urls = repo.config()?.under("remote.").filter(|(key, _)| key.ends_with(".url"));
        let home = |(_, url): (&str, &str)| {
            let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
            let address = rest.rsplit('@').next().unwrap_or(rest).replacen(':', "/", 1);
            address.trim_end_matches('/').trim_end_matches(".git").to_lowercase()
        };
        Ok(Self { homes: urls.map(home).collect() })
    }

    /// The revision of a URL of one of the repository's files, and where the path starts in it.
    pub fn read(&self, url: &str) -> Option<(Revision, usize)> {
        let file_url = regex!(
            r"^https?://(?:raw\.githubusercontent\.com/([^/]+/[^/]+)|(?:www\.)?(.+?)/(?:-/)?(?:blob|tree|raw))/(?:refs/heads/)?([^/]+)/"
        );
        let found = (!self.homes.is_empty()).then(|| file_url.captures(url))??;
        let home =
            found.get(1).map_or_else(|| found[2].to_owned(), |name| format!("github.com/{}", name.as_str()));
        let revision = match &found[3] {
            "main" | "master" | "HEAD" => Revision::Main,
            name if name.contains(|character: char| character.is_ascii_digit()) => {
                Revision::Pinned(name.to_owned())
            }
            _ => Revision::Branch,
        };
        self.homes.contains(&home.to_lowercase()).then_some((revision, found[0].len()))
    }
}
