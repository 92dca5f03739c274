//! Opening a run: pinning its source and writing its first commit.

use std::path::PathBuf;

use anyhow::Result;

use super::catalogue::{branch, enclosing_run, run_ids, source_ref};
use super::event::Event;
use super::lock::Lock;
use super::method::{FORMAT, METHOD_PATH, Method, Pin, WORKFLOW_FOLDER};
use super::run::Run;
use super::settings::Settings;
use super::writer::{Writer, event_file};
use crate::error::advise;
use crate::files::within_root;
use crate::git::{Origin, Repo, Source};
use crate::report::acceptance::Limit;
use crate::text::{commas, is_plain_name};
use crate::workflow::Workflow;

/// What the user asked for.
#[derive(Default)]
pub struct Request<'a> {
    pub id: Option<&'a str>,
    pub source: Option<&'a str>,
    pub revision: Option<&'a str>,
    pub paths: &'a [PathBuf],
    pub text: Option<String>,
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
}

impl<'r> Opening<'r> {
    pub fn new(
        repo: &'r Repo,
        workflow_name: String,
        workflow: Workflow,
        request: Request<'_>,
    ) -> Result<Self> {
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
        let origin = request.source.map(Origin::parse);
        let source = pin_source(repo, origin.as_ref(), &request)?;
        let repository =
            origin.filter(|_| source.repo.common_dir() != repo.common_dir()).map(|origin| origin.name());
        let id = request.id.map(str::to_owned);
        Ok(Self { repo, id, workflow_name, workflow, source, repository, request: request.text })
    }

    /// The edits in scope that the run will not see, if it pins the commit that they are based on.
    pub fn unseen_edits(&self) -> Result<Vec<String>> {
        let Source { repo, commit, scope } = &self.source;
        if repo.resolve("HEAD").as_ref() == Some(commit) { repo.uncommitted(scope) } else { Ok(Vec::new()) }
    }

    pub fn open(self, settings: &Settings) -> Result<Writer<'r>> {
        let repo = self.repo;
        let (id, lock) = self.claim_id()?;
        let event = Event::Opened { limits: source_limits(&self.source)? };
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
        };

        let instructions =
            self.workflow.files.into_iter().map(|(name, text)| (format!("{WORKFLOW_FOLDER}/{name}"), text));
        let own = [
            (METHOD_PATH.to_owned(), serde_yaml::to_string(&method)?),
            // Verdicts name exact bytes, which `core.autocrlf` must not change in the worktree.
            (".gitattributes".to_owned(), "* -text\n".to_owned()),
        ];
        let mut changes = vec![event_file(repo, 0, &event)?];
        for (path, text) in instructions.chain(own) {
            changes.push((path, Some(repo.store(text)?)));
        }
        let tip = repo.write_commit(&repo.write_tree(None, &changes)?, None, &message)?;

        // A run of this name may have been deleted with plain git.
        repo.delete_ref(&source_ref(&id))?;
        settings.save(repo, &id)?;
        let writer = Writer::holding(Run::at(repo, &id, tip)?, lock)?;
        writer.worktree().remove()?;
        writer.repair()?;
        Ok(writer)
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

fn pin_source(home: &Repo, origin: Option<&Origin>, request: &Request<'_>) -> Result<Source> {
    let repo = origin.map_or_else(|| home.reopen(), Origin::obtain)?;
    if let Some(run) = enclosing_run(&repo).filter(|_| request.revision.is_none()) {
        let help = "start from your own checkout, or name a commit with --rev";
        return Err(advise(format!("HEAD is the run `{run}`, not a source"), help));
    }
    let commit = repo.resolve(request.revision.unwrap_or("HEAD")).ok_or_else(|| match request.revision {
        Some(revision) => {
            advise(format!("`{revision}` names no commit of the source"), "check the spelling, or fetch it")
        }
        None => advise(
            "the source has no commit yet",
            "commit what is to be analysed, or name a repository with --source",
        ),
    })?;
    let mut scope = Vec::new();
    for path in request.paths {
        // As for any git command, paths start where the user stands; in another repository, at its root.
        let inside = if origin.is_none() { repo.path_from_root(path) } else { within_root(path) };
        match inside {
            Some(inside) if inside.is_empty() || repo.entry(&commit, &inside)?.is_some() => {
                scope.push(inside)
            }
            _ => {
                let cause = format!("`{}` is not in the source at {}", path.display(), commit.short());
                return Err(advise(cause, "name committed files or folders; a request is given with `-m`"));
            }
        }
    }
    if scope.iter().any(String::is_empty) {
        scope.clear();
    }
    scope.sort();
    scope.dedup();
    Ok(Source { repo, commit, scope })
}

fn source_limits(source: &Source) -> Result<Vec<Limit>> {
    const NAMED: usize = 20;
    let unreadable = source.unreadable()?;
    let kinds = [
        (unreadable.submodules, "Submodules were not read, because their files are in other repositories"),
        (unreadable.lfs_files, "Files in Git LFS were not read, because their content was not downloaded"),
        (unreadable.missing, "Files were not read, because the repository lacks their content"),
    ];
    let limit = |((paths, why), number): ((Vec<String>, &str), usize)| {
        let named = commas(paths.iter().take(NAMED).map(|path| format!("`{path}`")));
        let rest =
            if paths.len() > NAMED { format!(" and {} more", paths.len() - NAMED) } else { String::new() };
        Limit {
            id: format!("L{number}"),
            text: format!("{why}: {named}{rest}."),
            step: 0,
            records: Vec::new(),
        }
    };
    Ok(kinds.into_iter().filter(|(paths, _)| !paths.is_empty()).zip(1..).map(limit).collect())
}
