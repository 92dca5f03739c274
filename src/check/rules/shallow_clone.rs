use super::{DefaultSeverity, FixKind, Rule};
use crate::check::policy::Grounds;
use crate::check::problem::Problem;
use crate::check::{Options, Snapshot};
use std::collections::HashSet;

pub static RULE: Rule = Rule {
    code: "shallow-clone",
    default: DefaultSeverity::Note,
    fix: FixKind::None,
    summary: "The clone is too shallow to show what went stale",
    explanation: "A reference is judged by what it meant when it was written, and a shallow clone does not reach \
        back that far. Dead anchors and evidence are still checked.",
};

pub fn check(snapshot: &Snapshot, documents: &[String], options: &Options) -> Option<Problem> {
    if !snapshot.repo.is_shallow() || !options.since.is_empty() {
        return None;
    }
    // A new document has no past to be cut off, unless it took the place of another.
    let uncommitted = &snapshot.contents.pending.changes;
    let may_be_renamed = uncommitted.iter().any(|change| change.new.is_none());
    let added: HashSet<_> =
        uncommitted.iter().filter(|change| change.old.is_none()).map(|change| &change.path).collect();
    let first = documents.iter().find(|path| may_be_renamed || !added.contains(path))?;
    let message = "this clone is shallow, so paths, lines and names that went stale before its oldest commit were not checked";
    let help = "run `git fetch --unshallow`, or in GitHub Actions give the checkout `fetch-depth: 0`";
    Some(Problem::new(&RULE, Grounds::Other, message).in_file(first).help(help))
}
