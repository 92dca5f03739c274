//! Proves a set offline: its files against its manifest, its manifest against its history, and what
//! it says against the source.

use std::collections::BTreeSet;

use anyhow::Result;

use super::build::{accepted_set, objection, set_name};
use super::commonplace;
use super::evidence::prove_evidence;
use super::export::{ExportOrigin, origin_of};
use super::pins::{pin_fault, unlisted};
use super::provenance::{history_faults, overview_faults, run_faults};
use crate::artifact::{Artifacts, Proof, SetUnderProof};
use crate::format::{MANIFEST, Manifest, OVERVIEW, Pin, RunId};
use crate::git::{Repo, Source, hash_blob};
use crate::page::finding::Finding;
use crate::run::store::{Publication, Run, Set, find_source};
use crate::util::id::Id;
use crate::util::text::count;

/// Knows where to look for a set's source.
pub struct Prover<'a> {
    pub home: Option<&'a Repo>,
    pub source: Option<&'a str>,
    /// Another commit to hold the quotations to, instead of the one that the set pins.
    pub revision: Option<Id>,
}

impl Prover<'_> {
    /// `commit` is that of the publication, if the set is one.
    pub fn prove(&self, set: &Set, commit: Option<&Id>) -> Result<Proof> {
        let mut proof = Proof::default();
        let (file, pin) = if set.files.contains_key(MANIFEST) || commit.is_some() {
            let manifest = set.manifest()?;
            self.prove_own(set, &manifest, &mut proof);
            if let Some((repo, commit)) = self.home.zip(commit) {
                proof.findings.extend(history_faults(repo, commit, set, &manifest)?);
            }
            (MANIFEST.to_owned(), manifest.source)
        } else {
            commonplace::prove(set, |pin| self.find_source(pin, &[]), &mut proof)?
        };
        if proof.lacked_source {
            let unavailable = self.source_unavailable(&pin, proof.quotations);
            proof.findings.push(set.place(unavailable, &file, pin.commit.as_str()));
        }
        proof.findings.sort_by(|a, b| (&a.file, a.line, a.column).cmp(&(&b.file, b.line, b.column)));
        Ok(proof)
    }

    fn prove_own(&self, set: &Set, manifest: &Manifest, proof: &mut Proof) {
        let mut pinned = BTreeSet::new();
        for (file, blob) in manifest.pinned() {
            let original = self.home.filter(|home| home.contains(blob)).and_then(|home| home.text(blob).ok());
            let matches = |bytes: &[u8]| hash_blob(bytes, blob).is_ok_and(|hash| hash == *blob);
            proof.findings.extend(pin_fault(set, MANIFEST, &file, matches, original.as_deref()));
            pinned.insert(file);
        }
        proof.findings.extend(unlisted(set, MANIFEST, |file| pinned.contains(file)));
        if !proof.findings.iter().any(|fault| fault.file == OVERVIEW) {
            proof.findings.extend(overview_faults(set, manifest));
        }
        proof.reports = manifest.texts.len();
        let source = self.find_source(&manifest.source, &manifest.scope);
        let subject = SetUnderProof { set, manifest, source: source.as_ref() };
        proof.findings.extend(subject.listing_faults());
        prove_evidence(&subject, self.revision.is_some(), proof);
        Artifacts::default().of_manifest(manifest).prove(&subject, proof);
    }

    fn find_source(&self, pin: &Pin, scope: &[String]) -> Option<Source> {
        let pin = Pin { commit: self.revision.clone().unwrap_or(pin.commit.clone()), ..pin.clone() };
        find_source(&pin, scope, self.home, self.source)
    }

    fn source_unavailable(&self, pin: &Pin, quotations: usize) -> Finding {
        let (commit, unchecked) =
            (self.revision.as_ref().unwrap_or(&pin.commit).short(), count(quotations, "quotation"));
        let message =
            format!("source unavailable: commit {commit} is not at hand, so {unchecked} went unchecked");
        let help =
            self.source.map_or("name a repository that has this commit with --source".to_owned(), |given| {
                format!("{given} does not have it")
            });
        Finding::new("source-unavailable", message).note().help(help)
    }

    pub fn prove_publication(&self, repo: &Repo, Publication { tag, commit }: &Publication) -> Result<Proof> {
        let set = Set::at(repo, commit)?;
        let (mut proof, name) = (self.prove(&set, Some(commit))?, set.manifest()?.name);
        if tag.split('/').nth(1) != Some(&name) {
            let renamed =
                Finding::new("renamed", format!("this set was published as `{name}`, not as {tag}"));
            proof.findings.push(set.place(renamed.note(), MANIFEST, "name:"));
        }
        Ok(proof)
    }

    /// Proves the set that was just made of a run.
    pub(super) fn prove_accepted(&self, run: &Run<'_>, set: &Set) -> Result<Proof> {
        let mut proof = self.prove(set, None)?;
        proof.findings.extend(run_faults(run)?);
        Ok(proof)
    }

    /// Anyone can edit a folder and its manifest to agree, so it is also compared with what it was exported from.
    pub fn prove_folder(&self, set: &Set) -> Result<Proof> {
        if !set.files.contains_key(MANIFEST) {
            return self.prove(set, None);
        }
        let origin = self.home.map(|repo| origin_of(repo, set)).transpose()?.flatten();
        let (commit, finding) = match origin {
            Some(ExportOrigin::Tag(commit)) => (Some(commit), None),
            Some(ExportOrigin::Run) => (None, None),
            Some(ExportOrigin::Differs(tag, key)) => {
                let message = format!("`{key}` is not what {tag} has");
                (
                    None,
                    Some(set.place(
                        Finding::new("contradicts-history", message),
                        MANIFEST,
                        &format!("{key}:"),
                    )),
                )
            }
            None => {
                let message = "no tag or run at hand has this set, so nothing proves that a verifier passed these versions, with these limits";
                (None, Some(set.place(Finding::new("no-history", message).note(), MANIFEST, "verdicts:")))
            }
        };
        let mut proof = self.prove(set, commit.as_ref())?;
        proof.findings.extend(finding);
        Ok(proof)
    }

    /// Each event must follow from those before it, and the set must pass if there is one yet.
    pub fn prove_run(&self, repo: &Repo, id: &RunId) -> Result<Proof> {
        let finding = match Run::load(repo, id) {
            Ok(run) if objection(&run)?.is_none() => {
                return self.prove_accepted(&run, &accepted_set(&run, set_name(&run))?);
            }
            Ok(run) => run_faults(&run)?.pop().unwrap_or_else(|| {
                Finding::new("no-set", "the history is consistent, and has no accepted set yet").note()
            }),
            Err(error) => Finding::new("contradicts-history", format!("{error:#}")),
        };
        Ok(Proof { findings: vec![finding.in_file(&format!("correx/{id}"))], ..Proof::default() })
    }
}
