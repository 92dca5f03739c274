//! Why a record or a line says what it says.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use super::timeline::{BlockerHistory, Timeline};
use super::versions::{FileVersion, VersionFinder, path_among, paths_of, text_of};
use super::words::origin;
use crate::artifact::writing::sections::sections;
use crate::format::RunId;
use crate::page::Page;
use crate::page::record::{Register, declared_texts};
use crate::run::store::Run;
use crate::util::error::advise;
use crate::util::id::Id;
use crate::util::text::count;

#[derive(Serialize)]
pub struct Explanation {
    pub path: String,
    pub text: String,
    /// Oldest first.
    pub versions: Vec<PassageVersion>,
}

/// A version in which the passage changed, or in which a blocker about it was answered.
#[derive(Serialize)]
pub struct PassageVersion {
    pub run: RunId,
    pub commit: Id,
    /// `None` for imported text.
    pub job: Option<String>,
    pub before: String,
    pub after: String,
    pub blockers: Vec<BlockerHistory>,
}

/// `target` is a record's ID, or `FILE:LINE` with a line or a range of them.
pub fn why(run: &Run<'_>, target: &str) -> Result<Explanation> {
    let paths = paths_of(run, None)?;
    match target.rsplit_once(':') {
        Some((name, lines)) => explain_lines(run, &path_among(paths.iter(), name)?, lines),
        None => explain_record(run, &paths, target),
    }
}

fn current_text(run: &Run<'_>, path: &str) -> Result<String> {
    text_of(run.repo, &run.repo.file_at(&run.tip, path)?.map(|file| file.blob))
}

fn explain_record(run: &Run<'_>, paths: &[String], target: &str) -> Result<Explanation> {
    let mut declared = Register::new(run.workflow.prefixes());
    for path in paths {
        declared.declare(path, &Page::parse(&current_text(run, path)?));
    }
    let id = declared.ids().filter(|id| id.eq_ignore_ascii_case(target)).max_by_key(|id| *id == target);
    let (id, path) = id.and_then(|id| Some((id, declared.owner(id)?))).ok_or_else(|| {
        let help = "name a record by its whole ID, or a line as FILE:LINE";
        advise(format!("no report of {} declares `{target}`", run.id), help)
    })?;
    let versions = lineage(run, path)?;
    let declaration = |version: &FileVersion| {
        let found =
            declared_texts(&text_of(run.repo, &version.blob)?).into_iter().find(|(other, _)| other == id);
        Ok(found.map(|(_, text)| text).unwrap_or_default())
    };
    let texts = versions.iter().map(declaration).collect::<Result<_>>()?;
    Ok(explain(run, path, versions, texts, [id.to_owned()].into()))
}

fn explain_lines(run: &Run<'_>, path: &str, lines: &str) -> Result<Explanation> {
    let mut newer = current_text(run, path)?;
    let versions = lineage(run, path)?;
    let (first, last) = lines.split_once(['-', ',']).unwrap_or((lines, lines));
    let range = first.parse::<usize>().ok().zip(last.parse().ok());
    let total = newer.lines().count();
    let (first, last) =
        range.filter(|&(first, last)| 1 <= first && first <= last && last <= total).ok_or_else(|| {
            advise(format!("{path} has no line `{lines}`"), format!("it has {}", count(total, "line")))
        })?;
    let around = sections(&newer)
        .into_iter()
        .rfind(|section| section.passages.first().is_some_and(|passage| passage.lines.first <= first));
    let mut within = first - 1..last;
    let mut texts = Vec::new();
    for version in versions.iter().rev() {
        let older = text_of(run.repo, &version.blob)?;
        within = origin(&older, &newer, &within);
        texts.push(older.lines().skip(within.start).take(within.len()).collect::<Vec<_>>().join("\n"));
        newer = older;
    }
    anyhow::ensure!(texts.first().is_some_and(|text| !text.trim().is_empty()), "{path}:{lines} is blank");
    texts.reverse();
    let mut records = BTreeSet::new();
    if let Some(section) = around.filter(|section| section.is_record) {
        records.insert(section.name);
    }
    let register = Register::new(run.workflow.prefixes());
    records.extend(texts.iter().flat_map(|text| register.cited_in(text)));
    Ok(explain(run, path, versions, texts, records))
}

/// The run whose publication this one refreshes, if that has its history.
fn predecessor<'r>(run: &Run<'r>) -> Option<Run<'r>> {
    Run::behind(run.repo, &run.repo.parent(&run.entries[0].commit).ok()??).ok()?
}

/// A file's versions in a run, after those in the runs that it refreshes.
fn lineage(run: &Run<'_>, path: &str) -> Result<Vec<FileVersion>> {
    let mut lineage = VersionFinder::new(run, &Timeline::of(run)).versions(path)?;
    for earlier in std::iter::successors(predecessor(run), predecessor) {
        lineage.splice(..0, VersionFinder::new(&earlier, &Timeline::of(&earlier)).versions(path)?);
    }
    Ok(lineage)
}

/// `texts` has the text in question for each version, and `records` are those that it is about.
fn explain(
    run: &Run<'_>,
    path: &str,
    versions: Vec<FileVersion>,
    texts: Vec<String>,
    records: BTreeSet<String>,
) -> Explanation {
    let register = Register::new(run.workflow.prefixes());
    let mut shown = Vec::new();
    let mut before = String::new();
    for (FileVersion { run, commit, job, answered, .. }, after) in versions.into_iter().zip(texts) {
        let is_about = |history: &BlockerHistory| {
            let answer = history.answer.as_ref().map_or("", |answer| &answer.text);
            let cites_record = |text: &str| register.cited_in(text).iter().any(|id| records.contains(id));
            cites_record(&history.blocker.text) || cites_record(answer)
        };
        let (mut blockers, others): (Vec<_>, Vec<_>) = answered.into_iter().partition(is_about);
        // Where no blocker names it, any that the same job corrected may be the cause.
        if after != before && !blockers.iter().any(BlockerHistory::is_corrected) {
            blockers.extend(others.into_iter().filter(BlockerHistory::is_corrected));
        }
        if after != before || !blockers.is_empty() {
            let before = std::mem::replace(&mut before, after.clone());
            shown.push(PassageVersion { run, commit, job, before, after, blockers });
        }
    }
    Explanation { path: path.to_owned(), text: before, versions: shown }
}
