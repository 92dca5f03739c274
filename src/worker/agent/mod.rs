//! `claude` and `codex`: agent programs, run like a command but with fixed flags.
//!
//! Both start in the job's folder, so that they do not load the source's settings, hooks or instruction
//! files. What they load of the user's own is listed in docs/models.md.

mod claude;
mod codex;

use std::path::PathBuf;

use anyhow::Result;
use futures_util::future::LocalBoxFuture;

use super::profile::{Profile, Program};
use super::{Activity, Failure, FailureKind, Launch, Needs, Worker, command};
use crate::format::Tokens;
use crate::util::error::advise;
use crate::util::secrets::Secrets;

/// What an agent program says of its own work.
#[derive(Default)]
pub struct AgentSummary {
    pub tokens: Tokens,
    pub model: Option<String>,
    /// The calls that its permissions refused.
    pub denials: Vec<String>,
    /// `None` if the output never came to its end.
    pub outcome: Option<Result<(), Failure>>,
}

pub struct Agent {
    program: Program,
    path: PathBuf,
    name: String,
    profile: Profile,
    secrets: Secrets,
}

impl Agent {
    pub fn new(program: Program, profile: Profile, hidden: &[String]) -> Result<Self> {
        let usual = match program {
            Program::Claude => "claude",
            Program::Codex => "codex",
        };
        let wanted = profile.program.clone().unwrap_or(usual.into());
        let path = which::which(&wanted).ok().and_then(|path| std::path::absolute(path).ok());
        let path = path.ok_or_else(|| {
            let help = format!("install it, or give its path as correx.worker.{}.program", profile.name);
            advise(format!("the program `{}` was not found", wanted.display()), help)
        })?;
        let secrets = Secrets::new([], None).and_variables(hidden);
        Ok(Self { program, path, name: profile.title(), profile, secrets })
    }

    async fn launch(&self, launch: Launch<'_>) -> Result<(), Failure> {
        launch.meter.permit()?;
        let checkout = launch.source.map(|(_, checkout)| checkout);
        let (arguments, read): (_, fn(&str) -> AgentSummary) = match self.program {
            Program::Claude => (claude::arguments(&self.profile, checkout, launch.editable()), claude::read),
            Program::Codex => (codex::arguments(&self.profile, launch.editable()), codex::read),
        };
        let mut process = tokio::process::Command::new(&self.path);
        // Claude Code sets this for its commands, and may refuse to start where it finds it.
        process.args(arguments).env_remove("CLAUDECODE");
        let ended = command::run(process, &launch, &self.secrets).await?;
        let AgentSummary { tokens, model, denials, outcome } = read(&ended.stdout);
        for call in &denials {
            (launch.tell)(Activity::Denied(self.secrets.redact_output(call)));
        }
        launch.meter.count(self.profile.priced(tokens, 0), model.or(self.profile.model.clone()));
        // A killed agent reports no usage, so retrying a timeout would spend tokens that the cap never sees.
        let kind = if ended.timed_out() { FailureKind::Permanent } else { FailureKind::Transient };
        // The agent's own result outranks its exit code: it can report an error and still exit with 0.
        let finished = outcome.transpose().map_err(|failure| match failure.kind {
            FailureKind::Transient => Failure { kind, ..failure },
            _ => failure,
        })?;
        ended.outcome(&self.profile.name).map_err(|failure| Failure { kind, ..failure })?;
        finished.ok_or_else(|| {
            Failure::permanent(format!("{} ended without a result{}", self.profile.name, ended.last_lines()))
        })
    }
}

impl Worker for Agent {
    fn name(&self) -> &str {
        &self.name
    }

    fn needs(&self) -> Needs {
        Needs::Checkout
    }

    fn capacity(&self) -> usize {
        self.profile.max_requests.unwrap_or(usize::MAX)
    }

    fn work<'a>(&'a self, launch: Launch<'a>) -> LocalBoxFuture<'a, Result<(), Failure>> {
        Box::pin(self.launch(launch))
    }
}
