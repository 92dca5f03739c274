//! Runs untrusted shell commands: a model's own, and the tests of code that a model wrote.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tokio::process::{Child, Command};

use super::process::{Detached, Ended, supervise};
use super::provider::PROVIDERS;
use crate::util::secrets::{Secrets, is_secret};

#[derive(Clone, Debug)]
pub struct Shell {
    pub timeout: Duration,
    pub also_writable: Vec<PathBuf>,
    /// Variables that hold a key though their names do not say so.
    pub hidden: Vec<String>,
}

impl Shell {
    /// Both streams come back as `stdout`, redacted.
    pub async fn run(&self, line: &str, folder: &Path) -> io::Result<Ended> {
        let scratch = tempfile::TempDir::with_prefix("correx-shell-")?;
        let mut shell = Command::new("/bin/sh");
        shell.arg("-c").arg(format!("exec 2>&1\n{line}")).stdin(Stdio::null());
        // A base URL, or a setting given with `git -c`, may hold a key too.
        let is_withheld = |name: &str| {
            is_secret(name)
                || name.ends_with("_BASE_URL")
                || PROVIDERS.iter().any(|provider| provider.url_variable == name)
                || name.starts_with("GIT_CONFIG_")
                || self.hidden.iter().any(|hidden| hidden == name)
        };
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_withheld)) {
            shell.env_remove(name);
        }
        shell.env("TMPDIR", scratch.path()).env("XDG_CACHE_HOME", scratch.path().join("cache"));
        shell.env("PWD", folder);
        let mut writable = vec![folder, scratch.path()];
        writable.extend(self.also_writable.iter().map(PathBuf::as_path));
        let mut ended = supervise(shell, folder, self.timeout, Detached::Killed, |command| {
            spawn_confined(command, &writable)
        })
        .await?;
        let secrets = Secrets::new([], self.hidden.iter().filter_map(|name| std::env::var(name).ok()));
        let own = Secrets::of_command(&shlex::split(line).unwrap_or_default());
        ended.stdout = own.redact_output(&secrets.redact(&ended.stdout));
        Ok(ended)
    }

    /// Whether this system can restrict where a shell writes.
    pub fn is_confined() -> bool {
        std::thread::spawn(|| confine(&[]).unwrap_or(false)).join().unwrap_or(false)
    }
}

/// Landlock restricts the calling thread and its children for good, so the shell starts from a throwaway
/// thread.
fn spawn_confined(command: &mut Command, writable: &[&Path]) -> io::Result<Child> {
    let runtime = tokio::runtime::Handle::current();
    let spawn = || {
        let _entered = runtime.enter();
        confine(writable).and_then(|_| command.spawn())
    };
    std::thread::scope(|scope| scope.spawn(spawn).join())
        .map_err(|_| io::Error::other("the shell cannot be confined"))?
}

/// Lets this thread write only to `writable`. True if the kernel enforces that fully, which takes Landlock 3,
/// the first version to cover truncation.
#[cfg(target_os = "linux")]
fn confine(writable: &[&Path]) -> io::Result<bool> {
    use landlock::{
        ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, path_beneath_rules,
    };
    let writing = AccessFs::from_write(ABI::V3);
    let paths = writable.iter().copied().chain(["/dev/null", "/dev/zero", "/dev/full"].map(Path::new));
    let restrict = || {
        let ruleset = Ruleset::default().handle_access(writing)?.create()?;
        ruleset.add_rules(path_beneath_rules(paths, writing))?.restrict_self()
    };
    Ok(restrict().map_err(io::Error::other)?.ruleset == RulesetStatus::FullyEnforced)
}

#[cfg(not(target_os = "linux"))]
fn confine(_: &[&Path]) -> io::Result<bool> {
    Ok(false)
}
