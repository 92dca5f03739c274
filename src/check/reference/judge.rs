//! Takes one doubtful reference to the rule that applies to it.

use super::forge::Revision;
use super::{Checker, Notation, Reference, Resolved};
use crate::check::history::{NOW, Whereabouts, Written};
use crate::check::policy::Grounds;
use crate::check::problem::Problem;
use crate::check::rules::{
    broken_link, changed_lines, changed_quotation, deleted_path, doubtful_lines, missing_anchor,
    missing_file, missing_symbol, moved_lines, moved_path, quotation_not_found, split_path, unknown_history,
    unknown_path, wrong_lines,
};
use crate::code::LineRange;
use crate::code::citation::Target;
use crate::code::flat_file::FlatFile;
use crate::code::quotation::locate;
use crate::code::relocate::Relocation;
use crate::code::resolve::Base;
use crate::page::{Page, Place};
use crate::util::id::Id;
use crate::util::text::name_of;

/// A reference, with all that a rule may ask about it.
pub struct Case<'c> {
    pub checker: &'c Checker<'c>,
    pub document: &'c str,
    pub page: &'c Page<'c>,
    pub reference: &'c Reference<'c>,
    pub written: Written,
    /// `None` if it is dead.
    pub now: Option<Resolved>,
}

/// Where the lines that a reference cites are now.
#[derive(Default)]
pub struct Followed {
    pub ranges: Vec<LineRange>,
    pub is_edited: bool,
}

impl Checker<'_> {
    /// Whether a reference must be dated. Most need not be: they name nothing that ever existed, or a path
    /// that still exists and nothing in it.
    pub(super) fn needs_history(
        &self,
        reference: &Reference<'_>,
        document: &str,
        page: &Page<'_>,
        now: Option<&Resolved>,
    ) -> bool {
        match (&reference.notation, now) {
            (Notation::Entry(parents), _) => parents.is_doubtful(reference, self.timeline, document),
            (_, Some(now)) => reference.is_precise() || missing_anchor::is_dead(self, reference, &now.path),
            (Notation::Word, None) => {
                self.timeline.ever_ending_with(name_of(reference.path.trim_end_matches('/'))).next().is_some()
                    || missing_file::check(self, reference, document).is_some()
                    || unknown_path::check(self, reference, page).is_some()
            }
            (_, None) => !self.works_in_a_host(reference, document),
        }
    }
}

