//! Tells documents by their paths.

use std::path::Path;

use crate::util::files;

/// Whether a path is that of a Markdown file, and safe to write to and to name in a verdict.
pub fn is_document_path(path: &str) -> bool {
    is_markdown(path) && files::is_safe_path(path)
}

/// Whether `check` reads a file: Markdown, or reStructuredText.
pub fn is_checked_path(path: &str) -> bool {
    (is_markdown(path) || is_rst(path)) && files::is_safe_path(path)
}

pub fn is_markdown(path: &str) -> bool {
    Path::new(path).extension().is_some_and(|extension| {
        ["md", "markdown", "mdx"].iter().any(|it| extension.eq_ignore_ascii_case(it))
    })
}

pub fn is_rst(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("rst"))
}
