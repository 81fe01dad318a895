//! OpenCL runs in a second process, because drivers abort, hang and corrupt the one that they are in.

mod child;
mod drivers;
mod listing;
mod process;
mod supervisor;

pub use child::serve;
pub use listing::Listed;
pub use supervisor::{Observer, Supervisor};

use crate::hardware::Reported;
use crate::kernel::ProgramText;
use crate::measure::{Options, Progress};
use crate::result::BenchmarkResult;
use crate::suite::Benchmark;
use serde::{Deserialize, Serialize};

/// The hidden command that makes the binary a worker.
pub const COMMAND: &str = "internal-worker";

/// A worker serves one request, which is one line of JSON, as each event is.
#[derive(Serialize, Deserialize)]
enum Request {
    ListDevices,
    Build { device: usize, programs: Vec<ProgramText>, saves_listings: bool },
    Measure { device: usize, options: Options, benchmarks: Vec<Benchmark> },
}

#[derive(Serialize, Deserialize)]
enum Event {
    Devices { devices: Vec<Reported>, warnings: Vec<String> },
    Opened,
    Built(Result<Binary, String>),
    CannotOpen(String),
    Progress(Progress),
    Finished(Box<BenchmarkResult>),
}

/// What a driver made of one program.
#[derive(Serialize, Deserialize)]
pub struct Binary {
    pub bytes: Vec<u8>,
    /// The names and texts of the listings that AMD's `-save-temps` left.
    pub saved: Vec<(String, String)>,
}
