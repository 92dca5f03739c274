//! Compares reports before and after a correction. It finds passages that still depend on the old text,
//! and changes that no blocker asked for.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::iter::once;

use crate::artifact::writing::sections::{HeadedPart, sections};
use crate::evidence::wording::RemovedWording;
use crate::page::passage::Passage;
use crate::page::record::Register;

/// Dependents of dependents are followed this far. The bound keeps the cost linear.
const DEPTH: usize = 4;

/// Reports by the names of their roles.
pub type Texts = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocatedPassage {
    pub report: String,
    pub passage: Passage,
}

/// A change that no blocker asked for.
#[derive(Debug, PartialEq, Eq)]
pub enum Damage {
    ChangedRecord { report: String, record: String },
    LostQuotation { report: String, path: String, text: String },
}

/// How one existing section changed. New sections have no revision, because nothing can depend on them yet.
struct Revision {
    report: String,
    name: String,
    is_record: bool,
    /// The passages that it lost, and those that it gained.
    before: Vec<String>,
    after: Vec<String>,
    lost_quotations: Vec<(String, String)>,
}

impl Revision {
    fn note_removals(&self, removed: &mut RemovedWording) {
        // Compare in pairs where possible. Otherwise one passage that keeps a phrase would hide that another
        // passage lost it.
        if self.before.len() == self.after.len() {
            for (before, after) in self.before.iter().zip(&self.after) {
                removed.add(once(before.as_str()), once(after.as_str()));
            }
        } else {
            removed.add(self.before.iter().map(String::as_str), self.after.iter().map(String::as_str));
        }
    }
}

/// A passage of a current report.
struct CurrentPassage {
    place: LocatedPassage,
    /// The record that it is a part of.
    within: Option<String>,
    is_unchanged: bool,
}

fn only_in(these: &[Passage], others: &[Passage]) -> Vec<String> {
    let others: HashSet<_> = others.iter().map(|passage| &passage.text).collect();
    these.iter().map(|passage| passage.text.clone()).filter(|text| !others.contains(text)).collect()
}

/// The current reports, beside earlier versions of some of them.
pub struct Changes<'a> {
    register: &'a Register,
    revisions: Vec<Revision>,
    passages: Vec<CurrentPassage>,
}

impl<'a> Changes<'a> {
    pub fn new(register: &'a Register, before: &Texts, now: &Texts) -> Self {
        let mut changes = Self { register, revisions: Vec::new(), passages: Vec::new() };
        for (report, text) in now {
            changes.compare(report, before.get(report).map(|text| sections(text)), sections(text));
        }
        changes
    }

    fn compare(&mut self, report: &str, before: Option<Vec<HeadedPart>>, now: Vec<HeadedPart>) {
        let old = before.iter().flatten().flat_map(|section| &section.passages);
        let old: HashSet<_> = old.map(|passage| &passage.text).collect();
        let mut by_name: HashMap<_, VecDeque<_>> = HashMap::new();
        for section in &now {
            by_name.entry(&section.name).or_default().push_back(section);
            self.passages.extend(section.passages.iter().map(|passage| CurrentPassage {
                place: LocatedPassage { report: report.to_owned(), passage: passage.clone() },
                within: section.is_record.then(|| section.name.clone()),
                is_unchanged: before.is_none() || old.contains(&passage.text),
            }));
        }
        let texts: HashSet<_> = now.iter().map(|section| &section.text).collect();
        let quoted: HashSet<_> = now.iter().flat_map(|section| &section.quotations).collect();

        for before in before.into_iter().flatten() {
            let after = by_name.get_mut(&before.name).and_then(VecDeque::pop_front);
            let after = after.map_or(&[][..], |section| &section.passages);
            if !texts.contains(&before.text) {
                let lost = before.quotations.iter().filter(|quotation| !quoted.contains(quotation));
                self.revisions.push(Revision {
                    report: report.to_owned(),
                    before: only_in(&before.passages, after),
                    after: only_in(after, &before.passages),
                    lost_quotations: lost.cloned().collect(),
                    name: before.name,
                    is_record: before.is_record,
                });
            }
        }
    }

    pub fn changed_records(&self) -> BTreeSet<String> {
        let records = self.revisions.iter().filter(|revision| revision.is_record);
        records.map(|revision| revision.name.clone()).collect()
    }

    /// The unchanged passages that cite any of `records`, each with those that it cites. A passage inside a
    /// record does not count as citing that record.
    pub fn citing(&self, records: &BTreeSet<String>) -> Vec<(&LocatedPassage, Vec<String>)> {
        let cited = self.passages.iter().filter(|current| current.is_unchanged).map(|current| {
            let mut cited = self.register.cited_in(&current.place.passage.text);
            cited.retain(|record| records.contains(record) && current.within.as_ref() != Some(record));
            (&current.place, cited)
        });
        cited.filter(|(_, cited)| !cited.is_empty()).collect()
    }

