//! Repositories as users have them. `MAKE_REPOS` names a script that fills a folder with one of each
//! kind, and lists them in `kinds.tsv`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::support::*;

const REFUSED: [(&str, &str); 2] = [("other-owner", "safe.directory"), ("unborn", "no commit yet")];

/// What git makes of the repository.
fn health(stage: &Stage) -> [(Option<i32>, String); 3] {
    [&["gc", "--quiet"][..], &["fsck", "--strict", "--no-dangling"], &["status", "--short"]].map(
        |arguments| {
            let ran = finish(&mut stage.command("git", arguments));
            (ran.code, ran.stdout + &ran.stderr)
        },
    )
}

fn try_kind(stage: &mut Stage, kind: &str, folder: &Path) {
    stage.repo = stage.path("kinds").join(folder);
    let (flow, before) = (stage.small_workflow(), health(stage));
    let first = stage.run(&flow, &["--worker", "verify=manual"]);
    if let Some((_, way_out)) = REFUSED.iter().find(|(refused, _)| *refused == kind) {
        first.exits(2).says(way_out);
        return assert_eq!(health(stage), before);
    }
    first.exits(3);
    assert_eq!(health(stage), before);
    stage.correx(&["resume", "--worker", WORKER]).exits(0);
    if kind == "gpgsign" {
        stage.correx(&["publish"]).exits(2).says("--no-sign");
    }
    stage.correx(&["publish", "--no-sign"]).exits(0);
    stage.correx(&["check", "correx/r/v1"]).exits(0).says("1 of 1 quotation verified");
    assert_eq!(health(stage), before);
    // A linked worktree, or one inside another, does not survive a move of its own with git either.
    if stage.repo.join(".git").is_dir() || kind == "bare" {
        for (program, to) in [(&["cp", "-a"][..], "copy"), (&["mv"], "moved")] {
            let to = stage.path(&format!("kinds/{kind}-{to}"));
            finish(stage.command(program[0], &program[1..]).arg(&stage.repo).arg(&to)).exits(0);
            stage.repo = to;
            assert_eq!(health(stage), before);
            stage.correx(&["resume", "r"]).exits(0);
        }
    }
    stage.correx(&["rm", "r"]).exits(0);
    assert_eq!(health(stage), before);
}

#[test]
fn a_reftable_works_like_refs_in_files() {
    let mut stage = Stage::new();
    let clone = ["clone", "--quiet", "--ref-format=reftable", ".", "../kinds/table"];
    if finish(&mut stage.command("git", &clone)).code != Some(0) {
        return eprintln!("skipped, since git has had reftables only from 2.45");
    }
    try_kind(&mut stage, "reftable", Path::new("table"));
}

#[test]
#[ignore = "needs MAKE_REPOS"]
fn each_kind_of_repository_works_or_is_refused_with_a_way_out() {
    let mut stage = Stage::new();
    stage.writes("runtime", "> c one\n> --- `e/c.txt`\n");
    finish(&mut stage.command("bash", &[&std::env::var("MAKE_REPOS").unwrap(), "../kinds"])).exits(0);
    let kinds = std::fs::read(stage.path("kinds/kinds.tsv")).unwrap();
    for line in kinds.trim_ascii().split(|byte| *byte == b'\n') {
        let (kind, folder) = line.split_at(line.iter().position(|byte| *byte == b'\t').unwrap());
        let kind = str::from_utf8(kind).unwrap();
        println!("{kind}");
        try_kind(&mut stage, kind, Path::new(OsStr::from_bytes(&folder[1..])));
    }
}
