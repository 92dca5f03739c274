//! Where a name was defined when a document mentioned it, and which commit took it away.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::name::{Name, is_word_char};
use super::parsers::{is_rewritten, registrations};
use super::presence::{FILES_AT_A_TIME, source_text};
use super::source::{Role, definition, definition_at, is_own};
use crate::check::cache::{Cache, Dependencies};
use crate::check::history::{History, NOW, Timeline};
use crate::check::reader::Reader;
use crate::check::snapshot::Snapshot;
use crate::check::threads::share_out;
use crate::util::id::Id;

/// A name, and the time at which a document mentioned it.
type Question<'n> = (&'n Name, usize);

#[derive(Clone, Serialize, Deserialize)]
pub struct Removal {
    /// `None` for uncommitted work.
    pub commit: Option<Id>,
    pub described: String,
    pub path: String,
    pub successor: Option<String>,
}

/// What removed each name; nothing if the project did not define it at its time.
pub fn removals<'n>(
    snapshot: &Snapshot,
    questions: BTreeSet<Question<'n>>,
) -> Result<HashMap<Question<'n>, (Option<Removal>, Dependencies)>> {
    let history = snapshot.history()?;
    let mut cache = Cache::<Option<Removal>>::load(snapshot, "removals.json", "");
    let key =
        |(name, time): &Question<'_>| format!("{name} {}", history.commit(*time).map_or("", Id::as_str));
    let due: BTreeSet<_> =
        questions.iter().copied().filter(|question| cache.get(&key(question)).is_none()).collect();
    let homes = homes(snapshot, history, &due);
    let reader = Reader::of(snapshot);
    let timeline = Timeline::new(history, &reader);
    for question @ (name, time) in &due {
        let (removal, read) = reader.record(|| removal(&timeline, name, homes.get(question)?, *time));
        cache.insert(&key(question), removal, read);
    }
    cache.save();
    let answer = |question| {
        Some((question, (cache.get(&key(&question))?.clone(), cache.dependencies(&key(&question))?.clone())))
    };
    Ok(questions.into_iter().filter_map(answer).collect())
}

/// For each name and time, the first path that defined it then. The names must be gone from the source, so
/// only files that have changed since need be read, and each version is read once for all names.
fn homes<'n>(
    snapshot: &Snapshot,
    history: &History,
    asked: &BTreeSet<Question<'n>>,
) -> HashMap<Question<'n>, String> {
    let times: BTreeSet<_> = asked.iter().map(|(name, time)| (Role::of_name(name), *time)).collect();
    let mut versions = Vec::new();
    let mut born = HashMap::new();
    for step in (0..times.iter().map(|(_, time)| *time).max().unwrap_or(0)).rev() {
        for change in history.step(step) {
            let life = step + 1..=born.insert(&change.path, step).unwrap_or(usize::MAX).max(step + 1);
            let is_asked = |role| times.range((role, *life.start())..=(role, *life.end())).next().is_some();
            let is_wanted = [Role::Product, Role::Test, Role::Tasks].into_iter().any(is_asked)
                && is_own(&change.path)
                && is_asked(Role::of_file(&change.path));
            versions.extend(change.old.as_ref().filter(|_| is_wanted).map(|old| (&change.path, old, life)));
        }
    }
    versions.sort_by_key(|(path, _, life)| (*path, *life.start()));
    let mut sought = BTreeMap::<_, BTreeSet<_>>::new();
    for (name, _) in asked {
        sought.entry(name.word()).or_default().insert(*name);
    }
    // A subcommand's word is a common one, and is found only where it is registered.
    let is_distinct = |name: &&Name| !matches!(name, Name::Command { .. });
    let words: Vec<_> = sought.iter().filter(|(_, names)| names.iter().any(is_distinct)).collect();
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostLongest).kind(Some(AhoCorasickKind::DFA));
    let Ok(needles) = builder.build(words.iter().map(|(word, _)| word)) else { return HashMap::new() };

    let mut found = share_out(snapshot, &versions, FILES_AT_A_TIME, |reader, share| {
        let mut found = Vec::new();
        for (path, blob, life) in share {
            let text = source_text(reader, blob);
            let mut defined = Vec::new();
            for place in needles.find_iter(&text) {
                let names = words[place.pattern().as_usize()].1.iter();
                defined
                    .extend(names.filter(|name| definition_at(name, path, &text, place.range()).is_some()));
            }
            for registration in
                registrations(path, &text).iter().filter(|_| Role::of_file(path) == Role::Product)
            {
                let names = sought.get(registration.word.as_str()).into_iter().flatten();
                defined.extend(names.filter(|name| registration.defines(name, path, &text)));
            }
            let questions = defined
                .into_iter()
                .flat_map(|name: &Name| asked.range((name, *life.start())..=(name, *life.end())));
            found.extend(questions.map(|question| (*question, (*path).clone())));
        }
        found
    });
    found.sort_by(|one, other| other.cmp(one));
    found.into_iter().collect()
}

/// Follows a definition from its file at a time, through any moves, to the step that removed it.
fn removal<'t>(timeline: &Timeline<'t>, name: &Name, mut path: &'t str, mut time: usize) -> Option<Removal> {
    let text =
        |blob: &Option<Id>| blob.as_ref().and_then(|blob| timeline.reader.text(blob)).unwrap_or_default();
    loop {
        let mut later = timeline.changes(path).rev().filter(|(step, _)| *step < time);
        let (step, change) =
            later.find(|(_, change)| definition(name, path, &text(&change.new)).is_none())?;
        let mut others = timeline.history.step(step).iter().filter(|other| is_own(&other.path));
        if let Some(moved) = others.find(|other| definition(name, &other.path, &text(&other.new)).is_some()) {
            path = &moved.path;
            time = step;
            continue;
        }
        let [old, new] = [&change.old, &change.new].map(text);
        if matches!(name, Name::Command { .. }) && is_rewritten(path, &old, &new) {
            return None;
        }
        let is_still_there = |word: &String| timeline.text(path, NOW).is_some_and(|now| now.contains(word));
        return Some(Removal {
            commit: timeline.history.commit(step).cloned(),
            described: timeline.describe_step(step),
            path: path.to_owned(),
            successor: successor(name, path, &old, &new).filter(is_still_there),
        });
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
