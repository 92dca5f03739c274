//! What the verification of some documents comes to: what was corrected, and what is still in doubt.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use serde::Serialize;

use crate::evidence::{Passage, TextWithResults, passages};
use crate::format::{Judgement, TextId};
use crate::run::store::{Run, texts_with_results};

#[derive(Default, Serialize)]
pub struct Conclusions {
    pub corrected: Vec<Correction>,
    pub unknown: Vec<Unknown>,
}

/// Neighbouring passages that were rewritten, added or removed.
#[derive(Serialize)]
pub struct Correction {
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
        let (texts, mut corrected) = (texts_with_results(run)?, Vec::new());
        for text in &texts {
            if let Some(blob) = run.originals().and_then(|originals| originals.get(&text.id)) {
                let now = Vec::from_iter(text.passages.iter().map(|it| it.passage.clone()));
                corrected.extend(corrections(&text.id, &passages(&run.repo.text(blob)?, false), &now));
            }
        }
        Ok(Self { corrected, ..Self::before_any_run(&texts) })
    }

    pub fn before_any_run(texts: &[TextWithResults]) -> Self {
        let all = texts.iter().flat_map(|text| text.passages.iter().map(move |it| (text, it)));
        let unknown = all.filter_map(|(text, it)| {
            let result = it.result.as_ref().filter(|result| result.judgement == Judgement::Unknown)?;
            let (starts, reason) = (it.passage.first_words(), result.reason.clone());
            Some(Unknown { file: text.id.clone(), line: it.passage.lines.first, starts, reason })
        });
        Self { corrected: Vec::new(), unknown: unknown.collect() }
    }
}

/// Pairs what went with what came, by the unchanged passage that both follow.
fn corrections(file: &TextId, old: &[Passage], new: &[Passage]) -> Vec<Correction> {
    let [old_keys, new_keys] = [old, new].map(|side| HashSet::<_>::from_iter(side.iter().map(|it| &it.key)));
    let mut found = BTreeMap::new();
    let empty = || Correction { file: file.clone(), line: 0, before: Vec::new(), after: Vec::new() };
    let mut follows = None;
    for passage in old {
        match new_keys.contains(&passage.key) {
            true => follows = Some(&passage.key),
            false => found.entry(follows).or_insert_with(empty).before.push(passage.text.clone()),
        }
    }
    follows = None;
    for passage in new {
        let is_added = !old_keys.contains(&passage.key);
        if is_added {
            found.entry(follows).or_insert_with(empty).after.push(passage.text.clone());
        }
        found
            .get_mut(&follows)
            .filter(|it| it.line == 0)
            .into_iter()
            .for_each(|it| it.line = passage.lines.first);
        follows = if is_added { follows } else { Some(&passage.key) };
    }
    let end = new.last().map_or(1, |last| last.lines.last);
    let mut found = Vec::from_iter(found.into_values());
    found.iter_mut().filter(|it| it.line == 0).for_each(|it| it.line = end);
    found.sort_by_key(|it| it.line);
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_went_is_paired_with_what_came_in_its_place() {
        let [old, new] =
            ["a\n\nb\n\nc\n\nd\n\ne\n\nf\n", "A\n\nb\n\nd\n\nnew\n\ne\n"].map(|it| passages(it, false));
        let found = corrections(&TextId::File("x.md".to_owned()), &old, &new);
        let found = Vec::from_iter(
            found.iter().map(|it| format!("{} {}>{}", it.line, it.before.concat(), it.after.concat())),
        );
        assert_eq!(found, ["1 a>A", "5 c>", "7 >new", "9 f>"]);
    }
}
