//! Shares work among threads, each of which has its own handle on the repository.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::git::Repo;

const MOST_THREADS: usize = 8;

/// The items that one thread takes, with their indexes.
pub type Share<'s, 'i, I> = &'s mut dyn Iterator<Item = (usize, &'i I)>;

/// The result of `work` in each thread. A thread takes `batch` neighbouring items at a time, since versions of
/// one file are quickest to read together.
pub fn share_out<'i, I: Sync, R: Send>(
    repo: &Repo,
    items: &'i [I],
    batch: usize,
    work: impl Fn(&Repo, Share<'_, 'i, I>) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take = |repo: &Repo| {
        let starts = std::iter::repeat_with(|| next.fetch_add(batch, Ordering::Relaxed));
        let batches = starts.take_while(|start| *start < items.len());
        work(repo, &mut batches.flat_map(|start| (start..).zip(&items[start..]).take(batch)))
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let others = (1..threads.min(items.len().div_ceil(batch))).filter_map(|_| repo.reopen().ok());
    std::thread::scope(|scope| {
        let others = Vec::from_iter(others.map(|repo| scope.spawn(move || take(&repo))));
        let own = take(repo);
        let join = |it: std::thread::ScopedJoinHandle<'_, R>| {
            it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        others.into_iter().map(join).chain([own]).collect()
    })
}

/// Puts the threads' results back into the order of their items.
pub fn in_order<T>(results: Vec<Vec<(usize, T)>>) -> Vec<T> {
    let mut all = Vec::from_iter(results.into_iter().flatten());
    all.sort_unstable_by_key(|(index, _)| *index);
    all.into_iter().map(|(_, result)| result).collect()
}