    /// The passages that still contain a phrase which the correction removed, each with one such phrase.
    /// Those with the most matches come first.
    pub fn with_removed_wording(&self) -> Vec<(&LocatedPassage, String)> {
        let mut removed = RemovedWording::default();
        for revision in &self.revisions {
            revision.note_removals(&mut removed);
        }
        let places = self.passages.iter().map(|current| &current.place);
        let mut matches: Vec<_> =
            places.map(|place| (place, removed.found_in(&place.passage.text))).collect();
        matches.sort_by_key(|(_, found)| Reverse(found.len()));
        matches.into_iter().filter_map(|(place, found)| Some((place, found.into_iter().next()?))).collect()
    }

    /// The changes that no blocker accounts for. A change is accounted for if its record is among those
    /// `named` by blockers, or if its old text cited, or shared removed wording with, a change that is.
    pub fn unexplained(&self, named: &BTreeSet<String>) -> Vec<Damage> {
        let mut causes = named.clone();
        let mut removed = RemovedWording::default();
        let mut unexplained: Vec<_> = self.revisions.iter().collect();
        for _ in 0..DEPTH {
            let follows = |revision: &mut &Revision| {
                causes.contains(&revision.name)
                    || revision.before.iter().any(|text| {
                        self.register.cited_in(text).iter().any(|record| causes.contains(record))
                            || !removed.found_in(text).is_empty()
                    })
            };
            for revision in unexplained.extract_if(.., follows).collect::<Vec<_>>() {
                causes.insert(revision.name.clone());
                revision.note_removals(&mut removed);
            }
        }
        let mut damage = Vec::new();
        for Revision { report, name, is_record, lost_quotations, .. } in unexplained {
            if *is_record {
                damage.push(Damage::ChangedRecord { report: report.clone(), record: name.clone() });
            }
            for (path, text) in lost_quotations.iter().cloned() {
                damage.push(Damage::LostQuotation { report: report.clone(), path, text });
            }
        }
        damage
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RUNTIME: &str = "#### RT-store — Store\n\nNotes are always saved.\n\n#### RT-turn — Turn\n\nIt reads RT-store.\n\n\
        #### RT-log — Log\n\nErrors are printed.\n\n> print(error)\n> --- `a.py`\n\n## Table\n\n| store | always saved |\n| log | printed |\n";
    const MEMORY: &str = "Recall rests on RT-store.\n\nEvery note is always saved.\n\nRT-log is no memory.\n";

    fn with<T>(corrected: &str, look: impl Fn(&Changes<'_>) -> T) -> T {
        let texts =
            |runtime: &str| [("runtime", runtime), ("memory", MEMORY)].map(|(a, b)| (a.into(), b.into()));
        let before = texts(RUNTIME).into_iter().take(1).collect();
        look(&Changes::new(&Register::new(["RT"]), &before, &texts(corrected).into()))
    }

    fn places<T>(found: Vec<(&LocatedPassage, T)>) -> Vec<String> {
        found.iter().map(|(place, _)| format!("{}:{}", place.report, place.passage.lines.first)).collect()
    }

    #[test]
    fn a_correction_leads_to_its_citations_and_its_echoes() {
        let corrected = RUNTIME.replace("are always saved", "are saved on request");
        with(&corrected, |changes| {
            assert_eq!(changes.changed_records(), ["RT-store".to_owned()].into());
            assert_eq!(places(changes.citing(&changes.changed_records())), ["memory:1", "runtime:7"]);
            assert_eq!(places(changes.with_removed_wording()), ["memory:3", "runtime:18"]);
        });
    }

    #[test]
    fn a_half_done_correction_leaves_an_echo_in_its_own_record() {
        let before = "#### RT-a — A\n\nIt always saves.\n\n| it always saves |\n\nSo it always saves.\n";
        let after = before.replace("It always", "It rarely").replace("So", "Hence");
        let [before, after] = [before, &after].map(|text| Texts::from([("r".into(), text.into())]));
        let found = places(Changes::new(&Register::new(["RT"]), &before, &after).with_removed_wording());
        assert!(found.contains(&"r:5".into()));
    }

    #[test]
    fn wrapping_a_paragraph_anew_changes_nothing() {
        assert!(with(&RUNTIME.replace("are always", "are\nalways"), |changes| changes
            .changed_records()
            .is_empty()));
    }

    #[test]
    fn only_what_no_blocker_or_dependent_explains_is_collateral() {
        let named = ["RT-store".to_owned()].into();
        let carried = RUNTIME.replace("always", "rarely").replace("It reads", "It may read");
        assert_eq!(with(&carried, |changes| changes.unexplained(&named)), []);
        let damaged = carried.replace("> print(error)\n> --- `a.py`", "");
        let report = || "runtime".to_owned();
        assert_eq!(
            with(&damaged, |changes| changes.unexplained(&named)),
            [
                Damage::ChangedRecord { report: report(), record: "RT-log".into() },
                Damage::LostQuotation { report: report(), path: "a.py".into(), text: "print(error)".into() }
            ]
        );
    }
}
