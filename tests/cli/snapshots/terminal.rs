//! Runs commands, and writes down what a terminal would show.
//!
//! `$` starts a command and `#` a remark. Standard output follows `|`, and standard error `!`.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::masks;
use crate::support::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Human,
    Json,
}

pub struct Terminal {
    pub stage: Stage,
    pub form: Form,
    /// For while only a bundle is read, whose times never vary.
    pub shows_times: bool,
    /// Commits from a bundle. They never vary, so they are shown as they are.
    frozen: HashSet<String>,
    /// Each long output, with the command that printed it first.
    printed: HashMap<String, String>,
    screen: String,
}

impl Terminal {
    pub fn new(stage: Stage, form: Form) -> Self {
        Self {
            stage,
            form,
            shows_times: false,
            frozen: HashSet::new(),
            printed: HashMap::new(),
            screen: String::new(),
        }
    }

    pub fn freeze_commits(&mut self) {
        self.frozen = commits(&self.stage).into_iter().collect();
    }

    /// Runs `git correx` with these shell words, in which `WORKER` stands for the scripted worker.
    pub fn correx(&mut self, line: &str) -> Ran {
        let line = if self.form == Form::Json { format!("{line} --json") } else { line.to_owned() };
        let ran = self.quietly(&line);
        let mut stdout = folded(&ran.stdout);
        if !self.shows_times {
            stdout = masks::times(&stdout);
        }
        if ran.stdout.lines().count() > 12 {
            match self.printed.get(&ran.stdout) {
                Some(first) => stdout = format!("<the same as from `{first}`>\n"),
                None => drop(self.printed.insert(ran.stdout.clone(), line.clone())),
            }
        }
        let (stdout, stderr) = (margin("|", &stdout), margin("!", &masks::times(&ran.stderr)));
        let code = ran.code.expect("a signal ended it");
        self.screen += &format!("$ git correx {line}\n{stderr}{stdout}exit {code}\n\n");
        ran
    }

    pub fn each(&mut self, lines: &[&str]) {
        for line in lines {
            self.correx(line);
        }
    }

    /// For the steps that lead up to a scenario, which are not written down.
    pub fn quietly(&self, line: &str) -> Ran {
        let words = shlex::split(line).unwrap();
        let words = Vec::from_iter(words.iter().map(|word| word.replace("WORKER", WORKER)));
        self.stage.correx(&Vec::from_iter(words.iter().map(String::as_str)))
    }

    pub fn git(&mut self, arguments: &[&str]) {
        let output = self.stage.git(arguments);
        self.show(&format!("git {}", arguments.join(" ")), &output);
    }

    /// Writes down a text as if this command had printed it.
    pub fn show(&mut self, command: &str, text: &str) {
        self.screen += &format!("$ {command}\n{}\n", margin("|", &masks::times(&folded(text))));
    }

    pub fn remark(&mut self, text: &str) {
        self.screen += &format!("# {text}\n\n");
    }

    pub fn compare(self, name: &str) {
        let mut varying = commits(&self.stage);
        varying.retain(|commit| !self.frozen.contains(commit));
        let screen = masks::machine(&self.screen, &self.stage.path(""));
        let screen = masks::commits(&masks::blobs_with_commits(&screen), &varying);
        insta::with_settings!({
            snapshot_path => "../../snapshots",
            prepend_module_to_snapshot => false,
            omit_expression => true,
        }, {
            insta::assert_snapshot!(name, screen);
        });
    }
}

fn commits(stage: &Stage) -> Vec<String> {
    let objects =
        stage.git(&["cat-file", "--batch-all-objects", "--batch-check=%(objecttype) %(objectname)"]);
    objects.lines().filter_map(|line| line.strip_prefix("commit ")).map(str::to_owned).collect()
}

fn margin(mark: &str, text: &str) -> String {
    let text = masks::instructions(text);
    let lines = text.split_inclusive('\n').flat_map(|line| [mark, if line == "\n" { "" } else { " " }, line]);
    let end = if text.is_empty() || text.ends_with('\n') { "" } else { "<no newline>\n" };
    lines.chain([end]).collect()
}

/// Indented JSON in far fewer lines. Any other text stays as it is, so a change of layout shows too.
fn folded(text: &str) -> String {
    match serde_json::from_str::<Value>(text) {
        Ok(value) if format!("{value:#}\n") == text => fold(&value, "") + "\n",
        _ => text.to_owned(),
    }
}

/// Gives each object of a list a line. Breaking by length would vary with paths and times.
fn fold(value: &Value, indent: &str) -> String {
    match value {
        Value::Array(items) if items.iter().any(Value::is_object) => {
            let deeper = format!("{indent}  ");
            let rows = Vec::from_iter(items.iter().map(|item| format!("{deeper}{}", fold(item, &deeper))));
            format!("[\n{}\n{indent}]", rows.join(",\n"))
        }
        Value::Object(fields) => {
            let field = |(name, value)| format!("\"{name}\":{}", fold(value, indent));
            format!("{{{}}}", Vec::from_iter(fields.iter().map(field)).join(","))
        }
        _ => value.to_string(),
    }
}
