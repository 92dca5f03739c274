//! What a link needs beyond a path that exists: the site that serves its page, the pages that include that
//! page, and the heading that it names.

mod anchors;
mod inclusion;
mod renaming;
mod sites;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use anchors::{Anchors, Slugs};
pub use sites::is_site_marker;
use sites::{Generator, Site, Sites};

use super::basis::{Fact, gathering};
use super::dating::Written;
use super::formats::is_document_path;
use super::history::{Depth, History, Lookup};
use super::scan::{Notation, Reference};
use super::spelling::Meaning;
use super::translations::originals;
use super::usage::Usage;
use crate::page::finding::{Finding, Fix};
use crate::util::id::Id;
use crate::util::text::name_of;

/// Where a link leads today.
pub enum Destination {
    /// To something that is there, or that only a build of its site could show.
    Sound,
    /// To this page, which lacks the anchor.
    LacksAnchor(String),
    /// To an address of its site that a page once had.
    FormerAddress,
    /// Its path decides, as that of any other reference does.
    Undecided,
}

/// Resolves links. Sites and inclusions are looked for when the first link needs them.
pub struct Links<'a> {
    history: &'a History,
    lookup: &'a dyn Lookup,
    sites: OnceCell<Sites>,
    hosts: OnceCell<HashMap<String, Vec<String>>>,
    anchors: RefCell<HashMap<Id, Option<Rc<Anchors>>>>,
    /// Those of the document in hand, whose text may be newer than any blob.
    own: RefCell<Option<Rc<Anchors>>>,
}

impl<'a> Links<'a> {
    pub fn new(history: &'a History, lookup: &'a dyn Lookup) -> Self {
        let (sites, hosts, anchors, own) = Default::default();
        Self { history, lookup, sites, hosts, anchors, own }
    }

    /// Forgets the last document's text.
    pub fn begin_document(&self) {
        self.own.take();
    }

    pub fn destination(&self, link: &Reference<'_>, document: &str, text: &str) -> Destination {
        let is_link = matches!(link.notation, Notation::Link | Notation::Url(None));
        if !is_link || !link.lines.is_empty() {
            return Destination::Undecided;
        }
        let Some(page) = self.page(link, document, 0) else {
            return match link.notation {
                Notation::Link if self.had_address(link, document) => Destination::FormerAddress,
                Notation::Link if self.is_explained(link, document) => Destination::Sound,
                _ => Destination::Undecided,
            };
        };
        let lacks = |anchor: String| {
            let anchors = if page == document {
                Some(Rc::clone(self.own.borrow_mut().get_or_insert_with(|| Rc::new(Anchors::of(text)))))
            } else {
                self.anchors_at(&page, 0)
            };
            anchors.is_some_and(|it| !it.is_open && !it.has(&anchor, self.slugs(&page, &it)))
                && !self.is_fragment(&page)
        };
        if is_document_path(&page) && anchors::named_by(link).is_some_and(lacks) {
            Destination::LacksAnchor(page)
        } else if link.is_precise() && matches!(link.meaning(self.history, document, 0), Meaning::One(..)) {
            Destination::Undecided
        } else {
            Destination::Sound
        }
    }

    /// The finding for a link to a `page` that lacks its anchor.
    pub fn missing_anchor(&self, usage: &Usage<'_>, page: &str, origin: &Written) -> Option<Finding> {
        let (link, history) = (usage.reference, self.history);
        let anchor = anchors::named_by(link)?;
        let now = if page == usage.document { self.own.borrow().clone()? } else { self.anchors_at(page, 0)? };
        let slugs = self.slugs(page, &now);
        let then = self.page(link, &origin.document, origin.time);
        let then = then.and_then(|page| self.anchors_at(&page, origin.time));
        let has_worked = then.is_some_and(|then| then.has(&anchor, slugs));
        let site = self.sites().serving(page);
        // A label of Sphinx may be defined on any page, or by an extension.
        let may_be_label = site.is_some_and(|site| site.generator == Generator::Sphinx);
        let was_stale = history.depth == Depth::Since && origin.time == history.oldest();
        if !has_worked && (may_be_label || was_stale || now.has_nested(&anchor)) {
            return None;
        }
        let mut finding = Finding::new("missing-anchor", format!("`{page}` has no heading `#{anchor}`"));
        let renamed = has_worked.then(|| self.renamed(page, &anchor, slugs, &now, origin.time)).flatten();
        let similar = || Some((now.nearest(&anchor)?.slug.clone(), false));
        if let Some((slug, is_clear)) = renamed.or_else(similar) {
            let written = &usage.text[link.span.start..link.span.end - link.anchor?.len()];
            // Generators agree on the slugs of plain words only.
            let is_agreed = slugs == Slugs::GitHub || now.is_plain(&slug);
            let text = format!("{written}{slug}");
            finding = finding.help(format!("write `{text}`"));
            finding.fix = Some(Fix { text, path: page.to_owned(), lines: None, safe: is_clear && is_agreed });
        }
        // A translation keeps the anchors of its original, and is mended by translating again.
        let is_translated = site.is_some_and(|site| site.original_of(page).is_some());
        Some(if is_translated && !has_worked { finding.note() } else { finding })
    }

    /// The present slug of the heading that had this anchor, and whether history leaves no doubt of it.
    fn renamed(
        &self,
        page: &str,
        anchor: &str,
        slugs: Slugs,
        now: &Anchors,
        since: usize,
    ) -> Option<(String, bool)> {
        let changes = self.history.changes(page).rev().filter(|(step, _)| *step < since);
        let (mut slug, mut is_clear) = (anchor.to_owned(), true);
        for (_, change) in changes {
            let [old, new] = [&change.old, &change.new].map(|blob| self.anchors_of(blob.as_ref()?));
            let (old, new) = (old?, new?);
            if !new.has(&slug, slugs) {
                let (heading, is_same) = renaming::successor(&old, &new, old.position(&slug, slugs)?)?;
                (slug, is_clear) = (heading.slug.clone(), is_clear && is_same);
            }
        }
        now.has(&slug, slugs).then_some((slug, is_clear))
    }

