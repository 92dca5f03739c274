//! Paths, and file operations that are safe to interrupt.

use std::fs;
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail};

/// The largest document, report or source file that is read.
pub const MAX_BYTES: u64 = 16 << 20;
/// The largest transcript that is read.
pub const MAX_TRANSCRIPT_BYTES: u64 = 64 << 20;

/// The largest file of results that is read. A passage of a few bytes gets a result of a few hundred,
/// and a publication has those of all its documents in one file.
pub const MAX_EVIDENCE_BYTES: u64 = 512 << 20;

/// Replaces a file in one step, making its folder if need be.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let attempt = || {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        let partial = path.with_file_name(format!(".correx-{}.partial", std::process::id()));
        fs::write(&partial, content)
            .and_then(|()| fs::rename(&partial, path))
            .inspect_err(|_| drop(fs::remove_file(&partial)))
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

/// Whether a path from a run or a set stays inside any folder that it is joined to, and out of `.git`.
pub fn is_safe_path(path: &str) -> bool {
    within_root(Path::new(path)).as_deref() == Some(path)
        && !path.contains(|c: char| c.is_control() || c == '`')
        && !path.split('/').any(|part| part.is_empty() || part.eq_ignore_ascii_case(".git"))
}

/// Removes a file or a whole folder, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    let is_folder = path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
    // Some build tools leave read-only folders, from which only root can remove anything.
    let remove_folder =
        || fs::remove_dir_all(path).or_else(|_| unlock(path).and_then(|()| fs::remove_dir_all(path)));
    match if is_folder { remove_folder() } else { fs::remove_file(path) } {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(error).with_context(|| format!("cannot remove {}", path.display()))
        }
        _ => Ok(()),
    }
}

fn unlock(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, fs::Permissions::from_mode(0o700))?;
    for entry in fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()? {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            unlock(&entry.path())?;
        }
    }
    Ok(())
}

/// Reads a file that someone else wrote. A link could lead anywhere and a pipe could block,
/// so only an ordinary file of at most `limit` bytes will do.
pub fn read_limited(path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
    let metadata = match path.symlink_metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        metadata => metadata?,
    };
    if !metadata.is_file() {
        bail!("it is not an ordinary file");
    }
    if metadata.len() > limit {
        bail!("it has {} bytes, and the limit is {} MiB", metadata.len(), limit >> 20);
    }
    let mut bytes = Vec::new();
    fs::File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

/// Reads to the end of something whose size is not known beforehand, such as a pipe.
pub fn read_stream(reader: impl Read, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        bail!("it is larger than {} MiB", limit >> 20);
    }
    Ok(bytes)
}

/// A relative path without `.` and `..`; `None` if it leaves the root.
pub fn within_root(path: &Path) -> Option<String> {
    let mut parts = Vec::new();
    for component in path.components() {
        match component {
            Component::Normal(part) => parts.push(part.to_str()?),
            Component::CurDir => {}
            Component::ParentDir => drop(parts.pop()?),
            Component::RootDir | Component::Prefix(_) => return None,
        }
    }
    Some(parts.join("/"))
}

/// A path with its leading `~` as the home folder, which a shell does not expand in
/// configuration or after `--flag=`.
pub fn expand_home(path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    let below_home = path.strip_prefix("~").ok().zip(std::env::home_dir());
    below_home.map_or(path.to_owned(), |(rest, home)| home.join(rest))
}
