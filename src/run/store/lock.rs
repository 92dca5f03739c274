//! The lock that a process must hold to change a run. The system frees it when its holder dies, so it is never stale.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::format::RunId;
use crate::git::Repo;
use crate::util::error::advise;

/// Long enough for another `submit`, or a `status` that is looking at the lock, to finish.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// The uncommitted files of a run, beside its worktree.
pub fn local_folder(repo: &Repo, run: &RunId) -> PathBuf {
    repo.common_dir().join("correx/local").join(run.as_str())
}

pub struct Lock {
    _file: File,
}

impl Lock {
    pub fn acquire(repo: &Repo, run: &RunId) -> Result<Self> {
        let start = Instant::now();
        while start.elapsed() < LONGEST_WAIT {
            if let Some(lock) = Self::try_acquire(repo, run)? {
                return Ok(lock);
            }
            std::thread::sleep(LONGEST_WAIT / 100);
        }
        let help =
            format!("let it finish, or stop that process; `git correx status {run}` shows how far it is");
        Err(advise(format!("the run `{run}` is already running in another process"), help))
    }

    /// Held while a publication's number is chosen and its tag made, by any run.
    pub fn for_publishing(repo: &Repo) -> Result<Self> {
        let file = File::create(repo.common_dir().join("correx/publish.lock"));
        let locked = file.and_then(|file| file.lock().map(|()| file));
        Ok(Self { _file: locked.context("cannot lock the publications")? })
    }

    pub fn try_acquire(repo: &Repo, run: &RunId) -> Result<Option<Self>> {
        let folder = local_folder(repo, run);
        let file = fs::create_dir_all(&folder).and_then(|()| File::create(folder.join("lock")));
        let file = file.with_context(|| format!("cannot write to {}", folder.display()))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).context("cannot lock the run"),
        }
    }

    pub fn is_held(repo: &Repo, run: &RunId) -> bool {
        let file = File::open(local_folder(repo, run).join("lock"));
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}
