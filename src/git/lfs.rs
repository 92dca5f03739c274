//! Reads a file through Git LFS, whose blob only points to it.

use std::fs;

use anyhow::Result;

use super::repo::Repo;
use crate::util::id::Id;

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";
/// The LFS specification keeps every pointer below this size.
pub(super) const LFS_POINTER_BYTES: u64 = 1024;

impl Repo {
    /// A file's content; `None` for an LFS file that was never downloaded.
    pub fn content(&self, blob: &Id) -> Result<Option<Vec<u8>>> {
        let bytes = self.bytes(blob)?;
        if !bytes.starts_with(LFS_POINTER) || bytes.len() as u64 >= LFS_POINTER_BYTES {
            return Ok(Some(bytes));
        }
        let pointer = String::from_utf8_lossy(&bytes);
        let hash =
            pointer.lines().find_map(|line| Id::try_from(line.strip_prefix("oid sha256:")?.to_owned()).ok());
        let stored = |hash: Id| {
            let hex = hash.as_str();
            fs::read(self.common_dir().join("lfs/objects").join(&hex[..2]).join(&hex[2..4]).join(hex)).ok()
        };
        Ok(hash.and_then(stored))
    }
}
