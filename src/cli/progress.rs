//! Shows a run's progress: as a bar on a terminal, and otherwise as a line for each benchmark.

use super::error_text;
use crate::input::Mistake;
use crate::result::Status;
use crate::run::{Observer, Stage};
use indicatif::{ProgressBar, ProgressFinish, ProgressState, ProgressStyle};
use std::fmt::Write;
use std::time::{Duration, Instant};

/// How often the log says how far a long tuning has come.
const LOG_INTERVAL: Duration = Duration::from_secs(5);

pub struct Progress {
    bar: ProgressBar,
    benchmarks: usize,
    /// Of the benchmark in hand.
    id: String,
    started: Instant,
    /// Whether a line of the log awaits its status.
    is_line_open: bool,
    last_line: Instant,
    keeps_log: bool,
}

impl Progress {
    pub fn new() -> Self {
        let time_left = |state: &ProgressState, text: &mut dyn Write| {
            let _ = match state.pos() {
                0 => write!(text, "  ? s left"),
                done => {
                    let left = state.len().unwrap_or(done) - done;
                    write!(
                        text,
                        "{:3.0} s left",
                        state.elapsed().as_secs_f64() * left as f64 / done as f64
                    )
                }
            };
        };
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {time_left}  {wide_msg}")
            .expect("the template is valid")
            .with_key("time_left", time_left);
        let bar = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
        // Rarely, since on a CPU device the drawing competes with the kernel.
        bar.enable_steady_tick(Duration::from_millis(250));
        Self {
            bar,
            benchmarks: 0,
            id: String::new(),
            started: Instant::now(),
            is_line_open: false,
            last_line: Instant::now(),
            keeps_log: true,
        }
    }

    /// For a run of a few seconds, which shows its progress only on a terminal.
    pub fn without_log() -> Self {
        let mut progress = Self::new();
        progress.keeps_log = false;
        progress
    }

    fn close_line(&mut self, text: &str) {
        if std::mem::take(&mut self.is_line_open) {
            say!("{text}");
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.close_line("");
    }
}

impl Observer for Progress {
    fn plan(&mut self, benchmarks: usize, steps: u64) {
        self.benchmarks = benchmarks;
        self.bar.set_length(steps);
    }

    /// The log names a benchmark before it starts, and so shows which one froze a machine.
    fn begin(&mut self, id: &str, stage: Stage) {
        id.clone_into(&mut self.id);
        self.started = Instant::now();
        if self.bar.is_hidden() && self.keeps_log {
            let start = match stage {
                Stage::Run(1) => {
                    format!("[{}/{}] {id}: ", self.bar.position() + 1, self.benchmarks)
                }
                Stage::Run(run) => format!("[run {run}] {id}: "),
                Stage::Energy => format!("[energy] {id}: "),
                Stage::Soak => format!("[soak] {id}: "),
            };
            let _ = std::io::Write::write_all(&mut std::io::stderr(), start.as_bytes());
            (self.is_line_open, self.last_line) = (true, Instant::now());
        }
    }

    fn activity(&mut self, activity: &str) {
        self.bar.set_message(format!("{}: {activity}", self.id));
    }

    fn tuned(&mut self, done: usize, all: usize) {
        let time_left =
            self.started.elapsed().mul_f64(all.saturating_sub(done) as f64 / done as f64);
        let text = format!("{done} of {all} tunings, about {:.0} s left", time_left.as_secs_f64());
        self.activity(&text);
        if self.is_line_open && self.last_line.elapsed() >= LOG_INTERVAL && done < all {
            self.last_line = Instant::now();
            let _ = std::io::Write::write_all(
                &mut std::io::stderr(),
                format!("{text}\n    ").as_bytes(),
            );
        }
    }

    fn end(&mut self, status: Status) {
        self.bar.inc(1);
        self.close_line(&status.to_string());
    }

    fn mistake(&mut self, mistake: &Mistake) {
        self.bar.suspend(|| say!("{}\n", error_text(mistake)));
    }
}
