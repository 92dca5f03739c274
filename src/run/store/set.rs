//! The files of an accepted set, as a publication or a folder holds them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::format::{
    COMMONPLACE_MANIFEST, FILES, MANIFEST, Manifest, SET_EVIDENCE, is_manifest, read_stored,
};
use crate::git::Repo;
use crate::page::Page;
use crate::page::finding::Finding;
use crate::util::files::{MAX_BYTES, MAX_EVIDENCE_BYTES, MAX_TRANSCRIPT_BYTES, read_limited};
use crate::util::id::Id;

pub struct Set {
    pub files: BTreeMap<String, Vec<u8>>,
}

/// How large a file of a set may be. Those who make a set and those who read one go by the same limits.
fn size_limit(path: &str) -> u64 {
    match path {
        // Both grow with the whole set.
        SET_EVIDENCE | MANIFEST => MAX_EVIDENCE_BYTES,
        _ if path.starts_with(FILES) => 2 * MAX_TRANSCRIPT_BYTES,
        _ => MAX_BYTES,
    }
}

fn refuse_oversize(path: &str, size: u64) -> Result<()> {
    let limit = size_limit(path);
    anyhow::ensure!(size <= limit, "{path} is larger than the limit of {} MiB", limit >> 20);
    Ok(())
}

impl Set {
    /// Fails for files that could be stored, but never read again.
    pub fn new(files: BTreeMap<String, Vec<u8>>) -> Result<Self> {
        files.iter().try_for_each(|(path, bytes)| refuse_oversize(path, bytes.len() as u64))?;
        Ok(Self { files })
    }

    pub fn at(repo: &Repo, commit: &Id) -> Result<Self> {
        let read = |(path, blob): (String, Id)| {
            refuse_oversize(&path, repo.size(&blob).unwrap_or_default())?;
            Ok((path, repo.bytes(&blob)?))
        };
        Ok(Self { files: repo.files(commit)?.into_iter().map(read).collect::<Result<_>>()? })
    }

    pub fn is_folder(path: &Path) -> bool {
        let is_ours = |bytes: Vec<u8>| is_manifest(&String::from_utf8_lossy(&bytes));
        // One that cannot be read counts, so that the reason is told.
        let manifest = read_limited(&path.join(MANIFEST), MAX_BYTES);
        path.is_dir()
            && (path.join(COMMONPLACE_MANIFEST).is_file()
                || manifest.map_or(true, |bytes| bytes.is_some_and(is_ours)))
    }

    /// The manifest and the Markdown files directly in a folder.
    pub fn in_folder(folder: &Path) -> Result<Self> {
        let mut files = BTreeMap::new();
        for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
            let entry = entry?;
            let path = entry.path();
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.ends_with(".md")
                || [MANIFEST, COMMONPLACE_MANIFEST, SET_EVIDENCE].contains(&name.as_str())
            {
                let bytes = read_limited(&path, size_limit(&name))
                    .with_context(|| format!("cannot read {}", path.display()))?;
                files.extend(bytes.map(|bytes| (name, bytes)));
            }
        }
        Ok(Self { files })
    }

    pub fn text(&self, name: &str) -> Option<String> {
        Some(String::from_utf8_lossy(self.files.get(name)?).into_owned())
    }

    /// Points a finding at the first place in a file that has some text, or else at the whole file.
    pub fn place(&self, finding: Finding, file: &str, needle: &str) -> Finding {
        let text = self.text(file).unwrap_or_default();
        let place =
            Page::parse(&text).lines.into_iter().find_map(|line| Some((line, line.text.find(needle)?)));
        place.map_or(finding.clone(), |(line, at)| finding.at(line, at..at + needle.len())).in_file(file)
    }

    pub fn manifest(&self) -> Result<Manifest> {
        read_stored(MANIFEST, &self.text(MANIFEST).with_context(|| format!("there is no {MANIFEST}"))?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_set_is_made_that_could_not_be_read() {
        let with = |path: &str, size: u64| Set::new([(path.to_owned(), vec![0; size as usize])].into());
        assert!(with("report.md", MAX_BYTES).is_ok());
        assert!(with("report.md", MAX_BYTES + 1).is_err());
        assert!(with(SET_EVIDENCE, MAX_BYTES + 1).is_ok());
    }
}
