//! A publication's `README.md`.
//!
//! `check` proves an overview by writing it again, so its words are a part of the stored format.

use std::collections::{BTreeSet, HashMap};

use crate::artifact::Artifacts;
use crate::evidence::Verification;
use crate::format::{MANIFEST, Manifest, SET_EVIDENCE, TextId, TextKind};
use crate::page::Page;
use crate::run::workflow::Workflow;
use crate::util::text::{bullet, commas, count, fenced};

/// The numbers of the limits that an overview lists.
pub fn limit_ids(overview: &str) -> Vec<&str> {
    let document = Page::parse(overview);
    document.prose().filter_map(|line| Some(line.text.strip_prefix("- **")?.split_once("**: ")?.0)).collect()
}

pub fn render(manifest: &Manifest, workflow: &Workflow) -> String {
    let paths: Vec<_> = workflow.published().map(|text| text.id.path()).collect();
    render_with(manifest, &workflow.description, &paths)
}

/// Whether an overview says what its manifest does. The manifest has neither the workflow's description nor the
/// order of its texts, so those are taken from the overview.
pub fn follows_from(manifest: &Manifest, overview: &str) -> bool {
    let opening = overview.split_once("\n\n").and_then(|(_, rest)| rest.split_once("The source is commit `"));
    let listing = overview.rsplit_once("\n## Reports\n\n").map_or("", |(_, listing)| listing);
    let places: HashMap<_, _> = listing.lines().zip(0..).collect();
    let mut paths: Vec<_> = manifest.texts.keys().cloned().collect();
    paths.sort_by_cached_key(|path| places.get(&*format!("- {}", link(path))).copied());
    render_with(manifest, opening.map_or("", |(description, _)| description), &paths) == overview
}

fn link(path: &str) -> String {
    format!("[{}]({path})", TextId::of_path(path))
}

fn render_with(manifest: &Manifest, description: &str, paths: &[String]) -> String {
    let Manifest { name, source, scope, .. } = manifest;
    let mut text = format!("# {name}\n\n");
    if !description.is_empty() {
        text += &format!("{}.\n\n", description.trim().trim_end_matches('.'));
    }
    text += &format!("The source is commit `{}`", source.commit);
    if let Some(base) = &source.base {
        text += &format!(", on a branch from `{base}`");
    }
    if !scope.is_empty() {
        text += &format!(", cut to {}", commas(scope.iter().map(|path| format!("`{path}`"))));
    }
    text += ".\n";
    if let Some(coverage) = manifest.coverage {
        let verification = Verification { coverage, verified_by: manifest.verified_by.clone() };
        text += &format!("\n## Coverage\n\n{verification}.\n");
        if let Some(worker) = &manifest.same_worker {
            text += &format!("\nThe author and the verifier cannot be told apart: both were `{worker}`.\n");
        }
        if !coverage.is_complete() {
            text +=
                "\n**An unchecked passage has no evidence.** Nothing shows that a verifier has read it.\n";
        }
        if manifest.evidence.is_some() {
            text += &format!("\n[{SET_EVIDENCE}]({SET_EVIDENCE}) has the lines that back each passage.\n");
        }
    }
    if let Some(request) = &manifest.request {
        text += &format!("\n## Request\n\n{}", fenced(request));
    }

    text += "\n## Limits\n\n";
    text.extend(manifest.limits.iter().map(|limit| bullet(&format!("**{}**: {}", limit.id, limit.text))));
    if manifest.limits.is_empty() {
        text += "None were raised.\n";
    }

    text + &reports(manifest, paths) + &verification(manifest)
}

fn reports(manifest: &Manifest, paths: &[String]) -> String {
    let mut text = "\n## Reports\n\n".to_owned();
    text.extend(paths.iter().map(|path| bullet(&link(path))));
    let reconciles =
        |path: &&String| manifest.texts.get(*path).is_some_and(|text| text.kind == TextKind::Reconciliation);
    let links = commas(paths.iter().filter(reconciles).map(|path| link(path)));
    if !links.is_empty() {
        let records: BTreeSet<_> = manifest.supersessions.iter().map(|old| &old.record).collect();
        let index = if records.is_empty() { "none".to_owned() } else { commas(records) };
        text += &format!("\nAmended or superseded records: {index}; {links}.\n");
        text += if manifest.supersessions.is_empty() { "" } else { "\n" };
        for old in &manifest.supersessions {
            text += &bullet(&format!("{} is superseded by {}", old.record, old.by));
        }
    }
    text
}

fn verification(manifest: &Manifest) -> String {
    let mut text = "\n## Verification\n\n".to_owned();
    for verdict in &manifest.verdicts {
        let raised = format!("raised {}", count(verdict.blockers.len(), "blocker"));
        let result = if verdict.blockers.is_empty() { "passed" } else { &raised };
        text += &bullet(&format!("`{}` {result}", verdict.job));
    }
    for stage in &manifest.stages {
        let made = format!("made {}", count(stage.applied, "edit"));
        text += &bullet(&format!("`{}` {}", stage.stage, if stage.skipped { "was skipped" } else { &made }));
    }
    text.extend(manifest.decisions.iter().map(|decision| bullet(&decision.to_string())));
    let checked = Artifacts::default().of_manifest(manifest).capabilities().checked_by_code;
    text + &format!(
        "\n{checked}; what the reports make of them is their \
         verifiers' judgement. [{MANIFEST}]({MANIFEST}) pins each version, and `git correx check` proves it.\n"
    )
}
