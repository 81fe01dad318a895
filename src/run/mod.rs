//! One run, from suites to a result file: the order, the retries and the repeats.

mod audit_status;
mod audits;
mod baseline;
mod builds;
mod contest;
mod forms;
mod repeats;
mod request;
mod runner;
mod saver;
mod supervisor;
pub mod units;

pub use request::{Observer, RunRequest};
pub use runner::{Finished, describe_device, run};
