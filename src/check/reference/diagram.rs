//! Tree diagrams, in which each entry is named from its parent.

use std::ops::Range;
use std::rc::Rc;

use regex::regex;

use super::{Case, Reference, Resolved};
use crate::check::history::{NOW, Timeline, Whereabouts};
use crate::check::policy::{Doubt, Grounds};
use crate::check::problem::Problem;
use crate::check::rules::{deleted_path, moved_path, split_path};
use crate::page::finding::Fix;
use crate::util::files::within_root;
use crate::util::text::{folder_of, name_of};

/// No repository nests deeper or has longer names, and each entry keeps the names of all its parents.
const DEEPEST: usize = 32;
const LONGEST_NAME: usize = 256;
/// How many of a diagram's entries are looked up to tell whether it shows this repository.
const SAMPLED: usize = 16;

#[derive(Debug, PartialEq, Eq)]
struct Diagram {
    /// Its first line, which may name a folder, the project, or nothing.
    root: String,
    /// The paths of some entries, from there.
    sample: Vec<String>,
}

/// What stands above an entry in its diagram.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parents {
    diagram: Rc<Diagram>,
    /// The folders below the root, each with its slash.
    folders: String,
}

/// The name of each entry of each diagram.
pub fn entries(text: &str) -> Vec<(Range<usize>, Parents)> {
    let mut entries = Vec::new();
    if !text.contains(['├', '└']) && !text.contains("|-- ") {
        return entries;
    }
    let branch = regex!(r"^([\s│|]*)(?:[├└]─+|[|`+\\]--) ?\s*(?:[📁📂📄] )?([^\s#]*)");
    let mut drawn = Vec::<(Range<usize>, String)>::new();
    let mut above = Vec::<(usize, &str)>::new();
    let mut root = "";
    let mut start = 0;
    for line in text.split_inclusive('\n').chain([""]) {
        let may_branch = line.trim_start().starts_with(['│', '├', '└', '|', '`', '+', '\\']);
        let found = may_branch.then(|| branch.captures(line)).flatten();
        if let Some((indent, name)) = found.and_then(|found| found.get(1).zip(found.get(2))) {
            let depth = indent.as_str().chars().count();
            above.truncate(above.partition_point(|(other, _)| *other < depth));
            if above.len() < DEEPEST && name.len() < LONGEST_NAME {
                let folders = above.iter().flat_map(|(_, name)| [name.trim_end_matches('/'), "/"]).collect();
                if regex!(r"^[\w.@+/-]*\w/?$").is_match(name.as_str()) {
                    drawn.push((start + name.start()..start + name.end(), folders));
                }
                above.push((depth, name.as_str()));
            }
        } else if !line.trim_start().starts_with(['│', '|']) {
            if !drawn.is_empty() {
                let sample = drawn.iter().step_by(drawn.len().div_ceil(SAMPLED));
                let sample =
                    sample.map(|(span, folders)| format!("{folders}{}", &text[span.clone()])).collect();
                let diagram = Rc::new(Diagram { root: root.to_owned(), sample });
                entries.extend(
                    drawn
                        .drain(..)
                        .map(|(span, folders)| (span, Parents { diagram: Rc::clone(&diagram), folders })),
                );
            }
            let is_name = |word: &&str| {
                !word.starts_with(['`', '#']) && !word.starts_with("~~~") && word.len() < LONGEST_NAME
            };
            root = line.split_whitespace().next().filter(is_name).unwrap_or_default();
            above.clear();
        }
        start += line.len();
    }
    entries
}

impl Diagram {
    /// The folders that it may show, the likelier first.
    fn bases(&self, timeline: &Timeline<'_>, document: &str, time: usize) -> Vec<String> {
        let root = self.root.trim_end_matches('/');
        // It shows the reader's own machine.
        if root.starts_with(['~', '/', '$', '%']) {
            return Vec::new();
        }
        let home = folder_of(document);
        let mut bases = vec![root.to_owned(), format!("{home}/{root}")];
        match timeline.ending_with(root, time)[..] {
            // The first line is the project's name, or the name of its checkout.
            [] if !root.contains('/') => bases.extend([home.to_owned(), String::new()]),
            [only] => bases.extend([only.to_owned(), String::new()]),
            _ if name_of(home) == root => bases.push(home.to_owned()),
            _ => {}
        }
        bases
    }

    /// The folder that had two thirds of its entries. An example shares a few names with any project.
    fn shown(&self, timeline: &Timeline<'_>, document: &str, time: usize) -> Option<String> {
        self.bases(timeline, document, time).into_iter().find(|base| {
            let real = self.sample.iter().filter_map(|path| existing(timeline, base, path, time));
            real.count() * 3 >= self.sample.len() * 2
        })
    }
}

fn existing(timeline: &Timeline<'_>, base: &str, path: &str, time: usize) -> Option<String> {
    within_root(format!("./{base}/{path}").as_ref()).filter(|path| timeline.exists(path, time))
}

impl Parents {
    /// Whether an entry names nothing today, though something has had its name.
    pub fn is_doubtful(&self, entry: &Reference<'_>, timeline: &Timeline<'_>, document: &str) -> bool {
        let path = format!("{}{}", self.folders, entry.path);
        timeline.ever_ending_with(name_of(entry.path.trim_end_matches('/'))).next().is_some()
            && self
                .diagram
                .bases(timeline, document, NOW)
                .iter()
                .all(|base| existing(timeline, base, &path, NOW).is_none())
    }

    /// The problem of a doubtful entry, if it was right when it was written.
    pub fn check(&self, case: &Case<'_>) -> Option<Problem> {
        let timeline = case.checker.timeline;
        let name = case.reference.path;
        let time = case.written.time;
        let base = self.diagram.shown(timeline, case.written.document_at(time), time)?;
        let path = existing(timeline, &base, &format!("{}{name}", self.folders), time)?;
        let parent = path.strip_suffix(name.trim_end_matches('/'))?.to_owned();
        // The entry of a parent that is gone has the problem for all below it.
        let is_orphan = !self.folders.is_empty() && !timeline.exists(parent.trim_end_matches('/'), NOW);
        if is_orphan || timeline.exists(&path, NOW) || timeline.reader.is_ignored(&path) {
            return None;
        }
        let then = Resolved { path, base: None, time, rivals: Vec::new() };
        Some(match timeline.locate(&then.path, time) {
            Whereabouts::Split(pieces) => split_path::problem(case, Grounds::Other, &then, &pieces),
            Whereabouts::Gone(candidates) => deleted_path::problem(case, Grounds::Other, &then, &candidates),
            Whereabouts::At(target) => {
                let slash = if name.ends_with('/') { "/" } else { "" };
                let text = target.strip_prefix(&parent).map(|rest| format!("{rest}{slash}"));
                let fix = text.map(|text| Fix { text, path: target.clone(), lines: None, safe: false });
                Problem {
                    fix,
                    doubt: Some(Doubt::NotRunningText),
                    ..moved_path::problem(case, Grounds::Other, &then, &target)
                }
            }
        })
    }
}
