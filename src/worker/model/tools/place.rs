//! The one resolver of a model's paths.
//!
//! A path names a file of the job or of the pinned commit, and never one of the machine, so the
//! current folder, links and `..` have nothing to lead to.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use walkdir::WalkDir;

use crate::files::within_root;
use crate::git::Source;
use crate::id::Id;
use crate::report::acceptance::{ANSWERS, REPORT};
use crate::report::{SourceFile, SourceFiles};

pub struct Places<'a> {
    pub folder: &'a Path,
    pub source: Option<&'a Source>,
}

pub enum File {
    Job(PathBuf),
    Source(Id),
}

/// A path from the root, and whether it may name a file of the job.
struct Resolved {
    path: String,
    may_be_job: bool,
}

/// `./in/x` always means the source, which may have an `in` or an `out` of its own.
fn resolve(given: &str) -> Result<Resolved> {
    let given = given.trim();
    let path = within_root(Path::new(if given == "/" { "" } else { given }));
    let path = path.ok_or_else(|| {
        anyhow!("`{given}` is outside the source; give a path from its root, or one in in/ or out/")
    })?;
    let may_be_job = ["in", "out"].contains(&given.split('/').next().unwrap_or_default());
    Ok(Resolved { path, may_be_job })
}

impl Places<'_> {
    /// The files at or under a path, by their paths from the root.
    pub fn files(&self, given: &str) -> Result<(String, Vec<(String, File)>)> {
        let Resolved { path, may_be_job } = resolve(given)?;
        let mut files = if may_be_job { self.job_files(&path) } else { Vec::new() };
        if let Some(source) = self.source.filter(|_| files.is_empty()) {
            files.extend(
                source.files_under(&path)?.into_iter().map(|(path, blob)| (path, File::Source(blob))),
            );
        }
        if files.is_empty() {
            anyhow::ensure!(!path.contains('*'), "a path takes no wildcard; name a file or a folder");
            match self.source.map(|source| source.file(&path)).filter(|_| !may_be_job) {
                Some(SourceFile::Absent(why)) if !path.is_empty() => bail!("`{path}` {why}"),
                _ => bail!("there is no file at or under `{given}`"),
            }
        }
        Ok((path, files))
    }

    fn job_files(&self, under: &str) -> Vec<(String, File)> {
        let entries =
            ["in", "out"].into_iter().flat_map(|part| WalkDir::new(self.folder.join(part))).flatten();
        let listed = entries.filter(|entry| entry.file_type().is_file()).filter_map(|entry| {
            let name = entry.path().strip_prefix(self.folder).ok()?.to_string_lossy().into_owned();
            Some((name, File::Job(entry.into_path())))
        });
        let mut files: Vec<_> = listed.filter(|(path, _)| Path::new(path).starts_with(under)).collect();
        files.sort_by(|a, b| a.0.cmp(&b.0));
        files
    }

    pub fn text(&self, file: &File) -> Result<String> {
        let bytes = match (file, self.source) {
            (File::Job(path), _) => Some(fs::read(path)?),
            (File::Source(blob), source) => source.map(|source| source.content(blob)).transpose()?.flatten(),
        };
        let bytes = bytes.ok_or_else(|| anyhow!("this file is in Git LFS, and was not downloaded"))?;
        anyhow::ensure!(!bytes.contains(&0), "this file is binary");
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The file of `out/` that a path names. Nothing else can be written.
    pub fn output(&self, given: &str) -> Result<PathBuf> {
        let Resolved { path, .. } = resolve(given)?;
        match path.strip_prefix("out/") {
            Some(REPORT | ANSWERS) => Ok(self.folder.join(path)),
            _ => bail!("only out/{REPORT} and out/{ANSWERS} can be written"),
        }
    }
}
