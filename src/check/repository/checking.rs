//! Checks a survey's documents, in parallel.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;

use super::outcomes::{Outcome, Outcomes};
use super::reader::Reader;
use super::selection::{SkipReason, Skipped};
use super::survey::Survey;
use super::threads::share_out;
use super::weighing::Weigher;
use crate::check::basis::gathering;
use crate::check::checker::Checker;
use crate::check::exempt::exempts_document;
use crate::check::history::History;
use crate::check::new_text::Present;
use crate::check::weight::Scales;
use crate::code::exempt::exempts_file;
use crate::page::finding::Finding;

/// A document's path, and a text to check instead of the snapshot's.
pub type Page<'a> = (&'a str, Option<&'a str>);

/// The findings about names, by document.
type Names = HashMap<String, Vec<Finding>>;

#[derive(Default)]
pub struct Checked {
    pub findings: Vec<Finding>,
    /// The documents whose own text keeps them from being checked.
    pub skipped: Vec<Skipped>,
}

impl Survey {
    pub fn check_texts(&self, history: &History, pages: &[Page<'_>]) -> Result<Checked> {
        let mut names = Names::new();
        for finding in self.names().missing(history, pages)? {
            names.entry(finding.file.clone()).or_default().push(finding);
        }
        // A document that the user names or gives, or that `--since` covers, is weighed otherwise, so its
        // outcome is not kept.
        let is_plain = self.since.is_none()
            && pages.iter().all(|(path, given)| given.is_none() && !self.named.contains(*path));
        let kept = if is_plain { self.recall(history)? } else { None };
        let (is_kept, mut outcomes) = (kept.is_some(), kept.unwrap_or_default());
        let is_known =
            |path: &str| outcomes.documents.get(path).is_some_and(|it| it.names == described(&names, path));
        let due = Vec::from_iter(pages.iter().copied().filter(|(path, _)| !is_known(path)));
        self.check_due(history, &due, &names, &mut outcomes)?;
        if is_kept {
            self.remember(&outcomes)?;
        }
        let mut checked = Checked::default();
        for (file, outcome) in pages.iter().filter_map(|(path, _)| outcomes.documents.remove_entry(*path)) {
            checked
                .findings
                .extend(outcome.findings.into_iter().map(|(it, around)| Finding { around, ..it }));
            checked.skipped.extend(outcome.skipped.map(|reason| Skipped { file, reason }));
        }
        checked.findings.sort_by(|a, b| (&a.file, a.line, a.column).cmp(&(&b.file, b.line, b.column)));
        Ok(checked)
    }

    fn check_due(
        &self,
        history: &History,
        pages: &[Page<'_>],
        names: &Names,
        into: &mut Outcomes,
    ) -> Result<()> {
        let (forge, uncommitted) = (self.forge()?, &self.pending.texts);
        let (scales, named, since, tip) = (&Scales::new(history), &self.named, self.since(), self.tip());
        let results = share_out(&self.repo, pages, 1, |repo, share| {
            let reader = Reader::new(repo, uncommitted);
            let checker = Checker::new(history, &reader, &forge);
            let weigher =
                Weigher { scales, present: Present { history, lookup: &reader }, named, since, tip };
            let check = |&page: &Page<'_>| {
                let ((findings, skipped), basis) = gathering(|| check_one(page, &checker, &weigher, names));
                let findings = findings.into_iter().map(|it| (it.clone(), it.around)).collect();
                (page.0.to_owned(), Outcome { findings, skipped, names: described(names, page.0), basis })
            };
            (Vec::from_iter(share.map(|(_, page)| check(page))), reader.missing.take())
        });
        for (outcomes, missing) in results {
            into.documents.extend(outcomes);
            into.missing.extend(missing);
        }
        Ok(())
    }
}

fn described(names: &Names, path: &str) -> Vec<String> {
    names.get(path).into_iter().flatten().map(|finding| format!("{finding:?}")).collect()
}

fn check_one(
    (path, given): Page<'_>,
    checker: &Checker<'_>,
    weigher: &Weigher<'_>,
    names: &Names,
) -> (Vec<Finding>, Option<SkipReason>) {
    let (Present { history, lookup }, is_named) = (&weigher.present, weigher.named.contains(path));
    match given.map(Rc::from).or_else(|| lookup.text(history.blob(path, 0)?)) {
        None => {
            let message = "this document is not UTF-8, too large, or not at hand";
            let finding = Finding::new("unreadable-document", message).in_file(path);
            // One that the user asked for must not pass unread.
            (vec![if is_named { finding } else { finding.note() }], Some(SkipReason::Unreadable))
        }
        Some(text) if exempts_file(&text) => (Vec::new(), Some(SkipReason::Ignored)),
        Some(text) if !is_named && exempts_document(path, &text) => (Vec::new(), Some(SkipReason::Record)),
        Some(text) => {
            let mut found = checker.document(path, &text);
            found.extend(names.get(path).into_iter().flatten().cloned());
            (weigher.weigh(path, &text, given.is_some(), found), None)
        }
    }
}
