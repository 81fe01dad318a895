//! The stages of a run that hold the device at each peak: for its energy, and for a soak.

use super::Runner;
use crate::measure::{Held, Hold};
use crate::result::{BenchmarkResult, Params, Soak, Status};
use crate::run::repeats::Leaders;
use crate::run::request::{Observer, Stage};
use crate::run::saver::Changes;
use anyhow::Result;
use std::time::{Duration, Instant};

const SAVING_INTERVAL: Duration = Duration::from_secs(15);

struct Peak {
    /// Indices into the run's benchmarks, the benchmark's forms and the result's rows.
    benchmark: usize,
    form: usize,
    row: usize,
    params: Params,
}

impl Runner<'_> {
    fn sound_peaks(&self) -> Vec<Peak> {
        let peak = |(benchmark, own)| {
            let (row, measured) = self.row_of(own);
            let Leaders { form, mut tunings } = Leaders::of(own, measured)?;
            Some(Peak { benchmark, form, row, params: tunings.swap_remove(0) })
        };
        self.request.benchmarks.iter().enumerate().filter_map(peak).collect()
    }

    pub(super) fn measure_energy(&mut self) -> Result<()> {
        if self.result.energy.is_none() {
            self.observer.activity("reading the idle power");
            self.result.energy = Some(self.supervisor.idle_power(self.observer)?);
        }
        for peak in self.sound_peaks() {
            let stored = self.result.benchmarks[peak.row].peak.as_ref();
            if stored.is_some_and(|point| point.watts.is_none()) {
                self.hold(&peak, Hold::Energy)?;
            }
        }
        Ok(())
    }

    /// The peaks share the time equally, one after another.
    pub(super) fn soak(&mut self, duration: Duration) -> Result<()> {
        let peaks = self.sound_peaks();
        let seconds = duration.as_secs_f64() / peaks.len() as f64;
        peaks.iter().try_for_each(|peak| self.hold(peak, Hold::Soak { seconds }))
    }

    fn hold(&mut self, peak: &Peak, hold: Hold) -> Result<()> {
        let Self { supervisor, observer, result, saver, .. } = self;
        let (row, energy) = (&mut result.benchmarks[peak.row], &result.energy);
        let (stage, name) = match hold {
            Hold::Energy => (Stage::Energy, "the measuring of its energy"),
            Hold::Soak { .. } => (Stage::Soak, "its soak"),
        };
        observer.begin(&row.id, stage);
        let (start, mut last_save, mut saving) = (Instant::now(), Instant::now(), Ok(()));
        let on_soak = &mut |so_far: Soak, observer: &mut dyn Observer| {
            observer.activity(&format!("soaking, {} s so far", start.elapsed().as_secs()));
            if last_save.elapsed() >= SAVING_INTERVAL && saving.is_ok() {
                last_save = Instant::now();
                set_soak(row, so_far);
                saving = saver.save(
                    Changes { rows: vec![(peak.row, row.clone())], energy: energy.clone() },
                    false,
                );
            }
        };
        let Held { draw, soak, fault } =
            supervisor.hold((peak.benchmark, peak.form, &peak.params), hold, *observer, on_soak)?;
        soak.into_iter().for_each(|soak| set_soak(row, soak));
        row.notes.extend(draw.zip(row.peak.as_mut()).and_then(|(draw, point)| draw.add_to(point)));
        match fault {
            Some(fault) if fault.status == Status::Failed => {
                (row.status, row.verified) = (Status::Failed, false);
                row.reason =
                    Some(format!("{} s into {name}, {}", start.elapsed().as_secs(), fault.reason));
            }
            Some(fault) => row.notes.push(format!("{name} was given up: {}", fault.reason)),
            None => {}
        }
        observer.end(row.status);
        saving.and_then(|()| self.save(peak.row))
    }
}

fn set_soak(row: &mut BenchmarkResult, soak: Soak) {
    let burst = row.peak.as_ref().and_then(|peak| peak.value(row.metric.without_clock()));
    let checked_launches = if row.verified { soak.checked_launches } else { 0 };
    row.soak = Some(Soak { burst, checked_launches, ..soak });
}
