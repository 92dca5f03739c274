use std::time::{Duration, SystemTime};

use anyhow::Result;
use serde_json::json;

use super::driving::Driver;
use super::driving_args::DrivingArgs;
use super::outcome::Driven;
use super::{Exit, repository};
use crate::artifact::{Artifacts, Flags};
use crate::cli::output::{self, Output};
use crate::driver::{extend_budget, source_of};
use crate::format::RunId;
use crate::git::{Origin, Repo};
use crate::run::store::{Run, Settings, Writer, choose, is_local, run_ids};
use crate::util::interrupt;

/// How long to wait for a limit whose end the provider did not name.
const DEFAULT_WAIT: Duration = Duration::from_secs(5 * 60);
/// A limit whose end has already passed must not make the loop spin.
const SHORTEST_WAIT: Duration = Duration::from_secs(1);

/// Go on with a run, from its history
#[derive(clap::Args)]
pub struct Args {
    /// The run [default: the only one that is unfinished]
    run: Option<String>,
    /// Go on with every run of this clone that is neither accepted nor stopped
    #[arg(long, conflicts_with_all = ["run", "more_rounds", "source"])]
    all: bool,
    /// Wait for rate limits to pass, instead of exiting with 4
    #[arg(long)]
    wait: bool,
    /// Allow the current step this many more verifications
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    more_rounds: u16,
    /// Where the source's repository is, if it is no longer where the run found it
    #[arg(long, value_name = "REPO")]
    source: Option<String>,
    /// In a review or a transcript, let `builtin` also make the fixes that are only suggestions
    #[arg(long)]
    unsafe_fixes: bool,
    #[command(flatten)]
    flags: DrivingArgs,
}

fn is_unfinished(run: &Run<'_>) -> bool {
    !run.state.is_accepted() || run.edited().is_ok_and(|edited| !edited.is_empty())
}

impl Args {
    pub fn run(mut self, output: Output) -> Result<Exit> {
        let repo = repository()?;
        let ids = if self.all {
            batch(&repo)?
        } else {
            vec![choose(&repo, self.run.as_deref(), is_unfinished)?.id]
        };
        let mut results: Vec<_> = ids.iter().map(|_| None::<Result<Driven>>).collect();
        let mut interrupted = false;
        while !interrupted {
            for (id, result) in ids.iter().zip(&mut results) {
                let is_due =
                    result.as_ref().is_none_or(|last| last.as_ref().is_ok_and(Driven::is_rate_limited));
                if is_due && !interrupted {
                    let driven = result.insert(self.resume(&repo, id));
                    interrupted = driven.as_ref().is_ok_and(|driven| driven.exit() == Exit::Interrupted);
                }
            }
            let limited = results.iter().flatten().flatten().filter(|driven| driven.is_rate_limited());
            let resets =
                limited.map(|driven| driven.resets().unwrap_or(SystemTime::now() + DEFAULT_WAIT)).min();
            let Some(resets) = resets.filter(|_| self.wait && !interrupted) else { break };
            interrupted = !wait_until(resets.max(SystemTime::now() + SHORTEST_WAIT))?;
        }
        let mut results = ids.iter().zip(results).filter_map(|(id, result)| Some((id, result?)));
        let exit = if !self.all
            && let Some((_, only)) = results.next()
        {
            only?.conclude(output)?
        } else {
            conclude_batch(results, output)?
        };
        Ok(if interrupted { Exit::Interrupted } else { exit })
    }

    fn resume(&mut self, repo: &Repo, id: &RunId) -> Result<Driven> {
        if self.all {
            output::note(format!("resuming {id}"));
        }
        let mut writer = Writer::open(Run::load(repo, id)?)?;
        let remembered = Settings::load(repo, id)?;
        let capabilities = Artifacts::capabilities(&writer.workflow);
        let mut settings = self.flags.settle(remembered.clone(), repo.config()?)?;
        if !self.all {
            self.flags.admit(&writer.workflow)?;
        }
        // In a batch, a flag is meant for the runs that take it.
        if !capabilities.takes(Flags::Test) {
            settings.test = remembered.test.clone();
        }
        capabilities.admit(Flags::Fixes, self.unsafe_fixes && !self.all)?;
        settings.workers.unsafe_fixes = self.unsafe_fixes;
        let source = source_of(&writer, self.source.as_deref().or(settings.source.as_deref()))?;
        settings.source = self.source.as_ref().map(|source| Origin::parse(source).name()).or(settings.source);
        settings.launches.wait = self.wait;
        let mut driver = Driver::with_source(&writer, source, settings)?;
        driver.shows_answer = !self.all;
        driver.save_settings(&mut writer, &remembered)?;
        let has_new_means = self.flags.names_workers() || self.unsafe_fixes;
        // Coming back after a wait must not grant the rounds again.
        extend_budget(&mut writer, std::mem::take(&mut self.more_rounds).into(), has_new_means)?;
        driver.drive(&mut writer)
    }
}

/// The runs that `--all` resumes. It leaves out those that were only fetched, which would spend this
/// user's tokens on someone else's run, and stopped ones, which need the user's decision.
fn batch(repo: &Repo) -> Result<Vec<RunId>> {
    let is_due = |id: &RunId| {
        Run::load(repo, id).map_or(true, |run| is_unfinished(&run) && run.state.stopped.is_none())
    };
    Ok(run_ids(repo)?.into_iter().filter(|id| is_local(repo, id)).filter(is_due).collect())
}

/// Waits out a rate limit between launches, as an agent program cannot be made to wait inside one.
/// False if Ctrl-C came first.
fn wait_until(time: SystemTime) -> Result<bool> {
    output::note(format!("waiting for a rate limit until {}", humantime::format_rfc3339_seconds(time)));
    Ok(interrupt::block_on(interrupt::unless_interrupted(interrupt::sleep_until(time)))?.is_some())
}

/// The exit code is that of the run which most needs attention.
fn conclude_batch<'a>(
    results: impl Iterator<Item = (&'a RunId, Result<Driven>)>,
    output: Output,
) -> Result<Exit> {
    let mut runs = Vec::new();
    let mut errors = Vec::new();
    let mut exits = Vec::new();
    for (id, result) in results {
        exits.push(result.as_ref().map_or(Exit::Error, Driven::exit));
        let error = match result {
            Ok(driven) => {
                let error = driven.error();
                runs.push(driven.status);
                error
            }
            Err(error) => Some(error),
        };
        if let Some(error) = error {
            errors.push(json!({ "run": id, "message": format!("{error:#}") }));
            output::complain(&error.context(id.clone()));
        }
    }
    output.show(&json!({ "runs": runs, "errors": errors }), || {
        if exits.is_empty() { output::say("no run is unfinished") } else { output::list(&runs) }
    })?;
    let by_urgency = [Exit::Error, Exit::Limited, Exit::Refused, Exit::Waiting];
    Ok(by_urgency.into_iter().find(|exit| exits.contains(exit)).unwrap_or(Exit::Done))
}
