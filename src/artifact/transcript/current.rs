//! A run's transcripts in memory: the originals, with the edits of the stages that have ended.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};

use crate::artifact::transcript::rules::application::{apply, carry, decide};
use crate::artifact::transcript::rules::file::Transcript;
use crate::artifact::transcript::rules::glossary::Glossary;
use crate::artifact::transcript::rules::validation::Validator;
use crate::format::{Event, Fault, Section, Skip, TextId, Versions};
use crate::git::hash_blob;
use crate::run::engine::{ProposalState, ProposalStatus};
use crate::run::store::{NewEntry, Run};
use crate::run::workflow::Policy;

pub const GLOSSARY_PATH: &str = ".correx/glossary.json";

/// One proposal of a run. Its number depends on its place alone, not on when its section finished.
pub struct Proposed<'a> {
    pub number: usize,
    /// An index into the run's transcripts.
    pub transcript: usize,
    /// Its section, and its place in that, each from 1.
    pub section: usize,
    pub proposal: usize,
    pub state: &'a ProposalState,
    pub application: Application<'a>,
}

#[derive(PartialEq)]
pub enum Application<'a> {
    /// It is not approved, or its stage has not ended.
    NotTried,
    Applied,
    Skipped(&'a Fault),
}

/// The proposals of a step, in order.
pub fn proposals<'a>(run: &'a Run<'_>, step: usize) -> impl Iterator<Item = Proposed<'a>> {
    let stages = |range: Range<usize>| run.state.steps[range].iter().filter_map(|step| step.stage());
    let earlier: usize =
        stages(0..step).flat_map(|stage| &stage.sections).map(|section| section.proposals.len()).sum();
    let sections = stages(step..step + 1).flat_map(|stage| {
        stage.sections.iter().zip(&run.spec.sections).zip(1..).map(move |section| (&stage.end, section))
    });
    let placed = sections.flat_map(|(end, ((work, place), section))| {
        let numbered = work.proposals.iter().zip(1..);
        numbered.map(move |(state, proposal)| (end, place.transcript, section, proposal, state))
    });
    placed.zip(earlier + 1..).map(|((end, transcript, section, proposal, state), number)| {
        let application = match end.as_ref().filter(|_| state.status == ProposalStatus::Approved) {
            Some(end) => {
                end.skips.get(&(section, proposal)).map_or(Application::Applied, Application::Skipped)
            }
            None => Application::NotTried,
        };
        Proposed { number, transcript, section, proposal, state, application }
    })
}

pub fn applied<'a>(run: &'a Run<'_>, step: usize) -> impl Iterator<Item = Proposed<'a>> {
    proposals(run, step).filter(|edit| edit.application == Application::Applied)
}

pub fn by_transcript<'a>(
    proposals: impl Iterator<Item = Proposed<'a>>,
) -> BTreeMap<usize, Vec<Proposed<'a>>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for proposed in proposals {
        groups.entry(proposed.transcript).or_default().push(proposed);
    }
    groups
}

pub struct EditedTranscripts {
    pub transcripts: Vec<Transcript>,
    pub glossary: Glossary,
    pub glossary_json: String,
    /// How many stages' edits they have.
    stages_applied: usize,
}

impl EditedTranscripts {
    pub fn original(run: &Run<'_>) -> Result<Self> {
        let originals = run.originals().context("it has no transcript")?;
        let glossary_json = run.opening_file(GLOSSARY_PATH)?.context("it has no glossary")?;
        let mut transcripts = Vec::new();
        for file in &run.spec.transcripts {
            let blob = originals.get(&TextId::File(file.name.clone())).context("an original is missing")?;
            let bytes = run.repo.bytes(blob)?;
            let encoding = file.encoding.parse()?;
            transcripts.push(Transcript::parse_as(file.reading, &file.name, &bytes, Some(encoding))?);
        }
        let fits = |Section { transcript, segments }: &Section| {
            let Some(transcript) = transcripts.get(*transcript) else { return false };
            let ends = [segments.start, segments.end.saturating_sub(1)];
            ends.is_sorted() && ends.iter().all(|id| transcript.segment(*id).is_some())
        };
        ensure!(run.spec.sections.iter().all(fits), "its sections are not those of its transcripts");
        Ok(Self { transcripts, glossary: Glossary::parse(&glossary_json)?, glossary_json, stages_applied: 0 })
    }

