//! The passages of one verification: which are due, how the verifier is shown them, and what is
//! recorded of its answer.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::json;

use crate::artifact::writing::TextContext;
use crate::code::quotation;
use crate::code::source_files::BASE;
use crate::evidence::{
    EVIDENCE, NumberedPassage, Results, StatedResult, numbered, passages_named, rests_on_source, with_ids,
};
use crate::format::{Blocker, CodeCheck, Evidence, FiledResult, Judgement, Objection, PassageResult, TextId};
use crate::page::Page;
use crate::page::finding::Finding;
use crate::page::record::Register;
use crate::run::engine::Raiser;
use crate::util::id::Id;

pub struct StepPassages {
    /// In the order of their numbers.
    pub all: Vec<NumberedPassage>,
    /// The records of earlier steps that the source backs, as pieces, by their IDs.
    pub earlier_records: HashMap<String, Evidence>,
    register: Register,
}

impl StepPassages {
    /// `waived` are the blockers that the user has waived, whose passages are not asked about again.
    pub fn new(context: &TextContext, evidence: &Results, waived: &[Blocker]) -> Self {
        let (texts, register) = (evidence.of_texts(&context.inputs.texts), context.register());
        let is_judged =
            |id: &TextId| context.workflow.text(id).is_some_and(|it| it.role.step == context.text.role.step);
        let earlier = texts.iter().filter(|text| !is_judged(&text.id)).flat_map(|text| &text.passages);
        let backed = earlier.filter(|it| {
            it.result
                .as_ref()
                .is_some_and(|it| it.judgement == Judgement::Holds && rests_on_source(&it.evidence))
        });
        let records = backed.filter_map(|it| Some((it.passage.record.clone()?, it.passage.key.clone())));
        let earlier_records =
            records.map(|(record, passage)| (record.clone(), Evidence::Record { record, passage })).collect();

        let mut all = numbered(texts, &context.inputs.before, &register, is_judged);
        // The user's findings leave no mark in the evidence, so what they name is made due here.
        for blocker in context
            .feedback
            .answered
            .iter()
            .filter(|open| open.raiser == Raiser::User)
            .map(|open| &open.blocker)
        {
            passages_named(&all, &register, &blocker.to, &blocker.text)
                .into_iter()
                .for_each(|at| all[at].is_due = true);
        }
        let waived =
            HashSet::<_>::from_iter(waived.iter().filter_map(|it| Some((&it.to, it.passage.as_ref()?))));
        all.iter_mut()
            .filter(|it| waived.contains(&(&it.text, &it.passage.key)))
            .for_each(|it| it.is_due = false);
        Self { all, earlier_records, register }
    }

    pub fn by_text(&self) -> impl Iterator<Item = &[NumberedPassage]> {
        self.all.chunk_by(|a, b| a.text == b.text)
    }

    /// `passages.json`, and a copy with IDs of each text that has a due passage.
    pub fn input_files(
        &self,
        texts: &BTreeMap<TextId, String>,
        is_own: &dyn Fn(&TextId) -> bool,
    ) -> BTreeMap<String, String> {
        let (mut files, mut listed) = (BTreeMap::new(), Vec::new());
        for passages in self.by_text().filter(|it| is_own(&it[0].text) && it.iter().any(|it| it.is_due)) {
            let (id, text) = (&passages[0].text, &texts[&passages[0].text]);
            let file = id.file().map_or_else(|| id.path(), str::to_owned);
            files.insert(format!("numbered/{file}"), with_ids(text, passages));
            for NumberedPassage { number, passage, result, .. } in passages.iter().filter(|it| it.is_due) {
                let mut entry = json!({ "id": format!("P{number}"), "file": file, "lines": passage.lines, "text": text[passage.span.clone()] });
                if let Some(result) = result.as_ref().filter(|it| it.judgement == Judgement::Changed) {
                    entry["rested_on"] = result.evidence.iter().map(Evidence::to_string).collect();
                }
                listed.push(format!("\n{entry}"));
            }
        }
        files.insert("passages.json".to_owned(), format!("[{}\n]\n", listed.join(",")));
        files
    }

