//! Drives `plan` through random runs, and holds each to the promises of the loop.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::event::{Blocker, Event, JobId, Refusal, Stop, Stored, Turn, Versions, Work};
use super::plan::{Plan, plan};
use super::state::{ATTEMPTS, State};
use crate::cache::sha256;
use crate::id::Id;
use crate::report::answers::{Answer, Response};
use crate::workflow::{Kind, Workflow};

/// A number that depends on the seed and the question alone, never on when it is asked.
fn draw(seed: u64, question: &str) -> usize {
    usize::from_str_radix(&sha256(format!("{seed} {question}").as_bytes())[..6], 16).unwrap()
}

fn blob(content: &str) -> Id {
    sha256(content.as_bytes()).try_into().unwrap()
}

fn random_workflow(seed: u64) -> Workflow {
    let mut yaml = "steps:\n".to_owned();
    for step in 0..=draw(seed, "steps") % 3 {
        let ask = |what: &str| draw(seed, &format!("{step} {what}"));
        yaml += &format!("- verifier: v{step}\n  verifications: {}\n", 1 + ask("budget") % 4);
        if ask("reconciler") % 2 == 0 {
            yaml += &format!("  reconciler: c{step}\n");
        }
        yaml += "  reports:\n";
        for role in 0..=ask("roles") % 4 {
            let reads = (0..role).filter(|read| ask(&format!("{role} reads {read}")) % 2 == 0);
            let reads: Vec<_> = reads.map(|read| format!("r{step}{read}")).collect();
            let follow = ask(&format!("{role} follows")) % 3 == 0;
            yaml += &format!("    r{step}{role}: {{ reads: [{}], follow: {follow} }}\n", reads.join(", "));
        }
    }
    Workflow::sketch(&yaml).unwrap()
}

struct Simulation {
    workflow: Workflow,
    /// Decides what workers write.
    content: u64,
    /// Decides finishing orders, failures and interruptions.
    timing: u64,
    state: State,
    history: Vec<Event>,
    /// Launched jobs, with the versions that they were given at launch.
    flying: BTreeMap<JobId, Versions>,
}

impl Simulation {
    fn finished(content: u64, timing: u64, mut imports: usize) -> Self {
        let workflow = random_workflow(content);
        let state = State::new(&workflow);
        let mut this =
            Self { workflow, content, timing, state, history: Vec::new(), flying: BTreeMap::new() };
        for tick in 0..2000 {
            let luck = draw(timing, &format!("tick {tick}"));
            if luck.is_multiple_of(11) {
                this.restart();
                let edited = this.workflow.writers().nth(luck % 5).map(|role| role.name.clone());
                if let Some(role) = edited.filter(|_| imports > 0) {
                    imports -= 1;
                    this.record(Event::Imported {
                        reports: [(role, blob(&tick.to_string()))].into(),
                        initial: false,
                    });
                }
            }
            match plan(&this.workflow, &this.state) {
                Plan::Accepted | Plan::Stopped(_) => return this,
                Plan::Inspect => this.record(Event::Inspected { blockers: Vec::new() }),
                Plan::CloseStage | Plan::Test => unreachable!("these workflows only write reports"),
                Plan::Record(event) => this.record(*event),
                Plan::Jobs(jobs) => this.finish_one(jobs, luck),
            }
        }
        panic!("the run never ends");
    }

    fn record(&mut self, event: Event) {
        self.state.apply(&self.workflow, &event).unwrap();
        self.history.push(event);
    }

    /// The process dies: launched jobs are lost, and the state comes back from the stored events.
    fn restart(&mut self) {
        let before = plan(&self.workflow, &self.state);
        self.flying.clear();
        self.state = State::new(&self.workflow);
        for event in std::mem::take(&mut self.history) {
            let stored = serde_json::to_string(&Stored { sequence: 0, event }).unwrap();
            self.record(serde_json::from_str::<Stored>(&stored).unwrap().event);
        }
        assert_eq!(plan(&self.workflow, &self.state), before);
    }

