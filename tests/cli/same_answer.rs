//! A commit gets the same answer from `check`, however it is checked out, configured or cached.

use std::collections::BTreeSet;
use std::fs;

use crate::references::{rename, shift};
use crate::support::*;

fn answer(stage: &Stage, options: &[&str]) -> String {
    let ran = stage.correx(&[&["check", "--json"], options].concat());
    assert!(matches!(ran.code, Some(0 | 1)), "{}{}", ran.stdout, ran.stderr);
    ran.stdout
}

/// The answer with nothing in the cache.
fn fresh_answer(stage: &Stage, options: &[&str]) -> String {
    let cache = stage.path("fresh");
    let arguments = [&["check", "--json"], options].concat();
    let ran = finish(stage.command(BINARY, &arguments).env("XDG_CACHE_HOME", &cache));
    fs::remove_dir_all(cache).ok();
    ran.stdout
}

/// A branch `trunk` whose README has gone stale in several ways, some of them through a merge.
fn stale() -> Stage {
    let stage = Stage::new();
    stage.git(&["switch", "--quiet", "-c", "trunk"]);
    stage.git(&["remote", "add", "origin", "https://forge.invalid/toy/agent.git"]);
    write(stage.repo.join("bin/café.sh"), "exec brew\n");
    write(stage.repo.join("lib/tools.py"), "def sharpen_knife():\n    pass\n");
    write(
        stage.repo.join("README.md"),
        "Run [this](bin/café.sh) and `sharpen_knife`.\n\n`recall` is at `agent/store.py:7`.\n\n\
         <https://forge.invalid/toy/agent/blob/trunk/lib/tools.py>\n\n[Built](out.html)\n",
    );
    stage.commit("Describe the tools");
    stage.git(&["switch", "--quiet", "-c", "tidy"]);
    stage.git(&["rm", "-rq", "bin", "lib"]);
    stage.commit("Close the café");
    stage.git(&["switch", "--quiet", "trunk"]);
    shift(&stage);
    stage.commit("Import json");
    stage.git(&["merge", "--quiet", "-m", "Merge the café's closing", "tidy"]);
    let wanted = [
        "README.md:1:12 deleted-path",
        "README.md:1:30 missing-name",
        "README.md:3:17 moved-lines",
        "README.md:5:2 deleted-path",
        "README.md:7:9 broken-link",
    ];
    assert_eq!(stage.correx(&["check", "--json"]).exits(1).findings(), wanted);
    stage
}

#[test]
fn a_detached_head_changes_nothing() {
    let stage = stale();
    let wanted = answer(&stage, &[]);
    stage.git(&["switch", "--quiet", "--detach"]);
    assert_eq!(fresh_answer(&stage, &[]), wanted);
    stage.git(&["branch", "--quiet", "-D", "trunk"]);
    assert_eq!(fresh_answer(&stage, &[]), wanted);
}

#[test]
fn a_commit_needs_no_checkout() {
    let mut stage = stale();
    let wanted = answer(&stage, &[]);
    stage.git(&["switch", "--quiet", "main"]);
    write(stage.repo.join(".gitignore"), "out.html\n");
    write(stage.repo.join(".correxignore"), "README.md\n");
    assert_eq!(fresh_answer(&stage, &["--rev", "trunk"]), wanted);
    stage.git(&["clone", "--quiet", "--bare", ".", "../bare.git"]);
    stage.repo = stage.path("bare.git");
    stage.git(&["remote", "set-url", "origin", "https://forge.invalid/toy/agent.git"]);
    assert_eq!(fresh_answer(&stage, &["--rev", "trunk"]), wanted);
}

#[test]
fn what_only_this_user_ignores_changes_nothing() {
    let stage = stale();
    let wanted = answer(&stage, &[]);
    for file in [".config/git/ignore", "repo/.git/info/exclude", "excludes"] {
        write(stage.path(file), "out.html\nbin/\n*.md\n");
        assert_eq!(fresh_answer(&stage, &[]), wanted, "{file}");
    }
    stage.git(&["config", "--global", "core.excludesFile", "~/excludes"]);
    assert_eq!(fresh_answer(&stage, &[]), wanted);
}

#[test]
fn no_setting_of_git_changes_anything() {
    let mut stage = stale();
    stage.repo.push("agent");
    let wanted = answer(&stage, &[]);
    contains(&wanted, "deleted-path");
    write(stage.path("order"), "lib/*\nbin/*\n");
    let order = stage.path("order");
    for (key, value) in [
        ("diff.orderFile", order.to_str().unwrap()),
        ("diff.relative", "true"),
        ("diff.renames", "copies"),
        ("diff.noprefix", "true"),
        ("diff.algorithm", "patience"),
        ("log.diffMerges", "combined"),
        ("log.showRoot", "false"),
        ("log.follow", "true"),
        ("i18n.logOutputEncoding", "ISO-8859-1"),
        ("i18n.logOutputEncoding", "UTF-16"),
        ("core.quotePath", "false"),
        ("core.abbrev", "20"),
        ("color.ui", "always"),
        ("grep.patternType", "perl"),
        ("grep.lineNumber", "true"),
    ] {
        stage.git(&["config", key, value]);
        assert_eq!(fresh_answer(&stage, &[]), wanted, "{key} = {value}");
        stage.git(&["config", "--unset", key]);
    }
}

