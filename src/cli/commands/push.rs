use anyhow::Result;
use serde_json::json;

use super::remote::{TAG_IS_TAKEN, Targets};
use super::{Exit, repository};
use crate::cli::output::{self, Output};
use crate::driver::publication;
use crate::util::error::advise;
use crate::util::text::commas;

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
    pub fn run(self, output: Output) -> Result<Exit> {
        let repo = repository()?;
        let (remote, names) = self.targets.split(&repo)?;
        let mut outgoing = Vec::new();
        for name in names.iter().map(|name| Some(name.as_str())).chain(names.is_empty().then_some(None)) {
            outgoing.extend(publication::outgoing(&repo, name, self.with_source)?);
        }
        outgoing.sort_by(|a, b| a.name.cmp(&b.name));
        outgoing.dedup_by(|a, b| a.name == b.name);
        for leaving in outgoing.iter().filter(|_| !output.is_json()) {
            output::say(format!("{}\n    {}", leaving.name, leaving.holds));
        }
        let refspecs = Vec::from_iter(outgoing.iter().map(publication::OutgoingRef::refspec));
        let refused = if self.dry_run { Vec::new() } else { repo.push(&remote, &refspecs)? };
        if let Some(first) = refused.first() {
            let help = match first.starts_with("refs/tags/") {
                true => TAG_IS_TAKEN,
                false => "`git correx fetch` gets theirs, and says how to keep both",
            };
            let refs = commas(&refused);
            let cause = format!("nothing is pushed, because another clone has got there first with {refs}");
            return Ok(Exit::refusal(advise(cause, help), output));
        }
        output.show(&json!({ "refs": outgoing, "pushed": !self.dry_run }), || {
            // A URL may hold a password.
            let to = if remote.contains('@') { "that URL" } else { &remote };
            output::say(format!("{} to {to}", if self.dry_run { "nothing was pushed" } else { "pushed" }));
        })?;
        let is_sent = |tag: &str| outgoing.iter().any(|it| it.name.strip_prefix("refs/tags/") == Some(tag));
        for tag in outgoing.iter().filter_map(|it| it.publication.as_deref()).filter(|tag| !is_sent(tag)) {
            output::note(format!("the publication stays here; name {tag} to send it too"));
        }
        if !self.with_source {
            output::note("the source commit stays here; --with-source sends it too");
        }
        Ok(Exit::Done)
    }
}
