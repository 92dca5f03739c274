//! Refuses an edit that removes a mention of a glossary's term, or changes its capitals.

use std::collections::BTreeMap;

use super::glossary::Glossary;
use crate::format::{Fault, FaultCode};

#[derive(Default)]
struct Tally<'g> {
    mentions: usize,
    well_cased: usize,
    /// For each spelling: its mentions, and those of them that have its case.
    spellings: BTreeMap<&'g str, [usize; 2]>,
    end: usize,
}

/// Counts each term's mentions. With `stutters`, a name that is repeated at once counts once.
fn tally<'g>(glossary: &'g Glossary, text: &str, stutters: bool) -> BTreeMap<usize, Tally<'g>> {
    let mut tallies: BTreeMap<_, Tally<'_>> = BTreeMap::new();
    for mention in glossary.spellings.find(text) {
        let tally = tallies.entry(mention.term).or_default();
        // `Mira` inside `Captain Mira` is the same mention.
        let Some(between) = text.get(tally.end..mention.span.start) else { continue };
        tally.end = mention.span.end;
        let is_adjacent = || between.chars().all(|c| c.is_whitespace() || ",-–—….".contains(c));
        if !(stutters && tally.mentions > 0 && is_adjacent()) {
            let is_well_cased = usize::from(mention.is_well_cased(text));
            let [mentions, well_cased] = tally.spellings.entry(mention.spelling).or_default();
            *mentions += 1;
            *well_cased += is_well_cased;
            tally.mentions += 1;
            tally.well_cased += is_well_cased;
        }
    }
    tallies
}

/// What an edit from `before` to `after` does to a term, if it harms one. A lost mention is reported before
/// lost capitals, and of several spellings the first in the alphabet.
pub fn violation(glossary: &Glossary, before: &str, after: &str, stutters: bool) -> Option<Fault> {
    let before = tally(glossary, before, stutters);
    if before.is_empty() {
        return None;
    }
    let after = tally(glossary, after, stutters);
    let none = Tally::default();
    let losses = before.iter().filter_map(|(term, was)| {
        let is = after.get(term).unwrap_or(&none);
        let kind =
            [is.mentions < was.mentions, is.well_cased < was.well_cased].iter().position(|lost| *lost)?;
        let left = |spelling| is.spellings.get(spelling).map_or(0, |counts| counts[kind]);
        Some((kind, *was.spellings.iter().find(|(spelling, counts)| left(*spelling) < counts[kind])?.0))
    });
    let (code, harm, spelling) = match losses.min()? {
        (0, spelling) => (FaultCode::ProtectedIdentity, "removes a mention", spelling),
        (_, spelling) => (FaultCode::ProtectedCapitalisation, "changes the capitals", spelling),
    };
    Some(Fault::new(code, format!("it {harm} of `{spelling}`")))
}
