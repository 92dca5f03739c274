//! One launch of a job, from the laying out of its folder until its cost is known.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::Result;
use tempfile::TempDir;

use super::context::{DriverContext, Progress};
use super::folders::{JobFolders, read_submission};
use crate::artifact::{Job, JobSource, Submission};
use crate::format::{JobId, LaunchRecord};
use crate::run::store::{Run, debug_folder};
use crate::worker::{Candidate, Failure, Launch, Meter, Needs, Shell, Worker};

pub struct RunningJob<'a> {
    pub job: Box<dyn Job>,
    pub worker: &'a dyn Worker,
    context: &'a DriverContext<'a>,
    /// A worker that needs no folder has none, and leaves its outputs in memory.
    folder: Option<TempDir>,
    outputs: Cell<Option<Candidate>>,
    checkout: PathBuf,
    shell: Option<Shell>,
    stable_bytes: usize,
    debug_file: Option<PathBuf>,
    meter: Meter,
    started: Cell<Instant>,
}

impl<'a> RunningJob<'a> {
    pub fn prepare(
        context: &'a DriverContext<'a>,
        run: &Run<'_>,
        job: Box<dyn Job>,
        worker: &'a dyn Worker,
        meter: Meter,
    ) -> Result<Self> {
        let folders = JobFolders::new(run);
        let settings = context.settings;
        let attempt = job.attempt();
        let checkout = folders.checkout(&*job);
        let reads_files = worker.needs() == Needs::Checkout;
        let is_editable = matches!(job.source(), JobSource::Editable(_));
        if reads_files || is_editable {
            context.report_saved(folders.prepare_checkout(&*job, context.source, false)?);
        }
        let packet = (worker.needs() > Needs::Nothing).then(|| job.packet(reads_files.then_some(&checkout)));
        let debug = settings.launches.debug.then(|| debug_folder(run.repo, &run.id));
        if let Some(folder) = &debug {
            std::fs::create_dir_all(folder)?;
        }
        let has_shell = is_editable && settings.test.allow_shell;
        Ok(Self {
            folder: packet.as_ref().map(|packet| folders.fresh_folder(&*job, packet)).transpose()?,
            outputs: Cell::default(),
            checkout,
            shell: if has_shell { Some(settings.test.shell(run.repo)?) } else { None },
            stable_bytes: packet.map_or(0, |packet| packet.stable_bytes),
            debug_file: debug.map(|folder| folder.join(format!("{}.{}.jsonl", attempt.job, attempt.number))),
            meter,
            started: Cell::new(Instant::now()),
            job,
            worker,
            context,
        })
    }

    pub fn id(&self) -> &JobId {
        &self.job.attempt().job
    }

    /// Has the worker do the job, after a pause if an earlier launch failed.
    pub async fn run(self: Rc<Self>, pause: Duration) -> (Rc<Self>, Result<(), Failure>) {
        let DriverContext { source, settings, watch, .. } = self.context;
        let job = self.id();
        let attempt = self.job.attempt().number;
        if !pause.is_zero() {
            watch(Progress::Retrying { job, pause });
            tokio::time::sleep(pause).await;
        }
        watch(Progress::Launched { job, attempt, worker: self.worker.name() });
        self.started.set(Instant::now());
        let own_source = if let JobSource::Other(own) = self.job.source() { own } else { source };
        let launch = Launch {
            job: &job.to_string(),
            attempt,
            folder: self.folder(),
            outputs: &self.outputs,
            stable_bytes: self.stable_bytes,
            source: Some((own_source, &self.checkout)),
            changes_source: matches!(self.job.source(), JobSource::Editable(_)),
            shell: self.shell.as_ref(),
            timeout: settings.launches.timeout(),
            waits_for_limits: settings.launches.wait,
            check: &|| self.job.check(self.submission(), source),
            exchange: self.job.exchange(),
            meter: &self.meter,
            tell: &|activity| watch(Progress::Active { job, activity }),
            debug: self.debug_file.as_deref(),
        };
        let result = self.worker.work(launch).await;
        (Rc::clone(&self), result)
    }

    pub fn submission(&self) -> Submission {
        match self.outputs.take() {
            Some(candidate) => Submission { candidate, unusable: Vec::new() },
            None => read_submission(&*self.job, self.folder()),
        }
    }

    /// Keeps what the worker has written, though its launch has not ended well.
    pub fn keep_unfinished(&self, run: &Run<'_>) -> Result<()> {
        let Some(folder) = &self.folder else { return Ok(()) };
        JobFolders::new(run).keep_unfinished(&*self.job, folder.path())
    }

    fn folder(&self) -> &Path {
        self.folder.as_ref().map_or(Path::new(""), TempDir::path)
    }

    /// The launch, with what it has cost so far.
    pub fn launch(&self) -> LaunchRecord {
        LaunchRecord {
            milliseconds: u64::try_from(self.started.get().elapsed().as_millis()).ok(),
            model: self.meter.model(),
            tokens: self.meter.tokens(),
            ..self.job.attempt().launch(self.worker.name())
        }
    }
}
