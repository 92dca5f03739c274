use anyhow::Result;

use super::{Exit, repository};
use crate::audit::{Trail, subject};
use crate::view;

/// Show a run by rounds, with the life of each blocker
#[derive(clap::Args)]
pub struct Args {
    /// A run or a publication [default: the only run, or the only one that is not published]
    #[arg(value_name = "RUN|TAG")]
    run: Option<String>,
}

impl Args {
    pub fn run(self, json: bool) -> Result<Exit> {
        let repo = repository()?;
        let trail = Trail::of(&subject(&repo, self.run.as_deref())?);
        if json {
            view::json(&trail)?
        } else {
            view::page(&view::audit::log(&trail))
        }
        Ok(Exit::Done)
    }
}
