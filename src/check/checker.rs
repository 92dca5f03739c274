//! Decides whether each reference still points at what it did when it was written, and offers a fix where the
//! history shows one.

use super::boilerplate::has_boilerplate_name;
use super::content::ContentTracker;
use super::dating::{Written, origins};
use super::history::{Depth, History, Lookup};
use super::links::{Destination, Links};
use super::moves::{Tracker, Whereabouts};
use super::safety::{Rewrite, demote, hazard, weigh_together};
use super::scan::{Forge, Notation, Reference, references_of};
use super::spelling::{Meaning, Style};
use super::usage::Usage;
use crate::code::exempt::{exempts_line, speaks_of_the_past};
use crate::code::file_name::is_product;
use crate::page::Page;
use crate::page::finding::{Columns, Finding, Fix};
use crate::util::id::Id;
use crate::util::text::{collapse_whitespace, commas, name_of, shorten};

pub struct Checker<'a> {
    tracker: Tracker<'a>,
    forge: &'a Forge,
    content: ContentTracker<'a>,
    links: Links<'a>,
}

/// Lists the paths that a reference may mean as the finding's help, if there are any.
fn with_candidates(finding: Finding, paths: &[impl std::fmt::Display]) -> Finding {
    let listed = commas(paths.iter().map(|path| format!("`{path}`")));
    if paths.is_empty() { finding } else { finding.help(format!("candidates: {listed}")) }
}

/// In prose, `tests/` or `owner/image:latest` is more often a word than the folder that it matches. Even
/// in backticks, `group/name` is more often the name of a library or a test than the end of a folder's path.
fn may_mean_folder(reference: &Reference<'_>, style: Style) -> bool {
    let is_partial = style == Style::Suffix || !reference.path.trim_end_matches('/').contains('/');
    let is_name = style == Style::Suffix && !reference.path.ends_with('/');
    reference.symbol.is_none() && !is_name && !(reference.notation == Notation::Plain && is_partial)
}

impl<'a> Checker<'a> {
    pub fn new(history: &'a History, lookup: &'a dyn Lookup, forge: &'a Forge) -> Self {
        Self {
            tracker: Tracker::new(history, lookup),
            forge,
            content: ContentTracker::new(history, lookup),
            links: Links::new(history, lookup),
        }
    }

    /// The findings of a document, whose text may be newer than the history's.
    pub fn document(&self, document: &str, text: &str) -> Vec<Finding> {
        let text = text.trim_start_matches('\u{feff}');
        let references = references_of(document, text, self.forge);
        self.links.begin_document();
        let doubtful: Vec<_> =
            references.iter().filter(|reference| self.needs_history(reference, document, text)).collect();
        if doubtful.is_empty() {
            return Vec::new();
        }
        let lines = Page::parse(text).lines;
        let (mut exempt, mut columns) = (vec![None; lines.len()], Columns::default());
        let cases = doubtful.into_iter().filter_map(|reference| {
            let span = &reference.span;
            let index = lines.partition_point(|line| line.span_in(text).start <= span.start) - 1;
            let (line, previous) = (lines[index], index.checked_sub(1).map_or("", |index| lines[index].text));
            let is_judged = span.end <= line.span_in(text).end
                && !*exempt[index].get_or_insert_with(|| exempts_line(line.text, previous));
            let column = span.start - line.span_in(text).start;
            is_judged.then_some(Usage { reference, document, text, line, column })
        });
        let cases: Vec<_> = cases.collect();
        let spans: Vec<_> = cases.iter().map(|usage| usage.reference.span.clone()).collect();
        let origins = origins(&self.tracker, document, text, &spans);
        let judged = cases.iter().zip(&origins).filter_map(|(usage, origin)| {
            let span = usage.column..usage.column + usage.reference.span.len();
            Some(self.judge(usage, origin)?.at_counted(usage.line, span, &mut columns).in_file(document))
        });
        let mut findings = Vec::from_iter(judged);
        weigh_together(&mut findings, &lines);
        findings
    }

    /// Whether a reference must be dated. Most need not be: they name nothing that ever existed, or a path
    /// that still exists and nothing in it.
    fn needs_history(&self, reference: &Reference<'_>, document: &str, text: &str) -> bool {
        let history = self.tracker.history;
        if let Some(parents) = &reference.parents {
            return parents.is_doubtful(reference, history, document);
        }
        match self.links.destination(reference, document, text) {
            Destination::Sound => return false,
            Destination::LacksAnchor(_) | Destination::FormerAddress => return true,
            Destination::Undecided => {}
        }
        if reference.is_word() && history.named(name_of(reference.path.trim_end_matches('/'))).is_empty() {
            return false;
        }
        reference.is_precise() || matches!(reference.meaning(history, document, 0), Meaning::Nothing)
    }

