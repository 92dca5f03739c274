//! The one way from a path as it is written to the file or folder that it means.

use std::path::Path;

use crate::util::files::within_root;
use crate::util::text::folder_of;

/// The files and folders of one version of the source.
pub trait Paths {
    fn exists(&self, path: &str) -> bool;

    /// Those whose paths end with these components.
    fn ending_with(&self, suffix: &str) -> Vec<String>;
}

/// What a written path is relative to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Root,
    Document,
    /// It is the last components of a path.
    Suffix,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Resolution {
    One(String, Base),
    /// It is the suffix of all these.
    Several(Vec<String>),
    Nothing,
}

impl Resolution {
    pub fn into_paths(self) -> Vec<String> {
        match self {
            Self::One(path, _) => vec![path],
            Self::Several(paths) => paths,
            Self::Nothing => Vec::new(),
        }
    }
}

/// What a path outside a link may be relative to, the likelier first.
pub fn bases_in_text(written: &str) -> &'static [Base] {
    if written.starts_with('/') {
        // It is a path of the reader's machine, or a route of a web server.
        &[]
    } else if written.starts_with("../") {
        &[Base::Document]
    } else if written.starts_with("./") {
        &[Base::Root, Base::Document]
    } else {
        &[Base::Root, Base::Document, Base::Suffix]
    }
}

/// The path from the root that a written one stands for. `None` for a suffix, or if it leaves the source.
pub fn from_root(written: &str, base: Base, document: &str) -> Option<String> {
    let start = match base {
        Base::Root => "",
        Base::Document => folder_of(document),
        Base::Suffix => return None,
    };
    within_root(&Path::new(start).join(written.trim_start_matches('/')))
}

/// The first of the `bases` from which a path leads somewhere decides.
pub fn resolve(written: &str, bases: &[Base], document: &str, paths: &dyn Paths) -> Resolution {
    for &base in bases {
        if let Some(path) = from_root(written, base, document).filter(|path| paths.exists(path)) {
            return Resolution::One(path, base);
        }
    }
    if !bases.contains(&Base::Suffix) {
        return Resolution::Nothing;
    }
    let mut matches = paths.ending_with(written.trim_end_matches('/'));
    match matches.len() {
        0 => Resolution::Nothing,
        1 => Resolution::One(matches.remove(0), Base::Suffix),
        _ => Resolution::Several(matches),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Listed(&'static [&'static str]);

    impl Paths for Listed {
        fn exists(&self, path: &str) -> bool {
            self.0.contains(&path)
        }

        fn ending_with(&self, suffix: &str) -> Vec<String> {
            self.0.iter().filter(|path| Path::new(path).ends_with(suffix)).map(ToString::to_string).collect()
        }
    }

    #[test]
    fn the_likeliest_base_that_leads_somewhere_decides() {
        let paths = Listed(&["a.md", "docs/a.md", "docs/b.md", "src", "src/c.rs", "src/d.rs", "tests/d.rs"]);
        let one = |path: &str, base| Resolution::One(path.to_owned(), base);
        for (written, expected) in [
            ("a.md", one("a.md", Base::Root)),
            ("src/", one("src", Base::Root)),
            ("./b.md", one("docs/b.md", Base::Document)),
            ("../src/c.rs", one("src/c.rs", Base::Document)),
            ("c.rs", one("src/c.rs", Base::Suffix)),
            ("d.rs", Resolution::Several(vec!["src/d.rs".to_owned(), "tests/d.rs".to_owned()])),
            ("./c.rs", Resolution::Nothing),
            ("/a.md", Resolution::Nothing),
            ("../../a.md", Resolution::Nothing),
        ] {
            let resolved = resolve(written, bases_in_text(written), "docs/guide.md", &paths);
            assert_eq!(resolved, expected, "{written}");
        }
    }
}
