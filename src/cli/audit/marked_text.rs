//! A text with all that is known of each passage: its result, its blockers, its limits and its earlier words.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use similar::DiffTag;

use super::timeline::{BlockerHistory, Fate, Timeline};
use super::words::compare;
use crate::evidence::{Cut, Passage, PassageWithResult, Results};
use crate::format::{Decision, Judgement, Limit, LimitId, Manifest, TextId};
use crate::run::store::Run;
use crate::util::id::Id;

/// How far from its old place an edited passage is looked for. This keeps the search linear.
const REACH: usize = 8;

pub struct MarkedText {
    pub id: TextId,
    pub text: String,
    pub passages: Vec<MarkedPassage>,
}

pub struct MarkedPassage {
    pub judged: PassageWithResult,
    /// The blockers to it, in its present words or in earlier ones.
    pub blockers: Vec<BlockerHistory>,
    /// What it said when its text first got a blocker, if that was something else.
    pub before: Option<String>,
    /// The limits that cite it.
    pub limits: Vec<LimitId>,
    pub is_waived: bool,
}

impl MarkedPassage {
    pub fn is_corrected(&self) -> bool {
        self.before.is_some() && self.blockers.iter().any(BlockerHistory::is_corrected)
    }
}

/// Cuts texts into passages with their results and limits. The texts keep their order.
pub fn marked(texts: Vec<(TextId, String)>, evidence: &Results, limits: &[Limit]) -> Vec<MarkedText> {
    let mut citing = HashMap::<&String, Vec<LimitId>>::new();
    for limit in limits {
        for record in &limit.records {
            citing.entry(record).or_default().push(limit.id.clone());
        }
    }
    let mark = |judged: PassageWithResult| MarkedPassage {
        limits: judged.passage.record.as_ref().and_then(|id| citing.get(id)).cloned().unwrap_or_default(),
        judged,
        blockers: Vec::new(),
        before: None,
        is_waived: false,
    };
    let judged = evidence.of_texts(texts.iter().map(|(id, text)| (id, text)));
    let passages = judged.into_iter().map(|text| text.passages.into_iter().map(mark).collect());
    texts.into_iter().zip(passages).map(|((id, text), passages)| MarkedText { id, text, passages }).collect()
}

/// Attaches each blocker to the present form of the passage that it was raised against.
pub fn add_history(texts: &mut [MarkedText], run: &Run<'_>, timeline: &Timeline) -> Result<()> {
    let entries = run.entries.iter().enumerate();
    let read: HashMap<_, _> = entries
        .filter_map(|(at, entry)| Some((&entry.commit, (at, &entry.event.accepted()?.1.read))))
        .collect();
    // For each text, the versions that got blockers, oldest first.
    let mut versions = HashMap::<&TextId, BTreeMap<(usize, &Id), Vec<&BlockerHistory>>>::new();
    for history in &timeline.blockers {
        if let Some((at, read)) = read.get(&history.commit)
            && let Some(blob) = read.get(&history.blocker.to)
        {
            versions.entry(&history.blocker.to).or_default().entry((*at, blob)).or_default().push(history);
        }
    }
    for text in texts {
        for ((_, blob), blockers) in versions.remove(&text.id).unwrap_or_default() {
            let old = Cut::of_format(run.spec.format).passages(&text.id, &run.repo.text(blob)?);
            add_version(&mut text.passages, &old, &blockers);
        }
    }
    Ok(())
}

fn add_version(present: &mut [MarkedPassage], old: &[Passage], blockers: &[&BlockerHistory]) {
    // A blocker that has no passage may still name a record.
    let mut by_name = HashMap::<&str, Vec<&BlockerHistory>>::new();
    for history in blockers {
        let names: HashSet<&str> = match &history.blocker.passage {
            Some(key) => [key.as_str()].into(),
            None => history.blocker.text.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c)).collect(),
        };
        for name in names {
            by_name.entry(name).or_default().push(history);
        }
    }
    let new: Vec<_> = present.iter().map(|marked| &marked.judged.passage).collect();
    for (from, to) in successors(old, &new) {
        let old = &old[from];
        let marked = &mut present[to];
        let names = old.keys().map(|key| key.as_str()).chain(old.record.as_deref());
        for &history in names.filter_map(|name| by_name.get(name)).flatten() {
            marked.is_waived |= matches!(history.fate, Fate::Waived { .. });
            marked.blockers.push(history.clone());
        }
        if old.text != marked.judged.passage.text {
            marked.before.get_or_insert_with(|| old.text.clone());
        }
    }
}

/// Pairs the place of each old passage with that of the new one that it became, if there is one.
fn successors(old: &[Passage], new: &[&Passage]) -> Vec<(usize, usize)> {
    fn name(passage: &Passage) -> &str {
        passage.record.as_deref().unwrap_or(passage.key.as_str())
    }
    let old_names: Vec<_> = old.iter().map(name).collect();
    let new_names: Vec<_> = new.iter().copied().map(name).collect();
    let places: HashMap<&str, usize> = new_names.iter().copied().zip(0..).collect();
    let known: HashSet<_> = old_names.iter().copied().collect();
    let kept = old_names.iter().enumerate().filter_map(|(from, name)| Some((from, *places.get(name)?)));
    let mut pairs: Vec<_> = kept.collect();
    let ops = compare(&old_names, &new_names).into_iter().map(|op| op.as_tag_tuple());
    for (_, gone, come) in ops.filter(|(tag, ..)| *tag == DiffTag::Replace) {
        let gone: Vec<_> = gone.filter(|at| !places.contains_key(old_names[*at])).collect();
        let come: Vec<_> = come.filter(|at| !known.contains(new_names[*at])).collect();
        if gone.len() == come.len() {
            pairs.extend(gone.into_iter().zip(come));
            continue;
        }
        for (nth, &from) in gone.iter().enumerate() {
            let near = come.iter().skip(nth.saturating_sub(REACH)).take(2 * REACH + 1);
            let alike = near.filter_map(|&to| Some((shared_words(&old[from].text, &new[to].text)?, to)));
            pairs.extend(alike.max().map(|(_, to)| (from, to)));
        }
    }
    pairs
}

/// How many words two passages share, if that is at least half of the shorter one's.
fn shared_words(old: &str, new: &str) -> Option<usize> {
    let [old, new] = [old, new].map(|text| text.split(' ').collect::<HashSet<_>>());
    Some(old.intersection(&new).count()).filter(|shared| shared * 2 >= old.len().min(new.len()))
}

/// A manifest does not say which passage a waiver is about, but the waiver's limit repeats the verifier's reason.
pub fn add_waivers(texts: &mut [MarkedText], manifest: &Manifest) {
    let is_waiver = |Limit { id, .. }: &&Limit| {
        manifest.decisions.iter().any(|made| matches!(made, Decision::Waived { limit, .. } if limit == id))
    };
    let waivers: Vec<_> = manifest.limits.iter().filter(is_waiver).collect();
    for marked in texts.iter_mut().flat_map(|text| &mut text.passages) {
        if let Some(result) = &marked.judged.result
            && result.judgement == Judgement::False
            && !result.reason.is_empty()
            && let Some(waiver) = waivers.iter().find(|limit| limit.text.contains(&result.reason))
        {
            marked.is_waived = true;
            if !marked.limits.contains(&waiver.id) {
                marked.limits.push(waiver.id.clone());
            }
        }
    }
}
