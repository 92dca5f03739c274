//! Scripts the replies to a transcript's jobs.

use serde_json::{Value, json};

use super::{Ran, Stage, WORKER, text, write};

pub fn proposal(id: i64, old: &str, new: &str, confidence: f64) -> Value {
    json!({ "id": id, "original_text": old, "corrected_text": new, "confidence": confidence })
}

pub fn revise(number: usize, correction: Value) -> Value {
    json!({ "proposal_ref": number, "action": "revise", "correction": correction })
}

impl Stage {
    /// `name` is an attempt, a job, a stage or a kind of job.
    pub fn replies(&self, name: &str, reply: impl ToString) {
        write(self.path(&format!("script/{name}/reply.json")), reply.to_string());
    }

    pub fn proposes(&self, job: &str, proposals: &[Value]) {
        self.replies(job, json!({ "proposals": proposals }));
    }

    /// A workflow whose stages are `one` and `two`, and that checks meaning as `sense` if it says so.
    pub fn stages(&self, definition: &str) -> String {
        self.proposes("proposals", &[]);
        self.workflow(definition, &["one", "one.repair", "two", "two.repair", "sense"])
    }

    /// Starts the run `r` on `call.txt`, with `fixed.txt` as its output.
    pub fn correct(&self, definition: &str, transcript: &str, more: &[&str]) -> Ran {
        write(self.repo.join("call.txt"), transcript);
        let start =
            ["run", &self.stages(definition), "call.txt", "--id", "r", "-o", "fixed.txt", "--worker", WORKER];
        self.correx(&[&start, more].concat())
    }

    pub fn ledger(&self) -> Vec<Value> {
        self.correx(&["log", "r", "--json"]).exits(0).json()["edits"].as_array().unwrap().clone()
    }

    pub fn dispositions(&self) -> Vec<String> {
        self.ledger().iter().map(|row| text(&row["disposition"]).to_owned()).collect()
    }
}
