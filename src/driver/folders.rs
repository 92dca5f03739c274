//! The folders that workers see, outside any repository: one for each job, and the source.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::drafts::{self, fingerprint};
use crate::artifact::{Job, JobSource, Packet, Submission};
use crate::evidence::EVIDENCE;
use crate::format::{JobId, RunId};
use crate::git::{Repo, Source};
use crate::page::finding::Finding;
use crate::run::store::{Run, save_files};
use crate::util::files::{self, MAX_BYTES};
use crate::worker::ANSWERS;

const TICKET: &str = "job.json";
const BEGUN: &str = "An earlier launch of this job was cut short. `out/` holds what it had written: check that, and go on from it.\n";

/// The part of `job.json` that leads from a job's folder back to its run.
#[derive(Serialize, Deserialize)]
pub struct Ticket {
    pub run: RunId,
    pub job: String,
    pub repository: PathBuf,
}

impl Ticket {
    /// The job folder that the command was started in, if it was. A `job.json` anywhere else may
    /// have come with a clone, and must not choose the repository.
    pub fn here() -> Option<(PathBuf, Self)> {
        let here = std::env::current_dir().ok()?;
        let read = |folder: &Path| {
            Some((folder.to_owned(), serde_json::from_slice(&fs::read(folder.join(TICKET)).ok()?).ok()?))
        };
        let is_ours = |folder: &&Path| {
            folder.parent().is_some_and(|parent| parent.ends_with("jobs") || parent.ends_with("launches"))
                && folder.ancestors().nth(3).is_some_and(|root| root.ends_with("git-correx"))
        };
        // The command may have been started in the job's folder, or in its `in/` or `out/`.
        here.ancestors().take(2).filter(is_ours).find_map(read)
    }
}

pub struct JobFolders {
    root: PathBuf,
    work: PathBuf,
    run: RunId,
    request: Option<String>,
    repository: PathBuf,
}

impl JobFolders {
    pub fn new(run: &Run<'_>) -> Self {
        Self {
            root: run.cache_folder(),
            work: run.work_folder(),
            run: run.id.clone(),
            request: run.spec.request.clone(),
            repository: run.repo.common_dir(),
        }
    }

    /// Where a job finds the source as files.
    pub(super) fn checkout(&self, job: &dyn Job) -> PathBuf {
        match job.source() {
            JobSource::Editable(checkout) => checkout.path().to_owned(),
            JobSource::Other(_) => self.root.join(format!("source/{}", job.attempt().job)),
            JobSource::Pinned | JobSource::Unused => self.root.join("source/commit"),
        }
    }

    /// Puts the source where a job finds it. Returns the ref under which earlier edits there were saved.
    pub fn prepare_checkout(
        &self,
        job: &dyn Job,
        pinned: &Source,
        is_manual: bool,
    ) -> Result<Option<String>> {
        match job.source() {
            JobSource::Editable(checkout) => return checkout.prepare(is_manual),
            JobSource::Other(source) => self.check_out(source, self.checkout(job))?,
            JobSource::Pinned => self.check_out(pinned, self.checkout(job))?,
            JobSource::Unused => {}
        }
        Ok(None)
    }

    /// Jobs share a checkout, and a verifier must not read what an author has altered there. So its
    /// fingerprint is kept beside it, and it is made anew when that no longer matches.
    fn check_out(&self, source: &Source, folder: PathBuf) -> Result<()> {
        let kept = folder.with_extension("seal");
        if fs::read_to_string(&kept).is_ok_and(|old| old != fingerprint(&folder)) {
            files::remove(&kept)?;
            files::remove(&folder)?;
        }
        self.create_whole(&folder, |partial| {
            source.check_out(partial)?;
            files::write(&kept, fingerprint(partial))
        })
    }

    /// Fills a folder under another name first, so that no one ever sees half of it.
    fn create_whole(&self, folder: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        if folder.exists() {
            return Ok(());
        }
        let partial = temporary(folder.parent().unwrap_or(folder), ".partial-")?;
        fill(partial.path())?;
        match fs::rename(partial.path(), folder) {
            Err(error) if !folder.exists() => {
                Err(error).with_context(|| format!("cannot create {}", folder.display()))
            }
            _ => Ok(()),
        }
    }

    /// A folder for one launch, which no other launch has ever seen.
    pub fn fresh_folder(&self, job: &dyn Job, packet: &Packet) -> Result<TempDir> {
        let folder = temporary(&self.root.join("launches"), &format!("{}.", job.attempt().job))?;
        self.write_inputs(job, packet, folder.path())?;
        if self.write_outputs(job, folder.path())? {
            files::write(&folder.path().join("prompt.md"), format!("{}\n{BEGUN}", packet.prompt))?;
        }
        Ok(folder)
    }

    pub fn manual_path(&self, job: &JobId) -> PathBuf {
        self.work.join("jobs").join(job.to_string())
    }

