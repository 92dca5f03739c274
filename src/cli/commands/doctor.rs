use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::json;

use super::driving_args::split_role;
use super::{Exit, repository};
use crate::cli::output::{self, Output, Watcher};
use crate::driver::recording;
use crate::format::{RunId, Tokens};
use crate::git::{Config, Repo};
use crate::run::store::Run;
use crate::util::error::Advice;
use crate::util::text::duration;
use crate::worker::{Meter, Spec, available, configured_names, create, probe};

/// Try workers before a run spends anything. A model gets two tiny jobs: one with tools, and one with a schema
#[derive(clap::Args)]
pub struct Args {
    /// The workers to try [default: correx.defaultWorker, and each of correx.worker.*]
    #[arg(short, long = "worker", value_name = "SPEC")]
    workers: Vec<String>,
    /// How long each may take
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "5m")]
    timeout: Duration,
}

#[derive(Default, Serialize)]
struct Checkup {
    worker: String,
    ok: bool,
    message: String,
    help: Option<String>,
    model: Option<String>,
    tokens: Option<Tokens>,
    milliseconds: Option<u64>,
}

impl Args {
    pub fn run(mut self, output: Output) -> Result<Exit> {
        // Workers can be tried outside any repository.
        let repo = repository().ok();
        let config = repo.as_ref().map_or_else(Config::here, |repo| repo.config().cloned())?;
        if self.workers.is_empty() {
            let mut configured = configured_names(&config);
            configured.extend(config.get("correx.defaultworker").map(str::to_owned));
            self.workers.extend(configured);
        }
        let mut checkups = Vec::new();
        for worker in &self.workers {
            let spec = split_role(worker).1;
            // What follows the colon may hold a key, so it is shown only once the worker names itself.
            let mut checkup =
                Checkup { worker: spec.split(':').next().unwrap_or(spec).to_owned(), ..Checkup::default() };
            match self.try_out(spec, repo.as_ref(), &config, &mut checkup) {
                Ok(Some(message)) => checkup = Checkup { ok: true, message: message.to_owned(), ..checkup },
                Ok(None) => return Ok(Exit::Interrupted),
                Err(error) => {
                    checkup.message = format!("{error:#}");
                    checkup.help = error.downcast_ref::<Advice>().map(|advice| advice.help.clone());
                }
            }
            if !output.is_json() {
                let cost = output::cost(checkup.model.as_deref(), checkup.tokens, checkup.milliseconds);
                output::checkup(checkup.ok, &checkup.worker, &checkup.message, &cost);
                checkup.help.iter().for_each(output::hint);
            }
            checkups.push(checkup);
        }
        if output.is_json() {
            output::json(&json!({ "workers": checkups }))?;
        } else if checkups.is_empty() {
            output::say("no worker is configured, so jobs wait for `next` and `submit`");
            let seen = available();
            for (spec, sign) in &seen {
                output::hint(format!("{sign}; `git correx doctor --worker {spec}` tries it"));
            }
            if seen.is_empty() {
                output::hint("try one, as in `git correx doctor --worker anthropic:MODEL`");
            }
        }
        Ok(if checkups.iter().all(|checkup| checkup.ok) { Exit::Done } else { Exit::Error })
    }

    /// What was found to work; `None` after Ctrl-C.
    fn try_out(
        &self,
        spec: &str,
        repo: Option<&Repo>,
        config: &Config,
        checkup: &mut Checkup,
    ) -> Result<Option<&'static str>> {
        let recorded = |run: &str| {
            recording(&Run::load(repo.context("a replay needs a repository")?, &RunId::new(run))?)
        };
        let spec = Spec::parse(spec)?;
        let Some(worker) = create(&spec, config, recorded)? else { return Ok(Some("needs nothing")) };
        checkup.worker = worker.name().to_owned();

        if matches!(spec, Spec::Replay(_)) {
            return Ok(Some("the recording can be read"));
        }
        let meter = Meter::default();
        let watcher = Watcher::default();
        let start = Instant::now();
        let result = probe(worker.as_ref(), self.timeout, &meter, &|activity| {
            watcher.activity(worker.name(), activity)
        });
        checkup.model = meter.model();
        checkup.tokens = meter.tokens();
        checkup.milliseconds = u64::try_from(start.elapsed().as_millis()).ok();
        Ok(result?.map(|()| "did a test job"))
    }
}
