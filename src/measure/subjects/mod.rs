//! Compiled kernels behind one interface, so that measuring can be tested without a device.

mod candidate;
mod step;
mod step_check;
mod whole;

pub use candidate::DeviceCandidate;

use super::geometry::Demands;
use super::plan::KernelPlan;
use super::stamps::Counted;
use super::{Fault, LaunchLimit};
use crate::device::{Geometry, Timing};

/// One form of a benchmark, ready to be compiled.
pub trait Candidate {
    fn load(&self, kernel: &KernelPlan) -> Result<Box<dyn Subject>, Fault>;

    /// The same kernel with fewer steps in its loop, if it has such a twin.
    fn load_shortened(&self, kernel: &KernelPlan) -> Result<Option<Box<dyn Subject>>, Fault>;
}

/// One compiled kernel.
pub trait Subject {
    fn facts(&self) -> &Facts;

    fn launch(&mut self, geometry: Geometry, iterations: u32) -> Result<Run, Fault>;

    /// Fails unless the last launch, as far as it can tell, ran all its iterations.
    fn confirm_iterations(&mut self, geometry: Geometry, iterations: u32) -> Result<(), Fault>;

    /// Compares the output of short launches with the host's.
    fn check_output(&mut self, geometry: Geometry) -> Result<Check, Fault>;

    /// Checks what can be checked of a launch as long as the timed ones, and may leave a note.
    fn check_long_launch(
        &mut self,
        geometry: Geometry,
        iterations: u32,
    ) -> Result<Option<String>, Fault>;
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// For one work-item, over all its lanes.
    pub ops_per_iteration: f64,
    pub operand_bytes: usize,
    pub demands: Demands,
    pub counts_cycles: bool,
    /// Whether one chain's time is that of its operations, one after another.
    pub shows_latency: bool,
    /// Whether work-items retry when they collide, so that the time grows with their square.
    pub retries: bool,
    pub launch_limit: LaunchLimit,
    pub hash: String,
}

#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub timing: Timing,
    pub counted: Option<Counted>,
}

pub struct Check {
    pub is_verified: bool,
    pub note: Option<String>,
}

impl Check {
    fn unverified(why: &str) -> Self {
        Self { is_verified: false, note: Some(format!("not verified: {why}")) }
    }
}

/// Fills an output buffer before a checked launch, so that an element left unwritten shows.
const POISON: u8 = 0xa5;

/// Devices are taken to be little-endian, as every current one is.
fn to_bytes(values: &[u64], size: usize) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes().into_iter().take(size)).collect()
}

fn element(bytes: &[u8], size: usize, index: usize) -> u64 {
    let mut word = [0; 8];
    word[..size].copy_from_slice(&bytes[index * size..][..size]);
    u64::from_le_bytes(word)
}
