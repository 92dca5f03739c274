//! Takes an earlier review's corrections, which the user never applied, to a later commit.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::artifact::opening::Predecessor;
use crate::check::{Options, Problem, Snapshot, check_references};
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
    let earlier = from.manifest.as_ref().map(|manifest| &manifest.source.commit);
    let Some(earlier) = earlier.filter(|commit| source.repo.contains(commit)) else {
        return Ok(DocumentTexts::new());
    };
    let unapplied = |(id, now): (&TextId, &String)| {
        let then = source.repo.text(&source.repo.entry(earlier, id.as_str()).ok()??).ok()?;
        let published = from.texts.get(&id.path()).filter(|published| then == *now && *published != now)?;
        Some((id.clone(), published.clone()))
    };
    let published: DocumentTexts = documents.iter().filter_map(unapplied).collect();
    let stale = stale_since(source, earlier, &published)?;
    let carry = |(id, text): (TextId, String)| {
        // A corrected line counts as newly written, so no later check would see that it is stale. If
        // history cannot mend it, the whole document is reviewed from the user's text again.
        let is_corrected =
            |number: usize| text.lines().nth(number - 1).is_some_and(|line| !documents[&id].contains(line));
        let own = stale.iter().filter(|finding| finding.file == id.as_str() && is_corrected(finding.line));
        let own: Vec<_> = own.collect();
        let can_be_mended = own.iter().all(|finding| finding.applicable_fix(false).is_some());
        can_be_mended.then(|| (id.clone(), apply_fixes(&text, own)))
    };
    Ok(published.into_iter().filter_map(carry).collect())
}

/// What `check` would find now, had the texts been committed right after the `earlier` commit.
fn stale_since(source: &Source, earlier: &Id, texts: &DocumentTexts) -> Result<Vec<Finding>> {
    let repo = &source.repo;
    let edits = texts.iter().map(|(id, text)| Ok((id.to_string(), Some(repo.store(text)?))));
    let edits = edits.collect::<Result<Vec<_>>>()?;
    let mut tip = earlier.clone();
    for commit in [earlier, &source.commit] {
        tip = repo.write_commit(&repo.write_tree(Some(commit), &edits)?, Some(&tip), "")?;
    }
    let paths: Vec<_> = texts.keys().map(TextId::to_string).collect();
    let options = Options { named: paths.iter().cloned().collect(), ..Options::default() };
    let report = check_references(&Snapshot::at(repo, &tip)?, &paths, &options)?;
    Ok(report.problems.iter().map(Problem::to_finding).collect())
}
