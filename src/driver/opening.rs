//! Opening a run, which goes the same way for every artifact.

use anyhow::Result;

use super::workers::Workers;
use crate::artifact::{Artifacts, BuiltinWorker, Flags, Opened, Opening, Request};
use crate::git::{Repo, Source};
use crate::run::store::{Run, Settings, obtain_source};
use crate::run::workflow::Workflow;
use crate::util::error::advise;
use crate::worker::Spec;

/// The settings of a new run. `settle` lays the user's flags and configuration over the defaults.
pub fn default_settings(
    workflow: &Workflow,
    settle: impl FnOnce(Settings) -> Result<Settings>,
) -> Result<Settings> {
    let builtin = Artifacts::capabilities(workflow).builtin;
    let mut settings = Settings::default();
    settings.workers.default = (builtin == BuiltinWorker::UnlessNamed).then_some(Spec::Builtin);
    settings = settle(settings)?;
    if builtin == BuiltinWorker::UnlessConfigured {
        settings.workers.default.get_or_insert(Spec::Builtin);
    }
    Ok(settings)
}

/// Checks a request, and gathers what its run starts from. [`crate::run::store::NewRun::create`] then makes it.
pub fn open(
    repo: &Repo,
    (workflow_name, workflow): (&str, &Workflow),
    request: Request<'_>,
    settings: &mut Settings,
    workers: &Workers,
) -> Result<Opened> {
    let Request { text, paths, artifact } = request;
    let source = artifact.source();
    let text = text.or_else(|| source?.from.as_ref()?.manifest.as_ref()?.request.clone());
    if workflow.needs_request && text.is_none() {
        let cause = format!("the workflow `{workflow_name}` needs a request");
        return Err(advise(cause, "give it with `-m TEXT` or `-F FILE`"));
    }
    if workflow.needs_base && source.is_none_or(|source| source.base.is_none()) {
        let cause = format!("the workflow `{workflow_name}` is about a branch");
        return Err(advise(cause, "name where that starts, as in `--base main`"));
    }
    let checks_out = workers.need_checkout(workflow, &settings.workers);
    artifact.open(Opening { repo, workflow_name, workflow, text, paths, settings, checks_out })
}

/// The source that a run's jobs are given. `given` is where the user says that it is.
pub fn source_of(run: &Run<'_>, given: Option<&str>) -> Result<Source> {
    if Artifacts::capabilities(&run.workflow).takes(Flags::Source) {
        return obtain_source(run, given);
    }
    // No job will read it, so a clone that has only the run can go on without it.
    Ok(Source::whole(run.repo.reopen()?, run.spec.source.commit.clone()))
}
