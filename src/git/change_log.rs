//! What each commit of a history changed, as git's raw log has it. A check looks at few commits of a long
//! history, so each is parsed only when it is asked for.

use std::ops::Range;
use std::sync::OnceLock;

use crate::util::id::Id;
use crate::util::tree::{BlobChange, CommitChanges};

/// Commits, newest first.
#[derive(Default)]
pub struct ChangeLog {
    /// The output of `git log --format=%H --raw -z --no-renames --no-abbrev`, or of a diff in that form.
    text: String,
    entries: Vec<Entry>,
    /// Where the path of each change stands in `text`.
    paths: Vec<Range<usize>>,
}

struct Entry {
    text: Range<usize>,
    paths: Range<usize>,
    parsed: OnceLock<CommitChanges>,
}

impl ChangeLog {
    /// A field that starts with `:` is a change, whose path follows it. Any other names the next commit.
    pub fn new(text: String) -> Self {
        let mut entries = Vec::<Entry>::new();
        let mut paths = Vec::new();
        let mut start = 0;
        let mut fields =
            memchr::memchr_iter(0, text.as_bytes()).map(|end| std::mem::replace(&mut start, end + 1)..end);
        while let Some(field) = fields.next() {
            let is_change = text[field.clone()].trim_start_matches('\n').starts_with(':');
            if entries.is_empty() || !is_change {
                let text = field.start..field.end;
                let paths = paths.len()..paths.len();
                entries.push(Entry { text, paths, parsed: OnceLock::new() });
            }
            if is_change && let Some((entry, path)) = entries.last_mut().zip(fields.next()) {
                entry.text.end = path.end;
                entry.paths.end = paths.len() + 1;
                paths.push(path);
            }
        }
        Self { text, entries, paths }
    }

    /// Puts uncommitted work in front of the newest commit.
    pub fn with_uncommitted(mut self, changes: &[BlobChange]) -> Self {
        let end = self.text.len();
        let first = self.paths.len();
        for BlobChange { path, .. } in changes {
            self.paths.push(self.text.len()..self.text.len() + path.len());
            self.text += path;
        }
        let parsed = CommitChanges { commit: None, changes: changes.to_vec() }.into();
        self.entries.insert(0, Entry { text: end..end, paths: first..self.paths.len(), parsed });
        self
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The changes of each commit.
    pub fn steps(&self) -> Vec<Vec<BlobChange>> {
        (0..self.len()).map(|index| self.get(index).changes.clone()).collect()
    }

    pub fn drop_oldest(&mut self) {
        self.entries.pop();
    }

    /// The paths that a commit changed, in the order of its changes.
    pub fn paths(&self, index: usize) -> impl Iterator<Item = &str> {
        self.paths[self.entries[index].paths.clone()].iter().map(|span| &self.text[span.clone()])
    }

    pub fn get(&self, index: usize) -> &CommitChanges {
        let entry = &self.entries[index];
        entry.parsed.get_or_init(|| {
            let change = |path: &Range<usize>| {
                let field = self.text[..path.start - 1].rsplit('\0').next().unwrap_or_default();
                let mut blobs = field.split(' ').skip(2).map(object);
                let old = blobs.next().flatten();
                let new = blobs.next().flatten();
                BlobChange { path: self.text[path.clone()].to_owned(), old, new }
            };
            let changes = self.paths[entry.paths.clone()].iter().map(change).collect();
            CommitChanges { commit: object(self.name(index)), changes }
        })
    }

    /// A commit's name, in hexadecimal.
    pub fn name(&self, index: usize) -> &str {
        let entry = &self.text[self.entries[index].text.clone()];
        entry.split('\0').next().unwrap_or_default().trim_start_matches('\n')
    }

    /// The log of a commit and those before it, as git wrote it.
    pub fn text_from(&self, index: usize) -> &str {
        self.entries.get(index).map_or("", |entry| &self.text[entry.text.start..])
    }

    /// The log of some later commits, followed by this one from a commit on.
    pub fn continued(mut self, later: &Self, from: usize) -> Self {
        let replaced = self.text.len() - self.text_from(from).len();
        self.text.replace_range(..replaced, &later.text);
        Self::new(self.text)
    }
}

/// Git writes zeros for the side of a change that does not exist.
fn object(hex: &str) -> Option<Id> {
    Id::try_from(hex.to_owned()).ok().filter(|_| hex.bytes().any(|byte| byte != b'0'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn added(commit: &str, path: &str) -> String {
        format!("{}\0\n:000000 100644 {} {} A\0{path}\0", commit.repeat(40), "0".repeat(40), "b".repeat(40))
    }

    #[test]
    fn a_path_may_look_like_a_change_and_a_commit_may_be_empty() {
        let log = ChangeLog::new(format!("{}\0{}", "1".repeat(40), added("2", ":odd\nname")));
        assert_eq!((log.len(), log.get(0).changes.len()), (2, 0));
        let [change] = &log.get(1).changes[..] else { panic!("one change") };
        assert_eq!((&*change.path, change.old.is_none(), change.new.is_some()), (":odd\nname", true, true));
    }

    #[test]
    fn a_log_is_continued_from_the_commit_that_both_lines_share() {
        let old = ChangeLog::new(added("2", "amended") + &added("1", "first"));
        let log = old.continued(&ChangeLog::new(added("3", "new")), 1);
        assert_eq!((0..log.len()).flat_map(|index| log.paths(index)).collect::<Vec<_>>(), ["new", "first"]);
        assert_eq!(log.name(1), "1".repeat(40));
    }
}
