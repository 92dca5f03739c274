//! What code finds in the documents under verification, whoever their verifier is.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};

use anyhow::Result;

use crate::check::{History, Snapshot, Survey};
use crate::code::citations::false_citations;
use crate::format::{Blocker, CodeCheck, Objection, Response, TextId};
use crate::git::Source;
use crate::page::finding::Finding;
use crate::run::store::{Run, Settings, obtain_source};
use crate::util::id::Id;
use crate::worker::Spec;

type Found = Vec<(Finding, CodeCheck)>;

/// Reads the source's history once, and checks each version of a document once.
#[derive(Default)]
pub struct DocumentChecker {
    repository: OnceCell<(Source, Survey, History)>,
    found: RefCell<HashMap<(TextId, Id), Found>>,
}

impl DocumentChecker {
    /// The findings in a document's current version, with their fixes, for its author.
    pub fn findings_json(&self, run: &Run<'_>, settings: &Settings, document: &TextId) -> Result<String> {
        let found = self.check(run, settings, [document])?;
        Ok(serde_json::to_string_pretty(&Vec::from_iter(found.iter().map(|(finding, _)| finding)))? + "\n")
    }

    /// The blockers that code adds to the next verdict.
    pub fn blockers(&self, run: &Run<'_>, settings: &Settings) -> Result<Vec<Objection>> {
        let (found, settled) =
            (self.check(run, settings, run.workflow.published().map(|it| &it.id))?, settled(run, settings));
        let objection = |(finding, check): (Finding, _)| Objection {
            check: Some(check),
            ..Objection::new(&finding.file, finding.as_blocker())
        };
        let stands = |it: &Objection| {
            it.check == Some(CodeCheck::Citation) || !settled.contains(&(&it.to, without_line(&it.text)))
        };
        Ok(found.into_iter().map(objection).filter(stands).collect())
    }

    fn check<'a>(
        &self,
        run: &Run<'_>,
        settings: &Settings,
        documents: impl IntoIterator<Item = &'a TextId>,
    ) -> Result<Found> {
        let (source, survey, history) = match self.repository.get() {
            Some(repository) => repository,
            None => {
                let source = obtain_source(run, settings.source.as_deref())?;
                let survey =
                    Survey::new(source.repo.reopen()?, Snapshot::Commit(source.commit.clone()), None)?
                        .naming(run.spec.named.clone());
                let history = survey.history()?;
                self.repository.get_or_init(|| (source, survey, history))
            }
        };
        let (versions, mut found) =
            (Vec::from_iter(run.state.versions_of(documents)), self.found.borrow_mut());
        let new = versions.iter().filter(|version| !found.contains_key(version));
        let new = new.map(|version| Ok((version, run.repo.text(&version.1)?))).collect::<Result<Vec<_>>>()?;
        let mut stale = HashMap::<_, Vec<_>>::new();
        let texts = Vec::from_iter(new.iter().map(|((id, _), text)| (id.as_str(), Some(text.as_str()))));
        let checked = match texts.is_empty() {
            true => Vec::new(),
            false => survey.severities()?.apply(survey.check_texts(history, &texts)?.findings),
        };
        for finding in checked.into_iter().filter(Finding::blocks) {
            stale.entry(finding.file.clone()).or_default().push(finding);
        }
        for (version @ (id, _), text) in new {
            let citations = false_citations(&text, id.file(), source).into_iter().filter(Finding::blocks);
            let citations = citations.map(|finding| finding.in_file(id.as_str())).collect();
            found.insert(version.clone(), combine(stale.remove(id.as_str()).unwrap_or_default(), citations));
        }
        Ok(versions.iter().flat_map(|version| found[version].clone()).collect())
    }
}

/// One finding for each place. Where a false citation is also a stale reference, the latter is kept,
/// since history knows what was meant.
fn combine(stale: Vec<Finding>, mut citations: Vec<Finding>) -> Found {
    let columns = |it: &Finding| it.column..it.column + it.text.chars().count();
    let mut found = Vec::new();
    for finding in stale {
        let (here, before) = (columns(&finding), citations.len());
        citations
            .retain(|it| it.line != finding.line || it.column >= here.end || columns(it).end <= here.start);
        found.push((
            finding,
            if citations.len() < before { CodeCheck::Citation } else { CodeCheck::Reference },
        ));
    }
    found.extend(citations.into_iter().map(|finding| (finding, CodeCheck::Citation)));
    found.sort_by_key(|(finding, _)| (finding.line, finding.column));
    found
}

/// The blockers that code does not raise again: those that were waived, and those that an author
/// declined for a verifier to weigh. `builtin` declines only because it has no fix, and weighs nothing.
fn settled<'a>(run: &'a Run<'_>, settings: &Settings) -> HashSet<(&'a TextId, &'a str)> {
    let step = &run.state.steps[run.state.current];
    let verifier = run
        .workflow
        .verdict_of(run.state.current)
        .map(|verdict| settings.workers.for_role(&verdict.role.name));
    let readers = run
        .events()
        .filter_map(|it| it.accepted())
        .filter(|(launch, _)| !launch.is_builtin() && verifier != Some(&Spec::Builtin));
    let answers =
        readers.flat_map(|(_, work)| &work.answers).filter(|answer| answer.response == Response::Declined);
    let declined = HashSet::<_>::from_iter(answers.map(|answer| &answer.blocker));
    let settled = step.raised().filter(|blocker| declined.contains(&blocker.id)).chain(&step.waived);
    settled.map(|Blocker { to, text, .. }| (to, without_line(text))).collect()
}

/// A blocker's words after `line 12, `. A correction above it moves the line, and it is still the same blocker.
fn without_line(blocker: &str) -> &str {
    blocker.split_once(", ").map_or(blocker, |(_, rest)| rest)
}
