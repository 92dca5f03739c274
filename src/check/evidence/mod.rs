//! Holds the committed evidence files to the code as it is now, with no model.

mod document;
mod explanation;
mod range_diff;

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use anyhow::Result;

use self::document::{Outcome, Unbacked, recheck};
pub use self::explanation::{PassageEvidence, PieceNow, PieceStanding, explain_passage};
use self::range_diff::RangeDiffs;
use super::cache::Cache;
use super::policy::Grounds;
use super::problem::Problem;
use super::reader::Reader;
use super::rules::{evidence_missing, evidence_orphaned, evidence_unreadable};
use super::{Options, Snapshot};
use crate::evidence::Verification;
use crate::format::{EVIDENCE_FOLDER, evidence_path};
use crate::util::id::Id;
use crate::util::text::shell_word;

/// How far some documents are verified, if any has an evidence file, and the passages that are not backed.
pub(super) fn check(
    snapshot: &Snapshot,
    documents: &[String],
    options: &Options,
) -> Result<(Option<Verification>, Vec<Problem>)> {
    let watched: Vec<_> =
        documents.iter().filter(|document| snapshot.has(&evidence_path(document))).collect();
    let reader = Reader::of(snapshot);
    let mut verification = None::<Verification>;
    let mut unbacked = Vec::new();
    if !watched.is_empty() {
        let mut cache = Cache::<Outcome>::load(snapshot, "evidence.json", "");
        for &document in &watched {
            if cache.get(document).is_none() {
                let (outcome, dependencies) = reader.record(|| recheck(&reader, document));
                cache.insert(document, outcome, dependencies);
            }
            let Some(outcome) = cache.get(document) else { continue };
            verification.get_or_insert_default().absorb(outcome.verification.clone());
            unbacked.extend_from_slice(&outcome.unbacked);
        }
        cache.save();
    }
    unbacked.retain(|entry| options.requires_evidence || entry.problem.grounds != Grounds::NoEvidence);
    for base in &options.since {
        drop_older(&mut unbacked, snapshot, base)?;
    }
    let mut diffs = RangeDiffs::new(&reader);
    let mut problems = Vec::new();
    for Unbacked { mut problem, range, .. } in unbacked {
        problem.help.extend(range.and_then(|range| diffs.of(&range)));
        problems.push(problem);
    }
    let unwatched = options.named.iter().filter(|path| snapshot.has(path) && !watched.contains(path));
    problems.extend(unwatched.map(|document| missing(snapshot, document)));
    let was_orphan = |problem: &Problem| {
        let existed = |base, path: &str| snapshot.repo.entry(base, path).is_ok_and(|entry| entry.is_some());
        let document = problem.file.trim_start_matches(EVIDENCE_FOLDER).trim_end_matches(".jsonl");
        options.since.iter().any(|base| existed(base, &problem.file) && !existed(base, document))
    };
    problems.extend(orphans(snapshot, &options.named).into_iter().filter(|problem| !was_orphan(problem)));
    Ok((verification, problems))
}

/// Leaves out the passages that were no better at a commit.
fn drop_older(unbacked: &mut Vec<Unbacked>, snapshot: &Snapshot, base: &Id) -> Result<()> {
    if unbacked.is_empty() {
        return Ok(());
    }
    let then = Snapshot::at(&snapshot.repo, base)?;
    let reader = Reader::of(&then);
    let documents: BTreeSet<_> = unbacked.iter().map(|entry| entry.problem.file.as_str()).collect();
    let documents = documents.into_iter().filter(|document| then.has(&evidence_path(document)));
    let identity = |entry: &Unbacked| (entry.problem.file.clone(), entry.passage.clone(), entry.problem.rule);
    let older = documents.flat_map(|document| recheck(&reader, document).unbacked);
    let older: HashSet<_> = older.map(|entry| identity(&entry)).collect();
    unbacked.retain(|entry| {
        entry.problem.rule == &evidence_unreadable::RULE || !older.contains(&identity(entry))
    });
    Ok(())
}

fn missing(snapshot: &Snapshot, document: &str) -> Problem {
    let problem =
        |message| Problem::new(&evidence_missing::RULE, Grounds::NoEvidence, message).in_file(document);
    if snapshot.has(&evidence_path(document)) {
        return problem("`check` leaves this document alone, so its evidence is not watched");
    }
    problem("this document has no evidence file")
        .help(format!("`git correx verify {} --apply` writes one", shell_word(document)))
}

/// A problem for each evidence file whose document would be under the named paths, and is gone.
fn orphans(snapshot: &Snapshot, named: &BTreeSet<String>) -> Vec<Problem> {
    let orphan = |path: &str| {
        let document = path.strip_prefix(EVIDENCE_FOLDER)?.strip_suffix(".jsonl")?;
        let is_meant = named.is_empty() || named.iter().any(|root| Path::new(document).starts_with(root));
        let message = format!("this is the evidence of `{document}`, which is gone");
        let problem = Problem::new(&evidence_orphaned::RULE, Grounds::Evidence, message).in_file(path);
        (is_meant && !snapshot.has(document))
            .then(|| problem.help("if the document was renamed, rename this file too; else remove it"))
    };
    snapshot.contents.under(EVIDENCE_FOLDER).filter_map(orphan).collect()
}
