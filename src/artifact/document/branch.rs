//! What is verified of a branch: its description, its commit messages, and the documents that it may have made false.

use anyhow::Result;

use super::named::{NamedDocuments, results_of};
use crate::check::{Snapshot, is_document_path};
use crate::evidence::Inspector;
use crate::format::{Judgement, TextId};
use crate::git::Source;
use crate::util::text::clean;

pub fn add_branch(
    named: &mut NamedDocuments,
    source: &Source,
    snapshot: &Snapshot,
    description: Option<&str>,
) -> Result<()> {
    let Some(base) = &source.base else { return Ok(()) };
    if let Some(text) = description {
        named.add_draft(&source.repo, "description.md", format!("{text}\n"));
    }
    let messages = source.repo.messages(base, &source.commit)?.into_iter();
    let messages =
        messages.map(|(commit, text)| format!("## Commit {}\n\n{}\n", commit.short(), clean(&text).trim()));
    named.add_draft(&source.repo, "commits.md", messages.collect::<Vec<_>>().join("\n"));

    let at_base = Source::whole(source.repo.reopen()?, base.clone());
    let mut before = Inspector::new(&at_base);
    let mut after = Inspector::new(source);
    for (path, _) in snapshot.evidence_files()?.iter().filter(|(path, _)| is_document_path(path)) {
        let id = TextId::File(path.to_owned());
        let results = results_of(snapshot, &id)?;
        for inspector in [&mut before, &mut after] {
            inspector.expect(results.iter().flat_map(|filed| &filed.result.evidence));
        }
        let results = results.into_iter().map(|filed| filed.result);
        // Evidence that was stale at the base is not this branch's doing.
        let is_touched = results.filter(|result| result.judgement == Judgement::Holds).any(|result| {
            after.carry(result.clone(), Some(path)).judgement == Judgement::Changed
                && before.carry(result, Some(path)).judgement == Judgement::Holds
        });
        named.texts.extend(snapshot.text(path).filter(|_| is_touched).map(|text| (id, text)));
    }
    Ok(())
}
