//! How much of their content two files share.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::rc::Rc;

use regex::regex;

use super::Timeline;
use super::moves::MOST_CANDIDATES;
use crate::util::id::Id;
use crate::util::text::name_of;

/// How many of a step's added files are compared with one that it deleted.
const COMPARED: usize = 300;
/// The hashes of this many blobs are kept, which is enough for several sweeping commits.
const KEPT_BLOBS: usize = 20 * COMPARED;
/// A file of the same name that is this alike is the answer, so no other need be read.
const CERTAIN: f64 = 0.85;
/// A shorter line, such as `});`, stands in every file.
const TELLING_BYTES: usize = 4;

/// A file's distinct lines, hashed, with their lengths.
pub type LineHashes = HashMap<u64, usize>;

pub struct Candidate<'a> {
    pub path: &'a str,
    blob: &'a Id,
    /// From 0 to 1.
    pub likeness: f64,
}

impl<'a> Timeline<'a> {
    /// Some files with their likeness to one, the likeliest first.
    pub(super) fn ranked<'c>(
        &self,
        path: &str,
        blob: &Id,
        mut others: Vec<(&'c str, &'c Id)>,
    ) -> Vec<Candidate<'c>> {
        others.sort_by_cached_key(|(other, _)| Reverse(closeness(path, other)));
        if let Some(&(path, blob)) = others.iter().find(|(_, other)| *other == blob) {
            return vec![Candidate { path, blob, likeness: 1.0 }];
        }
        let ours = self.hashes(blob);
        let score = |&(path, blob): &(&'c str, &'c Id)| {
            let theirs = self.hashes(blob);
            let shared = weight(&ours, |line| theirs.contains_key(line));
            let larger = weight(&ours, |_| true).max(weight(&theirs, |_| true));
            Candidate { path, blob, likeness: shared / larger.max(1.0) }
        };
        let namesake = others.first().filter(|(other, _)| name_of(other) == name_of(path));
        if let Some(namesake) = namesake.map(score).filter(|namesake| namesake.likeness > CERTAIN) {
            return vec![namesake];
        }
        let mut ranked: Vec<_> = others.iter().take(COMPARED).map(score).collect();
        ranked.sort_by(|one, other| other.likeness.total_cmp(&one.likeness));
        ranked
    }

    /// What share of a deleted file's lines went to each of the likeliest files. A line counts once.
    pub(super) fn shares(&self, blob: &Id, ranked: &[Candidate<'a>]) -> Vec<(&'a str, f64)> {
        let ours = self.hashes(blob);
        let mut claimed = HashSet::new();
        let share = |candidate: &Candidate<'a>| {
            let theirs = self.hashes(candidate.blob);
            let taken = weight(&ours, |line| theirs.contains_key(line) && claimed.insert(*line));
            (candidate.path, taken / weight(&ours, |_| true).max(1.0))
        };
        ranked.iter().take(MOST_CANDIDATES).map(share).collect()
    }

    fn hashes(&self, blob: &Id) -> Rc<LineHashes> {
        let mut kept = self.moves.hashes.borrow_mut();
        if kept.len() > KEPT_BLOBS {
            kept.clear();
        }
        if let Some(hashes) = kept.get(blob) {
            return Rc::clone(hashes);
        }
        let Some(text) = self.reader.text(blob) else { return Rc::default() };
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let lines = without_notice(&text).lines().map(str::trim).filter(|line| line.len() >= TELLING_BYTES);
        let hashes = Rc::new(lines.map(|line| (hasher.hash_one(line), line.len())).collect());
        kept.insert(blob.clone(), Rc::clone(&hashes));
        hashes
    }
}

/// The bytes of the lines that count.
fn weight(lines: &LineHashes, mut counts: impl FnMut(&u64) -> bool) -> f64 {
    lines.iter().filter(|(line, _)| counts(line)).map(|(_, length)| *length).sum::<usize>() as f64
}

/// How much of their beginnings and ends two paths share. The end has the file's name, and so counts double.
fn closeness(one: &str, other: &str) -> usize {
    let is_same = |(one, other): &(u8, u8)| one == other;
    one.bytes().zip(other.bytes()).take_while(is_same).count()
        + 2 * one.bytes().rev().zip(other.bytes().rev()).take_while(is_same).count()
}

/// Whether files of this name are much the same wherever they are.
pub fn has_boilerplate_name(path: &str) -> bool {
    let legal = regex!(
        r"(?i)^(?:(?:un)?licen[cs]e|copying|copyright|notice|patents|code[-_]of[-_]conduct)(?:[-.][a-z]+[-.\d]*)?$"
    );
    let source = regex!(r"\.(?:rs|go|py|[jt]sx?|rb|java|c|h|cpp|cs|php|sh)$");
    let name = name_of(path);
    (legal.is_match(name) && !source.is_match(name))
        || [".gitkeep", ".keep", ".gitignore", ".gitattributes", "py.typed"].contains(&name)
}

/// A file's text after its opening comment, if that is a licence notice.
pub fn without_notice(text: &str) -> &str {
    let comment = regex!(r"\A\s*(?:/\*(?s:.*?)\*/|<!--(?s:.*?)-->|(?:(?:#|//|--|;).*\n?)+)");
    let is_notice =
        |comment: &regex::Match<'_>| regex!(r"(?i-u)copyright|spdx-|licensed").is_match(comment.as_str());
    comment.find(text).filter(is_notice).map_or(text, |notice| &text[notice.end()..])
}
