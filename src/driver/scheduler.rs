//! Follows the plan: launches jobs, and commits each result as it comes.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use futures_util::StreamExt;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;

use super::context::{DriverContext, Progress};
use super::decision::import_edits;
use super::folders::JobFolders;
use super::running_job::RunningJob;
use crate::artifact::{GateContext, Job, Obstacle};
use crate::format::{Event, JobId, Part};
use crate::run::engine::Plan;
use crate::run::store::{NewEntry, Run, Writer};
use crate::util::interrupt::{self, unless_interrupted};
use crate::worker::{Budget, Failure, FailureKind, Meter, Worker};

/// How often one command launches a job that keeps failing.
const LAUNCHES: u32 = 3;
/// The pause before the second launch. Each later one is four times as long as the one before it.
const FIRST_PAUSE: Duration = Duration::from_millis(250);

/// Each commit stores its folders' listings anew, so a commit for each of thousands of files would take
/// quadratic time and space. Above this many, jobs that cost nothing to do again share one.
const MANY_JOBS: usize = 50;

/// Why the driver returned.
#[derive(Debug)]
pub enum Ending {
    /// Nothing is left to launch: the run is accepted, stopped, or waits for a manual job.
    Settled,
    Interrupted,
    Failed {
        job: JobId,
        failure: Failure,
    },
}

/// Takes a run as far as it goes.
pub fn drive(context: &DriverContext<'_>, writer: &mut Writer<'_>) -> Result<Ending> {
    let budget = Budget::new(writer.tokens(), context.settings.launches.max_tokens.filter(|&cap| cap > 0));
    let scheduler = Scheduler {
        context,
        budget: Rc::new(budget),
        running: BTreeMap::new(),
        results: FuturesUnordered::new(),
        failures: BTreeMap::new(),
        given_up: None,
    };
    let ending = interrupt::block_on(scheduler.run(writer))??;
    writer.update_worktree()?;
    if writer.state.is_accepted() {
        context.report_saved(context.artifacts.main(&writer.workflow).save_unfinished(writer)?);
        context.report_saved(JobFolders::new(writer).clear(writer.repo)?);
    } else if writer.state.stopped.is_some() {
        JobFolders::new(writer).tidy()?;
    }
    Ok(ending)
}

type Finished<'a> = (Rc<RunningJob<'a>>, Result<(), Failure>);

/// The launches of one command. A crash loses these, and nothing else.
struct Scheduler<'a> {
    context: &'a DriverContext<'a>,
    budget: Rc<Budget>,
    running: BTreeMap<JobId, Rc<RunningJob<'a>>>,
    results: FuturesUnordered<LocalBoxFuture<'a, Finished<'a>>>,
    /// How often in a row each job's launch has failed.
    failures: BTreeMap<JobId, u32>,
    /// Once a job has failed for good, no more are started.
    given_up: Option<Ending>,
}

impl<'a> Scheduler<'a> {
    async fn run(mut self, writer: &mut Writer<'_>) -> Result<Ending> {
        let &DriverContext { source, settings, artifacts, watch, .. } = self.context;
        loop {
            // A person's edit changes what jobs read, so those under way finish first, and no more start.
            if self.running.is_empty() && import_edits(writer)? {
                watch(Progress::Recorded { run: writer, findings: &[] });
            }
            let entry = match writer.plan() {
                Plan::Jobs(jobs) if self.given_up.is_none() && writer.edited()?.is_empty() => {
                    if self.are_many_and_instant(writer, &jobs) {
                        self.do_together(writer, jobs).await?;
                        continue;
                    }
                    self.start(writer, jobs)?
                }
                // Jobs that are under way have been paid for, so they are recorded before the run stops.
                Plan::Record(event) if self.running.is_empty() => Some(NewEntry::from(*event)),
                Plan::Merge(job) => Some(artifacts.merge_parts(writer, settings, &job)?),
                Plan::Gate(gate) => {
                    writer.update_worktree()?;
                    let announce_test = &|| watch(Progress::Testing);
                    let context = GateContext { run: writer, settings, source, announce_test };
                    let Some(entry) = unless_interrupted(artifacts.gate(gate, context)).await else {
                        break;
                    };
                    Some(entry?)
                }
                Plan::Jobs(_) | Plan::Record(_) | Plan::Stopped(_) | Plan::Accepted => None,
            };
            if let Some(entry) = entry {
                self.record(writer, entry)?;
                continue;
            }
            if !self.running.values().all(|job| job.worker.is_instant()) {
                writer.update_worktree()?;
            }
            match unless_interrupted(self.results.next()).await {
                Some(Some((job, result))) => self.finish(writer, &job, result)?,
                Some(None) => return Ok(self.given_up.unwrap_or(Ending::Settled)),
                None => break,
            }
        }
        self.results.clear();
        self.running.values().try_for_each(|job| job.keep_unfinished(writer))?;
        // What the abandoned jobs have spent still counts against the cap.
        for launch in self.running.values().map(|job| job.launch()).filter(|launch| launch.tokens.is_some()) {
            self.record(writer, Event::LaunchFailed { launch, cause: "interrupted".to_owned() })?;
        }
        Ok(Ending::Interrupted)
    }

