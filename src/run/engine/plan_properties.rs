//! Drives `plan` through seeded random runs of every artifact, and holds each to the promises of the loop.

mod chance;
mod promises;
mod simulation;
mod situations;
mod user;
mod workers;
mod workflows;

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::format::Event;
use simulation::Simulation;
use user::User;

proptest! {
    // A seed has no simpler neighbour, so shrinking it would only take time.
    #![proptest_config(Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    })]

    #[test]
    fn a_run_ends_within_budget_and_accepts_only_what_passed(content: u64, timing: u64) {
        let run = Simulation::finished(content, timing, User::Absent);
        promises::assert_kept(&run);
        promises::assert_within_first_budget(&run);
    }

    #[test]
    fn the_result_does_not_depend_on_timing_or_crashes(content: u64, timings: [u64; 2], is_alone: bool) {
        let user = if is_alone { User::Absent } else { User::Patient };
        let runs = timings.map(|timing| Simulation::finished(content, timing, user));
        let [one, other] = runs.each_ref().map(|run| run.history.iter().flat_map(Event::blockers).collect::<Vec<_>>());
        prop_assert_eq!(one, other, "blockers are numbered by which job or part ended first");
        let [one, other] = runs.map(|run| run.state);
        prop_assert_eq!((one.current, one.acceptances), (other.current, other.acceptances));
        prop_assert_eq!(one.accepted, other.accepted);
        prop_assert_eq!(one.blockers_raised, other.blockers_raised);
        prop_assert_eq!(one.limits_raised, other.limits_raised);
    }
}

/// A promise about a situation that no run reaches holds for nothing, so this checks both.
#[test]
fn no_decision_of_the_user_breaks_a_promise_and_the_runs_reach_every_situation() {
    let mut reached = BTreeMap::new();
    for seed in 0..600 {
        // The harness shows this only for a failure, where the last line names the run to look at.
        println!("seed {seed}");
        let user = if seed % 4 == 0 { User::Patient } else { User::Restless };
        let run = Simulation::finished(seed, seed, user);
        promises::assert_kept(&run);
        for (situation, is_reached) in situations::of(&run) {
            *reached.entry(situation).or_insert(false) |= is_reached;
        }
    }
    reached.retain(|_, is_reached| !*is_reached);
    assert!(reached.is_empty(), "no run reaches {:#?}", reached.keys());
}
