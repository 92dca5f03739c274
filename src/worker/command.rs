//! `command:PROGRAM`: any program, run by the shell in the job's folder.

use std::path::Path;

use futures_util::future::LocalBoxFuture;
use tokio::process::Command;

use super::process::{Detached, Ended, supervise};
use super::{ANSWERS, Failure, FailureKind, Launch, Needs, REPLY, REPORT, Worker};
use crate::evidence::EVIDENCE;
use crate::util::files::{self, MAX_BYTES};
use crate::util::secrets::Secrets;
use crate::util::text::shorten;

/// A file name that is longer would crowd the listings that show the worker.
const NAME_CHARS: usize = 60;

pub struct CommandWorker {
    line: String,
    name: String,
    capacity: Option<usize>,
    secrets: Secrets,
}

impl CommandWorker {
    pub fn new(line: &str, capacity: Option<usize>, hidden: &[String]) -> Self {
        let words = shlex::split(line).unwrap_or_default();
        // Arguments and assignments may hold a key, so the history gets the program's name alone.
        let program = words.iter().find(|word| !word.contains('=')).and_then(|word| word.rsplit('/').next());
        let name = format!("command:{}", shorten(program.unwrap_or("sh"), NAME_CHARS));
        let secrets = Secrets::of_command(&words).and_variables(hidden);
        Self { line: line.to_owned(), name, capacity, secrets }
    }
}

impl Worker for CommandWorker {
    fn name(&self) -> &str {
        &self.name
    }

    fn needs(&self) -> Needs {
        Needs::Checkout
    }

    fn capacity(&self) -> usize {
        self.capacity.unwrap_or(usize::MAX)
    }

    fn work<'a>(&'a self, launch: Launch<'a>) -> LocalBoxFuture<'a, Result<(), Failure>> {
        Box::pin(async move {
            let mut shell = Command::new("/bin/sh");
            shell.arg("-c").arg(&self.line);
            run(shell, &launch, &self.secrets).await?.outcome("the command")
        })
    }
}

/// Runs a launch's program to its end. All that it printed or wrote comes back redacted.
pub async fn run(command: Command, launch: &Launch<'_>, secrets: &Secrets) -> Result<Ended, Failure> {
    let spawn =
        |command: &mut Command| command.stdin(std::fs::File::open(launch.folder.join("prompt.md"))?).spawn();
    let ended = supervise(command, launch.folder, launch.timeout, Detached::Spared, spawn).await;
    let ended = ended.map_err(|error| {
        Failure::new(FailureKind::Transient, format!("the program cannot be started: {error}"))
    })?;
    redact_outputs(launch.folder, secrets)?;
    launch.log(secrets, || serde_json::json!({ "stdout": ended.stdout, "stderr": ended.stderr }));
    Ok(ended.redacted(secrets))
}

/// Redacts what a program left in `out/`. A file that cannot be read is skipped: acceptance refuses it.
fn redact_outputs(folder: &Path, secrets: &Secrets) -> anyhow::Result<()> {
    for path in [REPORT, ANSWERS, EVIDENCE, REPLY].map(|name| folder.join("out").join(name)) {
        let Ok(Some(bytes)) = files::read_limited(&path, MAX_BYTES) else { continue };
        let Ok(text) = String::from_utf8(bytes) else { continue };
        let redacted = secrets.redact_report(&text);
        if redacted != text {
            files::write(&path, redacted)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_on_the_command_line_is_a_secret_and_no_part_of_the_name() {
        let command =
            CommandWorker::new("API_KEY=first-secret /opt/bin/agent --token second-secret", None, &[]);
        assert_eq!(command.name(), "command:agent");
        assert_eq!(command.secrets.redact("bad first-secret second-secret"), "bad [redacted] [redacted]");
    }
}
