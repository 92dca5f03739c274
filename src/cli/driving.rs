//! What the commands that drive a run have in common: their flags, and how they end.

use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::{Context, Result};

use super::Exit;
use crate::engine::{Crew, Driver, Ending, Phase, Settings, Status, Writer};
use crate::error::advise;
use crate::git::{Config, Source};
use crate::text::is_plain_name;
use crate::view::{self, Watcher};
use crate::worker::Spec;

#[derive(clap::Args)]
pub struct Flags {
    /// Who does the jobs: manual, command:PROGRAM or replay:RUN. ROLE=SPEC sets one role
    #[arg(short, long = "worker", value_name = "SPEC")]
    workers: Vec<String>,
    /// How many jobs may run at once [default: 4]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// How long one launch may take, such as 90s or 1h [default: 30m]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    timeout: Option<Duration>,
}

fn duration(text: &str) -> Result<Duration> {
    let parsed = text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text))?;
    anyhow::ensure!(!parsed.is_zero(), "it must be longer than zero");
    Ok(parsed)
}

impl Flags {
    /// Lays the flags over what the run remembers, and fills the gaps from git's configuration.
    pub fn settle(&self, mut settings: Settings, config: &Config) -> Result<Settings> {
        let mut for_roles = Vec::new();
        for worker in &self.workers {
            match worker.split_once('=').filter(|(role, _)| is_plain_name(role)) {
                Some((role, spec)) => for_roles.push((role.to_lowercase(), Spec::parse(spec)?)),
                None => {
                    // A worker for all roles replaces all that was remembered.
                    settings.worker = Some(Spec::parse(worker)?);
                    settings.role_workers.clear();
                }
            }
        }
        settings.role_workers.extend(for_roles);
        settings.worker = or_configured(settings.worker, config, "correx.defaultWorker", Spec::parse)?;
        let jobs = self.jobs.map(usize::from).or(settings.jobs);
        settings.jobs =
            or_configured(jobs, config, "correx.jobs", |text| Ok(text.parse::<NonZeroUsize>()?.get()))?;
        settings.timeout =
            or_configured(self.timeout.or(settings.timeout), config, "correx.timeout", duration)?;
        Ok(settings)
    }
}

fn or_configured<T>(
    given: Option<T>,
    config: &Config,
    key: &str,
    parse: impl Fn(&str) -> Result<T>,
) -> Result<Option<T>> {
    match given {
        Some(given) => Ok(Some(given)),
        None => config
            .get(&key.to_lowercase())
            .map(parse)
            .transpose()
            .with_context(|| format!("cannot use {key}")),
    }
}

/// Drives a run as far as it goes, and returns where it stands with the exit code that says so.
pub fn drive(
    writer: &mut Writer<'_>,
    source: &Source,
    crew: &Crew,
    settings: &Settings,
) -> Result<(Status, Exit)> {
    let watcher = Watcher::default();
    let ending =
        Driver { source, crew, settings, watch: &|progress| watcher.show(progress) }.drive(writer)?;
    let status = writer.status(false)?;
    let exit = match (ending, status.state) {
        (Ending::Failed { job, cause }, _) => {
            let help = format!(
                "nothing is lost: `git correx resume {}` tries again, and takes another --worker",
                writer.id
            );
            return Err(advise(format!("{job} failed: {cause}"), help));
        }
        (Ending::Interrupted, _) => Exit::Interrupted,
        (_, Phase::Accepted | Phase::Published) => Exit::Done,
        (_, Phase::Stopped) => Exit::Refused,
        _ => Exit::Waiting,
    };
    Ok((status, exit))
}

pub fn conclude((status, exit): (Status, Exit), json: bool) -> Result<Exit> {
    if json {
        view::json(&status)?
    } else {
        view::standing(&status)
    }
    Ok(exit)
}
