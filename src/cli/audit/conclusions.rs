//! What the verification of some documents comes to: what was corrected, and what is still in doubt.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use serde::Serialize;

use crate::evidence::{Passage, PassageWithResult, TextWithResults};
use crate::format::{Judgement, TextId};
use crate::run::store::{Run, texts_with_results};

#[derive(Default, Serialize)]
pub struct Conclusions {
    pub corrected: Vec<CorrectedPassages>,
    pub unknown: Vec<Unknown>,
}

/// Neighbouring passages that were rewritten, added or removed.
#[derive(Serialize)]
pub struct CorrectedPassages {
    pub file: TextId,
    /// In the corrected document.
    pub line: usize,
    pub before: Vec<String>,
    pub after: Vec<String>,
}

#[derive(Serialize)]
pub struct Unknown {
    pub file: TextId,
    pub line: usize,
    pub starts: String,
    pub reason: String,
}

impl Conclusions {
    pub fn of(run: &Run<'_>) -> Result<Self> {
        let texts = texts_with_results(run)?;
        let mut corrected = Vec::new();
        for text in &texts {
            if let Some(blob) = run.originals().and_then(|originals| originals.get(&text.id)) {
                let now: Vec<_> = text.passages.iter().map(|judged| judged.passage.clone()).collect();
                corrected.extend(corrections(
                    &text.id,
                    &text.cut.passages(&text.id, &run.repo.text(blob)?),
                    &now,
                ));
            }
        }
        Ok(Self { corrected, ..Self::before_any_run(&texts) })
    }

    pub fn before_any_run(texts: &[TextWithResults]) -> Self {
        let mut unknown = Vec::new();
        for text in texts {
            for PassageWithResult { passage, result, .. } in &text.passages {
                if let Some(result) = result.as_ref().filter(|result| result.judgement == Judgement::Unknown)
                {
                    let starts = passage.first_words();
                    let reason = result.reason.clone();
                    let line = passage.lines.first;
                    unknown.push(Unknown { file: text.id.clone(), line, starts, reason });
                }
            }
        }
        Self { corrected: Vec::new(), unknown }
    }
}

/// Groups removed and added passages by the unchanged passage that they follow.
fn corrections(file: &TextId, old: &[Passage], new: &[Passage]) -> Vec<CorrectedPassages> {
    let old_wordings = wordings(old);
    let new_wordings = wordings(new);
    let in_old: HashSet<_> = old_wordings.iter().collect();
    let in_new: HashSet<_> = new_wordings.iter().collect();
    let mut found = BTreeMap::new();
    let empty = || CorrectedPassages { file: file.clone(), line: 0, before: Vec::new(), after: Vec::new() };
    let mut follows = None;
    for (passage, wording) in old.iter().zip(&old_wordings) {
        if in_new.contains(wording) {
            follows = Some(wording);
        } else {
            found.entry(follows).or_insert_with(empty).before.push(passage.text.clone());
        }
    }
    follows = None;
    for (passage, wording) in new.iter().zip(&new_wordings) {
        let is_added = !in_old.contains(wording);
        if is_added {
            found.entry(follows).or_insert_with(empty).after.push(passage.text.clone());
        }
        if let Some(group) = found.get_mut(&follows).filter(|group| group.line == 0) {
            group.line = passage.lines.first;
        }
        follows = if is_added { follows } else { Some(wording) };
    }
    let end = new.last().map_or(1, |last| last.lines.last);
    let mut found: Vec<_> = found.into_values().collect();
    for group in found.iter_mut().filter(|group| group.line == 0) {
        group.line = end;
    }
    found.sort_by_key(|group| group.line);
    found
}

/// Each passage's words, and how often they have occurred so far. Its key would not do, since that also changes
/// when only its lead-in or its heading is corrected.
fn wordings(passages: &[Passage]) -> Vec<(Vec<&str>, usize)> {
    let mut counts = HashMap::new();
    let mut wordings = Vec::new();
    for passage in passages {
        let words: Vec<_> = passage.text.split_whitespace().collect();
        let count = counts.entry(words.clone()).or_insert(0);
        *count += 1;
        wordings.push((words, *count));
    }
    wordings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_went_is_paired_with_what_came_in_its_place() {
        let [old, new] = ["a\n\nb\n\nc\n\nd\n\ne\n\nf\n", "A\n\nb\n\nd\n\nnew\n\ne\n"]
            .map(|text| crate::page::Page::parse(text).passages(false));
        let found = corrections(&TextId::File("x.md".to_owned()), &old, &new);
        let line = |group: &CorrectedPassages| {
            format!("{} {}>{}", group.line, group.before.concat(), group.after.concat())
        };
        assert_eq!(found.iter().map(line).collect::<Vec<_>>(), ["1 a>A", "5 c>", "7 >new", "9 f>"]);
    }
}
