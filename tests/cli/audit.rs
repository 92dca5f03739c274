//! `log`, `diff`, `why` and `stats`, and git's conventions for showing them.

use serde_json::json;

use crate::support::*;

/// B1 is declined, repeated as B2 and corrected. B3 comes late.
pub fn eventful() -> Stage {
    let stage = Stage::new();
    stage.raises("verify-0", "- runtime: RT-OBJ-store drops a condition");
    stage.answers("runtime-1", RUNTIME, "- declined: it is right\n");
    stage.raises("verify-1", "- runtime: repeats B1: RT-OBJ-store, see line 3\n- memory: MEM-RTE-recall too");
    stage.answers("runtime-2", &format!("A preface.\n\n{}", corrected(RUNTIME)), "- corrected: not always\n");
    stage.writes("memory-2.1", "RT-OBJ-nothing\n");
    stage.corrects("memory-2", MEMORY);
    stage.analyse().exits(0);
    stage
}

#[test]
fn the_log_tells_each_blockers_life() {
    let stage = eventful();
    let log = stage.correx(&["log", "--json"]).exits(0).json();
    let lives = log["blockers"].as_array().unwrap().iter();
    let lives =
        lives.map(|it| json!([it["id"], it["repeats"], it["late"], it["answer"]["response"], it["fate"]]));
    assert_eq!(
        json!(Vec::from_iter(lives)),
        json!([
            ["B1", null, null, "declined", "repeated"],
            ["B2", "B1", null, "corrected", "cleared"],
            ["B3", null, true, "corrected", "cleared"]
        ])
    );
    let shown =
        stage.correx(&["log", &stage.publish()]).exits(0).says("B3 (late) memory:").says("memory-2 refused");
    let rounds = Vec::from_iter(shown.stdout.lines().filter(|line| line.starts_with("Step")));
    assert_eq!(
        rounds,
        ["1, round 0", "1, round 1", "1, round 2", "2, round 0", "3, round 0"].map(|it| format!("Step {it}"))
    );
}

#[test]
fn diff_takes_rounds_and_agrees_with_git() {
    let stage = eventful();
    let plain = stage.git(&["diff", "correx/r^{/runtime: new}", "correx/r", "--", "runtime.md"]);
    for arguments in
        [&["diff", "r", "runtime"][..], &["diff", "runtime", "1..2"], &["diff", "r", "runtime.md", "0.."]]
    {
        let shown = stage.correx(arguments).exits(0).stdout;
        assert_eq!(shown.split_once("@@").unwrap().1, plain.split_once("@@").unwrap().1);
    }
    assert_eq!(stage.correx(&["diff", "r", "runtime", "0..1"]).exits(0).says("nothing differs").stdout, "");
    stage.correx(&["diff", "r", "runtime", "0..7"]).exits(2).says("its rounds are 0, 1, 2");
    stage.correx(&["diff", "r", "nobody"]).exits(2).says("memory.md");
    assert_eq!(stage.correx(&["diff", "--json"]).json()["files"].as_array().unwrap().len(), 2);
}

#[test]
fn why_gives_each_version_with_its_blocker_and_answer() {
    let stage = eventful();
    let causes = |run: &str, target: &str| {
        let why = stage.correx(&["why", run, target, "--json"]).exits(0).json();
        let cause = |it: &serde_json::Value| {
            format!("{} {}", text(&it["job"]), it["blockers"][0]["id"].as_str().unwrap_or("-"))
        };
        why["versions"].as_array().unwrap().iter().map(cause).collect::<Vec<_>>()
    };
    let story = ["runtime-0 -", "runtime-1 B1", "runtime-2 B2"];
    assert_eq!(causes("r", "RT-OBJ-store"), story);
    assert_eq!(causes("r", "runtime.md:7"), story);
    assert_eq!(causes("r", "RT-RTE-turn"), story[..1]);
    stage
        .correx(&["why", "RT-OBJ-store"])
        .exits(0)
        .says("corrected: not always")
        .says("[-always-]{+sometimes+}");
    stage.correx(&["why", "runtime.md:99"]).exits(2).says("it has 14 lines");
    stage.correx(&["why", "RT-OBJ-nothing"]).exits(2);

    stage.writes("verify-0", PASS);
    stage
        .correx(&["run", "analysis", "--id", "next", "--from", &stage.publish(), "--worker", WORKER])
        .exits(0);
    assert_eq!(causes("next", "RT-OBJ-store"), story, "it reaches across publications");
}

#[test]
fn stats_puts_runs_side_by_side() {
    let stage = eventful();
    stage.correx(&["run", "analysis", "--id", "idle"]).exits(3);
    let stats = &stage.correx(&["stats", "r", "idle", "--json"]).exits(0).json()["runs"];
    let keys =
        ["verifications", "blockers", "repeats", "late", "declines", "jobs_added", "refusals", "outcome"];
    assert_eq!(json!(keys.map(|key| &stats[0][key])), json!([5, [1, 2, 0, 0, 0], 1, 1, 1, 5, 1, "accepted"]));
    let table = stage.correx(&["stats"]).exits(0).stdout;
    contains(
        &table.split_whitespace().collect::<Vec<_>>().join(" "),
        "outcome waiting accepted verifications 0 5",
    );
}

#[test]
fn colour_follows_gits_configuration() {
    let mut stage = eventful();
    let is_coloured =
        |stage: &Stage, options: &str| stage.git(&Vec::from_iter(options.split(' '))).contains('\x1b');
    assert!(!is_coloured(&stage, "correx diff"));
    assert!(is_coloured(&stage, "-c color.ui=always correx diff"));
    assert!(!is_coloured(&stage, "-c color.ui=always -c color.correx=false correx diff"));
    assert!(!is_coloured(&stage, "-c color.ui=always correx diff --json"));
    assert!(is_coloured(&stage, "-c color.ui=never correx log --color"));
    stage.env.push(("GIT_PAGER_IN_USE", "true".into()));
    assert!(is_coloured(&stage, "correx log"));
    stage.env.push(("NO_COLOR", "1".into()));
    assert!(!is_coloured(&stage, "correx log"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_gets_gits_pager() {
    let stage = eventful();
    stage.git(&["config", "core.pager", "sed \"s/^/$LESS:/\""]);
    let on_terminal =
        |line: &str| finish(&mut stage.command("script", &["-qec", line, "/dev/null"])).exits(0).stdout;
    assert!(on_terminal("git correx log").starts_with("FRX:"));
    for line in
        ["git --no-pager correx log", "git correx log | cat", "GIT_PAGER=no-such-pager git correx log"]
    {
        let shown = on_terminal(line);
        assert!(shown.contains("Step 1") && !shown.contains("FRX"), "{line}: {shown}");
    }
}

#[test]
fn the_agents_skill_names_only_commands_that_exist() {
    let stage = Stage::new();
    let skill = stage.correx(&["setup", "--agent"]).exits(0).stdout;
    assert!(skill.starts_with("---\nname: git-correx\n"));
    for command in skill.split("`git correx ").skip(1).filter_map(|rest| rest.split([' ', '`']).next()) {
        stage.correx(&[command, "-h"]).exits(0);
    }
}
