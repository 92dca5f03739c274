//! `builtin` as the author of a document: it makes the fixes that history proves.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use crate::page::finding::{Finding, apply_fixes};
use crate::util::files;
use crate::util::text::{bullet, collapse_whitespace};
use crate::worker::{ANSWERS, REPORT};

/// The file of `in/` that has what code has found in the document that a job corrects.
pub const FINDINGS: &str = "findings.json";

pub fn correct(folder: &Path, blockers: &[Value], unsafe_fixes: bool) -> Result<()> {
    let report = folder.join("out").join(REPORT);
    let text = fs::read_to_string(&report)?;
    let findings: Vec<Finding> = serde_json::from_slice(&fs::read(folder.join("in").join(FINDINGS))?)?;
    // The same words may stand twice on a line, so each finding answers one blocker.
    let mut open: HashMap<String, Vec<&Finding>> = HashMap::new();
    for finding in findings.iter().rev() {
        open.entry(finding.as_blocker()).or_default().push(finding);
    }
    let mut fixed = Vec::new();
    let mut answers = String::new();
    for raised in blockers {
        let finding = open.get_mut(raised["text"].as_str().unwrap_or_default()).and_then(Vec::pop);
        let answer = match finding {
            Some(finding @ Finding { fix: Some(fix), .. })
                if finding.applicable_fix(unsafe_fixes).is_some() =>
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
    files::write(&folder.join("out").join(ANSWERS), answers)
}
