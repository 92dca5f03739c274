//! Holds a set's files to the hashes in its manifest.

use crate::page::Page;
use crate::page::finding::Finding;
use crate::run::store::Set;
use crate::util::text::clean;

/// What is wrong with a file that `manifest` pins. Given the `original` text, it points at the first change.
pub(super) fn pin_fault(
    set: &Set,
    manifest: &str,
    file: &str,
    matches: impl Fn(&[u8]) -> bool,
    original: Option<&str>,
) -> Option<Finding> {
    let Some(bytes) = set.files.get(file) else {
        let missing = Finding::new("missing-report", format!("{file} is listed, but missing"));
        return Some(set.place(missing, manifest, file));
    };
    if matches(bytes) {
        return None;
    }
    let text = String::from_utf8_lossy(bytes);
    let finding =
        Finding::new("changed-report", format!("this file differs from the version that {manifest} pins"))
            .in_file(file);
    if matches(clean(&text).as_bytes()) {
        return Some(finding.help("it differs only by CRLF line ends or a byte-order mark; `-text` in .gitattributes keeps git from converting it"));
    }
    let lines = Page::parse(&text).lines;
    let first_change = original.and_then(|original| {
        let mut before = original.lines();
        let (line, was) = lines
            .iter()
            .map(|line| (line, before.next()))
            .find(|(line, was)| Some(line.text) != *was)
            .or(lines.last().map(|line| (line, None)))?;
        let same = line.text.chars().zip(was.unwrap_or("").chars()).take_while(|(now, was)| now == was);
        Some((*line, same.map(|(c, _)| c.len_utf8()).sum::<usize>()))
    });
    let finding = finding.help("a set is not edited in place: export it again, or correct it in a run");
    Some(first_change.map_or(finding.clone(), |(line, at)| finding.at(line, at..line.text.len())))
}

pub(super) fn unlisted(set: &Set, manifest: &str, is_listed: impl Fn(&str) -> bool) -> Vec<Finding> {
    let extra = set.files.keys().filter(|file| *file != manifest && !is_listed(file));
    let message = format!("{manifest} does not list this file, so nothing vouches for it");
    extra.map(|file| Finding::new("unlisted-file", &message).in_file(file)).collect()
}
