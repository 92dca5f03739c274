//! `builtin` in a transcript's stage: the glossary proposer.

use std::cell::OnceCell;
use std::fs;
use std::path::Path;

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::rules::glossary::Glossary;
use super::rules::proposer::{Guessing, Proposer};
use crate::util::files;
use crate::worker::REPLY;

/// Every job of a run has the same glossary, so it is indexed once.
#[derive(Default)]
pub struct GlossaryWorker(OnceCell<Proposer>);

impl GlossaryWorker {
    pub fn reply(&self, folder: &Path, job: &Value, unsafe_fixes: bool) -> Result<()> {
        let guessing = if job["exact"] == true {
            Guessing::Off
        } else if unsafe_fixes {
            Guessing::Unsafe
        } else {
            Guessing::Safe
        };
        let input = |name: &str| fs::read_to_string(folder.join("in").join(name));
        let reply = match job["kind"].as_str().unwrap_or_default() {
            "proposals" => {
                let proposer = match self.0.get() {
                    Some(proposer) => proposer,
                    None => {
                        let proposer = Proposer::new(Glossary::parse(&input("glossary.json")?)?)?;
                        self.0.get_or_init(|| proposer)
                    }
                };
                let section: Value = serde_json::from_str(&input("section.json")?)?;
                let segments = section["segments"].as_array().into_iter().flatten();
                let proposals = segments.filter_map(|segment| {
                    Some(proposer.propose(segment["id"].as_i64()?, segment["text"].as_str()?, guessing))
                });
                json!({ "proposals": proposals.flatten().collect::<Vec<_>>() })
            }
            "repair" => {
                let rejected: Value = serde_json::from_str(&input("proposals.json")?)?;
                json!({ "proposal_ref": rejected["proposals"][0]["proposal_ref"], "action": "withdraw" })
            }
            _ => bail!("it takes a model to check meaning"),
        };
        files::write(&folder.join("out").join(REPLY), format!("{reply:#}\n"))
    }
}
