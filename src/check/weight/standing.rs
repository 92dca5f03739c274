//! Whether a document is living: the evidence, from the strongest to the weakest.

use std::sync::OnceLock;

use regex::regex;

use super::attributes::{ATTRIBUTES_FILE, is_generated};
use super::genre;
use super::reach::{self, Reach, is_kept_up};
use crate::check::basis::{Fact, gathering};
use crate::check::entry_points::{Audience, entry_point, is_page};
use crate::check::history::{Depth, History, Lookup, folder_of};
use crate::check::translations::is_managed;
use crate::page::Page;
use crate::util::text::name_of;

/// Up to these sizes a repository has had no time, or no room, to show which of its pages it keeps up.
const YOUNG_COMMITS: usize = 30;
const FEW_DOCUMENTS: usize = 12;

#[derive(Clone, Copy)]
pub enum Standing {
    /// Living, and people follow its links.
    Browsed,
    /// Living, but perhaps read only in an editor or by an agent.
    Consulted,
    /// The reason completes "only a note, since …".
    Doubted(&'static str),
}

/// What the user has shown of a document.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attention {
    /// It was named, or has uncommitted edits.
    Given,
    /// It changed after the commit given with `--since`.
    Recent,
    None,
}

pub struct Standings<'a> {
    history: &'a History,
    reach: OnceLock<Reach>,
    is_small: bool,
}

impl<'a> Standings<'a> {
    pub fn new(history: &'a History) -> Self {
        Self { history, reach: OnceLock::new(), is_small: is_small(history) }
    }

    pub fn of(&self, lookup: &dyn Lookup, path: &str, document: &Page<'_>, attention: Attention) -> Standing {
        let (history, audience) = (self.history, entry_point(path));
        if attention == Attention::Given {
            return Standing::Browsed;
        }
        if is_vendored(history, path) {
            return Standing::Doubted("this document came with another project's files and licence");
        }
        if is_managed(history, path) {
            return Standing::Doubted("a translation service writes this document");
        }
        if regex!(r"(?:^|/)(?:v|version-)?[0-9]+\.(?:[0-9]+|x)[\w.-]*/").is_match(path) {
            return Standing::Doubted("this document belongs to the manual of one version");
        }
        let attributes = history.blob(ATTRIBUTES_FILE, 0).and_then(|blob| lookup.text(blob));
        if attributes.is_some_and(|attributes| is_generated(&attributes, path)) {
            return Standing::Doubted("`.gitattributes` calls this document generated");
        }
        match (audience, genre::record(document)) {
            (Some(Audience::Agents), _) => return Standing::Consulted,
            (Some(_), _) if folder_of(path).is_empty() => return Standing::Browsed,
            (_, Some(reason)) => return Standing::Doubted(reason),
            (Some(_), None) => return Standing::Browsed,
            (None, None) => {}
        }
        let seems_record = genre::is_titled_as_record(document);
        // A site also builds the work notes that lie among its pages. Their titles are longer than a feature's.
        let is_feature = !seems_record || genre::title(document).split_whitespace().count() <= 2;
        if genre::has_place_in_navigation(document) || (is_feature && reach::is_on_site(history, path)) {
            return Standing::Browsed;
        }
        let is_linked = || {
            [Fact::Pages, Fact::Paths].iter().for_each(Fact::note);
            self.reach.get_or_init(|| gathering(|| Reach::of(history, lookup)).0).includes(path)
        };
        let is_kept_up = is_kept_up(history, path);
        if seems_record && !(is_kept_up && is_linked()) {
            Standing::Doubted("this document's title calls it a plan or a report")
        } else if attention == Attention::Recent || self.is_small {
            Standing::Browsed
        } else if is_kept_up || genre::is_manual(document) {
            if reach::is_in_docs(path) { Standing::Browsed } else { Standing::Consulted }
        } else if is_linked() {
            Standing::Browsed
        } else {
            Standing::Doubted("no living page links to this document, and nothing shows that it is kept up")
        }
    }
}

pub fn is_small(history: &History) -> bool {
    match history.depth {
        // What blocks in this short history is weighed again in the whole one.
        Depth::Since => true,
        Depth::Whole if history.oldest() <= YOUNG_COMMITS => true,
        _ => history.files().filter(|path| is_page(path)).nth(FEW_DOCUMENTS).is_none(),
    }
}

/// Whether a document lies in a folder that has a licence of its own, and whose files were all last written by
/// the commit that brought that licence, or by one other. A package of this project would have been worked on.
fn is_vendored(history: &History, path: &str) -> bool {
    const LICENCES: [&str; 6] = ["LICENSE", "LICENSE.md", "LICENSE.txt", "LICENCE", "LICENSE-MIT", "COPYING"];
    let last_change = |path: &str| history.changes(path).next().map(|(step, _)| step);
    let is_ours = |licence: &str| history.blob(licence, 0) == history.blob(name_of(licence), 0);
    let folders = path.match_indices('/').map(|(at, _)| &path[..at]);
    let mut licences = folders.flat_map(|folder| LICENCES.map(|name| format!("{folder}/{name}")));
    licences.any(|licence| {
        let is_foreign = history.blob(&licence, 0).is_some() && !is_ours(&licence);
        let Some(arrival) = last_change(&licence).filter(|_| is_foreign) else { return false };
        let files = history.files_under(folder_of(&licence), 0);
        let mut later = files.filter_map(last_change).filter(|step| *step != arrival);
        let update = later.next();
        last_change(path) == Some(arrival) && later.all(|step| Some(step) == update)
    })
}
