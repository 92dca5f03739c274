//! The part of a prompt that follows corrections to the claims that rest on them.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::job::Job;
use crate::report::dependents::{Changes, Damage, Place, Texts};
use crate::text::{bullet, commas, shorten};
use crate::workflow::Kind;

/// More matches of wording than this are chance, and would bury the close ones.
const ECHOES: usize = 25;
const PASSAGE_BYTES: usize = 400;

fn list(title: &str, items: impl IntoIterator<Item = String>) -> String {
    let items: String = items.into_iter().map(|item| bullet(&item)).collect();
    if items.is_empty() { items } else { format!("{title}\n\n{items}\n") }
}

impl Job {
    pub(super) fn leads(&self) -> String {
        if self.workflow.reviews_documents() || (self.before.is_empty() && self.blockers.is_empty()) {
            return String::new();
        }
        let mut now: Texts = self.reports.clone();
        now.extend(self.previous.clone().map(|text| (self.role.name.clone(), text)));
        let register = self.register();
        let changes = Changes::new(&register, &self.before, &now);
        let changed = changes.changed_records();
        let answered = self.answered.iter().map(|raised| &raised.blocker);
        let named = |blocker: &super::Blocker| register.cited_in(&blocker.text);
        let (own, judges): (BTreeSet<_>, _) =
            (self.blockers.iter().flat_map(named).collect(), self.role.kind == Kind::Verification);

        // An author can only mend its own text; a verifier answers for all of it.
        let concerns = |place: &Place| judges || place.report == self.role.name;
        let show = |place: &Place, why: String| {
            let file = if judges { format!("in/{}.md", place.report) } else { "out/report.md".to_owned() };
            format!(
                "`{file}:{}` ({why}): {}",
                place.passage.line,
                shorten(&place.passage.text, PASSAGE_BYTES)
            )
        };
        let citing = |records: &BTreeSet<String>| {
            let citing = changes.citing(records).into_iter().filter(|(place, _)| concerns(place));
            citing.map(|(place, cited)| show(place, commas(cited))).collect::<Vec<_>>()
        };
        let echoes = changes.echoes().into_iter().filter(|(place, _)| concerns(place)).take(ECHOES);
        let changed_in = |id: &String| format!("{id} in `in/{}`", register.owner(id).unwrap_or_default());
        let mut text = [
            list("These passages of yours cite the records in your blockers:", citing(&own)),
            list("These records have changed; the diffs in `in/` show how:", changed.iter().map(changed_in)),
            list(
                "These passages cite a changed record, and have not changed. Does each still hold?",
                citing(&(&changed - &own)),
            ),
            list(
                "Wording that a correction removed still stands here. Is it the same claim?",
                echoes.map(|(place, wording)| show(place, format!("\"{wording}\""))),
            ),
        ]
        .concat();
        if judges {
            // What an earlier step changed was judged there.
            let is_earlier = |id: &&String| {
                let owner = register.owner(id).and_then(|file| self.workflow.role(file.strip_suffix(".md")?));
                owner.is_some_and(|role| role.step < self.role.step)
            };
            let causes = answered.flat_map(named).chain(changed.iter().filter(is_earlier).cloned()).collect();
            let damage = changes.collateral(&causes).into_iter().filter_map(|damage| self.describe(damage));
            text += &list("No blocker or dependent explains these changes. Was a true finding lost?", damage);
        }
        text
    }

    fn describe(&self, damage: Damage) -> Option<String> {
        let (Damage::ChangedRecord { report, .. } | Damage::LostQuotation { report, .. }) = &damage;
        self.addressees().contains(&report.as_str()).then(|| match &damage {
            Damage::ChangedRecord { record, .. } => format!("`{report}` changed {record}."),
            Damage::LostQuotation { path, text, .. } => {
                format!("`{report}` no longer quotes `{path}`: {}", shorten(text, PASSAGE_BYTES))
            }
        })
    }

    /// Whether the verifier has passed over the very text that a new blocker is about: the
    /// addressee's records that it cites, or the whole report if it cites none.
    pub(super) fn lateness(&self) -> impl Fn(&str, &str) -> bool {
        let (register, changed) = (self.register(), OnceCell::new());
        move |to, text| {
            let changed = || {
                changed.get_or_init(|| Changes::new(&register, &self.before, &self.reports).changed_records())
            };
            let mut cited = register.cited_in(text);
            cited.retain(|id| register.owner(id) == Some(&format!("{to}.md")));
            self.has_judged
                && (!self.before.contains_key(to)
                    || (!cited.is_empty() && !cited.iter().any(|id| changed().contains(id))))
        }
    }
}
