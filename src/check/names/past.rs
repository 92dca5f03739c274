//! Where a name was defined when a document mentioned it, and which commit took it away.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;

use aho_corasick::{AhoCorasick, Match, MatchKind};
use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::definitions::{Code, Occurrence};
use super::name::{Name, is_word_char};
use super::presence::{FILES_AT_A_TIME, source_text};
use super::source::Role;
use super::subcommands::{is_rewritten, may_register};
use crate::check::cache::{Cache, Dependencies};
use crate::check::history::{History, NOW, Timeline};
use crate::check::reader::Reader;
use crate::check::snapshot::Snapshot;
use crate::check::threads::share_out;
use crate::util::id::Id;

/// A new name that shares this much of its letters with the old is a respelling of it.
const ALIKE: f32 = 0.75;
/// Less is enough if the rest of the line is unchanged.
const SOMEWHAT_ALIKE: f32 = 0.65;
/// A rest of so many bytes does not recur by chance, whatever the new name is.
const DISTINCT_SIGNATURE: usize = 20;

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
    let mut answers = Answers::default();
    let reader = Reader::of(snapshot);
    let timeline = Timeline::new(history, &reader);
    for question @ (name, time) in &due {
        let (removal, read) =
            reader.record(|| removal(&timeline, &mut answers, name, homes.get(question)?, *time));
        cache.insert(&key(question), removal, read);
    }
    cache.save();
    let answer = |question| {
        Some((question, (cache.get(&key(&question))?.clone(), cache.dependencies(&key(&question))?.clone())))
    };
    Ok(questions.into_iter().filter_map(answer).collect())
}

/// Whether files define names. Most versions of a file leave alone the lines that spell a name, and those are
/// not parsed again.
#[derive(Default)]
struct Answers<'n>(HashMap<(&'n Name, String), bool>);

impl<'n> Answers<'n> {
    fn defines(&mut self, code: &Code<'_>, name: &'n Name) -> bool {
        let mut lines = String::new();
        for Occurrence { span, before, after } in code.occurrences(name) {
            // The line above may hold a decorator, or the call whose argument this is.
            let above = code.text[..span.start - before.len()].lines().next_back().unwrap_or_default();
            lines.extend([code.path, "\n", above, "\n", before, &code.text[span], after, "\n"]);
        }
        !lines.is_empty() && *self.0.entry((name, lines)).or_insert_with(|| code.definition(name).is_some())
    }
}

/// Searches a text for the spellings of many names at once.
struct Finder<'n> {
    needles: Option<AhoCorasick>,
    /// For each needle, the names that it spells.
    names: Vec<Vec<&'n Name>>,
}

impl<'n> Finder<'n> {
    fn new(names: Vec<&'n Name>) -> Self {
        let mut spelled = BTreeMap::<_, Vec<_>>::new();
        for name in names {
            for spelling in name.spellings() {
                spelled.entry(spelling).or_default().push(name);
            }
        }
        let needles = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(spelled.keys());
        Self { needles: needles.ok(), names: spelled.into_values().collect() }
    }

    fn names_in(&self, text: &str) -> Vec<&'n Name> {
        let is_whole = |place: &Match| {
            !text[..place.start()].ends_with(is_word_char) && !text[place.end()..].starts_with(is_word_char)
        };
        let places = self.needles.iter().flat_map(|needles| needles.find_iter(text)).filter(is_whole);
        let needles: BTreeSet<_> = places.map(|place| place.pattern().as_usize()).collect();
        needles.into_iter().flat_map(|needle| &self.names[needle]).copied().collect()
    }
}

/// A path, a blob, and the times at which the path had it.
type Version<'h> = (&'h str, &'h Id, RangeInclusive<usize>);

/// The versions that could define a name at its time. The names are gone from the source, so only files that
/// have changed since are among them.
fn versions<'h>(history: &'h History, asked: &BTreeSet<Question<'_>>) -> Vec<Version<'h>> {
    let times: BTreeSet<_> = asked.iter().map(|(name, time)| (Role::of_name(name), *time)).collect();
    let mut versions = Vec::new();
    let mut files = HashMap::new();
    for step in (0..times.iter().map(|(_, time)| *time).max().unwrap_or(0)).rev() {
        for change in history.step(step) {
            let path = change.path.as_str();
            let (role, born) = files.entry(path).or_insert_with(|| (Role::of_file(path), usize::MAX));
            let life = step + 1..=std::mem::replace(born, step).max(step + 1);
            if let (Some(role), Some(old)) = (*role, &change.old)
                && times.range((role, *life.start())..=(role, *life.end())).next().is_some()
            {
                versions.push((path, old, life));
            }
        }
    }
    versions.sort_by_key(|(path, _, life)| (*path, *life.start()));
    versions
}

