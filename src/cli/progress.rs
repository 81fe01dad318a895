//! Shows a run's progress, and saves the result after each benchmark.

use super::error_text;
use crate::input::Mistake;
use crate::measure::{PeakPlace, add_run, add_shares_of_baselines, hold_to_floor};
use crate::result::{BenchmarkResult, Point, ResultFile, Sink};
use crate::suite::Benchmark;
use crate::worker::Observer;
use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressState, ProgressStyle};
use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

pub struct Recorder<'a> {
    result: &'a mut ResultFile,
    sink: &'a mut Sink,
    benchmarks: &'a [Benchmark],
    /// How many processes are to measure each benchmark's peak.
    runs: &'a [u32],
    run: u32,
    /// By id, for those that are measured more than once.
    peaks: BTreeMap<String, Vec<Point>>,
    bar: ProgressBar,
    /// Whether a line of the log awaits its status.
    is_line_open: bool,
    pub has_mistake: bool,
}

impl<'a> Recorder<'a> {
    pub fn new(
        result: &'a mut ResultFile,
        sink: &'a mut Sink,
        benchmarks: &'a [Benchmark],
        runs: &'a [u32],
    ) -> Self {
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
        let bar = ProgressBar::new(runs.iter().copied().map(u64::from).sum())
            .with_style(style)
            .with_finish(ProgressFinish::AndClear);
        // Rarely, since on a CPU device the drawing competes with the kernel.
        bar.enable_steady_tick(Duration::from_millis(250));
        let peaks = BTreeMap::new();
        Self {
            result,
            sink,
            benchmarks,
            runs,
            run: 1,
            peaks,
            bar,
            is_line_open: false,
            has_mistake: false,
        }
    }

    /// What that run measures: every benchmark in the first, and then some of the sound peaks.
    pub fn begin_run(&mut self, run: u32) -> (Vec<Benchmark>, BTreeMap<String, PeakPlace>) {
        self.run = run;
        let rows = self.result.benchmarks.iter().zip(self.runs).filter(|(_, runs)| **runs >= run);
        let places: BTreeMap<String, PeakPlace> =
            rows.filter_map(|(row, _)| Some((row.id.clone(), PeakPlace::of(row)?))).collect();
        let wanted = self.benchmarks.iter().filter(|one| run == 1 || places.contains_key(&one.id));
        (wanted.cloned().collect(), places)
    }

    /// With no terminal, names a benchmark before it starts: a log then shows which one froze a machine.
    fn open_line(&mut self, id: &str) {
        if self.bar.is_hidden() && !std::mem::replace(&mut self.is_line_open, true) {
            let start = match self.run {
                1 => format!(
                    "[{}/{}] {id}: ",
                    self.result.benchmarks.len() + 1,
                    self.benchmarks.len()
                ),
                run => format!("[run {run}] {id}: "),
            };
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

    fn finished(&mut self, mut measured: BenchmarkResult) -> Result<()> {
        if self.run == 1 {
            hold_to_floor(
                &self.benchmarks[self.result.benchmarks.len()],
                &mut measured,
                self.result,
            );
        }
        self.bar.inc(1);
        self.open_line(&measured.id);
        self.close_line(&measured.status.to_string());
        let rows = &mut self.result.benchmarks;
        match rows.iter_mut().find(|row| self.run > 1 && row.id == measured.id) {
            Some(row) => add_run(row, self.peaks.entry(row.id.clone()).or_default(), measured),
            None => rows.push(measured),
        }
        add_shares_of_baselines(self.result);
        self.sink.save(self.result)
    }
}
