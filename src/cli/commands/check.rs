use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;

use super::Exit;
use super::request::read_text;
use crate::artifact::Proof;
use crate::check::watch::require_coverage;
use crate::check::{Skipped, Snapshot, Survey, is_checked_path};
use crate::cli::inspection::{Inspection, inspect};
use crate::cli::output::{self, Output};
use crate::driver::publication::Prover;
use crate::format::RunId;
use crate::git::{Origin, Repo};
use crate::page::finding::Finding;
use crate::run::store::{Set, find_publication, run_ids};
use crate::util::id::Id;

const DRAFT: &str = "-";

/// Find the stale references in Markdown, or prove a publication or a folder of reports
#[derive(Default, clap::Args)]
pub struct Args {
    /// Markdown files and folders, publications such as correx/NAME/v1, runs such as correx/RUN, or
    /// folders that hold manifest.yaml or ARTIFACT.yaml; or - for a draft on standard input [default: all tracked Markdown]
    #[arg(value_name = "PATH|TAG")]
    targets: Vec<String>,
    /// The source's repository, by its path or URL, if it is not this one
    #[arg(long, value_name = "REPO")]
    source: Option<String>,
    /// Check this commit instead of the working tree, or of the commit that a set pins
    #[arg(long, value_name = "REV")]
    rev: Option<String>,
    /// Check what is staged
    #[arg(long, conflicts_with_all = ["rev", "source"])]
    staged: bool,
    /// Read the draft as if it were this file [default: draft.md, at the root]
    #[arg(long = "as", value_name = "PATH")]
    draft_path: Option<String>,
    /// During `git commit`, the same as --staged --since HEAD; otherwise nothing
    #[arg(long, conflicts_with_all = ["rev", "source", "staged", "since"])]
    hook: bool,
    /// Report only the references that broke after this commit
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// Fail if a passage's evidence has changed or is gone, or if a passage is unchecked
    #[arg(long)]
    require_evidence: bool,
    /// Show each note, and not only how many there are
    #[arg(long)]
    notes: bool,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t = FindingsFormat::Human)]
    format: FindingsFormat,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum FindingsFormat {
    #[default]
    Human,
    Json,
    Github,
    Sarif,
}

#[derive(Default, Serialize)]
struct Total {
    #[serde(flatten)]
    proof: Proof,
    documents: usize,
    skipped: Vec<Skipped>,
}

fn resolve(repo: Option<&Repo>, revision: Option<&String>) -> Result<Option<Id>> {
    let commit = |revision: &String| {
        repo.and_then(|repo| repo.resolve(revision)).with_context(|| format!("`{revision}` names no commit"))
    };
    revision.map(commit).transpose()
}

impl Args {
    /// A plain `check` of one path.
    pub fn of(path: &str) -> Self {
        Self { targets: vec![path.to_owned()], ..Self::default() }
    }

    pub fn run(mut self, output: Output) -> Result<Exit> {
        // Git names its index to the hooks of a commit.
        if self.hook && std::env::var_os("GIT_INDEX_FILE").is_some() {
            (self.staged, self.since) = (true, Some("HEAD".to_owned()));
        }
        let has_draft = self.targets.iter().any(|name| name == DRAFT);
        anyhow::ensure!(
            has_draft || self.draft_path.is_none(),
            "--as is for a draft on standard input, which is named `-`"
        );
        self.check(output)
    }

    fn check(&self, output: Output) -> Result<Exit> {
        let format = if output.is_json() { FindingsFormat::Json } else { self.format };
        // A folder of reports can be proved outside any repository.
        let home = Repo::discover();
        let named = self.source.as_deref().map(|source| Origin::parse(source).obtain()).transpose()?;
        let revision = resolve(named.as_ref().or(home.as_ref().ok()), self.rev.as_ref())?;
        let prover =
            Prover { home: home.as_ref().ok(), source: self.source.as_deref(), revision: revision.clone() };
        let (mut total, mut paths, mut sets) = (Total::default(), Vec::new(), Vec::new());
        for name in &self.targets {
            let Some(mut proof) = prove(&prover, name).with_context(|| format!("cannot check {name}"))?
            else {
                paths.push(name);
                continue;
            };
            if self.require_evidence {
                proof.findings.extend(require_coverage(name, proof.verification.as_ref()));
            }
            if format == FindingsFormat::Human {
                output::proof(name, &proof);
            }
            total.proof.absorb(proof);
            sets.extend(home.as_ref().ok().and_then(|repo| tracked_folder(repo, name)));
        }
        let wants_documents = self.targets.is_empty() || !paths.is_empty();
        if wants_documents || (named.is_none() && !sets.is_empty()) {
            let inspection = self.inspect(named.map_or(home, Ok)?, revision, &paths, &sets)?;
            if format == FindingsFormat::Human && (wants_documents || inspection.documents > 0) {
                output::survey(&inspection, self.notes);
            }
            let Inspection { documents, skipped, verification, findings } = inspection;
            if self.require_evidence
                && wants_documents
                && verification.is_none()
                && !findings.iter().any(Finding::blocks)
            {
                output::warn("none of these documents has an evidence file, so no evidence was required");
            }
            (total.documents, total.skipped) = (documents, skipped);
            total.proof.absorb(Proof { findings, verification, ..Proof::default() });
        }
        match format {
            FindingsFormat::Human => {}
            FindingsFormat::Json => output::json(&total)?,
            FindingsFormat::Github => output::github(&total.proof.findings, self.notes),
            FindingsFormat::Sarif => output::json(&output::sarif(&total.proof.findings))?,
        }
        Ok(Exit::done_if(!total.proof.findings.iter().any(Finding::blocks)))
    }

