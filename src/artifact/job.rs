//! A job of any artifact, as the driver, the job folders and `submit` deal with it.

use std::path::Path;

use anyhow::Result;

use super::packet::Packet;
use crate::evidence::EVIDENCE;
use crate::format::{Event, FILES, JobId, LaunchRecord, Refusal, TextId};
use crate::git::{Repo, Source, TreeEdit};
use crate::page::finding::Finding;
use crate::run::store::{NewEntry, Run, Writer};
use crate::util::id::Id;
use crate::util::text::bullet;
use crate::util::tree::FileChange;
use crate::worker::{ANSWERS, Candidate, Exchange};

/// One attempt at a job. It holds copies of all that it reads, so it stays valid while other jobs finish.
pub trait Job {
    fn attempt(&self) -> &Attempt;

    /// `checkout` is where the source is, for a worker that reads it as files.
    fn packet(&self, checkout: Option<&Path>) -> Packet;

    /// The files that the worker must leave in `out/`, the main one first, with what each holds at the start.
    fn outputs(&self) -> Vec<(&'static str, Option<String>)>;

    /// The acceptance check. It records no event, so it serves as a worker's self-check too.
    fn judge(&self, submission: Submission, source: &Source) -> Result<Acceptance<'_>, Refused>;

    /// The job as a conversation, if a model can do it in one reply with no tools.
    fn exchange(&self) -> Option<Exchange> {
        None
    }

    fn source(&self) -> JobSource<'_> {
        JobSource::Pinned
    }

    /// The groups of texts that should each get a job of their own, if there are several.
    fn parts(&self) -> Vec<Vec<TextId>> {
        Vec::new()
    }

    /// What to record instead of a result that cannot be had; `None` if the run needs the result.
    fn fallback(&self, _: &Run<'_>, _: Obstacle<'_>) -> Result<Option<NewEntry>> {
        Ok(None)
    }
}

/// Makes the commit for a submission that passed.
pub type Acceptance<'a> = Box<dyn FnOnce(&mut Writer<'_>, LaunchRecord) -> Result<NewEntry> + 'a>;

impl dyn Job {
    /// The defects for which a submission would be refused.
    pub fn check(&self, submission: Submission, source: &Source) -> Vec<Finding> {
        self.judge(submission, source).err().map_or(Vec::new(), |refused| refused.findings)
    }

    /// Commits a submission as the new version, or as a refusal beside the old one. Returns its defects.
    pub fn hand_in(
        &self,
        writer: &mut Writer<'_>,
        launch: LaunchRecord,
        submission: Submission,
        source: &Source,
    ) -> Result<Vec<Finding>> {
        let folder = format!(".correx/refused/{}/", launch.job.text());
        let (mut entry, findings) = match self.judge(submission, source) {
            Ok(acceptance) => (acceptance(writer, launch)?, Vec::new()),
            Err(refused) => (self.refusal(writer, launch, &refused, &folder)?, refused.findings),
        };
        // A refused candidate stays in the tree only until its job ends.
        if !matches!(entry.event, Event::CandidateRefused { .. }) {
            entry.edits.push((folder, None));
        }
        writer.record(entry)?;
        if let JobSource::Editable(checkout) = self.source() {
            checkout.note_recorded(writer)?;
        }
        Ok(findings)
    }

    /// The commit for a refused submission. After the last attempt, the job's fallback takes its place.
    fn refusal(
        &self,
        run: &Run<'_>,
        launch: LaunchRecord,
        refused: &Refused,
        folder: &str,
    ) -> Result<NewEntry> {
        if self.attempt().is_last
            && let Some(entry) = self.fallback(run, Obstacle::Refusals(launch.clone(), refused))?
        {
            return Ok(entry);
        }
        refused.entry(run.repo, launch, folder, self.outputs()[0].0)
    }
}

