//! OpenCL runs in a second process, because drivers abort, hang and corrupt the one that they are in.

mod child;
mod process;
mod supervisor;

pub use child::serve;
pub use supervisor::{Observer, Supervisor};

use crate::hardware::Reported;
use crate::measure::{Options, Progress};
use crate::result::Measured;
use crate::suite::Benchmark;
use serde::{Deserialize, Serialize};

/// The hidden command that makes the binary a worker.
pub const COMMAND: &str = "internal-worker";

/// A worker serves one request, which is one line of JSON, as each event is.
#[derive(Serialize, Deserialize)]
enum Request {
    ListDevices,
    Measure { device: usize, options: Options, benchmarks: Vec<Benchmark> },
}

#[derive(Serialize, Deserialize)]
enum Event {
    Devices { devices: Vec<Reported>, warnings: Vec<String> },
    Opened,
    CannotOpen(String),
    Progress(Progress),
    Finished(Box<Measured>),
}
