//! Writes a set into a folder, over nothing but an earlier export's unmodified files, and finds where a
//! folder's set came from.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::Result;

use super::build::accepted_set;
use super::overview::follows_from;
use crate::format::{FILES, MANIFEST, OVERVIEW, PinnedText};
use crate::git::{Repo, hash_blob};
use crate::run::store::{Publication, Run, Set, find_publication};
use crate::util::error::advise;
use crate::util::files;
use crate::util::id::Id;
use crate::util::text::{clean, commas, is_plain_name};

/// Returns the names of the files written.
pub fn export<'a>(set: &'a Set, folder: &Path) -> Result<Vec<&'a str>> {
    // The user's own files go back under their own paths. Our README.md could collide with one of
    // them, so they are written alone.
    let documents = set.files.iter().filter_map(|(name, bytes)| Some((name.strip_prefix(FILES)?, bytes)));
    let mut contents: BTreeMap<_, _> = documents.collect();
    let replaceable = if contents.is_empty() { replaceable_in(folder)? } else { BTreeSet::new() };
    if contents.is_empty() {
        contents.extend(set.files.iter().map(|(name, bytes)| (name.as_str(), bytes)));
    }
    if let Some(name) = contents.keys().find(|name| !files::is_safe_path(name)) {
        anyhow::bail!("this is no publication: it holds `{name}`");
    }
    let is_in_the_way = |name: &&&str| {
        let path = folder.join(name);
        let is_foreign = path.symlink_metadata().is_ok() && !replaceable.contains(**name);
        is_foreign && fs::read(path).ok().as_ref() != Some(contents[*name])
    };
    let in_the_way = commas(contents.keys().filter(is_in_the_way));
    if !in_the_way.is_empty() {
        let folder = folder.display();
        let cause =
            format!("{folder} holds files that no export wrote, or that were edited since: {in_the_way}");
        return Err(advise(cause, "move them away, or export to another folder"));
    }
    for name in replaceable.iter().filter(|name| !contents.contains_key(name.as_str())) {
        files::remove(&folder.join(name))?;
    }
    // The manifest goes last: until then the old one says which files may be replaced.
    let mut names: Vec<_> = contents.keys().copied().collect();
    names.sort_by_key(|name| *name == MANIFEST);
    for name in &names {
        files::write(&folder.join(name), contents[name])?;
    }
    Ok(names)
}

/// The files of an earlier export that still have the bytes that its manifest pins.
fn replaceable_in(folder: &Path) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    let earlier = Set::is_folder(folder).then(|| Set::in_folder(folder)).transpose()?;
    let Some((manifest, earlier)) = earlier.and_then(|set| Some((set.manifest().ok()?, set))) else {
        return Ok(names);
    };
    for (name, blob) in manifest.pinned() {
        if earlier.files.get(&name).map(|bytes| hash_blob(bytes, blob)).transpose()?.as_ref() == Some(blob) {
            names.insert(name);
        }
    }
    // Nothing pins the manifest. It is unedited if it is in our own form, and agrees with the overview.
    let agrees = !names.contains(OVERVIEW)
        || earlier.text(OVERVIEW).is_some_and(|overview| follows_from(&manifest, &overview));
    if agrees && earlier.text(MANIFEST) == Some(serde_yaml::to_string(&manifest)?) {
        names.insert(MANIFEST.to_owned());
    }
    Ok(names)
}

pub(super) enum ExportOrigin {
    Tag(Id),
    Run,
    /// The set seems to come from this tag or run, but its manifest differs under this key.
    Differs(String, &'static str),
}

pub(super) fn origin_of(repo: &Repo, set: &Set) -> Result<Option<ExportOrigin>> {
    let manifest = set.manifest()?;
    let mut origin = None;
    if !is_plain_name(&manifest.name) || !is_plain_name(manifest.run.as_str()) {
        return Ok(origin);
    }
    let mut compare = |name: String, other: Result<Set>| {
        let Some((theirs, other)) = other.ok().and_then(|set| Some((set.manifest().ok()?, set))) else {
            return false;
        };
        if other.text(MANIFEST) == set.text(MANIFEST).map(|text| clean(&text)) {
            return true;
        }
        // With more or fewer verdicts it is another state of the run, and with nothing in common another clone's run.
        let has_text = |text: &PinnedText| theirs.texts.values().any(|other| other.blob == text.blob);
        let is_related = theirs.request == manifest.request || manifest.texts.values().any(has_text);
        if is_related && theirs.source == manifest.source && theirs.verdicts.len() == manifest.verdicts.len()
        {
            let key = manifest.differences(&theirs).first().copied().unwrap_or(MANIFEST);
            origin.get_or_insert(ExportOrigin::Differs(name, key));
        }
        false
    };
    for name in repo.refs(&format!("refs/tags/correx/{}/v*", manifest.name))? {
        if let Some(Publication { tag, commit }) = find_publication(repo, &name)
            && compare(tag, Set::at(repo, &commit))
        {
            return Ok(Some(ExportOrigin::Tag(commit)));
        }
    }
    let of_run = Run::load(repo, &manifest.run).and_then(|run| accepted_set(&run, &manifest.name));
    Ok(if compare(format!("correx/{}", manifest.run), of_run) { Some(ExportOrigin::Run) } else { origin })
}