    fn finish_one(&mut self, jobs: Vec<JobId>, luck: usize) {
        assert!(self.flying.keys().all(|job| jobs.contains(job)), "a launched job left the plan");
        for job in &jobs {
            let given = self.state.versions_of(&self.workflow.role(&job.role).unwrap().reads);
            self.flying.entry(job.clone()).or_insert(given);
        }
        let job = jobs[luck % jobs.len()].clone();
        let read = self.flying.remove(&job).unwrap();
        let attempt = self.state.attempts.get(&job).map_or(1, |attempts| attempts.refused + 1);
        let turn = Turn::new(job.clone(), attempt, "simulated");
        self.record(if draw(self.timing, &format!("failure {luck}")).is_multiple_of(6) {
            Event::LaunchFailed { turn, cause: "down".to_owned() }
        } else if draw(self.content, &format!("refusal {job} {attempt}")).is_multiple_of(4) {
            Event::CandidateRefused {
                turn,
                refusal: Refusal { report: None, answers: None, defects: Vec::new(), change: None },
            }
        } else {
            Event::JobAccepted { turn, work: self.work(&job, read) }
        });
    }

    fn work(&self, job: &JobId, read: Versions) -> Work {
        let role = self.workflow.role(&job.role).unwrap();
        let ask = |what: &str| draw(self.content, &format!("{job} {what}"));
        let previous = self.state.versions.get(&role.name).filter(|_| ask("declines") % 3 == 0);
        let response = if previous.is_some() { Response::Declined } else { Response::Corrected };
        let answer =
            |blocker: &Blocker| Answer { blocker: blocker.id.clone(), response, text: String::new() };
        let blamed = self.workflow.step(role.step).filter(|other| {
            role.kind == Kind::Verification && other.kind != Kind::Verification && ask(&other.name) % 4 == 0
        });
        let blockers = blamed.zip(self.state.blockers_raised + 1..);
        Work {
            wrote: previous.map_or_else(|| blob(&format!("{job} {read:?}")), |version| version.blob.clone()),
            read,
            answers: self.state.blockers_for(role).map(answer).collect(),
            blockers: blockers
                .map(|(to, n)| Blocker { id: format!("B{n}"), to: to.name.clone(), ..Blocker::default() })
                .collect(),
            limits: Vec::new(),
            withdrawn: Vec::new(),
            supersessions: Vec::new(),
            change: Vec::new(),
        }
    }

    fn accepted_jobs(&self) -> impl Iterator<Item = (&JobId, &Work)> {
        self.history.iter().filter_map(|event| match event {
            Event::JobAccepted { turn, work } => Some((&turn.job, work)),
            _ => None,
        })
    }

    fn verdicts(&self, step: usize) -> Vec<&Work> {
        self.accepted_jobs().filter(|(job, _)| job.role == format!("v{step}")).map(|(_, work)| work).collect()
    }

    fn assert_sound(&self) {
        let mut names = BTreeSet::new();
        assert!(
            self.accepted_jobs().all(|(job, _)| names.insert(job.to_string())),
            "a job was accepted twice"
        );
        assert!(self.history.iter().filter_map(Event::turn).all(|turn| turn.attempt <= ATTEMPTS));
        if !self.state.is_accepted() {
            return;
        }
        let published = &self.state.accepted.1;
        for role in self.workflow.writers() {
            for step in role.step..self.state.steps.len() {
                let last = *self.verdicts(step).last().unwrap();
                assert_eq!(last.blockers, []);
                assert_eq!(last.read[&role.name], published[&role.name], "{} was not verified", role.name);
            }
        }
        let answers = self.accepted_jobs().flat_map(|(_, work)| &work.answers).count();
        let imported = self.history.iter().any(|event| matches!(event, Event::Imported { .. }));
        assert!(imported || answers == self.state.blockers_raised, "a blocker went unanswered");
    }
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_run_ends_within_budget_and_publishes_only_what_passed(content: u64, timing: u64) {
        let run = Simulation::finished(content, timing, 0);
        run.assert_sound();
        for (step, &budget) in run.workflow.verifications.iter().enumerate() {
            let spent = run.verdicts(step).len();
            prop_assert!(spent <= budget as usize);
            if step == run.state.current && run.state.stopped == Some(Stop::Verifications) {
                prop_assert_eq!(spent, budget as usize);
            }
        }
    }

    #[test]
    fn the_result_does_not_depend_on_timing(content: u64, one: u64, other: u64) {
        let (one, other) = (Simulation::finished(content, one, 0), Simulation::finished(content, other, 0));
        prop_assert_eq!(one.state.accepted, other.state.accepted);
        prop_assert_eq!(one.state.blockers_raised, other.state.blockers_raised);
    }

    #[test]
    fn imported_text_is_never_published_unverified(content: u64, timing: u64) {
        Simulation::finished(content, timing, 3).assert_sound();
    }
}
