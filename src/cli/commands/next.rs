use anyhow::Result;
use serde_json::json;

use super::{Exit, repository};
use crate::artifact::Artifacts;
use crate::cli::audit::Status;
use crate::cli::output::{self, Output, Watcher};
use crate::driver::{JobFolders, Progress, manual_jobs, source_of};
use crate::run::store::{Settings, choose};

/// Lay out the jobs that wait for a person or an agent, each in its folder
#[derive(clap::Args)]
pub struct Args {
    /// The run [default: the only one that is waiting]
    run: Option<String>,
}

impl Args {
    pub fn run(self, output: Output) -> Result<Exit> {
        let repo = repository()?;
        let run =
            choose(&repo, self.run.as_deref(), |run| manual_jobs(run).is_ok_and(|jobs| !jobs.is_empty()))?;
        let (folders, waiting) = (JobFolders::new(&run), manual_jobs(&run)?);
        let mut jobs = Vec::new();
        if !waiting.is_empty() {
            let (settings, artifacts) = (Settings::load(&repo, &run.id)?, Artifacts::default());
            let source = source_of(&run, settings.source.as_deref())?;
            for id in &waiting {
                let job = artifacts.job(&run, &settings, id)?;
                if let Some(name) = folders.prepare_checkout(&*job, &source, true)? {
                    Watcher::default().show(Progress::Saved { name: &name });
                }
                jobs.push((id.to_string(), folders.manual_folder(&*job)?.to_string_lossy().into_owned()));
            }
        }
        let status = Status::observed(&run)?;
        let listed = Vec::from_iter(jobs.iter().map(|(job, dir)| json!({ "job": job, "dir": dir })));
        output.show(&json!({ "run": run.id, "state": status.state, "jobs": listed }), || {
            let Some((first, _)) = jobs.first() else { return output::standing(&status) };
            jobs.iter().for_each(|(job, dir)| output::say(format!("{job}\t{dir}")));
            let submit = format!("git correx submit {} {first}", run.id);
            output::hint(format!("read prompt.md there and fill out/, then hand it in: `{submit}`"));
        })?;
        Ok(Exit::Done)
    }
}
