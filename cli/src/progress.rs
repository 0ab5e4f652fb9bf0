//! A progress bar that appears once a run at a terminal has proved long.
//!
//! `indicatif` would link the C maths library, which each process that handles one shader would have to load.

use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// A run that ends sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(500);
const BETWEEN_DRAWINGS: Duration = Duration::from_millis(100);
/// With its numbers, the bar fits a narrow terminal.
const CELLS: usize = 20;

pub struct Progress {
    total: usize,
    start: Instant,
    /// None unless it is to be shown.
    state: Option<Mutex<State>>,
}

struct State {
    done: usize,
    next_drawing: Duration,
    /// How many columns it takes on the screen.
    drawn: usize,
}

impl Progress {
    pub fn new(total: usize) -> Self {
        let is_shown = total > 1 && io::stderr().is_terminal();
        let state = is_shown.then_some(Mutex::new(State { done: 0, next_drawing: PATIENCE, drawn: 0 }));
        Self { total, start: Instant::now(), state }
    }

    pub fn advance(&self, files: usize) {
        let Some(Ok(mut state)) = self.state.as_ref().map(Mutex::lock) else { return };
        let elapsed = self.start.elapsed();
        state.done += files;
        if elapsed >= state.next_drawing {
            let line = bar(state.done, self.total, elapsed);
            state.next_drawing = elapsed + BETWEEN_DRAWINGS;
            state.draw(&line);
        }
    }

    /// Takes the bar off the screen, until the next file is done.
    pub fn erase(&self) {
        if let Some(Ok(mut state)) = self.state.as_ref().map(Mutex::lock) {
            state.next_drawing = PATIENCE;
            state.draw("");
        }
    }
}

impl State {
    fn draw(&mut self, line: &str) {
        let width = std::mem::replace(&mut self.drawn, line.len()).max(line.len());
        if width > 0 {
            // A bar that cannot be drawn is no reason to stop.
            let _ = io::stderr().write_all(format!("{line:width$}\r").as_bytes());
        }
    }
}

fn bar(done: usize, total: usize, elapsed: Duration) -> String {
    let left = elapsed.mul_f64((total - done) as f64 / done as f64).as_secs();
    format!("[{:CELLS$}] {done}/{total} files, {left} s left", "=".repeat(CELLS * done / total))
}

#[test]
fn the_bar_shows_the_share_and_the_time_left() {
    assert_eq!(bar(25, 100, Duration::from_secs(2)), "[=====               ] 25/100 files, 6 s left");
}
