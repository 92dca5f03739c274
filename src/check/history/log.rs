//! Keeps the log of a repository between checks. What a commit changed is fixed by its name, so the log
//! depends on nothing, and only the commits that are new must be read.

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
    if !repo.history_alterations().is_empty() {
        return repo.log(tip, None);
    }
    let file = home::of_check(&repo.common_dir(), "first-parents");
    let kept = home::read(&file).and_then(|bytes| String::from_utf8(bytes).ok());
    let kept = kept.map(ChangeLog::new).unwrap_or_default();
    let log = match newest_shared(repo, tip, &kept) {
        Some((shared, index)) => {
            let later = repo.log(tip, Some(&shared))?;
            let log = kept.continued(&later, index);
            if later.len() <= UNSAVED_COMMITS {
                return Ok(log);
            }
            log
        }
        None => repo.log(tip, None)?,
    };
    home::write(&file, log.text_from(0).as_bytes());
    Ok(log)
}

/// The first commit on the way back from `tip` that a log has, and its place there.
fn newest_shared(repo: &Repo, tip: &Id, log: &ChangeLog) -> Option<(Id, usize)> {
    let places: HashMap<_, _> = (0..log.len()).map(|index| (log.name(index), index)).collect();
    let mut line = repo.first_parents(tip).take_while(|_| !places.is_empty());
    line.find_map(|commit| places.get(commit.as_str()).map(|&index| (commit, index)))
}
