//! The comments `correx:ignore` and `correx:ignore-file`, each of which may name the codes that it is for.

use std::collections::HashMap;

use super::rules::Rule;
use crate::page::Page;

/// For each comment, the codes that it names. One that names none is for all.
#[derive(Default)]
pub struct Suppressions {
    of_file: Vec<Vec<String>>,
    by_line: HashMap<usize, Vec<Vec<String>>>,
}

impl Suppressions {
    /// A comment covers its own line, and the next if it stands alone.
    pub fn of(page: &Page<'_>) -> Self {
        let mut suppressions = Self::default();
        for comment in page.comments() {
            let text = comment.text.to_lowercase();
            let Some(rest) = text.strip_prefix("correx:ignore") else { continue };
            if let Some(rest) = rest.strip_prefix("-file") {
                suppressions.of_file.push(codes(rest));
                continue;
            }
            let line = page.line_at(comment.span.start);
            let stands_alone = line.text.trim() == page.text[comment.span.clone()].trim();
            let covered = line.number + usize::from(stands_alone);
            suppressions.by_line.entry(covered).or_default().push(codes(rest));
        }
        suppressions
    }

    pub fn cover_whole_file(&self) -> bool {
        self.of_file.iter().any(Vec::is_empty)
    }

    pub fn cover(&self, line: usize, rule: &Rule) -> bool {
        let mut comments = self.of_file.iter().chain(self.by_line.get(&line).into_iter().flatten());
        comments.any(|codes| codes.is_empty() || codes.iter().any(|code| code == rule.code))
    }
}

fn codes(list: &str) -> Vec<String> {
    let words = list.split(|character: char| !character.is_alphanumeric() && character != '-');
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}
