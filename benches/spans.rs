//! The cost of validating and applying as many proposals as there are segments: `cargo bench --bench spans`.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use git_correx::internals::{
    Glossary, Policy, Proposal, Reply, SectionState, Task, Transcript, Validator, apply, decide,
};

static ALLOCATED: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: every call goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.fetch_add(layout.size(), Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Milliseconds and allocated bytes. All the segments are one section, which is the worst case.
fn measure(size: i64, repairs: u32, glossary: &Glossary) -> (f64, usize) {
    let cue = |n| format!("{n}\n00:00:01,000 --> 00:00:02,000\nMira put there notes in box {n} today.\n\n");
    let mut transcript =
        Transcript::parse("a.srt", (1..=size).map(cue).collect::<String>().as_bytes(), None).unwrap();
    let proposal = |id| Proposal {
        segment: id,
        original_text: "there".into(),
        corrected_text: "their".into(),
        confidence: 0.9,
        ..Proposal::default()
    };
    let proposals: Vec<_> = (1..=size).map(proposal).collect();
    let reply = "0".repeat(40).try_into().unwrap();

    let before = ALLOCATED.load(Relaxed);
    let start = Instant::now();
    let policy = Policy { min_confidence: 0.7, repairs, removes_repetition: false };
    let validator = Validator { transcript: &transcript, glossary, policy };
    let mut section = SectionState::default();
    let proposals = proposals.into_iter().map(|proposal| validator.check(&(1..size + 1), proposal)).collect();
    section
        .take(Task::Proposals, &reply, &Reply::Proposed { proposals, skips_meaning_check: true }, repairs)
        .unwrap();
    let approved: Vec<_> = section.proposals.iter().map(|state| &state.current).collect();
    assert!(section.tasks().next().is_none() && decide(&validator, &approved).iter().all(Option::is_none));
    assert!(apply(&mut transcript, &approved).is_empty());
    std::hint::black_box(transcript.bytes());
    (start.elapsed().as_secs_f64() * 1000.0, ALLOCATED.load(Relaxed) - before)
}

fn main() {
    let glossary = Glossary::parse("- {name: Mira, aliases: Captain Mira}").unwrap();
    println!("segments  budget 0 (ms)  budget 1 (ms)  allocated (kB)");
    for size in [100, 1_000, 10_000] {
        // The budgets take turns, so that both meet the same load.
        let mut samples = [Vec::new(), Vec::new()];
        for turn in 0..202 {
            samples[turn % 2].push(measure(size, turn as u32 % 2, &glossary));
        }
        let [without, with] =
            samples.map(|mut all| *all.select_nth_unstable_by(50, |a, b| a.0.total_cmp(&b.0)).1);
        println!("{size:8}  {:13.3}  {:13.3}  {:14}", without.0, with.0, with.1 / 1000);
    }
}
