//! Where a file or folder went. Renames are followed one step at a time, because over a long
//! stretch a file changes too much to be recognised.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::rc::Rc;

use super::basis::Fact;
use super::boilerplate::{has_boilerplate_name, without_notice};
use super::history::{History, Lookup, folder_of};
use crate::util::id::Id;
use crate::util::text::name_of;
use crate::util::tree::BlobChange;

/// The likeness from which two files count as one that was renamed. Git uses the same.
const ALIKE: f64 = 0.5;
/// The share of a file that must have gone to a second one for it to count as split.
const PIECE: f64 = 0.15;
/// If this share of a file went to one place, the file moved there and was not split.
const BULK: f64 = 2.0 / 3.0;
/// How many of a step's added files are compared with one that it deleted.
const COMPARED: usize = 300;
const FEW_CHANGES: usize = 12;

/// What became of a file or folder.
#[derive(Clone, Debug, PartialEq)]
pub enum Whereabouts {
    At(String),
    /// It was split into these files, and only a reader can tell which one a reference means.
    Split(Vec<String>),
    /// It was deleted, and these files may have replaced it. A single one is worth suggesting.
    Gone(Vec<String>),
}

impl Whereabouts {
    /// The one place where it may be, though history does not prove it.
    pub fn guess(&self) -> Option<&str> {
        match self {
            Self::Gone(candidates) if candidates.len() == 1 => Some(&candidates[0]),
            _ => None,
        }
    }
}

/// A file's distinct lines of more than three bytes, hashed, with their lengths.
type LineHashes = HashMap<u64, usize>;

/// By path, and step or time.
type Answers = RefCell<HashMap<(String, usize), Whereabouts>>;

/// Follows files and folders through renames, and caches the answers.
pub struct Tracker<'a> {
    pub history: &'a History,
    pub lookup: &'a dyn Lookup,
    hashes_by_blob: RefCell<HashMap<Id, Rc<LineHashes>>>,
    successors: Answers,
    followed: Answers,
    followed_folders: Answers,
}

fn weight<'p>(lines: impl Iterator<Item = (&'p u64, &'p usize)>) -> f64 {
    lines.map(|(_, length)| *length).sum::<usize>() as f64
}

fn likeness(a: &LineHashes, b: &LineHashes) -> f64 {
    weight(a.iter().filter(|(line, _)| b.contains_key(line)))
        / weight(a.iter()).max(weight(b.iter())).max(1.0)
}

/// The folder that a file becomes when it is split.
fn own_folder(path: &str) -> Option<&str> {
    Some(path.rsplit_once('.')?.0)
}

