//! `command:PROGRAM`: any program, run by the shell in the job's folder.

use futures_util::future::LocalBoxFuture;

use super::secrets::Secrets;
use super::{Failure, Launch, Worker, process};
use crate::text::shorten;

const LAST_LINES: usize = 10;

pub struct Command {
    line: String,
    name: String,
    secrets: Secrets,
}

impl Command {
    pub fn new(line: &str) -> Self {
        let words = shlex::split(line).unwrap_or_default();
        // Arguments and assignments may hold a key, so the history gets the program's name alone.
        let program = words.iter().find(|word| !word.contains('=')).and_then(|word| word.rsplit('/').next());
        let assigned = words.iter().filter_map(|word| word.split_once('='));
        let flagged =
            words.windows(2).filter(|pair| pair[0].starts_with('-')).map(|pair| (&*pair[0], &*pair[1]));
        let secrets =
            Secrets::new(assigned.chain(flagged).map(|(name, value)| (name.to_owned(), value.to_owned())));
        Self {
            line: line.to_owned(),
            name: format!("command:{}", shorten(program.unwrap_or("sh"), 60)),
            secrets,
        }
    }

    fn last_words(&self, ended: &process::Ended) -> String {
        let said =
            self.secrets.redact(if ended.stderr.trim().is_empty() { &ended.stdout } else { &ended.stderr });
        let lines: Vec<_> = said.trim().lines().map(|line| shorten(line, 400)).collect();
        match lines[lines.len().saturating_sub(LAST_LINES)..].join("\n") {
            words if words.is_empty() => " and printed nothing".to_owned(),
            words => format!(": {words}"),
        }
    }
}

impl Worker for Command {
    fn name(&self) -> &str {
        &self.name
    }

    fn needs_checkout(&self) -> bool {
        true
    }

    fn work<'a>(&'a self, launch: Launch<'a>) -> LocalBoxFuture<'a, Result<(), Failure>> {
        Box::pin(async move {
            let mut shell = tokio::process::Command::new("/bin/sh");
            shell.arg("-c").arg(&self.line);
            let ended = process::run(shell, launch.folder, launch.timeout).await;
            let ended =
                ended.map_err(|error| Failure::passing(format!("the command cannot be started: {error}")))?;
            let how = match ended.status {
                Some(status) if status.success() => return Ok(()),
                Some(status) => status
                    .code()
                    .map_or(format!("was ended by {status}"), |code| format!("exited with {code}")),
                None => format!("ran past its deadline of {}", humantime::format_duration(launch.timeout)),
            };
            Err(Failure::passing(format!("the command {how}{}", self.last_words(&ended))))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_on_the_command_line_is_in_neither_the_name_nor_the_last_words() {
        let command = Command::new("API_KEY=first-secret /opt/bin/agent --token second-secret");
        assert_eq!(command.name(), "command:agent");
        let ended = process::Ended {
            status: None,
            stdout: String::new(),
            stderr: "bad first-secret second-secret".into(),
        };
        assert_eq!(command.last_words(&ended), ": bad [redacted] [redacted]");
    }
}
