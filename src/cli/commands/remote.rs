//! `push` and `fetch`: runs and publications between clones.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::{Exit, repository};
use crate::cli::output::{self, Output};
use crate::driver::publication::{self, Pushed};
use crate::format::RunId;
use crate::git::Repo;
use crate::run::store::{divergence, run_ids};
use crate::util::error::advise;
use crate::util::text::commas;

/// Send runs or publications to a remote, and say what leaves
#[derive(clap::Args)]
#[command(override_usage = "git correx push [OPTIONS] [REMOTE] [RUN|TAG]...")]
pub struct PushArgs {
    #[command(flatten)]
    targets: Targets,
    /// Send the source commit too, and so all of its history
    #[arg(long)]
    with_source: bool,
    /// Only list what would leave
    #[arg(short = 'n', long)]
    dry_run: bool,
}

impl PushArgs {
    pub fn run(self, output: Output) -> Result<Exit> {
        let repo = repository()?;
        let (remote, names) = self.targets.split(&repo)?;
        let mut outgoing = Vec::new();
        if names.is_empty() {
            outgoing = publication::outgoing(&repo, None, self.with_source)?;
        }
        for name in &names {
            outgoing.extend(publication::outgoing(&repo, Some(name), self.with_source)?);
        }
        outgoing.sort_by(|a, b| a.name.cmp(&b.name));
        outgoing.dedup_by(|a, b| a.name == b.name);
        for leaving in outgoing.iter().filter(|_| !output.is_json()) {
            output::say(format!("{}\n    {}", leaving.name, leaving.holds));
        }
        let Pushed { refused, left_branches } =
            if self.dry_run { Pushed::default() } else { publication::push(&repo, &remote, &outgoing)? };
        if let Some(first) = refused.first() {
            let help = if first.starts_with("refs/tags/") {
                TAG_IS_TAKEN
            } else {
                "`git correx fetch` gets theirs, and says how to keep both"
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
        for branch in left_branches {
            output::note(format!(
                "the remote did not delete {branch}, where an earlier release kept this run"
            ));
        }
        let is_sent =
            |tag: &str| outgoing.iter().any(|sent| sent.name.strip_prefix("refs/tags/") == Some(tag));
        for tag in outgoing.iter().filter_map(|sent| sent.publication.as_deref()).filter(|tag| !is_sent(tag))
        {
            output::note(format!("the publication stays here; name {tag} to send it too"));
        }
        if !self.with_source {
            output::note("the source commit stays here; --with-source sends it too");
        }
        Ok(Exit::Done)
    }
}

/// Get runs and publications from a remote; by default, all
#[derive(clap::Args)]
#[command(override_usage = "git correx fetch [OPTIONS] [REMOTE] [RUN|TAG]...")]
pub struct FetchArgs {
    #[command(flatten)]
    targets: Targets,
}

impl FetchArgs {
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
        let runs: Vec<_> = run_ids(&repo)?.into_iter().filter(is_meant).collect();
        let mut diverged = Vec::new();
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

const TAG_IS_TAKEN: &str = "publish your set under another --name, and delete your tag with `git tag -d`";

#[derive(clap::Args)]
struct Targets {
    /// A remote, by its name, path or URL [default: origin], and runs or publications
    #[arg(value_name = "[REMOTE] RUN|TAG")]
    names: Vec<String>,
}

impl Targets {
    /// The remote may stand anywhere among the names.
    fn split(mut self, repo: &Repo) -> Result<(String, Vec<String>)> {
        let remotes = repo.remotes()?;
        let runs = run_ids(repo)?;
        let is_repository =
            |name: &str| ["HEAD", ".git"].iter().any(|part| Path::new(name).join(part).exists());
        let is_remote = |name: &String| {
            remotes.contains(name)
                || name.contains(':')
                || name.starts_with(['/', '.'])
                || (!runs.contains(&RunId::new(name)) && is_repository(name))
        };
        let named = self.names.iter().position(is_remote).map(|at| self.names.remove(at));
        let default = remotes.iter().find(|name| *name == "origin" || remotes.len() == 1).cloned();
        let remote = named
            .or(default)
            .ok_or_else(|| advise("there is no remote to use", "name one, or give its path or URL"))?;
        Ok((remote, self.names))
    }
}
