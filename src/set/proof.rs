//! Proves a set offline: its files against its manifest, its text against the source, and its
//! versions against the verdicts.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;

use super::manifest::{MANIFEST, Manifest, OVERVIEW};
use super::{Set, commonplace, overview};
use crate::engine::{Pin, Run};
use crate::git::{Repo, hash_blob};
use crate::id::Id;
use crate::report::acceptance::unnamed_limits;
use crate::report::markdown::Document;
use crate::report::record::Register;
use crate::report::{Finding, quotation};
use crate::text::{clean, count};
use crate::workflow::Kind;

#[derive(Default, Serialize)]
pub struct Proof {
    pub findings: Vec<Finding>,
    pub reports: usize,
    pub records: usize,
    pub quotations: usize,
    pub quotations_verified: usize,
}

impl Proof {
    pub fn absorb(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.reports += other.reports;
        self.records += other.records;
        self.quotations += other.quotations;
        self.quotations_verified += other.quotations_verified;
    }
}

/// Where to look for the source.
pub struct Prover<'a> {
    pub home: Option<&'a Repo>,
    pub source: Option<&'a str>,
    /// Another commit to hold the quotations to, instead of the one that the set pins.
    pub revision: Option<Id>,
}

pub(super) type Documents<'a> = BTreeMap<&'a str, Document<'a>>;

/// A finding on the first line of a file that holds some text.
pub(super) fn placed(finding: Finding, set: &Set, file: &str, needle: &str) -> Finding {
    let text = set.text(file).unwrap_or_default();
    let place =
        Document::parse(&text).lines.into_iter().find_map(|line| Some((line, line.text.find(needle)?)));
    place.map_or(finding.clone(), |(line, at)| finding.at(line, at..at + needle.len())).in_file(file)
}

impl Prover<'_> {
    /// `commit` is that of the publication, if the set is one.
    pub fn prove(&self, set: &Set, commit: Option<&Id>) -> Result<Proof> {
        let mut proof = Proof::default();
        if set.0.contains_key(MANIFEST) || commit.is_some() {
            let manifest = set.manifest()?;
            self.prove_own(set, &manifest, &mut proof);
            if let Some((repo, commit)) = self.home.zip(commit) {
                proof.findings.extend(history_faults(repo, commit, set, &manifest)?);
            }
        } else {
            commonplace::prove(self, set, &mut proof)?;
        }
        proof.findings.sort_by(|a, b| (&a.file, a.line, a.column).cmp(&(&b.file, b.line, b.column)));
        Ok(proof)
    }

    fn prove_own(&self, set: &Set, manifest: &Manifest, proof: &mut Proof) {
        let mut pins = BTreeMap::new();
        for (file, blob) in manifest.pinned() {
            let original = self.home.filter(|home| home.contains(blob)).and_then(|home| home.text(blob).ok());
            let matches = |bytes: &[u8]| hash_blob(bytes, blob).is_ok_and(|hash| hash == *blob);
            pins.insert(file, pin_fault(set, MANIFEST, file, matches, original.as_deref()));
        }
        proof.findings.extend(unlisted(set, MANIFEST, |file| pins.contains_key(file)));
        proof.findings.extend(pins.into_values().flatten());
        proof.findings.extend(verdict_faults(set, manifest));
        proof.findings.extend(dropped_limits(set, manifest));

        let texts = set.texts(manifest.reports.keys());
        let documents = parse_all(&texts);
        let mut register =
            Register::new(manifest.reports.values().filter_map(|report| report.prefix.as_deref()));
        check_records(&documents, &mut register, proof);
        for (file, document) in
            documents.iter().filter(|(file, _)| manifest.reports[**file].kind == Kind::Report)
        {
            let step = manifest.reports[*file].step;
            let limits = Vec::from_iter(manifest.limits.iter().filter(|limit| limit.step < step));
            let found = unnamed_limits(document, &register, &limits).into_iter();
            proof.findings.extend(found.map(|finding| finding.in_file(file)));
        }
        let unavailable = |finding| placed(finding, set, MANIFEST, manifest.source.commit.as_str());
        self.check_quotations(&documents, &manifest.source, &manifest.scope, unavailable, proof);
    }

    /// `place` puts the note that says that the source is not at hand.
    pub(super) fn check_quotations(
        &self,
        documents: &Documents<'_>,
        pin: &Pin,
        scope: &[String],
        place: impl Fn(Finding) -> Finding,
        proof: &mut Proof,
    ) {
        let scanned = documents
            .iter()
            .flat_map(|(file, document)| quotation::scan(document).0.into_iter().map(move |it| (file, it)));
        let quotations: Vec<_> = scanned.collect();
        proof.quotations = quotations.len();
        let pin = Pin {
            commit: self.revision.clone().unwrap_or(pin.commit.clone()),
            repository: pin.repository.clone(),
        };
        let Some(source) = pin.find(self.home, self.source, scope) else {
            let unchecked = count(quotations.len(), "quotation");
            let message = format!(
                "source unavailable: commit {} is not at hand, so {unchecked} went unchecked",
                pin.commit.short()
            );
            let help = self
                .source
                .map_or("name a repository that has this commit with --source".to_owned(), |given| {
                    format!("{given} does not have it")
                });
            proof.findings.push(place(Finding::new("source-unavailable", message).note().help(help)));
            return;
        };
        let mut prover = quotation::Prover::new(&source);
        for (file, quotation) in quotations {
            match prover.fault(&quotation) {
                Some(finding) => proof.findings.push(finding.in_file(file)),
                None => proof.quotations_verified += 1,
            }
        }
    }
}

