//! What a worker is asked about a section: as a conversation for a model, or as files.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::current::EditedTranscripts;
use crate::artifact::job::Attempt;
use crate::artifact::packet::{Packet, fit};
use crate::artifact::transcript::rules::proposal;
use crate::format::{Checked, Fault, JobId, Part, Section, SectionTask, Task};
use crate::run::store::Run;
use crate::run::workflow::{Stage, Workflow, common};
use crate::util::text::{bullet, fenced};
use crate::worker::{Exchange, Message, REPLY};

/// How many segments are shown on each side of a section.
const NEIGHBOURS: i64 = 2;
/// How much of the glossary is shown with a section.
const GLOSSARY_BYTES: usize = 6 << 10;

pub struct Question {
    pub attempt: Attempt,
    pub task: Task,
    pub stage: Stage,
    pub section: Section,
    pub edited: Rc<EditedTranscripts>,
    /// The proposals that it is about, with their numbers.
    pub subjects: Vec<(usize, Checked)>,
    /// For a repair: each reply about its proposal so far, and the faults that were found in it.
    earlier: Vec<(String, Vec<Fault>)>,
    workflow: Rc<Workflow>,
    request: Option<String>,
    exact: bool,
}

/// What a stage's proposers and repairers are told, whatever the section.
pub fn instructions(workflow: &Workflow, stage: &Stage) -> [String; 2] {
    let [propose, repair] =
        stage.instruction_files().map(|file| workflow.files.get(&file).cloned().unwrap_or_default());
    [format!("{}\n{propose}\n", common("proposals")), format!("{}\n{repair}\n", common("repair"))]
}

/// One value a line, which costs far fewer tokens than indented JSON.
fn lines(values: impl IntoIterator<Item = Value>) -> String {
    values.into_iter().map(|value| format!("{value}\n")).collect()
}

impl Question {
    pub fn new(run: &Run<'_>, id: &JobId, edited: Rc<EditedTranscripts>) -> Result<Self> {
        let Part::Section(SectionTask { section, task }) = id.part else { bail!("{id} is about no section") };
        let step = run.state.current;
        let stage = run.workflow.steps[step].stage().context("no stage is open")?;
        let state = run.state.steps[step].stage().context("no stage is open")?;
        let work = &state.sections[section - 1];
        let mut subjects = Vec::new();
        let mut earlier = Vec::new();
        match task {
            Task::Proposals => {}
            Task::Meaning { .. } => {
                subjects.extend(work.batch().map(|(number, checked)| (number, checked.clone())))
            }
            Task::Repair { proposal, .. } => {
                let state = &work.proposals[proposal - 1];
                let replies =
                    work.first_reply.iter().chain(state.earlier_repairs.iter().map(|(_, reply)| reply));
                let faults =
                    state.earlier_repairs.iter().map(|(faults, _)| faults).chain([&state.current.faults]);
                for (reply, faults) in replies.zip(faults) {
                    earlier.push((run.repo.text(reply)?, faults.clone()));
                }
                subjects.push((proposal, state.current.clone()));
            }
        }
        let section = run.spec.sections[section - 1].clone();
        let exact = run.spec.transcripts.get(section.transcript).is_some_and(|file| file.exact);
        Ok(Self {
            attempt: Attempt::next(run, id)?,
            task,
            stage: stage.clone(),
            section,
            edited,
            subjects,
            earlier,
            workflow: Rc::clone(&run.workflow),
            request: run.spec.request.clone(),
            exact,
        })
    }

