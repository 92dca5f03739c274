//! `.correx/config.yaml`, in which a repository changes the level of findings, and the list of excluded globs.

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::policy::Level;
use super::problem::Problem;
use super::rules::{DefaultSeverity, Rule};
use super::selection::Patterns;
use super::snapshot::Snapshot;
use crate::util::text::clean;
use crate::util::yaml;

const CONFIG_FILE: &str = ".correx/config.yaml";

/// Documents that tell of the past or are not the project's own, so that nobody mends their references.
const EXCLUDED: &[&str] = &[
    "CHANGELOG*",
    "[Cc]hange[Ll]og*",
    "CHANGES.*",
    "HISTORY.*",
    "NEWS.*",
    "RELEASE?NOTES*",
    "[Rr]elease?[Nn]otes*",
    ".changeset/",
    "vendor/",
    "third?party/",
    "node_modules/",
    "*fixtures*/",
    "testdata/",
    "**/test/*/",
    "**/tests/*/",
    "*snapshots*/",
    "*archive/",
    "*archived/",
    "*versioned_docs/",
];

#[derive(Default)]
pub struct Config {
    overrides: Vec<Override>,
    /// Lines of gitignore.
    pub excluded: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenConfig {
    severity: Option<Vec<WrittenOverride>>,
    exclude: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenOverride {
    path: Option<String>,
    code: Option<String>,
    level: String,
}

struct Override {
    path: Option<Patterns>,
    rule: Option<&'static Rule>,
    level: Level,
}

impl Config {
    pub fn of(snapshot: &Snapshot) -> Result<Self> {
        Self::parse(&snapshot.settings_file(CONFIG_FILE)?)
            .with_context(|| format!("cannot use {CONFIG_FILE}"))
    }

    fn parse(text: &str) -> Result<Self> {
        let written = yaml::parse::<Option<WrittenConfig>>(&clean(text))?.unwrap_or_default();
        Ok(Self {
            overrides: written.severity.into_iter().flatten().map(Override::new).collect::<Result<_>>()?,
            excluded: written
                .exclude
                .unwrap_or_else(|| EXCLUDED.iter().map(|&glob| glob.to_owned()).collect()),
        })
    }

    /// Gives a problem the level of the last override that matches it. No override brings back a silent one.
    pub(super) fn apply(&self, mut problem: Problem) -> Option<Problem> {
        let last = self.overrides.iter().rfind(|entry| entry.matches(&problem));
        if let Some(entry) = last.filter(|_| problem.level != Level::Silent) {
            problem.level = entry.level;
        }
        (problem.level != Level::Silent).then_some(problem)
    }
}

impl Override {
    fn new(WrittenOverride { path, code, level }: WrittenOverride) -> Result<Self> {
        let level = match level.to_lowercase().as_str() {
            "blocker" => Level::Blocker,
            "note" => Level::Note(None),
            "off" => Level::Silent,
            _ => bail!("`{level}` is no level; write blocker, note or off"),
        };
        let rule = code.as_deref().map(Rule::named).transpose()?;
        if let Some(rule) = rule {
            ensure!(
                rule.default != DefaultSeverity::Fixed,
                "the level of `{}` follows from `--require-evidence`, and cannot be set",
                rule.code
            );
        }
        Ok(Self { path: path.as_deref().map(Patterns::new).transpose()?, rule, level })
    }

    fn matches(&self, problem: &Problem) -> bool {
        self.rule.is_none_or(|rule| rule == problem.rule)
            && self.path.as_ref().is_none_or(|patterns| patterns.cover(&problem.file))
    }
}