impl Set {
    pub(super) fn texts<'a>(&self, files: impl Iterator<Item = &'a String>) -> Vec<(&'a str, String)> {
        files.filter_map(|file| Some((file.as_str(), self.text(file)?))).collect()
    }
}

pub(super) fn parse_all<'a>(texts: &'a [(&'a str, String)]) -> Documents<'a> {
    texts.iter().map(|(file, text)| (*file, Document::parse(text))).collect()
}

pub(super) fn check_records(documents: &Documents<'_>, register: &mut Register, proof: &mut Proof) {
    let known = register.ids().count();
    for (file, document) in documents {
        proof
            .findings
            .extend(register.declare(file, document).into_iter().map(|finding| finding.in_file(file)));
    }
    for (file, document) in documents {
        let findings = register.unknown_citations(document).into_iter().chain(document.unclosed_fence());
        proof.findings.extend(findings.map(|finding| finding.in_file(file)));
    }
    (proof.reports, proof.records) = (documents.len(), register.ids().count() - known);
}

/// What is wrong with a file that `manifest` pins. With the `original`, it names the very place.
pub(super) fn pin_fault(
    set: &Set,
    manifest: &str,
    file: &str,
    matches: impl Fn(&[u8]) -> bool,
    original: Option<&str>,
) -> Option<Finding> {
    let Some(bytes) = set.0.get(file) else {
        return Some(placed(
            Finding::new("missing-report", format!("{file} is listed, but missing")),
            set,
            manifest,
            file,
        ));
    };
    if matches(bytes) {
        return None;
    }
    let text = String::from_utf8_lossy(bytes);
    let finding =
        Finding::new("changed-report", format!("this file differs from the version that {manifest} pins"))
            .in_file(file);
    if matches(clean(&text).as_bytes()) {
        return Some(finding.help("it differs only by CRLF line ends or a byte-order mark; `-text` in .gitattributes keeps git from converting it"));
    }
    let lines = Document::parse(&text).lines;
    let first_change = original.and_then(|original| {
        let mut before = original.lines();
        let (line, was) = lines
            .iter()
            .map(|line| (line, before.next()))
            .find(|(line, was)| Some(line.text) != *was)
            .or(lines.last().map(|line| (line, None)))?;
        let same = line.text.chars().zip(was.unwrap_or("").chars()).take_while(|(now, was)| now == was);
        Some((*line, same.map(|(c, _)| c.len_utf8()).sum::<usize>()))
    });
    let finding = finding.help("a set is not edited in place: export it again, or correct it in a run");
    Some(first_change.map_or(finding.clone(), |(line, at)| finding.at(line, at..line.text.len())))
}

pub(super) fn unlisted(set: &Set, manifest: &str, is_listed: impl Fn(&str) -> bool) -> Vec<Finding> {
    let extra = set.0.keys().filter(|file| *file != manifest && !is_listed(file));
    let message = format!("{manifest} does not list this file, so nothing vouches for it");
    extra.map(|file| Finding::new("unlisted-file", &message).in_file(file)).collect()
}

/// Each step's last verdict must have passed the very blobs of that step and of those before it.
fn verdict_faults(set: &Set, manifest: &Manifest) -> Vec<Finding> {
    let steps = manifest
        .reports
        .values()
        .map(|report| report.step)
        .chain(manifest.verdicts.iter().map(|verdict| verdict.step));
    let fault = |step: usize| {
        let Some(last) = manifest.verdicts.iter().rfind(|verdict| verdict.step == step) else {
            return Some((format!("step {step} has no verdict"), "verdicts:"));
        };
        let published = manifest.reports.iter().filter(|(_, report)| report.step <= step);
        let published: BTreeMap<_, _> = published.map(|(file, report)| (file, &report.blob)).collect();
        let differing = published
            .keys()
            .copied()
            .chain(last.judged.keys())
            .find(|file| last.judged.get(*file) != published.get(*file).copied());
        match differing {
            _ if !last.blockers.is_empty() => {
                Some((format!("{}, the last verdict of its step, raised blockers", last.job), &last.job))
            }
            Some(file) => Some((format!("{file} is not the version that {} passed", last.job), &last.job)),
            None => None,
        }
    };
    let mut faults: Vec<_> = steps.collect::<BTreeSet<_>>().into_iter().filter_map(fault).collect();
    faults.extend(manifest.reports.is_empty().then(|| ("no report is listed".to_owned(), "reports:")));
    faults
        .into_iter()
        .map(|(message, needle)| placed(Finding::new("unverified", message), set, MANIFEST, needle))
        .collect()
}

/// The overview is pinned, so it vouches for the manifest's list of limits.
fn dropped_limits(set: &Set, manifest: &Manifest) -> Vec<Finding> {
    let text = set.text(OVERVIEW).unwrap_or_default();
    let dropped = overview::limit_ids(&text)
        .into_iter()
        .filter(|id| manifest.limits.iter().all(|limit| limit.id != *id));
    let finding =
        |id| Finding::new("dropped-limit", format!("{OVERVIEW} lists {id}, and the manifest does not"));
    dropped.map(|id| placed(finding(id), set, MANIFEST, "limits:")).collect()
}

/// The manifest must say what the run's own commits say.
fn history_faults(repo: &Repo, commit: &Id, set: &Set, manifest: &Manifest) -> Result<Vec<Finding>> {
    let about = |finding: Finding, key: &str| placed(finding, set, MANIFEST, &format!("{key}:"));
    let Some(parent) = repo.parent(commit)? else {
        let message =
            "this publication has no history here, so its verdicts are taken from the manifest alone";
        return Ok(vec![about(Finding::new("no-history", message).note(), "verdicts")]);
    };
    let contradiction = |message: String, key| about(Finding::new("contradicts-history", message), key);
    Ok(match Run::at(repo, &manifest.run, parent) {
        Err(error) => {
            vec![contradiction(format!("the run behind this publication cannot be read: {error:#}"), "run")]
        }
        Ok(run) if !run.state.is_accepted() => {
            vec![contradiction("the run behind this publication was not accepted".to_owned(), "run")]
        }
        Ok(run) => {
            let keys = manifest.differences(&Manifest::of(&run, &manifest.name)).into_iter();
            keys.map(|key| contradiction(format!("`{key}` is not what the run's history records"), key))
                .collect()
        }
    })
}
