//! Follows the lines, symbol or quotation that a reference cites, from the version of the file
//! that it was written for to the present one.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use super::dating::Written;
use super::history::{Depth, History, Lookup};
use super::lines::{LineIndex, LineMap};
use super::scan::Reference;
use super::usage::Usage;
use crate::code::quotation::locate;
use crate::page::finding::Finding;
use crate::util::id::Id;

pub struct ContentTracker<'a> {
    history: &'a History,
    lookup: &'a dyn Lookup,
    /// By old and new blob, since many references cite the same file.
    maps: RefCell<HashMap<(Id, Id), Comparison>>,
    rewritten: RefCell<HashMap<(Id, Id), bool>>,
}

/// Where each old line is now, and the old and the new version.
type Comparison = (LineMap, [LineIndex; 2]);

/// The present place of each of a reference's ranges of lines, or the finding that says why there is none.
type Followed = Result<Vec<[usize; 2]>, Box<Finding>>;

impl<'a> ContentTracker<'a> {
    pub fn new(history: &'a History, lookup: &'a dyn Lookup) -> Self {
        Self { history, lookup, maps: RefCell::default(), rewritten: RefCell::default() }
    }

    /// Whether less than half of a file's distinct lines are left in its later version.
    pub fn is_mostly_rewritten(&self, then: &Id, now: &Id) -> bool {
        let compare = || {
            self.lookup.text(then).zip(self.lookup.text(now)).is_some_and(|(old, new)| {
                let [old, new] =
                    [&old, &new].map(|text| HashSet::<_>::from_iter(text.lines().map(str::trim)));
                old.intersection(&new).count() * 2 < old.len()
            })
        };
        then != now && *self.rewritten.borrow_mut().entry((then.clone(), now.clone())).or_insert_with(compare)
    }

    /// `then` is the cited file when the reference was written, and `now` is that file today.
    pub fn follow(
        &self,
        usage: &Usage<'_>,
        then: Option<&Id>,
        now: Option<&Id>,
        origin: &Written,
    ) -> Followed {
        let reference = usage.reference;
        let written: Vec<_> = reference.lines.iter().map(|lines| lines.range).collect();
        let Some((then, now)) = then.zip(now).filter(|(then, now)| then != now && reference.is_precise())
        else {
            return Ok(written);
        };
        let Some((old, new)) = self.lookup.text(then).zip(self.lookup.text(now)) else {
            let message = "this file has changed, and one of its versions cannot be read here";
            return Err(Finding::new("unknown-history", message).note().into());
        };
        if let Some(symbol) =
            reference.symbol.filter(|symbol| has_word(&old, symbol) && !has_word(&new, symbol))
        {
            return blocker("missing-symbol", format!("`{symbol}` is no longer in this file"));
        }
        if let Some(followed) = follow_quotation(reference, &written, &old, &new) {
            return followed;
        }
        let mut maps = self.maps.borrow_mut();
        let compare = || (LineMap::new(&old, &new), [&old, &new].map(|text| LineIndex::new(text)));
        let (map, [before, after]) = &*maps.entry((then.clone(), now.clone())).or_insert_with(compare);
        let (old_lines, mut ranges) = (&before.lines, Vec::new());
        for [first, last] in written {
            // Generated wikis often end a range one line past the end.
            let overhang = usize::from(last == old_lines.len() + 1 && first < last);
            let cited = [first, last - overhang];
            let Some(text) = first.checked_sub(1).and_then(|start| old_lines.get(start..cited[1])) else {
                let message = "the file had no such lines when this was written";
                return Err(Finding::new("wrong-lines", message).note().into());
            };
            let Some(range) = before.moved_block(after, cited).or_else(|| map.follow(cited)) else {
                return blocker("changed-lines", "the cited lines have changed since this was written");
            };
            if range != cited {
                let nearby = old_lines[first.saturating_sub(2)..old_lines.len().min(last + 1)].join("\n");
                let missing =
                    usage.subject().filter(|subject| !has_word(&nearby, subject) && has_word(&old, subject));
                if let Some(doubt) = self.doubt(missing, &text.concat(), origin) {
                    let message = format!("the cited lines moved to {}-{}, but {doubt}", range[0], range[1]);
                    return blocker("doubtful-lines", message);
                }
            }
            ranges.push(if range == cited { [first, last] } else { range });
        }
        Ok(ranges)
    }

    /// Why the line numbers may have been wrong from the start, in which case a fix would keep the
    /// mistake. `missing` is an identifier named beside the reference that the `cited` lines lacked.
    fn doubt(&self, missing: Option<&str>, cited: &str, origin: &Written) -> Option<String> {
        match missing {
            Some(subject) => Some(format!("they did not hold `{subject}` when this was written")),
            None if !cited.contains(char::is_alphanumeric) => {
                Some("they held no code when this was written".to_owned())
            }
            None if self.history.depth == Depth::Shallow && origin.time == self.history.oldest() => {
                Some("this clone is too shallow to show what they first meant".to_owned())
            }
            None => None,
        }
    }
}

/// `None` if the reference quotes nothing, or its quotation does not settle where the lines are.
fn follow_quotation(
    reference: &Reference<'_>,
    written: &[[usize; 2]],
    old: &str,
    new: &str,
) -> Option<Followed> {
    // Most fences are examples or sketches, so only text that was once in the file must still be there.
    let quoted = reference.quoted.as_ref().filter(|quoted| !locate(old, quoted).is_empty())?;
    match (locate(new, quoted).as_slice(), written) {
        ([], _) => Some(blocker("changed-quotation", "the quoted text is no longer in this file")),
        ([place], [range]) if locate(old, quoted) == [(*range).into()] => Some(Ok(vec![(*place).into()])),
        _ => None,
    }
}

fn blocker(code: &'static str, message: impl Into<String>) -> Followed {
    Err(Finding::new(code, message).into())
}

pub fn has_word(text: &str, word: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(word)
        .any(|(at, _)| !text[..at].ends_with(is_word) && !text[at + word.len()..].starts_with(is_word))
}
