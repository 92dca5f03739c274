//! One current text of a run or a publication, as `show` prints it.

use anyhow::Result;
use serde::Serialize;

use super::subject;
use super::versions::{NAMES_IN_HELP, path_among, texts_at};
use crate::format::{FILES, TextId};
use crate::git::Repo;
use crate::run::store::{Run, find_publication};
use crate::util::error::advise;
use crate::util::text::commas;

#[derive(Serialize)]
pub struct ShownText {
    /// The run or the publication.
    pub run: String,
    /// A role, or a document's path.
    pub name: TextId,
    pub text: String,
    /// Whether this very version was accepted.
    pub accepted: bool,
}

impl ShownText {
    /// Without a `name`, it is the last report, or else the first draft or the only file.
    pub fn of(run: &Run<'_>, name: Option<&str>) -> Result<Self> {
        let mut texts = texts_at(run.repo, &run.tip)?;
        let verdicts =
            run.workflow.roles().filter(|role| role.verifies()).map(|role| TextId::Role(role.name.clone()));
        texts.extend(verdicts.filter_map(|id| Some((id.path(), run.state.versions.get(&id)?.blob.clone()))));
        let name =
            name.map(str::to_owned).or_else(|| Some(main_text(run)?.to_string())).ok_or_else(|| {
                let files = texts.keys().filter_map(|path| path.strip_prefix(FILES)).take(NAMES_IN_HELP);
                match commas(files) {
                    files if files.is_empty() => anyhow::anyhow!("nothing is written yet in {}", run.id),
                    files => advise(format!("{} has several files", run.id), format!("name one of {files}")),
                }
            })?;
        let path = path_among(texts.keys(), &name)?;
        let accepted = run.state.is_accepted() && run.edited()?.is_empty();
        let text = run.repo.text(&texts[&path])?;
        Ok(Self { run: run.id.to_string(), name: TextId::of_path(&path), text, accepted })
    }

    /// A publication needs no history for this, if it has one text or the text is named.
    pub fn find(repo: &Repo, owner: &str, name: Option<&str>) -> Result<Self> {
        let publication = find_publication(repo, owner);
        let bare = publication.filter(|publication| repo.parents(&publication.commit).is_empty());
        let Some(publication) = bare else { return Self::of(&subject(repo, Some(owner))?, name) };
        let texts = texts_at(repo, &publication.commit)?;
        let only = texts.keys().next().filter(|_| texts.len() == 1).map(String::as_str);
        let path = path_among(texts.keys(), name.or(only).unwrap_or_default())?;
        let text = repo.text(&texts[&path])?;
        Ok(Self { run: publication.tag, name: TextId::of_path(&path), text, accepted: true })
    }

    /// A run's result, if that is a single text: its only report, or a branch's description.
    pub fn result(run: &Run<'_>) -> Result<Option<Self>> {
        let mut texts = run.workflow.published();
        let only = texts.next().filter(|_| texts.next().is_none());
        let is_one_report = only.is_some_and(|text| text.id.file().is_none() && !text.role.changes_source());
        let is_draft = main_text(run)
            .is_some_and(|id| id.file().is_some_and(|path| !path.ends_with("-commits.md")))
            && !run.spec.drafts.is_empty();
        (is_one_report || is_draft).then(|| Self::of(run, None)).transpose()
    }
}

fn main_text(run: &Run<'_>) -> Option<TextId> {
    let written = run.workflow.published().filter(|text| run.state.versions.contains_key(&text.id));
    let (files, reports): (Vec<_>, Vec<_>) =
        written.map(|text| text.id.clone()).partition(|id| id.file().is_some());
    let draft = run.spec.drafts.first().map(|name| TextId::File(name.clone()));
    reports.last().cloned().or(draft).or(files.first().filter(|_| files.len() == 1).cloned())
}
