//! Our folders in the user's home.

use std::env;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The repository for the runs that are started outside any.
pub fn home_repository() -> PathBuf {
    data_home().join("git-correx/runs.git")
}

pub fn data_home() -> PathBuf {
    base("XDG_DATA_HOME", ".local/share")
}

fn base(variable: &str, default: &str) -> PathBuf {
    let configured = env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    configured.or_else(|| Some(env::home_dir()?.join(default))).unwrap_or_else(env::temp_dir)
}

/// A folder in the cache, named by `label` for people and by a hash of `key` to be unique. The cache holds
/// only what can be made again.
pub fn folder(label: &str, key: &[u8]) -> PathBuf {
    base("XDG_CACHE_HOME", ".cache").join(folder_name(label, key))
}

/// As [`folder`], for what cannot be made again.
pub fn lasting_folder(label: &str, key: &[u8]) -> PathBuf {
    data_home().join(folder_name(label, key))
}

fn folder_name(label: &str, key: &[u8]) -> String {
    format!("git-correx/{label}-{}", &sha256(key)[..12])
}

/// What [`write`] left in a file; `None` if it is missing or damaged.
pub fn read(file: &Path) -> Option<Vec<u8>> {
    let mut bytes = std::fs::read(file).ok()?;
    let checksum = bytes.split_off(bytes.len().checked_sub(size_of::<u32>())?);
    (checksum == crc32fast::hash(&bytes).to_le_bytes()).then_some(bytes)
}

/// A cache that cannot be written only costs time, so that is no error.
pub fn write(file: &Path, bytes: &[u8]) {
    crate::util::files::write(file, [bytes, &crc32fast::hash(bytes).to_le_bytes()].concat()).ok();
}

/// A file in which `check` keeps something about the repository whose git folder is given.
pub fn of_check(git_folder: &Path, name: &str) -> PathBuf {
    folder("check", git_folder.as_os_str().as_encoded_bytes()).join(name)
}

/// Tells this build from any other, whose rules may give other answers.
pub fn program() -> String {
    let built = env::current_exe().and_then(|path| path.metadata()?.modified()).ok();
    format!("{} {built:?}", env!("CARGO_PKG_VERSION"))
}
