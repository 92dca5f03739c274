use std::path::PathBuf;

use anyhow::Result;

use super::driving::{self, Flags};
use super::request::RequestArgs;
use super::{Exit, repository};
use crate::engine::{Crew, Opening, Request, Settings};
use crate::text::{commas, count};
use crate::worker::Spec;
use crate::{set, view, workflow};

/// Start a run of a workflow at one commit
#[derive(clap::Args)]
pub struct Args {
    /// `review`, `analysis`, `ask`, or a folder that holds workflow.yaml
    workflow: String,
    /// The documents to review; for other workflows, the files and folders to cut the source to
    paths: Vec<PathBuf>,
    /// Analyse another repository, by its path or URL
    #[arg(long, value_name = "REPO")]
    source: Option<String>,
    /// The commit to analyse [default: HEAD]
    #[arg(long, value_name = "REV")]
    rev: Option<String>,
    /// The name of the run [default: the workflow's, with a number]
    #[arg(long, value_name = "RUN")]
    id: Option<String>,
    /// Refresh an earlier set, a publication or a folder: only what went stale is redone
    #[arg(long, value_name = "TAG|DIR")]
    from: Option<String>,
    /// After a review, bring its corrections into the working tree
    #[arg(long, conflicts_with = "source")]
    apply: bool,
    #[command(flatten)]
    request: RequestArgs,
    #[command(flatten)]
    flags: Flags,
}

impl Args {
    pub fn run(self, json: bool) -> Result<Exit> {
        let repo = repository()?;
        let (name, workflow) = workflow::find(&self.workflow)?;
        anyhow::ensure!(
            !self.apply || workflow.reviews_documents(),
            "--apply needs a workflow that reviews documents"
        );
        // A review is free unless its own command line says otherwise.
        let worker = workflow.reviews_documents().then_some(Spec::Builtin);
        let settings = self.flags.settle(Settings { worker, ..Settings::default() }, repo.config()?)?;
        let crew = Crew::new(&repo, &workflow, &settings)?;
        let request = Request {
            id: self.id.as_deref(),
            source: self.source.as_deref(),
            revision: self.rev.as_deref(),
            paths: &self.paths,
            text: self.request.read()?,
            from: self.from.as_ref().map(|name| set::predecessor(&repo, name)).transpose()?,
        };
        let opening = Opening::new(&repo, name, workflow, request)?;
        match opening.unseen_edits() {
            Ok(edits) => warn_of(&edits),
            Err(error) => {
                view::warn(format_args!("cannot tell whether there are uncommitted changes: {error:#}"))
            }
        }
        let mut writer = opening.open(&settings)?;
        view::note(format_args!("opened the run {} at {}", writer.id, writer.method.source.commit.short()));
        for limit in &writer.state.source_limits {
            view::warn(format_args!("limit {}: {}", limit.id, limit.text));
        }
        let source = writer.source(None)?;
        let mut driven = driving::drive(&mut writer, &source, &crew, &settings)?;
        if self.apply && matches!(driven.exit(), Exit::Done | Exit::Refused) {
            driven.applied = Some(set::apply(&writer)?);
        }
        driven.conclude(json)
    }
}

fn warn_of(edits: &[String]) {
    const NAMED: usize = 5;
    if !edits.is_empty() {
        let more = if edits.len() > NAMED { ", …" } else { "" };
        let named = commas(edits.iter().take(NAMED));
        view::warn(format_args!(
            "the run reads the commit, and will not see uncommitted changes to {}: {named}{more}",
            count(edits.len(), "path")
        ));
    }
}
