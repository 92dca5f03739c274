use anyhow::{Context, Result};

use super::driving::Driver;
use super::{Exit, repository};
use crate::cli::output::{self, Output};
use crate::driver::{import_edits, waive};
use crate::format::BlockerId;
use crate::run::store::{Run, Settings, Writer, choose};
use crate::util::text::clean;

/// Turn open blockers into limits, which are published with the set, and go on with the run
#[derive(clap::Args)]
#[command(override_usage = "git correx waive [RUN] BLOCKER... --reason TEXT")]
pub struct Args {
    /// Blockers such as B3, after their run if several could be meant
    #[arg(value_name = "[RUN] BLOCKER", required = true)]
    names: Vec<String>,
    /// Why the set is usable all the same. Its readers will see this
    #[arg(long, short = 'm', value_name = "TEXT")]
    reason: String,
}

impl Args {
    pub fn run(self, output: Output) -> Result<Exit> {
        let (repo, reason) = (repository()?, clean(self.reason.trim()));
        anyhow::ensure!(!reason.is_empty(), "a waiver needs a reason");
        let is_blocker = |name: &str| crate::page::is_number(&name.to_uppercase(), 'B');
        let (named, blockers) = self.names.split_at(usize::from(!is_blocker(&self.names[0])));
        anyhow::ensure!(!blockers.is_empty(), "name the blocker to waive, such as B3");
        let has_blockers = |run: &Run<'_>| run.state.open_blockers().next().is_some();
        let mut writer = Writer::open(choose(&repo, named.first().map(String::as_str), has_blockers)?)?;
        import_edits(&mut writer)?;
        let blockers = Vec::from_iter(blockers.iter().map(|name| BlockerId::new(name.to_uppercase())));
        for (blocker, limit) in waive(&mut writer, &blockers, &reason)? {
            output::note(format!("{blocker} is now the limit {limit}"));
        }
        let settings = Settings::load(&repo, &writer.id)?;
        let driver =
            Driver::new(&writer, settings).context("the waiver is recorded, but the run cannot go on")?;
        // The exit code is about the waiver, even if other blockers are left or a job waits.
        Ok(match driver.drive(&mut writer)?.conclude(output)? {
            Exit::Refused | Exit::Waiting => Exit::Done,
            other => other,
        })
    }
}
