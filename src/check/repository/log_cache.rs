//! Keeps the log of a repository between checks. What a commit changed is fixed by its name, so only
//! the commits that are new must be read.

use std::collections::HashMap;

use anyhow::Result;

use crate::git::Repo;
use crate::git::change_log::ChangeLog;
use crate::util::home;
use crate::util::id::Id;

/// Git reads so few commits in less time than it takes to write the whole log again.
const UNSAVED_COMMITS: usize = 30;

/// The log from a commit back to the first, along first parents.
pub fn whole_log(repo: &Repo, tip: &Id) -> Result<ChangeLog> {
    if repo.has_altered_history() {
        return repo.log(tip, None);
    }
    let place = home::of_check(&repo.common_dir(), "log");
    let kept = home::read(&place).and_then(|bytes| String::from_utf8(bytes).ok()).map(ChangeLog::new);
    let (log, new_commits) = match kept.and_then(|kept| Some((newest_shared(repo, tip, &kept)?, kept))) {
        Some(((shared, index), kept)) => {
            let later = repo.log(tip, Some(&shared))?;
            (kept.continued(&later, index), later.len())
        }
        None => (repo.log(tip, None)?, usize::MAX),
    };
    if new_commits > UNSAVED_COMMITS {
        home::write(&place, log.text_from(0).as_bytes());
    }
    Ok(log)
}

/// The first commit on the way back from `tip` that a log has, and its place there.
fn newest_shared(repo: &Repo, tip: &Id, log: &ChangeLog) -> Option<(Id, usize)> {
    let places = HashMap::<_, _>::from_iter((0..log.len()).map(|index| (log.name(index), index)));
    let mut line = std::iter::successors(Some(tip.clone()), |commit| repo.parents(commit).into_iter().next());
    line.find_map(|commit| places.get(commit.as_str()).map(|&index| (commit, index)))
}