    /// The file or folder that a link shows at some time.
    fn page(&self, link: &Reference<'_>, document: &str, time: usize) -> Option<String> {
        if link.path.is_empty() {
            return Some(document.to_owned());
        }
        let plain = match link.meaning(self.history, document, time) {
            Meaning::One(path, _) if link.anchor.is_none() || self.history.blob(&path, time).is_some() => {
                return Some(path);
            }
            Meaning::One(folder, _) => Some(folder),
            _ => None,
        };
        let site = self.sites().serving(document).filter(|_| link.notation == Notation::Link);
        let there = |path: &str| self.history.blob(path, time).is_some();
        site.and_then(|site| site.resolve(document, &link.decoded(), there)).or(plain)
    }

    /// Whether a link, which is not the path of any file there ever was, is the address of one.
    fn had_address(&self, link: &Reference<'_>, document: &str) -> bool {
        let has_existed = |path: &str| self.history.changes(path).next().is_some();
        let site = self.sites().serving(document);
        site.is_some_and(|site| site.resolve(document, &link.decoded(), has_existed).is_some())
            && !link.readings(document).iter().any(|(path, _)| has_existed(path))
    }

    /// The page that a link showed when it was written, and whether its address may work without it.
    pub fn former_page(&self, usage: &Usage<'_>, origin: &Written) -> Option<(String, bool)> {
        let page = self.page(usage.reference, &origin.document, origin.time)?;
        Some((page, self.sites().serving(usage.document)?.may_keep_address(usage.reference.path)))
    }

    /// Whether a link to no file may work all the same: in a built site, or in a page that includes this one.
    fn is_explained(&self, link: &Reference<'_>, document: &str) -> bool {
        let has_existed = |(path, _): &(String, _)| self.history.changes(path).next().is_some();
        let may_be_built = |site: &Site| site.may_build(link.path);
        if self.sites().serving(document).is_some_and(may_be_built)
            && !link.readings(document).iter().any(has_existed)
        {
            return true;
        }
        if self.is_address_of_page(link, document) || self.falls_back_on_original(link, document) {
            return true;
        }
        // Finding the hosts means reading a whole site, which is no use if nothing has the link's name.
        let has_namesake =
            !self.history.ending_with(name_of(link.decoded().trim_end_matches('/')), 0).is_empty();
        has_namesake && self.hosts(document).iter().any(|host| self.page(link, host, 0).is_some())
    }

    /// Whether a link names a page without its extension, as any generator allows, also one that is not known
    /// here. The root of such a site may be any folder above the document.
    fn is_address_of_page(&self, link: &Reference<'_>, document: &str) -> bool {
        let roots =
            document.match_indices('/').map(|(at, _)| &document[..at]).filter(|_| link.path.starts_with('/'));
        let from_roots = roots.filter_map(|root| sites::join(root, &link.decoded()));
        let mut paths = link.readings(document).into_iter().map(|(path, _)| path).chain(from_roots);
        paths.any(|path| self.history.blob(&format!("{path}.md"), 0).is_some())
    }

    /// Whether a link of a translation leads to a page that was never translated, and works from the same page
    /// in another tree. A build, which may be the project's own script, then puts the original in its place.
    fn falls_back_on_original(&self, link: &Reference<'_>, document: &str) -> bool {
        let has_existed = |(path, _): &(String, _)| self.history.changes(path).next().is_some();
        !link.readings(document).iter().any(has_existed)
            && originals(self.history, document).into_iter().any(|page| self.page(link, page, 0).is_some())
    }

    /// Whether a page is shown as a part of another, whose other parts may have the anchor.
    fn is_fragment(&self, page: &str) -> bool {
        let is_partial = name_of(page).starts_with('_') && !name_of(page).starts_with("_index.");
        let has_more = |host: &String| self.anchors_at(host, 0).is_some_and(|it| !it.is_symlink);
        self.sites().serving(page).is_some() && is_partial || self.hosts(page).iter().any(has_more)
    }

    /// Front matter is a sign of a generator, even of one that is not known here.
    fn slugs(&self, page: &str, anchors: &Anchors) -> Slugs {
        let is_built = anchors.has_title || page.ends_with(".mdx") || self.sites().serving(page).is_some();
        if is_built { Slugs::Any } else { Slugs::GitHub }
    }

    fn sites(&self) -> &Sites {
        // No basis needs these, since a change to a site has every document checked again.
        self.sites.get_or_init(|| gathering(|| Sites::find(self.history, self.lookup)).0)
    }

    fn hosts(&self, document: &str) -> &[String] {
        [Fact::Pages, Fact::Paths].iter().for_each(Fact::note);
        let find = || gathering(|| inclusion::hosts(self.history, self.lookup, self.sites())).0;
        self.hosts.get_or_init(find).get(document).map_or(&[], Vec::as_slice)
    }

    fn anchors_at(&self, page: &str, time: usize) -> Option<Rc<Anchors>> {
        self.anchors_of(self.history.blob(page, time)?)
    }

    fn anchors_of(&self, blob: &Id) -> Option<Rc<Anchors>> {
        let read = || Some(Rc::new(Anchors::of(&self.lookup.text(blob)?)));
        self.anchors.borrow_mut().entry(blob.clone()).or_insert_with(read).clone()
    }
}
