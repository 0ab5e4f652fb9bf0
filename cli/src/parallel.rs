//! Works on many files at once, and hands the results over in order.

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use rayon::prelude::*;

use crate::failure::Failure;

/// How many results wait in memory before they are handed over.
const BATCH: usize = 1024;
/// A run that ends sooner shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(500);

/// A progress bar that appears once a run at a terminal has proved long.
struct Progress {
    bar: Option<ProgressBar>,
    start: Instant,
}

impl Progress {
    fn new(length: usize) -> Self {
        let bar = (length > 1 && io::stderr().is_terminal()).then(|| {
            let style = ProgressStyle::with_template("{bar:40} {pos}/{len} files, {eta} left");
            ProgressBar::with_draw_target(Some(length as u64), ProgressDrawTarget::hidden())
                .with_style(style.expect("the template is a valid constant"))
        });
        Self { bar, start: Instant::now() }
    }

    fn advance(&self) {
        if let Some(bar) = &self.bar {
            bar.inc(1);
            if bar.is_hidden() && self.start.elapsed() > PATIENCE {
                bar.set_draw_target(ProgressDrawTarget::stderr());
            }
        }
    }

    /// Takes the bar off the screen while `print` runs.
    fn around<R>(&self, print: impl FnOnce() -> R) -> R {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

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
        progress.around(|| emit(batch, results))?;
    }
    Ok(())
}