/// Which source a job works on.
pub enum JobSource<'a> {
    Unused,
    /// The run's own commit.
    Pinned,
    /// Another commit, made for this job.
    Other(&'a Source),
    Editable(&'a dyn EditableCheckout),
}

/// A checkout whose edits are a job's output.
pub trait EditableCheckout {
    fn path(&self) -> &Path;

    /// Puts it into the state that the job starts from, unless a person is already doing this manual
    /// job there. Returns the ref under which other edits were saved.
    fn prepare(&self, is_manual: bool) -> Result<Option<String>>;

    /// Notes that the run's last commit has its edits, accepted or refused, so that they need no saving.
    fn note_recorded(&self, run: &Run<'_>) -> Result<()>;
}

/// Why a job's result cannot be had.
pub enum Obstacle<'a> {
    /// Asked before each launch: its step may need a model, and have only the builtin worker.
    NoModel,
    /// Its worker has failed for the last time, for this cause.
    Outage(LaunchRecord, String),
    /// Its last attempt was refused.
    Refusals(LaunchRecord, &'a Refused),
}

#[derive(Default)]
pub struct Attempt {
    pub job: JobId,
    /// From 1.
    pub number: u32,
    /// Whether a refusal would use up the job's attempts.
    pub is_last: bool,
    /// What the attempt before it handed in, and why that was refused. Both are empty at first.
    pub refused: Candidate,
    pub defects: Vec<String>,
}

impl Attempt {
    pub fn next(run: &Run<'_>, job: &JobId) -> Result<Self> {
        let first = Self { job: job.clone(), number: 1, ..Self::default() };
        let Some(earlier) = run.state.attempts.get(job) else { return Ok(first) };
        let text = |blob: &Option<Id>| blob.as_ref().map(|blob| run.repo.text(blob)).transpose();
        Ok(Self {
            number: earlier.refused + 1,
            is_last: earlier.refused + 1 >= earlier.allowed,
            refused: Candidate {
                report: text(&earlier.last.report)?,
                answers: text(&earlier.last.answers)?,
                evidence: text(&earlier.last.evidence)?,
            },
            defects: earlier.last.defects.clone(),
            ..first
        })
    }

    pub fn launch(&self, worker: &str) -> LaunchRecord {
        LaunchRecord::new(self.job.clone(), self.number, worker)
    }
}

/// What a worker has left in `out/`.
#[derive(Default)]
pub struct Submission {
    pub candidate: Candidate,
    /// The defects that keep it from being checked at all, such as a file that cannot be read.
    pub unusable: Vec<Finding>,
}

impl Submission {
    pub fn judge<T>(self, check: impl FnOnce(&Candidate) -> Result<T, Vec<Finding>>) -> Result<T, Refused> {
        let judged = if self.unusable.is_empty() { check(&self.candidate) } else { Err(self.unusable) };
        judged.map_err(|findings| Refused { candidate: self.candidate, change: None, findings })
    }
}

/// A candidate that did not pass. It is kept for people to read, and for the next attempt to start from.
pub struct Refused {
    pub candidate: Candidate,
    pub change: Option<Vec<FileChange>>,
    pub findings: Vec<Finding>,
}

impl Refused {
    /// The commit that keeps it in a `folder` of the run, where `output` names its main file.
    fn entry(&self, repo: &Repo, launch: LaunchRecord, folder: &str, output: &str) -> Result<NewEntry> {
        let store = |text: &Option<String>| text.as_ref().map(|text| repo.store(text)).transpose();
        let defects: Vec<_> = self.findings.iter().map(Finding::to_string).collect();
        let reasons = store(&Some(defects.iter().map(|defect| bullet(defect)).collect()))?;
        let report = store(&self.candidate.report)?;
        let answers = store(&self.candidate.answers)?;
        let evidence = store(&self.candidate.evidence)?;
        let texts = [
            (output, report.clone()),
            (ANSWERS, answers.clone()),
            (EVIDENCE, evidence.clone()),
            ("reasons.md", reasons),
        ];
        let texts = texts.into_iter().filter_map(|(name, blob)| Some((name.to_owned(), blob?)));
        let changed = self.change.iter().flatten();
        let files =
            changed.filter_map(|file| Some((format!("{FILES}{}", file.path), file.new.clone()?.blob)));
        let edits = vec![replace_folder(repo, folder, texts.chain(files))?];
        let refusal = Refusal { report, answers, evidence, defects, change: self.change.clone() };
        Ok(NewEntry { event: Event::CandidateRefused { launch, refusal }, edits })
    }
}

/// The edit after which a folder of the run holds just these files.
pub fn replace_folder(
    repo: &Repo,
    path: &str,
    files: impl IntoIterator<Item = (String, Id)>,
) -> Result<TreeEdit> {
    let files: Vec<_> = files.into_iter().map(|(path, blob)| (path, Some(blob))).collect();
    Ok((path.to_owned(), (!files.is_empty()).then(|| repo.write_tree(None, &files)).transpose()?))
}
