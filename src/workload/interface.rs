//! What the sweep asks of anything that it measures.
//!
//! A `Workload` offers its tunings and their source. It loads a `Problem`, the data on the device.
//! A problem and one compiled kernel make a `Launchable`, which launches and checks its output.

use super::context::Context;
use super::cycles::Residents;
use super::fault::{Outcome, SourceError};
use super::occupancy::{GroupNeeds, Occupancy};
use super::tuning::{KernelPlan, Overrides};
use crate::device::{Geometry, Program, Source, Timing};
use crate::hardware::Target;
use crate::kernel::Frame;
use crate::result::{KernelTime, Metric, Params, Point, TuningRecord};
use serde::{Deserialize, Serialize};
use std::rc::Rc;

pub trait Workload {
    fn metric(&self) -> Metric {
        Metric::PerClock
    }

    fn launch_kind(&self) -> LaunchKind {
        LaunchKind::Loop
    }

    /// The kernels to compile, each with the occupancies at which it is launched.
    fn kernels(&self, target: &Target, overrides: &Overrides) -> Result<Vec<KernelPlan>, String>;

    /// The program that holds `kernel`. It may hold others of `all` too.
    fn source(
        &self,
        kernel: &KernelPlan,
        all: &[KernelPlan],
        target: &Target,
        frame: Frame,
    ) -> Source;

    /// The reason, if its code alone shows that it counts more work than one of `kernels` must do.
    fn overcount(&self, _kernels: &[KernelPlan]) -> Option<String> {
        None
    }

    /// What its user should know about how its code meets its suite.
    fn notes(&self, _peak: Option<&Point>) -> Vec<String> {
        Vec::new()
    }

    /// A program that is needed beside those, and is not timed.
    fn support_source(&self, _: &Target) -> Option<Source> {
        None
    }

    /// The name of the kernel that does most of the work.
    fn kernel_name(&self, kernel: &KernelPlan) -> String;

    /// Finds the line that a compiler's log complains of. `log_of` compiles one more program.
    fn locate_error(
        &self,
        kernel: &KernelPlan,
        log: &str,
        frame: Frame,
        log_of: &dyn Fn(Source) -> Option<String>,
    ) -> SourceError;

    /// `work_items` is the most that any launch of a loop is planned to have.
    fn load(
        &self,
        context: &Rc<Context>,
        problem: &Params,
        work_items: usize,
        frame: Frame,
    ) -> Outcome<Rc<dyn Problem>>;
}

pub trait Problem {
    /// `name` is the workload's name for `kernel`, which `program` holds.
    fn bind(
        self: Rc<Self>,
        program: Rc<dyn Program>,
        name: &str,
        kernel: &KernelPlan,
    ) -> Outcome<Box<dyn Launchable>>;
}

pub trait Launchable {
    fn properties(&self) -> &Properties;

    /// Readies a new point of the sweep, and gives the shape of its launches.
    fn begin_point(&mut self, occupancy: Occupancy, target: &Target) -> Outcome<Geometry> {
        occupancy.for_kernel(self.properties().needs, target)
    }

    /// A batch has no iterations, and is given one.
    fn launch(&mut self, geometry: Geometry, iterations: u32) -> Outcome<Launch>;

    /// Where the last launch's warps ran, if its kernel records that.
    fn residents(&self, _: Geometry) -> Outcome<Option<Residents>> {
        Ok(None)
    }

    /// Lets this many kernels of one batch wait in the queue at once.
    fn allow_queued(&mut self, _kernels: usize) {}

    /// Fails unless the last launch, as far as it can tell, did all its work.
    fn check_last_launch(&mut self, geometry: Geometry, iterations: u32) -> Outcome;

    /// Compares the output of short launches with the host's.
    fn verify(&mut self, geometry: Geometry) -> Outcome<Verification>;

    /// Checks what can be checked of a launch as long as the timed ones, and may leave a note. What an
    /// earlier launch has written must not pass.
    fn check_long_launch(&mut self, geometry: Geometry, iterations: u32)
    -> Outcome<Option<String>>;

    /// What its user should know of a peak that took `seconds`, by the timer that `seconds_of` reads.
    fn remarks(&self, _seconds: f64, _seconds_of: &dyn Fn(&Timing) -> f64) -> Vec<String> {
        Vec::new()
    }
}

