//! Which two versions `diff` compares.

use std::collections::BTreeSet;

use anyhow::Result;

use super::timeline::Timeline;
use super::versions::{FileVersion, VersionFinder, lists_change, path_among, paths_of, text_of, texts_at};
use crate::format::FILES;
use crate::git::Repo;
use crate::run::store::Run;
use crate::util::error::advise;
use crate::util::id::Id;
use crate::util::text::commas;

/// No run has this many rounds, so a larger number is the start of a commit's ID.
const ROUND_LIMIT: u32 = 1000;

/// A side is `None` where the file does not exist.
pub struct FileDiff {
    pub path: String,
    pub old: Option<Id>,
    pub new: Option<Id>,
}

impl FileDiff {
    pub fn texts(&self, repo: &Repo) -> Result<[String; 2]> {
        Ok([text_of(repo, &self.old)?, text_of(repo, &self.new)?])
    }

    pub fn patch(&self, repo: &Repo) -> Result<String> {
        repo.diff(&self.path, [self.old.as_ref(), self.new.as_ref()])
    }
}

/// `range` is `A..B`, each a round or a commit; by default the first version and the last.
pub fn within_run(run: &Run<'_>, name: Option<&str>, range: Option<&str>) -> Result<Vec<FileDiff>> {
    let timeline = Timeline::of(run);
    let paths = paths_of(run, name)?;
    let paths = match name.filter(|_| paths.is_empty()) {
        Some(name) => vec![path_among(paths_of(run, None)?.iter(), name)?],
        None => paths,
    };
    let paths = paths.into_iter().filter(|path| name == Some(path) || !lists_change(run, path));
    let (from, to) = range.and_then(|range| range.split_once("..")).unwrap_or_default();
    let finder = VersionFinder::new(run, &timeline);
    let mut differences = Vec::new();
    for path in paths {
        let versions = finder.versions(&path)?;
        let side = |end: &str, default: Option<&FileVersion>| match end.trim_start_matches('v').parse::<u32>()
        {
            _ if end.is_empty() => Ok(default.and_then(|version| version.blob.clone())),

            Ok(round @ ..ROUND_LIMIT) if timeline.rounds.iter().any(|known| known.round == round) => {
                let latest = versions.iter().rfind(|version| version.round <= round);
                Ok(latest.and_then(|version| version.blob.clone()))
            }
            _ => match run.repo.resolve(end) {
                Some(commit) => Ok(run.repo.file_at(&commit, &path)?.map(|file| file.blob)),
                None => {
                    let rounds =
                        commas(timeline.rounds.iter().map(|known| known.round).collect::<BTreeSet<_>>());
                    let cause = format!("`{end}` is no round or commit of {}", run.id);
                    Err(advise(cause, format!("its rounds are {rounds}")))
                }
            },
        };
        // A file that the change adds has no original.
        let is_added = path.starts_with(FILES) && versions.first().is_some_and(|first| first.job.is_some());
        let old = side(from, versions.first().filter(|_| !is_added))?;
        let new = side(to, versions.last())?;
        if old != new {
            differences.push(FileDiff { path, old, new });
        }
    }
    Ok(differences)
}

pub fn between_commits(repo: &Repo, old: &Id, new: &Id, name: Option<&str>) -> Result<Vec<FileDiff>> {
    let old = texts_at(repo, old)?;
    let new = texts_at(repo, new)?;
    let all: BTreeSet<_> = old.keys().chain(new.keys()).cloned().collect();
    let paths =
        name.map_or(Ok(all.clone()), |name| path_among(all.iter(), name).map(|path| [path].into()))?;
    let difference =
        |path: String| FileDiff { old: old.get(&path).cloned(), new: new.get(&path).cloned(), path };
    Ok(paths.into_iter().map(difference).filter(|diff| diff.old != diff.new).collect())
}
