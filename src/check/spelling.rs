//! Resolves a reference's path, and writes a new path in the same style.

use std::path::Path;

use super::escapes::{escape_like, unescape};
use super::history::{History, folder_of};
use super::scan::{Notation, Reference};
use crate::util::files::within_root;

/// What a written path is relative to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    FromRoot,
    FromDocument,
    /// The last components of exactly one path.
    Suffix,
}

/// The paths of the repository that a reference matches at some time.
pub enum Meaning {
    One(String, Style),
    Several,
    Nothing,
}

impl Reference<'_> {
    /// The path without a link's escapes.
    pub fn decoded(&self) -> String {
        unescape(self.path)
    }

    /// The paths from the root that it could stand for, the likelier first.
    pub fn readings(&self, document: &str) -> Vec<(String, Style)> {
        let path = self.decoded();
        let styles: &[Style] = match self.notation {
            Notation::Url(_) => &[Style::FromRoot],
            Notation::Link if path.starts_with('/') => &[Style::FromRoot],
            Notation::Link => &[Style::FromDocument],
            // Outside a link, a leading slash means an absolute path or a web route, not a file of the
            // repository.
            _ if path.starts_with('/') => &[],
            _ if path.starts_with("../") => &[Style::FromDocument],
            _ => &[Style::FromRoot, Style::FromDocument],
        };
        let read = |&style: &Style| {
            let start = if style == Style::FromDocument { folder_of(document) } else { "" };
            Some((within_root(&Path::new(start).join(path.trim_start_matches('/')))?, style))
        };
        styles.iter().filter_map(read).collect()
    }

    pub fn meaning(&self, history: &History, document: &str, time: usize) -> Meaning {
        let mut readings = self.readings(document).into_iter();
        if let Some((path, style)) = readings.find(|(path, _)| history.exists(path, time)) {
            return Meaning::One(path, style);
        }
        if !self.is_word() {
            return Meaning::Nothing;
        }
        match history.ending_with(self.path.trim_end_matches('/'), time).as_slice() {
            [] => Meaning::Nothing,
            [only] => Meaning::One((*only).to_owned(), Style::Suffix),
            _ => Meaning::Several,
        }
    }

    /// `target` in this reference's style, with its leading `./` or `/` and its trailing slash.
    pub fn respell(&self, target: &str, style: Style, history: &History, document: &str) -> String {
        let parts: Vec<_> = target.split('/').collect();
        let path = match style {
            Style::FromRoot => target.to_owned(),
            Style::FromDocument => {
                let home: Vec<_> = folder_of(document).split('/').filter(|part| !part.is_empty()).collect();
                let shared = home.iter().zip(&parts).take_while(|(a, b)| a == b).count();
                let steps = [&vec![".."; home.len() - shared], &parts[shared..]].concat();
                if steps.is_empty() { ".".to_owned() } else { steps.join("/") }
            }
            Style::Suffix => {
                let length = self.path.trim_end_matches('/').split('/').count();
                let mut suffixes =
                    (length..parts.len()).map(|length| parts[parts.len() - length..].join("/"));
                suffixes.find(|suffix| history.ending_with(suffix, 0).len() == 1).unwrap_or(target.to_owned())
            }
        };
        let lead = ["./", "/"]
            .into_iter()
            .find(|lead| self.path.starts_with(lead) && !path.starts_with("../") && path != ".");
        let trail = if self.path.ends_with('/') { "/" } else { "" };
        let path = if self.is_word() { path } else { escape_like(&path, self.path) };
        format!("{}{path}{trail}", lead.unwrap_or_default())
    }
}
