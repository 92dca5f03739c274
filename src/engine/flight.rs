//! One launch of a job, from its folder being laid out to its cost being known.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::Result;
use tempfile::TempDir;

use super::assignment::{Assignment, Judged};
use super::driver::{Driver, Progress};
use super::event::{JobId, Turn};
use super::run::Run;
use super::settings::Settings;
use super::workspace::Workspace;
use crate::report::acceptance::Candidate;
use crate::worker::{Failure, Launch, Meter, Needs, Shell, Worker};

pub struct Flight<'a> {
    pub job: Assignment,
    pub worker: &'a dyn Worker,
    driver: &'a Driver<'a>,
    folder: Option<TempDir>,
    outputs: Cell<Option<Candidate>>,
    checkout: PathBuf,
    shell: Option<Shell>,
    stable_bytes: usize,
    debug: Option<PathBuf>,
    meter: Meter,
    started: Cell<Instant>,
}

impl<'a> Flight<'a> {
    pub fn prepare(
        driver: &'a Driver<'a>,
        run: &Run<'_>,
        id: &JobId,
        worker: &'a dyn Worker,
        meter: Meter,
    ) -> Result<Self> {
        let (workspace, job) = (Workspace::new(run), Assignment::new(run, id)?);
        let checkout = workspace.source(&job);
        if (worker.needs() == Needs::Checkout || job.bench().is_some())
            && let Some(name) = workspace.supply(&job, driver.source, false)?
        {
            (driver.watch)(Progress::Saved { name: &name });
        }
        let shell = job
            .bench()
            .filter(|_| driver.settings.allow_shell)
            .map(|_| driver.settings.shell(run.repo))
            .transpose()?;
        let packet = (worker.needs() > Needs::Nothing)
            .then(|| job.packet((worker.needs() == Needs::Checkout).then_some(&checkout)));
        let folder = packet.as_ref().map(|packet| workspace.fresh_folder(&job, packet)).transpose()?;
        let debug = driver.settings.debug.then(|| Settings::debug_folder(run.repo, &run.id));
        debug.as_ref().map(std::fs::create_dir_all).transpose()?;
        let debug = debug.map(|folder| folder.join(format!("{id}.{}.jsonl", job.attempt())));
        Ok(Self {
            job,
            worker,
            driver,
            folder,
            outputs: Cell::default(),
            checkout,
            shell,
            stable_bytes: packet.map_or(0, |packet| packet.stable_bytes),
            debug,
            meter,
            started: Cell::new(Instant::now()),
        })
    }

    pub async fn fly(self: Rc<Self>, pause: Duration) -> (Rc<Self>, Result<(), Failure>) {
        let (job, watch) = (&self.job, self.driver.watch);
        if !pause.is_zero() {
            watch(Progress::Retrying { job: job.id(), pause });
            tokio::time::sleep(pause).await;
        }
        watch(Progress::Launched { job, worker: self.worker.name() });
        self.started.set(Instant::now());
        let launch = Launch {
            job: &job.id().to_string(),
            attempt: job.attempt(),
            folder: self.folder(),
            outputs: &self.outputs,
            stable_bytes: self.stable_bytes,
            source: Some((job.view().unwrap_or(self.driver.source), &self.checkout)),
            changes_source: job.bench().is_some(),
            shell: self.shell.as_ref(),
            timeout: self.driver.settings.timeout(),
            waits_for_limits: self.driver.settings.wait,
            check: &|| self.judge().findings().to_vec(),
            exchange: job.exchange(),
            meter: &self.meter,
            tell: &|activity| watch(Progress::Active { job: job.id(), activity }),
            debug: self.debug.as_deref(),
        };
        let result = self.worker.work(launch).await;
        (Rc::clone(&self), result)
    }

    pub fn judge(&self) -> Judged {
        match self.outputs.take() {
            Some(candidate) => self.job.judge_candidate(candidate, Vec::new(), self.driver.source),
            None => self.job.judge(self.folder(), self.driver.source),
        }
    }

    fn folder(&self) -> &Path {
        self.folder.as_ref().map_or(Path::new(""), TempDir::path)
    }

    /// The launch, with what it has cost so far.
    pub fn turn(&self) -> Turn {
        let milliseconds = u64::try_from(self.started.get().elapsed().as_millis()).ok();
        Turn {
            milliseconds,
            model: self.meter.model(),
            tokens: self.meter.tokens(),
            ..self.job.turn(self.worker.name())
        }
    }
}
