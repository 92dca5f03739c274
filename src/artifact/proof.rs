//! What proving a set comes to, and the checks that several artifacts share.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::code::checker::CitationChecker;
use crate::code::source_files::SourceFiles;
use crate::evidence::Verification;
use crate::format::{MANIFEST, Manifest, TextKind};
use crate::git::Source;
use crate::page::Page;
use crate::page::finding::Finding;
use crate::page::record::Register;
use crate::run::store::Set;

#[derive(Default, Serialize)]
pub struct Proof {
    pub findings: Vec<Finding>,
    pub reports: usize,
    pub records: usize,
    pub quotations: usize,
    pub quotations_verified: usize,
    /// `None` where nothing makes claims about a source.
    #[serde(flatten)]
    pub verification: Option<Verification>,
    /// Whether a text should have been compared with a source that was not at hand.
    #[serde(skip)]
    pub lacked_source: bool,
}

impl Proof {
    pub fn absorb(&mut self, other: Self) {
        self.findings.extend(other.findings);
        if let Some(verification) = other.verification {
            self.verification.get_or_insert_default().absorb(verification);
        }
        self.reports += other.reports;
        self.records += other.records;
        self.quotations += other.quotations;
        self.quotations_verified += other.quotations_verified;
    }
}

pub struct SetUnderProof<'a> {
    pub set: &'a Set,
    pub manifest: &'a Manifest,
    /// `None` if it is not at hand.
    pub source: Option<&'a Source>,
}

impl SetUnderProof<'_> {
    /// The published texts of some kinds, with their paths.
    pub fn texts(&self, kinds: &[TextKind]) -> Vec<(&str, String)> {
        let wanted = self.manifest.texts.iter().filter(|(_, text)| kinds.contains(&text.kind));
        wanted.filter_map(|(path, _)| Some((path.as_str(), self.set.text(path)?))).collect()
    }

    /// A finding at the place in the manifest that has some text.
    pub fn unverified(&self, message: impl Into<String>, needle: &str) -> Finding {
        self.set.place(Finding::new("unverified", message), MANIFEST, needle)
    }

    /// A set must have a text, and can have a change only if a text stands for it.
    pub fn listing_faults(&self) -> Option<Finding> {
        let Manifest { texts, change, .. } = self.manifest;
        if texts.is_empty() {
            return Some(self.unverified("no report is listed", "reports:"));
        }
        let is_unreviewed = !change.is_empty() && texts.values().all(|text| text.kind != TextKind::Change);
        is_unreviewed.then(|| self.unverified("the change is not the one that was reviewed", "change:"))
    }

    /// Each step's last verdict must have passed the very blobs of that step and of those before it.
    pub fn verdict_faults(&self) -> Vec<Finding> {
        let Manifest { texts, verdicts, .. } = self.manifest;
        let steps = texts.values().map(|text| text.step).chain(verdicts.iter().map(|verdict| verdict.step));
        let fault = |step: usize| {
            let Some(last) = verdicts.iter().rfind(|verdict| verdict.step == step) else {
                return Some(self.unverified(format!("step {step} has no verdict"), "verdicts:"));
            };
            let job = &last.job;
            if !last.blockers.iter().all(|id| self.manifest.waives(id)) {
                return Some(
                    self.unverified(format!("{job}, the last verdict of its step, raised blockers"), job),
                );
            }
            let published =
                |path: &String| texts.get(path).filter(|text| text.step <= step).map(|text| &text.blob);
            let path = texts
                .keys()
                .chain(last.judged.keys())
                .find(|path| last.judged.get(*path) != published(path))?;
            Some(self.unverified(format!("{path} is not the version that {job} passed"), job))
        };
        steps.collect::<BTreeSet<_>>().into_iter().filter_map(fault).collect()
    }
}

/// Parsed texts, by their paths.
pub type ParsedTexts<'a> = BTreeMap<&'a str, Page<'a>>;

pub fn parse_all<'a>(texts: &'a [(&'a str, String)]) -> ParsedTexts<'a> {
    texts.iter().map(|(file, text)| (*file, Page::parse(text))).collect()
}

/// Each record must be declared once, and each one that is cited must be declared.
pub fn check_records(documents: &ParsedTexts<'_>, register: &mut Register, proof: &mut Proof) {
    let known = register.ids().count();
    for (file, document) in documents {
        proof
            .findings
            .extend(register.declare(file, document).into_iter().map(|finding| finding.in_file(file)));
    }
    for (file, document) in documents {
        let findings =
            register.unknown_citations(document).into_iter().chain(Finding::unclosed_fence(document));
        proof.findings.extend(findings.map(|finding| finding.in_file(file)));
    }
    proof.records = register.ids().count() - known;
}

/// Each citation must be true in one of the `sources`. With none, the quotations are only counted.
///
/// A set of format 1, or one with no `manifest` of ours, was accepted without the rules for whole words,
/// indentation and `path:line`. Its author could not have known them, so they give only notes.
pub fn check_quotations(
    documents: &ParsedTexts<'_>,
    manifest: Option<&Manifest>,
    sources: &[&dyn SourceFiles],
    proof: &mut Proof,
) {
    let is_strict = manifest.is_some_and(|manifest| manifest.format >= 2);
    let reports: Vec<_> = match manifest {
        Some(manifest) => manifest.texts.keys().cloned().collect(),
        None => documents.keys().map(|file| (*file).to_owned()).collect(),
    };
    let mut checker = CitationChecker::new(sources, &reports);
    for (file, document) in documents {
        let quotations = checker.quotations(document);
        proof.quotations += quotations.len();
        if sources.is_empty() {
            proof.lacked_source = true;
            continue;
        }
        let mut findings = Vec::new();
        for quotation in &quotations {
            match checker.quotation_fault(quotation) {
                None => proof.quotations_verified += 1,
                Some(fault) if !is_strict && checker.is_inexact(quotation) => {
                    proof.quotations_verified += 1;
                    findings.push(fault.note());
                }
                Some(fault) => findings.push(fault),
            }
        }
        // A verifier must be able to name the false citation that it objects to.
        let kind = manifest.and_then(|manifest| manifest.texts.get(*file)).map(|text| text.kind);
        if kind != Some(TextKind::Verification) {
            let places = checker.false_places(document, &quotations).into_iter();
            findings.extend(places.map(|fault| {
                // A set may have been accepted with an example such as `foo.py:3`.
                if is_strict && !checker.is_unknown_name(&fault.text) { fault } else { fault.note() }
            }));
        }
        findings.sort_by_key(|finding| finding.line);
        proof.findings.extend(findings.into_iter().map(|finding| finding.in_file(file)));
    }
}
