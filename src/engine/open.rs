//! Opening a run: pinning its source and writing its first commit.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use super::catalogue::{branch, run_ids, source_ref};
use super::event::{Event, Versions};
use super::lock::Lock;
use super::method::{FORMAT, METHOD_PATH, Method, Pin, WORKFLOW_FOLDER};
use super::refresh::{BRIEFING_FILES, BRIEFING_FOLDER, Predecessor, Refresh};
use super::run::Run;
use super::selection::{documents_to_review, pin_source, scope, source_limits, with_inherited};
use super::settings::Settings;
use super::writer::{Writer, event_file};
use crate::error::advise;
use crate::git::{Origin, Repo, Source};
use crate::text::is_plain_name;
use crate::workflow::{Workflow, file_of};

type Texts = BTreeMap<String, String>;

/// What the user asked for.
#[derive(Default)]
pub struct Request<'a> {
    pub id: Option<&'a str>,
    pub source: Option<&'a str>,
    pub revision: Option<&'a str>,
    pub paths: &'a [PathBuf],
    pub text: Option<String>,
    pub from: Option<Predecessor>,
}

/// A run that is checked and ready to open. Nothing is written yet.
pub struct Opening<'r> {
    repo: &'r Repo,
    id: Option<String>,
    workflow_name: String,
    workflow: Workflow,
    source: Source,
    repository: Option<String>,
    request: Option<String>,
    from: Option<Predecessor>,
    /// The documents to review, with their texts.
    documents: BTreeMap<String, String>,
}

impl<'r> Opening<'r> {
    pub fn new(
        repo: &'r Repo,
        workflow_name: String,
        workflow: Workflow,
        mut request: Request<'_>,
    ) -> Result<Self> {
        let from = request.from.take();
        request.text = request.text.or(from.as_ref().and_then(|from| from.request.clone()));
        if let Some(from) = &from
            && !workflow.writers().any(|role| from.reports.contains_key(&role.file()))
        {
            return Err(advise(
                format!("that set holds no report of the workflow `{workflow_name}`"),
                "name the workflow that wrote it",
            ));
        }
        if workflow.needs_request && request.text.is_none() {
            return Err(advise(
                format!("the workflow `{workflow_name}` needs a request"),
                "give it with `-m TEXT` or `-F FILE`",
            ));
        }
        if let Some(id) = request.id.filter(|id| !is_plain_name(id)) {
            return Err(advise(
                format!("`{id}` cannot name a run"),
                "use up to 100 letters, digits, `-`, `_` and `.`",
            ));
        }
        if repo.target("refs/heads/correx").is_some() {
            let help = "rename it, as in `git branch -m correx correx-work`";
            return Err(advise(
                "a branch named `correx` leaves no room for the branches `correx/<run>`",
                help,
            ));
        }
        let inherited = from.as_ref().and_then(|from| from.source.as_ref()?.repository.as_deref());
        let origin = request.source.or(inherited).map(Origin::parse);
        let mut source = pin_source(repo, origin.as_ref(), &request)?;
        let mut documents = BTreeMap::new();
        if workflow.reviews_documents() {
            documents = documents_to_review(&source, origin.is_some(), &request)?;
        } else if request.paths.is_empty() {
            source.scope = from.as_ref().map(|from| from.scope.clone()).unwrap_or_default();
        } else {
            source.scope = scope(&source, origin.is_some(), request.paths)?;
        }
        let repository =
            origin.filter(|_| source.repo.common_dir() != repo.common_dir()).map(|origin| origin.name());
        let id = request.id.map(str::to_owned);
        Ok(Self {
            repo,
            id,
            workflow_name,
            workflow,
            source,
            repository,
            request: request.text,
            from,
            documents,
        })
    }

    /// The edits in scope that the run will not see, if it pins the commit that they are based on.
    pub fn unseen_edits(&self) -> Result<Vec<String>> {
        let Source { repo, commit, scope } = &self.source;
        let edits =
            if repo.resolve("HEAD").as_ref() == Some(commit) { repo.uncommitted(scope)? } else { Vec::new() };
        Ok(edits.into_iter().filter(|path| !self.documents.contains_key(path)).collect())
    }

    pub fn open(self, settings: &Settings) -> Result<Writer<'r>> {
        let repo = self.repo;
        let (id, lock) = self.claim_id()?;
        let from = self.from.as_ref();
        // A review's findings say for themselves what could not be read.
        let own_limits = if self.documents.is_empty() { source_limits(&self.source)? } else { Vec::new() };
        let event =
            Event::Opened { limits: with_inherited(own_limits, from.map_or(&[], |from| &from.limits)) };
        let (imports, briefing) = self.imports()?;
        let (parent, name) =
            (from.and_then(|from| from.publication.clone()), from.and_then(|from| from.name.clone()));
        let Source { commit, scope, .. } = self.source;
        let message = format!("{}Correx-Source: {commit}\n", event.message(false));
        let source = Pin { commit, repository: self.repository };
        let method = Method {
            format: FORMAT,
            run: id.clone(),
            workflow: self.workflow_name,
            source,
            scope,
            request: self.request,
            name,
            documents: self.documents.into_keys().collect(),
        };

