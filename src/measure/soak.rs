//! Repeats a peak for a time, checks its output as it goes, and records how the card fares.

use super::instruments::Instruments;
use super::repeater::Repeater;
use crate::device::Throttling;
use crate::result::{ClockSource, Interval, MAX_INTERVALS, Metric, Sample, Soak, significant};
use crate::workload::Outcome;

pub const LAUNCH_SECONDS: f64 = 0.04;
/// The sensors are read this often, and a short soak still has this many intervals.
const TICK_SECONDS: f64 = 1.0;
const LEAST_TICKS: f64 = 8.0;
/// The share of the time for which checking may leave the device idle.
const CHECKING_SHARE: f64 = 0.05;
const CLOCK_PROBE_SECONDS: f64 = 1e-3;
/// A card at its power cap gets at most this many rests before its soak.
const MAX_RESTS: usize = 30;

pub struct Soaker<'a> {
    pub instruments: &'a mut Instruments,
    pub repeater: Repeater<'a>,
    /// It must be a metric per second, and not per clock.
    pub metric: Metric,

    pub record: Soak,
}

impl Soaker<'_> {
    /// `report` is called after each tick.
    pub fn run(&mut self, seconds: f64, report: &dyn Fn(&Soak)) -> Outcome {
        self.record.burst = self.launch_after_rest()?;
        let device = self.instruments.context.device.clone();
        let (start, tick_seconds) =
            (device.host_seconds(), TICK_SECONDS.min(seconds / LEAST_TICKS));
        let elapsed = || device.host_seconds() - start;
        let (mut ticks, mut ticks_per_interval, mut checking) = (Vec::new(), 1, 0.0);
        loop {
            let (tick_end, mut samples) = ((elapsed() + tick_seconds).min(seconds), Vec::new());
            while samples.is_empty() || elapsed() < tick_end {
                samples.push(self.repeater.launch()?);
                self.record.launches += 1;
                if checking <= CHECKING_SHARE * elapsed() {
                    let before = elapsed();
                    self.check()?;
                    let busy =
                        if self.repeater.checks_by_launching() { samples[0].seconds } else { 0.0 };
                    checking += (elapsed() - before - busy).max(0.0);
                }
            }
            ticks.push(Interval { end_seconds: significant(elapsed()), ..self.tick(&samples)? });
            self.repeater.compare_with_host()?;
            let is_over = elapsed() >= seconds;
            if ticks.len() == ticks_per_interval || is_over {
                let intervals = &mut self.record.intervals;
                intervals.push(Interval::joined(&std::mem::take(&mut ticks)));
                if intervals.len() == MAX_INTERVALS {
                    *intervals = intervals.chunks(2).map(Interval::joined).collect();
                    ticks_per_interval *= 2;
                }
                self.record.sustained = self.record.second_half().figure;
            }
            if is_over {
                self.repeater.launch()?;
                self.record.launches += 1;
                return self.check();
            }
            report(&self.record);
        }
    }

    /// The figure of one launch on a card that has recovered from its power cap. A whole sweep may have
    /// been under the cap, and then so was its peak.
    fn launch_after_rest(&mut self) -> Outcome<Option<f64>> {
        let device = &self.instruments.context.device;
        for _ in 0..MAX_RESTS {
            if device.read_sensors().throttling != Some(Throttling::PowerCap) {
                break;
            }
            self.instruments.rest();
        }
        self.instruments.wake_device()?;
        let sample = self.repeater.launch()?;
        self.record.launches += 1;
        Ok(self.repeater.figure(sample.seconds, self.metric))
    }

    fn check(&mut self) -> Outcome {
        self.record.launches += u64::from(self.repeater.checks_by_launching());
        self.record.checked_launches += 1;
        self.repeater.check()
    }

    fn tick(&mut self, samples: &[Sample]) -> Outcome<Interval> {
        let mean = |of: fn(&Sample) -> Option<f64>| {
            samples.iter().map(of).sum::<Option<f64>>().map(|sum| sum / samples.len() as f64)
        };
        let Instruments { context, clock, .. } = &mut *self.instruments;
        let meters = context.device.read_meters();
        let mut clock_mhz = mean(|sample| sample.clock_mhz).or(meters.clock_mhz);
        if clock_mhz.is_none()
            && matches!(clock.source(), Some(ClockSource::Measured | ClockSource::Inferred))
        {
            clock_mhz = clock.read(CLOCK_PROBE_SECONDS)?;
        }
        Ok(Interval {
            end_seconds: 0.0,
            figure: mean(|sample| Some(sample.seconds))
                .and_then(|seconds| self.repeater.figure(seconds, self.metric)),
            clock_mhz: clock_mhz.filter(|mhz| mhz.is_finite()),
            watts: meters.watts,
            temperature_c: meters.temperature_c,
            throttling: context.device.read_sensors().throttling.map(|cause| cause.to_string()),
        })
    }
}
