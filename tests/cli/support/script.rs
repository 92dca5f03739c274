//! Scripts what the worker in `worker.sh` hands in, and reads back what it was given.

use super::{Ran, Stage, read, write};

pub const STORE: &str = "class Store:
    def save(self):
        if self.ephemeral:
            return
        self.path.write_text(dumps(self.notes))

    def recall(self):
        return self.notes[-3:]
";

pub const RUNTIME: &str = "# Runtime

#### RT-OBJ-store — The store

Notes are always saved.

> self.path.write_text(dumps(self.notes))
> --- `agent/store.py:5-5`

#### RT-RTE-turn — A turn

It reads RT-OBJ-store.
";

pub const MEMORY: &str = "#### MEM-RTE-recall — Recall

RT-RTE-turn always gets the newest notes.

> return self.notes[-3:]
> --- `agent/store.py`
";

pub const EPISTEMIC: &str = "#### EPI-ABS-check — No check

Nothing always checks a note.

> def save(self):
> --- `agent/store.py:2-2`
";

pub const PASS: &str = "## Blockers\n\nnone\n";
/// The roles of an analysis that work again when its `runtime` report is corrected.
pub const RESTING_ON_RUNTIME: [&str; 7] = [
    "runtime",
    "reconciliation",
    "verify",
    "memory-profile",
    "verify-profile",
    "synthesis",
    "verify-synthesis",
];

/// A shell line that writes `no claim` for each of a job's due passages, if it has any.
pub const NO_CLAIMS: &str = r#"[ ! -f in/passages.json ] || sed -n 's/.*"id":"\(P[0-9]*\)".*/\1 no claim/p' in/passages.json >out/evidence.md"#;

pub const WORKER: &str = "command:sh \"$STAGE/worker.sh\"";

/// Each of the three reports above says "always" once.
pub fn corrected(report: &str) -> String {
    report.replace("always", "sometimes")
}

impl Stage {
    pub(super) fn script_defaults(&self) {
        write(self.path("worker.sh"), include_str!("worker.sh"));
        write(self.path("launches"), "");
        std::fs::create_dir(self.path("seen")).unwrap();
        for (name, report) in [
            ("runtime", RUNTIME),
            ("memory", MEMORY),
            ("epistemic", EPISTEMIC),
            ("report", "A plain report.\n"),
            ("reconciliation", "MEM-RTE-recall is part of RT-RTE-turn.\n"),
            ("verification", PASS),
        ] {
            self.writes(name, report);
        }
    }

    /// `name` is an attempt (`runtime-0.2`), a job, a role or a kind of job.
    pub fn writes(&self, name: &str, report: &str) {
        write(self.path(&format!("script/{name}/report.md")), report);
    }

    pub fn answers(&self, name: &str, report: &str, answers: &str) {
        self.writes(name, report);
        write(self.path(&format!("script/{name}/answers.md")), answers);
    }

    pub fn corrects(&self, name: &str, report: &str) {
        self.answers(name, &corrected(report), "- corrected: not always\n");
    }

    pub fn raises(&self, name: &str, blockers: &str) {
        self.writes(name, &format!("## Blockers\n\n{blockers}\n"));
    }

    /// A verdict that raises nothing itself, with this evidence.
    pub fn gives_evidence(&self, name: &str, evidence: &str) {
        self.writes(name, PASS);
        write(self.path(&format!("script/{name}/evidence.md")), evidence);
    }

    /// Shell lines that run in the job's folder before it hands in.
    pub fn hook(&self, job: &str, lines: &str) {
        write(self.path(&format!("script/{job}.sh")), lines);
    }

    /// A run in which every author answers a blocker, and each later step has a second round.
    pub fn script_every_correction(&self) {
        self.raises(
            "verify-0",
            "- boundary: a\n- runtime: b\n- memory: c\n- epistemic: d\n- reconciliation: e",
        );
        self.answers("boundary-1", "A wider boundary.\n", "- corrected: wider\n");
        self.corrects("runtime-1", RUNTIME);
        self.writes("memory-0.1", "RT-OBJ-nothing\n");
        self.corrects("memory-1", MEMORY);
        self.answers("epistemic-1", EPISTEMIC, "- declined: it is right\n");
        self.answers("reconciliation-1", "They agree.\n", "- corrected: they agree\n");
        for (verifier, author) in
            [("verify-profile-0", "memory-profile-1"), ("verify-synthesis-0", "synthesis-1")]
        {
            self.raises(verifier, "- too thin");
            self.answers(author, "A fuller report.\n", "- corrected: fuller\n");
        }
    }

    /// Starts the run `r` of a workflow with the scripted worker.
    pub fn run(&self, workflow: &str, more: &[&str]) -> Ran {
        self.correx(&[&["run", workflow, "--id", "r", "--worker", WORKER], more].concat())
    }

    pub fn analyse(&self) -> Ran {
        self.run("analysis", &[])
    }

    /// A file of a job's folder as its worker found it, such as `verify-1.1/in/runtime.md`.
    #[track_caller]
    pub fn seen(&self, path: &str) -> String {
        read(self.path("seen").join(path))
    }

    pub fn launches(&self) -> Vec<String> {
        read(self.path("launches")).lines().map(str::to_owned).collect()
    }

    /// Writes a workflow with an instruction for each role, and returns its folder.
    pub fn workflow(&self, definition: &str, roles: &[&str]) -> String {
        write(self.path("flow/workflow.yaml"), definition);
        for role in roles {
            write(self.path(&format!("flow/{role}.md")), format!("You are the {role}.\n"));
        }
        self.path("flow").to_str().unwrap().to_owned()
    }

    /// One author, `runtime`, and one verifier, `verify`.
    pub fn small_workflow(&self) -> String {
        self.workflow(
            "steps:\n- reports: { runtime: { prefix: RT } }\n  verifier: verify\n",
            &["runtime", "verify"],
        )
    }
}