    /// Launches those of some jobs that there is room for. Returns what to record instead, if one is too
    /// large and must be divided, or if their step needs a model and has none.
    fn start(&mut self, writer: &Writer<'_>, jobs: Vec<JobId>) -> Result<Option<NewEntry>> {
        let &DriverContext { settings, artifacts, .. } = self.context;
        for id in jobs {
            let worker = self.worker_for(writer, &id);
            // A manual job has no worker, and is made here only to see whether it must be divided.
            let may_divide = may_divide(writer, &id, worker);
            if !worker.map_or(may_divide, |worker| self.has_room(&id, worker)) {
                continue;
            }
            let job = artifacts.job(writer, settings, &id)?;
            if let Some(parts) = may_divide.then(|| job.parts()).filter(|parts| parts.len() > 1) {
                return Ok(Some(Event::Divided { parts }.into()));
            }
            let Some(worker) = worker else { continue };
            if let Some(entry) = job.fallback(writer, Obstacle::NoModel)? {
                return Ok(Some(entry));
            }
            let job = self.prepare(writer, job, worker)?;
            let failures = self.failures.get(&id);
            let pause = failures.map_or(Duration::ZERO, |failures| FIRST_PAUSE * 4u32.pow(failures - 1));
            self.results.push(Box::pin(Rc::clone(&job).run(pause)));
            self.running.insert(id, job);
        }
        Ok(None)
    }

    fn prepare(
        &self,
        writer: &Writer<'_>,
        job: Box<dyn Job>,
        worker: &'a dyn Worker,
    ) -> Result<Rc<RunningJob<'a>>> {
        let meter = Meter::new(Rc::clone(&self.budget));
        Ok(Rc::new(RunningJob::prepare(self.context, writer, job, worker, meter)?))
    }

    fn are_many_and_instant(&self, run: &Run<'_>, jobs: &[JobId]) -> bool {
        let is_instant = |job: &JobId| {
            matches!(job.part, Part::File(_))
                && self.worker_for(run, job).is_some_and(|worker| worker.is_instant())
        };
        self.running.is_empty() && jobs.len() > MANY_JOBS && jobs.iter().all(is_instant)
    }

    fn worker_for(&self, run: &Run<'_>, job: &JobId) -> Option<&'a dyn Worker> {
        self.context.workers.get(self.context.settings.workers.for_job(&run.workflow, job))
    }

    /// Does some jobs one after another, and records them in one commit.
    async fn do_together(&mut self, writer: &mut Writer<'_>, jobs: Vec<JobId>) -> Result<()> {
        writer.hold();
        for id in jobs {
            let Some(worker) = self.worker_for(writer, &id).filter(|_| self.given_up.is_none()) else {
                break;
            };
            let job = self.context.artifacts.job(writer, self.context.settings, &id)?;
            let (job, result) = self.prepare(writer, job, worker)?.run(Duration::ZERO).await;
            self.finish(writer, &job, result)?;
        }
        writer.commit_held()
    }

    fn has_room(&self, job: &JobId, worker: &dyn Worker) -> bool {
        let busy = self.running.values().filter(|other| std::ptr::addr_eq(other.worker, worker)).count();
        let parallel = self.context.settings.launches.parallel_jobs();
        !self.running.contains_key(job) && self.running.len() < parallel && busy < worker.capacity()
    }

    fn finish(
        &mut self,
        writer: &mut Writer<'_>,
        running: &RunningJob<'_>,
        result: Result<(), Failure>,
    ) -> Result<()> {
        let job = &running.job;
        let id = running.id();
        let launch = running.launch();
        self.running.remove(id);
        let Err(failure) = result else {
            self.failures.remove(id);
            let findings = job.hand_in(writer, launch, running.submission(), self.context.source)?;
            (self.context.watch)(Progress::Recorded { run: writer, findings: &findings });
            return Ok(());
        };
        running.keep_unfinished(writer)?;
        let failures = self.failures.entry(id.clone()).or_default();
        *failures += 1;
        let is_final = failure.kind != FailureKind::Transient || *failures >= LAUNCHES;
        // A rate limit or a wrong key is no outage: the job can still be done once that is mended.
        let is_outage = is_final && matches!(failure.kind, FailureKind::Transient | FailureKind::Permanent);
        if is_outage
            && let Some(entry) =
                job.fallback(writer, Obstacle::Outage(launch.clone(), failure.cause.clone()))?
        {
            return self.record(writer, entry);
        }
        self.record(writer, Event::LaunchFailed { launch, cause: failure.cause.clone() })?;
        if is_final {
            self.given_up.get_or_insert(Ending::Failed { job: id.clone(), failure });
        }
        Ok(())
    }

    fn record(&self, writer: &mut Writer<'_>, entry: impl Into<NewEntry>) -> Result<()> {
        writer.record(entry)?;
        (self.context.watch)(Progress::Recorded { run: writer, findings: &[] });
        Ok(())
    }
}

/// A verification stays whole if an answer to all of it exists already, in a recording or as a refused attempt.
fn may_divide(run: &Run<'_>, job: &JobId, worker: Option<&dyn Worker>) -> bool {
    run.workflow.is_verification(job)
        && !run.state.attempts.contains_key(job)
        && !worker.is_some_and(|worker| worker.has_recorded(&job.to_string()))
}
