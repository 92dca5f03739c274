//! Hides what differs from one machine or moment to the next, and nothing else.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::support::read;

macro_rules! pattern {
    ($pattern:literal) => {{
        static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).unwrap());
        &*PATTERN
    }};
}

/// A job's time is printed only from one second on, which any job can take on a busy machine.
pub fn times(text: &str) -> String {
    let text = without_time_column(text);
    let text = pattern!(r"(?m)^( *(?:accepted|refused|failed) [^ ]+) \([0-9]+s\):").replace_all(&text, "$1:");
    let text = pattern!(r"(?m), [0-9]+s\)$").replace_all(&text, ")");
    let text = pattern!(r#"("(?:milliseconds|elapsed_seconds)": ?)[0-9]+"#).replace_all(&text, "$1<time>");
    let cell = |found: &Captures<'_>| format!("{:>1$}", "<time>", found[0].len());
    let row = |found: &Captures<'_>| {
        format!("{}{}", &found[1], pattern!(r" +(?:[0-9]+m )?[0-9]+[ms]").replace_all(&found[2], cell))
    };
    pattern!(r"(?m)^(time in jobs|time elapsed)(.*)").replace_all(&text, row).into_owned()
}

/// `status` has a column of times as soon as one job has any.
fn without_time_column(text: &str) -> String {
    let timed = pattern!(r"(?m)^([0-9a-f]{8}  (?:accepted|refused|failed) +[^ ]+ +[^ ]+ +)[0-9]+s  +");
    let Some(first) = timed.captures(text) else { return text.to_owned() };
    let column = first[1].len()..first[0].len();
    let row = |found: &Captures<'_>| format!("{}{}", &found[0][..column.start], &found[0][column.end..]);
    pattern!(r"(?m)^[0-9a-f]{8}  (?:accepted|refused|failed) .*").replace_all(text, row).into_owned()
}

/// The private home, the hash of its path that names a cache folder, and what the kernel offers.
pub fn machine(text: &str, home: &Path) -> String {
    let text = text.replace(home.to_str().unwrap().trim_end_matches('/'), "~");
    let text = pattern!(r"((?:\.cache|share)/git-correx/[^/ ]+)-[0-9a-f]{12}").replace_all(&text, "$1-<key>");
    pattern!(r"(?m)^! warning: this system lacks Landlock.*\n").replace_all(&text, "").into_owned()
}

/// Stored evidence names the commit that it was checked at, so the ids of its blobs vary as commits do.
pub fn blobs_with_commits(text: &str) -> String {
    pattern!(r#"("accounts":"|\| evidence: )[0-9a-f]{40}"#).replace_all(text, "$1<blob>").into_owned()
}

/// Numbers commits as they first appear, so it still shows which are the same. A full hash becomes
/// `<commit 7>` and a short one `<c7>`. Blobs depend on their content alone, and are kept.
pub fn commits(text: &str, varying: &[String]) -> String {
    let mut seen = Vec::new();
    let label = |found: &Captures<'_>| {
        let hash = &found[0];
        let Some(commit) = varying.iter().find(|commit| commit.starts_with(hash)) else {
            return hash.to_owned();
        };
        if !seen.contains(&commit) {
            seen.push(commit);
        }
        let number = seen.iter().take_while(|other| **other != commit).count() + 1;
        if hash == commit { format!("<commit {number}>") } else { format!("<c{number}>") }
    };
    pattern!(r"(?-u:\b)[0-9a-f]{7,40}(?-u:\b)").replace_all(text, label).into_owned()
}

/// Names each file of `instructions/` in place of its text, which can then be reworded freely.
pub fn instructions(text: &str) -> String {
    static FILES: LazyLock<Vec<(String, String)>> = LazyLock::new(instruction_files);
    FILES.iter().fold(text.to_owned(), |text, (content, name)| {
        if text.len() < content.len() { text } else { text.replace(content, name) }
    })
}

/// Each as it is and as JSON spells it. The longest come first, since one may contain another.
fn instruction_files() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(root.join("instructions")) {
        let path = entry.unwrap().path().to_owned();
        if path.extension().is_some_and(|extension| extension == "md") {
            let name = format!("<{}>", path.strip_prefix(root).unwrap().display());
            let content = read(&path).trim_end().to_owned();
            let quoted = Value::from(content.as_str()).to_string();
            files.extend([(quoted[1..quoted.len() - 1].to_owned(), name.clone()), (content, name)]);
        }
    }
    files.sort_by_key(|(content, name)| (std::cmp::Reverse(content.len()), name.clone()));
    files
}

#[test]
fn a_slow_job_reads_like_a_quick_one() {
    let slow = " accepted a-0 (2s): write\n  0123abcd a-0: write  (sh, 2s)\n\
                0123abcd  accepted  a-0   sh      2s   write\n\
                0123abce  refused   ab-0  manual       no\n\
                0123abcf  accepted  ab-0  sh      12s  pass\n\
                time elapsed          1m 2s\n";
    let quick = " accepted a-0: write\n  0123abcd a-0: write  (sh)\n\
                 0123abcd  accepted  a-0   sh      write\n\
                 0123abce  refused   ab-0  manual  no\n\
                 0123abcf  accepted  ab-0  sh      pass\n\
                 time elapsed             0s\n";
    assert_eq!(times(slow), times(quick));
}
