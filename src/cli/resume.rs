use anyhow::Result;

use super::driving::{self, Flags};
use super::{Exit, repository};
use crate::engine::{Crew, Settings, Writer, choose};
use crate::git::Origin;

/// Go on with a run, from its history
#[derive(clap::Args)]
pub struct Args {
    /// The run [default: the only one that is unfinished]
    run: Option<String>,
    /// Allow the current step this many more verifications
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    more_rounds: u16,
    /// Where the source's repository is, if it is no longer where the run found it
    #[arg(long, value_name = "REPO")]
    source: Option<String>,
    #[command(flatten)]
    flags: Flags,
}

impl Args {
    pub fn run(self, json: bool) -> Result<Exit> {
        let repo = repository()?;
        let run = choose(&repo, self.run.as_deref(), |run| {
            !run.state.is_accepted() || run.edited().is_ok_and(|it| !it.is_empty())
        })?;
        let mut writer = Writer::open(run)?;
        let mut settings = self.flags.settle(Settings::load(&repo, &writer.id)?, repo.config()?)?;
        let source = writer.source(self.source.as_deref().or(settings.source.as_deref()))?;
        settings.source = self.source.map(|source| Origin::parse(&source).name()).or(settings.source);
        let crew = Crew::new(&repo, &writer.workflow, &settings)?;
        settings.save(&repo, &writer.id)?;
        writer.extend_budget(self.more_rounds.into())?;
        driving::conclude(driving::drive(&mut writer, &source, &crew, &settings)?, json)
    }
}
