//! One attempt at a verification, or at one part of it.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, ensure};

use super::conclusion::{conclude, merged};
use super::passages::StepPassages;
use crate::artifact::job::{Acceptance, Attempt, Job, JobSource, Refused, Submission};
use crate::artifact::packet::{EXAMPLE_CHECKOUT, Packet};
use crate::artifact::writing::acceptance::{Form, Passed};
use crate::artifact::writing::verdict::VerdictContext;
use crate::artifact::writing::{Brief, TextContext, quoted};
use crate::code::source_files::{SourceFile, SourceFiles};
use crate::evidence::{
    EVIDENCE, EvidenceRules, NumberedPassage, Results, StatedResult, divide, id_ranges, write_lines,
};
use crate::format::{
    Blocker, Event, HandedEvidence, JobId, LaunchRecord, LimitId, Objection, Part, StoredVerdict, TextId,
    TextKind, evidence_path,
};
use crate::git::Source;
use crate::page::finding::Finding;
use crate::run::store::{NewEntry, Run, Settings, evidence_after};
use crate::run::workflow::{Text, common};
use crate::util::text::{bullet, count};
use crate::worker::{EvidenceRule, evidence_rule};

/// What the artifacts of a step add to its verifier's job.
#[derive(Default)]
pub struct VerifierBrief {
    /// The name of the common instruction on the form of a verdict.
    pub form: &'static str,
    /// More files for `in/`, by name.
    pub inputs: BTreeMap<String, String>,
    /// The prompt's section about a change to the source.
    pub change: String,
    /// The source to judge, if it is not the run's own commit. Evidence is always of the run's commit,
    /// so none is asked for then.
    pub source: Option<Source>,
    /// The blockers that code raises before the verifier's own, whatever the verdict says.
    pub blockers: Vec<Objection>,
}

pub struct VerifierJob {
    context: TextContext,
    brief: VerifierBrief,
    history: StepHistory,
    rule: EvidenceRule,
    /// The texts of its part, if the verification is divided.
    part: Option<BTreeSet<TextId>>,
    /// Cut only when they are needed, since a worker that gives no evidence needs none.
    passages: OnceCell<StepPassages>,
}

/// What the step's earlier verifications have left.
#[derive(Default)]
struct StepHistory {
    raised: Vec<Blocker>,
    waived: Vec<Blocker>,
    waivers: BTreeSet<LimitId>,
    evidence: Results,
    verifications_left: u32,
}

impl VerifierJob {
    pub fn new(run: &Run<'_>, settings: &Settings, id: &JobId, brief: VerifierBrief) -> Result<Self> {
        let (context, step) = (TextContext::new(run, id)?, &run.state.steps[run.state.current]);
        let is_required = run.spec.requires_evidence
            || settings.workers.require_evidence
            || run.workflow.roles().any(|role| role.must_be_backed);
        let rule = match evidence_rule(settings.workers.for_role(&id.role), run.repo.config()?) {
            _ if brief.source.is_some() => EvidenceRule::NotAsked,
            EvidenceRule::Optional if is_required => EvidenceRule::Required,
            rule => rule,
        };
        ensure!(
            !is_required || rule == EvidenceRule::Required || brief.source.is_some(),
            "this run requires evidence, and `builtin` reads no claim"
        );
        // A part must not see what its siblings have found, or its passages would depend on timing.
        let division = run.entries.iter().rposition(|entry| matches!(entry.event, Event::Divided { .. }));
        let known = division.filter(|_| !step.parts.is_empty()).unwrap_or(run.entries.len());
        let history = StepHistory {
            raised: step.raised().cloned().collect(),
            waived: step.waived.clone(),
            waivers: step.waivers.clone(),
            evidence: evidence_after(run, &run.entries[..known])?,
            verifications_left: step.verifications_left,
        };
        let part = if let Part::Number(number) = id.part {
            Some(step.parts[number - 1].texts.iter().cloned().collect())
        } else {
            None
        };
        Ok(Self { context, brief, history, rule, part, passages: OnceCell::new() })
    }

    pub fn preview(context: TextContext, brief: VerifierBrief, rule: EvidenceRule) -> Packet {
        let verifications_left = context.workflow.steps[context.text.role.step].verifications();
        let history = StepHistory { verifications_left, ..StepHistory::default() };
        Self { context, brief, history, rule, part: None, passages: OnceCell::new() }
            .packet(Some(Path::new(EXAMPLE_CHECKOUT)))
    }

