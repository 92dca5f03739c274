//! Carries out the plan: launches jobs, and commits each result as it comes.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tempfile::TempDir;
use tokio::signal::unix::{SignalKind, signal};

use super::crew::Crew;
use super::event::{Event, JobId};
use super::job::Job;
use super::plan::Plan;
use super::run::Run;
use super::settings::Settings;
use super::workspace::Workspace;
use super::writer::Writer;
use crate::git::Source;
use crate::report::Finding;
use crate::worker::{Failure, Launch, Worker};

/// How often one command launches a job that keeps failing.
const LAUNCHES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(250);

/// What the driver tells whoever is watching.
pub enum Progress<'a> {
    Launched { job: &'a Job, worker: &'a str },
    Recorded { run: &'a Run<'a>, event: &'a Event, findings: &'a [Finding] },
    Retrying { job: &'a JobId, pause: Duration },
}

/// Why the driver returned.
#[derive(Debug)]
pub enum Ending {
    /// Nothing is left to launch: the run is accepted, stopped, or waits for a manual job.
    Settled,
    Interrupted,
    Failed {
        job: JobId,
        cause: String,
    },
}

pub struct Driver<'a> {
    pub source: &'a Source,
    pub crew: &'a Crew,
    pub settings: &'a Settings,
    pub watch: &'a dyn Fn(Progress<'_>),
}

/// A launch that has ended.
struct Landed<'a> {
    job: Job,
    worker: &'a dyn Worker,
    folder: TempDir,
    took: Duration,
    result: Result<(), Failure>,
}

/// The launches of one command.
#[derive(Default)]
struct Flights {
    flying: Vec<JobId>,
    failures: BTreeMap<JobId, u32>,
    given_up: Option<Ending>,
}

fn pause_after(failures: u32) -> Duration {
    failures.checked_sub(1).map_or(Duration::ZERO, |earlier| FIRST_PAUSE * 4u32.pow(earlier))
}

impl<'a> Driver<'a> {
    /// Jobs wait on other programs, and commits come one at a time, so one thread is enough.
    pub fn drive(&self, writer: &mut Writer<'_>) -> Result<Ending> {
        let workspace = Workspace::new(writer);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let ending = runtime.block_on(self.work(writer, &workspace))?;
        match writer.plan() {
            Plan::Accepted => workspace.clear()?,
            Plan::Stopped(_) => workspace.tidy()?,
            _ => {}
        }
        Ok(ending)
    }

    async fn work(&self, writer: &mut Writer<'_>, workspace: &Workspace) -> Result<Ending> {
        let mut interrupt = signal(SignalKind::interrupt())?;
        let (mut flights, mut launches) = (Flights::default(), FuturesUnordered::new());
        loop {
            // An edit by hand changes what jobs read, so those under way land first, and no more start.
            if launches.is_empty()
                && let Some(event) = writer.import_edits()?
            {
                (self.watch)(Progress::Recorded { run: writer, event: &event, findings: &[] });
            }
            match writer.plan() {
                Plan::Jobs(jobs) if flights.given_up.is_none() && writer.edited()?.is_empty() => {
                    for id in jobs {
                        let Some(worker) = self.crew.worker(&id.role) else { continue };
                        if flights.flying.len() < self.settings.parallel_jobs()
                            && !flights.flying.contains(&id)
                        {
                            let pause = pause_after(flights.failures.get(&id).copied().unwrap_or(0));
                            let (job, folder) = self.prepare(writer, workspace, &id, worker)?;
                            launches.push(self.launch(job, folder, worker, pause));
                            flights.flying.push(id);
                        }
                    }
                }
                // Jobs that are under way have been paid for, so they land before the run stops.
                Plan::Record(event) if launches.is_empty() => {
                    self.record(writer, *event)?;
                    continue;
                }
                Plan::Inspect => {
                    let event = writer.inspection(self.source)?;
                    self.record(writer, event)?;
                    continue;
                }
                _ => {}
            }
            tokio::select! {
                biased;
                _ = interrupt.recv() => return Ok(Ending::Interrupted),
                landed = launches.next() => match landed {
                    Some(landed) => self.land(writer, landed, &mut flights)?,
                    None => return Ok(flights.given_up.unwrap_or(Ending::Settled)),
                },
            }
        }
    }

    fn prepare(
        &self,
        run: &Run<'_>,
        workspace: &Workspace,
        id: &JobId,
        worker: &dyn Worker,
    ) -> Result<(Job, TempDir)> {
        if worker.needs_checkout() {
            workspace.check_out(self.source)?;
        }
        let job = Job::new(run, id)?;
        let folder = workspace.fresh_folder(&job)?;
        Ok((job, folder))
    }

    async fn launch(&self, job: Job, folder: TempDir, worker: &'a dyn Worker, pause: Duration) -> Landed<'a> {
        if !pause.is_zero() {
            (self.watch)(Progress::Retrying { job: &job.id, pause });
            tokio::time::sleep(pause).await;
        }
        (self.watch)(Progress::Launched { job: &job, worker: worker.name() });
        let (name, start) = (job.id.to_string(), Instant::now());
        let launch = Launch {
            job: &name,
            attempt: job.attempt,
            folder: folder.path(),
            timeout: self.settings.timeout(),
        };
        let result = worker.work(launch).await;
        Landed { job, worker, folder, took: start.elapsed(), result }
    }

    fn land(&self, writer: &mut Writer<'_>, landed: Landed<'_>, flights: &mut Flights) -> Result<()> {
        let Landed { job, worker, folder, took, result } = landed;
        flights.flying.retain(|id| *id != job.id);
        let turn = job.turn(worker.name(), u64::try_from(took.as_millis()).ok());
        let Err(Failure { cause, may_pass }) = result else {
            flights.failures.remove(&job.id);
            let judged = job.judge(folder.path(), self.source);
            let event = writer.hand_in(&job, turn, &judged)?;
            (self.watch)(Progress::Recorded { run: writer, event: &event, findings: judged.findings() });
            return Ok(());
        };
        self.record(writer, Event::LaunchFailed { turn, cause: cause.clone() })?;
        let failures = flights.failures.entry(job.id.clone()).or_default();
        *failures += 1;
        if !may_pass || *failures >= LAUNCHES {
            flights.given_up.get_or_insert(Ending::Failed { job: job.id, cause });
        }
        Ok(())
    }

    fn record(&self, writer: &mut Writer<'_>, event: Event) -> Result<()> {
        writer.record(event.clone(), Vec::new())?;
        (self.watch)(Progress::Recorded { run: writer, event: &event, findings: &[] });
        Ok(())
    }
}
