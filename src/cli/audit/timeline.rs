//! A run by rounds, and what became of each of its blockers.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::status::{JobOutcome, outcome};
use crate::format::{Answer, Blocker, BlockerId, Event, Limit, LimitId, Response, RoleName, RunId, Tokens};
use crate::run::engine::State;
use crate::run::store::{Entry, Run, event_name, subject};
use crate::util::id::Id;

#[derive(Serialize)]
pub struct Timeline {
    pub run: RunId,
    pub rounds: Vec<Round>,
    pub blockers: Vec<BlockerHistory>,
}

#[derive(Serialize)]
pub struct Round {
    /// From 1.
    pub step: usize,
    pub round: u32,
    pub events: Vec<TimelineEvent>,
}

/// One event, as a reader needs it.
#[derive(Clone, Serialize)]
pub struct TimelineEvent {
    pub commit: Id,
    pub event: &'static str,
    pub summary: String,
    pub job: Option<String>,
    pub role: Option<RoleName>,
    pub outcome: Option<JobOutcome>,
    /// A job's worker, or the person who decided.
    pub by: Option<String>,
    pub milliseconds: Option<u64>,
    pub tokens: Option<Tokens>,
    pub raised: Vec<BlockerId>,
    pub answered: Vec<BlockerId>,
    pub limits: Vec<Limit>,
    /// The path in the run of the one file that its job is about, if it is about one.
    #[serde(skip)]
    pub file: Option<String>,
}

#[derive(Clone, Serialize)]
pub struct BlockerHistory {
    #[serde(flatten)]
    pub blocker: Blocker,
    /// A verifier's job, `code`, or the person who reopened the set.
    pub raised_by: String,
    pub commit: Id,
    pub answer: Option<GivenAnswer>,
    #[serde(flatten)]
    pub fate: Fate,
}

#[derive(Clone, Serialize)]
pub struct GivenAnswer {
    pub response: Response,
    pub text: String,
    /// `None` for an edit by hand.
    pub job: Option<String>,
    pub commit: Id,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "fate", rename_all = "lowercase")]
pub enum Fate {
    Open,
    Cleared { by: String },
    Repeated { by: String, again: BlockerId },
    Waived { by: String, limit: LimitId, reason: String },
}

impl std::fmt::Display for Fate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Open => f.write_str("open"),
            Self::Cleared { by } => write!(f, "cleared by {by}"),
            Self::Repeated { by, again } => write!(f, "repeated by {by} as {again}"),
            Self::Waived { by, limit, reason } => write!(f, "waived by {by} as {limit}: {reason}"),
        }
    }
}

impl Timeline {
    pub fn of(run: &Run<'_>) -> Self {
        let mut state = State::new(&run.workflow);
        let mut rounds = Vec::<Round>::new();
        let mut blockers = BlockerTracker::default();
        for entry in &run.entries {
            let step = state.current;
            // This cannot fail: loading the run has applied the same events.
            state.apply(&run.workflow, &entry.event).ok();
            let place = place(run, &entry.event, step, &state);
            let last = rounds.last().map(|last| (last.step, last.round));
            if let Some((step, round)) = place.filter(|_| place != last) {
                rounds.push(Round { step, round, events: Vec::new() });
            }
            let answered = blockers.follow(run, entry, &state);
            if let Some(round) = rounds.last_mut() {
                round.events.push(TimelineEvent::of(run, entry, answered));
            }
        }
        Self { run: run.id.clone(), rounds, blockers: blockers.all }
    }

    /// Every event of the run, in order, with its round.
    pub fn events(&self) -> impl Iterator<Item = (&Round, &TimelineEvent)> {
        self.rounds.iter().flat_map(|round| round.events.iter().map(move |event| (round, event)))
    }

    pub fn blockers_by_id(&self) -> HashMap<&BlockerId, &BlockerHistory> {
        self.blockers.iter().map(|history| (&history.blocker.id, history)).collect()
    }
}

/// The step, from 1, and the round that an event belongs to; `None` if it is that of the event before.
/// `step` was the current one before the event, and `after` is the state that it led to.
fn place(run: &Run<'_>, event: &Event, step: usize, after: &State) -> Option<(usize, u32)> {
    match event {
        Event::JobAccepted { launch, .. }
        | Event::PartAccepted { launch, .. }
        | Event::Replied { launch, .. }
        | Event::CandidateRefused { launch, .. }
        | Event::LaunchFailed { launch, .. } => Some((step + 1, launch.job.round)),
        Event::Divided { .. } => Some((step + 1, after.steps[step].round)),
        Event::StageApplied { .. } => Some((step + 1, run.workflow.steps[step].stage()?.occurrence)),
        Event::Opened { .. } | Event::Imported { .. } | Event::Inspected { .. } | Event::Reopened { .. } => {
            after.steps.get(after.current).map(|open| (after.current + 1, open.round))
        }
        Event::OriginalsCommitted { .. }
        | Event::TestCommandReplaced
        | Event::Tested { .. }
        | Event::SentBack { .. }
        | Event::StepAccepted { .. }
        | Event::BudgetExtended { .. }
        | Event::Waived { .. }
        | Event::Stopped { .. }
        | Event::Published { .. } => None,
    }
}