    /// Checks the documents at some paths, and those that lie among the `sets` which were proved.
    fn inspect(
        &self,
        repo: Repo,
        revision: Option<Id>,
        paths: &[&String],
        sets: &[String],
    ) -> Result<Inspection> {
        let inside = |path: &&String| {
            anyhow::ensure!(
                !path.starts_with("correx/") || Path::new(path).exists(),
                "there is no publication `{path}`"
            );
            repo.path_from_root(Path::new(path))
                .with_context(|| format!("`{path}` is outside the repository"))
        };
        let (drafts, files): (Vec<_>, Vec<_>) = paths.iter().copied().partition(|path| *path == DRAFT);
        let mut paths = files.iter().map(inside).collect::<Result<Vec<_>>>()?;
        let draft = self.draft_path.as_ref().map_or(Ok("draft.md".to_owned()), |path| inside(&path))?;
        // Before the first commit there is no HEAD, and everything is new.
        let is_unborn = self.since.as_deref() == Some("HEAD") && repo.resolve("HEAD").is_none();
        let since = resolve(Some(&repo), self.since.as_ref().filter(|_| !is_unborn))?;
        let state = revision
            .map_or(if self.staged { Snapshot::Staged } else { Snapshot::WorkingTree }, Snapshot::Commit);
        let mut survey = Survey::new(repo, state, since)?;
        if !drafts.is_empty() {
            anyhow::ensure!(is_checked_path(&draft), "--as must name a Markdown file, and `{draft}` is none");
            let text = read_text(Path::new(DRAFT))?;
            anyhow::ensure!(!text.trim().is_empty(), "standard input is empty");
            survey.include_bytes(&draft, text.into_bytes())?;
            paths.push(draft);
        }
        let mut survey = survey.naming(paths.clone());
        paths.iter().try_for_each(|path| survey.include(path))?;
        let has_documents = |set: &&String| survey.select(std::slice::from_ref(set)).is_ok();
        paths.extend(sets.iter().filter(has_documents).cloned());
        if paths.is_empty() && !self.targets.is_empty() {
            return Ok(Inspection::default());
        }
        inspect(&survey, &paths, sets, self.require_evidence)
    }
}

/// A folder's path from the root, if it is committed. Such a folder may hold other documents beside a set.
fn tracked_folder(repo: &Repo, name: &str) -> Option<String> {
    let path = repo.path_from_root(Path::new(name)).filter(|_| Path::new(name).is_dir())?;
    repo.entry(&repo.resolve("HEAD")?, &path).ok()?.map(|_| path)
}

/// `None` if the name is that of no set.
fn prove(prover: &Prover<'_>, name: &str) -> Result<Option<Proof>> {
    let folder = Path::new(name);
    if Set::is_folder(folder) {
        let mut proof = prover.prove_folder(&Set::in_folder(folder)?)?;
        for finding in &mut proof.findings {
            finding.file = folder.join(&finding.file).to_string_lossy().into_owned();
        }
        return Ok(Some(proof));
    }
    let Some(repo) = prover.home else { return Ok(None) };
    let Some(publication) = find_publication(repo, name) else {
        let run = name
            .strip_prefix("correx/")
            .map(RunId::new)
            .filter(|run| run_ids(repo).is_ok_and(|ids| ids.contains(run)));
        return run.map(|run| prover.prove_run(repo, &run)).transpose();
    };
    prover.prove_publication(repo, &publication).map(Some)
}
