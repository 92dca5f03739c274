//! Lays a job out as text: `prompt.md`, and the files of `in/`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::Path;

use super::job::Job;
use super::outcome::answers_text;
use crate::report::acceptance::Limit;
use crate::report::record::declared_texts;
use crate::text::{bullet, commas, count, fenced, shorten};
use crate::workflow::{Kind, common, file_of};

pub const MAX_PROMPT_BYTES: usize = 24 << 10;
/// How much of a section stays in the prompt when the whole moves to `in/`.
const OPENING_BYTES: usize = 1000;

pub struct Packet {
    pub prompt: String,
    /// The length of the part that comes before the facts of this job.
    pub stable_bytes: usize,
    /// The files of `in/`, by name.
    pub inputs: BTreeMap<String, String>,
}

/// A part of the prompt, under the name that its file gets if it does not fit.
type Section = (&'static str, String);

fn titled(name: &'static str, title: &str, body: String) -> Section {
    (name, if body.is_empty() { body } else { format!("## {title}\n\n{body}") })
}

impl Job {
    /// `checkout` is where the source is, for a worker that reads it as files.
    pub fn packet(&self, checkout: Option<&Path>) -> Packet {
        let mut inputs = self.inputs();
        let is_correction = self.previous.is_some() && self.role.kind != Kind::Change;
        let form = match self.role.kind {
            Kind::Report => common("report"),
            Kind::Document => "",
            Kind::Change => common("change"),
            Kind::Reconciliation => common("reconciliation"),
            Kind::Verification => common("verdict"),
        };
        // What is the same from job to job comes first, where a provider can cache it.
        let mut sections = vec![
            ("rules", common("job").to_owned()),
            ("preamble", self.workflow.preamble().unwrap_or_default().to_owned()),
            titled("request", "The request", self.method.request.as_deref().map(fenced).unwrap_or_default()),
            ("instruction", self.workflow.instruction(&self.role).to_owned()),
            ("form", form.to_owned()),
            ("correction", if is_correction { common("correction") } else { "" }.to_owned()),
            titled("facts", "This job", self.facts(checkout, &inputs)),
            titled("change", "The change", self.coding.text.clone()),
            titled("limits", "Limits already raised", self.limits()),
            titled("answers", "Blockers of the last verification, and their answers", self.answers(None)),
            titled(
                "blockers",
                "Your blockers",
                self.blockers.iter().map(|it| bullet(&format!("{}: {}", it.label(), it.text))).collect(),
            ),
            titled("records", "Other reports' records that your blockers cite", self.cited_records()),
            titled("dependents", "Dependents, as found by code", self.leads()),
            titled("refusals", "Why your last attempt was refused", self.refusals()),
        ];
        sections.retain(|(_, text)| !text.is_empty());
        let prompt = fit(&mut sections, &mut inputs);
        let stable = sections.iter().take_while(|(name, _)| *name != "facts");
        Packet { stable_bytes: stable.map(|(_, text)| text.trim_end().len() + 2).sum(), prompt, inputs }
    }

    fn inputs(&self) -> BTreeMap<String, String> {
        let reports = self.reports.iter().map(|(role, text)| (file_of(role), text.clone()));
        let diffs = self.before.iter().map(|(role, before)| {
            let diff = crate::git::diff(&file_of(role), before.as_bytes(), self.reports[role].as_bytes());
            (
                format!("{role}.diff"),
                diff.unwrap_or_else(|error| format!("These cannot be compared: {error:#}\n")),
            )
        });
        let answering: BTreeSet<_> = self.answered.iter().map(|raised| raised.blocker.to.as_str()).collect();
        let answers =
            answering.into_iter().map(|role| (format!("{role}.answers.md"), self.answers(Some(role))));
        // On a second attempt `out/` holds the refused text, so the way back must be somewhere else.
        let previous = self.previous.clone().filter(|_| self.refused.is_some());
        reports
            .chain(self.briefing.clone())
            .chain(diffs)
            .chain(answers)
            .chain(self.coding.inputs.clone())
            .chain(previous.map(|text| (format!("{}.previous.md", self.role.name), text)))
            .collect()
    }

    fn answers(&self, role: Option<&str>) -> String {
        let theirs = self.answered.iter().filter(|raised| role.is_none_or(|role| raised.blocker.to == role));
        answers_text(theirs.filter_map(|raised| Some((&raised.blocker, raised.answer.as_ref()?))))
    }

    fn facts(&self, checkout: Option<&Path>, inputs: &BTreeMap<String, String>) -> String {
        let quoted = |names: &[&str]| commas(names.iter().map(|name| format!("`{name}`")));
        let commit = self.method.source.commit.short();
        let mut facts = vec![
            format!(
                "You are `{}`. This is the job `{}`, attempt {}.",
                self.role.title, self.id, self.attempt
            ),
            match checkout {
                Some(path) => format!(
                    "The source, at commit {commit}, is in `{}`. If you can run commands, `git correx submit --dry-run` in your folder makes the acceptance check and costs nothing.",
                    path.display()
                ),
                None => format!("Your tools read the source at commit {commit}."),
            },
        ];
        if !self.method.scope.is_empty() {
            facts.push(format!(
                "Only these paths are in scope: {}.",
                quoted(&Vec::from_iter(self.method.scope.iter().map(String::as_str)))
            ));
        }
        if !inputs.is_empty() {
            let listed = inputs.iter().map(|(name, text)| format!("`in/{name}` ({} bytes)", text.len()));
            facts.push(format!("Your inputs: {}.", commas(listed)));
        }
        match (self.role.kind, &self.role.prefix) {
            (Kind::Verification, _) => {
                facts.push(format!("A blocker may address {}.", quoted(&self.addressees())));
                facts.push(match self.verifications_left.saturating_sub(1) {
                    0 => "This is the last verification: a blocker stops the run.".to_owned(),
                    more => format!("Up to {} may follow this one.", count(more as usize, "verification")),
                });
            }
            (_, Some(prefix)) => facts.push(format!("The IDs that you declare start with `{prefix}-`.")),
            (Kind::Document, _) => facts
                .push(format!("Your report is the document `{}`, in its author's own form.", self.role.name)),
            (_, None) => facts.push("You declare no records.".to_owned()),
        }
        if !self.briefing.is_empty() {
            facts.push("These reports were written for an earlier commit. `in/source.diff` shows how the files that they name have changed since, and `in/source.changes` lists every changed path. A quotation that still matches may now stand under a false claim, and a new file may make an absence untrue.".to_owned());
        }
        if self.role.must_quote {
            facts.push("Your report must quote the source at least once.".to_owned());
        }
        facts.push(match (self.previous.is_some(), self.blockers.len()) {
            (_, 0) if self.role.kind == Kind::Change => "Edit the source.".to_owned(),
            (_, due) if self.role.kind == Kind::Change => {
                format!("Edit the source, and write {} into `out/answers.md`.", count(due, "answer"))
            }
            (false, _) => "Write `out/report.md`.".to_owned(),
            (true, 0) => "Bring `out/report.md` up to date with your inputs. You have no blockers to answer."
                .to_owned(),
            (true, due) => {
                format!("Edit `out/report.md`, and write {} into `out/answers.md`.", count(due, "answer"))
            }
        });
        facts.iter().map(|fact| bullet(fact)).collect()
    }

    fn limits(&self) -> String {
        let list = |limits: &[Limit]| -> String {
            limits.iter().map(|it| bullet(&format!("{}: {}", it.id, it.text))).collect()
        };
        let mut text = list(&self.earlier_limits);
        if self.role.kind == Kind::Report && self.earlier_limits.iter().any(|limit| !limit.records.is_empty())
        {
            text += "\nIf you cite a record that one of these cites, name that limit by its number at least once, and say what it leaves open.\n\n";
        }
        if self.role.kind != Kind::Verification && !self.own_limits.is_empty() {
            text += "These are published beside the reports, and ask for no edit:\n\n";
        }
        text + &list(&self.own_limits)
    }

    fn cited_records(&self) -> String {
        let register = self.register();
        let cited: BTreeSet<_> =
            self.blockers.iter().flat_map(|blocker| register.cited_in(&blocker.text)).collect();
        let declared = self.reports.iter().chain(&self.unread).flat_map(|(role, report)| {
            declared_texts(report).into_iter().filter(|(id, _)| cited.contains(id)).map(move |(_, text)| {
                let citable = if self.reports.contains_key(role) {
                    ""
                } else {
                    ", which you do not read, so do not cite its ID"
                };
                format!("From `{role}`{citable}:\n\n{}\n", fenced(&text))
            })
        });
        declared.collect()
    }

    fn refusals(&self) -> String {
        let Some((_, defects)) = &self.refused else { return String::new() };
        let listed: String = defects.iter().map(|defect| bullet(defect)).collect();
        format!("`out/` holds what you handed in. Mend these defects there.\n\n{listed}")
    }
}

/// Joins the sections, moving the largest to `in/` until the rest fit.
pub(super) fn fit<N: Display>(sections: &mut [(N, String)], inputs: &mut BTreeMap<String, String>) -> String {
    let size = |sections: &[(N, String)]| sections.iter().map(|(_, text)| text.len() + 2).sum::<usize>();
    for _ in 0..sections.len() {
        if size(sections) <= MAX_PROMPT_BYTES {
            break;
        }
        let Some((name, text)) = sections.iter_mut().max_by_key(|(_, text)| text.len()) else { break };
        let file = format!("prompt.{name}.md");
        let (title, body) = text.split_once('\n').unwrap_or(("", text));
        let stub = format!(
            "{}\n\nThis section is in `in/{file}` ({} bytes). Read all of it. It begins:\n\n{}",
            shorten(title, 100),
            text.len(),
            fenced(&shorten(body.trim_start(), OPENING_BYTES).replace("```", "")),
        );
        inputs.insert(file, std::mem::replace(text, stub));
    }
    sections.iter().map(|(_, text)| text.trim_end()).collect::<Vec<_>>().join("\n\n") + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_does_not_fit_moves_whole_and_is_named_with_its_size() {
        let (mut inputs, long) = (BTreeMap::new(), format!("## Long\n\n{}", "é".repeat(MAX_PROMPT_BYTES)));
        let prompt =
            fit(&mut [("short", "## Short\n\nkept".to_owned()), ("long", long.clone())], &mut inputs);
        assert!(prompt.starts_with("## Short\n\nkept\n\n## Long\n") && prompt.len() <= MAX_PROMPT_BYTES);
        assert!(prompt.contains(&format!("`in/prompt.long.md` ({} bytes)", long.len())));
        assert_eq!(inputs, [("prompt.long.md".to_owned(), long)].into());
    }
}
