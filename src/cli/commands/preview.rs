//! `run review --dry-run`: the changes that the builtin author would make, without a run.

use std::collections::HashMap;

use anyhow::Result;
use serde_json::json;

use super::Exit;
use crate::artifact::check_texts;
use crate::check::Problem;
use crate::cli::output::{self, Output};
use crate::git::{self, Repo};
use crate::page::finding::apply_fixes;
use crate::run::store::NewRun;
use crate::util::text::count;

/// As `--apply` does, it exits with 1 if a stale reference would be left.
pub fn preview(repo: &Repo, run: &NewRun, unsafe_fixes: bool, output: Output) -> Result<Exit> {
    let texts: HashMap<_, _> =
        run.imported().filter_map(|(id, text)| Some((id.as_str(), str::from_utf8(text).ok()?))).collect();
    let problems = check_texts(repo, &run.spec, texts.iter().map(|(path, text)| (*path, *text)))?;
    let is_fixed = |problem: &&Problem| problem.is_fixable(unsafe_fixes);
    let fixed: Vec<_> = problems.iter().filter(is_fixed).map(Problem::to_finding).collect();
    let left = problems.iter().filter(|problem| problem.blocks() && !is_fixed(problem));
    let left: Vec<_> = left.map(Problem::to_finding).collect();
    let mut patches = Vec::new();
    for own in fixed.chunk_by(|one, next| one.file == next.file) {
        let path = own[0].file.as_str();
        let old = texts[path];
        patches.push((path, git::diff(path, old.as_bytes(), apply_fixes(old, own).as_bytes())?));
    }
    let files: Vec<_> = patches.iter().map(|(path, patch)| json!({ "path": path, "patch": patch })).collect();
    output.show(&json!({ "files": files, "left": left }), || {
        output::page(&patches.iter().map(|(_, patch)| output::audit::patch(patch)).collect::<String>());
        let corrected = count(fixed.len(), "reference");
        output::note(format!("{corrected} would be corrected, and {} left", left.len()));
        let suggested = left.iter().filter(|finding| finding.fix.is_some()).count();
        if suggested > 0 {
            output::hint(format!("--unsafe-fixes would also take {}", count(suggested, "suggestion")));
        }
    })?;
    Ok(Exit::done_if(left.is_empty()))
}
