//! Decides which findings block.
//!
//! A finding is true, but it blocks only where someone would mend it: its document must be living, and its words
//! must mean this repository as it is. `standing` gathers the evidence for the first from `genre` and `reach`, and
//! `context` looks for signs against the second. Nothing is read for a document without a blocker.

mod attributes;
mod context;
mod genre;
mod reach;
mod standing;

use super::history::{History, Lookup};
use crate::page::Page;
use crate::page::finding::Finding;
use context::Contexts;
pub use standing::{Attention, is_small};
use standing::{Standing, Standings};

/// Weighs the findings of one snapshot's documents. Threads share it, and with it what it has learned.
pub struct Scales<'a> {
    history: &'a History,
    standings: Standings<'a>,
}

impl<'a> Scales<'a> {
    pub fn new(history: &'a History) -> Self {
        Self { history, standings: Standings::new(history) }
    }

    /// Makes a note of each blocker of a document that there is reason to doubt.
    pub fn weigh(
        &self,
        lookup: &dyn Lookup,
        path: &str,
        text: &str,
        by: Attention,
        findings: &mut [Finding],
    ) {
        if !findings.iter().any(Finding::blocks) {
            return;
        }
        let document = Page::parse(text);
        let (standing, contexts) =
            (self.standings.of(lookup, path, &document, by), Contexts::of(path, &document));
        for finding in findings.iter_mut().filter(|finding| finding.blocks()) {
            let doubt = match standing {
                Standing::Doubted(reason) => Some(reason),
                Standing::Consulted if self.leads_from_root(finding) => {
                    Some("the link works from the root, which is how agents and editors read it")
                }
                _ => contexts.doubt(finding),
            };
            if let Some(reason) = doubt {
                demote(finding, reason);
            }
        }
    }

    fn leads_from_root(&self, finding: &Finding) -> bool {
        let path = finding.text.split(['#', ':']).next().unwrap_or_default();
        let path = path.trim_start_matches("./").trim_end_matches('/');
        finding.code == "broken-link" && !path.is_empty() && self.history.exists(path, 0)
    }
}

fn demote(finding: &mut Finding, reason: &str) {
    let advice = finding.help.take().map(|help| format!("{help}; ")).unwrap_or_default();
    *finding = finding.clone().note().help(format!("{advice}only a note, since {reason}"));
    if let Some(fix) = &mut finding.fix {
        fix.safe = false;
    }
}