    /// Calls a record false if its role must have it backed, and it is not, or it quotes nothing.
    pub fn refute_unbacked(&self, context: &TextContext, said: &mut BTreeMap<usize, StatedResult>) {
        for (number, said) in said.iter_mut().filter(|(_, said)| said.judgement != Judgement::False) {
            let NumberedPassage { text, passage, .. } = &self.all[number - 1];
            let is_bound = passage.record.is_some()
                && context.workflow.text(text).is_some_and(|it| it.role.must_be_backed);
            let quotes = || {
                !quotation::scan(&Page::parse(&context.inputs.texts[text][passage.span.clone()])).0.is_empty()
            };
            if is_bound && (said.judgement != Judgement::Holds || !quotes()) {
                let reason = format!(
                    "it needs a quotation and the verifier's backing, or must be withdrawn. {}",
                    said.reason
                );
                *said = StatedResult {
                    judgement: Judgement::False,
                    reason: reason.trim_end().to_owned(),
                    evidence: Vec::new(),
                };
            }
        }
    }

    /// A document's evidence outlives the branch, and `check` could then not find what stood at its base.
    pub fn refuse_lasting_base(
        &self,
        context: &TextContext,
        said: &BTreeMap<usize, StatedResult>,
    ) -> Result<(), Vec<Finding>> {
        let is_lasting = |number: usize| {
            self.all[number - 1]
                .text
                .file()
                .is_some_and(|path| !context.run.drafts.iter().any(|it| it == path))
        };
        let cites_base = |said: &StatedResult| {
            said.judgement == Judgement::Holds
                && said.evidence.iter().any(|it| it.path().is_some_and(|path| path.starts_with(BASE)))
        };
        let fault = said.iter().find(|(number, said)| {
            context.run.short_base.is_some() && is_lasting(**number) && cites_base(said)
        });
        fault.map_or(Ok(()), |(number, _)| {
            let message = format!(
                "P{number} is in a document of the repository, so its evidence cannot be from `{BASE}`"
            );
            Err(vec![Finding::new("false-evidence", message).in_file(EVIDENCE)])
        })
    }

    /// A blocker for each passage that the evidence calls false.
    pub fn objections(&self, said: &BTreeMap<usize, StatedResult>) -> impl Iterator<Item = Objection> {
        said.iter().filter(|(_, said)| said.judgement == Judgement::False).map(|(number, said)| {
            let NumberedPassage { text, passage, .. } = &self.all[number - 1];
            let name = passage.record.clone().unwrap_or_else(|| format!("\"{}\"", passage.first_words()));
            let words = format!("line {}, {name}: {}", passage.lines.first, said.reason);
            Objection { passage: Some(passage.key.clone()), ..Objection::new(text.as_str(), words) }
        })
    }

    /// Marks as false what a blocker names in its words, whatever the evidence says. A passage that is
    /// objected to must not count as backed, and is due again in the next verification.
    pub fn dispute<'o>(
        &self,
        said: &mut BTreeMap<usize, StatedResult>,
        objections: impl Iterator<Item = &'o Objection>,
    ) {
        for Objection { to, text, .. } in objections.filter(|it| it.check != Some(CodeCheck::Reference)) {
            for named in
                passages_named(&self.all, &self.register, to, text).into_iter().map(|at| &self.all[at])
            {
                let result = said.get(&named.number).map(|it| it.judgement);
                if result.map_or(named.result.is_some(), |result| result != Judgement::False) {
                    said.insert(
                        named.number,
                        StatedResult {
                            judgement: Judgement::False,
                            reason: text.clone(),
                            evidence: Vec::new(),
                        },
                    );
                }
            }
        }
    }

    /// What is said of the due passages when no evidence is handed in: any result that they had is void.
    pub fn voided(&self, is_own: &dyn Fn(&TextId) -> bool) -> BTreeMap<usize, StatedResult> {
        let void = self.all.iter().filter(|it| it.is_due && it.result.is_some() && is_own(&it.text));
        void.map(|it| {
            (
                it.number,
                StatedResult { judgement: Judgement::Unchecked, reason: String::new(), evidence: Vec::new() },
            )
        })
        .collect()
    }

    pub fn results(
        &self,
        said: BTreeMap<usize, StatedResult>,
        worker: &str,
        commit: &Id,
    ) -> impl Iterator<Item = FiledResult> {
        said.into_iter().map(move |(number, StatedResult { judgement, reason, evidence })| {
            let NumberedPassage { text, passage, .. } = &self.all[number - 1];
            let (starts, by, at) = (passage.first_words(), worker.to_owned(), commit.clone());
            FiledResult {
                file: text.clone(),
                result: PassageResult {
                    passage: passage.key.clone(),
                    starts,
                    judgement,
                    by,
                    at,
                    reason,
                    evidence,
                },
            }
        })
    }
}
