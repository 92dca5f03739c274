use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;
use serde_json::json;

use super::driving::Driver;
use super::outcome::Driven;
use super::{Exit, check};
use crate::artifact::{
    ApplyOptions, ArtifactRequest, Artifacts, Builtin, Request, SourceRequest, TranscriptRequest,
};
use crate::cli::demo;
use crate::cli::output::{self, Output};
use crate::driver::publication::{self, Prover};
use crate::driver::{self, Workers};
use crate::git::{Repo, git};
use crate::run::store::{Set, Settings, Writer};
use crate::run::workflow;
use crate::util::text::shell_word;
use crate::worker::{Replay, Spec, Worker};

const REPLAYED: &str =
    "no model is called: the answers are replayed from a model-written recording, and the checks are real";

/// Watch a sample's documents being verified or mended, a transcript corrected, or an analysis replayed. Needs no key and no network
#[derive(clap::Args)]
pub struct Args {
    /// What to show
    #[arg(default_value = "review", value_parser = ["verify", "review", "analysis", "transcript"])]
    workflow: String,
    /// Where to make the sample repository [default: a new temporary folder]
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
}

impl Args {
    pub fn run(self, output: Output) -> Result<Exit> {
        let folder = match &self.dir {
            Some(dir) => dir.clone(),
            None => tempfile::TempDir::with_prefix("correx-demo-")?.keep(),
        };
        let repo = demo::create_sample(&folder)?;
        if self.workflow == "transcript" {
            return self.correct_call(&repo, &folder)?.conclude(output);
        }
        output::note(format!("the source is a toy agent with a memory, in {}", folder.display()));
        if self.workflow == "verify" {
            return verify_guide(&repo, &folder, output);
        }
        let (worker, correction, path): (Rc<dyn Worker>, _, _) = if self.workflow == "review" {
            output::note("its tour of the code has gone stale; this review is live, and calls no model");
            (Rc::new(Builtin::default()), "--grep=tour.md: correct", "files")
        } else {
            output::note(REPLAYED);
            (Rc::new(Replay::new("demo", demo::recorded_analysis())), "--grep=runtime: correct", "runtime.md")
        };
        let (mut writer, driven) = drive(&repo, &self.workflow, &[], TranscriptRequest::default(), worker)?;
        if driven.exit() != Exit::Done {
            return driven.conclude(output);
        }
        let publication = publication::publish(&mut writer, "demo", true, false)?;
        let prover = Prover { home: Some(&repo), source: None, revision: None };
        let proof = prover.prove(&Set::at(&repo, &publication.commit)?, Some(&publication.commit))?;

        let tag = publication.tag.as_str();
        let dir = folder.to_string_lossy();
        let findings = &proof.findings;
        if output.is_json() {
            let commit = &publication.commit;
            output::json(
                &json!({ "dir": dir, "run": writer.id, "tag": tag, "commit": commit, "findings": findings }),
            )?;
        } else {
            show(&folder, &["log", "--oneline", "--no-decorate", "--reverse", tag])?;
            let one_commit = ["log", "-1", "-p", "--oneline", "--no-decorate", tag, correction];
            show(&folder, &[&one_commit[..], &["--", path, ".correx/answers"]].concat())?;
            output::say(format!("\n$ git correx check {tag}"));
            output::proof(tag, &proof);
            let dir = shell_word(&dir);
            output::hint(format!(
                "look around: `cd {dir}`, then `git correx status` or `git show {tag}:README.md`"
            ));
        }
        Ok(Exit::done_if(findings.is_empty()))
    }

    fn correct_call(&self, repo: &Repo, folder: &Path) -> Result<Driven> {
        let dir = folder.display();
        output::note(format!(
            "a made-up call and its glossary are in {dir}; this is live, and calls no model"
        ));
        let [call, names] = demo::create_call(folder)?;
        let fixed = folder.join("fixed.srt");
        let request = TranscriptRequest {
            glossary: Some(&names),
            output: Some(&fixed),
            ..TranscriptRequest::default()
        };
        Ok(drive(repo, &self.workflow, &[call], request, Rc::new(Builtin::default()))?.1)
    }
}

/// Replays the verification of a guide, and then changes the code under it.
fn verify_guide(repo: &Repo, folder: &Path, output: Output) -> Result<Exit> {
    output::note(REPLAYED);
    demo::add_guide(repo, folder)?;
    let typed = |command: &str| {
        if !output.is_json() {
            output::say(format!("\n$ git correx {command}"));
        }
    };
    typed(&format!("verify {} --apply", demo::GUIDE));
    let guide = folder.canonicalize()?.join(demo::GUIDE);
    let replay = Rc::new(Replay::new("demo", demo::recorded_verification()));
    let (writer, mut driven) = drive(repo, "review", &[guide], TranscriptRequest::default(), replay)?;
    if driven.exit() != Exit::Done {
        return driven.conclude(output);
    }
    let applied = Artifacts::default().main(&writer.workflow).apply(&writer, &ApplyOptions::default())?;
    demo::change_default(repo, folder, &[&applied.paths[..], &applied.evidence].concat())?;
    driven.applied = Some(applied);
    let dir = folder.to_string_lossy();
    if output.is_json() {
        return output::json(&json!({ "dir": dir, "run": writer.id })).map(|()| Exit::Done);
    }
    driven.describe();
    show(folder, &["log", "-2", "--oneline", "--no-decorate", "--reverse"])?;
    typed(&format!("check {}", demo::GUIDE));
    std::env::set_current_dir(folder)?;
    let exit = check::Args::of(demo::GUIDE).run(output)?;
    let next = format!("`git correx why {}:3` or `git correx html`", demo::GUIDE);
    output::hint(format!("look around: `cd {}`, then {next}", shell_word(&dir)));
    Ok(exit)
}

/// Opens the run `demo`, and has one worker do all its jobs.
fn drive<'r>(
    repo: &'r Repo,
    workflow: &str,
    paths: &[PathBuf],
    transcript: TranscriptRequest<'_>,
    worker: Rc<dyn Worker>,
) -> Result<(Writer<'r>, Driven)> {
    let spec = Spec::parse(worker.name())?;
    let (name, workflow) = workflow::find(workflow)?;
    let workers = Workers::of(spec.clone(), worker);
    let mut settings = Settings::default();
    settings.workers.default = Some(spec);
    settings.launches.jobs = Some(1);
    let artifact = ArtifactRequest::for_workflow(&workflow, SourceRequest::default(), transcript);
    let request = Request { text: None, paths, artifact };
    let opened = driver::open(repo, (&name, &workflow), request, &mut settings, &workers)?;
    let mut writer = opened.run.create(repo, &workflow, Some("demo"), &settings)?;
    let driven = Driver::with_workers(&writer, workers, settings)?.drive(&mut writer)?;
    Ok((writer, driven))
}

/// Prints a git command as a reader would type it, and its output.
fn show(folder: &Path, arguments: &[&str]) -> Result<()> {
    let output = git(folder, ["-c", "color.ui=never"].iter().chain(arguments))?;
    let words = arguments.iter().map(|&word| if word.contains(' ') { shell_word(word) } else { word.into() });
    let typed = words.collect::<Vec<_>>().join(" ");
    output::say(format!("\n$ git {typed}\n{}", String::from_utf8_lossy(&output).trim_end()));
    Ok(())
}
