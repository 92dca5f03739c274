//! Opening a run on the user's transcripts, which need not be in any repository.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::apply::destinations;
use super::current::GLOSSARY_PATH;
use super::rules::file::{Encoding, Transcript, divide};
use super::rules::glossary::{Finder, Glossary, divided_mishearings};
use super::rules::language::other_than_english;
use crate::artifact::opening::{Opened, Opening, TranscriptRequest};
use crate::format::{Pin, Reading, RunSpec, Section, TextId, TranscriptFile};
use crate::git::Repo;
use crate::run::store::{Import, NewRun};
use crate::util::error::advise;
use crate::util::files::{MAX_TRANSCRIPT_BYTES, expand_home, is_safe_path, read_limited, read_stream};
use crate::util::text::{commas, count, shorten};
use crate::worker::Spec;

/// Tens of thousands of terms fit, so a larger file is something else.
const GLOSSARY_BYTES: u64 = 2 << 20;

pub fn open(opening: Opening<'_>, request: &TranscriptRequest<'_>) -> Result<Opened> {
    let Opening { repo, workflow_name, text, paths, settings, .. } = opening;
    if paths.is_empty() {
        let help = "name one, as in `git correx run transcript call.srt`";
        return Err(advise("there is no transcript to correct", help));
    }
    let glossary = match request.glossary {
        Some(path) => read_glossary(path, request.encoding)?,
        None => Glossary::new(Vec::new())?,
    };
    let mishearings = glossary.mishearings()?;
    let paths = names(paths)?;
    let mut transcripts = Vec::new();
    let mut sections = Vec::new();
    let mut originals = BTreeMap::new();
    let mut warnings = Vec::new();
    for (index, (name, path)) in paths.iter().enumerate() {
        let (transcript, bytes) =
            read(name, path, request.encoding).with_context(|| format!("cannot read {name}"))?;
        let language = other_than_english(&transcript, request.language).filter(|_| !request.exact);
        let unsupported = language.as_deref().filter(|_| !glossary.terms.is_empty());
        warnings.extend(limits_of(name, &transcript, unsupported, &mishearings));
        for segments in divide(&transcript.segments) {
            sections.push(Section { transcript: index, segments });
        }
        let encoding = transcript.encoding().name().to_owned();
        let exact = request.exact || language.is_some();
        transcripts.push(TranscriptFile { name: name.clone(), encoding, reading: Reading::Third, exact });
        originals.insert(TextId::File(name.clone()), bytes);
    }
    if let Some(output) = request.output {
        let output = settings.files.output.insert(std::path::absolute(expand_home(output))?);
        warnings.extend(check_output(&paths, output, request.glossary)?);
    }
    settings.files.originals = paths;
    let has_no_model = settings.workers.default == Some(Spec::Builtin) && settings.workers.by_role.is_empty();
    warnings.extend(glossary_warning(&glossary, request.glossary.is_some(), has_no_model));
    let spec = RunSpec::new(workflow_name.to_owned(), pin(repo, &originals)?, text);
    let mut run = NewRun::new(RunSpec { transcripts, sections, ..spec });
    run.files.insert(GLOSSARY_PATH.to_owned(), glossary.to_json());
    run.imports.push(Import::of("import", originals));
    let summary = format!("with {}", count(glossary.terms.len(), "term"));
    Ok(Opened { run, summary, warnings, unseen_edits: None })
}

fn glossary_warning(glossary: &Glossary, is_given: bool, has_no_model: bool) -> Option<String> {
    if glossary.terms.is_empty() && has_no_model {
        let lack = if is_given { "an empty glossary" } else { "no --glossary" };
        return Some(format!("with {lack} and no model as --worker, there is nothing to correct it by"));
    }
    let (heard, name) = glossary.terms.iter().find_map(|term| Some((term.misheard.first()?, &term.name)))?;
    glossary.lacks_header.then(|| format!("the glossary has no header, so its first column is taken for the names: `{heard}` becomes `{name}`"))
}

fn read(name: &str, path: &Path, encoding: Option<Encoding>) -> Result<(Transcript, Vec<u8>)> {
    let bytes = read_limited(&path.canonicalize()?, MAX_TRANSCRIPT_BYTES)?.context("it is gone")?;
    Ok((Transcript::parse(name, &bytes, encoding)?, bytes))
}