#[test]
fn what_is_remembered_never_changes_the_answer() {
    let stage = Stage::new();
    write(stage.repo.join("README.md"), "Notes are in [the store](agent/store.py).\n");
    stage.commit("Describe the store");
    rename(&stage, "agent/store.py", "agent/notes.py");
    write(stage.repo.join("AGENTS.md"), "[a](agent/notes.py#L8) [b](built.txt) [c](README.md#top)\n");
    stage.commit("Add instructions");
    let changes = [
        "echo built.txt >.git/info/exclude",
        "git commit --allow-empty -m Nothing",
        ": >.git/info/exclude",
        "echo >built.txt",
        "git add . && git commit -m Build",
        "sed -i '1i # A first line' agent/notes.py && git commit -am Comment",
        "git mv agent/notes.py agent/memory.py && git commit --amend -m Rename",
        "echo '# Top' >>README.md && git commit -am Title",
        "git mv agent/memory.py agent/mind.py && git commit -m Rename",
        "echo '[d](https://example.invalid/o/r/blob/v1/none.py) [e](guide#a)' >>AGENTS.md",
        "git remote add origin https://example.invalid/o/r && git commit -am Link",
        "git tag v1",
        "echo '# B' >guide.md && git add . && git commit -m Guide",
        "echo >Home.md",
        "rm Home.md",
        "git checkout HEAD~2",
        "git checkout main && git replace --graft HEAD",
        "git replace -d HEAD",
        "for file in ~/.cache/git-correx/check-*/*; do sed -i s/agent/other/ \"$file\"; done",
    ];
    answer(&stage, &[]);
    for change in changes {
        finish(&mut stage.command("sh", &["-c", change])).exits(0);
        assert_eq!(answer(&stage, &[]), fresh_answer(&stage, &[]), "after {change}");
    }
}

const PAGES: [&str; 4] = ["README.md", "docs/a.md", "docs/b.md", "docs/README.md"];
const SOURCES: [&str; 4] = ["agent/store.py", "agent/disk.py", "core/store.py", "core/disk.py"];

fn pick(random: &mut fastrand::Rng, choices: &[&'static str]) -> &'static str {
    choices[random.usize(..choices.len())]
}

/// A shell command that may well fail, as when it moves a file that is not there.
fn random_change(random: &mut fastrand::Rng) -> String {
    let page = pick(random, &PAGES);
    let other_page = pick(random, &PAGES);
    let source = pick(random, &SOURCES);
    let other_source = pick(random, &SOURCES);
    let number = random.u8(1..4);
    match random.u8(..15) {
        0 => format!(r"printf '\n[a](/{source}) [b](/{other_page}#part-{number})\n' >>{page}"),
        1 => format!(r"printf '\n`step_{number}` is in `{source}:{number}`.\n' >>{page}"),
        2 => format!(r"printf '\n## Part {number}\n' >>{page}"),
        3 => format!("tail -n +3 {page} >../rest && mv ../rest {page}"),
        4 => format!("(echo 'def step_{number}(): pass'; cat {source}) >../more; mv ../more {source}"),
        5 => format!("grep -v step_{number} {source} >../rest && mv ../rest {source}"),
        6 => format!("git mv {source} {other_source}"),
        7 => format!("git mv {page} {other_page}"),
        8 => format!("git rm -f {source}"),
        9 => format!("echo {source} >.gitignore"),
        10 => "git add --all".to_owned(),
        11 | 12 => "git add --all && git commit -m Change".to_owned(),
        13 => "git add --all && git commit --amend -m Amend".to_owned(),
        _ => format!(
            "git add --all; git commit -m Leave; git switch b{number} || git switch -c b{number} HEAD~"
        ),
    }
}

#[test]
fn the_cache_changes_nothing_after_random_work() {
    let mut codes = BTreeSet::new();
    for seed in 0..3 {
        let mut random = fastrand::Rng::with_seed(seed);
        let stage = Stage::new();
        write(stage.repo.join("core/disk.py"), "def step_1(): pass\ndef step_2(): pass\n");
        write(
            stage.repo.join("README.md"),
            "[a](docs/a.md#part-1)\n\nSee `agent/store.py:5` and `step_1`.\n",
        );
        write(stage.repo.join("docs/a.md"), "# Part 1\n\nSee `core/disk.py` and [b](../agent/store.py).\n");
        stage.commit("Describe the code");
        stage.git(&["tag", "start"]);
        stage.git(&["commit", "--quiet", "--allow-empty", "-m", "Begin"]);
        let mut changes = Vec::new();
        for _ in 0..30 {
            let change = random_change(&mut random);
            finish(&mut stage.command("sh", &["-c", &format!("mkdir -p agent core docs; {change}")]));
            let options = [&[][..], &[], &["--staged"], &["--rev", "HEAD"], &["--since", "start"]];
            let options = options[random.usize(..options.len())];
            changes.push(format!("{change}; check {options:?}"));
            let cached = stage.correx(&[&["check", "--json"], options].concat());
            assert_eq!(cached.stdout, fresh_answer(&stage, options), "seed {seed}: {changes:#?}");
            codes.extend(cached.findings().iter().map(|found| found.split_once(' ').unwrap().1.to_owned()));
        }
    }
    // The comparison is worth something only if there were several kinds of finding to compare.
    assert!(codes.len() >= 5, "only {codes:?}");
}
