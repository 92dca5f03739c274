//! Proves a published set's coverage: from its texts and its results, and then against the source.

use crate::artifact::{Proof, SetUnderProof};
use crate::evidence::{Inspector, PassageWithResult, Results, Verification};
use crate::format::{FiledResult, Judgement, SET_EVIDENCE};
use crate::page::finding::Finding;

/// At the set's own commit, evidence that does not stand was never true. At `another_commit` it has
/// only gone out of date.
pub fn prove_evidence(
    subject @ SetUnderProof { set, manifest, source }: &SetUnderProof<'_>,
    another_commit: bool,
    proof: &mut Proof,
) {
    if manifest.verdicts.is_empty() {
        return;
    }
    let unreadable =
        |error| proof.findings.push(Finding::new("unverified", format!("{error:#}")).in_file(SET_EVIDENCE));
    let results = set.results(manifest).map_err(unreadable).unwrap_or_default();
    let texts = set.texts(manifest);
    let mut evidence = Results::of_format(manifest.format);
    evidence.extend(results.clone());
    let published = evidence.of_texts(&texts);
    let mut verification = Verification::of(&published);
    let is_stated = manifest.coverage.is_some() || manifest.format > 1;
    if is_stated
        && (manifest.coverage != Some(verification.coverage)
            || manifest.verified_by != verification.verified_by)
    {
        let message = format!("the set's own texts and evidence give {verification}");
        proof.findings.push(subject.unverified(message, "coverage:"));
    }
    proof.lacked_source |= source.is_none() && !results.is_empty();
    if let Some(source) = source.filter(|_| !results.is_empty()) {
        let mut inspector = Inspector::new(source);
        inspector.expect(results.iter().flat_map(|filed| &filed.result.evidence));
        evidence.extend(results.into_iter().map(|FiledResult { file, result }| FiledResult {
            result: inspector.carry(result, file.file()),
            file,
        }));
        let now = evidence.of_texts(&texts);
        for (before, after) in published.iter().zip(&now) {
            for (was, is) in before.passages.iter().zip(&after.passages) {
                if was.judgement() != is.judgement() && is.judgement() == Judgement::Changed {
                    proof.findings.push(lost_evidence(was, another_commit).in_file(&before.id.path()));
                }
            }
        }
        verification = Verification::of(&now);
    }
    proof.verification = Some(verification);
}

fn lost_evidence(PassageWithResult { passage, .. }: &PassageWithResult, another_commit: bool) -> Finding {
    let start = passage.first_words();
    let finding = if another_commit {
        Finding::new("evidence-changed", format!("what backed \"{start}\" has changed")).note()
    } else {
        Finding::new("false-evidence", format!("the source does not have what is said to back \"{start}\""))
    };
    Finding { line: passage.lines.first, ..finding }
}
