//! Works on many files at once, and hands the results over in order.

use std::num::NonZeroUsize;
use std::sync::{Mutex, PoisonError};

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use crate::failure::Failure;
use crate::progress::Progress;

/// How many results wait in memory before they are handed over.
const BATCH: usize = 4096;
/// A thread gets at least this many runs, so that none is left working alone for long.
const RUNS_FOR_A_THREAD: usize = 16;

/// Runs `work` on each item, and gives `emit` the results, some at a time.
pub fn in_order<T: Sync, R: Send>(
    items: &[T],
    jobs: Option<NonZeroUsize>,
    work: impl Fn(&T) -> R + Sync,
    emit: impl FnMut(&[T], Vec<R>) -> Result<(), Failure>,
) -> Result<(), Failure> {
    in_runs(items, 1, jobs, || (), |(), run| run.iter().map(&work).collect(), emit)
}

/// As [`in_order`], where `work` takes up to `longest` items at once, and scratch state that its thread keeps.
pub fn in_runs<T: Sync, S: Send, R: Send>(
    items: &[T],
    longest: usize,
    jobs: Option<NonZeroUsize>,
    new_state: impl Fn() -> S,
    work: impl Fn(&mut S, &[T]) -> Vec<R> + Sync,
    mut emit: impl FnMut(&[T], Vec<R>) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let wanted = jobs.map_or(0, NonZeroUsize::get).min(items.len());
    let pool = (wanted != 1 && items.len() > 1)
        .then(|| ThreadPoolBuilder::new().num_threads(wanted).stack_size(spvdx::STACK_BYTES).build())
        .transpose()
        .map_err(|error| Failure::usage(format!("cannot start the threads: {error}; --jobs asks for fewer")))?;
    let threads = pool.as_ref().map_or(1, rayon::ThreadPool::current_num_threads);
    let states: Vec<_> = (0..threads).map(|_| Mutex::new(new_state())).collect();
    let (progress, length) =
        (Progress::new(items.len()), (items.len() / threads / RUNS_FOR_A_THREAD).clamp(1, longest));
    let step = |run: &[T]| {
        let own = &states[pool.as_ref().and_then(rayon::ThreadPool::current_thread_index).unwrap_or(0)];
        let results = work(&mut own.lock().unwrap_or_else(PoisonError::into_inner), run);
        progress.advance(run.len());
        results
    };
    for batch in items.chunks(BATCH) {
        let results: Vec<_> = match &pool {
            Some(pool) => pool.install(|| batch.par_chunks(length).with_max_len(1).map(step).collect()),
            None => batch.chunks(length).map(step).collect(),
        };
        progress.erase();
        batch.chunks(length).zip(results).try_for_each(|(run, results)| emit(run, results))?;
    }
    Ok(())
}
