//! Runs the `git` program, for what libgit2 does not do as git would, such as filters and the network.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use crate::util::id::Id;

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

/// Runs git in the current folder, with the user's `GIT_DIR` and similar variables left in place.
pub fn git_here<const N: usize>(arguments: [&str; N]) -> Result<String> {
    Ok(String::from_utf8_lossy(&output(Command::new("git").args(arguments))?).into_owned())
}

pub(super) fn format_flag(is_sha256: bool) -> &'static str {
    if is_sha256 { "--object-format=sha256" } else { "--object-format=sha1" }
}

pub(super) fn create_bare(location: &Path, is_sha256: bool) -> Result<()> {
    let format = format_flag(is_sha256);
    let parent = location.parent().context("a repository cannot be the root")?;
    std::fs::create_dir_all(parent)?;
    let partial = tempfile::tempdir_in(parent)?;
    git(partial.path(), ["-c", "init.defaultRefFormat=files", "init", "--quiet", "--bare", format])?;
    // Another process may have made it meanwhile, which is as good.
    std::fs::rename(partial.path(), location)
        .or_else(|error| if location.exists() { Ok(()) } else { Err(error.into()) })
}
