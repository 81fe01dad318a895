//! What a worker and its parent say to each other.

use crate::build::Built;
use crate::device::Source;
use crate::hardware::{Dialect, Reported};
use crate::measure::{FormResult, Held, Hold, Progress, Settings, Trial};
use crate::result::{Energy, Params, Timer};
use crate::suite::Benchmark;
use crate::workload::Outcome;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The hidden command that makes the binary a worker.
pub const ROLE: &str = "internal-worker";

#[derive(Serialize, Deserialize)]
pub enum Request {
    ListDevices,
    Open {
        index: usize,
        settings: Settings,
        uses_pool: bool,
    },
    Measure(Box<Job>),
    HasPowerSensor,
    IdlePower,
    /// At the peak with these params.
    Hold {
        benchmark: Box<Benchmark>,
        form: usize,
        peak: Params,
        hold: Hold,
    },
    /// The answer to `NeedsBinary`.
    Binary(Built),
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Devices { devices: Vec<Reported>, warnings: Vec<String> },
    Opened(Result<Opened, String>),
    NeedsBinary(Arc<Source>),
    Progress(Progress),
    Measured(Box<FormResult>),
    HasPowerSensor(bool),
    IdlePower(Outcome<Energy>),
    Held(Box<Held>),
}

/// One form to measure.
#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub benchmark: Benchmark,
    /// An index into the benchmark's forms.
    pub form: usize,
    /// The only tunings to measure, in a later run.
    pub only: Option<Vec<Params>>,
    /// The tunings that a lost worker has tried.
    pub earlier: Vec<Trial>,
    /// How many processes of this run have the device open. The sensors list them with any others.
    pub own_processes: usize,
}

/// What the worker has learnt of the driver.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Opened {
    pub dialect: Option<Dialect>,
    pub timer: Timer,
    /// False where the driver cannot load its own binaries.
    pub uses_pool: bool,
}
