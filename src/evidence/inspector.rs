//! Checks pieces of evidence against a source: when a verifier writes them, and again as the code changes.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use crate::code::LineRange;
use crate::code::flat_file::FlatFile;
use crate::code::relocate::Relocation;
use crate::code::source_files::{FileCache, SourceFile, SourceFiles};
use crate::format::{CitedLines, Evidence, Judgement, PassageResult};
use crate::util::home::sha256;
use crate::util::text::{commas, is_indentation_syntax, name_of, nesting};

/// A longer range would be due again after nearly every change to its file.
const MAX_LINES: usize = 200;
/// A file's sample has the hashes of this many lines, with this many hexadecimal digits each.
const SAMPLED_LINES: usize = 4;
const SAMPLE_DIGITS: usize = 5;

/// What has become of a piece since it was recorded.
#[derive(Debug, PartialEq)]
pub enum EvidenceState {
    /// With its present path and lines.
    Good(Evidence),
    /// Its quote is still at these lines, and something else in its range has changed.
    Changed { path: String, lines: LineRange },
    /// Says what is no longer so.
    Gone(String),
}

/// Reads each file of the source at most once.
pub struct Inspector<'s> {
    source: &'s dyn SourceFiles,
    files: FileCache<'s>,
    samples: HashMap<String, String>,
    /// For a path that is gone and its sample, the files that it may have been renamed to.
    renames: HashMap<(String, String), Vec<String>>,
    /// For some words and the path searched, the first two files that have them, with the line.
    searches: HashMap<(String, String), Vec<(String, usize)>>,
}

impl<'s> Inspector<'s> {
    pub fn new(source: &'s dyn SourceFiles) -> Self {
        let files = FileCache::new(source);
        Self { source, files, samples: HashMap::new(), renames: HashMap::new(), searches: HashMap::new() }
    }

    fn file(&self, path: &str) -> Result<Rc<FlatFile>, String> {
        self.files.file(path).map_err(|why| why.message)
    }

    /// Records some lines, if the quote stands in them. With no `lines`, it must stand only once in the file.
    pub(super) fn cite(
        &mut self,
        path: &str,
        lines: Option<LineRange>,
        quote: &str,
    ) -> Result<CitedLines, String> {
        let file = self.file(path)?;
        if !quote.contains(char::is_alphanumeric) {
            return Err("the quoted words must hold a name, a word or a number".to_owned());
        }
        let whole = |within| file.matches(quote, within).filter(|span| file.is_whole(span));
        let places = || file.occurrences(quote, None);
        let found =
            lines.filter(|lines| file.has_lines(*lines)).and_then(|lines| whole(file.span_of(lines)).next());
        let (lines, span) = match (lines, found) {
            (Some(LineRange { first, last }), _) if last.saturating_sub(first) >= MAX_LINES => {
                return Err(format!(
                    "a range may have at most {MAX_LINES} lines; cite the parts that decide"
                ));
            }
            (Some(LineRange { first, last }), Some(span)) => {
                (LineRange::new(first, last.min(file.line_count())), span)
            }
            _ => match (&places()[..], whole(0..file.text.len()).next()) {
                (&[only], Some(span)) if lines.is_none() => (only, span),
                ([], _) if file.text.contains(quote) => {
                    return Err(format!(
                        "in `{path}` these words are only a part of a longer word or number"
                    ));
                }
                ([], _) => {
                    return Err(format!(
                        "`{path}` does not have these words; copy them from one unbroken passage"
                    ));
                }
                (places, _) => {
                    let places = commas(places);
                    return Err(format!(
                        "give lines of `{path}` that hold these words; they stand at {places}"
                    ));
                }
            },
        };
        let range = file.span_of(lines);
        let cited = CitedLines {
            path: path.to_owned(),
            lines,
            quote: quote.to_owned(),
            offset: span.start - range.start,
            length: range.len(),
            hash: range_hash(path, &file, lines),
            copies: 0,
            sample: self.samples.entry(path.to_owned()).or_insert_with(|| sample(&file.raw)).clone(),
        };
        Ok(CitedLines { copies: unchanged(&cited, &file).len().saturating_sub(1), ..cited })
    }

