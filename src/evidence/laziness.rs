//! Verdicts that would turn a passage green although nothing was read.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::acceptance::StatedResult;
use super::due::NumberedPassage;
use crate::format::{Evidence, FiledResult, Judgement, PassageResult};
use crate::page::finding::Finding;
use crate::util::text::{folder_of, name_of};

/// A shorter start than this, such as the first cell of a padded row, begins many unrelated passages.
const TELLING_START: usize = 20;

/// The numbers of the passages in whose words a verifier has found a claim before, here or in another place.
/// `earlier` has the results of a run's evidence files, also of passages that are gone.
pub fn known_claims(passages: &[NumberedPassage], earlier: &[FiledResult]) -> HashSet<usize> {
    let was_backed =
        |result: &PassageResult| matches!(result.judgement, Judgement::Holds | Judgement::Changed);
    let had_claim = |result: &PassageResult| was_backed(result) || result.judgement == Judgement::False;
    let mut by_key = HashMap::<_, Vec<_>>::new();
    for FiledResult { file, result } in earlier.iter().filter(|filed| !filed.result.is_about_document()) {
        by_key.entry((file, &result.passage)).or_default().push(result);
    }
    let mut gone = by_key.clone();
    let mut claims = HashSet::new();
    let mut claimed_words = HashSet::new();
    let mut undecided = Vec::new();
    for numbered @ NumberedPassage { number, text, passage, result, .. } in passages {
        let filed = || passage.keys().filter_map(|key| by_key.get(&(text, key))).flatten().copied();
        // A `false` of this very run does not count, since its author may show that nothing is claimed.
        if filed().any(had_claim) || result.as_ref().is_some_and(was_backed) {
            claimed_words.insert(without_markup(&passage.text));
            claims.insert(*number);
        } else if !filed().chain(result).any(|result| result.judgement == Judgement::NoClaim) {
            undecided.push(numbered);
        }
        for key in passage.keys() {
            gone.remove(&(text, key));
        }
    }
    // Of a passage that is gone, only the first words are known.
    let gone: Vec<_> = gone.into_values().flatten().filter(|result| had_claim(result)).collect();
    let starts: HashSet<_> = gone.iter().map(|result| without_markup(&result.starts)).collect();
    let cut_starts = starts.iter().filter_map(|start| start.strip_suffix('…'));
    let cut_starts: HashSet<_> = cut_starts.filter(|start| start.len() >= TELLING_START).collect();
    let lengths: HashSet<_> = cut_starts.iter().map(|start| start.len()).collect();
    undecided.retain(|NumberedPassage { passage, .. }| {
        let words = without_markup(&passage.text);
        claimed_words.contains(&words)
            || starts.contains(&without_markup(&passage.first_words()))
            || lengths
                .iter()
                .filter_map(|&length| words.get(..length))
                .any(|start| cut_starts.contains(start))
    });
    claims.extend(undecided.iter().map(|numbered| numbered.number));
    claims
}

/// Leaves out the characters that a formatter adds, removes or exchanges.
fn without_markup(written: &str) -> String {
    written.chars().filter(|c| !c.is_whitespace() && !"*_~`|\\".contains(*c)).collect()
}

/// Why a result is refused, if it is. `written` is the passage as its file has it.
pub(super) fn refusal(
    number: usize,
    result: &StatedResult,
    written: &str,
    has_claim: bool,
) -> Option<Finding> {
    let is_unrelated_path = |piece: &Evidence| match piece {
        Evidence::Exists { exists: path } | Evidence::Missing { missing: path } => !names_path(written, path),
        _ => false,
    };
    let (message, help) = match result.judgement {
        Judgement::NoClaim if has_claim => (
            format!(
                "P{number} cannot be `no claim`, since a verifier has found a claim in these words before"
            ),
            "write `holds` with the lines that decide it, `false` with what is true, or `unknown` with a reason",
        ),
        Judgement::Holds if !result.evidence.is_empty() && result.evidence.iter().all(is_unrelated_path) => (
            format!("P{number} rests only on `exists` or `missing`, and names none of those paths"),
            "cite the lines that decide it, as path:first-last `deciding words`, or write `unknown` with a reason",
        ),
        _ => return None,
    };
    Some(Finding::new("lazy-result", message).help(help))
}

/// A passage may also name a path in two parts, as "`dialog/` has models and sessions" names `dialog/models.go`.
fn names_path(passage: &str, path: &str) -> bool {
    let folder = folder_of(path);
    let stem = Path::new(path).file_stem().unwrap_or_default().to_string_lossy();
    mentions(passage, path) || (!folder.is_empty() && mentions(passage, folder) && mentions(passage, &stem))
}

/// Whether a line names a file: by its whole path, by the end of it, or in a URL.
pub fn mentions(line: &str, path: &str) -> bool {
    let in_name = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    line.match_indices(name_of(path)).any(|(at, name)| {
        let mut after = &line[at + name.len()..];
        let mut start = line[..at].trim_end_matches(|c: char| in_name(c) || "./".contains(c)).len();
        // Underscores on both sides are emphasis.
        if line[start..].starts_with('_') && after.starts_with('_') {
            start = at.min(start + 1);
            after = &after[1..];
        }
        let written = &line[start..at + name.len()];
        let relative = written.trim_start_matches("../").trim_start_matches("./").trim_start_matches('/');
        let is_url = written.starts_with("//") && written.ends_with(&format!("/{path}"));
        !after.trim_start_matches('.').starts_with(in_name) && (Path::new(path).ends_with(relative) || is_url)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_and_a_stem_name_a_path_only_together() {
        assert!(names_path("`dialog/` has models and sessions.", "ui/dialog/models.go"));
        assert!(!names_path("`dialog/` has sessions.", "ui/dialog/models.go"));
        assert!(!names_path("It has models.", "ui/dialog/models.go"));
        assert!(!names_path("It has models.", "models.go"));
    }

    #[test]
    fn a_file_is_mentioned_by_whole_components_only() {
        for line in [
            "`lib/a.py:3`",
            "see a.py.",
            "_a.py_",
            "文件a.py里",
            "[x](../lib/a.py#L2)",
            "https://example.com/o/r/blob/main/lib/a.py",
        ] {
            assert!(mentions(line, "lib/a.py"), "{line}");
        }
        for line in ["`lib/data.py`", "`other/a.py`", "a.pyc", "a.py.bak"] {
            assert!(!mentions(line, "lib/a.py"), "{line}");
        }
        assert!(!mentions("`lib/a.py`", "a.py"));
    }
}
