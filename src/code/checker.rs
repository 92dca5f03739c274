//! Checks the citations of a run's own texts: attributed quotations, and paths with lines or a symbol.
//!
//! Their writer can be asked to try again, so every false citation is refused, and none can be exempted.

use std::collections::HashMap;

use super::citation::{self, Citation, Target, Word};
use super::file_name::{extension, is_placeholder_or_foreign, is_surely_a_file, may_be_file};
use super::flat_file::FlatFile;
use super::loose_quotation::all_quotations;
use super::quotation::Quotation;
use super::resolve::{Base, resolve};
use super::source_files::{FileCache, SourceFiles, Unreadable};
use crate::page::finding::Finding;
use crate::page::{Line, Page};
use crate::util::text::count;

/// Searching for a near match reads the whole file, so only the first few false quotations get one.
const EXPLAINED: usize = 10;

/// Holds texts to some sources. A citation must be true in one of them.
pub struct CitationChecker<'s> {
    sources: Vec<FileCache<'s>>,
    /// The file names of the run's own texts, which cite each other.
    reports: &'s [String],
    false_quotations: usize,
    /// A text that repeats a citation must not have its file searched each time.
    judged: HashMap<(String, Target), Option<Finding>>,
}

impl<'s> CitationChecker<'s> {
    pub fn new(sources: &[&'s dyn SourceFiles], reports: &'s [String]) -> Self {
        let sources = sources.iter().map(|source| FileCache::new(*source)).collect();
        Self { sources, reports, false_quotations: 0, judged: HashMap::new() }
    }

    /// The quotations that claim to be from the source.
    pub fn quotations<'a>(&self, page: &Page<'a>) -> Vec<Quotation<'a>> {
        let mut quotations = all_quotations(page);
        quotations.retain(|quotation| !(quotation.is_loose && self.is_report(quotation.path)));
        quotations
    }

    /// What is wrong with a quotation, which must give its path from the root.
    pub fn quotation_fault(&mut self, quotation: &Quotation<'_>) -> Option<Finding> {
        let mut findings = Vec::new();
        for source in &self.sources {
            let file = match source.file(quotation.path) {
                Ok(file) => file,
                Err(why) => {
                    findings.push(unreadable(why).on(quotation.attribution));
                    continue;
                }
            };
            let (fault, finding) = if self.false_quotations < EXPLAINED {
                quotation.fault_in(&file, quotation.path)?
            } else {
                quotation.unexplained_fault_in(&file, quotation.path)?
            };
            // A source that nearly has it explains more than one that lacks it.
            findings.insert(if fault.is_inexact() { 0 } else { findings.len() }, finding);
        }
        self.false_quotations += 1;
        findings.into_iter().next()
    }

    /// Whether a source has a quotation's characters, though it cuts a word or changes their indentation.
    pub fn is_inexact(&self, quotation: &Quotation<'_>) -> bool {
        let files = self.sources.iter().filter_map(|source| source.file(quotation.path).ok());
        let mut faults = files.filter_map(|file| quotation.unexplained_fault_in(&file, quotation.path));
        faults.any(|(fault, _)| fault.is_inexact())
    }

    /// A blocker for each false `path:line` and `path::symbol` outside the `quotations`.
    pub fn false_places(&mut self, page: &Page<'_>, quotations: &[Quotation<'_>]) -> Vec<Finding> {
        let mut findings = Vec::new();
        let mut quotations = quotations.iter().peekable();
        for line in &page.lines {
            while quotations.next_if(|quotation| quotation.attribution.number < line.number).is_some() {}
            let is_quoted = quotations.peek().is_some_and(|next| next.first_line().number <= line.number);
            if !is_quoted && line.text.contains([':', '#']) {
                findings.extend(self.false_places_on(page, *line));
            }
        }
        findings
    }

    fn false_places_on(&mut self, page: &Page<'_>, line: Line<'_>) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (span, word) in citation::words(line.text) {
            let Word::Citation(citation) = word else { continue };
            let labels_a_url = line.text[span.end..].trim_start_matches('`').starts_with("](http");
            let cites_source = citation.target != Target::Whole
                && may_be_file(citation.path)
                && !self.is_report(citation.path);
            if !cites_source || labels_a_url || !page.is_read(&line, &span) {
                continue;
            }
            let key = (citation.path.to_owned(), citation.target.clone());
            if let Some(fault) =
                self.judged.entry(key).or_insert_with(|| place_fault(&self.sources, &citation))
            {
                findings.push(fault.clone().at(line, span));
            }
        }
        findings
    }

    /// Whether a citation is of a bare name that no file has.
    pub fn is_unknown_name(&self, citation: &str) -> bool {
        let name = Citation::parse(citation).path;
        let is_unknown =
            |source: &FileCache<'_>| resolve(name, &[Base::Suffix], "", source).into_paths().is_empty();
        !name.contains('/') && self.sources.iter().all(is_unknown)
    }

    fn is_report(&self, path: &str) -> bool {
        let name = ["in/", "out/", "./"].iter().find_map(|folder| path.strip_prefix(folder)).unwrap_or(path);
        self.reports.iter().any(|report| report == name)
    }
}

