use anyhow::Result;
use serde_json::json;

use super::Exit;
use super::request::RequestArgs;
use crate::artifact::Artifacts;
use crate::cli::output::{self, Output};
use crate::format::RoleName;
use crate::run::workflow;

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
    pub fn run(self, output: Output) -> Result<Exit> {
        let (_, workflow) = workflow::find(&self.workflow)?;
        let packet =
            Artifacts::default().preview(workflow, &RoleName::new(&self.role), self.request.read()?)?;
        let document = json!({ "role": self.role, "prompt": packet.prompt, "inputs": packet.inputs });
        output.show(&document, || output::say(packet.prompt.trim_end()))?;
        Ok(Exit::Done)
    }
}
