//! A full, writable checkout outside the user's tree, made and read by git so that filters hold.
//!
//! A worker can write to the checkout's `.git`, so that is a throwaway repository which borrows the
//! user's objects. We never trust it: our commands name the user's repository and an index of our own.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::Result;

use super::program::{command_in, format_flag, git, output, printed_id};
use super::repo::Repo;
use crate::util::files;
use crate::util::id::Id;

/// Every file is checked out, whatever the user's own checkout leaves out, and no hook or monitor runs.
const SETTINGS: [&str; 10] = [
    "core.fileMode=true",
    "core.symlinks=true",
    "core.sparseCheckout=false",
    "index.sparse=false",
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.fsync=loose-object",
    "submodule.recurse=false",
    "lfs.skipDownloadErrors=true",
];

pub struct Checkout {
    repo: Repo,
    pub path: PathBuf,
    index: PathBuf,
}

impl Checkout {
    pub fn new(repo: &Repo, path: PathBuf) -> Result<Self> {
        Ok(Self { repo: repo.reopen()?, index: path.with_extension("index"), path })
    }

    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    fn git(&self, arguments: &[&str]) -> Result<String> {
        let mut command = command_in(&self.path);
        command.env("GIT_INDEX_FILE", &self.index).args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        command.arg("--git-dir").arg(self.repo.inner.path()).arg("--work-tree").arg(&self.path);
        Ok(String::from_utf8_lossy(&output(command.args(arguments))?).into_owned())
    }

    /// Replaces the checkout's files by `tree`. A worker that runs git there sees `commit` as `HEAD`.
    pub fn fill(&self, commit: &Id, tree: &Id) -> Result<()> {
        self.remove()?;
        fs::create_dir_all(&self.path)?;
        self.git(&["read-tree", "--reset", "-u", tree.as_str()])?;
        let format = format_flag(commit.is_sha256());
        git(&self.path, ["-c", "init.defaultRefFormat=files", "init", "--quiet", "--template=", format])?;
        let own = self.path.join(".git");
        let common = self.repo.common_dir();
        let objects = common.join("objects");
        files::write(&own.join("objects/info/alternates"), [objects.as_os_str().as_bytes(), b"\n"].concat())?;
        files::write(&own.join("HEAD"), format!("{commit}\n"))?;
        for name in ["shallow", "info/exclude"] {
            if let Ok(content) = fs::read(common.join(name)) {
                files::write(&own.join(name), content)?;
            }
        }
        git(&self.path, SETTINGS.iter().flat_map(|setting| ["-c", setting]).chain(["read-tree", "HEAD"]))
            .map(drop)
    }

    /// Writes the checkout's files as a tree, less what git ignores. Also returns the non-empty folders that
    /// were left out because they are submodules or nested repositories.
    pub fn snapshot(&self) -> Result<(Id, Vec<String>)> {
        files::remove(&self.path.with_extension("index.lock"))?;
        // `git add` would run git inside a nested repository, with a configuration that a worker may have
        // written.
        let staged = self.git(&["ls-files", "--stage", "-z"])?;
        let others = self.git(&["ls-files", "--others", "--exclude-standard", "-z"])?;
        let submodules = staged.split('\0').filter(|entry| entry.starts_with("160000"));
        let submodules = submodules.filter_map(|entry| Some(entry.split_once('\t')?.1));
        let nested = others.split('\0').filter_map(|path| path.strip_suffix('/'));
        let apart: Vec<_> = submodules.chain(nested).collect();
        let left_out: Vec<_> = apart.iter().map(|path| format!(":(exclude,literal){path}")).collect();
        // Python writes these whenever it runs, and few small projects ignore them.
        let mut add = vec!["add", "--all", "--", ".", ":(exclude,glob)**/__pycache__/**"];
        add.extend(left_out.iter().map(String::as_str));
        self.git(&add)?;
        let is_used =
            |path: &&str| fs::read_dir(self.path.join(path)).is_ok_and(|mut dir| dir.next().is_some());
        let tree = printed_id(self.git(&["write-tree"])?.as_bytes())?;
        Ok((tree, apart.into_iter().filter(is_used).map(str::to_owned).collect()))
    }

    pub fn remove(&self) -> Result<()> {
        files::remove(&self.path)?;
        files::remove(&self.index)?;
        files::remove(&self.path.with_extension("index.lock"))
    }
}
