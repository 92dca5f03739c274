//! The folders that workers see, outside any repository: one for each job, and the source.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use walkdir::WalkDir;

use super::assignment::Assignment;
use super::prompt::Packet;
use super::run::Run;
use crate::git::Source;
use crate::{cache, files};

const TICKET: &str = "job.json";

/// The part of `job.json` that leads from a job's folder back to its run.
#[derive(Serialize, Deserialize)]
pub struct Ticket {
    pub run: String,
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
            folder.parent().is_some_and(|it| it.ends_with("jobs") || it.ends_with("launches"))
                && folder.ancestors().nth(3).is_some_and(|it| it.ends_with("git-correx"))
        };
        here.ancestors().take(2).filter(is_ours).find_map(read)
    }
}

pub struct Workspace {
    root: PathBuf,
    run: String,
    request: Option<String>,
    repository: PathBuf,
}

impl Workspace {
    pub fn new(run: &Run<'_>) -> Self {
        let repository = run.repo.common_dir();
        let key = [repository.as_os_str().as_bytes(), run.entries[0].commit.as_str().as_bytes()].concat();
        Self {
            root: cache::folder(&run.id, &key),
            run: run.id.clone(),
            request: run.method.request.clone(),
            repository,
        }
    }

    pub(super) fn checkout(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Where a job finds the source as files.
    pub(super) fn source(&self, job: &Assignment) -> PathBuf {
        match job.bench() {
            Some((bench, _)) => bench.path().to_owned(),
            None => self.checkout(&format!(
                "source/{}",
                if job.view().is_some() { job.id().to_string() } else { "commit".to_owned() }
            )),
        }
    }

    /// Puts the source where a job finds it. Returns the ref under which earlier edits there were saved.
    pub fn supply(&self, job: &Assignment, source: &Source, is_manual: bool) -> Result<Option<String>> {
        match job.bench() {
            Some((bench, start)) => bench.prepare(start, is_manual.then_some(job.id())),
            None if job.id().piece.is_some() => Ok(None),
            None => self.check_out(job.view().unwrap_or(source), self.source(job)).map(|()| None),
        }
    }

    /// Makes sure that the source is checked out, and as it was written. Jobs share the
    /// checkout, and a verifier must not read what an author has altered.
    fn check_out(&self, source: &Source, folder: PathBuf) -> Result<()> {
        let seal = folder.with_extension("seal");
        if fs::read_to_string(&seal).is_ok_and(|sealed| sealed != fingerprint(&folder)) {
            files::remove(&seal)?;
            files::remove(&folder)?;
        }
        self.create_whole(&folder, |partial| {
            source.check_out(partial)?;
            files::write(&seal, fingerprint(partial))
        })
    }

    /// Fills a folder under another name first, so that no one ever sees half of it.
    fn create_whole(&self, folder: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        if folder.exists() {
            return Ok(());
        }
        let partial = self.temporary("partial", "")?;
        fill(partial.path())?;
        fs::create_dir_all(folder.parent().unwrap_or(folder))?;
        match fs::rename(partial.path(), folder) {
            Err(error) if !folder.exists() => {
                Err(error).with_context(|| format!("cannot create {}", folder.display()))
            }
            _ => Ok(()),
        }
    }

    fn temporary(&self, parent: &str, prefix: &str) -> Result<TempDir> {
        let parent = self.root.join(parent);
        let made = fs::create_dir_all(&parent).and_then(|()| TempDir::with_prefix_in(prefix, &parent));
        made.with_context(|| {
            format!("cannot write to {}; XDG_CACHE_HOME chooses another place", parent.display())
        })
    }

    /// A folder for one launch, which no other launch has ever seen.
    pub fn fresh_folder(&self, job: &Assignment, packet: &Packet) -> Result<TempDir> {
        let folder = self.temporary("launches", &format!("{}.", job.id()))?;
        self.write_inputs(job, packet, folder.path())?;
        write_outputs(job, folder.path())?;
        Ok(folder)
    }

    pub fn manual_path(&self, job: &str) -> PathBuf {
        self.root.join("jobs").join(job)
    }

    /// The folder of a manual job. It keeps its place from attempt to attempt, and `out/` is
    /// written only once, because someone may be working there.
    pub fn manual_folder(&self, job: &Assignment) -> Result<PathBuf> {
        let folder = self.manual_path(&job.id().to_string());
        self.create_whole(&folder, |folder| write_outputs(job, folder))?;
        self.write_inputs(job, &job.packet(Some(&self.source(job))), &folder)?;
        Ok(folder)
    }

    fn write_inputs(&self, job: &Assignment, packet: &Packet, folder: &Path) -> Result<()> {
        fs::create_dir_all(folder.join("in"))?;
        for (name, text) in &packet.inputs {
            files::write(&folder.join("in").join(name), text)?;
        }
        let mut ticket = serde_json::json!({
            "run": self.run,
            "job": job.id().to_string(),
            "role": job.id().role,
            "round": job.id().round,
            "attempt": job.attempt(),
            "request": self.request,
            "source": self.source(job).to_string_lossy(),
            "repository": self.repository.to_string_lossy(),
        });
        for (field, value) in job.particulars().as_object().into_iter().flatten() {
            ticket[field] = value.clone();
        }
        files::write(&folder.join(TICKET), format!("{ticket:#}\n"))?;
        files::write(&folder.join("prompt.md"), &packet.prompt)
    }

    /// Whether someone has begun to write a manual job's report.
    pub fn has_draft(&self, job: &Assignment) -> bool {
        let out = self.manual_path(&job.id().to_string()).join("out");
        job.outputs()
            .into_iter()
            .any(|(name, start)| fs::read_to_string(out.join(name)).is_ok_and(|it| Some(it) != start))
    }

    /// Removes all but the manual jobs' folders, which may hold someone's work.
    pub fn tidy(&self) -> Result<()> {
        ["launches", "partial", "source"].iter().try_for_each(|name| files::remove(&self.root.join(name)))
    }

    pub fn clear(&self) -> Result<()> {
        files::remove(&self.root)
    }
}

/// Changes whenever a file under the folder is added, removed or written.
fn fingerprint(folder: &Path) -> String {
    let entries = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter().flatten();
    let describe = |entry: walkdir::DirEntry| {
        let metadata = entry.metadata().ok().filter(|metadata| !metadata.is_dir())?;
        Some(format!("{:?} {} {:?}", entry.path().strip_prefix(folder), metadata.len(), metadata.modified()))
    };
    cache::sha256(entries.filter_map(describe).collect::<String>().as_bytes())
}

fn write_outputs(job: &Assignment, folder: &Path) -> Result<()> {
    let out = folder.join("out");
    fs::create_dir_all(&out)?;
    for (name, text) in job.outputs() {
        text.map(|text| files::write(&out.join(name), text)).transpose()?;
    }
    Ok(())
}