/// Writers shorten paths, so a citation stands if it is true of any file that it may mean.
fn place_fault(sources: &[FileCache<'_>], citation: &Citation<'_>) -> Option<Finding> {
    let written = citation.path.trim_start_matches("./");
    let mut first = None;
    for source in sources {
        for base in [Base::Root, Base::Suffix] {
            for path in resolve(written, &[base], "", source).into_paths() {
                // Nothing can be held against a file that cannot be read.
                let file = source.file(&path).ok()?;
                if citation.target.is_in(&file) {
                    return None;
                }
                first.get_or_insert_with(|| lacking(&file, &path, &citation.target));
            }
        }
    }
    first.or_else(|| missing(sources.first()?, citation))
}

fn lacking(file: &FlatFile, path: &str, target: &Target) -> Finding {
    if let Target::Symbol(symbol) = target {
        return Finding::new("missing-symbol", format!("`{symbol}` does not occur in `{path}`"))
            .help("spell the name as the file does, or cite the file that has it");
    }
    let message = format!("`{path}` has no such lines: it has {}", count(file.line_count(), "line"));
    Finding::new("wrong-lines", message).help("take line numbers from the file")
}

/// The finding for a path that leads to no file, if it looks like a file of this source.
fn missing(source: &FileCache<'_>, citation: &Citation<'_>) -> Option<Finding> {
    let path = citation.path.trim_start_matches("./");
    let is_like_others = || {
        path.contains('/')
            && !is_placeholder_or_foreign(path)
            && extension(path)
                .is_some_and(|own| source.all_paths().any(|other| extension(other) == Some(own)))
    };
    if path.contains("../") || !(is_surely_a_file(citation) || is_like_others()) {
        return None;
    }
    Some(unreadable(source.file(path).err()?).help("cite a file of the source, by its path from the root"))
}

fn unreadable(why: Unreadable) -> Finding {
    if why.exists {
        return Finding::new("file-unavailable", why.message).note();
    }
    Finding::new("missing-file", why.message)
        .help("give the path from the root of the source, as in > --- `path/to/file:10-12`")
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;
    use crate::code::source_files::SourceFile;

    const FILES: [(&str, &str); 7] = [
        ("src/store.py", "class Store:\n    def save_all(self):\n        limit = 1000\n"),
        ("src/a/util.py", "one\n"),
        ("src/b/util.py", "one\ntwo\nthree\nthree\n"),
        ("docs/setup.md", "Install it.\n"),
        ("sites/example.com", "listen\n"),
        ("bin/redis", "exec\n"),
        ("Makefile", "all:\n"),
    ];

    /// Notes each path that is read, and `*` for a listing.
    #[derive(Default)]
    struct Source(RefCell<Vec<String>>);

    impl SourceFiles for Source {
        fn file(&self, path: &str) -> SourceFile {
            self.0.borrow_mut().push(path.to_owned());
            match FILES.iter().find(|(name, _)| *name == path) {
                Some((_, text)) => SourceFile::Text((*text).to_owned()),
                None if path == "data/big.csv" => SourceFile::Unavailable("is in Git LFS".to_owned()),
                None => SourceFile::Absent("does not exist".to_owned()),
            }
        }

        fn paths_under(&self, _: &str) -> Vec<String> {
            self.0.borrow_mut().push("*".to_owned());
            FILES.iter().map(|(name, _)| (*name).to_owned()).collect()
        }
    }

    fn findings(text: &str, source: &Source) -> Vec<Finding> {
        let page = Page::parse(text);
        let reports = ["summary.md".to_owned()];
        let mut checker = CitationChecker::new(&[source], &reports);
        let quotations = checker.quotations(&page);
        let mut findings = checker.false_places(&page, &quotations);
        findings.extend(quotations.iter().filter_map(|quotation| checker.quotation_fault(quotation)));
        findings
    }

    fn codes(text: &str) -> Vec<String> {
        findings(text, &Source::default()).iter().map(|finding| finding.code.to_string()).collect()
    }

    #[test]
    fn each_false_citation_has_its_code() {
        for (text, code) in [
            ("See `src/store.py:4`.", "wrong-lines"),
            ("**See store.py:2-9**", "wrong-lines"),
            ("_store.py:1,40_", "wrong-lines"),
            ("[it](src/store.py#L7-L8)", "wrong-lines"),
            ("util.py:9", "wrong-lines"),
            ("setup.md:3", "wrong-lines"),
            ("Makefile:20", "wrong-lines"),
            ("> [!NOTE]\n> See src/store.py:9.", "wrong-lines"),
            ("`src/store.py::Store::save`", "missing-symbol"),
            ("`src/cache.py:1`", "missing-file"),
            ("`cache.rs::load`", "missing-file"),
            ("sites/other.com:3", "missing-file"),
            ("Formerly src/cache.py:1 <!-- correx:ignore -->", "missing-file"),
            ("> a\n> --- `data/big.csv`", "file-unavailable"),
            ("> limit = 5\n> --- `src/store.py:99`", "quotation-not-found"),
            ("> limit = 10\n> --- `src/store.py`", "cut-word"),
            ("> limit\n> --- `src/cache.py`", "missing-file"),
        ] {
            assert_eq!(codes(text), [code], "{text}");
        }
    }

    #[test]
    fn what_is_true_or_cites_nothing_raises_no_alarm() {
        for text in [
            "src/store.py:3, ./src/store.py:1-4, /src/store.py#L2, store.py:2:5, util.py:3, 见src/store.py:1",
            "`store.py::Store::save_all` `store.py::test_*` data/big.csv:900",
            "localhost:8080 example.com:443 docs.rs:443 redis:6379 ghcr.io/a/b:1 1.2.3:4 at 12:30 Node.js:18",
            "https://example.org/src/store.py#L99 [store.py:99](https://example.org/x) github.com/a/b.go:3",
            "`std::fs` `self.items::<T>` library/python:3.12 /usr/lib/os.py:12 node_modules/a/b.js:1",
            "path/to/it.py:10 <name>.py:3 src/*_test.py:3 $ROOT/a.py:1 ~/store.py:99 ../../up.py:1",
            "```\nsrc/cache.py:1\n```\n\n    src/cache.py:1\n\n> ```\n> src/cache.py:1\n> ```",
            "Text <!-- src/cache.py:1 --> out/summary.md:900",
        ] {
            assert_eq!(codes(text), [""; 0], "{text}");
        }
    }

    #[test]
    fn a_finding_stands_at_its_citation() {
        let found = findings("\u{feff}One.\r\né `store.py:9`.", &Source::default());
        assert_eq!((found[0].line, found[0].column, &*found[0].text), (2, 4, "store.py:9"));
    }

    #[test]
    fn a_file_is_read_once_and_the_source_is_listed_only_if_needed() {
        let source = Source::default();
        findings("src/store.py:1 src/store.py::Store\n\n> class\n> --- `src/store.py`", &source);
        assert_eq!(source.0.take(), ["src/store.py"]);
        findings("store.py:1 store.py:2 a/util.py:1", &source);
        assert_eq!(source.0.take(), ["store.py", "*", "src/store.py", "a/util.py", "src/a/util.py"]);
    }
}
