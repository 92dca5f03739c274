use anyhow::Result;

use super::{Exit, repository};
use crate::cli::output::{self, Output};
use crate::driver::publication;
use crate::run::store::{Writer, choose};

/// Tag a run's accepted set as correx/NAME/vN
#[derive(clap::Args)]
pub struct Args {
    /// The run [default: the only one that is accepted and not published]
    run: Option<String>,
    /// The name of the publication [default: the one it had, that of the set it refreshes, or the run's]
    #[arg(long)]
    name: Option<String>,
    /// Leave the run's drafts, verdicts and answers out of the tag's history
    #[arg(long)]
    no_history: bool,
    /// Do not sign, even if tag.gpgSign or commit.gpgSign asks for it
    #[arg(long)]
    no_sign: bool,
}

impl Args {
    pub fn run(self, output: Output) -> Result<Exit> {
        let repo = repository()?;
        let mut writer = Writer::lock(choose(&repo, self.run.as_deref(), |run| {
            run.state.is_accepted() && !publication::is_published(run)
        })?)?;
        if let Some(objection) = publication::objection(&writer)?.or(writer.refuse_unsaved_edits().err()) {
            return Ok(Exit::refusal(objection.context("nothing is published"), output));
        }
        writer.repair()?;
        let name = self.name.unwrap_or_else(|| publication::set_name(&writer).to_owned());
        let publication = publication::publish(&mut writer, &name, !self.no_history, !self.no_sign)?;
        let tag = &publication.tag;
        output.show(&publication, || output::say(tag))?;
        if !self.no_history {
            output::note(
                "pushing this tag also shares the run's drafts, verdicts and answers; --no-history leaves them out",
            );
        }
        output::hint(format!(
            "`git correx check {tag}` proves it; `git correx export {tag} DIR` writes it out"
        ));
        Ok(Exit::Done)
    }
}
