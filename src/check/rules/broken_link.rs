use super::wrong_lines;
use super::{DefaultSeverity, FixKind, Rule};
use crate::check::history::NOW;
use crate::check::policy::Grounds;
use crate::check::problem::Problem;
use crate::check::reference::{Case, Notation, Revision};
use crate::code::file_name::has_source_extension;
use crate::code::resolve::from_root;
use crate::util::text::name_of;

pub static RULE: Rule = Rule {
    code: "broken-link",
    default: DefaultSeverity::ByPolicy,
    fix: FixKind::Suggestion,
    summary: "A link has never worked, or a site's page is gone",
    explanation: "The link has led nowhere since it was written. Such a link is often made to work by a build, so it \
        blocks only in new text or in an entry point at the root, and never on a built site. It has a fix \
        if its file had already moved. A URL that pins a commit or a tag is checked there.",
};

/// A longer list of files with the same name helps nobody.
const MOST_CANDIDATES: usize = 5;

pub fn check(case: &Case<'_>) -> Option<Problem> {
    let Case { checker, reference, document, .. } = case;
    let timeline = checker.timeline;
    // A link that leaves the root, such as `../../issues`, leads to a page of the forge.
    let path = from_root(&reference.decoded(), *reference.bases().first()?, document)?;
    let may_be_no_file = match reference.notation {
        Notation::Url(Revision::Branch) => true,
        // `@name` and `@scope/package` have the form of an import.
        Notation::Import => !has_source_extension(&path),
        _ => false,
    };
    // A folder that git holds as one entry is a symbolic link or a submodule.
    let is_beyond_link = path.match_indices('/').any(|(end, _)| timeline.blob(&path[..end], NOW).is_some());
    if may_be_no_file || is_beyond_link || timeline.reader.is_ignored(&path) {
        return None;
    }
    // Only a build makes HTML of a document, whether or not its generator is known here.
    let is_built =
        reference.notation == Notation::Link && (path.ends_with(".html") || checker.is_built(document));
    let mut namesakes = timeline.ending_with(name_of(&path), NOW);
    namesakes.truncate(MOST_CANDIDATES);
    let message = format!("this link leads to `{path}`, which does not exist");
    Some(Problem::new(&RULE, Grounds::Link { has_worked: false, is_built }, message).candidates(&namesakes))
}

/// Nothing can be said of a revision that this clone does not have.
pub fn check_pinned(case: &Case<'_>, revision: &str) -> Option<Problem> {
    let reader = case.checker.timeline.reader;
    let is_hash = revision.bytes().all(|byte| byte.is_ascii_hexdigit());
    let commit =
        reader.commit(&if is_hash { revision.to_owned() } else { format!("refs/tags/{revision}") })?;
    let path = case.reference.decoded();
    let Some(blob) = reader.repo.entry(&commit, path.trim_end_matches('/')).ok()? else {
        let message = format!("`{path}` does not exist at {revision}, which this link pins");
        return Some(Problem::new(&RULE, Grounds::Link { has_worked: false, is_built: false }, message));
    };
    let file = case.reference.is_citation().then(|| case.checker.file(&blob))??;
    let grounds = Grounds::FalseCitation;
    (!case.reference.target.is_in(&file)).then(|| wrong_lines::problem(grounds, &path, file.line_count()))
}
