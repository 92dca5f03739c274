use anyhow::Result;
use serde_json::json;

use super::driving::tidy;
use super::outcome::warn_of_applied;
use super::{Exit, repository};
use crate::artifact::{Applied, ApplyOptions, Artifacts, Flags};
use crate::cli::audit::subject;
use crate::cli::output::{self, Output};
use crate::driver::publication;
use crate::run::store::{Lock, Run, choose};
use crate::util::error::advise;
use crate::util::files::expand_home;

/// Bring a run's corrections into your files
#[derive(clap::Args)]
pub struct Args {
    /// The run or publication [default: the only one that changes files]
    run: Option<String>,
    /// Take the corrections of a run that stopped with blockers left
    #[arg(long)]
    partial: bool,
    /// Commit a change to the source on a new branch, and leave the working tree alone
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Leave out edits of a transcript, such as E3,E7
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    except: Vec<String>,
    /// Write a transcript here, instead of over its original. Several need a folder
    #[arg(short, long, value_name = "PATH")]
    output: Option<std::path::PathBuf>,
}

impl Args {
    pub fn run(self, output: Output) -> Result<Exit> {
        let repo = repository()?;
        let run = match self.run.as_deref() {
            Some(name) => subject(&repo, Some(name))?,
            None => choose(&repo, None, |run| Artifacts::capabilities(&run.workflow).takes(Flags::Apply))?,
        };
        if let Some(objection) = self.objection(&run)? {
            return Ok(Exit::refusal(objection.context("nothing is applied"), output));
        }
        run.state.steps.iter().flat_map(|step| &step.limits).for_each(output::warn_of_limit);
        let options =
            ApplyOptions { branch: self.branch, output: self.output.map(expand_home), except: self.except };
        let capabilities = Artifacts::capabilities(&run.workflow);
        capabilities.admit(Flags::Branch, options.branch.is_some())?;
        capabilities.admit(Flags::Edits, options.output.is_some() || !options.except.is_empty())?;
        let applied = Artifacts::default().apply(&run, &options)?;
        warn_of_applied(&applied);
        // A run that another process is driving needs its worktree.
        if let Some(_lock) = Lock::try_acquire(&repo, &run.id)? {
            tidy(&run);
        }
        if let Some((branch, commit)) = options.branch.zip(applied.commit.as_ref()) {
            let document = json!({ "run": run.id, "branch": branch, "commit": commit });
            output.show(&document, || output::say(format!("committed {} on {branch}", commit.short())))?;
        } else {
            let Applied { paths, evidence, left_out, .. } = &applied;
            let document =
                json!({ "run": run.id, "applied": paths, "evidence": evidence, "left_out": left_out });
            output.show(&document, || output::applied(&applied))?;
        }
        Ok(Exit::done_if(applied.left_out.is_empty()))
    }

    fn objection(&self, run: &Run<'_>) -> Result<Option<anyhow::Error>> {
        if run.state.stopped.is_none() || !run.edited()?.is_empty() {
            return publication::objection(run);
        }
        let help = format!("`git correx apply {} --partial` takes the corrections that it has", run.id);
        Ok((!self.partial).then(|| advise(format!("{} stopped with blockers left", run.id), help)))
    }
}