impl Case<'_> {
    pub(super) fn judge(&self) -> Option<Problem> {
        match &self.reference.notation {
            Notation::Entry(parents) => return parents.check(self),
            Notation::Url(Revision::Pinned(revision)) => return broken_link::check_pinned(self, revision),
            _ => {}
        }
        if let Some(now) = &self.now
            && missing_anchor::is_dead(self.checker, self.reference, &now.path)
        {
            return Some(missing_anchor::problem(self, &now.path));
        }
        let then = self.checker.last_resolved(self.reference, &self.written);
        match (then, &self.now) {
            (None, None) if self.reference.is_link() => broken_link::check(self),
            (None, None) => missing_file::check(self.checker, self.reference, self.document)
                .or_else(|| unknown_path::check(self.checker, self.reference, self.page)),
            (Some(then), None) => self.dead(&then),
            (Some(then), Some(now)) if then.rivals.is_empty() => self.alive(&then, now),
            (_, Some(now)) => self.false_citation(now),
        }
    }

    /// A reference that led somewhere at some time, and now does not.
    fn dead(&self, then: &Resolved) -> Option<Problem> {
        let timeline = self.checker.timeline;
        let has_worked = self.has_worked(then);
        let is_other_branch = self.reference.notation == Notation::Url(Revision::Branch) && !has_worked;
        let mut paths = self
            .checker
            .readings(self.reference, self.document)
            .into_iter()
            .take(1)
            .chain([then.path.clone()]);
        if is_other_branch || paths.any(|path| timeline.reader.is_ignored(&path)) {
            return None;
        }
        let whereabouts = if then.rivals.is_empty() {
            timeline.locate(&then.path, then.time)
        } else {
            Whereabouts::Gone(Vec::new())
        };
        let grounds = self.grounds_of_death(then, &whereabouts);
        let problem = match &whereabouts {
            Whereabouts::At(target) => moved_path::problem(self, grounds, then, target),
            Whereabouts::Split(pieces) => split_path::problem(self, grounds, then, pieces),
            Whereabouts::Gone(candidates) => deleted_path::problem(self, grounds, then, candidates),
        };
        Some(match grounds {
            _ if !has_worked && !self.written.is_certain => unknown_history::of_document(&then.path),
            Grounds::Link { has_worked: false, .. } => Problem { rule: &broken_link::RULE, ..problem },
            _ if then.base.is_none() => Problem { rule: &broken_link::RULE, ..problem },
            _ => problem,
        })
    }

    /// Whether the reference had this meaning at some time since it was written, here or on a merged branch.
    pub fn has_worked(&self, then: &Resolved) -> bool {
        let text = &self.page.text[self.reference.span.clone()];
        then.time <= self.written.time
            || self.checker.timeline.worked_on_merged_branch(&self.written, text, &then.path)
    }

    fn grounds_of_death(&self, then: &Resolved, whereabouts: &Whereabouts) -> Grounds {
        let Self { checker, document, reference, written, .. } = self;
        let has_worked = self.has_worked(then);
        if reference.is_link() {
            // Only a build could show whether a redirect, or another page, has taken over the address.
            let is_taken_over = checker.site_says(document, |site| site.may_keep_address(reference.path));
            let may_work = then.base.is_none() && is_taken_over;
            let is_built = reference.notation == Notation::Link && (may_work || checker.is_built(document));
            return Grounds::Link { has_worked: has_worked && !may_work, is_built };
        }
        if !has_worked && self.reference.is_citation() {
            return Grounds::FalseCitation;
        }
        // A link's label says what the link says, and it is the link that is judged.
        if reference.place == Place::Label {
            return Grounds::Other;
        }
        // `owner/library` or `build/` may be the end of a folder's path by chance.
        let is_folder = checker.timeline.blob(&then.path, then.time).is_none();
        let is_loose = then.base == Some(Base::Suffix) && (is_folder || !then.rivals.is_empty());
        let has_moved = matches!(whereabouts, Whereabouts::At(_));
        let existed_at = |time| checker.resolved(reference, written.document_at(time), time).is_some();
        Grounds::Path {
            is_bare_name: !reference.path.contains('/') || is_loose,
            // To mend a typo in the commit that moves a file is not to choose its old path.
            existed_at_last_edit: (has_worked && written.last_edit == written.time)
                || existed_at(written.last_edit)
                || (has_moved && has_worked && existed_at(written.last_edit + 1)),
            is_in_code_block: reference.place == Place::CodeBlock,
            has_moved,
            is_beside_successor: whereabouts
                .successors()
                .iter()
                .any(|path| *path != then.path && self.paragraph_has(path)),
        }
    }

    /// A reference whose path still leads somewhere, though perhaps not to what it cites.
    fn alive(&self, then: &Resolved, now: &Resolved) -> Option<Problem> {
        let target = match self.checker.timeline.locate(&then.path, then.time) {
            Whereabouts::At(target) if !self.reference.lines().is_empty() => target,
            _ => now.path.clone(),
        };
        if target != now.path && !now.rivals.contains(&target) {
            return Some(moved_path::problem(self, Grounds::Lines, then, &target));
        }
        match self.follow(then, &target) {
            Ok(followed) => moved_lines::check(self, &target, &followed),
            Err(problem) => problem.map(|problem| *problem),
        }
    }

    /// Follows what a reference cites, from the file that it was written for to `target`. If it cannot be
    /// followed, the error has the problem, unless the reference is true as it stands.
    pub fn follow(&self, then: &Resolved, target: &str) -> Result<Followed, Option<Box<Problem>>> {
        let Self { checker, reference, .. } = self;
        let unmoved = Followed { ranges: reference.lines().to_vec(), is_edited: false };
        let Some((old_blob, new_blob)) = self.versions(then, target).filter(|_| reference.is_precise())
        else {
            return Ok(unmoved);
        };
        let Some((old, new)) = checker.file(&old_blob).zip(checker.file(&new_blob)) else {
            return if old_blob == new_blob {
                Ok(unmoved)
            } else {
                Err(Some(unknown_history::of_file().into()))
            };
        };
        if self.falsehood(&old_blob, target).is_some() {
            return Err(self.falsehood(&new_blob, target).map(Box::new));
        }
        if old_blob == new_blob {
            return Ok(unmoved);
        }
        if let Some(problem) = self
            .removed_symbol(target, &old_blob, &new_blob)
            .or_else(|| changed_quotation::check(self, &old, &new))
        {
            return Err(Some(problem.into()));
        }
        if let (Some(quoted), [cited]) = (&reference.quoted, reference.lines())
            && let [place] = locate(&new.raw, quoted)[..]
            && locate(&old.raw, quoted) == [*cited]
        {
            return Ok(Followed { ranges: vec![place], is_edited: false });
        }
        let mut followed = self.follow_lines([&old, &new], &old_blob, &new_blob).map_err(Some)?;
        // In a file that is mostly new, the same lines may play another part.
        followed.is_edited |=
            followed.ranges != unmoved.ranges && !checker.timeline.are_alike(&old_blob, &new_blob);
        Ok(followed)
    }

    fn removed_symbol(&self, path: &str, old: &Id, new: &Id) -> Option<Problem> {
        let Target::Symbol(symbol) = &self.reference.target else { return None };
        missing_symbol::check_removed(
            symbol,
            &self.checker.version(path, old)?,
            &self.checker.version(path, new)?,
        )
    }

    fn versions(&self, then: &Resolved, target: &str) -> Option<(Id, Id)> {
        let timeline = self.checker.timeline;
        let old = timeline.blob(&then.path, then.time)?;
        let new = timeline.blob(target, NOW)?;
        let text = &self.page.text[self.reference.span.clone()];
        let on_branch = self
            .reference
            .is_precise()
            .then(|| timeline.blob_on_merged_branch(&self.written, text, &then.path));
        Some((on_branch.flatten().unwrap_or_else(|| old.clone()), new.clone()))
    }

    fn follow_lines(
        &self,
        [old, new]: [&FlatFile; 2],
        old_blob: &Id,
        new_blob: &Id,
    ) -> Result<Followed, Box<Problem>> {
        let mut followed = Followed::default();
        for &written in self.reference.lines() {
            let comparison = self.checker.compare(old_blob, new_blob).ok_or_else(unknown_history::of_file)?;
            // Generated wikis often end a range one line past the end.
            let cited = LineRange::new(written.first, written.last.min(old.line_count()));
            let now = match comparison.relocate(cited) {
                Relocation::Same => cited,
                Relocation::Moved(now) | Relocation::Changed(now) => now,
                Relocation::Gone => return Err(changed_lines::problem().into()),
            };
            if now != cited
                && let Some(problem) = doubtful_lines::check(self, old, cited, now)
            {
                return Err(problem.into());
            }
            // The same lines at another depth are in another block, and may do something else there.
            followed.is_edited |= !old.raw_lines(cited).eq(new.raw_lines(now));
            followed.ranges.push(if now == cited { written } else { now });
        }
        Ok(followed)
    }

    /// A citation with no past to go by must be true of one of the files that it may mean.
    fn false_citation(&self, now: &Resolved) -> Option<Problem> {
        let falsehood = |path: &String| self.falsehood(self.checker.timeline.blob(path, NOW)?, path);
        let problem = falsehood(&now.path)?;
        now.rivals.iter().all(|rival| falsehood(rival).is_some()).then_some(problem)
    }

    /// What a version of a file lacks of what the reference cites or quotes.
    fn falsehood(&self, blob: &Id, path: &str) -> Option<Problem> {
        let file = &*self.checker.file(blob)?;
        let grounds = if self.reference.is_citation() { Grounds::FalseCitation } else { Grounds::Other };
        match (&self.reference.quotation, &self.reference.target) {
            (Some(quotation), _) => quotation_not_found::check(quotation, file, path, grounds),
            (None, Target::Symbol(symbol)) => {
                missing_symbol::check_cited(grounds, symbol, path, &self.checker.version(path, blob)?)
            }
            (None, target) if target.is_in(file) => None,
            (None, _) => Some(wrong_lines::problem(grounds, path, file.line_count())),
        }
    }
}
