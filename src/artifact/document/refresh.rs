//! Takes an earlier review's corrections, which the user never applied, to a later commit.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::artifact::opening::Predecessor;
use crate::check::{Snapshot, Survey};
use crate::format::TextId;
use crate::git::Source;
use crate::page::finding::{Finding, apply_fixes};
use crate::util::id::Id;

pub type DocumentTexts = BTreeMap<TextId, String>;

/// The earlier set's versions of those `documents` that are still as its source had them. One that
/// the user has changed since is newer than the set's, and is reviewed as it is.
pub fn carried_corrections(
    source: &Source,
    from: &Predecessor,
    documents: &DocumentTexts,
) -> Result<DocumentTexts> {
    let earlier = from.manifest.as_ref().map(|it| &it.source.commit).filter(|it| source.repo.contains(it));
    let Some(earlier) = earlier else { return Ok(DocumentTexts::new()) };
    let unapplied = |(id, now): (&TextId, &String)| {
        let then = source.repo.text(&source.repo.entry(earlier, id.as_str()).ok()??).ok()?;
        let published = from.texts.get(&id.path()).filter(|published| then == *now && *published != now)?;
        Some((id.clone(), published.clone()))
    };
    let published = DocumentTexts::from_iter(documents.iter().filter_map(unapplied));
    let stale = stale_since(source, earlier, &published)?;
    let carry = |(id, text): (TextId, String)| {
        let own = || stale.iter().filter(|finding| finding.file == id.as_str());
        // A corrected line counts as newly written, so no later check would see that it is stale. If
        // history cannot mend it, the whole document is reviewed from the user's text again.
        let is_corrected = |line| text.lines().nth(line - 1).is_some_and(|it| !documents[&id].contains(it));
        let is_lost =
            own().any(|finding| finding.applicable_fix(false).is_none() && is_corrected(finding.line));
        (!is_lost).then(|| (id.clone(), apply_fixes(&text, own().filter(|it| is_corrected(it.line)))))
    };
    Ok(published.into_iter().filter_map(carry).collect())
}

/// What `check` would find now, had the texts been committed right after the `earlier` commit.
fn stale_since(source: &Source, earlier: &Id, texts: &DocumentTexts) -> Result<Vec<Finding>> {
    let repo = &source.repo;
    let edits = texts.iter().map(|(id, text)| Ok((id.to_string(), Some(repo.store(text)?))));
    let (edits, mut tip) = (edits.collect::<Result<Vec<_>>>()?, earlier.clone());
    for commit in [earlier, &source.commit] {
        tip = repo.write_commit(&repo.write_tree(Some(commit), &edits)?, Some(&tip), "")?;
    }
    let survey = Survey::new(repo.reopen()?, Snapshot::Commit(tip), None)?
        .naming(texts.keys().map(ToString::to_string));
    let documents = Vec::from_iter(texts.keys().map(|id| (id.as_str(), None)));
    Ok(survey
        .check_texts(&survey.history()?, &documents)?
        .findings
        .into_iter()
        .filter(Finding::blocks)
        .collect())
}