    /// Takes in the next stage's edits.
    pub fn advance(&mut self, run: &Run<'_>) {
        for (index, edits) in by_transcript(applied(run, self.stages_applied)) {
            let checked: Vec<_> = edits.iter().map(|edit| &edit.state.current).collect();
            apply(&mut self.transcripts[index], &checked);
        }
        self.stages_applied += 1;
    }

    pub fn validator(&self, transcript: usize, policy: Policy) -> Validator<'_> {
        Validator { transcript: &self.transcripts[transcript], glossary: &self.glossary, policy }
    }

    /// The commit that ends the current stage, with all the edits that it approved.
    pub fn close_stage(&self, run: &Run<'_>, lacked_model: bool) -> Result<NewEntry> {
        let step = run.state.current;
        let mut skips = Vec::new();
        let mut transcripts = Versions::new();
        let mut applied = 0;
        let stage = run.workflow.steps[step].stage().context("no stage is open")?;
        let approved = proposals(run, step).filter(|edit| edit.state.status == ProposalStatus::Approved);
        for (index, approved) in by_transcript(approved) {
            let checked: Vec<_> = approved.iter().map(|edit| &edit.state.current).collect();
            let faults = decide(&self.validator(index, stage.policy), &checked);
            let mut decided = Vec::new();
            for (&Proposed { section, proposal, state, .. }, why) in approved.iter().zip(faults) {
                match why {
                    Some(why) => skips.push(Skip { section, proposal, why }),
                    None => decided.push(&state.current),
                }
            }
            let mut transcript = self.transcripts[index].clone();
            applied += decided.len() - apply(&mut transcript, &decided).len();
            let id = TextId::File(run.spec.transcripts[index].name.clone());
            transcripts.insert(id, run.repo.store(transcript.bytes())?);
        }
        let edits = transcripts.iter().map(|(id, blob)| (id.path(), Some(blob.clone()))).collect();
        let stage = stage.role.clone();
        let event = Event::StageApplied { stage, applied, skips, transcripts, lacked_model };
        Ok(NewEntry { event, edits })
    }
}

/// The transcripts with all edits `except` some, and the numbers of the edits that rested on those
/// and had to go too.
pub fn without(run: &Run<'_>, except: &BTreeSet<usize>) -> Result<(Vec<Transcript>, Vec<usize>)> {
    let mut whole = EditedTranscripts::original(run)?;
    let mut reduced = whole.transcripts.clone();
    let mut lost = Vec::new();
    for step in 0..run.state.steps.len() {
        let kept = applied(run, step).filter(|edit| !except.contains(&edit.number));
        for (index, edits) in by_transcript(kept) {
            let mut carried = Vec::new();
            for edit in edits {
                match carry(&edit.state.current, &whole.transcripts[index], &reduced[index]) {
                    Some(checked) => carried.push(checked),
                    None => lost.push(edit.number),
                }
            }
            apply(&mut reduced[index], &carried.iter().collect::<Vec<_>>());
        }
        whole.advance(run);
    }
    Ok((reduced, lost))
}

/// The transcripts as the current stage finds them. All of a stage's jobs share one parse.
#[derive(Default)]
pub struct CurrentTranscripts(RefCell<Option<Rc<EditedTranscripts>>>);

impl CurrentTranscripts {
    pub fn get(&self, run: &Run<'_>) -> Result<Rc<EditedTranscripts>> {
        if let Some(kept) = self.0.borrow().as_ref().filter(|kept| kept.stages_applied == run.state.current) {
            return Ok(Rc::clone(kept));
        }
        let mut edited =
            self.0.take().and_then(Rc::into_inner).map_or_else(|| EditedTranscripts::original(run), Ok)?;
        while edited.stages_applied < run.state.current {
            edited.advance(run);
        }
        for (file, transcript) in run.spec.transcripts.iter().zip(&edited.transcripts) {
            let committed =
                run.state.versions.get(&TextId::File(file.name.clone())).map(|version| &version.blob);
            let is_same = committed == Some(&hash_blob(&transcript.bytes(), &run.tip)?);
            ensure!(is_same, "{} is not what the run's edits make of its original", file.name);
        }
        Ok(Rc::clone(self.0.borrow_mut().insert(Rc::new(edited))))
    }
}
