//! Proves a set offline: its files against its manifest, its manifest against its history, and what
//! it says against the source.

use std::collections::BTreeSet;

use anyhow::Result;

use super::build::{accepted_set, objection, set_name};
use super::commonplace;
use super::evidence::prove_evidence;
use super::export::{ExportOrigin, origin_of};
use super::provenance::{history_faults, overview_faults, run_faults};
use crate::artifact::{Artifacts, Proof, SetUnderProof};
use crate::format::{MANIFEST, Manifest, OVERVIEW, Pin, RunId};
use crate::git::{Repo, Source, hash_blob};
use crate::page::Page;
use crate::page::finding::Finding;
use crate::run::store::{Publication, Run, Set, find_source};
use crate::util::id::Id;
use crate::util::text::{clean, count};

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
        let commit = self.revision.as_ref().unwrap_or(&pin.commit).short();
        let unchecked = count(quotations, "quotation");
        let message =
            format!("source unavailable: commit {commit} is not at hand, so {unchecked} went unchecked");
        let help = match self.source {
            Some(given) => format!("{given} does not have it"),
            None => "name a repository that has this commit with --source".to_owned(),
        };
        Finding::new("source-unavailable", message).note().help(help)
    }

    pub fn prove_publication(&self, repo: &Repo, Publication { tag, commit }: &Publication) -> Result<Proof> {
        let set = Set::at(repo, commit)?;
        let mut proof = self.prove(&set, Some(commit))?;
        let name = set.manifest()?.name;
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
                let finding = Finding::new("contradicts-history", message);
                (None, Some(set.place(finding, MANIFEST, &format!("{key}:"))))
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

/// What is wrong with a file that `manifest` pins. Given the `original` text, it points at the first change.
pub(super) fn pin_fault(
    set: &Set,
    manifest: &str,
    file: &str,
    matches: impl Fn(&[u8]) -> bool,
    original: Option<&str>,
) -> Option<Finding> {
    let Some(bytes) = set.files.get(file) else {
        let missing = Finding::new("missing-report", format!("{file} is listed, but missing"));
        return Some(set.place(missing, manifest, file));
    };
    if matches(bytes) {
        return None;
    }
    let text = String::from_utf8_lossy(bytes);
    let message = format!("this file differs from the version that {manifest} pins");
    let finding = Finding::new("changed-report", message).in_file(file);
    if matches(clean(&text).as_bytes()) {
        return Some(finding.help("it differs only by CRLF line ends or a byte-order mark; `-text` in .gitattributes keeps git from converting it"));
    }
    let lines = Page::parse(&text).lines;
    let first_change = original.and_then(|original| {
        let mut before = original.lines();
        let changed =
            lines.iter().map(|line| (line, before.next())).find(|(line, was)| Some(line.text) != *was);
        let (line, was) = changed.or(lines.last().map(|line| (line, None)))?;
        let same = line.text.chars().zip(was.unwrap_or("").chars()).take_while(|(now, was)| now == was);
        Some((*line, same.map(|(c, _)| c.len_utf8()).sum::<usize>()))
    });
    let finding = finding.help("a set is not edited in place: export it again, or correct it in a run");
    Some(first_change.map_or(finding.clone(), |(line, at)| finding.at(line, at..line.text.len())))
}

pub(super) fn unlisted(set: &Set, manifest: &str, is_listed: impl Fn(&str) -> bool) -> Vec<Finding> {
    let extra = set.files.keys().filter(|file| *file != manifest && !is_listed(file));
    let message = format!("{manifest} does not list this file, so nothing vouches for it");
    extra.map(|file| Finding::new("unlisted-file", &message).in_file(file)).collect()
}
