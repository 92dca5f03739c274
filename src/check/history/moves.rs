//! Where a file or folder went. Renames are followed one step at a time, because over a long
//! stretch a file changes too much to be recognised.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use super::Timeline;
use super::likeness::{Candidate, LineHashes, has_boilerplate_name, without_notice};
use crate::check::history::NOW;
use crate::check::reader::Memo;
use crate::util::id::Id;
use crate::util::text::{collapse_whitespace, folder_of, name_of, shorten};
use crate::util::tree::BlobChange;

/// The likeness from which two files count as one that was renamed. Git uses the same.
const ALIKE: f64 = 0.5;
/// A file this like its original was only moved, even into a folder that got other files too.
const UNCHANGED: f64 = 0.95;
/// The share of a file that must have gone to other files for it to count as split.
const PIECE: f64 = 0.15;
/// Unrelated files share this much by chance: imports and closing brackets.
const CHANCE: f64 = 0.03;
/// If this share of a file went to one place, the file moved there and was not split.
const BULK: f64 = 2.0 / 3.0;
/// A longer list of candidates helps nobody.
pub const MOST_CANDIDATES: usize = 12;
/// In a larger commit, reading each changed file to find new symbolic links would cost more than the whole check.
const FEW_CHANGES: usize = 12;
/// How many of a folder's files are followed to tell where it went.
const SAMPLED_FILES: usize = 20;
/// The customary length of a commit's subject.
const SUBJECT_BYTES: usize = 72;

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
    /// The files that history proves it to have become.
    pub fn successors(&self) -> &[String] {
        match self {
            Self::At(path) => std::slice::from_ref(path),
            Self::Split(pieces) => pieces,
            Self::Gone(_) => &[],
        }
    }

    /// The one place where it is, or may be.
    pub fn likely(&self) -> Option<&str> {
        match self {
            Self::At(path) => Some(path),
            Self::Gone(candidates) if candidates.len() == 1 => Some(&candidates[0]),
            _ => None,
        }
    }
}

/// Answers by path, and step or time.
#[derive(Default)]
pub struct Memos {
    pub hashes: RefCell<HashMap<Id, Rc<LineHashes>>>,
    /// For each step, the indices of the changes that added each blob.
    arrivals: RefCell<HashMap<usize, HashMap<Id, Vec<usize>>>>,
    successors: Memo<(String, usize), Whereabouts>,
    pairs: Memo<(Id, Id), bool>,
    files: Memo<(String, usize), Whereabouts>,
    folders: Memo<(String, usize), Whereabouts>,
}

impl<'a> Timeline<'a> {
    /// Where a file or folder that existed at some time is now.
    pub fn locate(&self, path: &str, time: usize) -> Whereabouts {
        if self.blob(path, time).is_none() {
            return self.follow_folder(path, time);
        }
        let whereabouts = self.follow_file(path, time);
        let folder = folder_of(path);
        if !matches!(whereabouts, Whereabouts::Gone(_)) || self.exists(folder, NOW) {
            return whereabouts;
        }
        // Its own content says too little, but it may have gone with its neighbours.
        let there = self.follow_folder(folder, time).likely().map(|home| format!("{home}/{}", name_of(path)));
        there
            .filter(|there| self.exists(there, NOW))
            .map_or(whereabouts, |there| Whereabouts::Gone(vec![there]))
    }

    /// Whether git would take one version for the other, if the file had been renamed.
    pub fn are_alike(&self, old: &Id, new: &Id) -> bool {
        let compare = || self.ranked("", old, vec![("", new)])[0].likeness >= ALIKE;
        self.moves.pairs.get(self.reader, (old.clone(), new.clone()), compare)
    }

    /// Says which commit took away a path that existed at some time.
    pub fn describe_loss(&self, path: &str, time: usize) -> Option<String> {
        Some(format!("removed in {}", self.describe_step(self.loss(path, time)?)))
    }

    pub fn describe_step(&self, step: usize) -> String {
        let Some(commit) = self.history.commit(step) else {
            return "a change that is not yet committed".to_owned();
        };
        let subject = collapse_whitespace(&self.reader.repo.subject(commit).unwrap_or_default());
        format!("{} (\"{}\")", commit.short(), shorten(&subject, SUBJECT_BYTES))
    }

