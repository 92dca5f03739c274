//! Files of git trees and the differences between them, as plain data that needs no repository.

use serde::{Deserialize, Serialize};

use crate::util::id::Id;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    /// As git writes it: `100644`, `100755`, or `120000` for a link.
    pub mode: String,
    pub blob: Id,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileChange {
    pub path: String,
    pub old: Option<File>,
    pub new: Option<File>,
}

impl FileChange {
    pub fn verb(&self) -> &'static str {
        match (&self.old, &self.new) {
            (None, _) => "added",
            (_, None) => "deleted",
            _ => "changed",
        }
    }

    /// Whether it is safe to apply: the path stays inside the tree, and each side is a file or a link.
    pub fn is_sound(&self) -> bool {
        let is_file = |file: &File| ["100644", "100755", "120000"].contains(&file.mode.as_str());
        crate::util::files::is_safe_path(&self.path) && self.old.iter().chain(&self.new).all(is_file)
    }
}

/// A change to one path, without its mode. A side is `None` where the path does not exist.
#[derive(Clone, Debug)]
pub struct BlobChange {
    pub path: String,
    pub old: Option<Id>,
    pub new: Option<Id>,
}

#[derive(Clone, Default)]
pub struct CommitChanges {
    /// `None` for uncommitted work.
    pub commit: Option<Id>,
    pub changes: Vec<BlobChange>,
}
