//! The stages of a run that repeat each peak for a time: for its energy, and for a soak.

use super::Runner;
use crate::measure::{Evidence, Task, findings};
use crate::result::{BenchmarkResult, Finding, FindingKind, Params, Soak, Status};
use crate::run::measurer::{Measurer, unpack};
use crate::run::request::Stage;
use crate::run::supervisor::Supervisor;
use crate::workload::{Fault, FormPlan, Outcome};
use anyhow::{Result, anyhow, bail};
use std::time::{Duration, Instant};

const SAVING_INTERVAL: Duration = Duration::from_secs(15);
/// Launches between two checks that do nothing show only in their time.
const MOST_OVER_PEAK: f64 = 2.0;

pub fn require_power_sensor(supervisor: &mut Supervisor<'_>, device_number: usize) -> Result<()> {
    supervisor.prepare()?;
    if !unpack(supervisor.perform(Task::HasPowerSensor), Evidence::try_as_flag).unwrap_or(false) {
        bail!(
            "--energy needs a power sensor, and none was found for device {device_number}; NVIDIA's are read through \
             NVML, and AMD's through amdgpu on Linux. Nothing was measured"
        );
    }
    Ok(())
}

impl Runner<'_> {
    /// Each with the index of its row in the result.
    fn peaks(&self) -> Vec<(usize, Params)> {
        let rows = self.request.benchmarks.iter().map(|benchmark| self.row_of(benchmark));
        let own = rows.filter(|(_, row)| self.request.form_of(row).is_some());
        own.filter_map(|(place, row)| Some((place, row.shown_peak()?.params.clone()))).collect()
    }

    pub(super) fn measure_energy(&mut self) -> Result<()> {
        if self.result.energy.is_none() {
            self.supervisor.announce("reading the idle power");
            let idle =
                unpack(self.supervisor.perform(Task::IdlePower), Evidence::try_as_idle_power);
            self.result.energy =
                Some(idle.map_err(|fault| {
                    anyhow!("the idle power could not be read: {}", fault.message)
                })?);
        }
        for (place, point) in self.peaks() {
            if self.result.benchmarks[place].peak.as_ref().is_some_and(|peak| peak.watts.is_some())
            {
                continue;
            }
            self.sustain(place, Stage::Energy, "the measuring of its energy", |runner| {
                let draw = unpack(
                    runner.supervisor.perform(Task::Energy(point)),
                    Evidence::try_as_power_draw,
                )?;
                let row = &mut runner.result.benchmarks[place];
                let note = row.peak.as_mut().and_then(|peak| draw.add_to(peak));
                row.add_findings(note.map(|note| Finding::new(FindingKind::Note, note)));
                Ok(())
            })?;
        }
        Ok(())
    }

    /// The peaks share the time equally, one after another.
    pub(super) fn soak(&mut self, duration: Duration) -> Result<()> {
        let peaks = self.peaks();
        for benchmark in &self.request.benchmarks {
            let (place, row) = self.row_of(benchmark);
            if row.shown_peak().is_none() {
                let finding = findings::left_out("its soak", "it has no peak to repeat");
                self.result.benchmarks[place].add_findings([finding]);
            }
        }
        let seconds = duration.as_secs_f64() / peaks.len() as f64;
        for (place, point) in peaks {
            let mut saving = Ok(());
            self.sustain(
                place,
                Stage::Soak,
                "its soak",
                |Runner { supervisor, result, saver, .. }| {
                    let (start, mut last_save) = (Instant::now(), Instant::now());
                    let answer = supervisor.perform_with(
                        Task::Soak { point, seconds },
                        &mut |so_far, observer| {
                            observer.activity(&format!(
                                "soaking, {} s so far",
                                start.elapsed().as_secs()
                            ));
                            set_soak(&mut result.benchmarks[place], so_far);
                            if last_save.elapsed() >= SAVING_INTERVAL && saving.is_ok() {
                                (last_save, saving) = (Instant::now(), saver.save(result));
                            }
                        },
                    );
                    set_soak(&mut result.benchmarks[place], unpack(answer, Evidence::try_as_soak)?);
                    Ok(())
                },
            )?;
            saving?;
        }
        Ok(())
    }

    /// Begins the form of the row at `place`, does `work` on it, and gives the row any fault of that.
    fn sustain(
        &mut self,
        place: usize,
        stage: Stage,
        name: &str,
        work: impl FnOnce(&mut Self) -> Outcome,
    ) -> Result<()> {
        let (request, start) = (self.request, Instant::now());
        let (benchmark, form) =
            request.form_of(&self.result.benchmarks[place]).expect("it has a peak");
        self.supervisor.observer.begin(&benchmark.id, stage);
        let target = self.supervisor.prepare()?;
        let begun = self.supervisor.begin(&FormPlan::new(
            benchmark,
            form,
            &target,
            &request.settings.overrides,
        ));
        self.supervisor.announce("");
        let finding = match begun.and_then(|_| work(self)) {
            Ok(()) => None,
            Err(Fault { kind: FindingKind::NoDevice, message, .. }) => bail!("{message}"),
            Err(fault) if fault.status() == Status::Failed => {
                Some(fault.during(format!("{} s into {name}", start.elapsed().as_secs())).into())
            }
            Err(fault) => Some(findings::left_out(name, &fault.message)),
        };
        let row = &mut self.result.benchmarks[place];
        row.add_findings(self.supervisor.findings.drain(..).chain(finding));
        self.supervisor.observer.end(row.status);
        self.save()
    }
}

/// `soak.burst` arrives as the figure of one launch after a rest. It is kept only if the card was throttled and
/// that launch beat the peak. Otherwise the burst is the peak, which has more samples.
fn set_soak(row: &mut BenchmarkResult, soak: Soak) {
    let peak = row.peak.as_ref().and_then(|peak| peak.value(row.metric.without_clock()));
    let checked_launches = if row.verified { soak.checked_launches } else { 0 };
    let speed = |figure: f64| if row.metric.is_less_better() { 1.0 / figure } else { figure };
    let was_throttled = soak.intervals.iter().any(|interval| interval.throttling.is_some());
    let bursts = peak.into_iter().chain(soak.burst.filter(|_| was_throttled));
    let burst = bursts.max_by(|a, b| speed(*a).total_cmp(&speed(*b)));
    let figures = soak.intervals.iter().filter_map(|interval| interval.figure);
    let fastest = figures.chain(burst).map(speed).reduce(f64::max);
    let ratio = fastest.zip(peak).map(|(fastest, peak)| fastest / speed(peak));
    if row.status == Status::Ok {
        row.add_findings(
            ratio.filter(|ratio| *ratio > MOST_OVER_PEAK).map(findings::soak_too_fast),
        );
    }
    row.soak = Some(Soak { burst, checked_launches, ..soak });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::result::{Interval, Point};

    #[test]
    fn the_burst_is_the_peak_unless_a_throttled_card_was_faster_after_its_rest() {
        for (rested, throttling, burst) in [
            (490.0, Some("power-cap"), 490.0),
            (400.0, Some("power-cap"), 437.0),
            (490.0, None, 437.0),
        ] {
            let peak = Some(Point { ops_per_second: Some(437.0), ..Point::default() });
            let mut row = BenchmarkResult { peak, ..BenchmarkResult::default() };
            let throttling = throttling.map(String::from);
            let intervals =
                vec![Interval { figure: Some(448.0), throttling, ..Interval::default() }];
            set_soak(&mut row, Soak { burst: Some(rested), intervals, ..Soak::default() });
            assert_eq!(row.soak.unwrap().burst, Some(burst));
        }
    }
}
