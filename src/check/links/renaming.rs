//! Tells which heading of a page's next version is a heading that lost its title.

use std::collections::HashSet;

use super::anchors::{Anchors, Heading};

/// Fewer words, such as "Not supported yet.", may stand under any heading.
const TELLING_LENGTH: usize = 12;

/// The heading of `new` that took the place of the one at `index` in `old`, and whether it is clearly the
/// same: no other new heading is over the same words, it has the same level, and either those words
/// are many or the titles are alike.
pub fn successor<'n>(old: &Anchors, new: &'n Anchors, index: usize) -> Option<(&'n Heading, bool)> {
    new.searchable()?;
    let lost = &old.headings[index];
    let known: HashSet<_> = old.headings.iter().map(|it| &it.title).collect();
    let is_fresh = |heading: &&Heading| !known.contains(&heading.title);
    let has_body = |heading: &&Heading| lost.body.is_some() && heading.body == lost.body;
    if let [same] = new.headings.iter().filter(has_body).collect::<Vec<_>>()[..]
        && (is_fresh(&same) || same.title == lost.title)
    {
        let is_unique = old.headings.iter().filter(has_body).count() == 1;
        let is_alike = similar::TextDiff::from_chars(&lost.slug, &same.slug).ratio() > 0.55;
        let is_telling = is_alike || lost.length >= TELLING_LENGTH;
        return Some((same, is_unique && is_telling && same.level == lost.level));
    }
    let neighbours = |page: &Anchors, at: usize| {
        [at.checked_sub(1), Some(at + 1)].map(|at| Some(page.headings.get(at?)?.slug.clone()))
    };
    let around = neighbours(old, index);
    let place = (0..new.headings.len()).find(|&at| neighbours(new, at) == around)?;
    Some(&new.headings[place]).filter(is_fresh).map(|heading| (heading, false))
}
