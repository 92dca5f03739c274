//! Finds the names that were the project's own when a document mentioned them, and have since left the code.
//!
//! Each stage leaves less for the next, which costs more: `mentions` reads the documents, `presence` drops
//! the names that the source still holds, and `past` asks history about the rest.

mod mentions;
mod name;
mod parsers;
mod past;
mod presence;
mod source;
mod versions;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use regex::regex;
use serde::{Deserialize, Serialize};

use super::dating::origins;
use super::history::{History, Lookup};
use crate::page::finding::{Finding, Fix};
use mentions::{Mention, mentions};
use name::Name;
use past::Removal;
use presence::Presence;
pub use source::is_code;
use versions::digest;
pub use versions::{File, Sources};

/// What one check leaves for the next. Each key is a digest of all that its value depends on.
#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    presence: Presence,
    mentions: HashMap<u64, Vec<Mention>>,
    /// How many commits the history had when a mention was written.
    ages: HashMap<u64, usize>,
    /// What became of a name after a commit; `None` if it was not the project's own then.
    fates: HashMap<u64, Option<Removal>>,
}

/// A document, with the text to check if that is not the snapshot's.
type Page<'a> = (&'a str, Option<&'a str>);

/// A document, with its mentions of names that are gone.
type Suspects<'a> = (Page<'a>, Vec<&'a Mention>);

fn text_of((path, given): Page<'_>, history: &History, lookup: &dyn Lookup) -> Rc<str> {
    let given = given.map(|text| text.trim_start_matches('\u{feff}').into());
    given.or_else(|| lookup.text(history.blob(path, 0)?)).unwrap_or_default()
}

pub struct Names<'a, S> {
    pub history: &'a History,
    pub lookup: &'a dyn Lookup,
    pub sources: &'a S,
    /// The documents that the user asked about.
    pub named: &'a BTreeSet<String>,
    pub memory: &'a mut Memory,
}

