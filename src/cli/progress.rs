//! Shows a run's progress, and saves the result after each benchmark.

use super::error_text;
use crate::input::Mistake;
use crate::measure::{add_share_of_baseline, hold_to_floor};
use crate::result::{Measured, ResultFile, Sink};
use crate::suite::Benchmark;
use crate::worker::Observer;
use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressState, ProgressStyle};
use std::fmt::Write;
use std::time::Duration;

pub struct Recorder<'a> {
    result: &'a mut ResultFile,
    sink: &'a Sink,
    benchmarks: &'a [Benchmark],
    bar: ProgressBar,
    /// Whether a line of the log awaits its status.
    is_line_open: bool,
    pub has_mistake: bool,
}

impl<'a> Recorder<'a> {
    pub fn new(result: &'a mut ResultFile, sink: &'a Sink, benchmarks: &'a [Benchmark]) -> Self {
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
        let bar = ProgressBar::new(benchmarks.len() as u64)
            .with_style(style)
            .with_finish(ProgressFinish::AndClear);
        // Rarely, since on a CPU device the drawing competes with the kernel.
        bar.enable_steady_tick(Duration::from_millis(250));
        Self { result, sink, benchmarks, bar, is_line_open: false, has_mistake: false }
    }

    /// With no terminal, names a benchmark before it starts: a log then shows which one froze a machine.
    fn open_line(&mut self, id: &str) {
        if self.bar.is_hidden() && !std::mem::replace(&mut self.is_line_open, true) {
            let start =
                format!("[{}/{}] {id}: ", self.result.benchmarks.len() + 1, self.benchmarks.len());
            let _ = std::io::Write::write_all(&mut std::io::stderr(), start.as_bytes());
        }
    }

    fn close_line(&mut self, text: &str) {
        if std::mem::take(&mut self.is_line_open) {
            say!("{text}");
        }
    }
}

impl Drop for Recorder<'_> {
    fn drop(&mut self) {
        self.close_line("");
    }
}

impl Observer for Recorder<'_> {
    fn activity(&mut self, id: &str, activity: &str) {
        self.open_line(id);
        self.bar.set_message(format!("{id}: {activity}"));
    }

    fn mistake(&mut self, mistake: &Mistake) {
        self.has_mistake = true;
        self.close_line("");
        self.bar.suspend(|| say!("{}\n", error_text(mistake)));
    }

    fn finished(&mut self, mut measured: Measured) -> Result<()> {
        hold_to_floor(&self.benchmarks[self.result.benchmarks.len()], &mut measured, self.result);
        add_share_of_baseline(&mut measured, self.result);
        self.bar.inc(1);
        self.open_line(&measured.id);
        self.close_line(&measured.status.to_string());
        self.result.benchmarks.push(measured);
        self.sink.save(self.result)
    }
}
