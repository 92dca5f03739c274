//! Finds the files that a path may mean, and judges a citation against them.

use std::collections::{HashMap, HashSet};

use crate::code::citation::Target;
use crate::code::file_name::{extension, has_source_extension, is_placeholder_or_foreign};
use crate::code::flat_file::FlatFile;
use crate::code::quotation::Quotation;
use crate::code::source_files::{SourceFile, SourceFiles};
use crate::page::finding::Finding;
use crate::util::files::within_root;
use crate::util::text::count;

pub enum Outcome {
    /// It is true of a file that the path may mean, or that file is not at hand.
    Stands,
    False(Box<Finding>),
    NoFile,
}

#[derive(Default)]
struct Listing {
    /// By the last word of their names, since a citation in prose starts after a space.
    paths: HashMap<String, Vec<String>>,
    extensions: HashSet<String>,
}

fn last_word(path: &str) -> &str {
    path.rsplit(['/', ' ']).next().unwrap_or(path)
}

/// A path from the root, for one that is relative to a folder. `None` if it leaves the source.
pub fn joined(folder: &str, path: &str) -> Option<String> {
    within_root(&std::path::Path::new(folder).join(path.trim_start_matches('/')))
}

/// One source, of which each file is read once, and which is listed only when a path needs it.
pub struct Lookup<'s> {
    source: &'s dyn SourceFiles,
    pub files: QuotationChecker<'s>,
    listing: Option<Listing>,
}

impl<'s> Lookup<'s> {
    pub fn new(source: &'s dyn SourceFiles) -> Self {
        Self { source, files: QuotationChecker::new(source), listing: None }
    }

    fn listing(&mut self) -> &Listing {
        self.listing.get_or_insert_with(|| {
            let mut listing = Listing::default();
            for path in self.source.paths_under("") {
                listing.extensions.extend(extension(&path).map(str::to_owned));
                listing.paths.entry(last_word(&path).to_owned()).or_default().push(path);
            }
            listing
        })
    }

    fn ending_with(&mut self, suffix: &str) -> Vec<String> {
        let ends = |path: &&String| path.strip_suffix(suffix).is_some_and(|rest| rest.ends_with(['/', ' ']));
        self.listing().paths.get(last_word(suffix)).into_iter().flatten().filter(ends).cloned().collect()
    }

    /// Tries each file that a path may mean: beside the document, from the root, then any with that suffix.
    pub fn judge(
        &mut self,
        path: &str,
        folder: &str,
        fault: impl Fn(&mut QuotationChecker<'s>, &str) -> Option<Finding>,
    ) -> Outcome {
        let mut first = None;
        let mut stands_in = |files: &mut QuotationChecker<'s>, path: &String| match files.file(path) {
            Err(unreadable) => !unreadable.blocks(),
            Ok(_) => fault(files, path).map(|finding| first.get_or_insert(finding)).is_none(),
        };
        let mut exact = Vec::from_iter([folder, ""].iter().filter_map(|folder| joined(folder, path)));
        exact.dedup();
        if exact.iter().any(|path| stands_in(&mut self.files, path))
            || self.ending_with(path.trim_start_matches("./")).iter().any(|it| stands_in(&mut self.files, it))
        {
            return Outcome::Stands;
        }
        first.map_or(Outcome::NoFile, |finding| Outcome::False(finding.into()))
    }

    /// The finding for a path that leads to no file, if it looks like a file of this source.
    pub fn missing(&mut self, path: &str, folder: &str) -> Option<Finding> {
        let is_relative = path.starts_with("../");
        let path = if is_relative { joined(folder, path)? } else { path.trim_start_matches("./").to_owned() };
        let is_usual = has_source_extension(&path)
            || (path.contains('/')
                && extension(&path).is_some_and(|it| self.listing().extensions.contains(it)));
        if !is_usual || crate::code::file_name::is_product(&path) || is_placeholder_or_foreign(&path) {
            return None;
        }
        let finding = self.files.file(&path).err()?.clone();
        Some(finding.help("cite a file of the source, by its path from the root"))
    }
}

/// What a file lacks of what a citation names.
pub fn fault_in(file: &FlatFile, path: &str, target: &Target) -> Option<Finding> {
    match target {
        Target::Whole => None,
        Target::Lines(ranges) => {
            let length = file.line_count();
            ranges.iter().find(|range| !file.has_lines(**range) || range.first > length)?;
            let message = format!("`{path}` has no such lines: it has {}", count(length, "line"));
            Some(Finding::new("wrong-lines", message).help("take line numbers from the file"))
        }
        Target::Symbol(symbol) => file.occurrences(symbol, None).is_empty().then(|| {
            Finding::new("missing-symbol", format!("`{symbol}` does not occur in `{path}`"))
                .help("spell the name as the file does, or cite the file that has it")
        }),
    }
}

/// Checks quotations, reading each file once.
pub struct QuotationChecker<'s> {
    source: &'s dyn SourceFiles,
    files: HashMap<String, Result<FlatFile, Box<Finding>>>,
    failures: usize,
}

impl<'s> QuotationChecker<'s> {
    pub fn new(source: &'s dyn SourceFiles) -> Self {
        Self { source, files: HashMap::new(), failures: 0 }
    }

    /// A file, or why it cannot be quoted. If it exists but cannot be read, the finding is only a note.
    pub fn file(&mut self, path: &str) -> Result<&FlatFile, &Finding> {
        let file = self.files.entry(path.to_owned()).or_insert_with(|| match self.source.file(path) {
            SourceFile::Text(text) => Ok(FlatFile::new(text)),
            SourceFile::Absent(why) => Err(Finding::new("missing-file", format!("`{path}` {why}"))
                .help("give the path from the root of the source, as in > --- `path/to/file:10-12`")
                .into()),
            SourceFile::Unavailable(why) => {
                Err(Finding::new("file-unavailable", format!("`{path}` {why}")).note().into())
            }
        });
        file.as_ref().map_err(|finding| &**finding)
    }

    /// What is wrong with a quotation.
    pub fn fault(&mut self, quotation: &Quotation<'_>) -> Option<Finding> {
        self.fault_at(quotation, quotation.path)
    }

    /// What is wrong with a quotation, if it means the file at `path`.
    pub fn fault_at(&mut self, quotation: &Quotation<'_>, path: &str) -> Option<Finding> {
        let explain = self.failures < 10;
        let fault = match self.file(path) {
            Ok(file) if explain => quotation.fault_in(file, path)?.1,
            Ok(file) => quotation.unexplained_fault_in(file, path)?.1,
            Err(finding) => finding.clone().on(quotation.attribution),
        };
        self.failures += 1;
        Some(fault)
    }
}
