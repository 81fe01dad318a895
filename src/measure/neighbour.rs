//! Finds out whether other work shares a CPU's core, on its second hardware thread.
//!
//! Such a neighbour takes issue slots. That slows many independent operations, and leaves a dependent chain
//! alone. So the ratio of their times shows it, whatever the clock does.

use super::calibration::{Calibration, calibrate};
use super::limit::Stopwatch;
use super::probe::Probe;
use crate::workload::Outcome;

/// Its name in `cl/probe.toml`.
pub const WIDE_PROBE: &str = "cpu_wide";
const LAUNCH_SECONDS: f64 = 0.5e-3;
const LAUNCHES: usize = 3;
const FIRST_READINGS: usize = 4;
/// The wide probe may be this many times as slow as at its best.
const MOST_SLOWDOWN: f64 = 1.15;
const HELD_UP: f64 = 1.08;

pub struct NeighbourProbe {
    /// The wide probe, and then the chain.
    probes: [(Probe, Calibration); 2],
    /// The ratios so far that showed no neighbour, ascending.
    ratios: Vec<f64>,
    least_chain_seconds: f64,
}

impl NeighbourProbe {
    pub fn new(wide: Probe, chain: Probe, stopwatch: Stopwatch) -> Outcome<Self> {
        let calibrated = |mut probe: Probe| -> Outcome<_> {
            let calibration =
                calibrate(&mut *probe.chain, probe.geometry, stopwatch, LAUNCH_SECONDS)?;
            Ok((probe, calibration))
        };
        let mut new = Self {
            probes: [calibrated(wide)?, calibrated(chain)?],
            ratios: Vec::new(),
            least_chain_seconds: f64::INFINITY,
        };
        for _ in 0..FIRST_READINGS {
            new.slowdown()?;
        }
        Ok(new)
    }

    /// How many times as slow as at their best independent operations are now, if that is plainly slower.
    pub fn slowdown(&mut self) -> Outcome<Option<f64>> {
        let mut least = [f64::INFINITY; 2];
        for _ in 0..LAUNCHES {
            for ((probe, calibration), least) in self.probes.iter_mut().zip(&mut least) {
                let iterations = calibration.iterations_for(LAUNCH_SECONDS);
                let launch = probe.chain.launch(probe.geometry, iterations)?;
                *least = least.min(calibration.net_seconds(&launch));
            }
        }
        let ratio = least[0] / least[1];
        if !(ratio.is_normal() && ratio > 0.0) {
            return Ok(None);
        }
        // The best is what a tenth of the readings reach.
        let best = self.ratios.get(self.ratios.len() / 10 + 1);
        let slowdown = best.map(|best| ratio / best).filter(|slowdown| *slowdown > MOST_SLOWDOWN);
        self.least_chain_seconds = self.least_chain_seconds.min(least[1]);
        // A neighbour that stays must not become the standard, and a chain that was held up gives too low a ratio.
        if slowdown.is_none() && least[1] < HELD_UP * self.least_chain_seconds {
            self.ratios.insert(self.ratios.partition_point(|other| *other < ratio), ratio);
        }
        Ok(slowdown)
    }
}
