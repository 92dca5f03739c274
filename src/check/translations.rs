//! Tells the pages that translate others.

use regex::regex;

use super::history::History;
use crate::util::text::name_of;

/// Whether a path is in a folder for translations, or in one that is named for a language other than English.
pub fn is_translation(path: &str) -> bool {
    let folder = regex!(r"(?:^|/)(?:i18n|l10n|locales?|translations?|[a-z]{2}(?:[-_][A-Za-z]{2,4})?)/");
    folder.is_match(path) && !path.split('/').any(|part| part == "en")
}

/// The pages that a page may be a translation of.
pub fn originals<'h>(history: &'h History, path: &str) -> Vec<&'h str> {
    let namesakes = if is_translation(path) { history.ending_with(name_of(path), 0) } else { Vec::new() };
    namesakes.into_iter().filter(|page| !is_translation(page)).collect()
}

/// Whether a translation service writes this page, so that an edit of it would be lost.
pub fn is_managed(history: &History, path: &str) -> bool {
    let settings = ["crowdin.yml", "crowdin.yaml", ".crowdin.yml", ".tx/config", ".weblate"];
    settings.iter().any(|file| history.exists(file, 0)) && !originals(history, path).is_empty()
}