/// Warnings about what will not be corrected in a transcript.
fn limits_of(
    name: &str,
    transcript: &Transcript,
    language: Option<&str>,
    mishearings: &Finder,
) -> Vec<String> {
    let stale =
        |field| format!("in {name}, `{field}` differs from the segments' text, and is not corrected there");
    let mut warnings: Vec<_> = transcript.stale_copies.iter().map(stale).collect();
    warnings.extend(language.map(|language| {
        format!("{name} is not in English ({}), so `builtin` applies only listed mishearings; `--language en` overrules that", shorten(language, 30))
    }));
    let divided = divided_mishearings(&transcript.segments, mishearings);
    if !divided.is_empty() {
        let places = commas(divided.iter().map(|(id, heard)| format!("`{heard}` in segment {id}")));
        let cause = "a listed mishearing runs into the next cue or line, and is not corrected";
        warnings.push(format!("in {name}, {cause}: {}", shorten(&places, 1000)));
    }
    warnings
}

fn read_glossary(path: &Path, encoding: Option<Encoding>) -> Result<Glossary> {
    let read = || {
        let bytes = read_stream(File::open(expand_home(path))?, GLOSSARY_BYTES)?;
        // --encoding may be meant for the transcript alone, so a glossary that is valid UTF-8 is read as that.
        let (_, text) = Encoding::decode(&bytes, None).or_else(|_| Encoding::decode(&bytes, encoding))?;
        let extension = path.extension().unwrap_or_default();
        let is_table = extension.eq_ignore_ascii_case("csv") || extension.eq_ignore_ascii_case("tsv");
        if is_table { Glossary::parse_table(&text) } else { Glossary::parse(&text) }
    };
    read().with_context(|| format!("cannot read the glossary {}", path.display()))
}

/// Refuses an `-o` that cannot work, before anything is spent. Returns the warnings about one that can.
fn check_output(
    paths: &BTreeMap<String, PathBuf>,
    output: &Path,
    glossary: Option<&Path>,
) -> Result<Vec<String>> {
    let glossary = glossary.and_then(|path| expand_home(path).canonicalize().ok());
    let mut warnings = Vec::new();
    for (name, path) in destinations(paths, output)? {
        ensure!(glossary.is_none() || path.canonicalize().ok() != glossary, "-o names the glossary");
        if path.extension().is_some_and(|extension| Some(extension) != Path::new(&name).extension()) {
            warnings.push(format!("{} will have the format of {name}, whatever its name", path.display()));
        }
    }
    Ok(warnings)
}

/// Every run pins a source commit. For transcripts it is a commit of the originals alone.
fn pin(repo: &Repo, originals: &BTreeMap<TextId, Vec<u8>>) -> Result<Pin> {
    let files = originals.iter().map(|(id, bytes)| Ok((id.to_string(), Some(repo.store(bytes)?))));
    let tree = repo.write_tree(None, &files.collect::<Result<Vec<_>>>()?)?;
    let commit = repo.write_commit(&tree, None, "The transcripts as they were given\n")?;
    Ok(Pin { commit, repository: None, base: None })
}

/// Each file's own name; or if two share one, the paths from the folder that holds them all.
fn names(given: &[PathBuf]) -> Result<BTreeMap<String, PathBuf>> {
    let absolute = |path: &PathBuf| {
        let path = expand_home(path);
        let real = path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(!real.is_dir(), "{} is a folder; name the transcripts in it", path.display());
        let folder = std::path::absolute(&path)?.with_file_name("").canonicalize()?;
        Ok(folder.join(path.file_name().unwrap_or_default()))
    };
    let paths = given.iter().map(absolute).collect::<Result<BTreeSet<_>>>()?;
    let are_distinct =
        paths.iter().map(|path| path.file_name()).collect::<BTreeSet<_>>().len() == paths.len();
    let holds_all = |folder: &&Path| paths.iter().all(|path| path.starts_with(folder));
    let shared = paths.first().and_then(|first| first.ancestors().find(holds_all));
    let mut named = BTreeMap::new();
    for path in &paths {
        let root = if are_distinct { path.parent() } else { shared };
        let name = path.strip_prefix(root.unwrap_or(path))?.to_string_lossy();
        // Stored names tell a file from a role by its dot.
        let name = if name.contains('.') { name.into_owned() } else { format!("{name}.txt") };
        if !is_safe_path(&name) || named.insert(name, path.clone()).is_some() {
            bail!("{} cannot be kept under that name; rename it", path.display());
        }
    }
    Ok(named)
}