    fn judge(&self, usage: &Usage<'_>, origin: &Written) -> Option<Finding> {
        if let Some(parents) = &usage.reference.parents {
            return parents.check(&self.tracker, usage, origin);
        }
        match self.links.destination(usage.reference, usage.document, usage.text) {
            Destination::LacksAnchor(page) => self.links.missing_anchor(usage, &page, origin),
            Destination::FormerAddress => self.lost_address(usage, origin),
            Destination::Sound | Destination::Undecided => self.check(usage, origin),
        }
    }

    /// There is no fix, since only a build of the site could confirm the new address.
    fn lost_address(&self, usage: &Usage<'_>, origin: &Written) -> Option<Finding> {
        let (page, may_work) = self.links.former_page(usage, origin)?;
        let finding = Finding::new("broken-link", format!("this was the address of `{page}`, which is gone"));
        let finding = match self.tracker.locate_file(&page, origin.time) {
            Whereabouts::At(target) => finding.help(format!("the file is now `{target}`")),
            _ => Finding { help: self.removal(&page, origin.time), ..finding },
        };
        Some(if may_work { finding.note() } else { finding })
    }

    fn check(&self, usage: &Usage<'_>, origin: &Written) -> Option<Finding> {
        let (reference, history) = (usage.reference, self.tracker.history);
        if let Notation::Url(Some(revision)) = &reference.notation {
            return self.check_pinned(reference, revision).filter(|_| !self.predates_since(origin));
        }
        // `.envrc` or `.gitignore` names a kind of file, wherever it is, and `Node.js` names none.
        let is_dotfile = reference.path.starts_with('.') && !reference.path.contains('/');
        if (is_dotfile || is_product(reference.path))
            && reference.notation != Notation::Link
            && !reference.is_precise()
        {
            return None;
        }
        let Meaning::One(path, style) = reference.meaning(history, &origin.document, origin.time) else {
            return self.never_resolved(usage, origin);
        };
        let then = history.blob(&path, origin.time);
        let whereabouts = match then {
            Some(_) => self.tracker.locate_file(&path, origin.time),
            // A folder that only keeps a library's licence bears its name, and it is the library that is meant.
            None if style == Style::Suffix
                && history.files_under(&path, origin.time).all(has_boilerplate_name) =>
            {
                return None;
            }
            None if may_mean_folder(reference, style) => self.tracker.follow_folder(&path, origin.time),
            None => return None,
        };
        let meaning_now = reference.meaning(history, usage.document, 0);
        let is_broken = matches!(meaning_now, Meaning::Nothing);
        let (before, after) = usage.around();
        let is_former = reference.notation != Notation::Link && speaks_of_the_past(before, after);
        if is_broken && (is_former || self.tracker.lookup.is_ignored(&path)) {
            return None;
        }
        let target = match whereabouts {
            Whereabouts::At(target) => target,
            _ if !is_broken && reference.lines.is_empty() => return None,
            whereabouts => return Some(self.lost(usage, (&path, style), origin, whereabouts)),
        };
        let needs_new_path = is_broken
            || matches!(&meaning_now, Meaning::One(now, _) if *now != target && !reference.lines.is_empty());
        let needs_new_path = needs_new_path && reference.path_start.is_some();
        let on_branch = self.blob_on_merged_branch(usage, origin, &path);
        let (then, now) = (on_branch.as_ref().or(then), history.blob(&target, 0));
        let ranges = match self.content.follow(usage, then, now, origin) {
            Ok(ranges) => ranges,
            Err(finding) if needs_new_path => {
                return Some(finding.help(format!("the file is now `{target}`")));
            }
            Err(finding) => return Some(*finding),
        };
        let has_shifted = reference.lines.iter().zip(&ranges).any(|(lines, range)| lines.range != *range);
        (needs_new_path || has_shifted)
            .then(|| self.relocated(usage, &target, then, needs_new_path.then_some(style), &ranges))
    }