    /// The commit that ends a verification whose parts are all done.
    pub fn merge(&self, run: &Run<'_>) -> Result<NewEntry> {
        let (verdict, workers) = merged(run)?;
        Ok(conclude(
            &self.context,
            &run.state,
            self.attempt().launch(&workers),
            &self.brief.blockers,
            verdict,
        ))
    }

    fn passages(&self) -> &StepPassages {
        self.passages
            .get_or_init(|| StepPassages::new(&self.context, &self.history.evidence, &self.history.waived))
    }

    fn is_own(&self, text: &TextId) -> bool {
        self.part.as_ref().is_none_or(|part| part.contains(text))
    }

    fn due(&self) -> impl Iterator<Item = usize> {
        self.passages().all.iter().filter(|it| it.is_due && self.is_own(&it.text)).map(|it| it.number)
    }

    /// The names of the texts that a blocker may address, and of those that this job does not judge.
    fn addressees(&self) -> [Vec<&str>; 2] {
        let is_judged = |text: &&Text| text.role.step == self.context.text.role.step && self.is_own(&text.id);
        <[Vec<&Text>; 2]>::from(self.context.workflow.published().partition(is_judged))
            .map(|texts| texts.iter().map(|it| it.id.as_str()).collect())
    }

    fn form(&self) -> Form<'_> {
        let ([addressees, others], feedback) = (self.addressees(), &self.context.feedback);
        let own_limits =
            feedback.own_limits.iter().map(|limit| &limit.id).filter(|id| !self.history.waivers.contains(id));
        Form::Verdict(VerdictContext {
            addressees,
            others,
            answered: feedback.answered.iter().map(|open| open.blocker.id.as_str()).collect(),
            earlier: self.history.raised.iter().map(|it| (it.id.as_str(), it.to.as_str())).collect(),
            own_limits: own_limits.map(LimitId::as_str).collect(),
        })
    }

    /// What `out/evidence.md` says; `None` if there is none, and none is required.
    fn read_evidence(
        &self,
        text: Option<&str>,
        source: &Source,
    ) -> Result<Option<BTreeMap<usize, StatedResult>>, Vec<Finding>> {
        let text = text.filter(|text| !text.trim().is_empty());
        if self.rule == EvidenceRule::NotAsked || (self.rule == EvidenceRule::Optional && text.is_none()) {
            return Ok(None);
        }
        let rules = EvidenceRules {
            passages: &self.passages().all,
            is_own: &|text| self.is_own(text),
            is_under_verification: &|path| {
                // Otherwise two documents, verified one after the other, could back each other.
                let has_evidence = matches!(source.file(&evidence_path(path)), SourceFile::Text(_));
                has_evidence || self.context.workflow.text(&TextId::File(path.to_owned())).is_some()
            },
            earlier_records: &self.passages().earlier_records,
            source,
        };
        let mut said = rules.accept(text.unwrap_or_default())?;
        self.passages().refute_unbacked(&self.context, &mut said);
        self.passages().refuse_lasting_base(&self.context, &said).map(|()| Some(said))
    }

    /// Stores an accepted verdict, with the results that follow from it.
    fn store(
        &self,
        run: &Run<'_>,
        worker: &str,
        passed: Passed,
        evidence: Option<(String, BTreeMap<usize, StatedResult>)>,
    ) -> Result<StoredVerdict> {
        let (Passed { report, verdict, .. }, repo) = (passed, run.repo);
        let (written, said) = evidence.unzip();
        let (mut objections, mut handed) = (verdict.blockers, HandedEvidence::default());
        handed.is_missing = self.rule == EvidenceRule::Optional && said.is_none();
        if said.is_some() || !self.history.evidence.is_empty() {
            let (passages, is_own) = (self.passages(), |text: &TextId| self.is_own(text));
            handed.is_missing &= self.due().next().is_some();
            let mut said = said.unwrap_or_else(|| {
                if handed.is_missing { passages.voided(&is_own) } else { BTreeMap::new() }
            });
            let of_passages = Vec::from_iter(passages.objections(&said));
            passages.dispute(
                &mut said,
                objections.iter().chain(&self.brief.blockers).filter(|it| is_own(&it.to)),
            );
            objections.splice(..0, of_passages);
            let results = write_lines(passages.results(said, worker, &run.spec.source.commit))?;
            handed.results = (!results.is_empty()).then(|| repo.store(results)).transpose()?;
            handed.written = written.map(|text| repo.store(text)).transpose()?;
        }
        let (limits, withdrawn) = (verdict.limits, verdict.withdrawn);
        Ok(StoredVerdict { wrote: repo.store(report)?, objections, limits, withdrawn, evidence: handed })
    }

    fn record(&self, run: &Run<'_>, launch: LaunchRecord, verdict: StoredVerdict) -> NewEntry {
        match launch.job.part {
            Part::Number(_) => Event::PartAccepted { launch, verdict }.into(),
            _ => conclude(&self.context, &run.state, launch, &self.brief.blockers, verdict),
        }
    }
}

