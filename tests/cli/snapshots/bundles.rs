//! What is said of the runs and tags that format 1 stored, and how the unfinished ones end.
//! `tests/fixtures/README.md` lists them.

use super::sample::{answer, script_transcript};
use super::terminal::{Form, Terminal};
use crate::support::*;

for_each_workflow!(bundled, bundled);

fn clone_of(bundle: &str, mut stage: Stage) -> Terminal {
    let bundle = format!("{}/tests/fixtures/{bundle}.bundle", env!("CARGO_MANIFEST_DIR"));
    stage.git(&["clone", "--quiet", "--branch=main", &bundle, "../clone"]);
    stage.repo = stage.path("clone");
    let mut terminal = Terminal::new(stage, Form::Human);
    terminal.freeze_commits();
    terminal
}

/// Reads each run and tag whose name starts so.
fn read_all(terminal: &mut Terminal, prefix: &str) {
    let refs = terminal.stage.git(&["for-each-ref", "--format=%(refname)"]);
    let runs = refs.lines().filter_map(|name| name.strip_prefix("refs/remotes/origin/correx/"));
    let tags = refs.lines().filter_map(|name| name.strip_prefix("refs/tags/correx/"));
    terminal.shows_times = true;
    for name in runs.chain(tags).filter(|name| name.starts_with(prefix)) {
        let full = format!("correx/{name}");
        let name = if name.contains('/') { &full } else { name };
        for form in [Form::Human, Form::Json] {
            terminal.form = form;
            for (command, name) in [("status", name), ("log", name), ("stats", name), ("check", &full)] {
                terminal.correx(&format!("{command} {name}"));
            }
        }
    }
    (terminal.form, terminal.shows_times) = (Form::Human, false);
}

fn resume(terminal: &mut Terminal, run: &str, flags: &str) {
    terminal.correx(&format!("resume {run} --jobs 1 {flags}")).exits(0);
    terminal.correx(&format!("check correx/{run}")).exits(0);
    terminal.correx(&format!("publish {run}")).exits(0);
}

fn bundled(workflow: &str) -> Terminal {
    let mut terminal = clone_of("format-1", Stage::with_every_workflow());
    read_all(&mut terminal, workflow);
    let flags = flags_for(workflow).iter().map(|&flag| if flag == WORKER { "WORKER" } else { flag });
    resume(&mut terminal, &format!("{workflow}-interrupted"), &shlex::try_join(flags).unwrap());
    terminal
}

/// The runs of `format-1-decisions.bundle` by the start of their names, with those that can go on.
fn decided(prefix: &str, unfinished: &[(&str, &str)]) {
    let stage = Stage::new();
    script_transcript(&stage);
    stage.writes("answer-0", &answer());
    stage.corrects("answer", &answer());
    stage.answers("author", "Start anywhere.\n", "- corrected: the link is gone\n");
    let mut terminal = clone_of("format-1-decisions", stage);
    read_all(&mut terminal, prefix);
    for (run, flags) in unfinished {
        resume(&mut terminal, run, flags);
    }
    terminal.compare(&format!("decisions.{prefix}"));
}

#[test]
fn waived() {
    decided("waived", &[]);
}

#[test]
fn reopened() {
    decided("reopened", &[("reopened-waiting", "--worker WORKER")]);
}

#[test]
fn refreshed() {
    decided("refreshed", &[]);
}

#[test]
fn refused() {
    decided("refused", &[("refused-once", "--worker WORKER"), ("refused-thrice", "--worker WORKER")]);
}

#[test]
fn stopped() {
    let review = ("stopped-review", "--worker builtin --worker author=WORKER");
    decided("stopped", &[("stopped-ask", "--more-rounds 1 --worker WORKER"), review]);
}

#[test]
fn published_without_history() {
    decided("bare", &[]);
}

#[test]
fn a_transcript_that_was_given_a_test() {
    decided("tested", &[("tested-waiting", "--worker WORKER")]);
}

#[test]
fn the_lists_of_both_bundles() {
    for bundle in ["format-1", "format-1-decisions"] {
        let mut terminal = clone_of(bundle, Stage::new());
        terminal.correx("list");
        terminal.git(&["tag"]);
        terminal.compare(&format!("{bundle}.list"));
    }
}
