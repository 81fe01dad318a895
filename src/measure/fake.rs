//! A device with exact times, and faults on request.

use super::Fault;
use super::plan::KernelPlan;
use super::subjects::{Candidate, Check, Facts, Run, Subject};
use crate::device::{Geometry, Timing};
use crate::kernel::Layout;
use std::cell::Cell;
use std::rc::Rc;

pub const MHZ: f64 = 1000.0;
const UNITS: f64 = 8.0;
const SCHEDULERS: f64 = 4.0;
const WARP_SIZE: f64 = 32.0;

#[derive(Clone)]
pub struct Fake {
    /// Operations per clock per CU when nothing waits.
    pub lanes: f64,
    pub latency: f64,
    /// Clocks that a warp spends on the loop itself, in each iteration.
    pub loop_clocks: f64,
    pub launch_seconds: f64,
    /// What the event timer makes of the true time.
    pub event: fn(f64) -> Option<f64>,
    /// What the compiler leaves of a loop's operations.
    pub kept_ops: fn(f64) -> f64,
    /// What the device runs of the iterations.
    pub run_iterations: fn(f64) -> f64,
    /// Whether each work-item retries once for every other.
    pub retries: bool,
    pub longest_launch: Rc<Cell<f64>>,
}

impl Default for Fake {
    fn default() -> Self {
        Self {
            lanes: 128.0,
            latency: 8.0,
            loop_clocks: 0.0,
            launch_seconds: 200e-6,
            event: Some,
            kept_ops: |ops| ops,
            run_iterations: |iterations| iterations,
            retries: false,
            longest_launch: Rc::default(),
        }
    }
}

struct FakeKernel {
    device: Fake,
    chains: f64,
    facts: Facts,
}

impl Fake {
    pub fn kernel(&self, chains: u32, ops: u32) -> Box<dyn Subject> {
        let facts = Facts {
            ops_per_iteration: ops.into(),
            operand_bytes: 4,
            shows_latency: true,
            retries: self.retries,
            ..Facts::default()
        };
        Box::new(FakeKernel { device: self.clone(), chains: chains.into(), facts })
    }

    fn compile(&self, layout: &Layout) -> Box<dyn Subject> {
        self.kernel(layout.variant.ilp, layout.steps())
    }
}

impl Candidate for Fake {
    fn load(&self, kernel: &KernelPlan) -> Result<Box<dyn Subject>, Fault> {
        Ok(self.compile(kernel.layout.as_ref().unwrap()))
    }

    fn load_shortened(&self, kernel: &KernelPlan) -> Result<Option<Box<dyn Subject>>, Fault> {
        Ok(kernel.layout.as_ref().unwrap().shortened().map(|layout| self.compile(&layout)))
    }
}

impl Subject for FakeKernel {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn launch(&mut self, geometry: Geometry, iterations: u32) -> Result<Run, Fault> {
        let device = &self.device;
        let busiest = (geometry.work_items() as f64 / WARP_SIZE / UNITS / SCHEDULERS).ceil();
        let ops = (device.kept_ops)(self.facts.ops_per_iteration);
        let issuing = ops * busiest * WARP_SIZE * SCHEDULERS / device.lanes;
        let waiting = ops * device.latency / self.chains + device.loop_clocks;
        let clocks = issuing.max(waiting) * (device.run_iterations)(iterations.into());
        let clocks = clocks * if device.retries { geometry.work_items() as f64 } else { 1.0 };
        let seconds = device.launch_seconds + clocks / (MHZ * 1e6);
        device.longest_launch.set(device.longest_launch.get().max(seconds));
        Ok(Run {
            timing: Timing { event: (device.event)(seconds), wall: seconds + 30e-6 },
            counted: None,
        })
    }

    fn confirm_iterations(&mut self, _: Geometry, _: u32) -> Result<(), Fault> {
        Ok(())
    }

    fn check_output(&mut self, _: Geometry) -> Result<Check, Fault> {
        Ok(Check { is_verified: false, note: None })
    }

    fn check_long_launch(&mut self, _: Geometry, _: u32) -> Result<Option<String>, Fault> {
        Ok(None)
    }
}
