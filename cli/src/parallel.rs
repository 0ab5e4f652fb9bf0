//! Works on many files at once, and hands the results over in order.

use std::num::NonZeroUsize;

use rayon::prelude::*;

use crate::failure::Failure;
use crate::progress::Progress;

/// How many results wait in memory before they are handed over.
const BATCH: usize = 1024;

/// Runs `work` on each item, with scratch state from `new_state`, and gives `emit` the results batch by batch.
pub fn in_order<T: Sync, S, R: Send>(
    items: &[T],
    jobs: Option<NonZeroUsize>,
    new_state: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, &T) -> R + Sync,
    mut emit: impl FnMut(&[T], Vec<R>) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let progress = Progress::new(items.len());
    let step = |state: &mut S, item: &T| {
        let result = work(state, item);
        progress.advance();
        result
    };
    let threads = jobs.map_or(0, NonZeroUsize::get).min(items.len());
    let pool = (threads != 1 && items.len() > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build());
    let pool = pool.transpose().map_err(Failure::usage)?;
    let mut state = new_state();
    for batch in items.chunks(BATCH) {
        let results = match &pool {
            Some(pool) => pool.install(|| batch.par_iter().map_init(&new_state, step).collect()),
            None => batch.iter().map(|item| step(&mut state, item)).collect(),
        };
        progress.erase();
        emit(batch, results)?;
    }
    Ok(())
}