    /// The paths that a file had before, newest first.
    pub fn former_names(&self, path: &str) -> Vec<&'a str> {
        let mut names = Vec::new();
        let mut time = 0;
        loop {
            let mut changes = self.changes(names.last().copied().unwrap_or(path));
            let added = changes.find(|(step, change)| *step >= time && change.old.is_none());
            let Some((step, former)) =
                added.and_then(|(step, added)| Some((step, self.former_name(added, step)?)))
            else {
                return names;
            };
            names.push(former);
            time = step + 1;
        }
    }

    /// The old path of a file that a step added, if that was a rename. The old path may have become a
    /// symbolic link to the new one.
    pub(super) fn former_name(&self, added: &BlobChange, step: usize) -> Option<&'a str> {
        let changes = self.history.step(step);
        let likest = |has_left: &dyn Fn(&BlobChange) -> bool| {
            let left = changes.iter().filter(|change| has_left(change));
            let left = left.filter_map(|change| Some((change.path.as_str(), change.old.as_ref()?))).collect();
            let ranked = self.ranked(&added.path, added.new.as_ref()?, left);
            ranked.first().filter(|best| best.likeness >= ALIKE).map(|best| best.path)
        };
        let became_link = |change: &BlobChange| {
            let is_same_kind = Path::new(&change.path).extension() == Path::new(&added.path).extension();
            let is_worth_reading = change.old == added.new
                || folder_of(&change.path) == folder_of(&added.path)
                || changes.len() <= FEW_CHANGES;
            let new =
                change.new.as_ref().filter(|_| is_same_kind && is_worth_reading && change.old.is_some());
            new.and_then(|new| self.link_target(new))
                .is_some_and(|target| name_of(&target) == name_of(&added.path))
        };
        likest(&|change| change.new.is_none()).or_else(|| likest(&became_link))
    }

    /// The path that a blob holds, if it holds nothing else. That is how git stores a symbolic link.
    pub fn link_target(&self, blob: &Id) -> Option<Rc<str>> {
        self.reader.text(blob).filter(|text| !text.is_empty() && !text.contains(char::is_whitespace))
    }

    /// Where a file is now, by its own content and name.
    fn follow_file(&self, path: &str, time: usize) -> Whereabouts {
        let deletion = self.deletion(path, time).filter(|_| self.blob(path, NOW).is_none());
        let Some(step) = deletion else { return Whereabouts::At(path.to_owned()) };
        let onward = |paths: Vec<String>| {
            let mut seen = HashSet::new();
            let places = paths.iter().take(MOST_CANDIDATES).map(|path| self.follow_file(path, step));
            places
                .filter_map(|place| place.likely().map(str::to_owned))
                .filter(|now| seen.insert(now.clone()))
                .collect()
        };
        self.moves.files.get(self.reader, (path.to_owned(), step), || match self.successor(path, step) {
            // A move from `x.rs` to `x/mod.rs` usually prepares a split, so it counts as one if `x/` now has
            // more files.
            Whereabouts::At(next) => {
                let folder = own_folder(path).filter(|folder| folder_of(&next) == *folder);
                let files = folder.into_iter().flat_map(|folder| self.files_under(folder, NOW));
                let pieces: Vec<_> = files.map(str::to_owned).take(MOST_CANDIDATES).collect();
                if pieces.len() > 1 { Whereabouts::Split(pieces) } else { self.follow_file(&next, step) }
            }
            Whereabouts::Split(pieces) => Whereabouts::Split(onward(pieces)),
            Whereabouts::Gone(candidates) => Whereabouts::Gone(onward(candidates)),
        })
    }

    /// The first step after a time that deleted a file.
    fn deletion(&self, path: &str, time: usize) -> Option<usize> {
        self.changes(path).rfind(|(step, change)| *step < time && change.new.is_none()).map(|(step, _)| step)
    }

    /// What became of a file in the step that deleted it.
    fn successor(&self, path: &str, step: usize) -> Whereabouts {
        let Some(blob) = self.blob(path, step + 1) else { return Whereabouts::Gone(Vec::new()) };
        self.moves
            .successors
            .get(self.reader, (path.to_owned(), step), || self.find_successor(path, blob, step))
    }

    /// The files that a step added with exactly this content.
    fn twins(&self, blob: &Id, step: usize) -> Vec<(&'a str, &'a Id)> {
        let changes = self.history.step(step);
        let mut arrivals = self.moves.arrivals.borrow_mut();
        let by_blob = arrivals.entry(step).or_insert_with(|| {
            let mut by_blob = HashMap::<_, Vec<_>>::new();
            for (index, change) in changes.iter().enumerate() {
                if let (None, Some(new)) = (&change.old, &change.new) {
                    by_blob.entry(new.clone()).or_default().push(index);
                }
            }
            by_blob
        });
        let twins = by_blob.get(blob).into_iter().flatten().map(|&index| &changes[index]);
        twins.filter_map(|change| Some((change.path.as_str(), change.new.as_ref()?))).collect()
    }

    fn find_successor(&self, path: &str, blob: &Id, step: usize) -> Whereabouts {
        // When a large folder is renamed, comparing each of its files with all the others would be quadratic.
        let twins = self.twins(blob, step);
        if !twins.is_empty() && !self.is_boilerplate(path, blob) {
            return Whereabouts::At(self.ranked(path, blob, twins)[0].path.to_owned());
        }
        let added = self.history.step(step).iter().filter(|change| change.old.is_none());
        let mut added: Vec<_> =
            added.filter_map(|change| Some((change.path.as_str(), change.new.as_ref()?))).collect();
        // A licence is like every other, so only one beside it can be the same file.
        if self.is_boilerplate(path, blob) {
            added.retain(|(other, _)| folder_of(other) == folder_of(path) && stem(other) == stem(path));
            let renamed = self.ranked(path, blob, added).into_iter().find(|other| other.likeness >= ALIKE);
            return renamed
                .map_or(Whereabouts::Gone(Vec::new()), |other| Whereabouts::At(other.path.to_owned()));
        }
        let added_paths: Vec<_> = added.iter().map(|(path, _)| *path).collect();
        let ranked = self.ranked(path, blob, added);
        let likeness = ranked.first().map_or(0.0, |best| best.likeness);

        let is_inside =
            |other: &&&str| own_folder(path).is_some_and(|folder| Path::new(other).starts_with(folder));
        let inside: Vec<_> = added_paths.iter().filter(is_inside).map(|&other| other.to_owned()).collect();
        if inside.len() > 1 && likeness < UNCHANGED {
            return Whereabouts::Split(inside);
        }
        let shares = self.shares(blob, &ranked);
        let kept = shares.first().map_or(0.0, |(_, share)| *share);
        let elsewhere: f64 =
            shares.iter().skip(1).map(|(_, share)| share).filter(|share| **share > CHANCE).sum();
        if elsewhere >= PIECE && kept < BULK {
            let pieces = shares.iter().filter(|(_, share)| *share > CHANCE);
            return Whereabouts::Split(pieces.map(|(piece, _)| (*piece).to_owned()).collect());
        }
        match ranked.first().filter(|_| likeness >= ALIKE || kept >= BULK) {
            Some(best) => Whereabouts::At(best.path.to_owned()),
            None => self.distant_successor((path, blob), step, &ranked, &added_paths),
        }
    }

    /// What may have become of a file that is not much like any that its step added. `ranked` are those.
    fn distant_successor(
        &self,
        (path, blob): (&str, &Id),
        step: usize,
        ranked: &[Candidate<'a>],
        added: &[&'a str],
    ) -> Whereabouts {
        // It may have been copied in one commit and deleted in a later one.
        let namesakes =
            self.ever_ending_with(name_of(path)).filter_map(|other| Some((other, self.blob(other, step)?)));
        let alike =
            self.ranked(path, blob, namesakes.collect()).into_iter().filter(|other| other.likeness >= ALIKE);
        let copies: Vec<_> = alike.map(|other| other.path).collect();
        if let [copy] = copies[..]
            && self.was_added_since(copy, path, step)
        {
            return Whereabouts::At(copy.to_owned());
        }
        if let Some(best) =
            ranked.first().filter(|best| has_related_name(path, best.path) && best.likeness >= ALIKE / 2.0)
        {
            return Whereabouts::Gone(vec![best.path.to_owned()]);
        }
        let related = self
            .shares(blob, ranked)
            .into_iter()
            .filter(|(_, share)| *share >= PIECE)
            .map(|(piece, _)| piece);
        let lists = [self.ports(path, step, added), copies, related.collect()];
        let candidates = lists.into_iter().find(|paths| !paths.is_empty()).unwrap_or_default();
        Whereabouts::Gone(candidates.into_iter().map(str::to_owned).collect())
    }

    /// The files that took over the name of one that a step deleted, with other content or another extension.
    fn ports(&self, path: &str, step: usize, added: &[&'a str]) -> Vec<&'a str> {
        let folder = folder_of(path);
        let own_stem = stem(path);
        let added: Vec<_> = added.iter().copied().filter(|other| stem(other) == own_stem).collect();
        let is_beside = |other: &&str| folder_of(other) == folder;
        // A port is often added some commits before the original is removed.
        let earlier = self.files_under(folder, step + 1).filter(is_beside);
        let earlier = earlier.filter(|other| {
            *other != path && stem(other) == own_stem && self.was_added_since(other, path, step)
        });
        let beside: Vec<_> = added.iter().copied().filter(is_beside).chain(earlier).collect();
        if !beside.is_empty() {
            return beside;
        }
        // Many files are called `index` or `mod`, so such a name counts only together with its folder's.
        let is_common = self.ending_with(name_of(path), step + 1).len() > 1;
        added.into_iter().filter(|other| !is_common || name_of(folder_of(other)) == name_of(folder)).collect()
    }

    fn is_boilerplate(&self, path: &str, blob: &Id) -> bool {
        has_boilerplate_name(path)
            || self.reader.text(blob).is_some_and(|text| without_notice(&text).trim().is_empty())
    }

    /// Whether `copy` was added after the file that a step deleted. An older file cannot be its copy.
    fn was_added_since(&self, copy: &str, path: &str, step: usize) -> bool {
        let added = |path| {
            self.changes(path).find(|(at, change)| *at > step && change.old.is_none()).map(|(at, _)| at)
        };
        added(copy).is_some_and(|copied| added(path).is_none_or(|created| copied < created))
    }

    /// The step that removed a file, or the last file of a folder, that existed at some time.
    fn removal(&self, path: &str, mut time: usize) -> Option<usize> {
        if self.blob(path, time).is_some() {
            return self.deletion(path, time);
        }
        // Files may have been added to the folder while the earlier ones were leaving.
        let mut last = None;
        while let Some(step) = self.files_under(path, time).filter_map(|file| self.deletion(file, time)).min()
        {
            last = Some(step);
            time = step;
        }
        last
    }

    /// The step in which a file or folder was lost, which may have been under a later name.
    fn loss(&self, path: &str, time: usize) -> Option<usize> {
        let step = self.removal(path, time)?;
        match self.successor(path, step) {
            Whereabouts::At(next) => self.loss(&next, step).or(Some(step)),
            _ => Some(step),
        }
    }

    /// Where a folder is now: the place to which most of a sample of its files moved.
    fn follow_folder(&self, folder: &str, time: usize) -> Whereabouts {
        if self.exists(folder, NOW) {
            return Whereabouts::At(folder.to_owned());
        }
        self.moves.folders.get(self.reader, (folder.to_owned(), time), || {
            let at_first = self.folder_by_votes(folder, time);
            if at_first.likely().is_some() {
                return at_first;
            }
            // Its first files may have been replaced by others before it was renamed.
            let at_last = self.removal(folder, time).map(|step| self.folder_by_votes(folder, step + 1));
            let home = at_last.as_ref().and_then(Whereabouts::likely);
            home.map_or(at_first, |home| Whereabouts::Gone(vec![home.to_owned()]))
        })
    }

    /// A move is proven if most files went to one place under their own names. It is a guess if a quarter
    /// of them seem to have, under any name, and no other place got half as many.
    fn folder_by_votes(&self, folder: &str, time: usize) -> Whereabouts {
        let files: Vec<_> =
            self.files_under(folder, time).filter(|file| !has_boilerplate_name(file)).collect();
        let is_telling =
            |file: &&&str| self.blob(file, time).is_some_and(|blob| !self.is_boilerplate(file, blob));
        let sample: Vec<_> =
            files.iter().step_by(files.len().div_ceil(SAMPLED_FILES).max(1)).filter(is_telling).collect();
        let mut votes: BTreeMap<String, (usize, usize)> = BTreeMap::new();
        for file in &sample {
            let whereabouts = self.follow_file(file, time);
            let inner = &file[folder.len()..];
            let home = whereabouts.likely().and_then(|now| folder_of(now).strip_suffix(folder_of(inner)));
            if let Some(home) = home.filter(|home| !home.is_empty()) {
                let (all, proven) = votes.entry(home.to_owned()).or_default();
                *all += 1;
                *proven += usize::from(matches!(&whereabouts, Whereabouts::At(now) if now.ends_with(inner)));
            }
        }
        let Some((home, &(all, proven))) = votes.iter().max_by_key(|(_, votes)| **votes) else {
            return Whereabouts::Gone(Vec::new());
        };
        if proven * 2 > sample.len() {
            Whereabouts::At(home.clone())
        } else if votes.iter().any(|(other, (rivals, _))| other != home && rivals * 2 > all) {
            Whereabouts::Gone(votes.into_keys().collect())
        } else if all * 4 >= sample.len() {
            Whereabouts::Gone(vec![home.clone()])
        } else {
            Whereabouts::Gone(Vec::new())
        }
    }
}

/// The folder that a file becomes when it is split.
fn own_folder(path: &str) -> Option<&str> {
    Some(path.rsplit_once('.')?.0)
}

/// A name without its extension, case and punctuation, which usually survives a port to another language.
fn stem(path: &str) -> String {
    let name = name_of(path);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    stem.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether two files have one extension, and one's name holds the other's.
fn has_related_name(one: &str, other: &str) -> bool {
    let is_same_kind = one.rsplit('.').next() == other.rsplit('.').next();
    is_same_kind && (stem(one).contains(&stem(other)) || stem(other).contains(&stem(one)))
}
