//! `builtin`: a verifier that leaves everything to code's own checks, and an author that makes the
//! safe fixes that history proves. It calls no model.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::Result;
use futures_util::future::LocalBoxFuture;
use serde_json::Value;

use super::glossary::GlossaryWorker;
use super::{Failure, Launch, Needs, Worker};
use crate::artifact::writing::acceptance::FINDINGS;
use crate::page::finding::{Finding, apply_fixes};
use crate::util::files;
use crate::util::text::{bullet, collapse_whitespace};

const VERDICT: &str = "This verifier has read no claim. Code checks the references, and adds what it finds to these \
blockers.\n\n## Blockers\n\nnone\n";

#[derive(Default)]
pub struct Builtin {
    glossary: GlossaryWorker,
    /// Whether it also makes the fixes that are only suggestions.
    unsafe_fixes: bool,
}

impl Builtin {
    pub fn new(unsafe_fixes: bool) -> Self {
        Self { unsafe_fixes, ..Self::default() }
    }

    fn correct(&self, folder: &Path, blockers: &[Value]) -> Result<()> {
        let report = folder.join("out/report.md");
        let text = fs::read_to_string(&report)?;
        let findings: Vec<Finding> = serde_json::from_slice(&fs::read(folder.join("in").join(FINDINGS))?)?;
        // The same words may stand twice on a line, so each finding answers one blocker.
        let mut open: HashMap<String, Vec<&Finding>> = HashMap::new();
        findings.iter().rev().for_each(|finding| open.entry(finding.as_blocker()).or_default().push(finding));
        let (mut fixed, mut answers) = (Vec::new(), String::new());
        for raised in blockers {
            let finding = open.get_mut(raised["text"].as_str().unwrap_or_default()).and_then(Vec::pop);
            let answer = match finding {
                Some(finding @ Finding { fix: Some(fix), .. })
                    if finding.applicable_fix(self.unsafe_fixes).is_some() =>
                {
                    fixed.push(finding);
                    format!("corrected: `{}` is now `{}`", finding.text, fix.text)
                }
                Some(Finding { fix: Some(_), help: Some(help), .. }) => {
                    format!("declined: the fix needs --unsafe-fixes; {help}")
                }
                Some(Finding { help: Some(help), .. }) => format!("declined: history proves no fix; {help}"),
                Some(_) => "declined: history proves no fix, and shows no candidate".to_owned(),
                None => "declined: this needs a reader's judgement".to_owned(),
            };
            answers += &bullet(&collapse_whitespace(&answer));
        }
        files::write(&report, apply_fixes(&text, fixed))?;
        files::write(&folder.join("out/answers.md"), answers)
    }

    fn job(&self, Launch { folder, exchange, .. }: &Launch<'_>) -> Result<()> {
        let job: Value = serde_json::from_slice(&fs::read(folder.join("job.json"))?)?;
        match job["kind"].as_str().unwrap_or_default() {
            kind if exchange.is_some() => self.glossary.reply(folder, kind, job["exact"] == true),
            "verification" => files::write(&folder.join("out/report.md"), VERDICT),
            _ => self.correct(folder, job["blockers"].as_array().map_or(&[], Vec::as_slice)),
        }
    }
}

impl Worker for Builtin {
    fn name(&self) -> &str {
        "builtin"
    }

    fn needs(&self) -> Needs {
        Needs::Folder
    }

    fn is_instant(&self) -> bool {
        true
    }

    fn work<'a>(&'a self, launch: Launch<'a>) -> LocalBoxFuture<'a, Result<(), Failure>> {
        Box::pin(async move { Ok(self.job(&launch)?) })
    }
}
