//! Work on many threads whose results are taken in order, with few of them waiting.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::thread;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::base::{Code, Error, Result};

/// Is told how far a run has come, in bytes of input, and may stop it.
pub(crate) trait Monitor: Sync {
    fn expect(&self, _bytes: u64) {}
    fn advance(&self, _bytes: u64) {}

    /// Is asked between inputs, and never during a commit. An error ends the run.
    fn proceed(&self) -> Result<()> {
        Ok(())
    }
}

impl Monitor for () {}

/// A thread takes whole inputs, so any more than there are of those would only sit idle.
pub(crate) fn threads(asked: Option<NonZeroUsize>, inputs: usize) -> usize {
    asked.or_else(|| thread::available_parallelism().ok()).map_or(1, usize::from).min(inputs)
}

/// `None` for a single thread.
pub(crate) fn pool(threads: usize) -> Result<Option<ThreadPool>> {
    (threads > 1).then(|| start_pool(threads)).transpose()
}

fn start_pool(threads: usize) -> Result<ThreadPool> {
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|cause| Error::new(Code::RunThreads, format!("{cause}; lower --jobs")))
}

/// Runs `work` so that its parallel iterators use at most `jobs` threads, and no more than there
/// are cores. Without `jobs`, they use the caller's pool.
pub(crate) fn with_threads<T: Send>(
    jobs: Option<NonZeroUsize>,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    match jobs {
        Some(jobs) => start_pool(threads(None, jobs.get()))?.install(work),
        None => work(),
    }
}

/// Calls `take` on this thread with each item's result, in the items' order. At most `window`
/// items are under way at once, which bounds memory. Without a pool, all work happens here.
pub(crate) fn for_each_in_order<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    pool: Option<&ThreadPool>,
    window: usize,
    work: impl Fn(T) -> R + Sync,
    mut take: impl FnMut(R) -> Result<()>,
) -> Result<()> {
    let Some(pool) = pool else { return items.into_iter().map(work).try_for_each(take) };
    let work = &work;
    pool.in_place_scope_fifo(|scope| {
        let mut started = items.into_iter().map(|item| {
            let (sender, receiver) = mpsc::sync_channel(1);
            // Nobody listens once `take` has failed.
            scope.spawn_fifo(move |_| drop(sender.send(work(item))));
            receiver
        });
        let mut under_way: VecDeque<_> = started.by_ref().take(window).collect();
        // A worker that panics sends nothing, and the scope passes its panic on.
        while let Some(Ok(result)) = under_way.pop_front().map(|receiver| receiver.recv()) {
            under_way.extend(started.next());
            take(result)?;
        }
        Ok(())
    })
}

/// A bug that one file meets must not cost the run its other files.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(Error::new(Code::InternalPanic, "this file met a bug in posemill; please report it"))
    })
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    #[test]
    fn parallel_iterators_keep_to_the_threads_asked_for() {
        let count =
            |jobs| with_threads(NonZeroUsize::new(jobs), || Ok(rayon::current_num_threads()));
        assert_eq!(count(1).unwrap(), 1);
        assert_eq!(count(usize::MAX).unwrap(), thread::available_parallelism().unwrap().get());
    }

    #[test]
    fn results_come_in_order_and_work_stays_within_the_window() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
        let (items, begun, mut taken): (Vec<usize>, _, _) =
            ((0..200).collect(), AtomicUsize::new(0), Vec::new());
        let work = |&item: &usize| {
            begun.fetch_add(1, SeqCst);
            item
        };
        let take = |item| {
            taken.push(item);
            assert!(begun.load(SeqCst) <= taken.len() + 3);
            Ok(())
        };
        for_each_in_order(&items, Some(&pool), 3, work, take).unwrap();
        assert_eq!(taken, items);
    }
}
