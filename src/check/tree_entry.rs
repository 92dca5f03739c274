//! Judges an entry of a tree diagram by the path that it makes with its parents.

use regex::regex;

use super::dating::Written;
use super::history::{History, folder_of};
use super::moves::{Tracker, Whereabouts};
use super::scan::Reference;
use super::trees::{Diagram, Parents};
use super::usage::Usage;
use crate::page::finding::{Finding, Fix};
use crate::util::files::within_root;
use crate::util::text::{commas, name_of};

impl Diagram {
    /// The folders that it may show, the likelier first.
    fn bases(&self, history: &History, document: &str, time: usize) -> Vec<String> {
        let (root, home) = (self.root.trim_end_matches('/'), folder_of(document));
        // The reader's own machine, or the reader's own project.
        if regex!(r"(?i)^(?:[~/$%]|<?(?:your|my)[-_])").is_match(root) {
            return Vec::new();
        }
        let mut bases = vec![root.to_owned(), format!("{home}/{root}")];
        match history.ending_with(root, time)[..] {
            // The first line is the project's name, or the name of its checkout.
            [] if !root.contains('/') => bases.extend([home.to_owned(), String::new()]),
            [only] => bases.extend([only.to_owned(), String::new()]),
            _ if name_of(home) == root => bases.push(home.to_owned()),
            _ => {}
        }
        bases
    }

    /// The folder that had two thirds of its entries. An example shares a few names with any project.
    fn shown(&self, history: &History, document: &str, time: usize) -> Option<String> {
        self.bases(history, document, time).into_iter().find(|base| {
            let real = self.sample.iter().filter_map(|path| existing(history, base, path, time));
            real.count() * 3 >= self.sample.len() * 2
        })
    }
}

fn existing(history: &History, base: &str, path: &str, time: usize) -> Option<String> {
    within_root(format!("./{base}/{path}").as_ref()).filter(|path| history.exists(path, time))
}

impl Parents {
    /// Whether an entry names nothing today, though something has had its name.
    pub fn is_doubtful(&self, entry: &Reference<'_>, history: &History, document: &str) -> bool {
        let path = format!("{}{}", self.folders, entry.path);
        let has_it = |base: &String| existing(history, base, &path, 0).is_some();
        !history.named(name_of(entry.path.trim_end_matches('/'))).is_empty()
            && !self.diagram.bases(history, document, 0).iter().any(has_it)
    }

    /// The finding for a doubtful entry, if it was right when it was written. No fix is safe, since the
    /// diagram's order and its comments may have to change too.
    pub fn check(&self, tracker: &Tracker<'_>, usage: &Usage<'_>, origin: &Written) -> Option<Finding> {
        let (history, name, time) = (tracker.history, usage.reference.path, origin.time);
        let base = self.diagram.shown(history, &origin.document, time)?;
        let path = existing(history, &base, &format!("{}{name}", self.folders), time)?;
        let parent = path.strip_suffix(name.trim_end_matches('/'))?;
        // The entry of a parent that is gone has the finding for all below it.
        let is_orphan = !self.folders.is_empty() && !history.exists(parent.trim_end_matches('/'), 0);
        if is_orphan || history.exists(&path, 0) || tracker.lookup.is_ignored(&path) {
            return None;
        }
        let whereabouts = match history.blob(&path, time) {
            Some(_) => tracker.locate_file(&path, time),
            None => tracker.follow_folder(&path, time),
        };
        let (code, what, candidates) = match whereabouts {
            Whereabouts::At(target) => {
                let finding = Finding::new("moved-path", format!("`{path}` now lies at `{target}`"));
                let slash = if name.ends_with('/') { "/" } else { "" };
                let text = target.strip_prefix(parent).map(|rest| format!("{rest}{slash}"));
                let Some(text) = text else { return Some(finding.help("move it to its new parent")) };
                let finding = finding.help(format!("write `{text}`"));
                return Some(Finding {
                    fix: Some(Fix { text, path: target, lines: None, safe: false }),
                    ..finding
                });
            }
            Whereabouts::Split(pieces) => ("split-path", "was split", pieces),
            Whereabouts::Gone(candidates) => ("deleted-path", "no longer exists", candidates),
        };
        let listed = commas(candidates.iter().map(|path| format!("`{path}`")));
        let help = (!candidates.is_empty()).then(|| format!("candidates: {listed}"));
        Some(Finding { help, ..Finding::new(code, format!("`{path}` {what}")) })
    }
}