/// For each name and time, the first path that defined it then. Each version is searched once for all names.
fn homes<'n>(
    snapshot: &Snapshot,
    history: &'n History,
    asked: &BTreeSet<Question<'n>>,
) -> HashMap<Question<'n>, &'n str> {
    let names: BTreeSet<_> = asked.iter().map(|(name, _)| *name).collect();
    // A subcommand's word is too common to be sought in every file.
    let (commands, others): (Vec<_>, Vec<_>) =
        names.into_iter().partition(|name| matches!(name, Name::Command { .. }));
    let commands = Finder::new(commands);
    let others = Finder::new(others);
    let mut found = share_out(snapshot, &versions(history, asked), FILES_AT_A_TIME, |reader, share| {
        let mut answers = Answers::default();
        let mut found = Vec::new();
        for (path, blob, life) in share {
            let text = source_text(reader, blob);
            let code = Code::new(path, &text);
            let mut names = others.names_in(&text);
            if may_register(&code) {
                names.extend(commands.names_in(&text));
            }
            let role = Role::of_file(path);
            for name in names.into_iter().filter(|name| role == Some(Role::of_name(name))) {
                let questions = asked.range((name, *life.start())..=(name, *life.end()));
                if questions.clone().next().is_some() && answers.defines(&code, name) {
                    found.extend(questions.map(|question| (*question, *path)));
                }
            }
        }
        found
    });
    found.sort_by(|one, other| other.cmp(one));
    found.into_iter().collect()
}

/// Follows a definition from its file at a time, through any moves, to the step that removed it.
fn removal<'t, 'n>(
    timeline: &Timeline<'t>,
    answers: &mut Answers<'n>,
    name: &'n Name,
    mut path: &'t str,
    mut time: usize,
) -> Option<Removal> {
    let text =
        |blob: &Option<Id>| blob.as_ref().and_then(|blob| timeline.reader.text(blob)).unwrap_or_default();
    let mut defines = |path: &str, blob: &Option<Id>| {
        Role::of_file(path) == Some(Role::of_name(name))
            && answers.defines(&Code::new(path, &text(blob)), name)
    };
    loop {
        let mut later = timeline.changes(path).rev().filter(|(step, _)| *step < time);
        let (step, change) = later.find(|(_, change)| !defines(path, &change.new))?;
        if let Some(moved) = timeline.history.step(step).iter().find(|other| defines(&other.path, &other.new))
        {
            path = &moved.path;
            time = step;
            continue;
        }
        let [old, new] = [&change.old, &change.new].map(text);
        let [old, new] = [&old, &new].map(|text| Code::new(path, text));
        if matches!(name, Name::Command { .. }) && is_rewritten(&old, &new) {
            return None;
        }
        let is_still_there = |word: &String| timeline.text(path, NOW).is_some_and(|now| now.contains(word));
        return Some(Removal {
            commit: timeline.history.commit(step).cloned(),
            described: timeline.describe_step(step),
            path: path.to_owned(),
            successor: successor(name, &old, new.text).filter(is_still_there),
        });
    }
}

/// The one new name that is defined as the old one was, and either resembles it or has its signature.
fn successor(name: &Name, old: &Code<'_>, new: &str) -> Option<String> {
    let in_word = |c| is_word_char(c) || c == '-';
    let known: BTreeSet<_> = old.text.split(|c| !in_word(c)).collect();
    let successor_at = |Occurrence { before, after, .. }: &Occurrence<'_>| {
        let candidates = new.lines().filter_map(|line| {
            let rest = line.trim_end().strip_prefix(before)?;
            let (word, rest) = rest.split_at(rest.find(|c| !in_word(c)).unwrap_or(rest.len()));
            let likeness = similar::TextDiff::from_chars(name.word(), word).ratio();
            let has_signature =
                rest == *after && (after.len() > DISTINCT_SIGNATURE || likeness > SOMEWHAT_ALIKE);
            let is_new = !word.is_empty() && !known.contains(word);
            let goes_on_alike = rest.chars().next() == after.chars().next();
            (is_new && goes_on_alike && (likeness > ALIKE || has_signature)).then_some(word)
        });
        let candidates: BTreeSet<_> = candidates.collect();
        candidates.first().filter(|_| candidates.len() == 1).map(|word| (*word).to_owned())
    };
    // Where a parser derives the word from an identifier, the new identifier is not what a user would type.
    let is_literal = |place: &Occurrence<'_>| old.text[place.span.clone()] == *name.word();
    // The lines are compared first, since most names have no successor and then need no parse.
    old.occurrences(name).iter().find_map(successor_at)?;
    successor_at(&old.definition(name).filter(is_literal)?)
}