/// A name without its extension, case and punctuation, which usually survives a port to another language.
fn stem(path: &str) -> String {
    let name = name_of(path);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    stem.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether two files have one extension, and one's name holds the other's.
fn has_related_name(a: &str, b: &str) -> bool {
    let same_kind = a.rsplit('.').next() == b.rsplit('.').next();
    same_kind && (stem(a).contains(&stem(b)) || stem(b).contains(&stem(a)))
}

/// How much of their beginnings and ends two paths share.
fn closeness(a: &str, b: &str) -> usize {
    let same = |(a, b): &(u8, u8)| a == b;
    a.bytes().zip(b.bytes()).take_while(same).count()
        + 2 * a.bytes().rev().zip(b.bytes().rev()).take_while(same).count()
}

impl<'a> Tracker<'a> {
    pub fn new(history: &'a History, lookup: &'a dyn Lookup) -> Self {
        let (hashes_by_blob, successors, followed, followed_folders) = Default::default();
        Self { history, lookup, hashes_by_blob, successors, followed, followed_folders }
    }

    fn hashes(&self, blob: &Id) -> Rc<LineHashes> {
        let mut hashes_by_blob = self.hashes_by_blob.borrow_mut();
        if hashes_by_blob.len() > 20 * COMPARED {
            hashes_by_blob.clear();
        }
        let hashed = |line: &str| {
            let mut hasher = DefaultHasher::new();
            line.hash(&mut hasher);
            (hasher.finish(), line.len())
        };
        let read = || {
            let text = self.lookup.text(blob).unwrap_or_default();
            Rc::new(
                without_notice(&text)
                    .lines()
                    .map(str::trim)
                    .filter(|line| line.len() > 3)
                    .map(hashed)
                    .collect(),
            )
        };
        Rc::clone(hashes_by_blob.entry(blob.clone()).or_insert_with(read))
    }

    /// Some files with their likeness to one, the likeliest first.
    fn ranked(
        &self,
        path: &str,
        blob: &Id,
        mut others: Vec<(&'a str, &'a Id)>,
    ) -> Vec<(&'a str, &'a Id, f64)> {
        others.sort_by_cached_key(|(other, _)| std::cmp::Reverse(closeness(path, other)));
        if let Some((same, blob)) = others.iter().find(|(_, other)| *other == blob) {
            return vec![(same, blob, 1.0)];
        }
        let hashes = self.hashes(blob);
        let score = |&(other, blob): &(&'a str, &'a Id)| (other, blob, likeness(&hashes, &self.hashes(blob)));
        // When a whole folder moves, the file of the same name is the answer and the rest need not be read.
        let namesake = others.first().filter(|(other, _)| name_of(other) == name_of(path));
        if let Some(same_name) = namesake.map(score).filter(|it| it.2 > 0.85) {
            return vec![same_name];
        }
        let mut ranked: Vec<_> = others.iter().take(COMPARED).map(score).collect();
        ranked.sort_by(|a, b| b.2.total_cmp(&a.2));
        ranked
    }

    /// The old path of a file that a step added, if that was a rename. The old path may have become a
    /// symbolic link to the new one.
    pub fn former_name(&self, added: &BlobChange, step: usize) -> Option<&'a str> {
        let likest = |has_left: &dyn Fn(&BlobChange) -> bool| {
            let left = self.history.step(step).iter().filter(|change| has_left(change));
            let left = left.filter_map(|change| Some((change.path.as_str(), change.old.as_ref()?))).collect();
            let ranked = self.ranked(&added.path, added.new.as_ref()?, left);
            ranked.first().filter(|best| best.2 >= ALIKE).map(|best| best.0)
        };
        let became_link = |change: &BlobChange| {
            let is_same_kind = Path::new(&change.path).extension() == Path::new(&added.path).extension();
            // Reading every file of a sweeping commit would cost more than the rest of the check.
            let is_worth_reading = change.old == added.new || self.history.step(step).len() <= FEW_CHANGES;
            let new =
                change.new.as_ref().filter(|_| is_same_kind && is_worth_reading && change.old.is_some());
            new.and_then(|new| self.link_target(new)).is_some_and(|it| name_of(&it) == name_of(&added.path))
        };
        likest(&|change| change.new.is_none()).or_else(|| likest(&became_link))
    }

    /// The path that a blob holds, if it holds nothing else. That is how git stores a symbolic link.
    pub fn link_target(&self, blob: &Id) -> Option<Rc<str>> {
        self.lookup.text(blob).filter(|text| !text.is_empty() && !text.contains('\n'))
    }

    /// What became of a file in the step that deleted it.
    fn successor(&self, path: &str, blob: &Id, step: usize) -> Whereabouts {
        Fact::Paths.note();
        let mut successors = self.successors.borrow_mut();
        successors
            .entry((path.to_owned(), step))
            .or_insert_with(|| self.find_successor(path, blob, step))
            .clone()
    }

    fn find_successor(&self, path: &str, blob: &Id, step: usize) -> Whereabouts {
        let added = self.history.step(step).iter().filter(|change| change.old.is_none());
        let mut added: Vec<_> =
            added.filter_map(|change| Some((change.path.as_str(), change.new.as_ref()?))).collect();
        // A licence is like every other, so only one beside it can be the same file.
        if self.is_boilerplate(path, blob) {
            added.retain(|(other, _)| folder_of(other) == folder_of(path) && stem(other) == stem(path));
            let renamed = self.ranked(path, blob, added).into_iter().find(|it| it.2 >= ALIKE);
            return renamed.map_or(Whereabouts::Gone(Vec::new()), |it| Whereabouts::At(it.0.to_owned()));
        }
        let ranked = self.ranked(path, blob, added.clone());
        let pieces = self.shares(blob, &ranked);
        let elsewhere: f64 =
            pieces.iter().skip(1).map(|(_, share)| share).filter(|share| **share > 0.03).sum();

        let inside: Vec<_> = added
            .iter()
            .filter(|(other, _)| own_folder(path).is_some_and(|folder| Path::new(other).starts_with(folder)))
            .collect();
        if inside.len() > 1 && ranked.first().is_none_or(|best| best.2 < 0.95) {
            return Whereabouts::Split(inside.iter().map(|(other, _)| (*other).to_owned()).collect());
        }
        let kept = pieces.first().map_or(0.0, |(_, share)| *share);
        if elsewhere >= PIECE && kept < BULK {
            let sizeable = pieces.iter().filter(|(_, share)| *share > 0.03);
            return Whereabouts::Split(sizeable.map(|(other, _)| (*other).to_owned()).collect());
        }
        if let Some((other, ..)) = ranked.first().filter(|best| best.2 >= ALIKE || kept >= BULK) {
            return Whereabouts::At((*other).to_owned());
        }
        self.distant_successor(path, blob, step, &ranked, &added)
    }

    /// What may have become of a file that is not much like any that its step added. `ranked` are those.
    fn distant_successor(
        &self,
        path: &str,
        blob: &Id,
        step: usize,
        ranked: &[(&'a str, &Id, f64)],
        added: &[(&'a str, &Id)],
    ) -> Whereabouts {
        // It may have been copied in one commit and deleted in a later one.
        let namesakes = self.history.named(name_of(path)).iter();
        let namesakes = namesakes.filter_map(|other| Some((other.as_str(), self.history.blob(other, step)?)));
        let alike = self.ranked(path, blob, namesakes.collect()).into_iter().filter(|it| it.2 >= ALIKE);
        let copies: Vec<_> = alike.map(|it| it.0).collect();
        if let [copy] = copies.as_slice()
            && self.was_added_since(copy, path, step)
        {
            return Whereabouts::At((*copy).to_owned());
        }
        if let Some((other, ..)) =
            ranked.first().filter(|best| has_related_name(path, best.0) && best.2 >= ALIKE / 2.0)
        {
            return Whereabouts::Gone(vec![(*other).to_owned()]);
        }
        let related = self.shares(blob, ranked).into_iter().filter(|it| it.1 >= PIECE).map(|it| it.0);
        let ports = self.ports(path, step, added);
        let candidates = [ports, copies, related.collect()].into_iter().find(|paths| !paths.is_empty());
        Whereabouts::Gone(candidates.into_iter().flatten().map(str::to_owned).collect())
    }

    /// The files that took over the name of one that a step deleted, with other content or another extension.
    fn ports(&self, path: &str, step: usize, added: &[(&'a str, &Id)]) -> Vec<&'a str> {
        let (folder, own_stem) = (folder_of(path), stem(path));
        let added = Vec::from_iter(added.iter().map(|it| it.0).filter(|other| stem(other) == own_stem));
        let is_beside = |other: &&str| folder_of(other) == folder;
        // A port is often added some commits before the original is removed.
        let earlier = self.history.files_under(folder, step + 1).filter(is_beside).filter(|other| {
            *other != path && stem(other) == own_stem && self.was_added_since(other, path, step)
        });
        let beside = Vec::from_iter(added.iter().copied().filter(is_beside).chain(earlier));
        if !beside.is_empty() {
            return beside;
        }
        // Many files are called `index` or `mod`, so such a name counts only together with its folder's.
        let is_common = self.history.ending_with(name_of(path), step + 1).len() > 1;
        added.into_iter().filter(|other| !is_common || name_of(folder_of(other)) == name_of(folder)).collect()
    }

    fn is_boilerplate(&self, path: &str, blob: &Id) -> bool {
        has_boilerplate_name(path)
            || self.lookup.text(blob).is_some_and(|text| without_notice(&text).trim().is_empty())
    }

    /// What share of a deleted file's lines went to each of the likeliest files. A line counts once.
    fn shares(&self, blob: &Id, ranked: &[(&'a str, &Id, f64)]) -> Vec<(&'a str, f64)> {
        let hashes = self.hashes(blob);
        let (mut claimed, mut pieces) = (HashSet::new(), Vec::new());
        for (other, blob, _) in ranked.iter().take(12) {
            let theirs = self.hashes(blob);
            let share =
                weight(hashes.iter().filter(|(line, _)| theirs.contains_key(line) && claimed.insert(**line)));
            pieces.push((*other, share / weight(hashes.iter()).max(1.0)));
        }
        pieces
    }

    /// Whether `copy` was added after the file that a step deleted. An older file cannot be its copy.
    fn was_added_since(&self, copy: &str, path: &str, step: usize) -> bool {
        let added = |path| {
            let mut changes = self.history.changes(path);
            changes.find(|(at, change)| *at > step && change.old.is_none()).map(|(at, _)| at)
        };
        added(copy).is_some_and(|copied| added(path).is_none_or(|created| copied < created))
    }

    /// Where a file that existed at some time is now.
    pub fn locate_file(&self, path: &str, time: usize) -> Whereabouts {
        let (whereabouts, folder) = (self.follow_file(path, time), folder_of(path));
        if !matches!(whereabouts, Whereabouts::Gone(_)) || self.history.exists(folder, 0) {
            return whereabouts;
        }
        // Its own content says too little, but it may have gone with its neighbours.
        let home = match self.follow_folder(folder, time) {
            Whereabouts::At(home) => Some(home),
            lost => lost.guess().map(str::to_owned),
        };
        let there = home.map(|home| format!("{home}/{}", name_of(path)));
        there.filter(|it| self.history.exists(it, 0)).map_or(whereabouts, |it| Whereabouts::Gone(vec![it]))
    }

    /// Where a file is now, by its own content and name.
    fn follow_file(&self, path: &str, time: usize) -> Whereabouts {
        let deletion =
            self.history.changes(path).rfind(|(step, change)| *step < time && change.new.is_none());
        let deletion = deletion.filter(|_| self.history.blob(path, 0).is_none());
        let Some((step, Some(blob))) = deletion.map(|(step, change)| (step, &change.old)) else {
            return Whereabouts::At(path.to_owned());
        };
        Fact::Paths.note();
        let key = (path.to_owned(), step);
        if let Some(whereabouts) = self.followed.borrow().get(&key) {
            return whereabouts.clone();
        }
        let onward = |paths: Vec<String>| {
            let place = |path: &String| match self.follow_file(path, step) {
                Whereabouts::At(now) => Some(now),
                lost => lost.guess().map(str::to_owned),
            };
            let mut seen = HashSet::new();
            paths.iter().take(12).filter_map(place).filter(|now| seen.insert(now.clone())).collect()
        };
        let whereabouts = match self.successor(path, blob, step) {
            // A move from `x.rs` to `x/mod.rs` usually prepares a split, so it counts as one if `x/` now has
            // more files.
            Whereabouts::At(next) => {
                let folder = own_folder(path).filter(|folder| folder_of(&next) == *folder);
                let files = folder.into_iter().flat_map(|folder| self.history.files_under(folder, 0));
                let pieces: Vec<_> = files.map(str::to_owned).take(12).collect();
                if pieces.len() > 1 { Whereabouts::Split(pieces) } else { self.follow_file(&next, step) }
            }
            Whereabouts::Split(pieces) => Whereabouts::Split(onward(pieces)),
            Whereabouts::Gone(candidates) => Whereabouts::Gone(onward(candidates)),
        };
        self.followed.borrow_mut().insert(key, whereabouts.clone());
        whereabouts
    }

    /// The step that removed a file, or the last file of a folder, that existed at some time.
    fn removal(&self, path: &str, mut time: usize) -> Option<usize> {
        let deletion = |file: &str, time: usize| {
            let mut changes = self.history.changes(file);
            changes.rfind(|(step, change)| *step < time && change.new.is_none()).map(|(step, _)| step)
        };
        if self.history.blob(path, time).is_some() {
            return deletion(path, time);
        }
        // Files may have been added to the folder while the earlier ones were leaving.
        let mut last = None;
        while let Some(step) = self.history.files_under(path, time).filter_map(|it| deletion(it, time)).min()
        {
            (last, time) = (Some(step), step);
        }
        last
    }

    /// The step in which a file or folder was lost, which may have been under a later name.
    pub fn loss(&self, path: &str, time: usize) -> Option<usize> {
        let step = self.removal(path, time)?;
        let next = self.history.blob(path, step + 1).map(|blob| self.successor(path, blob, step));
        match next {
            Some(Whereabouts::At(next)) => self.loss(&next, step).or(Some(step)),
            _ => Some(step),
        }
    }

    /// Where a folder is now: the place to which most of a sample of its files moved.
    pub fn follow_folder(&self, folder: &str, time: usize) -> Whereabouts {
        if self.history.exists(folder, 0) {
            return Whereabouts::At(folder.to_owned());
        }
        Fact::Paths.note();
        let key = (folder.to_owned(), time);
        let mut followed = self.followed_folders.borrow_mut();
        let follow = || {
            let at_first = self.folder_by_votes(folder, time);
            if matches!(at_first, Whereabouts::At(_)) || at_first.guess().is_some() {
                return at_first;
            }
            // Its first files may have been replaced by others before it was renamed.
            match self.removal(folder, time).map(|step| self.folder_by_votes(folder, step + 1)) {
                Some(Whereabouts::At(home)) => Whereabouts::Gone(vec![home]),
                Some(at_last) if at_last.guess().is_some() => at_last,
                _ => at_first,
            }
        };
        followed.entry(key).or_insert_with(follow).clone()
    }

    /// A move is proven if most files went to one place under their own names. It is a guess if a quarter
    /// of them seem to have, under any name, and no other place got half as many.
    fn folder_by_votes(&self, folder: &str, time: usize) -> Whereabouts {
        let files = self.history.files_under(folder, time).filter(|file| !has_boilerplate_name(file));
        let files = Vec::from_iter(files);
        let is_telling =
            |file: &&&str| self.history.blob(file, time).is_some_and(|it| !self.is_boilerplate(file, it));
        let sample = Vec::from_iter(files.iter().step_by(files.len().div_ceil(20).max(1)).filter(is_telling));
        let mut votes: BTreeMap<String, (usize, usize)> = BTreeMap::new();
        for file in &sample {
            let (whereabouts, inner) = (self.follow_file(file, time), &file[folder.len()..]);
            let (now, is_proven) = match &whereabouts {
                Whereabouts::At(now) => (Some(now.as_str()), now.ends_with(inner)),
                lost => (lost.guess(), false),
            };
            let home = now.and_then(|now| folder_of(now).strip_suffix(folder_of(inner)));
            if let Some(home) = home.filter(|home| !home.is_empty()) {
                let (all, proven) = votes.entry(home.to_owned()).or_default();
                (*all, *proven) = (*all + 1, *proven + usize::from(is_proven));
            }
        }
        let Some((home, &(all, proven))) = votes.iter().max_by_key(|(_, votes)| **votes) else {
            return Whereabouts::Gone(Vec::new());
        };
        let has_rival = votes.iter().any(|(other, votes)| other != home && votes.0 * 2 > all);
        if proven * 2 > sample.len() {
            Whereabouts::At(home.clone())
        } else if has_rival {
            Whereabouts::Gone(votes.into_keys().collect())
        } else {
            Whereabouts::Gone(Vec::from_iter((all * 4 >= sample.len()).then(|| home.clone())))
        }
    }
}
