//! Pairs the files that a step deleted with those that it added. Two are a pair only if each is the other's one
//! best match, so that a file which is deleted while its sibling is renamed has no successor.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};

use super::is_our_own;
use crate::code::source_files::SourceHistory;
use crate::code::syntax::same_language;
use crate::util::id::Id;
use crate::util::tree::BlobChange;

/// The percentage of lines that two files must share to count as one that was renamed. Git uses the same.
const ALIKE: usize = 50;
/// A line that more files have, such as an import, suggests none of them.
const COMMON_LINE_FILES: usize = 16;

pub struct Renames {
    deleted: Side,
    added: Side,
}

#[derive(Default)]
struct Side {
    files: Vec<(BlobChange, Id)>,
    by_blob: HashMap<Id, Vec<usize>>,
    /// By the path without its extension.
    by_stem: HashMap<PathBuf, Vec<usize>>,
    /// No file is read until one is found to have been edited on the way.
    lines: OnceCell<Lines>,
}

struct Lines {
    of_file: Vec<HashSet<u64>>,
    files_with: HashMap<u64, Vec<usize>>,
}

impl Renames {
    pub fn among(changes: &[BlobChange]) -> Self {
        let mut renames = Self { deleted: Side::default(), added: Side::default() };
        for change in changes.iter().filter(|change| !is_our_own(&change.path)) {
            match (&change.old, &change.new) {
                (Some(blob), None) => renames.deleted.add(change, blob),
                (None, Some(blob)) => renames.added.add(change, blob),
                _ => {}
            }
        }
        renames
    }

    /// The addition that a deleted file became.
    pub fn of(&self, history: &dyn SourceHistory, path: &str, blob: &Id) -> Option<&BlobChange> {
        let (added, new_blob) = self.added.best_match(history, path, blob)?;
        let (deleted, _) = self.deleted.best_match(history, &added.path, new_blob)?;
        (deleted.path == path).then_some(added)
    }
}

impl Side {
    fn add(&mut self, change: &BlobChange, blob: &Id) {
        self.by_blob.entry(blob.clone()).or_default().push(self.files.len());
        self.by_stem.entry(Path::new(&change.path).with_extension("")).or_default().push(self.files.len());
        self.files.push((change.clone(), blob.clone()));
    }

    fn best_match(&self, history: &dyn SourceHistory, path: &str, blob: &Id) -> Option<&(BlobChange, Id)> {
        let equals = self.by_blob.get(blob).or_else(|| self.by_stem.get(&Path::new(path).with_extension("")));
        let candidates = match equals {
            Some(equals) => equals.iter().map(|&index| (100, index)).collect(),
            None => self.alike(history, blob),
        };
        let mut ranked = Vec::new();
        for (likeness, index) in candidates {
            let other = &self.files[index].0.path;
            if same_language(path, other) {
                ranked.push(((likeness, closeness(path, other)), index));
            }
        }
        ranked.sort_unstable();
        let (best, index) = ranked.pop()?;
        ranked.last().is_none_or(|(second, _)| *second < best).then(|| &self.files[index])
    }

    /// The files that share enough lines with a blob, each after its percentage.
    fn alike(&self, history: &dyn SourceHistory, blob: &Id) -> Vec<(usize, usize)> {
        let lines = self.lines.get_or_init(|| {
            let of_file: Vec<_> = self.files.iter().map(|(_, blob)| line_hashes(history, blob)).collect();
            let mut files_with = HashMap::<_, Vec<_>>::new();
            for (index, hashes) in of_file.iter().enumerate() {
                for &hash in hashes {
                    files_with.entry(hash).or_default().push(index);
                }
            }
            Lines { of_file, files_with }
        });
        let ours = line_hashes(history, blob);
        let sharing = ours.iter().filter_map(|hash| lines.files_with.get(hash));
        let candidates: BTreeSet<_> =
            sharing.filter(|files| files.len() <= COMMON_LINE_FILES).flatten().collect();
        let scored = candidates.into_iter().map(|&index| {
            let theirs = &lines.of_file[index];
            (100 * ours.intersection(theirs).count() / ours.len().max(theirs.len()), index)
        });
        scored.filter(|(likeness, _)| *likeness >= ALIKE).collect()
    }
}

/// Only letters and digits count, since a file is often reformatted as it is renamed.
fn line_hashes(history: &dyn SourceHistory, blob: &Id) -> HashSet<u64> {
    let hash = |line: &str| {
        let mut hasher = DefaultHasher::new();
        for character in line.chars().filter(|character| character.is_alphanumeric()) {
            hasher.write_u32(character.into());
        }
        hasher.finish()
    };
    let text = history.text_of(blob).unwrap_or_default();
    text.lines().filter(|line| line.contains(char::is_alphanumeric)).map(hash).collect()
}

/// How many bytes two paths share at their starts and their ends.
fn closeness(one: &str, other: &str) -> usize {
    let is_same = |(one, other): &(u8, u8)| one == other;
    one.bytes().zip(other.bytes()).take_while(is_same).count()
        + one.bytes().rev().zip(other.bytes().rev()).take_while(is_same).count()
}
