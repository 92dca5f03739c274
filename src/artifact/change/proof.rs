//! Proves that a published change is the one that was reviewed, and that its summary quotes truly.

use super::listing::{ChangedSource, with_listing};
use crate::artifact::proof::{Proof, SetUnderProof, check_quotations, parse_all};
use crate::format::{FILES, TextKind};
use crate::util::tree::FileChange;

pub fn prove(subject: &SetUnderProof<'_>, proof: &mut Proof) {
    let (change, texts) = (&subject.manifest.change, subject.texts(&[TextKind::Change]));
    if texts.first().is_none_or(|(_, text)| *text != with_listing(text, change)) {
        proof.findings.push(subject.unverified("the change is not the one that was reviewed", "change:"));
    }
    let (documents, manifest) = (parse_all(&texts), Some(subject.manifest));
    let Some(original) = subject.source else { return check_quotations(&documents, manifest, &[], proof) };
    let read = |file: &FileChange| subject.set.text(&format!("{FILES}{}", file.path));
    check_quotations(
        &documents,
        manifest,
        &[&ChangedSource { original, change, read: &read }, original],
        proof,
    );
}
