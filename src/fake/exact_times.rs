//! Runs a kernel on a real driver, and gives its time by a formula.
//!
//! Outputs are then really checked, and no load on the machine can change a row's status.

use crate::device::{Geometry, Timing};
use crate::hardware::Target;
use crate::workload::{
    FormPlan, Launch, LaunchKind, Launchable, Occupancy, Outcome, Properties, Verification,
};

/// A loop really runs no more iterations than this, whatever time is given for it.
const REAL_ITERATIONS: u32 = 5;
/// A series of equal launches really makes only this many. The second shows whether inputs are restored.
const REAL_LAUNCHES: usize = 2;
const LAUNCH_SECONDS: f64 = 50e-6;
const CALL_SECONDS: f64 = 10e-6;
const MEMORY_LATENCY: u32 = 20;
const BATCH_WORK_PER_SECOND: f64 = 1e11;
/// The work-items that one compute unit runs side by side.
const LANES: f64 = 256.0;

pub struct ExactTimes {
    real: Box<dyn Launchable>,
    has_loop: bool,
    /// The latency of an add, so that the clock probe finds the driver's clock.
    operation_seconds: f64,
    lanes: f64,
    /// The last real launch, with its geometry, its iterations and how often it has been made.
    last: Option<((Geometry, u32), Launch, usize)>,
}

impl ExactTimes {
    pub fn new(plan: &FormPlan<'_>, real: Box<dyn Launchable>) -> Self {
        let Target { profile, core, clock_mhz, compute_units, .. } = plan.target;
        let latency = profile.add_latency.or(core.add_latency).unwrap_or(4);
        let kind = plan.workload.launch_kind();
        let latency = if kind == LaunchKind::Chain { MEMORY_LATENCY } else { latency };
        Self {
            real,
            has_loop: kind.has_iterations(),
            operation_seconds: f64::from(latency) / f64::from(clock_mhz.unwrap_or(1000)) / 1e6,
            lanes: f64::from(*compute_units) * if profile.has_warps { LANES } else { 1.0 },
            last: None,
        }
    }

    fn seconds(&self, geometry: Geometry, iterations: u32) -> f64 {
        let work = self.properties().work.amount();
        if !self.has_loop && self.properties().work.ops.is_some() {
            return LAUNCH_SECONDS + work * self.operation_seconds / self.lanes;
        }
        if !self.has_loop {
            return LAUNCH_SECONDS + work / BATCH_WORK_PER_SECOND;
        }
        let turns = (geometry.work_items() as f64 / self.lanes).max(1.0);
        LAUNCH_SECONDS + work * turns * f64::from(iterations) * self.operation_seconds
    }
}

impl Launchable for ExactTimes {
    fn properties(&self) -> &Properties {
        self.real.properties()
    }

    fn begin_point(&mut self, occupancy: Occupancy, target: &Target) -> Outcome<Geometry> {
        self.last = None;
        self.real.begin_point(occupancy, target)
    }

    fn launch(&mut self, geometry: Geometry, iterations: u32) -> Outcome<Launch> {
        let shape = (geometry, iterations.min(REAL_ITERATIONS));
        let earlier = self.last.filter(|(last, ..)| *last == shape);
        let (launch, count) = match earlier {
            Some((_, launch, REAL_LAUNCHES)) => (launch, REAL_LAUNCHES),
            _ => (self.real.launch(shape.0, shape.1)?, earlier.map_or(1, |(.., count)| count + 1)),
        };
        self.last = Some((shape, launch, count));
        let seconds = self.seconds(geometry, iterations);
        let event = (launch.kernels > 0).then_some(seconds);
        let timing = Timing { event, wall: seconds + CALL_SECONDS };
        Ok(Launch { timing, longest: timing, cycles: None, ..launch })
    }

    fn allow_queued(&mut self, kernels: usize) {
        self.real.allow_queued(kernels);
    }

    fn check_last_launch(&mut self, geometry: Geometry, iterations: u32) -> Outcome {
        self.real.check_last_launch(geometry, iterations.min(REAL_ITERATIONS))
    }

    fn verify(&mut self, geometry: Geometry) -> Outcome<Verification> {
        self.last = None;
        self.real.verify(geometry)
    }

    fn check_long_launch(
        &mut self,
        geometry: Geometry,
        iterations: u32,
    ) -> Outcome<Option<String>> {
        self.last = None;
        self.real.check_long_launch(geometry, iterations.min(REAL_ITERATIONS))
    }

    fn remarks(&self, seconds: f64, seconds_of: &dyn Fn(&Timing) -> f64) -> Vec<String> {
        self.real.remarks(seconds, seconds_of)
    }
}
