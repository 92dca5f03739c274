//! Opening a run: pinning its source, and gathering what it starts from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;

use super::charter::Charter;
use super::method::{Method, Pin};
use super::refresh::{BRIEFING_FILES, BRIEFING_FOLDER, Predecessor, Refresh};
use super::selection::{documents_to_review, pin_source, scope, source_limits, with_inherited};
use crate::error::advise;
use crate::git::{Origin, Repo, Source};
use crate::workflow::Workflow;

type Texts = BTreeMap<String, String>;

/// What the user asked for.
#[derive(Default)]
pub struct Request<'a> {
    pub source: Option<&'a str>,
    pub revision: Option<&'a str>,
    pub paths: &'a [PathBuf],
    pub text: Option<String>,
    pub from: Option<Predecessor>,
    /// Whether a worker will read the source as files.
    pub checks_out: bool,
}

/// A run that is checked and ready to open. Nothing is written yet.
pub struct Opening {
    workflow_name: String,
    workflow: Workflow,
    source: Source,
    repository: Option<String>,
    request: Option<String>,
    from: Option<Predecessor>,
    checks_out: bool,
    /// The documents to review, with their texts.
    documents: BTreeMap<String, String>,
}

impl Opening {
    pub fn new(
        repo: &Repo,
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
        let is_partial = request.source.is_some() || from.is_some() || !request.paths.is_empty();
        if workflow.implementer().is_some() && is_partial {
            let help =
                "run it in that repository, with no path, --source or --from; a request is given with `-m`";
            return Err(advise("a change is made in a full checkout of this repository", help));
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

        Ok(Self {
            workflow_name,
            workflow,
            source,
            repository,
            request: request.text,
            from,
            checks_out: request.checks_out,
            documents,
        })
    }

    /// Whether to look at every file first: that is free if they are few, or will be checked out anyway.
    pub fn is_thorough(&self) -> bool {
        self.checks_out || !self.documents.is_empty() || self.source.is_small().unwrap_or(true)
    }

    /// Finds the edits in scope that the run will not see, if it pins the commit that they are based on.
    pub fn unseen_edits(&self) -> Result<impl FnOnce() -> Result<Vec<String>> + use<>> {
        let (repo, scope) = (self.source.repo.reopen()?, self.source.scope.clone());
        let is_based_on_it = repo.resolve("HEAD").as_ref() == Some(&self.source.commit);
        let documents = BTreeSet::from_iter(self.documents.keys().cloned());
        Ok(move || {
            let edits = if is_based_on_it { repo.uncommitted(&scope)? } else { Vec::new() };
            Ok(edits.into_iter().filter(|path| !documents.contains(path)).collect())
        })
    }

    pub fn charter(self) -> Result<Charter> {
        let from = self.from.as_ref();
        // A review's findings say for themselves what could not be read.
        let own_limits = if self.documents.is_empty() {
            source_limits(&self.source, self.is_thorough())?
        } else {
            Vec::new()
        };
        let (imports, briefing) = self.imports()?;
        let method = Method {
            scope: self.source.scope,
            request: self.request,
            name: from.and_then(|from| from.name.clone()),
            documents: self.documents.into_keys().collect(),
            ..Method::new(self.workflow_name, Pin { commit: self.source.commit, repository: self.repository })
        };
        let bytes = |texts: Texts| texts.into_iter().map(|(name, text)| (name, text.into_bytes())).collect();
        let mut charter = Charter {
            limits: with_inherited(own_limits, from.map_or(&[], |from| &from.limits)),
            parent: from.and_then(|from| from.publication.clone()),
            imports: imports.into_iter().map(bytes).collect(),
            ..Charter::new(method, &self.workflow)
        };
        charter.files.extend(briefing);
        Ok(charter)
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
}