    /// What is untrue of a piece that is about paths or a search. `document` is the path of the text
    /// that the piece backs, which is not searched, since it may well name what is absent.
    pub(super) fn objection(&mut self, piece: &Evidence, document: Option<&str>) -> Option<String> {
        let nothing_at = |path: &str| {
            self.source.paths_under(path).is_empty().then(|| format!("there is nothing at `{path}`"))
        };
        match piece {
            Evidence::Exists { exists } => nothing_at(exists),
            Evidence::Missing { missing } if !self.source.covers(missing) => {
                Some(format!("`{missing}` is outside the source"))
            }
            Evidence::Missing { missing } => {
                nothing_at(missing).is_none().then(|| format!("`{missing}` exists"))
            }
            Evidence::Absent { absent, within } => match self.search(absent, within) {
                Some(found) => {
                    let (path, line) = found.into_iter().find(|(path, _)| Some(&**path) != document)?;
                    Some(format!("`{absent}` occurs at {path}:{line}"))
                }
                None => Some(format!("there is nothing at `{within}`")),
            },
            Evidence::Lines(_) | Evidence::Record { .. } => None,
        }
    }

    /// Two files are enough, since only one can be the document itself. `None` if there is nothing to search.
    fn search(&mut self, words: &str, within: &str) -> Option<Vec<(String, usize)>> {
        let key = (words.to_owned(), within.to_owned());
        if !self.searches.contains_key(&key) {
            let paths = Some(self.source.paths_under(within)).filter(|paths| !paths.is_empty())?;
            let place = |path: String| {
                let line = self.file(&path).ok()?.occurrences(words, None).first()?.first;
                Some((path, line))
            };
            let found =
                paths.into_iter().filter(|path| !is_our_own(path)).filter_map(place).take(2).collect();
            self.searches.insert(key.clone(), found);
        }
        self.searches.get(&key).cloned()
    }

    /// Checks a recorded piece again. A range is looked for by its content, so it may have moved.
    pub fn recheck(&mut self, piece: &Evidence, document: Option<&str>) -> EvidenceState {
        let Evidence::Lines(cited) = piece else {
            return self
                .objection(piece, document)
                .map_or_else(|| EvidenceState::Good(piece.clone()), EvidenceState::Gone);
        };
        let missing = match self.file(&cited.path) {
            Ok(file) => return find_range(cited, &cited.path, &file),
            Err(why) => why,
        };
        let paths = self.renamed(cited).into_iter();
        let renamed = paths.filter_map(|path| Some(find_range(cited, &path, &*self.file(&path).ok()?)));
        let closest = renamed
            .filter(|state| !matches!(state, EvidenceState::Gone(_)))
            .min_by_key(|state| !matches!(state, EvidenceState::Good(_)));
        closest.unwrap_or(EvidenceState::Gone(missing))
    }

    /// A result as it stands at this source: with its ranges where they are now, or marked as changed.
    pub fn carry(&mut self, result: PassageResult, document: Option<&str>) -> PassageResult {
        if result.judgement != Judgement::Holds {
            return result;
        }
        let good = |piece| {
            if let EvidenceState::Good(piece) = self.recheck(piece, document) { Some(piece) } else { None }
        };
        match result.evidence.iter().map(good).collect() {
            Some(evidence) => PassageResult { evidence, ..result },
            None => PassageResult { judgement: Judgement::Changed, ..result },
        }
    }

    /// The files with the same name or extension that have at least half of a missing file's sampled lines.
    /// The range alone would not do, since a short one may stand in an unrelated file too.
    fn renamed(&mut self, CitedLines { path, sample, .. }: &CitedLines) -> Vec<String> {
        let is_alike = |other: &String| {
            name_of(other) == name_of(path) || Path::new(other).extension() == Path::new(path).extension()
        };
        let has_sample = |other: &String| {
            let SourceFile::Text(text) = self.source.file(other) else { return false };
            let hashes: HashSet<_> = text.lines().map(line_hash).collect();
            let sampled = sample.split(' ');
            sampled.clone().filter(|hash| hashes.contains(*hash)).count() * 2 >= sampled.count()
        };
        let find = || {
            let paths = self.source.paths_under("").into_iter();
            paths.filter(|other| is_alike(other) && !is_our_own(other)).filter(has_sample).collect()
        };
        self.renames.entry((path.clone(), sample.clone())).or_insert_with(find).clone()
    }
}