        let instructions =
            self.workflow.files.into_iter().map(|(name, text)| (format!("{WORKFLOW_FOLDER}/{name}"), text));
        let own = [
            (METHOD_PATH.to_owned(), serde_yaml::to_string(&method)?),
            // Verdicts name exact bytes, which `core.autocrlf` must not change in the worktree.
            (".gitattributes".to_owned(), "* -text\n".to_owned()),
        ];
        let mut changes = vec![event_file(repo, 0, &event)?];
        for (path, text) in instructions.chain(own).chain(briefing) {
            changes.push((path, Some(repo.store(text)?)));
        }
        let mut tip = repo.write_commit(&repo.write_tree(None, &changes)?, parent.as_ref(), &message)?;

        // The branch appears only after these, so no crash leaves a run without its version 0.
        for (sequence, texts) in (1..).zip(imports) {
            let reports = texts
                .into_iter()
                .map(|(name, text)| Ok((name, repo.store(text)?)))
                .collect::<Result<Versions>>()?;
            let mut changes: Vec<_> =
                reports.iter().map(|(name, blob)| (file_of(name), Some(blob.clone()))).collect();
            let event = Event::Imported { reports, initial: true };
            changes.push(event_file(repo, sequence, &event)?);
            let message = event.message(false);
            let message = if sequence > 1 {
                message.replacen("import", "mend the moved quotations of", 1)
            } else {
                message
            };
            tip = repo.write_commit(&repo.write_tree(Some(&tip), &changes)?, Some(&tip), &message)?;
        }

        // A run of this name may have been deleted with plain git.
        repo.delete_ref(&source_ref(&id))?;
        settings.save(repo, &id)?;
        let writer = Writer::holding(Run::at(repo, &id, tip)?, lock)?;
        writer.worktree().remove()?;
        writer.repair()?;
        Ok(writer)
    }

    /// The texts that the run opens with, by role, then those that code has mended; and the
    /// files that show its verifiers what changed in the source.
    fn imports(&self) -> Result<(Vec<Texts>, Texts)> {
        let Some(from) = &self.from else {
            return Ok((
                Vec::from_iter((!self.documents.is_empty()).then(|| self.documents.clone())),
                Texts::new(),
            ));
        };
        let refresh = Refresh::new(&self.source, from.source.as_ref())?;
        let reports = self
            .workflow
            .writers()
            .filter_map(|role| Some((role.name.clone(), from.reports.get(&role.file())?.clone())));
        let reports: Texts = reports.collect();
        let mended = reports.iter().map(|(role, text)| (role.clone(), refresh.mend(text)));
        let mended: Texts = mended.filter(|(role, text)| reports[role] != *text).collect();
        let is_newer = from.source.as_ref().is_some_and(|pin| pin.commit != self.source.commit);
        let briefing =
            is_newer.then(|| refresh.briefing(reports.values().chain(mended.values()))).transpose()?;
        let briefing = BRIEFING_FILES
            .map(|name| format!("{BRIEFING_FOLDER}/{name}"))
            .into_iter()
            .zip(briefing.into_iter().flatten());
        Ok(([reports, mended].into_iter().filter(|texts| !texts.is_empty()).collect(), briefing.collect()))
    }

    /// Locks the name that was asked for, or the first free one of `<workflow>-1`, `<workflow>-2`, ….
    fn claim_id(&self) -> Result<(String, Lock)> {
        let taken = run_ids(self.repo)?;
        let is_free = |id: &str| !taken.contains(id) && self.repo.target(&branch(id)).is_none();
        if let Some(id) = &self.id {
            let exists = || {
                advise(
                    format!("the run `{id}` exists"),
                    format!("go on with `git correx resume {id}`, or choose another --id"),
                )
            };
            let lock = is_free(id).then(|| Lock::acquire(self.repo, id)).ok_or_else(exists)??;
            return if is_free(id) { Ok((id.clone(), lock)) } else { Err(exists()) };
        }
        let stem =
            if is_plain_name(&format!("{}-9999", self.workflow_name)) { &self.workflow_name } else { "run" };
        for id in (1..).map(|number| format!("{stem}-{number}")) {
            // A removed run's publications keep its name.
            if is_free(&id)
                && self.repo.refs(&format!("refs/tags/correx/{id}/*"))?.is_empty()
                && let Some(lock) = Lock::try_acquire(self.repo, &id)?
                && is_free(&id)
            {
                return Ok((id, lock));
            }
        }
        unreachable!("a repository holds finitely many runs")
    }
}
