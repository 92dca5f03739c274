use anyhow::Result;
use serde_json::json;

use super::reading::run_to_read;
use super::{Exit, repository};
use crate::cli::audit::{FileDiff, between_commits, has_text, within_run, words};
use crate::cli::output::{self, Output};
use crate::format::RunId;
use crate::git::Repo;
use crate::run::store::{find_publication, run_ids};

/// Show what corrections changed, or what differs between two publications
#[derive(clap::Args)]
#[command(
    override_usage = "git correx diff [--word] [RUN|TAG] [ROLE|FILE] [A..B]\n       git correx diff [--word] TAG TAG [ROLE|FILE]"
)]
pub struct Args {
    /// A and B are rounds, as in the names of jobs, or commits. By default, every text's first version and its last
    #[arg(value_name = "NAME", num_args = 0..=3)]
    names: Vec<String>,
    /// Mark words instead of lines
    #[arg(long, alias = "word-diff")]
    word: bool,
}

impl Args {
    pub fn run(self, output: Output) -> Result<Exit> {
        let repo = repository()?;
        let differences = self.differences(&repo)?;
        let mut text = String::new();
        let mut files = Vec::new();
        for difference @ FileDiff { path, old, new } in &differences {
            if output.is_json() {
                let patch = difference.patch(&repo)?;
                files.push(json!({ "path": path, "old": old, "new": new, "patch": patch }));
            } else if self.word {
                let [old, new] = difference.texts(&repo)?;
                text += &output::audit::word_patch(path, &words::hunks(&old, &new, 2));
            } else {
                text += &output::audit::patch(&difference.patch(&repo)?);
            }
        }
        output.show(&json!({ "files": files }), || {
            if differences.is_empty() {
                output::note("nothing differs between these versions")
            } else {
                output::page(&text)
            }
        })?;
        Ok(Exit::Done)
    }

    fn differences(&self, repo: &Repo) -> Result<Vec<FileDiff>> {
        let (ranges, names): (Vec<_>, Vec<_>) =
            self.names.iter().map(String::as_str).partition(|name| name.contains(".."));
        let is_missing = |name: &&str| {
            name.starts_with("correx/") && name.matches('/').count() == 2 && repo.resolve(name).is_none()
        };
        if let Some(name) = self.names.iter().flat_map(|name| name.split("..")).find(is_missing) {
            anyhow::bail!("there is no publication `{name}`");
        }
        let tag = |name: &str| find_publication(repo, name).map(|publication| publication.commit);
        let (tags, others): (Vec<_>, Vec<_>) = names.iter().partition(|name| tag(name).is_some());
        let ends = ranges.iter().flat_map(|range| range.split("..")).chain(tags.into_iter().copied());
        let runs = run_ids(repo)?;
        let is_run = |name: &str| {
            runs.contains(&RunId::new(name)) || name.starts_with("correx/") || tag(name).is_some()
        };
        if let [old, new] = &ends.filter_map(tag).collect::<Vec<_>>()[..] {
            let are_tags = ranges.iter().all(|range| range.split("..").all(|end| tag(end).is_some()));
            anyhow::ensure!(are_tags, "two publications take no range of rounds");
            let file = others.into_iter().copied().rfind(|name| !is_run(name));
            return between_commits(repo, old, new, file);
        }
        let (run, role) = match (&names[..], &ranges[..]) {
            ([], [] | [_]) => (None, None),
            ([run], [] | [_]) if is_run(run) => (Some(*run), None),
            ([role], [] | [_]) => (None, Some(*role)),
            ([run, role], [] | [_]) => (Some(*run), Some(*role)),
            _ => anyhow::bail!("give a run, a role and a range such as 0..1, or two publications"),
        };
        let run = run_to_read(repo, run, |run| has_text(run, role))?;
        within_run(&run, role, ranges.first().copied())
    }
}
