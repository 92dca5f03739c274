//! Reads and checks `workflow.yaml`.

use std::collections::btree_map::Entry;
use std::fmt;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};

use super::model::{DEFINITION, Policy, Procedure, Stage, Step, Workflow};
use super::role::{ArtifactKind, Duty, Role};
use crate::format::RoleName;
use crate::util::text::{clean, commas, is_plain_name};

const DEFAULT_VERIFICATIONS: u32 = 3;
const DEFAULT_REPAIRS: u32 = 1;
const DEFAULT_CONFIDENCE: f64 = 0.7;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Definition {
    #[serde(default)]
    description: String,
    preamble: Option<String>,
    needs_request: Option<bool>,
    needs_base: Option<bool>,
    meaning: Option<RoleName>,
    repairs: Option<u32>,
    min_confidence: Option<f64>,
    steps: Vec<StepKeys>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StepKeys {
    #[serde(default, deserialize_with = "in_order")]
    reports: Vec<(RoleName, ReportKeys)>,
    documents: Option<RoleName>,
    implementer: Option<RoleName>,
    reconciler: Option<RoleName>,
    verifier: Option<RoleName>,
    verifications: Option<u32>,
    stage: Option<RoleName>,
    repairs: Option<u32>,
    min_confidence: Option<f64>,
    removes_repetition: Option<bool>,
    builtin: Option<bool>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ReportKeys {
    prefix: Option<String>,
    reads: Vec<RoleName>,
    follow: bool,
    must_quote: bool,
    must_be_backed: bool,
}

/// The first of some keys that the file gives.
macro_rules! first_given {
    ($keys:expr, $($key:ident),+) => {
        [$((stringify!($key), $keys.$key.is_some())),+].into_iter().find_map(|(key, is_given)| is_given.then_some(key))
    };
}

/// Keeps the order of a mapping, and its repeated keys, which a map would swallow.
fn in_order<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<(RoleName, ReportKeys)>, D::Error> {
    struct Entries;
    impl<'de> Visitor<'de> for Entries {
        type Value = Vec<(RoleName, ReportKeys)>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a mapping from roles to their settings")
        }

        fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Self::Value, M::Error> {
            let mut entries = Vec::new();
            while let Some((name, report)) = map.next_entry::<RoleName, Option<ReportKeys>>()? {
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
        let parse = || crate::util::yaml::parse::<Definition>(&yaml)?.workflow();
        let mut workflow = parse().with_context(|| format!("{origin}/{DEFINITION}"))?;
        workflow.files.insert(DEFINITION.to_owned(), yaml);
        let of_roles = workflow.roles().map(|role| &role.name).chain(workflow.role_names());
        let of_stages = workflow.steps.iter().filter_map(Step::stage).flat_map(Stage::instruction_files);
        let files =
            of_roles.map(|name| format!("{name}.md")).chain(of_stages).chain(workflow.preamble.clone());
        for file in files.collect::<Vec<_>>() {
            if let Entry::Vacant(entry) = workflow.files.entry(file) {
                let text = read(entry.key()).context("an instruction is missing")?;
                ensure!(!text.trim().is_empty(), "the instruction {origin}/{} is empty", entry.key());
                entry.insert(text);
            }
        }
        Ok(workflow.for_files(&[], 0))
    }
}

impl Definition {
    fn workflow(self) -> Result<Workflow> {
        self.check_shape()?;
        let mut steps = Vec::new();
        for (index, keys) in self.steps.iter().enumerate() {
            let step = match &keys.stage {
                Some(role) => self.stage(keys, role, &steps),
                None => keys.rounds(&steps),
            };
            steps.push(step.map_err(|fault| anyhow!("steps[{index}]{fault}"))?);
        }
        Ok(Workflow {
            description: self.description,
            needs_request: self.needs_request.unwrap_or(false),
            needs_base: self.needs_base.unwrap_or(false),
            steps,
            preamble: self.preamble,
            ..Workflow::default()
        })
    }

    /// The rules about which steps and keys can stand together.
    fn check_shape(&self) -> Result<()> {
        let last = self.steps.len().checked_sub(1).context("steps: a workflow needs at least one")?;
        let has_stages = self.steps.iter().any(|step| step.stage.is_some());
        if has_stages && let Some(key) = first_given!(self, preamble, needs_request, needs_base) {
            bail!("{key}: a workflow of stages takes no such key");
        }
        if !has_stages && let Some(key) = first_given!(self, meaning, repairs, min_confidence) {
            bail!("{key}: only a workflow of stages takes this key");
        }
        if let Some(file) = self.preamble.as_ref().filter(|file| !is_plain_name(file)) {
            bail!("preamble: `{file}` is not the name of a file in this folder");
        }
        ensure!(self.meaning.as_ref().is_none_or(is_role_name), "meaning: this cannot name a role");
        for (index, step) in self.steps.iter().enumerate() {
            let is_stage = step.stage.is_some();
            ensure!(is_stage == has_stages, "steps[{index}]: if one step is a `stage`, all must be");
            let is_alone =
                last == 0 && step.reports.is_empty() && first_given!(step, reconciler, implementer).is_none();
            ensure!(
                step.documents.is_none() || is_alone,
                "steps[{index}].documents: such a workflow has one step, with no reports or reconciler"
            );
            ensure!(
                step.implementer.is_none() || index == last,
                "steps[{index}].implementer: only the last step can change the source"
            );
        }
        Ok(())
    }

    /// The caller puts `steps[N]` before the text of an error.
    fn stage(&self, keys: &StepKeys, role: &RoleName, earlier: &[Step]) -> Result<Step, String> {
        let misplaced = first_given!(keys, documents, implementer, reconciler, verifier, verifications);
        if let Some(key) = misplaced.or((!keys.reports.is_empty()).then_some("reports")) {
            return Err(format!(".{key}: a stage takes no such key"));
        }
        if !is_role_name(role) || Some(role) == self.meaning.as_ref() {
            return Err(format!(".stage: `{role}` cannot name a stage"));
        }
        let policy = Policy {
            min_confidence: keys.min_confidence.or(self.min_confidence).unwrap_or(DEFAULT_CONFIDENCE),
            repairs: keys.repairs.or(self.repairs).unwrap_or(DEFAULT_REPAIRS),
            removes_repetition: keys.removes_repetition.unwrap_or(false),
        };
        if !(0.0..=1.0).contains(&policy.min_confidence) {
            return Err(": min_confidence must be from 0 to 1".to_owned());
        }
        let same_role = earlier.iter().filter_map(Step::stage).filter(|stage| stage.role == *role);
        let stage = Stage {
            role: role.clone(),
            occurrence: same_role.count() as u32,
            policy,
            builtin: keys.builtin.unwrap_or(false),
            meaning: self.meaning.clone(),
        };
        let role = Role::new(role.clone(), Duty::Author(ArtifactKind::Transcript), earlier.len());
        Ok(Step { roles: vec![role], procedure: Procedure::Stage(stage) })
    }
}

impl StepKeys {
    /// The caller puts `steps[N]` before the text of an error.
    fn rounds(&self, earlier: &[Step]) -> Result<Step, String> {
        if let Some(key) = first_given!(self, repairs, min_confidence, removes_repetition, builtin) {
            return Err(format!(".{key}: only a stage takes this key"));
        }
        if self.verifier.is_none() {
            return Err(": missing field `verifier`".to_owned());
        }
        let verifications = self.verifications.unwrap_or(DEFAULT_VERIFICATIONS);
        if verifications == 0 {
            return Err(".verifications: nothing can be accepted without one".to_owned());
        }
        if self.reports.is_empty() && first_given!(self, documents, implementer).is_none() {
            return Err(".reports: a step needs at least one".to_owned());
        }
        if self.implementer.is_some() && self.reports.iter().any(|(_, report)| report.must_be_backed) {
            return Err(".reports: the reviewer of a change gives no evidence, so `must_be_backed` needs a step of its own".to_owned());
        }
        let mut roles: Vec<_> = earlier.iter().flat_map(|step| step.roles.clone()).collect();
        let first = roles.len();
        self.add_roles(earlier.len(), &mut roles).map_err(|fault| format!(".{fault}"))?;
        Ok(Step { roles: roles.split_off(first), procedure: Procedure::Rounds { verifications } })
    }

    fn add_roles(&self, step: usize, roles: &mut Vec<Role>) -> Result<(), String> {
        let writers = |roles: &[Role]| {
            roles.iter().filter(|role| !role.verifies()).map(|role| role.name.clone()).collect::<Vec<_>>()
        };
        let earlier = writers(roles);
        for (name, report) in in_reading_order(self.reports.clone(), &earlier)? {
            let ReportKeys { prefix, reads, follow, must_quote, must_be_backed } = report;
            let own_step = reads.into_iter().filter(|read| !earlier.contains(read));
            let reads = earlier.iter().cloned().chain(own_step).collect();
            let place = format!("reports.{name}");
            let author = Role::new(name, Duty::Author(ArtifactKind::Report), step);
            add(roles, &place, Role { prefix, reads, follow, must_quote, must_be_backed, ..author })?;
        }
        // Each of these reads all that is written before it.
        for (place, duty, name) in [
            ("documents", Duty::Author(ArtifactKind::Document), &self.documents),
            ("implementer", Duty::Author(ArtifactKind::Change), &self.implementer),
            ("reconciler", Duty::Reconciler, &self.reconciler),
            ("verifier", Duty::Verifier, &self.verifier),
        ] {
            let Some(name) = name else { continue };
            let role = Role { reads: writers(roles), follow: true, ..Role::new(name.clone(), duty, step) };
            add(roles, place, role)?;
        }
        Ok(())
    }
}

fn is_role_name(name: &RoleName) -> bool {
    let name = name.as_str();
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
    mut pending: Vec<(RoleName, ReportKeys)>,
    earlier: &[RoleName],
) -> Result<Vec<(RoleName, ReportKeys)>, String> {
    let among =
        |reports: &[(RoleName, ReportKeys)], read: &RoleName| reports.iter().any(|(name, _)| name == read);
    for (name, report) in &pending {
        let is_unknown = |read: &&RoleName| !earlier.contains(read) && !among(&pending, read);
        if let Some(read) = report.reads.iter().find(is_unknown) {
            return Err(format!(
                "reports.{name}.reads: `{read}` is no report of this step or an earlier one"
            ));
        }
    }
    let mut sorted = Vec::new();
    while !pending.is_empty() {
        let is_ready = |report: &ReportKeys| !report.reads.iter().any(|read| among(&pending, read));
        let Some(ready) = pending.iter().position(|(_, report)| is_ready(report)) else {
            let names = commas(pending.iter().map(|(name, _)| name));
            return Err(format!("reports: `reads` has a cycle among {names}"));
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
        let reads = |role: &Role| role.reads.iter().map(RoleName::as_str).collect::<String>();
        let roles: Vec<_> = workflow.roles().map(|role| format!("{}<{}", role.name, reads(role))).collect();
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
            ("reports: {a: {}}, repairs: 1", "steps[0].repairs: only a stage"),
            ("reports: {a: {must_be_backed: true}}, implementer: i", "needs a step of its own"),
            ("stage: s", "steps[0].verifier: a stage takes no"),
        ] {
            let error = Workflow::sketch(&format!("steps:\n- {{{step}, verifier: v}}")).unwrap_err();
            assert!(format!("{error:#}").contains(expected), "{error:#}");
        }
    }
}
