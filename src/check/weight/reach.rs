//! Which pages a reader is led to, by a site or by links from the entry points.

use std::collections::HashSet;
use std::path::Path;

use regex::regex;

use super::genre;
use crate::check::entry_points::{Audience, entry_point};
use crate::check::exempt::{exempts_document, is_dated_record};
use crate::check::history::{History, Lookup, folder_of};
use crate::page::Page;
use crate::util::files::within_root;

/// From an entry point to an index, and from there to a page. Further out, notes only cite each other.
const HOPS: usize = 2;

/// A document is kept up if it was edited this often after it was added, over at least so many commits. A plan
/// is edited too, but in one burst.
const REVISIONS: usize = 2;
const REVISED_OVER: usize = 30;

/// The files that make a site of the pages around them.
const SITE_FILES: [&str; 20] = [
    "mkdocs.yml",
    "mkdocs.yaml",
    "book.toml",
    "conf.py",
    "hugo.toml",
    "hugo.yaml",
    "_config.yml",
    "docusaurus.config.js",
    "docusaurus.config.ts",
    "astro.config.mjs",
    "astro.config.ts",
    "docs.json",
    "mint.json",
    "docfx.json",
    ".gitbook.yaml",
    ".vitepress",
    ".vuepress",
    "_sidebar.md",
    "_Sidebar.md",
    "_quarto.yml",
];

/// Whether a path is in the folder that holds a project's manual by convention.
pub fn is_in_docs(path: &str) -> bool {
    regex!(r"(?i)^(?:docs?|documentation|content)/").is_match(path)
}

/// Whether a site publishes a page. One that is configured at the root publishes only the manual's folder.
pub fn is_on_site(history: &History, path: &str) -> bool {
    let folders = path.match_indices('/').map(|(at, _)| &path[..=at]);
    let is_site = |folder| SITE_FILES.iter().any(|name| history.exists(&format!("{folder}{name}"), 0));
    folders.chain(is_in_docs(path).then_some("")).any(is_site)
}

pub fn is_kept_up(history: &History, path: &str) -> bool {
    let steps = Vec::from_iter(history.changes(path).map(|(step, _)| step));
    steps.len() > REVISIONS && steps[steps.len() - 1] - steps[0] >= REVISED_OVER
}

/// The pages that living pages link to or name.
pub struct Reach(HashSet<String>);

impl Reach {
    pub fn of(history: &History, lookup: &dyn Lookup) -> Self {
        // The README of a folder of work notes lists them all, and then nobody looks at it again.
        let is_prominent =
            |path: &str| path.matches('/').count() <= 1 || is_in_docs(path) || is_kept_up(history, path);
        let vouches =
            |path: &&str| entry_point(path).is_some_and(|it| it == Audience::Agents || is_prominent(path));
        let entries = history.files().filter(vouches);
        let mut pages = Vec::from_iter(entries.map(str::to_owned));
        let mut reached: HashSet<_> = pages.iter().cloned().collect();
        for _ in 0..HOPS {
            let named = pages.iter().flat_map(|page| named_by(history, lookup, page).unwrap_or_default());
            pages = named.filter(|page| reached.insert(page.clone())).collect();
        }
        Self(reached)
    }

    pub fn includes(&self, path: &str) -> bool {
        self.0.contains(path)
    }
}

/// The pages that a page names. A record vouches for none.
fn named_by(history: &History, lookup: &dyn Lookup, page: &str) -> Option<Vec<String>> {
    let text = lookup.text(history.blob(page, 0).filter(|_| !is_dated_record(page))?)?;
    let resolve = |name: regex::Match<'_>| {
        let name = percent_encoding::percent_decode_str(name.as_str()).decode_utf8_lossy();
        let in_url = name.split_once("/blob/").and_then(|(_, rest)| rest.split_once('/'));
        let name = in_url.map_or(&*name, |(_, path)| path).trim_start_matches('/');
        let starts = [folder_of(page), ""].into_iter();
        let mut readings = starts.filter_map(|start| within_root(&Path::new(start).join(name)));
        readings.find(|path| history.blob(path, 0).is_some())
    };
    let named =
        Vec::from_iter(regex!(r"[\w./%+-]+\.(?:mdx?|markdown|rst)").find_iter(&text).filter_map(resolve));
    let is_record = || exempts_document(page, &text) || genre::record(&Page::parse(&text)).is_some();
    (!named.is_empty() && (folder_of(page).is_empty() || !is_record())).then_some(named)
}
