//! Measuring: what to launch, how long, and whether to believe the result.

mod clock;
mod compiler;
mod curves;
mod derived;
#[cfg(test)]
mod fake;
mod fault;
mod finals;
mod forms;
mod geometry;
mod plan;
mod point;
mod programs;
mod repeats;
mod sampling;
mod session;
mod soundness;
mod stamps;
mod stats;
mod subjects;
mod sweep;
#[cfg(test)]
mod tests;
mod timer;
mod workloads;

pub use compiler::without_paths;
pub use curves::add_shares_of_baselines;
pub use fault::Fault;
pub use plan::{FormPlan, KernelPlan, plan};
pub use programs::Programs;
pub use repeats::{DRIFTING_RUNS, PeakPlace, add_run};
pub use sampling::LaunchLimit;
pub use session::Session;
pub use soundness::hold_to_floor;

use crate::input::Mistake;
use crate::result::Point;
use crate::suite::Axis;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// The command line's part in a measurement.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Options {
    pub warps: Option<Axis>,
    pub ilp: Option<Axis>,
    pub quick: bool,
    pub launch_limit: LaunchLimit,
    pub clock_mhz: Option<f64>,
    pub compute_units: Option<u32>,
    pub save_kernels: Option<PathBuf>,
    /// By id, for a later run, which measures nothing else.
    pub peaks: BTreeMap<String, PeakPlace>,
    pub earlier_runs: u32,
    /// Set after a crash, to learn which build caused it.
    pub builds_singly: bool,
    /// Set after a compiler has crashed on the first inline assembly.
    pub avoids_assembly: bool,
}

/// What a measurement is about to do, or has just done.
#[derive(Debug, Serialize, Deserialize)]
pub enum Progress {
    /// Several benchmarks' programs at once.
    BuildingAhead,
    /// From now on, a crash may be that of a later benchmark's build.
    BuildingInBackground,
    Form(String),
    Activity(String),
    Point(Box<Point>),
    Mistake(Mistake),
}

pub type Report<'a> = &'a dyn Fn(Progress);
