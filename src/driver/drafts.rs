//! Tells what a person has written in a manual job's folder from what we put there.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use walkdir::{DirEntry, WalkDir};

use crate::util::secrets::without_keys;
use crate::util::{files, home};

const SEAL: &str = ".seal";

fn files_under(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    WalkDir::new(folder).sort_by_file_name().into_iter().flatten().filter(|entry| !entry.file_type().is_dir())
}

/// Changes whenever a file under the folder is added, removed or written.
pub fn fingerprint(folder: &Path) -> String {
    let describe = |entry: DirEntry| {
        let metadata = entry.metadata().ok()?;
        Some(format!("{:?} {} {:?}", entry.path().strip_prefix(folder), metadata.len(), metadata.modified()))
    };
    home::sha256(files_under(folder).filter_map(describe).collect::<String>().as_bytes())
}

/// Notes that a job's `out/` holds nothing that could be lost.
pub fn seal(job: &Path) -> Result<()> {
    files::write(&job.join(SEAL), fingerprint(&job.join("out")))
}

/// The files in the jobs' folders that we did not put there, and that were never handed in.
pub fn unsaved(jobs: &Path) -> Result<Vec<(String, Vec<u8>)>> {
    let mut drafts = Vec::new();
    for job in fs::read_dir(jobs).into_iter().flatten().flatten().map(|entry| entry.path()) {
        let seal = fs::read_to_string(job.join(SEAL)).ok();
        let mut ours = vec![SEAL, "in", "job.json", "prompt.md"];
        if seal == Some(fingerprint(&job.join("out"))) {
            ours.push("out");
        }
        let is_theirs = |file: &DirEntry| !ours.iter().any(|name| file.path().starts_with(job.join(name)));
        for file in files_under(&job).filter(|file| file.file_type().is_file() && is_theirs(file)) {
            let bytes =
                fs::read(file.path()).with_context(|| format!("cannot read {}", file.path().display()))?;
            if bytes.is_empty() {
                continue;
            }
            let bytes = match String::from_utf8(bytes) {
                Ok(text) => without_keys(&text).into_bytes(),
                Err(binary) => binary.into_bytes(),
            };
            drafts.push((file.path().strip_prefix(jobs)?.to_string_lossy().into_owned(), bytes));
        }
    }
    Ok(drafts)
}
