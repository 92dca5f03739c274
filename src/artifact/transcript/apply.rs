//! Gives corrected transcripts back: over their originals, or where the user says.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::current::{EditedTranscripts, Proposed, applied, by_transcript, without};
use crate::artifact::applying::{Applied, ApplyOptions};
use crate::format::{Event, TextId};
use crate::git::hash_blob;
use crate::run::store::{Run, Settings, save_files};
use crate::util::error::advise;
use crate::util::id::Id;
use crate::util::text::{commas, shorten};
use crate::util::user_files::replace_all;

/// A JSON file may have any number of fields, and a warning that lists them should fit on a screen.
const MAX_LISTED_BYTES: usize = 2000;

type Contents = BTreeMap<String, Vec<u8>>;

/// The file that each transcript goes to. With several, `output` is a folder.
pub fn destinations(
    originals: &BTreeMap<String, PathBuf>,
    output: &Path,
) -> Result<BTreeMap<String, PathBuf>> {
    let is_folder =
        originals.len() > 1 || output.is_dir() || output.as_os_str().as_encoded_bytes().ends_with(b"/");
    let shown = output.display();
    ensure!(!is_folder || !output.is_file(), "{shown} is a file; several transcripts need a folder");
    ensure!(!output.ends_with("-"), "a transcript is written to a file, and not to standard output");
    let place = |name: &str| if is_folder { output.join(name) } else { output.to_owned() };
    Ok(originals.keys().map(|name| (name.clone(), place(name))).collect())
}

/// Nothing is written if an original, or an earlier output, has been edited since.
pub fn apply(run: &Run<'_>, ApplyOptions { output, except, .. }: &ApplyOptions) -> Result<Applied> {
    let mut settings = Settings::load(run.repo, &run.id)?;
    let id = &run.id;
    let except = edit_numbers(run, except)?;
    let (contents, mut warnings) = corrected(run, &except)?;
    warnings.extend(leftovers(run, &except)?);
    let targets = match output {
        Some(output) => {
            destinations(&contents.keys().map(|name| (name.clone(), PathBuf::new())).collect(), output)?
        }
        None => settings.files.originals.clone(),
    };
    let elsewhere = format!("`git correx apply {id} -o PATH` writes it elsewhere");
    let mut due = Vec::new();
    let mut in_the_way = Vec::new();
    for (name, bytes) in &contents {
        let path = targets
            .get(name)
            .ok_or_else(|| advise(format!("this clone does not know where {name} came from"), &elsewhere))?;
        let mut known = settings.files.originals.values().chain(&settings.files.written_paths);
        if path.is_file() {
            let is_known = known.any(|other| other.canonicalize().ok() == path.canonicalize().ok());
            let found = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
            let blob = hash_blob(&found, &run.tip)?;
            if found == *bytes {
                continue;
            }
            let is_version = is_version(run, name, &blob);
            if is_known && !is_version && !settings.files.written_blobs.contains(&blob) {
                let path = path.display();
                let cause =
                    format!("nothing is written, because {path} has changed since the run read or wrote it");
                return Err(advise(cause, elsewhere));
            }
            if !is_known && !is_version && !found.is_empty() {
                in_the_way.push((name.clone(), found));
            }
        }
        due.push((path, bytes));
    }
    for (path, bytes) in &due {
        settings.files.written_blobs.insert(hash_blob(bytes, &run.tip)?);
        settings.files.written_paths.extend(std::path::absolute(path).ok());
    }
    settings.save(run.repo, id)?;
    if let Some(name) = save_files(run.repo, id, in_the_way, &format!("Files that {id} wrote over"))? {
        warnings.push(format!("the output replaces other text, which `git show {name}` still shows"));
    }
    replace_all(due.iter().map(|(path, bytes)| (path.to_path_buf(), &bytes[..])))?;
    let here = std::env::current_dir().unwrap_or_default();
    let written =
        due.iter().map(|(path, _)| path.strip_prefix(&here).unwrap_or(path).to_string_lossy().into_owned());
    Ok(Applied { warnings, ..Applied::to(written.collect()) })
}

/// A warning for each transcript that still has corrected words where no edit reaches.
fn leftovers(run: &Run<'_>, except: &BTreeSet<usize>) -> Result<Vec<String>> {
    let edits = by_transcript(all_applied(run).filter(|edit| !except.contains(&edit.number)));
    let originals = EditedTranscripts::original(run)?.transcripts;
    let mut warnings = Vec::new();
    for (index, edits) in edits {
        let proposals = edits.iter().map(|edit| &edit.state.current.proposal);
        let texts = proposals.map(|proposal| [&*proposal.original_text, &*proposal.corrected_text]);
        let fields = originals[index].leftovers(texts);
        if !fields.is_empty() {
            let name = &run.spec.transcripts[index].name;
            let listed = commas(fields.iter().map(|field| format!("`{field}`")));
            let listed = shorten(&listed, MAX_LISTED_BYTES);
            warnings.push(format!("in {name}, corrected words still stand as they were in {listed}"));
        }
    }
    Ok(warnings)
}

/// Whether a transcript has had this content at any point of the run.
fn is_version(run: &Run<'_>, name: &str, blob: &Id) -> bool {
    let id = TextId::File(name.to_owned());
    run.events().any(|event| {
        matches!(event, Event::Imported { texts, .. } | Event::StageApplied { transcripts: texts, .. } if texts.get(&id) == Some(blob))
    })
}

fn all_applied<'a>(run: &'a Run<'_>) -> impl Iterator<Item = Proposed<'a>> {
    (0..run.state.steps.len()).flat_map(|step| applied(run, step))
}

/// The numbers of the applied edits that the user names.
fn edit_numbers(run: &Run<'_>, ids: &[String]) -> Result<BTreeSet<usize>> {
    let applied: BTreeSet<_> = all_applied(run).map(|edit| edit.number).collect();
    let number = |id: &String| {
        let number =
            id.trim().trim_start_matches(['E', 'e']).parse().ok().filter(|number| applied.contains(number));
        number.ok_or_else(|| {
            advise(format!("{id} is no applied edit"), format!("`git correx log {}` lists them", run.id))
        })
    };
    ids.iter().map(number).collect()
}

/// The transcripts without some edits, and a warning for each other edit that had to go with those.
fn corrected(run: &Run<'_>, except: &BTreeSet<usize>) -> Result<(Contents, Vec<String>)> {
    if except.is_empty() {
        let versions = run.state.versions.iter();
        let stored = versions.map(|(name, version)| Ok((name.to_string(), run.repo.bytes(&version.blob)?)));
        return Ok((stored.collect::<Result<_>>()?, Vec::new()));
    }
    let (transcripts, lost) = without(run, except)?;
    let names = run.spec.transcripts.iter().map(|given| given.name.clone());
    let contents = names.zip(transcripts.iter().map(|transcript| transcript.bytes())).collect();
    let warning = |number| format!("E{number} is left out too: it rested on an edit that you dropped");
    Ok((contents, lost.iter().map(warning).collect()))
}
