use anyhow::Result;
use serde_json::json;

use super::remote::{TAG_IS_TAKEN, Targets};
use super::{Exit, repository};
use crate::cli::output::{self, Output};
use crate::driver::publication;
use crate::format::RunId;
use crate::run::store::{divergence, run_ids};
use crate::util::error::advise;

/// Get runs and publications from a remote; by default, all
#[derive(clap::Args)]
#[command(override_usage = "git correx fetch [OPTIONS] [REMOTE] [RUN|TAG]...")]
pub struct Args {
    #[command(flatten)]
    targets: Targets,
}

impl Args {
    pub fn run(self, output: Output) -> Result<Exit> {
        let repo = repository()?;
        let (remote, names) = self.targets.split(&repo)?;
        let is_whole = publication::fetch(&repo, &remote, &names)?;
        if !is_whole {
            let cause = "git did not take every ref, as when a tag here has the name of another set there";
            output::complain(&advise(cause, TAG_IS_TAKEN));
        }
        let is_meant =
            |run: &RunId| names.is_empty() || names.iter().any(|name| RunId::from_argument(name) == *run);
        let (runs, mut diverged) = (Vec::from_iter(run_ids(&repo)?.into_iter().filter(is_meant)), Vec::new());
        for run in &runs {
            if let Some(error) = divergence(&repo, run)? {
                output::complain(&error);
                diverged.push(run);
            }
        }
        output.show(&json!({ "runs": runs, "diverged": diverged }), || {
            output::hint("`git correx list` shows the runs, and `git tag -l 'correx/*'` the publications");
        })?;
        Ok(Exit::done_if(is_whole && diverged.is_empty()))
    }
}
