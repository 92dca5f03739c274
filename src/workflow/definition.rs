//! Reads and checks `workflow.yaml`.

use std::fmt;

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};

use super::{DEFINITION, Kind, Role, Stage, Workflow, file_of, stages};
use crate::text::{clean, commas, is_plain_name};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Definition {
    #[serde(default)]
    description: String,
    preamble: Option<String>,
    #[serde(default)]
    needs_request: bool,
    steps: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    #[serde(default, deserialize_with = "in_order")]
    reports: Vec<(String, Report)>,
    documents: Option<String>,
    implementer: Option<String>,
    reconciler: Option<String>,
    verifier: String,
    verifications: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Report {
    prefix: Option<String>,
    reads: Vec<String>,
    follow: bool,
    must_quote: bool,
}

const DEFAULT_VERIFICATIONS: u32 = 3;

/// Keeps the order of a mapping, and its repeated keys, which a map would swallow.
fn in_order<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<(String, Report)>, D::Error> {
    struct Entries;
    impl<'de> Visitor<'de> for Entries {
        type Value = Vec<(String, Report)>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a mapping from roles to their settings")
        }

        fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Self::Value, M::Error> {
            let mut entries = Vec::new();
            while let Some((name, report)) = map.next_entry::<String, Option<Report>>()? {
                entries.push((name, report.unwrap_or_default()));
            }
            Ok(entries)
        }
    }
    deserializer.deserialize_map(Entries)
}

impl Workflow {
    /// Loads a workflow through `read`, which is given names of files in the folder `origin`.
    pub fn load(origin: &str, read: impl Fn(&str) -> Result<String>) -> Result<Self> {
        let origin = origin.trim_end_matches('/');
        let read = |file: &str| {
            read(file).map(|text| clean(&text)).with_context(|| format!("cannot read {origin}/{file}"))
        };
        let yaml = read(DEFINITION)?;
        let place = || format!("{origin}/{DEFINITION}");
        let loops = || serde_yaml::from_str::<Definition>(&yaml)?.check();
        let mut workflow =
            if stages::are_defined_in(&yaml) { stages::read(&yaml) } else { loops() }.with_context(place)?;
        workflow.files.insert(DEFINITION.to_owned(), yaml);
        let of_roles =
            workflow.roles.iter().map(|role| &role.name).chain(&workflow.meaning).map(|name| file_of(name));
        let of_stages = workflow.stages.iter().flat_map(Stage::instruction_files);
        for file in Vec::from_iter(of_roles.chain(of_stages).chain(workflow.preamble.clone())) {
            let text = read(&file).context("an instruction is missing")?;
            anyhow::ensure!(!text.trim().is_empty(), "the instruction {origin}/{file} is empty");
            workflow.files.insert(file, text);
        }
        Ok(workflow)
    }
}

impl Definition {
    fn check(self) -> Result<Workflow> {
        anyhow::ensure!(!self.steps.is_empty(), "steps: a workflow needs at least one");
        if let Some(file) = self.preamble.as_ref().filter(|file| !is_plain_name(file)) {
            return Err(anyhow!("preamble: `{file}` is not the name of a file in this folder"));
        }
        let is_mixed = |step: &Step| {
            self.steps.len() > 1
                || !step.reports.is_empty()
                || step.reconciler.is_some()
                || step.implementer.is_some()
        };
        if let Some(index) = self.steps.iter().position(|step| step.documents.is_some() && is_mixed(step)) {
            return Err(anyhow!(
                "steps[{index}].documents: such a workflow has one step, with no reports or reconciler"
            ));
        }
        if let Some(index) = self.steps.iter().rev().skip(1).position(|step| step.implementer.is_some()) {
            return Err(anyhow!(
                "steps[{}].implementer: only the last step can change the source",
                self.steps.len() - 2 - index
            ));
        }
        let verifications =
            self.steps.iter().map(|step| step.verifications.unwrap_or(DEFAULT_VERIFICATIONS)).collect();
        let mut roles = Vec::new();
        for (index, step) in self.steps.into_iter().enumerate() {
            step.add_roles(index, &mut roles).map_err(|fault| anyhow!("steps[{index}].{fault}"))?;
        }
        let Self { description, preamble, needs_request, .. } = self;
        Ok(Workflow { description, roles, verifications, needs_request, preamble, ..Workflow::default() })
    }
}

