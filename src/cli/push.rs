use anyhow::Result;

use super::remote::Targets;
use super::{Exit, repository};
use crate::error::advise;
use crate::text::commas;
use crate::{set, view};

/// Send runs or publications to a remote, and say what leaves
#[derive(clap::Args)]
#[command(override_usage = "git correx push [OPTIONS] [REMOTE] [RUN|TAG]...")]
pub struct Args {
    #[command(flatten)]
    targets: Targets,
    /// Send the source commit too, and so all of its history
    #[arg(long)]
    with_source: bool,
    /// Only list what would leave
    #[arg(short = 'n', long)]
    dry_run: bool,
}

impl Args {
    pub fn run(self, json: bool) -> Result<Exit> {
        let repo = repository()?;
        let (remote, names) = self.targets.split(&repo)?;
        let mut parcels = Vec::new();
        for name in names.iter().map(|name| Some(name.as_str())).chain(names.is_empty().then_some(None)) {
            parcels.extend(set::parcels(&repo, name, self.with_source)?);
        }
        parcels.sort_by(|a, b| a.name.cmp(&b.name));
        parcels.dedup_by(|a, b| a.name == b.name);
        for parcel in parcels.iter().filter(|_| !json) {
            view::say(view::printable(format_args!("{}\n    {}", parcel.name, parcel.holds)));
        }
        let refs = Vec::from_iter(parcels.iter().map(|parcel| parcel.name.clone()));
        let refused = if self.dry_run { Vec::new() } else { repo.push(&remote, &refs)? };
        if !refused.is_empty() {
            let cause = format!(
                "nothing is pushed, because another clone has got there first with {}",
                commas(refused)
            );
            view::error(
                &advise(
                    cause,
                    "`git correx fetch` shows how the two differ; a tag can be published under another --name",
                ),
                json,
            );
            return Ok(Exit::Refused);
        }
        if json {
            view::json(&serde_json::json!({ "refs": parcels, "pushed": !self.dry_run }))?;
        } else {
            view::say(if self.dry_run { "nothing was pushed" } else { "pushed" });
        }
        if !self.with_source {
            view::note("the source commit stays here; --with-source sends it too");
        }
        Ok(Exit::Done)
    }
}
