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

type Contents = BTreeMap<String, Vec<u8>>;

/// The file that each transcript goes to. With several, `output` is a folder.
pub fn destinations(
    originals: &BTreeMap<String, PathBuf>,
    output: &Path,
) -> Result<BTreeMap<String, PathBuf>> {
    let is_folder =
        originals.len() > 1 || output.is_dir() || output.as_os_str().as_encoded_bytes().ends_with(b"/");
    ensure!(
        !is_folder || !output.is_file(),
        "{} is a file; several transcripts need a folder",
        output.display()
    );
    ensure!(!output.ends_with("-"), "a transcript is written to a file, and not to standard output");
    Ok(originals
        .keys()
        .map(|name| (name.clone(), if is_folder { output.join(name) } else { output.to_owned() }))
        .collect())
}

/// Nothing is written if an original, or an earlier output, has been edited since.
pub fn apply(run: &Run<'_>, ApplyOptions { output, except, .. }: &ApplyOptions) -> Result<Applied> {
    let (mut settings, id) = (Settings::load(run.repo, &run.id)?, &run.id);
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
    let (mut due, mut in_the_way) = (Vec::new(), Vec::new());
    for (name, bytes) in &contents {
        let path = targets
            .get(name)
            .ok_or_else(|| advise(format!("this clone does not know where {name} came from"), &elsewhere))?;
        let mut known = settings.files.originals.values().chain(&settings.files.written_paths);
        if path.is_file() {
            let is_known = known.any(|it| it.canonicalize().ok() == path.canonicalize().ok());
            let found = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
            let blob = hash_blob(&found, &run.tip)?;
            if found == *bytes {
                continue;
            } else if !is_known {
                in_the_way.extend(
                    (!found.is_empty() && !is_version(run, name, &blob)).then(|| (name.clone(), found)),
                );
            } else if !is_version(run, name, &blob) && !settings.files.written_blobs.contains(&blob) {
                return Err(advise(
                    format!(
                        "nothing is written, because {} has changed since the run read or wrote it",
                        path.display()
                    ),
                    elsewhere,
                ));
            }
        }
        due.push((path, bytes));
    }
    settings
        .files
        .written_blobs
        .extend(due.iter().map(|(_, bytes)| hash_blob(bytes, &run.tip)).collect::<Result<Vec<_>>>()?);
    settings.files.written_paths.extend(due.iter().filter_map(|(path, _)| std::path::absolute(path).ok()));
    settings.save(run.repo, id)?;
    let saved = save_files(run.repo, id, in_the_way, &format!("Files that {id} wrote over"))?;
    warnings.extend(
        saved.map(|name| format!("the output replaces other text, which `git show {name}` still shows")),
    );
    replace_all(due.iter().map(|(path, bytes)| (path.to_path_buf(), &bytes[..])))?;
    let here = std::env::current_dir().unwrap_or_default();
    let written =
        due.iter().map(|(path, _)| path.strip_prefix(&here).unwrap_or(path).to_string_lossy().into_owned());
    Ok(Applied { warnings, ..Applied::to(written.collect()) })
}

/// A warning for each transcript that still has corrected words where no edit reaches.
fn leftovers(run: &Run<'_>, except: &BTreeSet<usize>) -> Result<Vec<String>> {
    let edits = by_transcript(all_applied(run).filter(|it| !except.contains(&it.number)));
    let originals = EditedTranscripts::original(run)?.transcripts;
    let warning = |(index, edits): (usize, Vec<Proposed<'_>>)| {
        let proposals = edits.iter().map(|it| &it.state.current.proposal);
        let fields =
            originals[index].leftovers(proposals.map(|it| [&*it.original_text, &*it.corrected_text]));
        let listed = commas(fields.iter().map(|field| format!("`{field}`")));
        let (name, listed) = (&run.spec.transcripts[index].name, shorten(&listed, 2000));
        (!fields.is_empty())
            .then(|| format!("in {name}, corrected words still stand as they were in {listed}"))
    };
    Ok(edits.into_iter().filter_map(warning).collect())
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
    let applied = BTreeSet::from_iter(all_applied(run).map(|it| it.number));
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
        let stored =
            run.state.versions.iter().map(|(name, it)| Ok((name.to_string(), run.repo.bytes(&it.blob)?)));
        return Ok((stored.collect::<Result<_>>()?, Vec::new()));
    }
    let (transcripts, lost) = without(run, except)?;
    let names = run.spec.transcripts.iter().map(|given| given.name.clone());
    let also_dropped = lost
        .iter()
        .map(|number| format!("E{number} is left out too: it rested on an edit that you dropped"))
        .collect();
    Ok((names.zip(transcripts.iter().map(|transcript| transcript.bytes())).collect(), also_dropped))
}
