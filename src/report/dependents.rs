//! What a correction may have left behind, and what it changed without being asked.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::passage::{Passage, Section, sections};
use super::record::Register;
use super::wording::Removed;

/// Reports by the names of their roles.
pub type Texts = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub report: String,
    pub passage: Passage,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Damage {
    ChangedRecord { report: String, record: String },
    LostQuotation { report: String, path: String, text: String },
}

/// One section as it was and as it is. A new section changes nothing that others rest on.
struct Revision {
    report: String,
    before: Section,
    after: Vec<Passage>,
    lost_quotations: Vec<(String, String)>,
}

impl Revision {
    fn note_removals(&self, removed: &mut Removed) {
        removed.add(
            self.before.passages.iter().map(|passage| passage.text.as_str()),
            self.after.iter().map(|passage| passage.text.as_str()),
        );
    }
}

/// The current reports, beside earlier versions of some of them.
pub struct Changes<'a> {
    register: &'a Register,
    revisions: Vec<Revision>,
    /// The passages that stand as they stood, each with the record that it belongs to.
    unchanged: Vec<(Place, Option<String>)>,
}

impl<'a> Changes<'a> {
    pub fn new(register: &'a Register, before: &Texts, now: &Texts) -> Self {
        let mut changes = Self { register, revisions: Vec::new(), unchanged: Vec::new() };
        for (report, text) in now {
            changes.compare(report, before.get(report).map(|text| sections(text)), sections(text));
        }
        changes
    }

    fn compare(&mut self, report: &str, before: Option<Vec<Section>>, now: Vec<Section>) {
        let old = before.iter().flatten().flat_map(|section| &section.passages);
        let old: HashSet<_> = old.map(|passage| &passage.text).collect();
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for section in &now {
            by_name.entry(&section.name).or_default().push(section);
            for passage in section.passages.iter().filter(|it| before.is_none() || old.contains(&it.text)) {
                let place = Place { report: report.to_owned(), passage: passage.clone() };
                self.unchanged.push((place, section.is_record.then(|| section.name.clone())));
            }
        }
        let texts: HashSet<_> = now.iter().map(|section| &section.text).collect();
        let quoted: HashSet<_> = now.iter().flat_map(|section| &section.quotations).collect();
        by_name.values_mut().for_each(|namesakes| namesakes.reverse());
        for before in before.into_iter().flatten() {
            let after = by_name.get_mut(&before.name).and_then(Vec::pop);
            if !texts.contains(&before.text) {
                self.revisions.push(Revision {
                    report: report.to_owned(),
                    after: after.map(|section| section.passages.clone()).unwrap_or_default(),
                    lost_quotations: before
                        .quotations
                        .iter()
                        .filter(|it| !quoted.contains(it))
                        .cloned()
                        .collect(),
                    before,
                });
            }
        }
    }

    pub fn changed_records(&self) -> BTreeSet<String> {
        self.revisions.iter().filter(|it| it.before.is_record).map(|it| it.before.name.clone()).collect()
    }

    /// The unchanged passages that cite any of some records, with the ones that each cites.
    /// A record's own text is not its dependent.
    pub fn citing(&self, records: &BTreeSet<String>) -> Vec<(&Place, Vec<String>)> {
        let cited = self.unchanged.iter().map(|(place, within)| {
            let mut cited = self.register.cited_in(&place.passage.text);
            cited.retain(|record| records.contains(record) && within.as_ref() != Some(record));
            (place, cited)
        });
        cited.filter(|(_, cited)| !cited.is_empty()).collect()
    }

    /// The unchanged passages that hold removed wording, with a sample of it. The closest come first.
    pub fn echoes(&self) -> Vec<(&Place, String)> {
        let mut removed = Removed::default();
        self.revisions.iter().for_each(|revision| revision.note_removals(&mut removed));
        let mut echoes: Vec<_> =
            self.unchanged.iter().map(|(place, _)| (place, removed.found_in(&place.passage.text))).collect();
        echoes.sort_by_key(|(_, found)| Reverse(found.len()));
        echoes.into_iter().filter_map(|(place, found)| Some((place, found.into_iter().next()?))).collect()
    }

    /// The changes that nothing explains. A change is explained if blockers name its record, or
    /// if it cites or repeats one that is.
    pub fn collateral(&self, named: &BTreeSet<String>) -> Vec<Damage> {
        let (mut causes, mut removed) = (named.clone(), Removed::default());
        let mut unexplained: Vec<_> = self.revisions.iter().collect();
        // Dependents of dependents are followed this far. The bound keeps the cost linear.
        for _ in 0..4 {
            let follows = |revision: &mut &Revision| {
                revision.before.passages.iter().any(|Passage { text, .. }| {
                    self.register.cited_in(text).iter().any(|record| causes.contains(record))
                        || !removed.found_in(text).is_empty()
                })
            };
            for revision in unexplained.extract_if(.., follows).collect::<Vec<_>>() {
                causes.insert(revision.before.name.clone());
                revision.note_removals(&mut removed);
            }
        }
        let mut damage = Vec::new();
        for Revision { report, before, lost_quotations, .. } in unexplained {
            let record = before.name.clone();
            damage.extend(before.is_record.then(|| Damage::ChangedRecord { report: report.clone(), record }));
            damage.extend(lost_quotations.iter().cloned().map(|(path, text)| Damage::LostQuotation {
                report: report.clone(),
                path,
                text,
            }));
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
        let before = Texts::from_iter(texts(RUNTIME).into_iter().take(1));
        look(&Changes::new(&Register::new(["RT"]), &before, &texts(corrected).into()))
    }

    fn places<T>(found: Vec<(&Place, T)>) -> Vec<String> {
        found.iter().map(|(place, _)| format!("{}:{}", place.report, place.passage.line)).collect()
    }

    #[test]
    fn a_correction_leads_to_its_citations_and_its_echoes() {
        let corrected = RUNTIME.replace("are always saved", "are saved on request");
        with(&corrected, |changes| {
            assert_eq!(changes.changed_records(), ["RT-store".to_owned()].into());
            assert_eq!(places(changes.citing(&changes.changed_records())), ["memory:1", "runtime:7"]);
            assert_eq!(places(changes.echoes()), ["memory:3", "runtime:18"]);
        });
    }

    #[test]
    fn wrapping_a_paragraph_anew_changes_nothing() {
        assert!(with(&RUNTIME.replace("are always", "are\nalways"), |it| it.changed_records().is_empty()));
    }

    #[test]
    fn only_what_no_blocker_or_dependent_explains_is_collateral() {
        let named = ["RT-store".to_owned()].into();
        let carried = RUNTIME.replace("always", "rarely").replace("It reads", "It may read");
        assert_eq!(with(&carried, |changes| changes.collateral(&named)), []);
        let damaged = carried.replace("> print(error)\n> --- `a.py`", "");
        let report = || "runtime".to_owned();
        assert_eq!(
            with(&damaged, |changes| changes.collateral(&named)),
            [
                Damage::ChangedRecord { report: report(), record: "RT-log".into() },
                Damage::LostQuotation { report: report(), path: "a.py".into(), text: "print(error)".into() }
            ]
        );
    }
}
