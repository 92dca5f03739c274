//! Where a name was defined when a document mentioned it, and which commit took it away.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use serde::{Deserialize, Serialize};

use super::name::{Name, is_word_char};
use super::parsers::{is_rewritten, registrations};
use super::source::{Role, definition, definition_at, is_own};
use super::versions::{File, Sources};
use crate::check::history::{History, Lookup};
use crate::util::id::Id;

#[derive(Clone, Serialize, Deserialize)]
pub struct Removal {
    /// `None` for uncommitted work.
    pub commit: Option<Id>,
    pub path: String,
    pub successor: Option<String>,
}

/// For each name and time, the first path that defined it then. The names must be gone from the source, so
/// only files that have changed since need be read, and each version is read once for all names.
pub fn homes<'n>(
    asked: &BTreeSet<(&'n Name, usize)>,
    history: &History,
    sources: &impl Sources,
) -> HashMap<(&'n Name, usize), String> {
    let times: BTreeSet<_> = asked.iter().map(|(name, time)| (Role::of_name(name), *time)).collect();
    let (mut versions, mut born) = (BTreeMap::new(), HashMap::new());
    for step in (0..times.iter().map(|(_, time)| *time).max().unwrap_or(0)).rev() {
        for change in history.step(step) {
            let life = step + 1..=born.insert(&change.path, step).unwrap_or(usize::MAX).max(step + 1);
            let is_asked = |role| times.range((role, *life.start())..=(role, *life.end())).next().is_some();
            let is_wanted = [Role::Product, Role::Test, Role::Tasks].into_iter().any(is_asked)
                && is_own(&change.path)
                && is_asked(Role::of_file(&change.path));
            versions.extend(
                change.old.as_ref().filter(|_| is_wanted).map(|old| ((&change.path, step), (old, life))),
            );
        }
    }
    let mut names = Vec::from_iter(asked.iter().map(|(name, _)| *name));
    names.dedup();
    let mut sought = BTreeMap::<_, Vec<_>>::new();
    names.into_iter().for_each(|name| sought.entry(name.word()).or_default().push(name));
    // A subcommand's word is a common one, and is found only where it is registered.
    let is_distinct = |name: &&Name| !matches!(name, Name::Command { .. });
    let words = Vec::from_iter(sought.iter().filter(|(_, names)| names.iter().any(is_distinct)));
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostLongest).kind(Some(AhoCorasickKind::DFA));
    let Ok(needles) = builder.build(words.iter().map(|(word, _)| word)) else { return HashMap::new() };
    let files: Vec<File<'_>> = versions.iter().map(|((path, _), (blob, _))| (path.as_str(), *blob)).collect();
    let defined = sources.scan(&files, |path, text| {
        let found = needles
            .find_iter(text)
            .flat_map(|it| words[it.pattern().as_usize()].1.iter().map(move |name| (*name, it.end())));
        let found = found
            .filter(|(name, end)| definition_at(name, path, text, end - name.word().len()..*end).is_some());
        let mut found = Vec::from_iter(found.map(|(name, _)| name));
        for it in registrations(path, text).iter().filter(|_| Role::of_file(path) == Role::Product) {
            let names = sought.get(it.word.as_str()).into_iter().flatten();
            found.extend(names.filter(|name| it.defines(name, path, text)));
        }
        found
    });
    let mut homes = HashMap::new();
    for (((path, _), (_, life)), names) in versions.iter().zip(defined) {
        for question in
            names.into_iter().flat_map(|name| asked.range((name, *life.start())..=(name, *life.end())))
        {
            homes.entry(*question).or_insert_with(|| (*path).clone());
        }
    }
    homes
}

/// Follows a definition from its file at a time, through any moves, to the step that removed it.
pub fn removal(
    name: &Name,
    home: &str,
    time: usize,
    history: &History,
    lookup: &dyn Lookup,
) -> Option<Removal> {
    let text = |blob: &Option<Id>| blob.as_ref().and_then(|blob| lookup.text(blob)).unwrap_or_default();
    let (mut path, mut time) = (home, time);
    loop {
        let mut later = history.changes(path).rev().filter(|(step, _)| *step < time);
        let (step, change) = later.find(|(_, it)| definition(name, path, &text(&it.new)).is_none())?;
        let mut others = history.step(step).iter().filter(|it| is_own(&it.path));
        match others.find(|it| definition(name, &it.path, &text(&it.new)).is_some()) {
            Some(moved) => (path, time) = (&moved.path, step),
            None if matches!(name, Name::Command { .. })
                && is_rewritten(path, &text(&change.old), &text(&change.new)) =>
            {
                return None;
            }
            None => {
                let successor = successor(name, path, &text(&change.old), &text(&change.new));
                return Some(Removal {
                    commit: history.commit(step).cloned(),
                    path: path.to_owned(),
                    successor,
                });
            }
        }
    }
}

/// The one new name that is defined as the old one was, and either resembles it or has its signature.
fn successor(name: &Name, path: &str, old: &str, new: &str) -> Option<String> {
    let (before, after) = definition(name, path, old)?;
    // Where a parser derives the word from an identifier, the new identifier is not what a user would type.
    old.contains(&format!("{before}{}{after}", name.word())).then_some(())?;
    let in_word = |c| is_word_char(c) || c == '-';
    let known: BTreeSet<_> = old.split(|c| !in_word(c)).collect();
    let candidates = new.lines().filter_map(|line| {
        let rest = line.trim_end().strip_prefix(before)?;
        let (word, rest) = rest.split_at(rest.find(|c| !in_word(c)).unwrap_or(rest.len()));
        let likeness = similar::TextDiff::from_chars(name.word(), word).ratio();
        let is_alike = likeness > 0.75 || (rest == after && (after.len() > 20 || likeness > 0.65));
        (is_alike && !word.is_empty() && !known.contains(word) && rest.chars().next() == after.chars().next())
            .then_some(word)
    });
    let candidates: BTreeSet<_> = candidates.collect();
    candidates.first().filter(|_| candidates.len() == 1).map(|word| (*word).to_owned())
}