impl<S: Sources> Names<'_, S> {
    /// The findings of some documents, given all of the snapshot's files.
    pub fn check(&mut self, pages: &[Page<'_>], files: &[File<'_>]) -> Vec<Finding> {
        // These are about other versions by their nature.
        let is_dated = regex!(
            r"(?i-u)migrat(?:ing|ion)|upgrad|deprecat|breaking|(?:^|/)_?(?:blog|posts|versioned_docs)/"
        );
        let pages = Vec::from_iter(pages.iter().copied().filter(|page| !is_dated.is_match(page.0)));
        let mentions = self.mentions(&pages);
        let names: HashSet<_> = mentions.iter().flat_map(|it| it.iter()).map(|it| &it.name).collect();
        if names.is_empty() {
            return Vec::new();
        }
        self.memory.presence.update(
            names.iter().flat_map(|name| [name.terms(), name.affixes()].concat()).collect(),
            files,
            self.sources,
        );
        let is_gone = |name: &&Name| name.terms().iter().all(|term| self.memory.presence.lacks(term));
        let gone: HashSet<_> = names.into_iter().filter(is_gone).collect();
        let suspects = mentions.iter().map(|all| all.iter().filter(|it| gone.contains(&it.name)).collect());
        let suspects: Vec<Suspects<'_>> = pages.iter().copied().zip(suspects).collect();
        let times = self.times(&suspects);
        let dated =
            suspects.into_iter().zip(times).map(|((_, it), times)| it.into_iter().zip(times).collect());
        let dated: Vec<Vec<_>> = dated.collect();
        let removals = self.removals(dated.iter().flatten().map(|(it, time)| (&it.name, *time)).collect());
        let judge = |(page, dated): (&Page<'_>, &Vec<(&Mention, usize)>)| {
            let stale = dated.iter().filter_map(|(it, time)| Some((*it, removals.get(&(&it.name, *time))?)));
            self.findings(*page, &Vec::from_iter(stale))
        };
        pages.iter().zip(&dated).flat_map(judge).collect()
    }

    fn text(&self, page: Page<'_>) -> Rc<str> {
        text_of(page, self.history, self.lookup)
    }

    fn version(&self, page: Page<'_>) -> u64 {
        digest((page, self.history.blob(page.0, 0), self.named.contains(page.0)))
    }

    fn mentions(&mut self, pages: &[Page<'_>]) -> Vec<Vec<Mention>> {
        let is_new = |page: &&Page<'_>| !self.memory.mentions.contains_key(&self.version(**page));
        let (given, stored): (Vec<Page<'_>>, Vec<_>) =
            pages.iter().filter(is_new).partition(|page| page.1.is_some());
        let files =
            Vec::from_iter(stored.iter().filter_map(|page| Some((page.0, self.history.blob(page.0, 0)?))));
        let named = self.named;
        let mentions = |path: &str, text: &str| mentions(path, text, named.contains(path));
        let read = files.iter().map(|file| (file.0, None)).zip(self.sources.scan(&files, mentions));
        let read = read.chain(given.into_iter().map(|page| (page, mentions(page.0, &self.text(page)))));
        let read = Vec::from_iter(read.map(|(page, found)| (self.version(page), found)));
        self.memory.mentions.extend(read);
        pages
            .iter()
            .map(|page| self.memory.mentions.get(&self.version(*page)).cloned().unwrap_or_default())
            .collect()
    }

    /// When each mention was written, for each document.
    fn times(&mut self, suspects: &[Suspects<'_>]) -> Vec<Vec<usize>> {
        let oldest = self.history.oldest();
        let keys = Vec::from_iter(suspects.iter().map(|it| self.age_keys(it)));
        let known = |key: &Option<u64>| oldest.checked_sub(*self.memory.ages.get(key.as_ref()?)?);
        let known: Vec<Option<Vec<_>>> = keys.iter().map(|keys| keys.iter().map(known).collect()).collect();
        let undated = Vec::from_iter(suspects.iter().zip(&known).filter(|it| it.1.is_none()).map(|it| it.0));
        let found = self.sources.follow(self.history, &undated, |tracker, (page, mentions)| {
            let spans = Vec::from_iter(mentions.iter().map(|it| it.span.clone()));
            let text = text_of(*page, tracker.history, tracker.lookup);
            Vec::from_iter(origins(tracker, page.0, &text, &spans).iter().map(|it| it.time))
        });
        let mut found = found.into_iter();
        let times = Vec::from_iter(known.into_iter().filter_map(|times| times.or_else(|| found.next())));
        let ages = keys.into_iter().flatten().zip(times.iter().flatten());
        self.memory.ages.extend(ages.filter_map(|(key, time)| Some((key?, oldest - time))));
        times
    }

    /// Under what each mention's age is remembered; `None` while its document is not committed.
    fn age_keys(&self, (page, mentions): &Suspects<'_>) -> Vec<Option<u64>> {
        let history = self.history;
        // The last commit that changed the document fixes its past, and the first one how much of that is seen.
        let last = history.changes(page.0).next().and_then(|(step, _)| history.commit(step));
        let past = (self.version(*page), last, history.commit(history.oldest().saturating_sub(1)));
        let is_settled = last.is_some() && page.1.is_none();
        mentions.iter().map(|it| is_settled.then(|| digest((past, it.span.start)))).collect()
    }

    /// What removed each name that the project defined at its time.
    fn removals<'n>(
        &mut self,
        mut asked: BTreeSet<(&'n Name, usize)>,
    ) -> HashMap<(&'n Name, usize), Removal> {
        let history = self.history;
        let key = |(name, time): (&Name, usize)| history.commit(time).map(|commit| digest((name, commit)));
        let commits = HashSet::<_>::from_iter(history.commits());
        let mut removals = HashMap::new();
        asked.retain(|question| match key(*question).and_then(|key| self.memory.fates.get(&key)) {
            Some(None) => false,
            // Another branch may have removed it in another commit.
            Some(Some(removal))
                if removal.commit.as_ref().is_some_and(|it| commits.contains(it.as_str())) =>
            {
                removals.insert(*question, removal.clone());
                false
            }
            _ => true,
        });
        let homes = past::homes(&asked, history, self.sources);
        for (name, time) in asked {
            let home = homes.get(&(name, time));
            let removal = home.and_then(|home| past::removal(name, home, time, history, self.lookup));
            self.memory.fates.extend(key((name, time)).map(|key| (key, removal.clone())));
            removals.extend(removal.map(|removal| ((name, time), removal)));
        }
        removals
    }

    fn findings(&self, page: Page<'_>, stale: &[(&Mention, &Removal)]) -> Vec<Finding> {
        let text = if stale.is_empty() { return Vec::new() } else { self.text(page) };
        let lines = crate::page::Page::parse(&text).lines;
        let finding = |(Mention { name, span }, removal): &(&Mention, &Removal)| {
            let line = *lines[..lines.partition_point(|it| it.span_in(&text).start <= span.start)].last()?;
            let start = span.start - line.span_in(&text).start;
            Some(self.finding(name, removal).at(line, start..start + span.len()).in_file(page.0))
        };
        stale.iter().filter_map(finding).collect()
    }

    fn finding(&self, name: &Name, Removal { commit, path, successor }: &Removal) -> Finding {
        let remover = commit.as_ref().map_or("an uncommitted change".to_owned(), |commit| {
            format!("{} ({})", commit.short(), self.sources.subject(commit))
        });
        let shown = match name {
            Name::Flag(word) => format!("--{word}"),
            Name::Command { parent, word } => format!("{parent} {word}"),
            _ => name.word().to_owned(),
        };
        let finding =
            Finding::new("missing-name", format!("`{shown}` is gone: {remover} removed it from `{path}`"));
        if regex!(r"(?i)\b(?:mov|extract|split)\w* .*\b(?:in)?to .*\brepo(?:sitory)?\b").is_match(&remover) {
            return finding.note().help("only a note, since it seems to live on in another repository");
        }
        if name.affixes().iter().any(|affix| !self.memory.presence.lacks(affix)) {
            return finding.note().help("only a note, since the code may put it together from parts");
        }
        let now = || self.lookup.text(self.history.blob(path, 0)?);
        let Some(word) = successor.as_ref().filter(|word| now().is_some_and(|text| text.contains(*word)))
        else {
            return finding;
        };
        let fix = Fix { text: word.clone(), path: path.clone(), lines: None, safe: false };
        Finding { fix: Some(fix), ..finding.help(format!("it seems to have been renamed to `{word}`")) }
    }
}
