use anyhow::Result;
use serde_json::json;

use super::{Exit, repository};
use crate::cli::audit::Status;
use crate::cli::output::{self, Output};
use crate::run::store::{Run, run_ids};

pub fn run(output: Output) -> Result<Exit> {
    let repo = repository()?;
    let mut runs = Vec::new();
    for id in run_ids(&repo)? {
        // One damaged run must not hide the others.
        match Run::load(&repo, &id).and_then(|run| Status::observed(&run)) {
            Ok(status) => runs.push(status),
            Err(error) => output::warn(format!("{error:#}")),
        }
    }
    output.show(&json!({ "runs": runs }), || {
        if runs.is_empty() { output::no_runs() } else { output::list(&runs) }
    })?;
    Ok(Exit::Done)
}