impl BlockerHistory {
    pub fn is_corrected(&self) -> bool {
        self.answer.as_ref().is_some_and(|answer| answer.response == Response::Corrected)
    }
}

impl TimelineEvent {
    fn of(run: &Run<'_>, Entry { commit, event }: &Entry, answered: Vec<BlockerId>) -> Self {
        let launch = event.launch();
        let text = launch.map(|launch| launch.job.text());
        let (outcome, summary) = outcome(run, event).unzip();
        Self {
            commit: commit.clone(),
            event: event_name(event),
            summary: summary.unwrap_or_else(|| subject(event, &run.workflow)),
            job: launch.map(|launch| launch.job.to_string()),
            role: launch.map(|launch| launch.job.role.clone()),
            outcome,
            by: launch.map(|launch| launch.worker.as_str()).or(event.decided_by()).map(str::to_owned),
            milliseconds: launch.and_then(|launch| launch.milliseconds),
            tokens: launch.and_then(|launch| launch.tokens),
            raised: event.blockers().iter().map(|blocker| blocker.id.clone()).collect(),
            answered,
            file: text.filter(|text| text.file().is_some()).map(|text| text.path()),
            limits: if let Event::Opened { limits } = event {
                limits.clone()
            } else {
                event.accepted().map_or(Vec::new(), |(_, work)| work.limits.clone())
            },
        }
    }
}

/// Follows each blocker through the events of a run.
#[derive(Default)]
struct BlockerTracker {
    all: Vec<BlockerHistory>,
    /// The places in `all` of those that are open.
    open: HashMap<BlockerId, usize>,
}

impl BlockerTracker {
    /// Takes in an entry, given the state after it. Returns the blockers that it answers.
    fn follow(&mut self, run: &Run<'_>, Entry { commit, event }: &Entry, state: &State) -> Vec<BlockerId> {
        let job = event.launch().map(|launch| launch.job.to_string());
        let answers = match event.accepted() {
            Some((_, work)) => work.answers.clone(),
            // An edit by hand carries no answers: applying it to the state answers that text's blockers.
            None if matches!(event, Event::Imported { .. }) => {
                state.open_blockers().filter_map(|open| open.answer.clone()).collect()
            }
            None => Vec::new(),
        };
        let mut answered = Vec::new();
        for answer in answers {
            if let Some(history) = self.open.get(&answer.blocker).map(|&at| &mut self.all[at])
                && history.answer.is_none()
            {
                let Answer { blocker, response, text, .. } = answer;
                history.answer =
                    Some(GivenAnswer { response, text, job: job.clone(), commit: commit.clone() });
                answered.push(blocker);
            }
        }
        let by = job.or(event.decided_by().map(str::to_owned)).unwrap_or("code".to_owned());
        if let Event::Waived { blocker, reason, limit, .. } = event {
            let fate = Fate::Waived { by: by.clone(), limit: limit.id.clone(), reason: reason.clone() };
            if let Some(at) = self.open.remove(blocker) {
                self.all[at].fate = fate;
            }
        } else if matches!(event, Event::SentBack { .. })
            || event.accepted().is_some_and(|(launch, _)| run.workflow.is_verification(&launch.job))
        {
            let again: HashMap<_, _> =
                event.blockers().iter().map(|blocker| (blocker.repeats.as_ref(), &blocker.id)).collect();
            let waiting: HashSet<_> = state.open_blockers().map(|raised| &raised.blocker.id).collect();
            for (id, at) in self.open.extract_if(|id, _| !waiting.contains(id)) {
                // A verifier may name the first of a chain of repeats instead of the last.
                let first = self.all[at].blocker.repeats.as_ref().and_then(|first| again.get(&Some(first)));
                self.all[at].fate = match again.get(&Some(&id)).or(first) {
                    Some(again) => Fate::Repeated { by: by.clone(), again: (*again).clone() },
                    None => Fate::Cleared { by: by.clone() },
                };
            }
        }
        for blocker in event.blockers().iter().cloned() {
            self.open.insert(blocker.id.clone(), self.all.len());
            let raised_by = by.clone();
            let commit = commit.clone();
            self.all.push(BlockerHistory { blocker, raised_by, commit, answer: None, fate: Fate::Open });
        }
        answered
    }
}
