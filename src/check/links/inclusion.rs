//! Finds the pages that show another document's text: symbolic links to it, and pages that include it.

use std::collections::{BTreeSet, HashMap};

use regex::regex;

use super::sites::{Sites, join};
use crate::check::formats::is_checked_path;
use crate::check::history::{History, Lookup, folder_of};

/// Git stores a symbolic link as a file that holds nothing but its target.
pub fn symlink_target(text: &str) -> Option<&str> {
    Some(text)
        .filter(|text| !text.contains(char::is_whitespace) && is_checked_path(text.trim_start_matches("../")))
}

/// For each document, the pages that show it. Only the pages of sites and READMEs are read for this.
pub fn hosts(history: &History, lookup: &dyn Lookup, sites: &Sites) -> HashMap<String, Vec<String>> {
    let inclusion = regex!(
        r#"(?:-8<-+|\{\{ *#include|\{include\}|include::|@include:|\{%-? *include[-_a-z]*|\{!|from ["']) *["']?([\w./@-]+\.(?:mdx?|rst))"#
    );
    let readmes = history.named("README.md").iter().map(String::as_str);
    let pages: BTreeSet<_> = sites.pages(history).chain(readmes).filter(|it| is_checked_path(it)).collect();
    let mut hosts: HashMap<_, Vec<_>> = HashMap::new();
    for page in pages {
        let Some(text) = history.blob(page, 0).and_then(|blob| lookup.text(blob)) else { continue };
        let included = inclusion.captures_iter(&text).filter_map(|it| Some(it.get(1)?.as_str()));
        for path in included.chain(symlink_target(&text)) {
            let path = path.trim_start_matches("@site/");
            let site = sites.serving(page).into_iter().flat_map(|site| [&*site.content, &*site.root]);
            let mut readings = [folder_of(page)].into_iter().chain(site).filter_map(|base| join(base, path));
            if let Some(document) = readings.find(|it| it != page && history.blob(it, 0).is_some()) {
                hosts.entry(document).or_default().push(page.to_owned());
            }
        }
    }
    hosts
}
