use anyhow::Result;

use super::{Exit, repository};
use crate::engine::{Event, Writer, choose};
use crate::error::advise;
use crate::{set, view};

/// Remove a run: its branch, worktree and job folders. Its publications stay
#[derive(clap::Args)]
pub struct Args {
    /// The run
    run: String,
    /// Remove it even if it holds work that no publication has
    #[arg(short, long)]
    force: bool,
}

impl Args {
    pub fn run(self, json: bool) -> Result<Exit> {
        let repo = repository()?;
        let writer = Writer::lock(choose(&repo, Some(&self.run), |_| true)?)?;
        let (id, tip) = (writer.id.clone(), writer.tip.clone());
        if !self.force {
            writer.refuse_unsaved_edits()?;
            let has_work =
                writer.entries.iter().any(|entry| matches!(entry.event, Event::JobAccepted { .. }));
            if (has_work && !set::is_published(&writer)) || !writer.edited()?.is_empty() {
                let help = format!("publish it first, or remove it anyway with `git correx rm --force {id}`");
                return Err(advise(format!("{id} holds work that is not published"), help));
            }
        }
        writer.remove()?;
        if json {
            view::json(&serde_json::json!({ "removed": id, "commit": tip }))?;
        } else {
            view::say(format_args!("removed {id} (was {})", tip.short()));
        }
        Ok(Exit::Done)
    }
}