/// What sets the length of a launch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LaunchKind {
    /// One kernel with a timed loop, swept over the warps.
    Loop,
    /// The same, where retries make the time grow with the square of the work-items.
    RetryingLoop,
    /// A loop of dependent steps in one work-item.
    Chain,
    /// A fixed amount of work in any number of kernels, whose time grows with this power of the size.
    Batch { power: i32 },
    /// One launch of a user's kernel, at each of its tunings. Any of them may be wrong, or crash.
    Tuned,
    /// A fixed amount of copying, which has no kernel.
    Copy,
}

impl LaunchKind {
    pub fn has_iterations(self) -> bool {
        matches!(self, Self::Loop | Self::RetryingLoop | Self::Chain)
    }
}

/// What is known of a kernel once it is compiled.
#[derive(Clone, Debug, Default)]
pub struct Properties {
    /// Of a whole batch, or for a loop of one work-item in one iteration, over all its lanes.
    pub work: Work,
    pub operand_bytes: usize,
    /// The most operations per clock per CU, where that is under what the device can issue.
    pub ceiling: Option<f64>,
    /// Whether it is a built-in algorithm's, whose code its user cannot be asked to change.
    pub is_algorithm: bool,
    pub needs: GroupNeeds,
    /// Whether it reads the device's cycle counter.
    pub counts_cycles: bool,
    /// Whether one chain's time is that of its operations, one after another.
    pub shows_latency: bool,
    pub instruction: InstructionSize,
    /// Whether `verify` is due at every point, and not just at the kernel's first and at the peak.
    pub verifies_each_point: bool,
    /// The time that one thread of the host took for the same job.
    pub host_seconds: Option<f64>,
    /// Set for a kernel that is launched as it is written.
    pub tuning: Option<TuningRecord>,
    /// For a job of several launches.
    pub kernel_times: Vec<KernelTime>,
}

/// What one instruction does. A matrix instruction is many operations, and may take several warps.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct InstructionSize {
    pub ops_per_item: f64,
    pub warps: u32,
}

impl Default for InstructionSize {
    fn default() -> Self {
        Self { ops_per_item: 1.0, warps: 1 }
    }
}

/// An amount of work, in each unit that applies to it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Work {
    pub ops: Option<f64>,
    pub bytes: Option<f64>,
    pub items: Option<f64>,
    /// Steps that wait for each other, and so show a latency.
    pub steps: Option<f64>,
}

impl Work {
    pub fn ops(count: f64) -> Self {
        Self { ops: Some(count), ..Self::default() }
    }

    pub fn times(self, factor: f64) -> Self {
        let [ops, bytes, items, steps] = [self.ops, self.bytes, self.items, self.steps]
            .map(|count| count.map(|count| count * factor));
        Self { ops, bytes, items, steps }
    }

    /// Its size in the first unit that applies.
    pub fn amount(self) -> f64 {
        self.ops.or(self.steps).or(self.items).or(self.bytes).unwrap_or(1.0)
    }

    /// The whole of a loop, if this is the work of one work-item in one iteration.
    pub fn of_loop(self, work_items: usize, iterations: u32) -> Self {
        let iterations = f64::from(iterations);
        let total = |count: Option<f64>| count.map(|count| count * work_items as f64 * iterations);
        Self {
            ops: total(self.ops),
            bytes: total(self.bytes),
            items: total(self.items),
            steps: self.steps.map(|steps| steps * iterations),
        }
    }
}

/// The readings of one launch, which for a batch may be many kernels or none.
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    /// `event` is the sum over the kernels, and `wall` runs from the first call to the last end.
    pub timing: Timing,
    /// On the CU that took longest, where the kernel counts them.
    pub cycles: Option<f64>,
    pub kernels: usize,
    /// The longest kernel by its event, and the longest wait for the queue by the host's clock.
    pub longest: Timing,
    /// Of the kernel with the most work-items.
    pub largest: Option<Geometry>,
}

impl Launch {
    pub fn of_one_kernel(geometry: Geometry, timing: Timing, cycles: Option<f64>) -> Self {
        Self { timing, cycles, kernels: 1, longest: timing, largest: Some(geometry) }
    }
}

#[derive(Serialize, Deserialize)]
pub enum Verification {
    /// The output is right, by a check that could have failed.
    Verified,
    /// Says why there is no such check.
    Unverified(String),
}
