//! The folder for all that can be made again: job folders, checkouts and clones.

use std::env;
use std::path::PathBuf;

use sha2::{Digest, Sha256};

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A folder of the cache that is readable by its label and unique by its key.
pub fn folder(label: &str, key: &[u8]) -> PathBuf {
    let configured = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let root = configured.or_else(|| Some(env::home_dir()?.join(".cache"))).unwrap_or_else(env::temp_dir);
    root.join("git-correx").join(format!("{label}-{}", &sha256(key)[..12]))
}
