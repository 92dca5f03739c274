//! A private home with a sample repository in it, and the binary run there.

mod every;
mod fake;
mod pipeline;
mod script;
mod stages;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub use every::*;
pub use fake::*;
pub use pipeline::*;
pub use script::*;
pub use stages::*;

pub const BINARY: &str = env!("CARGO_BIN_EXE_git-correx");

pub struct Stage {
    home: TempDir,
    /// Where commands run.
    pub repo: PathBuf,
    pub env: Vec<(&'static str, String)>,
}

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// On either stream.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        contains(&format!("{}\n{}", self.stdout, self.stderr), text);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{}", self.stdout))
    }

    /// `file:line:column code` for each finding of a `--json` command.
    pub fn findings(&self) -> Vec<String> {
        let place = |it: &Value| {
            format!("{}:{}:{} {}", text(&it["file"]), it["line"], it["column"], text(&it["code"]))
        };
        self.json()["findings"].as_array().unwrap().iter().map(place).collect()
    }
}

#[track_caller]
pub fn contains(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "no `{wanted}` in:\n{text}");
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[track_caller]
pub fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()))
}

pub fn write(path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

pub fn executable(path: PathBuf, script: &str) {
    write(&path, format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
}

/// Replaces the first occurrence of a text in a file.
#[track_caller]
pub fn edit(path: impl AsRef<Path>, old: &str, new: &str) {
    let before = read(&path);
    contains(&before, old);
    write(path, before.replacen(old, new, 1));
}

/// Waits for what another process is about to do. The bound only keeps a failure from hanging.
#[track_caller]
pub fn eventually(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn finish(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
    Ran { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

impl Stage {
    pub fn new() -> Self {
        Self::with_init(&[])
    }

    pub fn with_init(options: &[&str]) -> Self {
        let home = TempDir::new().unwrap();
        let stage = Self { repo: home.path().canonicalize().unwrap().join("repo"), home, env: Vec::new() };
        write(
            stage.path(".gitconfig"),
            "[user]\nname = Test\nemail = test@example.invalid\n[protocol \"file\"]\nallow = always\n",
        );
        write(stage.repo.join("agent/store.py"), STORE);
        write(stage.repo.join("README.md"), "A toy agent.\n");
        stage.git(&[&["init", "--quiet", "--initial-branch=main"], options].concat());
        stage.commit("Add the agent");
        stage.script_defaults();
        stage
    }

    /// A path in the private home.
    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().canonicalize().unwrap().join(name)
    }

    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let bin = Path::new(BINARY).parent().unwrap().display();
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.repo).stdin(Stdio::null()).env_clear();
        command
            .env("PATH", format!("{}:{bin}:{}", self.path("bin").display(), std::env::var("PATH").unwrap()));
        for name in ["HOME", "STAGE", "TMPDIR"] {
            command.env(name, self.path(""));
        }
        command.env("GIT_CONFIG_NOSYSTEM", "1").envs(self.env.clone());
        command
    }

    pub fn correx(&self, arguments: &[&str]) -> Ran {
        finish(&mut self.command(BINARY, arguments))
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        finish(&mut self.command("git", arguments)).exits(0).stdout
    }

    pub fn commit(&self, message: &str) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "-m", message]);
    }

    /// Goes on in a clone of the repository, with its runs.
    pub fn move_to_clone(&mut self) {
        self.git(&["clone", "--quiet", "--no-local", ".", "../clone"]);
        self.repo = self.path("clone");
        self.correx(&["fetch"]).exits(0);
    }

    pub fn status(&self) -> Value {
        self.correx(&["status", "r", "--json"]).exits(0).json()
    }

    /// The jobs of the run `r` that had an outcome, in the order of its history.
    pub fn jobs(&self, outcome: &str) -> Vec<String> {
        let jobs = self.status()["jobs"].as_array().unwrap().clone();
        jobs.iter().filter(|job| job["outcome"] == outcome).map(|job| text(&job["job"]).to_owned()).collect()
    }

    pub fn worktree(&self) -> PathBuf {
        self.repo.join(".git/correx/runs/r")
    }

    /// Commits a report in the run's worktree, as a person would.
    pub fn commit_by_hand(&self, file: &str, content: &str) {
        write(self.worktree().join(file), content);
        self.git(&["-C", self.worktree().to_str().unwrap(), "commit", "--quiet", "-am", "Edit by hand"]);
    }

    pub fn show(&self, object: &str) -> String {
        self.git(&["show", object])
    }

    /// Publishes the run `r`, proves the tag, and returns it.
    #[track_caller]
    pub fn publish(&self) -> String {
        let tag = text(&self.correx(&["publish", "r", "--json"]).exits(0).json()["tag"]).to_owned();
        assert_eq!(self.correx(&["check", &tag, "--json"]).exits(0).findings(), [""; 0]);
        tag
    }
}
