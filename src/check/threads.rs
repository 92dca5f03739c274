//! Shares work among threads, each of which has its own handle on the repository.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::reader::Reader;
use super::snapshot::Snapshot;
use crate::git::Repo;

/// More would mostly wait for each other on the repository's packs.
const MOST_THREADS: usize = 8;

/// The items that one thread takes.
pub type Share<'s, 'i, I> = &'s mut dyn Iterator<Item = &'i I>;

/// What `work` finds in all threads, in no particular order. A thread takes `batch` neighbouring items at a
/// time, since versions of one file are quickest to read together.
pub fn share_out<'i, I: Sync, R: Send>(
    snapshot: &Snapshot,
    items: &'i [I],
    batch: usize,
    work: impl Fn(&Reader<'_>, Share<'_, 'i, I>) -> Vec<R> + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let contents = &snapshot.contents;
    let take = |repo: &Repo| {
        let starts = std::iter::repeat_with(|| next.fetch_add(batch, Ordering::Relaxed));
        let starts = starts.take_while(|start| *start < items.len());
        work(&Reader::new(repo, contents), &mut starts.flat_map(|start| items[start..].iter().take(batch)))
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let others = (1..threads.min(items.len().div_ceil(batch))).filter_map(|_| snapshot.repo.reopen().ok());
    std::thread::scope(|scope| {
        let others: Vec<_> = others.map(|repo| scope.spawn(move || take(&repo))).collect();
        let mut found = take(&snapshot.repo);
        for other in others {
            found.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        found
    })
}
