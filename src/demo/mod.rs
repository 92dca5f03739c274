//! The demonstration's material: a toy agent, and a model-written analysis of it.

use std::path::Path;

use anyhow::Result;
use include_dir::{Dir, include_dir};

use crate::error::advise;
use crate::files;
use crate::git::{Repo, git};
use crate::report::acceptance::{ANSWERS, Candidate, REPORT};
use crate::worker::Recording;

static SAMPLE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/demo/sample");
/// One folder for each attempt, `<job>.<attempt>`, as its worker left `out/`.
static RECORDING: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/demo/recording");

/// Makes the sample repository, with one commit, in a new or empty folder.
pub fn create_sample(folder: &Path) -> Result<Repo> {
    if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(advise(format!("{} is not empty", folder.display()), "name a new folder, or none"));
    }
    std::fs::create_dir_all(folder)?;
    git(
        folder,
        ["-c", "init.defaultRefFormat=files", "init", "--quiet", "--template=", "--initial-branch=main"],
    )?;
    let repo = Repo::open(folder)?;
    let (mut changes, mut pending) = (Vec::new(), vec![&SAMPLE]);
    while let Some(dir) = pending.pop() {
        pending.extend(dir.dirs());
        for file in dir.files() {
            files::write(&folder.join(file.path()), file.contents())?;
            changes.push((file.path().to_string_lossy().into_owned(), Some(repo.store(file.contents())?)));
        }
    }
    // Not `git commit`, which would want an identity and run the user's hooks and signing.
    let commit =
        repo.write_commit(&repo.write_tree(None, &changes)?, None, "Add a toy agent with a memory\n")?;
    repo.swap("refs/heads/main", None, &commit)?;
    git(folder, ["reset", "--quiet"])?;
    Ok(repo)
}

pub fn recording() -> Recording {
    let mut attempts: Vec<_> = RECORDING.dirs().collect();
    attempts.sort_by_key(|dir| dir.path());
    let mut recording = Recording::new();
    for dir in attempts {
        let text = |name: &str| Some(dir.get_file(dir.path().join(name))?.contents_utf8()?.to_owned());
        let job = dir.path().with_extension("").to_string_lossy().into_owned();
        recording.entry(job).or_default().push(Candidate { report: text(REPORT), answers: text(ANSWERS) });
    }
    recording
}
