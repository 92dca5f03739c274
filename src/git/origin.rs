//! A source repository other than the current one: a local folder, or a URL fetched into the cache.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::program::{create_bare, git};
use super::repo::Repo;
use crate::util::error::advise;
use crate::util::files::expand_home;
use crate::util::home;

/// Another repository, as `--source` names it.
pub enum Origin {
    Folder(PathBuf),
    Url(String),
}

impl Origin {
    /// Git's own rule: a colon before the first slash makes a URL.
    pub fn parse(argument: &str) -> Self {
        let is_url = argument.split('/').next().is_some_and(|head| head.contains(':'));
        if is_url && !Path::new(argument).exists() {
            Self::Url(argument.to_owned())
        } else {
            Self::Folder(expand_home(argument))
        }
    }

    /// How a run records it: an absolute path, or the URL without its credentials.
    pub fn name(&self) -> String {
        match self {
            Self::Folder(path) => path.canonicalize().as_ref().unwrap_or(path).to_string_lossy().into_owned(),
            Self::Url(url) => without_credentials(url),
        }
    }

    fn location(&self) -> PathBuf {
        match self {
            Self::Folder(path) => path.clone(),
            Self::Url(_) => home::folder("clone", self.name().as_bytes()),
        }
    }

    /// The repository, if it is local or already in the cache.
    pub fn at_hand(&self) -> Option<Repo> {
        let location = self.location();
        if location.exists() { Repo::open(&location).ok() } else { None }
    }

    /// The repository, cloned or brought up to date if it is remote.
    pub fn obtain(&self) -> Result<Repo> {
        let location = self.location();
        let Self::Url(url) = self else { return open_root(&location) };
        // Fetching into an empty repository, unlike cloning, stores no URL and so no credentials.
        let settings = ["-c", "protocol.ext.allow=never", "--git-dir=."];
        let fetch = ["fetch", "--quiet", "--no-write-fetch-head", "--update-head-ok", "--", url];
        let refspecs = ["+HEAD:refs/origin-head", "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"];
        let attempt = || {
            if !location.exists() {
                create_clone(url, &location)?;
            }
            git(&location, settings.into_iter().chain(fetch).chain(refspecs))?;
            git(&location, ["--git-dir=.", "update-ref", "--no-deref", "HEAD", "refs/origin-head"])
        };
        let hide = |error: anyhow::Error| anyhow::anyhow!(format!("{error:#}").replace(url, &self.name()));
        attempt().map_err(hide).with_context(|| format!("cannot fetch {}", self.name()))?;
        Repo::open(&location)
    }
}

fn create_clone(url: &str, location: &Path) -> Result<()> {
    let parent = location.parent().context("the cache has no parent")?;
    std::fs::create_dir_all(parent)?;
    let head = git(parent, ["-c", "protocol.ext.allow=never", "ls-remote", "--", url, "HEAD"])?;
    let is_sha256 = head.iter().position(|&byte| byte == b'\t') == Some(64);
    create_bare(location, is_sha256)
}

/// Opens a repository by its root. A folder inside one is refused, because the source would silently become
/// the whole repository.
fn open_root(folder: &Path) -> Result<Repo> {
    let repo = Repo::open(folder)?;
    let folder = folder.canonicalize()?;
    let root = repo.work_dir().unwrap_or(repo.inner.path()).canonicalize()?;
    if folder != root && folder != repo.inner.path().canonicalize()? && !folder.ends_with(".git") {
        let help = format!("give `--source {}`, and name the folder as a path to analyse", root.display());
        return Err(advise(format!("{} is not the root of a repository", folder.display()), help));
    }
    Ok(repo)
}

fn without_credentials(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://").filter(|(scheme, _)| !scheme.contains("ssh")) else {
        return url.to_owned();
    };
    let host = rest.split('/').next().and_then(|authority| authority.rfind('@')).map_or(0, |at| at + 1);
    format!("{scheme}://{}", &rest[host..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recorded_url_holds_no_token() {
        let url = "https://me:t0k@n@example.invalid/a@b.git";
        assert_eq!(without_credentials(url), "https://example.invalid/a@b.git");
        assert_eq!(without_credentials("ssh://git@example.invalid/a.git"), "ssh://git@example.invalid/a.git");
    }
}
