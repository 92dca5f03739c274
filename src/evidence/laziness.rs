//! Verdicts that would turn a passage green although nothing was read.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::acceptance::StatedResult;
use super::due::NumberedPassage;
use crate::format::{Evidence, FiledResult, Judgement, PassageResult};
use crate::page::finding::Finding;
use crate::util::text::name_of;

/// The numbers of the passages in whose words a verifier has found a claim before, here or in another place.
/// `earlier` has the results of a run's evidence files, also of passages that are gone.
pub fn known_claims(passages: &[NumberedPassage], earlier: &[FiledResult]) -> HashSet<usize> {
    let was_backed =
        |result: &PassageResult| matches!(result.judgement, Judgement::Holds | Judgement::Changed);
    let mut by_key = HashMap::<_, Vec<_>>::new();
    for FiledResult { file, result } in earlier {
        by_key.entry((file, &result.passage)).or_default().push(result);
    }
    let mut gone = by_key.clone();
    let mut claims = HashSet::new();
    let mut backed_words = HashSet::new();
    let mut undecided = Vec::new();
    for numbered @ NumberedPassage { number, text, passage, result, .. } in passages {
        let filed = || passage.keys().filter_map(|key| by_key.get(&(text, key))).flatten().copied();
        if filed().chain(result).any(was_backed) {
            backed_words.insert(&passage.text);
            claims.insert(*number);
        } else if filed().any(|result| result.judgement == Judgement::False) {
            // A `false` of this very run does not count, since its author may show that nothing is claimed.
            claims.insert(*number);
        } else if !filed().chain(result).any(|result| result.judgement == Judgement::NoClaim) {
            undecided.push(numbered);
        }
        for key in passage.keys() {
            gone.remove(&(text, key));
        }
    }
    // Of a passage that is gone, only the first words are known.
    let gone = gone.into_values().flatten().filter(|result| was_backed(result));
    let backed_starts: HashSet<_> = gone.map(|result| &result.starts).collect();
    undecided.retain(|NumberedPassage { passage, .. }| {
        backed_words.contains(&passage.text) || backed_starts.contains(&passage.first_words())
    });
    claims.extend(undecided.iter().map(|numbered| numbered.number));
    claims
}

/// Why a result is refused, if it is. `written` is the passage as its file has it.
pub(super) fn refusal(
    number: usize,
    result: &StatedResult,
    written: &str,
    has_claim: bool,
) -> Option<Finding> {
    let is_unrelated_path = |piece: &Evidence| match piece {
        Evidence::Exists { exists: path } | Evidence::Missing { missing: path } => !mentions(written, path),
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
