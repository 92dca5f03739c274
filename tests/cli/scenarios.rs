//! Plays the scenarios in `tests/rules`, which has a file for each rule of `check`, and in `tests/check`.
//!
//! ```text
//! === A title          starts a scenario, in a new repository with `README.md` and `agent/store.py`
//! --- docs/a.md        writes the lines below it to a file
//! $ git mv a b         runs a shell command, which must succeed; `support/scenario.sh` adds a few
//! ? --since main       runs `check` with these arguments; the lines below it are all that it may find
//! blocker moved-path docs/a.md:1 a => b
//! ```
//!
//! A finding is its severity, code, place and text, and then its fix: after `=>` if that is safe, and after
//! `~>` if it is a suggestion. Outside a file, a line that starts with `#` is a comment.
//! `SCENARIO=anchor cargo test scenarios` plays only the files that have `anchor` in their names.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::*;

const SHELL_FUNCTIONS: &str = include_str!("support/scenario.sh");

struct Step<'s> {
    line: usize,
    marker: &'s str,
    argument: &'s str,
    body: Vec<&'s str>,
}

fn steps(script: &str) -> Vec<Step<'_>> {
    let mut steps: Vec<Step<'_>> = Vec::new();
    for (index, line) in script.lines().enumerate() {
        let (marker, argument) = line.split_once(' ').unwrap_or((line, ""));
        if matches!(marker, "===" | "$" | "?") || line.starts_with("--- ") {
            steps.push(Step { line: index + 1, marker, argument, body: Vec::new() });
            continue;
        }
        let is_remark = line.is_empty() || line.starts_with('#');
        match steps.last_mut() {
            Some(step) if step.marker == "---" || (step.marker == "?" && !is_remark) => step.body.push(line),
            _ => assert!(is_remark, "`{line}` belongs to no step"),
        }
    }
    steps
}

fn describe(finding: &Value) -> String {
    let [severity, code, file, words] = ["severity", "code", "file", "text"].map(|key| text(&finding[key]));
    let mut described = format!("{severity} {code} {file}:{} {words}", finding["line"]).trim_end().to_owned();
    if let Some(fix) = finding["fix"]["text"].as_str() {
        let arrow = if finding["fix"]["safe"] == true { "=>" } else { "~>" };
        described += &format!(" {arrow} {fix}");
    }
    described
}

fn shell(stage: &Stage, command: &str) -> Ran {
    let script = format!("{SHELL_FUNCTIONS}\n{command}");
    finish(stage.command("sh", &["-ec", &script]).env("WORKER", WORKER))
}

/// What is wrong, if the step does not go as it is written.
fn take(step: &Step<'_>, stage: &Stage) -> Option<String> {
    if step.marker == "---" {
        write(stage.repo.join(step.argument), step.body.join("\n") + "\n");
        return None;
    }
    if step.marker == "$" {
        let ran = shell(stage, step.argument);
        return (ran.code != Some(0)).then(|| format!("the command failed:\n{}{}", ran.stdout, ran.stderr));
    }
    let ran = shell(stage, &format!("git correx check --json {}", step.argument));
    let json: Value = serde_json::from_str(&ran.stdout).unwrap_or_default();
    let found: Vec<_> = json["findings"].as_array().into_iter().flatten().map(describe).collect();
    let exit = i32::from(step.body.iter().any(|finding| finding.starts_with("blocker ")));
    let is_right = found == step.body && ran.code == Some(exit);
    (!is_right).then(|| format!("`check` exited {:?} with:\n{}\n{}", ran.code, found.join("\n"), ran.stderr))
}

fn play(file: &Path) -> Vec<String> {
    let script = read(file);
    let mut faults = Vec::new();
    for scenario in steps(&script).chunk_by(|_, next| next.marker != "===") {
        let title = &scenario[0];
        assert_eq!(title.marker, "===", "{} must start with a title", file.display());
        let stage = Stage::new();
        stage.small_workflow();
        for step in &scenario[1..] {
            if let Some(fault) = take(step, &stage) {
                faults.push(format!("{}:{}: {}: {fault}", file.display(), step.line, title.argument));
            }
        }
    }
    faults
}

fn files_in(folder: &str) -> BTreeSet<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn stem(file: &Path) -> &str {
    file.file_stem().unwrap().to_str().unwrap()
}

fn play_all(folder: &str) {
    let filter = std::env::var("SCENARIO").unwrap_or_default();
    let files = files_in(folder);
    let chosen = files.iter().filter(|file| stem(file).contains(&filter));
    let faults: Vec<_> = chosen.flat_map(|file| play(file)).collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn each_rule_finds_what_its_fixture_says() {
    play_all("tests/rules");
}

#[test]
fn the_rules_together_find_what_each_scenario_says() {
    play_all("tests/check");
}

#[test]
fn each_rule_has_an_explanation_and_a_fixture_that_raises_it() {
    let stage = Stage::new();
    let refusal = stage.correx(&["check", "--explain", "nonsense"]).exits(2).stderr;
    let codes: BTreeSet<_> = refusal.split_once("the codes are ").unwrap().1.trim().split(", ").collect();
    let files = files_in("tests/rules");
    assert_eq!(files.iter().map(|file| stem(file)).collect::<BTreeSet<_>>(), codes);
    let mut explanations = BTreeSet::new();
    for file in &files {
        let code = stem(file);
        let script = read(file);
        let mut expected =
            steps(&script).into_iter().filter(|step| step.marker == "?").flat_map(|step| step.body);
        assert!(expected.any(|finding| finding.split(' ').nth(1) == Some(code)), "nothing raises {code}");
        let explanation = stage.correx(&["check", "--explain", code]).exits(0).says(code).stdout;
        assert!(explanations.insert(explanation.replace(code, "")), "{code} is explained as another rule is");
    }
}
