//! False citations, when a report is handed in and when its set is proved.

use crate::support::*;

fn with(more: &str) -> String {
    format!("{RUNTIME}\n{more}\n")
}

#[test]
fn a_report_with_a_false_citation_is_refused() {
    for (false_one, refusal) in [
        ("See `agent/store.py:400`.", "has no such lines"),
        ("See `store.py::load`.", "`load` does not occur"),
        ("See agent/cache.py:4.", "does not exist"),
        ("> if self.eph\n> --- `agent/store.py`", "inside `ephemeral`"),
        ("<!--\n```\n-->\n\n> wipe()\n> --- `agent/store.py`\n\n<!--\n```\n-->", "does not occur"),
    ] {
        let stage = Stage::new();
        stage.writes("runtime-0.1", &with(false_one));
        stage.writes("runtime-0.2", &with("See store.py:8, `store.py::recall` and in/runtime.md:40."));
        stage.writes("verify", &format!("I found no agent/cache.py:4.\n\n{PASS}"));
        stage.run(&stage.small_workflow(), &[]).exits(0);
        contains(&stage.seen("runtime-0.2/prompt.md"), refusal);
        stage.publish();
    }
}

/// Checks an exported set whose report was replaced, with a manifest that pins the new text.
fn prove(format: u32, more: &str) -> Ran {
    let stage = Stage::new();
    stage.run(&stage.small_workflow(), &[]).exits(0);
    stage.correx(&["export", &stage.publish(), "set"]).exits(0);
    let manifest = stage.repo.join("set/manifest.yaml");
    let replace = |file: &str, text: String| {
        let blob = || stage.git(&["hash-object", file]).trim().to_owned();
        let old = blob();
        write(stage.repo.join(file), text);
        write(&manifest, read(&manifest).replace(&old, &blob()));
    };
    replace("set/runtime.md", with(more));
    // The last record has changed, so the set must state it as unchecked.
    let warning = "**An unchecked passage has no evidence.** Nothing shows that a verifier has read it.";
    let overview = read(stage.repo.join("set/README.md"))
        .replace("[evidence.jsonl]", &format!("{warning}\n\n[evidence.jsonl]"));
    replace("set/README.md", overview.replace("2 with no claim", "1 unchecked, 1 with no claim"));
    edit(&manifest, "no_claim: 2", "no_claim: 1");
    edit(&manifest, "unchecked: 0", "unchecked: 1");
    write(&manifest, read(&manifest).replace("format: 3", &format!("format: {format}")));
    stage.git(&["tag", "-d", "correx/r/v1"]);
    stage.correx(&["rm", "--force", "r"]).exits(0);
    stage.correx(&["check", "set", "--json"])
}

#[test]
fn what_format_1_allowed_is_only_a_note_in_its_sets() {
    let inexact = "See agent/store.py:400.\n\n> if self.eph\n> --- `agent/store.py`";
    let weighed = |ran: Ran| {
        let json = ran.json();
        let cited = json["findings"].as_array().unwrap().iter().filter(|it| it["file"] == "set/runtime.md");
        let cited = cited.map(|it| format!("{} {}", text(&it["severity"]), text(&it["code"])));
        format!("{}; {} verified", Vec::from_iter(cited).join(", "), json["quotations_verified"])
    };
    assert_eq!(weighed(prove(1, inexact).exits(0)), "note wrong-lines, note cut-word; 2 verified");
    assert_eq!(weighed(prove(2, inexact).exits(1)), "blocker wrong-lines, blocker cut-word; 1 verified");
    let invented = "<blockquote>wipe()<br>--- <code>agent/store.py</code></blockquote>";
    assert_eq!(weighed(prove(1, invented).exits(1)), "blocker quotation-not-found; 1 verified");
}