    /// If the reference came in with a merge, the version of its file that its author saw on the branch.
    fn blob_on_merged_branch(&self, usage: &Usage<'_>, origin: &Written, path: &str) -> Option<Id> {
        let commit = self.tracker.history.commit(origin.time).filter(|_| usage.reference.is_precise())?;
        let text = &usage.text[usage.reference.span.clone()];
        self.tracker.lookup.on_merged_branch(commit, &origin.document, text, path)
    }

    /// Whether the reference is older than the commit given with `--since`.
    fn predates_since(&self, origin: &Written) -> bool {
        let history = self.tracker.history;
        history.depth == Depth::Since && origin.time == history.oldest()
    }

    /// Checks a reference that matched no path when it was written. In text it is taken for an example, but a
    /// link that leads nowhere is broken.
    fn never_resolved(&self, usage: &Usage<'_>, origin: &Written) -> Option<Finding> {
        let (reference, history) = (usage.reference, self.tracker.history);

        if reference.is_word()
            || self.predates_since(origin)
            || !matches!(reference.meaning(history, usage.document, 0), Meaning::Nothing)
        {
            return None;
        }
        let (path, style) = reference.readings(usage.document).pop()?;
        if let Some((step, _)) = history.changes(&path).next() {
            let last_seen = Written { time: step + 1, ..origin.clone() };
            let finding = match self.tracker.locate_file(&path, last_seen.time) {
                Whereabouts::At(target) if !reference.is_precise() => {
                    self.relocated(usage, &target, None, Some(style), &[])
                }
                Whereabouts::At(target) => {
                    self.lost(usage, (&path, style), &last_seen, Whereabouts::Gone(vec![target]))
                }
                whereabouts => self.lost(usage, (&path, style), &last_seen, whereabouts),
            };
            return Some(Finding { code: "broken-link".into(), ..finding });
        }
        // A site's routes and pages, placeholders and built files are in no commit.
        let is_file = name_of(&path)
            .rsplit_once('.')
            .is_some_and(|(_, extension)| !["html", "htm"].contains(&extension));
        let is_placeholder =
            reference.path.contains(['{', '<', '$', '*', '[', '…']) || reference.path.contains("...");
        let is_route = !is_file || reference.path.starts_with('/');
        // A folder that git holds as one entry is a symbolic link or a submodule.
        let is_beyond_link = path.match_indices('/').any(|(at, _)| history.blob(&path[..at], 0).is_some());
        if is_route || is_placeholder || is_beyond_link || self.tracker.lookup.is_ignored(&path) {
            return None;
        }
        let mut same_names = history.ending_with(name_of(&path), 0);
        same_names.truncate(5);
        let message = format!("this link leads to `{path}`, which does not exist");
        Some(with_candidates(Finding::new("broken-link", message), &same_names))
    }

    fn check_pinned(&self, reference: &Reference<'_>, revision: &str) -> Option<Finding> {
        let (lookup, path) = (self.tracker.lookup, reference.decoded());
        let Some(blob) = lookup.pinned(revision, path.trim_end_matches('/'))? else {
            let message = format!("`{path}` does not exist at {revision}, which this link pins");
            return Some(Finding::new("broken-link", message));
        };
        let length = lookup.text(&blob)?.lines().count();
        let is_past_end = reference.lines.iter().any(|lines| lines.range[1] > length + 1);
        is_past_end.then(|| Finding::new("wrong-lines", format!("`{path}` has {length} lines at {revision}")))
    }

    /// The finding for a reference whose file was split or deleted.
    fn lost(
        &self,
        usage: &Usage<'_>,
        (path, style): (&str, Style),
        origin: &Written,
        whereabouts: Whereabouts,
    ) -> Finding {
        let guess =
            whereabouts.guess().and_then(|target| self.suggestion(usage, (path, style), origin, target));
        let (code, what, candidates) = match whereabouts {
            Whereabouts::Split(pieces) => ("split-path", "was split", pieces),
            Whereabouts::Gone(candidates) => ("deleted-path", "no longer exists", candidates),
            Whereabouts::At(path) => ("deleted-path", "no longer exists", vec![path]),
        };
        let mut finding = with_candidates(Finding::new(code, format!("`{path}` {what}")), &candidates);
        finding.fix = guess;
        demote(&mut finding, "history does not prove that it is the same");
        // The commit is left out of the message, by which blockers are compared from one run to the next.
        let help = Vec::from_iter(finding.help.take().into_iter().chain(self.removal(path, origin.time)));
        finding.help = (!help.is_empty()).then(|| help.join("; "));
        if !candidates.is_empty() {
            return finding;
        }
        // A bare `settings.json` or `build/` may mean any such thing, and not the one that was here.
        let spelled = usage.reference.path.trim_end_matches('/');
        let is_bare = usage.reference.notation != Notation::Link
            && !spelled.contains('/')
            && usage.reference.lines.is_empty();
        if is_bare && !spelled.contains(['-', '_']) { finding.note() } else { finding }
    }

