//! Tells a measurement that other work or throttling has spoilt from one of a bad kernel.

use super::load::LoadProbe;
use super::neighbour::NeighbourProbe;
use crate::device::{Device, Reading, Throttling};
use crate::hardware::Profile;
use crate::workload::Outcome;
use serde::{Deserialize, Serialize};
use std::rc::Rc;

/// Where the sensors list another computing process, this much stretch on average is its doing.
const LISTED_PROCESS_STRETCH: f64 = 1.02;
/// Work that comes in bursts may come again, so for this long after it the probe runs many times over.
const WARY_SECONDS: f64 = 1.0;
const WARY_ROUNDS: usize = 8;
/// A card that is this busy, after we have paused for this long, has other work. A desktop takes less.
const BUSY_PERCENT: u64 = 50;
const BUSY_PAUSE_SECONDS: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Disturbance {
    /// The probe took this many times as long as it should. The sensors list this many other processes.
    OtherWork {
        stretch: f64,
        processes: usize,
    },
    /// By the sensors, while we launched nothing.
    Busy {
        percent: u64,
    },
    /// Independent operations took this many times as long as at their best.
    SharedCore {
        slowdown: f64,
    },
    Throttled(Throttling),
    SlowClock {
        mhz: f64,
    },
    /// No reading beside the peak's samples could be believed.
    UnreadClock,
    /// Half the width of the peak's interval, over its figure.
    Scattered {
        noise: f64,
    },
}

/// Watches one device for whatever would disturb a measurement.
pub struct LoadMonitor {
    device: Rc<dyn Device>,
    profile: &'static Profile,
    probe: LoadProbe,
    /// Set on a CPU, with what it has shown beside the samples since the last `find`.
    pub neighbour: Option<NeighbourProbe>,
    slowdowns: Vec<Option<f64>>,
    /// Set where waits cannot be seen, and the probe so runs after every form.
    always_probes: bool,
    /// Whether launches have had to wait since the last `find`.
    saw_waits: bool,
    /// By the host's clock, when other work was last seen. `None` before the first look.
    last_load: Option<f64>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Load {
    pub disturbance: Option<Disturbance>,
    /// Launches had to wait while the peak was measured, though whatever caused that has gone.
    pub had_passing_load: bool,
}

impl LoadMonitor {
    pub fn new(
        device: Rc<dyn Device>,
        profile: &'static Profile,
        probe: LoadProbe,
        has_events: bool,
    ) -> Self {
        Self {
            device,
            profile,
            probe,
            always_probes: profile.shares_host_cores || !has_events,
            saw_waits: false,
            neighbour: None,
            slowdowns: Vec::new(),
            last_load: None,
        }
    }

    /// Where waits cannot be seen, the look after each form serves as the look before the next. This is the first.
    pub fn look_before_first_form(&mut self) {
        if self.always_probes && self.profile.looks_for_other_work {
            // A device on which the probe fails is left to fail its rows, which tells more.
            self.saw_waits = matches!(self.other_work(0), Ok(Some(_)));
        }
    }

    /// Called before and after the samples of each point that may be the peak.
    pub fn check_for_waits(&mut self) -> Outcome {
        if let Some(neighbour) = &mut self.neighbour {
            self.slowdowns.push(neighbour.slowdown()?);
        }
        self.saw_waits |= self.profile.looks_for_other_work
            && !self.always_probes
            && self.probe.launches_wait()?;
        Ok(())
    }

    /// The probe takes as long as a quick benchmark does, so it runs only on some sign, or if the caller
    /// `has_doubts`. `own_processes` are those of this run that have the device open.
    pub fn find(&mut self, has_doubts: bool, own_processes: usize) -> Outcome<Load> {
        if !self.profile.looks_for_other_work {
            return Ok(Load::default());
        }
        let (reading, saw_waits) =
            (self.device.read_sensors(), std::mem::take(&mut self.saw_waits));
        let others = reading.computing_processes.saturating_sub(own_processes);
        let is_wary =
            self.last_load.is_some_and(|seen| self.device.host_seconds() - seen < WARY_SECONDS);
        // Where work runs side by side and takes no turns, only the sensors can show it.
        // ROCm counts an idle process as busy, so the figure means nothing while our compilers live.
        let asks_if_busy = reading.busy_percent.is_some()
            && own_processes == 1
            && (has_doubts || saw_waits || is_wary || self.last_load.is_none());
        if own_processes == 1 {
            self.last_load.get_or_insert(f64::NEG_INFINITY);
        }

        let mut load = None;
        if self.always_probes || has_doubts || saw_waits || is_wary || others > 0 {
            let rounds = if is_wary && !self.profile.shares_host_cores { WARY_ROUNDS } else { 1 };
            load = (0..rounds).find_map(|_| self.other_work(others).transpose()).transpose()?;
        }
        let shared_core = self.shared_core()?;
        load = load.or(shared_core);
        if load.is_none() && asks_if_busy {
            load = self.busy();
        }
        match load {
            Some(_) => {
                self.last_load = Some(self.device.host_seconds());
                // If it is gone at the next look, it may still have met what was measured meanwhile.
                self.saw_waits = self.always_probes;
            }
            None if saw_waits => {
                self.probe.launches_wait()?;
                self.probe.accept_last_wait();
            }
            None => {}
        }
        Ok(Load {
            had_passing_load: saw_waits && load.is_none(),
            disturbance: load.or(reading.throttling.map(Disturbance::Throttled)),
        })
    }

    /// The peak is the best of several series, so it is spoilt only if a neighbour was seen beside them all.
    fn shared_core(&mut self) -> Outcome<Option<Disturbance>> {
        let Some(neighbour) = &mut self.neighbour else { return Ok(None) };
        if self.slowdowns.is_empty() {
            self.slowdowns.push(neighbour.slowdown()?);
        }
        let all: Option<Vec<f64>> = self.slowdowns.drain(..).collect();
        let least = all.and_then(|all| all.into_iter().reduce(f64::min));
        Ok(least.map(|slowdown| Disturbance::SharedCore { slowdown }))
    }

    fn other_work(&mut self, processes: usize) -> Outcome<Option<Disturbance>> {
        let Profile { load_probe_seconds, load_probe_launches, max_stretch, .. } = *self.profile;
        let stretches = self.probe.stretches(load_probe_seconds, load_probe_launches)?;
        // A desktop's frames hit few launches, and so leave a median alone.
        let is_loaded = stretches.median() > max_stretch
            || (processes > 0 && stretches.mean() > LISTED_PROCESS_STRETCH);
        Ok(is_loaded.then_some(Disturbance::OtherWork { stretch: stretches.mean(), processes }))
    }

    fn busy(&self) -> Option<Disturbance> {
        self.device.pause(BUSY_PAUSE_SECONDS);
        let Reading { busy_percent, .. } = self.device.read_sensors();
        busy_percent
            .filter(|percent| *percent >= BUSY_PERCENT)
            .map(|percent| Disturbance::Busy { percent })
    }
}
