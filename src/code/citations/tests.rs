use std::cell::RefCell;

use super::false_citations;
use crate::code::source_files::{SourceFile, SourceFiles};

const FILES: [(&str, &str); 7] = [
    ("src/store.py", "class Store:\n    def save_all(self):\n        limit = 1000\n"),
    ("src/a/util.py", "one\n"),
    ("src/b/util.py", "one\ntwo\nthree\nthree\n"),
    ("docs/setup.md", "Install it.\n"),
    ("sites/example.com", "listen\n"),
    ("bin/redis", "exec\n"),
    ("Makefile", "all:\n"),
];

/// Notes each path that is read, and `*` for a listing.
#[derive(Default)]
struct Source(RefCell<Vec<String>>);

impl SourceFiles for Source {
    fn file(&self, path: &str) -> SourceFile {
        self.0.borrow_mut().push(path.to_owned());
        match FILES.iter().find(|(name, _)| *name == path) {
            Some((_, text)) => SourceFile::Text((*text).to_owned()),
            None if path == "data/big.csv" => SourceFile::Unavailable("is in Git LFS".to_owned()),
            None => SourceFile::Absent("does not exist".to_owned()),
        }
    }

    fn paths_under(&self, _: &str) -> Vec<String> {
        self.0.borrow_mut().push("*".to_owned());
        FILES.iter().map(|(name, _)| (*name).to_owned()).collect()
    }
}

fn codes(text: &str, own_path: Option<&str>) -> Vec<String> {
    false_citations(text, own_path, &Source::default()).into_iter().map(|it| it.code.into_owned()).collect()
}

const GUIDE: Option<&str> = Some("docs/guide.md");

#[test]
fn each_false_citation_has_its_code() {
    for (text, code) in [
        ("See `src/store.py:4`.", "wrong-lines"),
        ("**See store.py:2-9**", "wrong-lines"),
        ("_store.py:1,40_", "wrong-lines"),
        ("[it](../src/store.py#L7-L8)", "wrong-lines"),
        ("util.py:9", "wrong-lines"),
        ("setup.md:3", "wrong-lines"),
        ("Makefile:20", "wrong-lines"),
        ("> [!NOTE]\n> See src/store.py:9.", "wrong-lines"),
        ("`src/store.py::Store::save`", "missing-symbol"),
        ("`src/cache.py:1`", "missing-file"),
        ("`cache.rs::load`", "missing-file"),
        ("> limit = 5\n> --- `store.py:99`", "quotation-not-found"),
        ("> limit = 10\n> --- `../src/store.py`", "cut-word"),
        ("> limit\n> --- `src/cache.py`", "missing-file"),
    ] {
        assert_eq!(codes(text, GUIDE), [code], "{text}");
    }
}

#[test]
fn what_is_true_or_cites_nothing_raises_no_alarm() {
    for text in [
        "src/store.py:3, ./src/store.py:1-4, /src/store.py#L2, store.py:2:5, util.py:3, 见src/store.py:1",
        "`store.py::Store::save_all` `store.py::test_*` data/big.csv:900",
        "localhost:8080 example.com:443 docs.rs:443 redis:6379 ghcr.io/a/b:1 1.2.3:4 at 12:30 Node.js:18",
        "https://example.org/src/store.py#L99 [store.py:99](https://example.org/x) github.com/a/b.go:3",
        "`std::fs` `self.items::<T>` library/python:3.12 /usr/lib/os.py:12 node_modules/a/b.js:1",
        "path/to/it.py:10 <name>.py:3 src/*_test.py:3 $ROOT/a.py:1 ~/store.py:99 ../../up.py:1",
        "```\nsrc/cache.py:1\n```\n\n    src/cache.py:1\n\n> ```\n> src/cache.py:1\n> ```",
        "Text <!-- src/cache.py:1 -->\n\n<!--\n> gone\n> --- `src/store.py`\n-->",
        "> Be brief.\n> — Some Person\n\n> Be kind.\n> --- Anonymous\n\n> Hi\n> — example.com",
        "> three\n> --- `util.py`\n\n> “Install it.”\n> — setup.md",
    ] {
        assert_eq!(codes(text, GUIDE), [""; 0], "{text}");
    }
}

#[test]
fn only_a_document_can_exempt_a_citation() {
    for text in [
        "src/cache.py:1 <!-- correx:ignore -->",
        "<!-- correx:ignore -->\n> gone\n> --- `src/store.py`",
        "<!-- correx:ignore-file -->\n\nsrc/cache.py:1",
        "It was formerly in `src/cache.py:1`.",
    ] {
        assert_eq!((codes(text, GUIDE).len(), codes(text, None).len()), (0, 1), "{text}");
    }
}

#[test]
fn a_finding_stands_at_its_citation() {
    let found = false_citations("\u{feff}One.\r\né `store.py:9`.", None, &Source::default());
    assert_eq!((found[0].line, found[0].column, &*found[0].text), (2, 4, "store.py:9"));
}

#[test]
fn a_file_is_read_once_and_the_source_is_listed_only_if_needed() {
    let source = Source::default();
    false_citations("src/store.py:1 src/store.py::Store\n\n> class\n> --- `src/store.py`", None, &source);
    assert_eq!(source.0.take(), ["src/store.py"]);
    false_citations("store.py:1 store.py:2 a/util.py:1", None, &source);
    assert_eq!(source.0.take(), ["store.py", "*", "src/store.py", "a/util.py", "src/a/util.py"]);
}