    /// The section, and the segments on each side of it.
    fn segments(&self) -> [(&'static str, Vec<Value>); 3] {
        let transcript = &self.edited.transcripts[self.section.transcript];
        let ids = self.section.segments.clone();
        let show = |id| {
            let segment = transcript.segment(id)?;
            let mut shown = json!({ "id": id });
            if let Some(speaker) = &segment.speaker {
                shown["speaker"] = json!(speaker);
            }
            shown["text"] = json!(segment.text);
            Some(shown)
        };
        let before = ids.start - NEIGHBOURS..ids.start;
        let after = ids.end..ids.end + NEIGHBOURS;
        let parts = [("before", before), ("segments", ids), ("after", after)];
        parts.map(|(name, ids)| (name, ids.filter_map(show).collect()))
    }

    fn section_text(&self) -> String {
        let listed = self.segments().into_iter().filter(|(_, segments)| !segments.is_empty());
        let section: String =
            listed.map(|(name, segments)| format!("## {name}\n\n{}\n", lines(segments))).collect();
        let terms =
            lines(self.edited.glossary.nearest(&section, GLOSSARY_BYTES).into_iter().map(|term| json!(term)));
        let request = self.request.as_ref().map(|text| format!("## From the user\n\n{}\n", fenced(text)));
        let glossary = if terms.is_empty() { terms } else { format!("## glossary\n\n{terms}\n") };
        request.unwrap_or_default() + &glossary + &section
    }

    fn edits(&self) -> impl Iterator<Item = Value> {
        self.subjects.iter().map(|(number, Checked { proposal, faults, .. })| {
            let mut edit = json!({ "proposal_ref": number });
            if let (Value::Object(edit), Value::Object(fields)) = (&mut edit, json!(proposal)) {
                edit.extend(fields);
            }
            if !faults.is_empty() {
                edit["findings"] = json!(faults);
            }
            edit
        })
    }

    /// It is built from committed replies alone. A repair's conversation therefore starts exactly as
    /// the one before it did, and a provider can take that part from its cache.
    pub fn exchange(&self) -> Exchange {
        let [propose, mut repair] = instructions(&self.workflow, &self.stage);
        let (schema, stable, text) = match self.task {
            Task::Proposals => (proposal::proposals_schema(), propose, self.section_text()),
            Task::Repair { .. } => (proposal::repair_schema(), propose, self.section_text()),
            Task::Meaning { .. } => {
                let own = self.stage.meaning.as_ref().map_or("", |role| self.workflow.instruction(role));
                let theirs = self.workflow.instruction(&self.stage.role);
                let stable = format!("{own}\nThe proposer was told:\n\n{}\n", fenced(theirs));
                let text = format!("{}## edits\n\n{}", self.section_text(), lines(self.edits()));
                (proposal::verdicts_schema(), stable, text)
            }
        };
        let mut messages = vec![Message::User { stable, text }];
        for ((reply, findings), (number, _)) in self.earlier.iter().zip(self.subjects.iter().cycle()) {
            let findings: String =
                findings.iter().map(|fault| bullet(&format!("{}: {}", fault.code, fault.message))).collect();
            let which = if repair.is_empty() {
                "Your revision".to_owned()
            } else {
                format!("Proposal {number} of your list, counting from 1,")
            };
            let text = format!("{which} was rejected. Its `proposal_ref` is {number}.\n\n{findings}");
            messages.push(Message::Model(reply.clone()));
            messages.push(Message::User { stable: std::mem::take(&mut repair), text });
        }
        if let Attempt { number: 2.., refused, defects, .. } = &self.attempt {
            let reply = refused.report.clone().unwrap_or_default();
            let text = format!("That cannot be used: {}. Reply again, with JSON alone.", defects.join("; "));
            messages.extend([Message::Model(reply), Message::User { stable: String::new(), text }]);
        }
        Exchange { schema, messages }
    }

    /// The same job as files, for a person or a program.
    pub fn packet(&self) -> Packet {
        let Exchange { schema, messages } = self.exchange();
        let section: Value = self.segments().into_iter().collect();
        let mut inputs = BTreeMap::from([
            ("section.json".to_owned(), format!("{section:#}\n")),
            ("glossary.json".to_owned(), self.edited.glossary_json.clone()),
            ("schema.json".to_owned(), format!("{schema:#}\n")),
        ]);
        if !self.subjects.is_empty() {
            let proposals = json!({ "proposals": self.edits().collect::<Value>() });
            inputs.insert("proposals.json".to_owned(), format!("{proposals:#}\n"));
        }
        let text = |message| match message {
            Message::User { stable, text } => stable + &text,
            Message::Model(reply) => format!("## You replied\n\n{}", fenced(&reply)),
        };
        let turns = messages.into_iter().zip(1..);
        let mut sections: Vec<_> =
            turns.map(|(message, turn)| (format!("turn-{turn}"), text(message))).collect();
        let job = format!(
            "## This job\n\nThis is the job `{}`. Write your reply into `out/{REPLY}`; `in/schema.json` has its form.",
            self.attempt.job
        );
        sections.push(("job".to_owned(), job));
        let kind = match self.task {
            Task::Proposals => "proposals",
            Task::Repair { .. } => "repair",
            Task::Meaning { .. } => "meaning",
        };
        let fields = json!({ "kind": kind, "blockers": [], "exact": self.exact });
        Packet { prompt: fit(&mut sections, &mut inputs), stable_bytes: 0, inputs, fields }
    }
}
