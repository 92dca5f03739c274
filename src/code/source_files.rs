//! How the checks of reports read the source's files without depending on git.

/// Before a path, it names the file as it was at the base of a branch.
pub const BASE: &str = "base:";

pub enum SourceFile {
    Text(String),
    /// Nothing quotable is at that path; the reason completes "the file …".
    Absent(String),
    /// The file exists but cannot be read here, so a quotation of it can be neither proved nor refused.
    Unavailable(String),
}

/// The source at its pinned commit.
pub trait SourceFiles {
    fn file(&self, path: &str) -> SourceFile;

    /// The paths of the files at or under a path; of all, for the empty one.
    fn paths_under(&self, path: &str) -> Vec<String>;

    /// Whether a file at this path would be a part of the source, which may be cut to some folders.
    fn covers(&self, _path: &str) -> bool {
        true
    }
}