    /// Says which commit took away a path that existed at some time.
    fn removal(&self, path: &str, time: usize) -> Option<String> {
        let Some(commit) = self.tracker.history.commit(self.tracker.loss(path, time)?) else {
            return Some("removed by a change that is not yet committed".to_owned());
        };
        let subject = collapse_whitespace(&self.tracker.lookup.subject(commit).unwrap_or_default());
        Some(format!("removed in {} (\"{}\")", commit.short(), shorten(&subject, 72)))
    }

    /// The fix for a reference whose file may have become `target`, unless what it cites is not there.
    fn suggestion(
        &self,
        usage: &Usage<'_>,
        (path, style): (&str, Style),
        origin: &Written,
        target: &str,
    ) -> Option<Fix> {
        let history = self.tracker.history;
        let (then, now) = (history.blob(path, origin.time), history.blob(target, 0));
        let ranges = self.content.follow(usage, then, now, origin).ok()?;
        usage.reference.path_start.and(self.fix(usage, target, Some(style), &ranges))
    }

    /// The finding for a reference whose target moved, with its fix. `then` is the file as its author saw it.
    /// `style` is given if the path must change too, and not only the line numbers.
    fn relocated(
        &self,
        usage: &Usage<'_>,
        target: &str,
        then: Option<&Id>,
        style: Option<Style>,
        ranges: &[[usize; 2]],
    ) -> Finding {
        let Tracker { history, lookup, .. } = self.tracker;
        let finding = match style {
            Some(_) => Finding::new("moved-path", format!("this now lies at `{target}`")),
            None => Finding::new("moved-lines", "the cited lines have moved".to_owned()),
        };
        let Some(fix) = self.fix(usage, target, style, ranges) else {
            return with_candidates(finding, &[target]);
        };
        let mut finding = finding.help(format!("write `{}`", fix.text));
        finding.fix = Some(fix);
        let path = style.map(|style| usage.reference.respell(target, style, history, usage.document));
        let now = history.blob(target, 0);
        let [old, new] = [then, now].map(|blob| lookup.text(blob?));
        let texts = old.as_deref().zip(new.as_deref()).map(Into::into);
        let is_mostly_rewritten =
            &|| then.zip(now).is_some_and(|(then, now)| self.content.is_mostly_rewritten(then, now));
        let rewrite = Rewrite { path: path.as_deref().zip(style), ranges, texts, is_mostly_rewritten };
        if let Some(hazard) = hazard(usage, &rewrite) {
            demote(&mut finding, hazard);
        }
        finding
    }

    /// The reference with its new lines, and with `target` as its path if a `style` is given.
    fn fix(
        &self,
        usage: &Usage<'_>,
        target: &str,
        style: Option<Style>,
        ranges: &[[usize; 2]],
    ) -> Option<Fix> {
        let reference = usage.reference;
        let mut text = usage.text[reference.span.clone()].to_owned();
        let mut replace = |span: &std::ops::Range<usize>, new: &str| {
            text.replace_range(span.start - reference.span.start..span.end - reference.span.start, new)
        };
        for (lines, [first, last]) in reference.lines.iter().zip(ranges).rev() {
            if lines.spans[0] != lines.spans[1] {
                replace(&lines.spans[1], &last.to_string());
            }
            replace(&lines.spans[0], &first.to_string());
        }
        if let Some((style, start)) = style.zip(reference.path_start) {
            let path = reference.respell(target, style, self.tracker.history, usage.document);
            // With a space in it, say, the new name would no longer be read as one path.
            if reference.is_word() && !path.chars().all(|c| c.is_alphanumeric() || "_.@/+-".contains(c)) {
                return None;
            }
            replace(&(start..start + reference.path.len()), &path);
        }
        Some(Fix {
            text,
            path: target.to_owned(),
            lines: ranges.first().map(|&range| range.into()),
            safe: true,
        })
    }
}
