//! The demonstration's material: a toy agent, and a model-written analysis of it.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use include_dir::{Dir, include_dir};

use crate::error::advise;
use crate::files;
use crate::git::{Repo, git};
use crate::report::acceptance::{ANSWERS, Candidate, REPORT};
use crate::worker::Recording;

static SAMPLE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/demo/sample");
const TOUR: &str = include_str!("tour.md");
/// One folder for each attempt, `<job>.<attempt>`, as its worker left `out/`.
static RECORDING: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/demo/recording");

/// Makes the sample repository, with a rename in its history, in a new or empty folder.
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
    let (mut sample, mut pending) = (BTreeMap::from([("docs/tour.md".to_owned(), TOUR)]), vec![&SAMPLE]);
    while let Some(dir) = pending.pop() {
        pending.extend(dir.dirs());
        sample.extend(
            dir.files().filter_map(|file| Some((file.path().to_str()?.to_owned(), file.contents_utf8()?))),
        );
    }
    // When the tour was written, the store had another name and lacked its first lines.
    let mut before = sample.clone();
    let store = before.remove("agent/store.py").and_then(|store| store.split_once("\n\n"));
    before.extend(store.map(|(_, rest)| ("agent/notes.py".to_owned(), rest)));
    let mut tip = None;
    for (files, message) in
        [(&before, "Add a toy agent with a memory\n"), (&sample, "Rename the store, and describe it\n")]
    {
        let changes = files.iter().map(|(path, text)| Ok((path.clone(), Some(repo.store(text)?))));
        let tree = repo.write_tree(None, &changes.collect::<Result<Vec<_>>>()?)?;
        // Not `git commit`, which would want an identity and run the user's hooks and signing.
        let commit = repo.write_commit(&tree, tip.as_ref(), message)?;
        repo.swap("refs/heads/main", tip.as_ref(), &commit)?;
        tip = Some(commit);
    }
    sample.iter().try_for_each(|(path, text)| files::write(&folder.join(path), text))?;
    git(folder, ["reset", "--quiet"])?;
    Ok(repo)
}

/// Writes a transcript and its glossary, and returns their paths.
pub fn create_call(folder: &Path) -> Result<[std::path::PathBuf; 2]> {
    let [call, names] = ["call.srt", "names.yaml"].map(|name| folder.join(name));
    files::write(&call, include_str!("call.srt"))?;
    files::write(&names, include_str!("names.yaml"))?;
    Ok([call, names])
}

pub fn recording() -> Recording {
    Box::new(|job, attempt| {
        let text = |name: &str| {
            Some(RECORDING.get_file(format!("{job}.{attempt}/{name}"))?.contents_utf8()?.to_owned())
        };
        Ok(text(REPORT).map(|report| Candidate { report: Some(report), answers: text(ANSWERS) }))
    })
}
