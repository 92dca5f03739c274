//! Keeps the searches of `absent` pieces between checks, so that only the files that changed are searched again.

use crate::check::Snapshot;
use crate::check::cache::{Cache, Dependencies};
use crate::check::reader::Reader;
use crate::code::source_files::{SourceFile, SourceFiles};
use crate::evidence::{Inspector, Searches, read_lines};
use crate::format::{Evidence, PassageResult};

/// The name of the cache's one entry. It has no dependencies, since it is refreshed and never dropped.
const ALL: &str = "all";

/// Gives `work` an inspector that knows earlier searches, and makes all the new ones in one pass.
pub fn with_inspector<T>(
    snapshot: &Snapshot,
    reader: &Reader<'_>,
    searches: &[Evidence],
    work: impl FnOnce(&mut Inspector<'_>) -> T,
) -> T {
    let mut inspector = Inspector::new(reader);
    if searches.is_empty() {
        return work(&mut inspector);
    }
    let mut cache = Cache::<Searches>::load(snapshot, "searches.json", "");
    inspector.searches = cache.get(ALL).cloned().unwrap_or_default();
    inspector.searches.refresh(reader, &cache.changed_paths);
    inspector.expect(searches);
    let done = work(&mut inspector);
    cache.insert(ALL, inspector.searches, Dependencies::default());
    cache.save();
    done
}

/// Most lines of an evidence file have no search, and are not worth parsing twice.
pub fn searches_of(reader: &Reader<'_>, file: &str) -> Vec<Evidence> {
    let SourceFile::Text(text) = reader.file(file) else { return Vec::new() };
    let lines = text.lines().filter(|line| line.contains("\"absent\""));
    let results = lines.flat_map(|line| read_lines::<PassageResult>(line).unwrap_or_default());
    results.flat_map(|result| result.evidence).collect()
}
