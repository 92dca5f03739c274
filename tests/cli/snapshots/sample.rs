//! A repository and a script for each workflow, and the names that commands need for it.

use super::terminal::{Form, Terminal};
use crate::support::*;

pub struct Sample {
    /// What follows `run`, without the workers.
    pub opening: &'static str,
    pub workers: &'static str,
    /// The role that a scenario corrects, or does by hand.
    pub author: &'static str,
    /// Whom a finding addresses.
    pub addressee: &'static str,
    /// What `why` is asked about.
    pub places: &'static [&'static str],
    /// Attempts whose folders are shown: a first job, a correction and a verification at least.
    pub attempts: &'static [&'static str],
}

pub fn sample(workflow: &str) -> Sample {
    match workflow {
        "analysis" => Sample {
            opening: "analysis",
            workers: "--worker WORKER",
            author: "runtime",
            addressee: "runtime",
            places: &["RT-OBJ-store", "epistemic.md:3"],
            attempts: &[
                "runtime-0.1",
                "memory-0.2",
                "runtime-1.1",
                "reconciliation-1.1",
                "verify-1.1",
                "synthesis-0.1",
            ],
        },
        "ask" => Sample {
            opening: "ask -m 'Are notes saved?'",
            workers: "--worker WORKER",
            author: "answer",
            addressee: "answer",
            places: &["ANS-OBJ-store", "answer.md:5"],
            attempts: &["answer-0.1", "answer-1.1", "verify-1.1"],
        },
        "review" => Sample {
            opening: "review",
            workers: "--worker builtin",
            author: "author",
            addressee: "README.md",
            places: &["README.md:1"],
            attempts: &["verify-0.1", "author-1.", "verify-1.1"],
        },
        "role_pipeline" => Sample {
            opening: "role_pipeline -m 'Fix the failing test' --test 'sh test.sh'",
            workers: "--worker WORKER",
            author: "implementer",
            addressee: "implementer",
            places: &["AN-cause", "src/calc.py:2"],
            attempts: &["analyst-0.1", "implementer-0.1", "implementer-1.1", "reviewer-1.1"],
        },
        _ => Sample {
            opening: "transcript call.txt --glossary names.txt",
            workers: "--worker WORKER --worker glossary=builtin",
            author: "homophones",
            addressee: "grammar",
            places: &["call.txt:1"],
            attempts: &["homophones-0.1.1", "homophones-0.1-repair-1-1.1", "homophones-0.1-meaning-1.1"],
        },
    }
}

impl Sample {
    /// Opens the run `r`. One job at a time keeps its history in one order.
    pub fn run(&self) -> String {
        format!("run {} --id r --jobs 1 {}", self.opening, self.workers)
    }
}

/// A run of the workflow here has something corrected, and is then accepted.
pub fn terminal(workflow: &str, form: Form) -> Terminal {
    let stage = Stage::with_calc();
    match workflow {
        "analysis" => script_analysis(&stage),
        "ask" => script_ask(&stage),
        "review" => script_review(&stage),
        "role_pipeline" => script_pipeline(&stage),
        _ => script_transcript(&stage),
    }
    Terminal::new(stage, form)
}

pub fn answer() -> String {
    RUNTIME.replace("RT-", "ANS-")
}

fn script_analysis(stage: &Stage) {
    stage.writes("memory-0.1", "RT-OBJ-nothing\n");
    stage.raises(
        "verify-0",
        "- runtime: RT-OBJ-store drops a condition\n- epistemic: too sure\n\n## Limits\n\n- No code was run.",
    );
    stage.corrects("runtime-1", RUNTIME);
    stage.answers("epistemic-1", EPISTEMIC, "- declined: it is right\n");
}

fn script_ask(stage: &Stage) {
    stage.writes("answer", &answer());
    stage.raises("verify-0", "- ANS-OBJ-store drops a condition");
    stage.corrects("answer-1", &answer());
}

pub fn script_review(stage: &Stage) {
    write(stage.repo.join("README.md"), "See [the notes](NOTES.txt).\n");
    write(stage.repo.join("NOTES.txt"), "Notes.\n");
    stage.commit("Add notes");
    stage.git(&["mv", "NOTES.txt", "agent"]);
    stage.commit("Move the notes");
    stage.writes("verify-0", PASS);
    stage.answers("author", "See [the notes](agent/NOTES.txt).\n", "- corrected: it leads there now\n");
}

fn script_pipeline(stage: &Stage) {
    write(stage.repo.join("test.sh"), SHELL_TEST);
    stage.commit("Add a test");
    stage.writes("implementer-0", "Done.\n");
    stage.implements("implementer-0", "echo '# later' >>src/calc.py");
    stage.implements("implementer-1", FIX);
}

pub fn script_transcript(stage: &Stage) {
    write(stage.repo.join("call.txt"), "Their is a new release.\nIt runs on Graphana.\n");
    write(stage.repo.join("names.txt"), "- {name: Grafana, misheard: Graphana}\n");
    stage.commit("Add a call");
    stage.proposes("proposals", &[]);
    stage.proposes("homophones-0.1", &[proposal(1, "Their", "There", 0.1)]);
    stage.replies("repair", revise(1, proposal(1, "Their", "There", 0.9)));
    stage.replies("meaning", r#"{"verdicts": [{"proposal_ref": 1, "approve": true}]}"#);
}
