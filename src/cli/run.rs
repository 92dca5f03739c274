use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::driving::{self, Flags};
use super::{Exit, repository};
use crate::engine::{Crew, Opening, Request, Settings};
use crate::report::MAX_BYTES;
use crate::text::{clean, commas, count};
use crate::{view, workflow};

/// Start a run of a workflow at one commit
#[derive(clap::Args)]
pub struct Args {
    /// `analysis`, `ask`, or a folder that holds workflow.yaml
    workflow: String,
    /// Cut the source to these files and folders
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
    /// The request. Several are joined as paragraphs
    #[arg(short, long, value_name = "REQUEST", allow_hyphen_values = true)]
    message: Vec<String>,
    /// Read the request from a file, or with - from standard input
    #[arg(short = 'F', long, value_name = "FILE", conflicts_with = "message")]
    file: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

impl Args {
    pub fn run(self, json: bool) -> Result<Exit> {
        let repo = repository()?;
        let (name, workflow) = workflow::find(&self.workflow)?;
        let settings = self.flags.settle(Settings::default(), repo.config()?)?;
        let crew = Crew::new(&repo, &workflow, &settings)?;
        let request = Request {
            id: self.id.as_deref(),
            source: self.source.as_deref(),
            revision: self.rev.as_deref(),
            paths: &self.paths,
            text: self.request()?,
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
        driving::conclude(driving::drive(&mut writer, &source, &crew, &settings)?, json)
    }

    fn request(&self) -> Result<Option<String>> {
        let mut text = self.message.join("\n\n");
        if let Some(path) = &self.file {
            let reader: std::io::Result<Box<dyn Read>> = match path.as_os_str() == "-" {
                true => Ok(Box::new(std::io::stdin())),
                false => std::fs::File::open(path).map(|file| Box::new(file) as _),
            };
            let read = reader.and_then(|reader| reader.take(MAX_BYTES + 1).read_to_string(&mut text));
            read.with_context(|| format!("cannot read the request from {}", path.display()))?;
            anyhow::ensure!(
                text.len() as u64 <= MAX_BYTES,
                "the request is larger than {} MiB",
                MAX_BYTES >> 20
            );
        }
        Ok(Some(clean(&text).trim().to_owned()).filter(|text| !text.is_empty()))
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
