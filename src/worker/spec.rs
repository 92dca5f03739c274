//! What `--worker` and `correx.defaultWorker` can name.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::util::error::advise;
use crate::util::text::{is_plain_name, shell_word};

/// A worker as the user names it, before any configuration is read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Spec {
    Manual,
    Builtin,
    Command(String),
    Replay(String),
    /// A provider, an agent program or a worker of git's configuration, and what follows its colon.
    Named {
        name: String,
        argument: Option<String>,
    },
}

impl Spec {
    pub fn parse(text: &str) -> Result<Self> {
        match text.split_once(':').map_or((text, ""), |(kind, rest)| (kind, rest.trim())) {
            ("manual", "") => Ok(Self::Manual),
            ("builtin", "") => Ok(Self::Builtin),
            ("command", line) if !line.is_empty() => Ok(Self::Command(anchor_program(line))),
            ("replay", folder) if folder.contains('/') && Path::new(folder).is_dir() => {
                Ok(Self::Replay(std::path::absolute(folder)?.to_string_lossy().into_owned()))
            }
            ("replay", run) if !run.is_empty() => Ok(Self::Replay(run.to_owned())),
            ("manual" | "command" | "replay", _) => {
                Err(advise("this worker is incomplete", "write `manual`, `command:PROGRAM` or `replay:RUN`"))
            }
            (name, argument) if is_plain_name(name) => Ok(Self::Named {
                name: name.to_owned(),
                argument: Some(argument.to_owned()).filter(|text| !text.is_empty()),
            }),
            _ => Err(advise("this names no worker", "`git correx run -h` lists the workers")),
        }
    }
}

/// Makes a relative program path absolute: the command will run in a job's folder, but `./worker.sh` means
/// the one in the user's current folder.
fn anchor_program(line: &str) -> String {
    let program = line.split_whitespace().next().unwrap_or(line);
    let path = Path::new(program);
    match std::path::absolute(path) {
        Ok(absolute) if program.contains('/') && path.is_relative() && path.is_file() => {
            format!("{}{}", shell_word(&absolute.to_string_lossy()), &line[program.len()..])
        }
        _ => line.to_owned(),
    }
}
