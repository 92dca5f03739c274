//! Opening a run that writes reports, from nothing or from an earlier set.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;

use super::refresh::Refresh;
use crate::artifact::opening::{Opened, Opening, Predecessor, SourceRequest};
use crate::artifact::source::{PinnedSource, source_limits};
use crate::artifact::writing::SOURCE_CHANGES_FOLDER;
use crate::evidence::passages;
use crate::format::{Evidence, FiledResult, PassageKey, TextId};
use crate::page::normalise;
use crate::run::store::{Import, NewRun};
use crate::util::error::advise;

pub fn open(opening: &Opening<'_>, request: &SourceRequest<'_>) -> Result<Opened> {
    let from = request.from.as_ref();
    let earlier = |id: &TextId| Some((id.clone(), normalise(from?.texts.get(&id.path())?)));
    let reports: BTreeMap<_, _> = opening.workflow.published().filter_map(|text| earlier(&text.id)).collect();
    if from.is_some() && reports.is_empty() {
        let cause = format!("that set holds no report of the workflow `{}`", opening.workflow_name);
        return Err(advise(cause, "name the workflow that wrote it"));
    }
    let mut pinned = PinnedSource::new(opening.repo, request)?;
    pinned.source.scope = match from.and_then(|from| from.manifest.as_ref()) {
        Some(manifest) if opening.paths.is_empty() => manifest.scope.clone(),
        _ => pinned.scope(opening.paths)?,
    };
    // Looking at every file costs nothing if they are few, or will be checked out anyway.
    let is_thorough = opening.checks_out || pinned.source.is_small().unwrap_or(true);
    let mut run = pinned.new_run(opening, from, source_limits(&pinned.source, is_thorough)?)?;
    if let Some(from) = from {
        refresh(&mut run, &pinned, from, reports)?;
    }
    Ok(pinned.opened(run, is_thorough))
}

/// Makes the earlier set's reports the first versions, mends the quotations that only moved, and
/// keeps for the verifiers how the source has changed.
fn refresh(
    run: &mut NewRun,
    pinned: &PinnedSource,
    from: &Predecessor,
    reports: BTreeMap<TextId, String>,
) -> Result<()> {
    let source = &pinned.source;
    let earlier = from.manifest.as_ref().map(|manifest| &manifest.source);
    let refresh = Refresh::new(source, earlier)?;
    let mended = reports.iter().map(|(id, text)| (id.clone(), refresh.mend(text)));
    let mended: BTreeMap<_, _> = mended.filter(|(id, text)| reports[id] != *text).collect();
    if earlier.is_some_and(|pin| pin.commit != source.commit) {
        let paths = ["source.diff", "source.changes"].map(|name| format!("{SOURCE_CHANGES_FOLDER}/{name}"));
        run.files
            .extend(paths.into_iter().zip(refresh.source_changes(reports.values().chain(mended.values()))?));
    }
    let texts = reports.iter().map(|(id, text)| (id, mended.get(id).unwrap_or(text)));
    pinned.inherit(run, rekeyed(from.results.clone(), &reports, &mended), texts)?;
    run.imports = vec![Import::of("import", reports), Import::of("mend the moved quotations of", mended)];
    Ok(())
}

/// A mended line number changes a passage's text and none of its claims, so its result goes with it.
fn rekeyed(
    mut results: Vec<FiledResult>,
    reports: &BTreeMap<TextId, String>,
    mended: &BTreeMap<TextId, String>,
) -> Vec<FiledResult> {
    let pairs =
        mended.iter().flat_map(|(id, text)| passages(id, &reports[id]).into_iter().zip(passages(id, text)));
    let new_keys: HashMap<_, _> = pairs.map(|(old, new)| (old.key, new.key)).collect();
    let renew = |key: &mut PassageKey| *key = new_keys.get(key).unwrap_or(key).clone();
    for FiledResult { result, .. } in &mut results {
        renew(&mut result.passage);
        for piece in &mut result.evidence {
            if let Evidence::Record { passage, .. } = piece {
                renew(passage);
            }
        }
    }
    results
}
