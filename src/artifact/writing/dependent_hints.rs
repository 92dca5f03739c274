//! The part of a prompt that leads from corrections to the claims that may rest on them.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use super::context::TextContext;
use crate::artifact::writing::dependents::{Changes, Damage, LocatedPassage, Texts};
use crate::format::{Blocker, RoleName, TextId};
use crate::page::record::Register;
use crate::util::text::{bullet, commas, shorten};

/// How many passages with removed wording are listed. Further matches are mostly coincidences.
const WORDING_MATCHES: usize = 25;
/// Enough to recognise a passage by; the job can read the rest.
const PASSAGE_BYTES: usize = 400;

fn list(title: &str, items: impl IntoIterator<Item = String>) -> String {
    let items: String = items.into_iter().map(|item| bullet(&item)).collect();
    if items.is_empty() { items } else { format!("{title}\n\n{items}\n") }
}

/// The reports among some texts. The user's own files have no records, and are not followed.
fn reports(texts: &BTreeMap<TextId, String>) -> Texts {
    let reports = texts.iter().filter(|(id, _)| id.file().is_none());
    reports.map(|(id, text)| (id.to_string(), text.clone())).collect()
}

fn cited_by<'a>(register: &Register, blockers: impl Iterator<Item = &'a Blocker>) -> BTreeSet<String> {
    blockers.flat_map(|blocker| register.cited_in(&blocker.text)).collect()
}

impl TextContext {
    pub fn dependent_hints(&self) -> String {
        let inputs = &self.inputs;
        let judges = self.text.role.verifies();
        if inputs.before.is_empty() && self.feedback.blockers.is_empty() {
            return String::new();
        }
        let mut now = inputs.texts.clone();
        now.extend(inputs.previous.clone().map(|text| (self.text.id.clone(), text)));
        let register = self.register();
        let changes = Changes::new(&register, &reports(&inputs.before), &reports(&now));
        let changed = changes.changed_records();
        let blocked = cited_by(&register, self.feedback.blockers.iter());

        // An author can only mend its own text; a verifier answers for all of it.
        let concerns = |place: &LocatedPassage| judges || place.report == self.text.id.as_str();
        let show = |place: &LocatedPassage, why: String| {
            let file = if judges { format!("in/{}.md", place.report) } else { "out/report.md".to_owned() };
            let words = shorten(&place.passage.text, PASSAGE_BYTES);
            format!("`{file}:{}` ({why}): {words}", place.passage.lines.first)
        };
        let citing = |records: &BTreeSet<String>| {
            let citing = changes.citing(records).into_iter().filter(|(place, _)| concerns(place));
            citing.map(|(place, cited)| show(place, commas(cited))).collect::<Vec<_>>()
        };
        let worded = changes.with_removed_wording().into_iter().filter(|(place, _)| concerns(place));
        let changed_in = |id: &String| format!("{id} in `in/{}`", register.owner(id).unwrap_or_default());
        [
            list("These passages of yours cite the records in your blockers:", citing(&blocked)),
            list("These records have changed; the diffs in `in/` show how:", changed.iter().map(changed_in)),
            list(
                "These passages cite a changed record, and have not changed. Does each still hold?",
                citing(&(&changed - &blocked)),
            ),
            list(
                "Wording that a correction removed still stands here. Is it the same claim?",
                worded.take(WORDING_MATCHES).map(|(place, wording)| show(place, format!("\"{wording}\""))),
            ),
            if judges { self.unexplained_changes(&register, &changes) } else { String::new() },
        ]
        .concat()
    }

    fn unexplained_changes(&self, register: &Register, changes: &Changes<'_>) -> String {
        let step_of = |report: &str| {
            self.workflow.role(&RoleName::new(report.trim_end_matches(".md"))).map(|role| role.step)
        };
        // What an earlier step changed was judged there, so it explains a change here as a blocker does.
        let is_earlier =
            |id: &String| register.owner(id).and_then(step_of).is_some_and(|step| step < self.text.role.step);
        let mut causes = cited_by(register, self.feedback.answered.iter().map(|open| &open.blocker));
        causes.extend(changes.changed_records().into_iter().filter(is_earlier));
        let describe = |damage: Damage| {
            let (report, what) = match damage {
                Damage::ChangedRecord { report, record } => (report, format!("changed {record}.")),
                Damage::LostQuotation { report, path, text } => {
                    (report, format!("no longer quotes `{path}`: {}", shorten(&text, PASSAGE_BYTES)))
                }
            };
            (step_of(&report) == Some(self.text.role.step)).then(|| format!("`{report}` {what}"))
        };
        let found = changes.unexplained(&causes).into_iter().filter_map(describe);
        list("No blocker or dependent explains these changes. Was a true finding lost?", found)
    }

    /// A test of whether a new blocker is about text that has not changed since the last verdict: the
    /// addressee's records that it cites, or the addressee's whole text if it cites none.
    pub fn is_about_unchanged_text(&self) -> impl Fn(&TextId, &str) -> bool {
        let register = self.register();
        let changed = OnceCell::new();
        let inputs = &self.inputs;
        move |to, blocker| {
            let find = || {
                Changes::new(&register, &reports(&inputs.before), &reports(&inputs.texts)).changed_records()
            };
            let mut cited = register.cited_in(blocker);
            cited.retain(|id| register.owner(id) == Some(&to.path()));
            !inputs.before.contains_key(to)
                || (!cited.is_empty() && !cited.iter().any(|id| changed.get_or_init(find).contains(id)))
        }
    }
}