    /// The folder of a manual job. It keeps its place from attempt to attempt, and `out/` is
    /// written only once, because someone may be working there.
    pub fn manual_folder(&self, job: &dyn Job) -> Result<PathBuf> {
        let folder = self.manual_path(&job.attempt().job);
        self.create_whole(&folder, |folder| {
            self.write_outputs(job, folder).and_then(|_| drafts::seal(folder))
        })?;
        self.write_inputs(job, &job.packet(Some(&self.checkout(job))), &folder)?;
        Ok(folder)
    }

    fn write_inputs(&self, job: &dyn Job, packet: &Packet, folder: &Path) -> Result<()> {
        fs::create_dir_all(folder.join("in"))?;
        for (name, text) in &packet.inputs {
            files::write(&folder.join("in").join(name), text)?;
        }
        let mut ticket = serde_json::json!({
            "run": self.run,
            "job": job.attempt().job.to_string(),
            "role": job.attempt().job.role,
            "round": job.attempt().job.round,
            "attempt": job.attempt().number,
            "request": self.request,
            "source": self.checkout(job).to_string_lossy(),
            "repository": self.repository.to_string_lossy(),
        });
        for (field, value) in packet.fields.as_object().into_iter().flatten() {
            ticket[field] = value.clone();
        }
        ticket["refusals"] = job.attempt().defects.clone().into();
        files::write(&folder.join(TICKET), format!("{ticket:#}\n"))?;
        files::write(&folder.join("prompt.md"), &packet.prompt)
    }

    /// Notes that a manual job's `out/`, as it is now, is in the history.
    pub fn note_handed_in(&self, job: &JobId) -> Result<()> {
        let folder = self.manual_path(job);
        if folder.exists() { drafts::seal(&folder) } else { Ok(()) }
    }

    /// What people have written for manual jobs and never handed in, by its path below the jobs' folder.
    pub(super) fn drafts(&self) -> Result<Vec<(String, Vec<u8>)>> {
        drafts::unsaved(&self.work.join("jobs"))
    }

    /// Keeps what a launch has written so far, for the next launch to start from.
    pub(super) fn keep_unfinished(&self, job: &dyn Job, launch: &Path) -> Result<()> {
        for (name, _) in job.outputs() {
            let bytes = files::read_limited(&launch.join("out").join(name), MAX_BYTES).ok().flatten();
            if let Some(bytes) = bytes {
                files::write(&self.unfinished(job).join(name), bytes)?;
            }
        }
        Ok(())
    }

    fn unfinished(&self, job: &dyn Job) -> PathBuf {
        self.work.join(format!("unfinished/{}.{}", job.attempt().job, job.attempt().number))
    }

    /// Fills `out/`. Returns whether it holds the work of a launch that did not finish.
    fn write_outputs(&self, job: &dyn Job, folder: &Path) -> Result<bool> {
        let out = folder.join("out");
        let mut is_begun = false;
        fs::create_dir_all(&out)?;
        for (name, start) in job.outputs() {
            let start = start.map(String::into_bytes);
            let begun = fs::read(self.unfinished(job).join(name)).ok();
            is_begun |= begun.is_some() && begun != start;
            if let Some(bytes) = begun.or(start) {
                files::write(&out.join(name), bytes)?;
            }
        }
        Ok(is_begun)
    }

    /// Removes what can be made again. Manual jobs' folders and an implementer's checkout stay.
    pub fn tidy(&self) -> Result<()> {
        files::remove(&self.root.join("launches"))?;
        files::remove(&self.root.join("source"))
    }

    /// Removes them all. Returns the ref that keeps the drafts which were never handed in, if there were any.
    pub fn clear(&self, repo: &Repo) -> Result<Option<String>> {
        let subject = format!("Drafts that {} never took in", self.run);
        let saved = save_files(repo, &self.run, self.drafts()?, &subject)?;
        files::remove(&self.work)?;
        files::remove(&self.root)?;
        Ok(saved)
    }
}

/// Reads a job's declared outputs from its folder. Nothing else there is read.
pub fn read_submission(job: &dyn Job, folder: &Path) -> Submission {
    let mut submission = Submission::default();
    for (name, _) in job.outputs() {
        let bytes = files::read_limited(&folder.join("out").join(name), MAX_BYTES);
        let decode = |bytes| String::from_utf8(bytes).ok().context("it is not UTF-8");
        match bytes.and_then(|bytes| bytes.map(decode).transpose()) {
            Ok(text) if name == ANSWERS => submission.candidate.answers = text,
            Ok(text) if name == EVIDENCE => submission.candidate.evidence = text,
            Ok(text) => submission.candidate.report = text,
            Err(error) => submission.unusable.push(
                Finding::new("unreadable-output", format!("out/{name} cannot be read: {error}"))
                    .in_file(name),
            ),
        }
    }
    submission
}

fn temporary(parent: &Path, prefix: &str) -> Result<TempDir> {
    let made = fs::create_dir_all(parent).and_then(|()| TempDir::with_prefix_in(prefix, parent));
    made.with_context(|| {
        format!("cannot write to {}; XDG_CACHE_HOME and XDG_DATA_HOME choose other places", parent.display())
    })
}
