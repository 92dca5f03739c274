//! The rules for a report: when it is handed in, when it was imported, and once it is published.

use anyhow::Result;

use crate::artifact::proof::{Proof, SetUnderProof, check_quotations, check_records, parse_all};
use crate::artifact::verifier::number_blockers;
use crate::artifact::writing::TextContext;
use crate::artifact::writing::acceptance::{Form, Rules, unnamed_limits};
use crate::format::{Event, Objection, TextKind};
use crate::git::Source;
use crate::page::record::Register;
use crate::run::engine::WrittenBy;
use crate::run::store::Run;
use crate::run::workflow::{ArtifactKind, Duty, Role};
use crate::worker::Candidate;

pub fn form(role: &Role) -> Form<'_> {
    if role.duty == Duty::Reconciler {
        return Form::Reconciliation;
    }
    Form::Report { prefix: role.prefix.as_deref(), must_quote: role.must_quote }
}

/// Raises a blocker for each defect of the current step's reports. All are checked, since one that
/// was not imported may cite one that was. The reconciler runs again anyway, and is checked then.
pub fn inspect(run: &Run<'_>, source: &Source) -> Result<Event> {
    let step = run.state.current;
    let mut raised = Vec::new();
    let texts = run.workflow.texts_of(step);
    for text in texts.iter().filter(|text| text.role.duty == Duty::Author(ArtifactKind::Report)) {
        let Some(version) = run.state.versions.get(&text.id) else { continue };
        let replaced = match &version.by {
            WrittenBy::Import { replaced: Some(blob) } => Some(run.repo.text(blob)?),
            WrittenBy::Import { replaced: None } | WrittenBy::Job(_) => None,
        };
        let context = TextContext::new(run, &text.job(run.state.steps[step].round))?;
        let rules = Rules {
            previous: replaced.as_deref(),
            blockers: Vec::new(),
            ..context.rules(form(&text.role), source)
        };
        let candidate = Candidate { report: context.inputs.previous.clone(), answers: None, evidence: None };
        for finding in rules.accept(&candidate).err().unwrap_or_default() {
            raised.push(Objection::new(text.id.as_str(), finding.to_string()));
        }
        if let Some(earlier) = run.spec.after.as_ref().filter(|_| run.state.blockers_raised == 0) {
            let task = format!(
                "this report answers an earlier request: \"{earlier}\". Make it answer the new one, whose reader has seen it. Rewrite its opening, leave the records that you still cite as they are, withdraw the others, and add what is missing"
            );
            raised.push(Objection::new(text.id.as_str(), task));
        }
    }
    Ok(Event::Inspected { blockers: number_blockers(&run.state, raised) })
}

pub fn prove(subject: &SetUnderProof<'_>, proof: &mut Proof) {
    proof.findings.extend(subject.verdict_faults());
    let manifest = subject.manifest;
    let texts = subject.texts(&[TextKind::Report, TextKind::Reconciliation, TextKind::Verification]);
    let documents = parse_all(&texts);
    let mut register = Register::new(manifest.texts.values().filter_map(|text| text.prefix.as_deref()));
    check_records(&documents, &mut register, proof);
    for (file, document) in &documents {
        let text = &manifest.texts[*file];
        if text.kind == TextKind::Report {
            let earlier: Vec<_> = manifest.limits.iter().filter(|limit| limit.step < text.step).collect();
            let findings = unnamed_limits(document, &register, &earlier);
            proof.findings.extend(findings.into_iter().map(|finding| finding.in_file(file)));
        }
    }
    check_quotations(&documents, Some(manifest), subject.source.map(|source| source as _).as_slice(), proof);
}
