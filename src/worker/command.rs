//! `command:PROGRAM`: any program, run by the shell in the job's folder.

use futures_util::future::LocalBoxFuture;

use super::secrets::Secrets;
use super::{Failure, Launch, Needs, Worker, process};
use crate::text::shorten;

pub struct Command {
    line: String,
    name: String,
    capacity: Option<usize>,
    secrets: Secrets,
}

impl Command {
    pub fn new(line: &str, capacity: Option<usize>) -> Self {
        let words = shlex::split(line).unwrap_or_default();
        // Arguments and assignments may hold a key, so the history gets the program's name alone.
        let program = words.iter().find(|word| !word.contains('=')).and_then(|word| word.rsplit('/').next());
        let secrets = Secrets::of_command(&words);
        Self {
            line: line.to_owned(),
            name: format!("command:{}", shorten(program.unwrap_or("sh"), 60)),
            capacity,
            secrets,
        }
    }
}

impl Worker for Command {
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
            let mut shell = tokio::process::Command::new("/bin/sh");
            shell.arg("-c").arg(&self.line);
            process::run(shell, &launch, &self.secrets).await?.outcome("the command")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_on_the_command_line_is_a_secret_and_no_part_of_the_name() {
        let command = Command::new("API_KEY=first-secret /opt/bin/agent --token second-secret", None);
        assert_eq!(command.name(), "command:agent");
        assert_eq!(command.secrets.redact("bad first-secret second-secret"), "bad [redacted] [redacted]");
    }
}
