//! Follows the plan as the driver does, with jobs that finish in any order and a process that dies.

use std::collections::BTreeMap;

use super::chance::Chance;
use super::user::User;
use super::workers::FakeWorkers;
use super::workflows;
use crate::format::{Event, JobId, LaunchRecord, StoredEvent, Versions};
use crate::run::engine::{Plan, State, plan};
use crate::run::workflow::Workflow;

/// Several times what the longest run needs.
const TICKS: usize = 2000;
/// The user stops deciding after this many decisions, so that only the loop could keep a run going.
const DECISIONS: usize = 10;

pub struct Simulation {
    pub workflow: Workflow,
    pub state: State,
    pub history: Vec<Event>,
    /// How many crashes lost a launched job.
    pub costly_crashes: usize,
    /// Decides the workflow, what workers write, and what a patient user decides.
    content: Chance,
    /// Launched jobs, with the versions that they were given at launch.
    running: BTreeMap<JobId, Versions>,
    decisions: usize,
}

impl Simulation {
    /// `timing` decides finishing orders, failed launches, crashes and interruptions.
    pub fn finished(content: u64, timing: u64, user: User) -> Self {
        let mut this = Self::opened(Chance(content));
        for tick in 0..TICKS {
            let luck = Chance(timing).about(format_args!("tick {tick}"));
            if luck.one_in(11, "crash") {
                this.restart();
            }
            if user == User::Restless && luck.one_in(this.calm(), "interruption") {
                this.ask(user, luck);
            }
            let next = plan(&this.workflow, &this.state);
            if matches!(next, Plan::Accepted | Plan::Stopped(_)) {
                if !this.ask(user, this.content.about(format_args!("decision {}", this.decisions))) {
                    return this;
                }
            } else {
                this.follow(next, luck);
            }
        }
        panic!("the run never ends");
    }

    fn opened(content: Chance) -> Self {
        let workflow = workflows::random(content);
        let state = State::new(&workflow);
        let texts = workflows::originals(&workflow, content);
        let history = Vec::new();
        let running = BTreeMap::new();
        let mut this = Self { workflow, state, history, costly_crashes: 0, content, running, decisions: 0 };
        this.record(Event::Opened { limits: Vec::new() });
        if !texts.is_empty() {
            this.record(Event::Imported { texts, initial: true });
        }
        this
    }

    /// One tick in this many is interrupted. A decision between a test and its verdict is the most
    /// delicate, and that moment is too short to be met often by an even chance.
    fn calm(&self) -> usize {
        if matches!(self.history.last(), Some(Event::Tested { .. })) { 2 } else { 12 }
    }

    /// Records what the user decides, and returns whether there was anything.
    fn ask(&mut self, user: User, chance: Chance) -> bool {
        let events = user.decide(&self.workflow, &self.state, chance);
        if events.is_empty() || self.decisions == DECISIONS {
            return false;
        }
        // A decision is a command of its own, so no job is under way.
        self.running.clear();
        self.decisions += 1;
        for event in events {
            self.record(event);
        }
        true
    }

    fn record(&mut self, event: Event) {
        self.state.apply(&self.workflow, &event).unwrap_or_else(|error| panic!("{error}: {event:?}"));
        self.history.push(event);
    }

    /// The process dies: launched jobs are lost, and the state comes back from the stored events.
    fn restart(&mut self) {
        let before = (plan(&self.workflow, &self.state), format!("{:?}", self.state));
        self.costly_crashes += usize::from(!std::mem::take(&mut self.running).is_empty());
        self.state = State::new(&self.workflow);
        for (sequence, event) in std::mem::take(&mut self.history).into_iter().enumerate() {
            let stored = serde_json::to_string(&StoredEvent { sequence, event, more: Vec::new() }).unwrap();
            self.record(serde_json::from_str::<StoredEvent>(&stored).unwrap().event);
        }
        assert_eq!((plan(&self.workflow, &self.state), format!("{:?}", self.state)), before);
    }

    fn follow(&mut self, next: Plan, luck: Chance) {
        let workers = FakeWorkers { workflow: &self.workflow, state: &self.state, chance: self.content };
        let event = match next {
            Plan::Jobs(jobs) => {
                assert!(!jobs.is_empty(), "the plan waits for nothing");
                assert!(self.running.keys().all(|job| jobs.contains(job)), "a launched job left the plan");
                let instead = workers.skipped_stage().or_else(|| workers.division(&jobs[0]));
                for job in jobs.into_iter().filter(|_| instead.is_none()) {
                    let reads = self.workflow.text(&job.text()).map_or(&[][..], |text| &text.reads);
                    self.running.entry(job).or_insert_with(|| self.state.versions_of(reads));
                }
                instead
            }
            Plan::Merge(job) => {
                assert!(self.running.is_empty(), "a verification is merged while a part is under way");
                Some(workers.merge(job))
            }
            Plan::Gate(gate) => {
                assert!(self.running.is_empty(), "a gate has its turn while jobs are under way");
                Some(workers.gate(gate))
            }
            // Jobs that are under way are recorded before the run stops.
            Plan::Record(event) => self.running.is_empty().then_some(*event),
            Plan::Accepted | Plan::Stopped(_) => unreachable!("there is nothing to follow"),
        };
        let event = event.unwrap_or_else(|| self.finish_one(luck));
        self.record(event);
    }

    fn finish_one(&mut self, luck: Chance) -> Event {
        let job = luck.pick("job", self.running.keys()).unwrap().clone();
        let read = self.running.remove(&job).unwrap();
        let attempt = self.state.attempts.get(&job).map_or(1, |attempts| attempts.refused + 1);
        let launch = LaunchRecord::new(job, attempt, "simulated");
        if luck.one_in(6, "failure") {
            return Event::LaunchFailed { launch, cause: "down".to_owned() };
        }
        FakeWorkers { workflow: &self.workflow, state: &self.state, chance: self.content }
            .hand_in(launch, read)
    }
}
