//! The power that a card draws when it is idle and at a peak, by its own sensors.

use super::repeater::Repeater;
use crate::device::Device;
use crate::result::{Energy, Point, significant};
use crate::workload::{Fault, Outcome};
use serde::{Deserialize, Serialize};

/// The counter's steps are seen between launches, so these are short.
pub const LAUNCH_SECONDS: f64 = 0.01;
/// A card's own average of its power reaches back this far.
const SETTLING_SECONDS: f64 = 1.0;
const WINDOW_SECONDS: f64 = 1.5;
/// A counter that has not stepped for this long is stuck.
const LONGEST_STEP_SECONDS: f64 = 1.0;
const IDLE_POLL_SECONDS: f64 = 0.005;
const LEAST_BUSY_SHARE: f64 = 0.8;

#[derive(Serialize, Deserialize)]
pub struct PowerDraw {
    watts: f64,
    joules_per_op: Option<f64>,
    joules_per_byte: Option<f64>,
    temperature_c: Option<f64>,
    busy_share: f64,
}

struct Average {
    watts: f64,
    turns_per_second: f64,
    is_from_counter: bool,
}

pub fn has_sensor(device: &dyn Device) -> bool {
    let meters = device.read_meters();
    meters.joules.or(meters.watts).is_some()
}

/// `includes_host` says that the card is part of the host's processor, and shares its sensor.
pub fn idle(device: &dyn Device, includes_host: bool) -> Outcome<Energy> {
    let found = average(device, &mut || {
        device.pause(IDLE_POLL_SECONDS);
        Ok(())
    })?;
    let reading = if found.is_from_counter {
        "the card's energy counter, from one of its steps to another"
    } else {
        "the mean of the card's power readings"
    };
    let scope = if includes_host { "; it includes the CPU, which is on the same chip" } else { "" };
    Ok(Energy {
        idle_watts: significant(found.watts),
        method: format!(
            "{reading}, over {WINDOW_SECONDS} s of repeated launches after {SETTLING_SECONDS} s to settle{scope}"
        ),
    })
}

pub fn at_peak(device: &dyn Device, repeater: &mut Repeater<'_>) -> Outcome<PowerDraw> {
    let (mut busy_seconds, start) = (0.0, device.host_seconds());
    let found =
        average(device, &mut || repeater.launch().map(|sample| busy_seconds += sample.seconds))?;
    let (busy_share, temperature_c) =
        (busy_seconds / (device.host_seconds() - start), device.read_meters().temperature_c);
    repeater.check()?;
    let work = repeater.work();
    let each = |count: Option<f64>| {
        count.map(|count| significant(found.watts / found.turns_per_second / count))
    };
    Ok(PowerDraw {
        watts: significant(found.watts),
        joules_per_op: each(work.ops.or(work.items).or(work.steps)),
        joules_per_byte: each(work.bytes),
        temperature_c,
        busy_share,
    })
}

impl PowerDraw {
    /// Gives a note if the figures need one.
    pub fn add_to(&self, peak: &mut Point) -> Option<String> {
        (peak.watts, peak.temperature_c) = (Some(self.watts), self.temperature_c);
        (peak.joules_per_op, peak.joules_per_byte) = (self.joules_per_op, self.joules_per_byte);
        (self.busy_share < LEAST_BUSY_SHARE).then(|| {
            format!(
                "its energy includes the time between its launches, {:.0}% of the whole",
                100.0 * (1.0 - self.busy_share)
            )
        })
    }
}

/// The mean power while `turn` is called again and again.
fn average(device: &dyn Device, turn: &mut dyn FnMut() -> Outcome) -> Outcome<Average> {
    let mut turns_until = |seconds: f64, is_done: &mut dyn FnMut() -> bool| -> Outcome<f64> {
        let (end, mut turns) = (device.host_seconds() + seconds, 0.0);
        loop {
            turn()?;
            turns += 1.0;
            if is_done() || device.host_seconds() >= end {
                return Ok(turns);
            }
        }
    };
    let no_reading = || Fault::unsupported("the card's power sensor gave no reading");
    turns_until(SETTLING_SECONDS, &mut || false)?;
    let Some(first) = device.read_meters().joules else {
        let (start, mut readings) = (device.host_seconds(), Vec::new());
        let turns = turns_until(WINDOW_SECONDS, &mut || {
            readings.extend(device.read_meters().watts);
            false
        })?;
        let watts =
            Some(readings.iter().sum::<f64>() / readings.len() as f64).filter(|watts| *watts > 0.0);
        let turns_per_second = turns / (device.host_seconds() - start);
        return Ok(Average {
            watts: watts.ok_or_else(no_reading)?,
            turns_per_second,
            is_from_counter: false,
        });
    };
    // Reading the counter leaves the card idle, so it is read only at the two ends.
    let latest = std::cell::Cell::new(first);
    let has_stepped = &mut || {
        let now = device.read_meters().joules.unwrap_or(latest.get());
        latest.replace(now) != now
    };
    turns_until(LONGEST_STEP_SECONDS, has_stepped)?;
    let (start, joules) = (device.host_seconds(), latest.get());
    let mut turns = turns_until(WINDOW_SECONDS, &mut || false)?;
    has_stepped();
    turns += turns_until(LONGEST_STEP_SECONDS, has_stepped)?;
    let seconds = device.host_seconds() - start;
    let watts = Some((latest.get() - joules) / seconds).filter(|watts| *watts > 0.0);
    Ok(Average {
        watts: watts.ok_or_else(no_reading)?,
        turns_per_second: turns / seconds,
        is_from_counter: true,
    })
}