impl Step {
    fn add_roles(self, step: usize, roles: &mut Vec<Role>) -> Result<(), String> {
        if self.verifications == Some(0) {
            return Err("verifications: nothing can be accepted without one".to_owned());
        }
        if let Some(name) = self.documents {
            let author = Role::new(name, Kind::Document, step);
            add(roles, "documents", author)?;
        } else if self.reports.is_empty() && self.implementer.is_none() {
            return Err("reports: a step needs at least one".to_owned());
        }
        let written = |roles: &[Role]| -> Vec<String> {
            roles
                .iter()
                .filter(|role| role.kind != Kind::Verification)
                .map(|role| role.name.clone())
                .collect()
        };
        let earlier = written(roles);
        for (name, report) in in_reading_order(self.reports, &earlier)? {
            let own_step = report.reads.into_iter().filter(|read| !earlier.contains(read));
            let reads = earlier.iter().cloned().chain(own_step).collect();
            let Report { prefix, follow, must_quote, .. } = report;
            let place = format!("reports.{name}");
            add(
                roles,
                &place,
                Role { prefix, reads, follow, must_quote, ..Role::new(name, Kind::Report, step) },
            )?;
        }
        let readers_of_all = [
            ("implementer", Kind::Change, self.implementer),
            ("reconciler", Kind::Reconciliation, self.reconciler),
            ("verifier", Kind::Verification, Some(self.verifier)),
        ];
        for (place, kind, name) in readers_of_all {
            let Some(name) = name else { continue };
            let reads = written(roles);
            add(roles, place, Role { reads, follow: kind == Kind::Change, ..Role::new(name, kind, step) })?;
        }
        Ok(())
    }
}

pub(super) fn is_role_name(name: &str) -> bool {
    // `readme` would collide with a publication's overview where file names ignore case.
    is_plain_name(name) && !name.contains('.') && name == name.to_lowercase() && name != "readme"
}

fn add(roles: &mut Vec<Role>, place: &str, role: Role) -> Result<(), String> {
    let name = &role.name;
    if !is_role_name(name) {
        return Err(format!(
            "{place}: `{name}` cannot name a role; use lower-case letters, digits, `-` and `_`"
        ));
    }
    if roles.iter().any(|other| other.name == *name) {
        return Err(format!("{place}: the role `{name}` is defined twice"));
    }
    if let Some(prefix) = &role.prefix {
        let capitals = prefix.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit());
        if !capitals || !prefix.starts_with(|c: char| c.is_ascii_uppercase()) {
            return Err(format!("{place}.prefix: `{prefix}` is not a word in capitals, such as RT"));
        }
        if let Some(other) = roles.iter().find(|other| other.prefix == role.prefix) {
            return Err(format!("{place}.prefix: `{prefix}` already belongs to `{}`", other.name));
        }
    }
    roles.push(role);
    Ok(())
}

/// Sorts a step's reports so that each follows what it reads, and otherwise keeps their order.
fn in_reading_order(
    mut pending: Vec<(String, Report)>,
    earlier: &[String],
) -> Result<Vec<(String, Report)>, String> {
    let among = |reports: &[(String, Report)], read: &String| reports.iter().any(|(name, _)| name == read);
    for (name, report) in &pending {
        if let Some(read) = report.reads.iter().find(|read| !earlier.contains(read) && !among(&pending, read))
        {
            return Err(format!(
                "reports.{name}.reads: `{read}` is no report of this step or an earlier one"
            ));
        }
    }
    let mut sorted = Vec::new();
    while !pending.is_empty() {
        let Some(ready) =
            pending.iter().position(|(_, report)| !report.reads.iter().any(|read| among(&pending, read)))
        else {
            return Err(format!(
                "reports: `reads` has a cycle among {}",
                commas(pending.iter().map(|(name, _)| name))
            ));
        };
        sorted.push(pending.remove(ready));
    }
    Ok(sorted)
}

#[cfg(test)]
impl Workflow {
    /// A workflow from its definition alone.
    pub fn sketch(yaml: &str) -> Result<Self> {
        Self::load("w", |file| Ok(if file == DEFINITION { yaml } else { "Write." }.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roles_follow_what_they_read_and_later_steps_read_everything() {
        let yaml = "\u{feff}steps:\r\n- {reports: {b: {reads: [a]}, a: }, reconciler: r, verifier: v}\r\n- {reports: {c: {}}, verifier: w}";
        let workflow = Workflow::sketch(yaml).unwrap();
        let roles: Vec<_> =
            workflow.roles.iter().map(|role| format!("{}<{}", role.name, role.reads.concat())).collect();
        assert_eq!(roles, ["a<", "b<a", "r<ab", "v<abr", "c<abr", "w<abrc"]);
    }

    #[test]
    fn each_fault_names_its_place() {
        for (step, expected) in [
            ("reports: {a: {command: x}}", "steps[0].reports.a: unknown field `command`"),
            (
                "reports: {a: {reads: [b]}, b: {reads: [a]}}",
                "steps[0].reports: `reads` has a cycle among a, b",
            ),
            ("reports: {a: {reads: [z]}}", "steps[0].reports.a.reads: `z` is no report"),
            ("reports: {a: {}, a: {}}", "`a` is defined twice"),
            ("reports: {v: {}}", "steps[0].verifier: the role `v` is defined twice"),
            ("reports: {../a: {}}", "cannot name a role"),
            (
                "reports: {a: {prefix: X}, b: {prefix: X}}",
                "steps[0].reports.b.prefix: `X` already belongs to `a`",
            ),
            ("reports: {a: {prefix: x-}}", "not a word in capitals"),
            ("reports: {a: {}}, verifications: 0", "steps[0].verifications"),
        ] {
            let error = Workflow::sketch(&format!("steps:\n- {{{step}, verifier: v}}")).unwrap_err();
            assert!(format!("{error:#}").contains(expected), "{error:#}");
        }
    }
}
