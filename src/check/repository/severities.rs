//! `.correx/config.yaml`, in which a repository says how much each finding weighs.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::ignore_file::IgnoreFile;
use crate::page::finding::{Finding, Severity};
use crate::util::text::{clean, commas};

pub const CONFIG_FILE: &str = ".correx/config.yaml";

/// The codes of the findings in documents. A rule for any other is a mistake that would otherwise go unseen.
const CODES: [&str; 27] = [
    "ambiguous-quotation",
    "broken-link",
    "changed-indentation",
    "changed-lines",
    "changed-quotation",
    "cut-word",
    "deleted-path",
    "doubtful-lines",
    "empty-quotation",
    "evidence-changed",
    "evidence-false",
    "evidence-gone",
    "evidence-orphaned",
    "file-unavailable",
    "missing-anchor",
    "missing-file",
    "missing-name",
    "missing-symbol",
    "moved-lines",
    "moved-path",
    "quotation-not-found",
    "shallow-clone",
    "split-path",
    "unknown-history",
    "unknown-path",
    "unreadable-document",
    "wrong-lines",
];

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    severity: Option<Vec<WrittenRule>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenRule {
    path: Option<String>,
    code: Option<String>,
    level: String,
}

struct Rule {
    path: Option<IgnoreFile>,
    code: Option<String>,
    /// `None` drops the finding.
    level: Option<Severity>,
}

pub struct Severities(Vec<Rule>);

impl Severities {
    pub fn parse(text: &str) -> Result<Self> {
        let parse = || {
            let config = crate::util::yaml::parse::<Option<Config>>(&clean(text))?.unwrap_or_default();
            config.severity.into_iter().flatten().map(Rule::new).collect::<Result<_>>()
        };
        parse().map(Self).with_context(|| format!("cannot use {CONFIG_FILE}"))
    }

    /// Gives each finding the level of the last rule that matches it.
    pub fn apply(&self, findings: Vec<Finding>) -> Vec<Finding> {
        let weigh = |finding: Finding| match self.0.iter().rfind(|rule| rule.matches(&finding)) {
            Some(rule) => Some(Finding { severity: rule.level?, ..finding }),
            None => Some(finding),
        };
        findings.into_iter().filter_map(weigh).collect()
    }
}

impl Rule {
    fn new(WrittenRule { path, code, level }: WrittenRule) -> Result<Self> {
        let level = match level.to_lowercase().as_str() {
            "blocker" => Some(Severity::Blocker),
            "note" => Some(Severity::Note),
            "off" => None,
            _ => anyhow::bail!("`{level}` is no level; write blocker, note or off"),
        };
        let code = code.map(|code| code.to_lowercase());
        if let Some(code) = &code {
            ensure!(CODES.contains(&code.as_str()), "`{code}` is no code; they are {}", commas(CODES));
        }
        Ok(Self { path: path.as_deref().map(IgnoreFile::parse).transpose()?, code, level })
    }

    fn matches(&self, finding: &Finding) -> bool {
        self.code.as_ref().is_none_or(|code| *code == finding.code)
            && self.path.as_ref().is_none_or(|pattern| pattern.excludes(&finding.file))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn level(config: &str, file: &str) -> Option<Severity> {
        let finding = Finding::new("moved-path", "moved").in_file(file);
        Severities::parse(config).unwrap().apply(vec![finding]).pop().map(|it| it.severity)
    }

    #[test]
    fn the_last_rule_that_matches_wins() {
        let config = "\u{feff}severity:\r\n- {code: Moved-Path, level: Note}\r\n\r\n- {path: docs, level: off}\r\n\
                      - {path: docs/*.mdx, level: blocker}\r\n- {code: broken-link, level: off}\r\n";
        let levels = ["a.md", "docs/a.md", "docs/a.mdx"].map(|file| level(config, file));
        assert_eq!(levels, [Some(Severity::Note), None, Some(Severity::Blocker)]);
        for empty in ["", "# nothing\n", "severity:\n"] {
            assert_eq!(level(empty, "a.md"), Some(Severity::Blocker));
        }
    }

    #[test]
    fn a_mistake_is_named() {
        for (config, named) in [
            ("severity: [{code: moved, level: off}]", "`moved` is no code"),
            ("severity: [{level: error}]", "`error` is no level"),
            ("worker: sh", "unknown field `worker`"),
        ] {
            assert!(format!("{:#}", Severities::parse(config).err().unwrap()).contains(named), "{config}");
        }
    }
}
