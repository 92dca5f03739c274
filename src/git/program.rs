//! What only the `git` program does faithfully: status with filters, and the network.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use super::Repo;
use crate::cache;
use crate::error::advise;
use crate::files::expand_home;
use crate::id::Id;

/// What `git rev-parse --local-env-vars` lists, less the `git -c` overrides, plus the namespace.
/// A child that inherited these would work on the user's repository wherever it was started.
pub const REPOSITORY_VARIABLES: [&str; 15] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NAMESPACE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

pub(super) fn command_in(folder: &Path) -> Command {
    let mut command = Command::new("git");
    for variable in REPOSITORY_VARIABLES {
        command.env_remove(variable);
    }
    command.current_dir(folder).stdin(Stdio::null());
    command
}

pub(super) fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().context("cannot start git")?;
    if !output.status.success() {
        bail!("git says: {}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(output.stdout)
}

pub(super) fn printed_id(output: &[u8]) -> Result<Id> {
    Id::try_from(String::from_utf8_lossy(output).trim().to_owned()).map_err(anyhow::Error::msg)
}

/// Runs git in a folder and returns what it printed.
pub fn git(folder: &Path, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Vec<u8>> {
    output(command_in(folder).args(arguments))
}

/// Runs git as the user's own shell would.
pub fn git_here<const N: usize>(arguments: [&str; N]) -> Result<String> {
    Ok(String::from_utf8_lossy(&output(Command::new("git").args(arguments))?).into_owned())
}

impl Repo {
    pub(super) fn command(&self) -> Command {
        let mut command = command_in(self.work_dir().unwrap_or(self.inner.path()));
        command.arg("--git-dir").arg(self.inner.path());
        if self.is_distrusted {
            // With no protocol allowed, a missing object cannot be fetched by a command of the repository's choosing.
            command.env("GIT_ALLOW_PROTOCOL", "").args(["-c", "core.fsmonitor=false"]);
        }
        command
    }

    pub(super) fn git(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Vec<u8>> {
        output(self.command().args(arguments))
    }

    /// As [`Repo::git`], with the index that `git commit -a` prepares for its hooks.
    pub(super) fn git_with_index(
        &self,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Result<Vec<u8>> {
        let index = std::env::var_os("GIT_INDEX_FILE").map(std::path::absolute).transpose()?;
        output(self.command().envs(index.map(|index| ("GIT_INDEX_FILE", index))).args(arguments))
    }

    /// Where git looks for hooks, `core.hooksPath` included.
    pub fn hooks_dir(&self) -> Result<PathBuf> {
        let path = self.git(["rev-parse", "--path-format=absolute", "--git-path", "hooks"])?;
        Ok(OsStr::from_bytes(path.trim_ascii_end()).into())
    }

    /// The paths under `scope` that differ from `HEAD` or are untracked. The index is not written.
    pub fn uncommitted(&self, scope: &[String]) -> Result<Vec<String>> {
        if self.work_dir().is_none() {
            return Ok(Vec::new());
        }
        let status = [
            "--no-optional-locks",
            "--literal-pathspecs",
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=all",
            "--",
        ];
        let listing = self.git(status.into_iter().chain(scope.iter().map(String::as_str)))?;
        let listing = String::from_utf8_lossy(&listing);
        Ok(listing.split_terminator('\0').filter_map(|entry| Some(entry.get(3..)?.to_owned())).collect())
    }
}

/// Another repository, as `--source` names it.
pub enum Origin {
    Folder(PathBuf),
    Url(String),
}

impl Origin {
    /// Git's own rule: a colon before the first slash makes a URL.
    pub fn parse(argument: &str) -> Self {
        let is_url = argument.split('/').next().is_some_and(|head| head.contains(':'));
        match is_url && !Path::new(argument).exists() {
            true => Self::Url(argument.to_owned()),
            false => Self::Folder(expand_home(argument)),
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
            Self::Url(_) => cache::folder("clone", self.name().as_bytes()),
        }
    }

    /// The repository, if it can be had without the network.
    pub fn at_hand(&self) -> Option<Repo> {
        let location = self.location();
        location.exists().then(|| Repo::open(&location).ok())?
    }

    /// The repository, cloned or brought up to date if it is remote.
    pub fn obtain(&self) -> Result<Repo> {
        let location = self.location();
        let Self::Url(url) = self else { return open_root(&location) };
        // Fetching into an empty repository, unlike cloning, stores no URL and so no credentials.
        let fetch = [
            "fetch",
            "--quiet",
            "--no-write-fetch-head",
            "--update-head-ok",
            "--",
            url,
            "+HEAD:refs/origin-head",
        ];
        let refspecs = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"];
        let attempt = || {
            if !location.exists() {
                self.create_clone(&location)?;
            }
            git(
                &location,
                ["-c", "protocol.ext.allow=never", "--git-dir=."].into_iter().chain(fetch).chain(refspecs),
            )?;
            git(&location, ["--git-dir=.", "update-ref", "--no-deref", "HEAD", "refs/origin-head"])
        };
        let hide = |error: anyhow::Error| anyhow::anyhow!(format!("{error:#}").replace(url, &self.name()));
        attempt().map_err(hide).with_context(|| format!("cannot fetch {}", self.name()))?;
        Repo::open(&location)
    }

    fn create_clone(&self, location: &Path) -> Result<()> {
        let Self::Url(url) = self else { return Ok(()) };
        let parent = location.parent().context("the cache has no parent")?;
        std::fs::create_dir_all(parent)?;
        let head = git(parent, ["-c", "protocol.ext.allow=never", "ls-remote", "--", url, "HEAD"])?;
        let is_sha256 = head.iter().position(|&byte| byte == b'\t') == Some(64);
        let format = if is_sha256 { "--object-format=sha256" } else { "--object-format=sha1" };
        create_bare(location, format)
    }
}

pub(super) fn create_bare(location: &Path, format: &str) -> Result<()> {
    let parent = location.parent().context("a repository cannot be the root")?;
    std::fs::create_dir_all(parent)?;
    let partial = tempfile::tempdir_in(parent)?;
    git(partial.path(), ["-c", "init.defaultRefFormat=files", "init", "--quiet", "--bare", format])?;
    // Another process may have made it meanwhile, which is as good.
    std::fs::rename(partial.path(), location)
        .or_else(|error| if location.exists() { Ok(()) } else { Err(error.into()) })
}

/// Opening a folder inside a repository would silently widen the source to all of it.
fn open_root(folder: &Path) -> Result<Repo> {
    let (repo, folder) = (Repo::open(folder)?, folder.canonicalize()?);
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
        assert_eq!(
            without_credentials("https://me:t0k@n@example.invalid/a@b.git"),
            "https://example.invalid/a@b.git"
        );
        assert_eq!(without_credentials("ssh://git@example.invalid/a.git"), "ssh://git@example.invalid/a.git");
    }
}
