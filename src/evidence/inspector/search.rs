//! Proves that words or a path are absent, which can be done only where the program sees everything.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use aho_corasick::AhoCorasick;
use serde::{Deserialize, Serialize};

use super::is_our_own;
use crate::code::flat_file::FlatFile;
use crate::code::source_files::{EntryKind, SourceFile, SourceFiles};
use crate::util::files::within_root;
use crate::util::text::folder_of;

/// Two obstacles settle a search for every document, since only one can be the document itself.
const ENOUGH: usize = 2;

/// The searches of `absent` pieces, by the path that is searched and then by the words.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Searches {
    done: BTreeMap<String, BTreeMap<String, Vec<Obstacle>>>,
    #[serde(skip)]
    expected: Wanted,
}

/// For some words, the paths under which they are searched for.
type Wanted = BTreeMap<String, BTreeSet<String>>;

/// A file that has the words, or may have them.
#[derive(Clone, Serialize, Deserialize)]
struct Obstacle {
    path: String,
    why: String,
    /// Whether the file could not be read. That can change with no commit.
    is_unread: bool,
}

impl Searches {
    pub fn expect(&mut self, words: &str, within: &str) {
        if self.done.get(within).is_none_or(|done| !done.contains_key(words)) {
            self.expected.entry(words.to_owned()).or_default().insert(within.to_owned());
        }
    }

    /// Brings searches of an earlier state of the source up to date, by reading only the files that changed.
    pub fn refresh(&mut self, source: &dyn SourceFiles, changed: &BTreeSet<String>) {
        let mut wanted = Wanted::new();
        for (within, done) in &mut self.done {
            done.retain(|_, found| found.len() < ENOUGH && !found.iter().any(|obstacle| obstacle.is_unread));
            for (words, found) in done {
                found.retain(|obstacle| !changed.contains(&obstacle.path));
                wanted.entry(words.clone()).or_default().insert(within.clone());
            }
        }
        self.scan(source, &wanted, changed);
    }

    pub(super) fn objection(
        &mut self,
        source: &dyn SourceFiles,
        words: &str,
        within: &str,
        document: Option<&str>,
    ) -> Option<String> {
        source.watch(within);
        self.expect(words, within);
        if !self.expected.is_empty() {
            self.search_expected(source);
        }
        let obstacle = self.done[within][words].iter().find(|obstacle| Some(&*obstacle.path) != document)?;
        if obstacle.is_unread {
            // The source learns from this that the answer rests on a file that it lacks.
            source.file(&obstacle.path);
        }
        Some(obstacle.why.clone())
    }

    fn search_expected(&mut self, source: &dyn SourceFiles) {
        let wanted = std::mem::take(&mut self.expected);
        for (words, roots) in &wanted {
            for within in roots {
                self.done.entry(within.clone()).or_default().insert(words.clone(), Vec::new());
            }
        }
        source.unwatched(&mut || {
            let roots: BTreeSet<_> = wanted.values().flatten().collect();
            let paths = roots.into_iter().flat_map(|root| source.entries_under(root)).collect();
            self.scan(source, &wanted, &paths);
        });
    }

    /// Reads each of some files once, for all the searches that cover it.
    fn scan(&mut self, source: &dyn SourceFiles, wanted: &Wanted, paths: &BTreeSet<String>) {
        let all_words: Vec<_> = wanted.keys().collect();
        let automaton = AhoCorasick::new(&all_words).expect("the words of evidence are far below its limits");
        for path in paths.iter().filter(|path| !is_our_own(path)) {
            let mut roots: Vec<_> = folders_above(path).chain(["", path]).collect();
            roots.retain(|root| self.done.contains_key(*root));
            if roots.is_empty() {
                continue;
            }
            let text = match read(source, path) {
                Content::Text(text) => text,
                Content::Nothing => continue,
                Content::Unread { why, shown_under } => {
                    roots.retain(|root| {
                        !shown_under.as_ref().is_some_and(|target| Path::new(target).starts_with(root))
                    });
                    self.mark_unread(&roots, path, &why, |_| true);
                    continue;
                }
            };
            if text.contains('\0') {
                self.mark_unread(&[path], path, "is a binary file", |_| true);
            } else if text.contains(char::REPLACEMENT_CHARACTER) {
                // Whatever the encoding is, ASCII words would show in it.
                self.mark_unread(&roots, path, "is not UTF-8", |words| !words.is_ascii());
            }
            let file = FlatFile::new(text);
            let mut seen = BTreeSet::new();
            for found in automaton.find_overlapping_iter(&file.text) {
                if found.is_empty() || !file.is_whole(&found.range()) || !seen.insert(found.pattern()) {
                    continue;
                }
                let words = all_words[found.pattern().as_usize()];
                let why = format!("`{words}` occurs at {path}:{}", file.lines_of(&found.range()).first);
                for root in &roots {
                    if let Some(obstacles) = self.done.get_mut(*root).and_then(|done| done.get_mut(words)) {
                        add(obstacles, path, || why.clone(), false);
                    }
                }
            }
        }
    }

    fn mark_unread(&mut self, roots: &[&str], path: &str, why: &str, affects: impl Fn(&str) -> bool) {
        for root in roots {
            for (_, obstacles) in
                self.done.get_mut(*root).into_iter().flatten().filter(|(words, _)| affects(words))
            {
                add(obstacles, path, || format!("`{path}` cannot be searched: it {why}"), true);
            }
        }
    }
}

fn add(obstacles: &mut Vec<Obstacle>, path: &str, why: impl FnOnce() -> String, is_unread: bool) {
    if obstacles.len() < ENOUGH && obstacles.iter().all(|known| known.path != path) {
        obstacles.push(Obstacle { path: path.to_owned(), why: why(), is_unread });
        obstacles.sort_by(|one, other| one.path.cmp(&other.path));
    }
}

enum Content {
    Text(String),
    Nothing,
    /// A symbolic link hides nothing from a search that covers its target, which is `shown_under`.
    Unread {
        why: String,
        shown_under: Option<String>,
    },
}

fn read(source: &dyn SourceFiles, path: &str) -> Content {
    let unread = |why: &str, shown_under| Content::Unread { why: why.to_owned(), shown_under };
    match source.kind(path) {
        EntryKind::Submodule => unread("is a submodule", None),
        EntryKind::Link => unread("is a symbolic link", link_target(source, path)),
        EntryKind::File => match source.file(path) {
            SourceFile::Text(text) => Content::Text(text),
            SourceFile::Absent(_) => Content::Nothing,
            SourceFile::Unavailable(why) => unread(&why, None),
        },
    }
}

fn link_target(source: &dyn SourceFiles, link: &str) -> Option<String> {
    let SourceFile::Text(target) = source.file(link) else { return None };
    // A link that is not yet staged has a stand-in for its content, which is no path.
    if target.contains('\0') { None } else { within_root(&Path::new(folder_of(link)).join(target)) }
}

fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

/// Why the program cannot tell what is at a path, if it cannot.
pub(super) fn hidden(source: &dyn SourceFiles, path: &str) -> Option<String> {
    folders_above(path).filter(|folder| source.object_at(folder).is_some()).find_map(|folder| {
        match source.kind(folder) {
            EntryKind::Submodule => {
                Some(format!("`{path}` is in the submodule `{folder}`, which is not read"))
            }
            EntryKind::Link => {
                Some(format!("`{path}` is behind the symbolic link `{folder}`, which is not followed"))
            }
            EntryKind::File => None,
        }
    })
}