impl Job for VerifierJob {
    fn attempt(&self) -> &Attempt {
        &self.context.attempt
    }

    fn packet(&self, checkout: Option<&Path>) -> Packet {
        let budget = match self.history.verifications_left.saturating_sub(1) {
            0 => "This is the last verification: a blocker stops the run.".to_owned(),
            more => format!("Up to {} may follow this one.", count(more as usize, "verification")),
        };
        let by_code = self.brief.blockers.iter().filter(|it| it.check.is_some() && self.is_own(&it.to));
        let mut brief = Brief {
            facts: vec![format!("A blocker may address {}.", quoted(&self.addressees()[0])), budget],
            change: self.brief.change.clone(),
            raised_by_code: by_code.map(|it| bullet(&format!("`{}`: {}", it.to, it.text))).collect(),
            inputs: self.brief.inputs.clone(),
            only_files: self.part.clone(),
            ..Brief::new(&self.context, TextKind::Verification, common(self.brief.form))
        };
        if self.rule != EvidenceRule::NotAsked {
            let due = Vec::from_iter(self.due());
            brief.evidence = common("evidence");
            brief
                .inputs
                .extend(self.passages().input_files(&self.context.inputs.texts, &|text| self.is_own(text)));
            brief.facts.extend(
                self.part
                    .as_ref()
                    .map(|_| "Other verifiers judge the other texts at the same time.".to_owned()),
            );
            brief.task = match due.len() {
                0 => "No passage is due. Write `out/report.md`.".to_owned(),
                many => format!(
                    "Write `out/report.md`, and account in `out/evidence.md` for {}: {}.",
                    count(many, "due passage"),
                    id_ranges(due)
                ),
            };
        }
        self.context.packet(&brief, checkout)
    }

    fn outputs(&self) -> Vec<(&'static str, Option<String>)> {
        let evidence = (self.rule != EvidenceRule::NotAsked)
            .then(|| (EVIDENCE, self.attempt().refused.evidence.clone()));
        self.context.outputs().into_iter().chain(evidence).collect()
    }

    fn source(&self) -> JobSource<'_> {
        self.brief.source.as_ref().map_or(JobSource::Pinned, JobSource::Other)
    }

    fn judge(&self, submission: Submission, source: &Source) -> Result<Acceptance<'_>, Refused> {
        let rules = self.context.rules(self.form(), self.brief.source.as_ref().unwrap_or(source));
        let (passed, evidence) = submission.judge(|candidate| {
            match (rules.accept(candidate), self.read_evidence(candidate.evidence.as_deref(), source)) {
                (Ok(passed), Ok(said)) => {
                    Ok((passed, said.map(|said| (candidate.evidence.clone().unwrap_or_default(), said))))
                }
                (verdict, evidence) => {
                    Err(verdict.err().into_iter().chain(evidence.err()).flatten().collect())
                }
            }
        })?;
        Ok(Box::new(|writer, launch| {
            let verdict = self.store(writer, &launch.worker, passed, evidence)?;
            Ok(self.record(writer, launch, verdict))
        }))
    }

    fn parts(&self) -> Vec<Vec<TextId>> {
        if self.rule == EvidenceRule::NotAsked || self.part.is_some() {
            return Vec::new();
        }
        let due = |passages: &[NumberedPassage]| passages.iter().filter(|it| it.is_due).count();
        let due =
            BTreeMap::from_iter(self.passages().by_text().map(|passages| (&passages[0].text, due(passages))));
        let texts = self
            .context
            .workflow
            .texts_of(self.context.text.role.step)
            .iter()
            .filter(|text| !text.role.verifies());
        divide(texts.map(|text| (text.id.clone(), due.get(&text.id).copied().unwrap_or(0))))
    }
}