/// Whether a path is in `.correx/`, where evidence files repeat the very words that are searched for.
pub(super) fn is_our_own(path: &str) -> bool {
    Path::new(path).starts_with(".correx")
}

/// Where a file has a cited range, unchanged.
pub fn cited_lines_in(cited: &CitedLines, file: &FlatFile) -> Option<LineRange> {
    match relocate(cited, file) {
        Relocation::Same => Some(cited.lines).filter(|lines| file.has_lines(*lines)),
        Relocation::Moved(lines) => Some(lines),
        Relocation::Changed(_) | Relocation::Gone => None,
    }
}

/// Each place that has the quote, in whole words.
fn quoted_places<'a>(cited: &'a CitedLines, file: &'a FlatFile) -> impl Iterator<Item = Range<usize>> {
    file.matches(&cited.quote, 0..file.text.len()).filter(|span| file.is_whole(span) && !span.is_empty())
}

/// The lines of each place that has the whole range as it was.
fn unchanged(cited: &CitedLines, file: &FlatFile) -> Vec<LineRange> {
    let around = |span: Range<usize>| {
        let start = span.start.checked_sub(cited.offset)?;
        let range = start..start.checked_add(cited.length).filter(|end| *end >= span.end)?;
        // It must still be whole lines. Otherwise `// ` in front of its first line would go unseen.
        let lines = file.lines_of(&range);
        (file.span_of(lines) == range && range_hash(&cited.path, file, lines) == cited.hash).then_some(lines)
    };
    quoted_places(cited, file).filter_map(around).collect()
}

/// Finds cited lines by their stored hash, which needs no history. Of changed lines only the quote is found.
fn relocate(cited: &CitedLines, file: &FlatFile) -> Relocation {
    let distance = |lines: &LineRange| lines.first.abs_diff(cited.lines.first);
    let copies = unchanged(cited, file);
    // If a copy has gone, it may have been the cited one.
    let has_every_copy = copies.len() > cited.copies;
    if has_every_copy && let Some(lines) = copies.into_iter().min_by_key(distance) {
        // Blank lines at its ends were cited too, and are kept as long as nothing has moved.
        let lines = if file.span_of(cited.lines) == file.span_of(lines) { cited.lines } else { lines };
        return Relocation::unchanged(cited.lines, lines);
    }
    let quotes = quoted_places(cited, file).map(|span| file.lines_of(&span));
    quotes.min_by_key(distance).map_or(Relocation::Gone, Relocation::Changed)
}

fn find_range(cited: &CitedLines, path: &str, file: &FlatFile) -> EvidenceState {
    let good = |lines| {
        EvidenceState::Good(Evidence::Lines(CitedLines { path: path.to_owned(), lines, ..cited.clone() }))
    };
    match relocate(cited, file) {
        Relocation::Same => good(cited.lines),
        Relocation::Moved(lines) => good(lines),
        Relocation::Changed(lines) => EvidenceState::Changed { path: path.to_owned(), lines },
        Relocation::Gone => EvidenceState::Gone(format!("`{path}` no longer has `{}`", cited.quote)),
    }
}

fn range_hash(path: &str, file: &FlatFile, lines: LineRange) -> String {
    let nesting = if is_indentation_syntax(path) { nesting(file.raw_lines(lines)) } else { String::new() };
    sha256([&file.text[file.span_of(lines)], &nesting].concat().as_bytes())[..16].to_owned()
}

fn line_hash(line: &str) -> String {
    sha256(line.trim().as_bytes())[..SAMPLE_DIGITS].to_owned()
}

/// The hashes of the longest line in each part of a file. Long lines are the least likely to stand elsewhere.
fn sample(text: &str) -> String {
    let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    let parts = lines.chunks(lines.len().div_ceil(SAMPLED_LINES).max(1));
    let longest = parts.filter_map(|part| part.iter().copied().max_by_key(|line| line.trim().len()));
    longest.map(line_hash).collect::<Vec<_>>().join(" ")
}
