//! Reads tree diagrams, where each entry is named from its parent.

use std::ops::Range;
use std::rc::Rc;

use regex::regex;

/// No repository nests deeper, and each entry keeps the names of all its parents.
const DEEPEST: usize = 32;
const LONGEST_NAME: usize = 256;

/// How many of a diagram's entries are looked up to tell whether it shows this repository.
const SAMPLED: usize = 16;

#[derive(Debug, PartialEq, Eq)]
pub struct Diagram {
    /// Its first line, which may name a folder, the project, or nothing.
    pub root: String,
    /// The paths of some entries, from there.
    pub sample: Vec<String>,
}

/// What stands above an entry in its diagram.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parents {
    pub diagram: Rc<Diagram>,
    /// The folders below the root, each with its slash.
    pub folders: String,
}

/// The name of each entry of each diagram.
pub fn entries(text: &str) -> Vec<(Range<usize>, Parents)> {
    let branch = regex!(r"^([\s│|]*)(?:[├└]─+|[|`+\\]--) ?\s*(?:[📁📂📄] )?([^\s#]*)");
    let (mut entries, mut drawn) = (Vec::new(), Vec::<(Range<usize>, String)>::new());
    if !text.contains(['├', '└']) && !text.contains("|-- ") {
        return entries;
    }
    let (mut root, mut above, mut start) = ("", Vec::<(usize, &str)>::new(), 0);
    for line in text.split_inclusive('\n').chain([""]) {
        let may_branch = line.trim_start().starts_with(['│', '├', '└', '|', '`', '+', '\\']);
        let found = may_branch.then(|| branch.captures(line)).flatten();
        if let Some((indent, name)) = found.and_then(|it| it.get(1).zip(it.get(2))) {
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
                let parents = |folders| Parents { diagram: Rc::clone(&diagram), folders };
                entries.extend(drawn.drain(..).map(|(span, folders)| (span, parents(folders))));
            }
            let is_name = |word: &&str| !word.starts_with(['`', '#']) && !word.starts_with("~~~");
            let first = line.split_whitespace().next().filter(is_name);
            root = first.filter(|word| word.len() < LONGEST_NAME).unwrap_or_default();
            above.clear();
        }
        start += line.len();
    }
    entries
}
