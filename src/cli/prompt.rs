use std::path::Path;

use anyhow::Result;

use super::Exit;
use super::request::RequestArgs;
use crate::engine::{Job, SpanJob};
use crate::{view, workflow};

/// Show the prompt of a role's first job. Nothing is called, and no run is opened
#[derive(clap::Args)]
pub struct Args {
    /// A built-in workflow, or a folder that holds workflow.yaml
    workflow: String,
    /// One of its roles
    role: String,
    #[command(flatten)]
    request: RequestArgs,
}

impl Args {
    pub fn run(self, json: bool) -> Result<Exit> {
        let (_, workflow) = workflow::find(&self.workflow)?;
        if let Some(stage) = workflow.stages.iter().find(|stage| stage.name == self.role) {
            let prompt = SpanJob::instructions(&workflow, stage).concat();
            match json {
                true => {
                    view::json(&serde_json::json!({ "role": self.role, "prompt": prompt, "inputs": {} }))?
                }
                false => view::say(view::printable(prompt.trim_end())),
            }
            return Ok(Exit::Done);
        }
        let packet =
            Job::preview(workflow, &self.role, self.request.read()?)?.packet(Some(Path::new("SOURCE")));
        if json {
            view::json(
                &serde_json::json!({ "role": self.role, "prompt": packet.prompt, "inputs": packet.inputs }),
            )?;
        } else {
            view::say(view::printable(packet.prompt.trim_end()));
        }
        Ok(Exit::Done)
    }
}
