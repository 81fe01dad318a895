//! One run, from suites to a result file: the order, the retries and the repeats.

mod audit_status;
mod audits;
mod baseline;
mod builds;
mod contest;
mod forms;
mod repeats;
mod request;
mod resume;
mod runner;
mod saver;
mod supervisor;
pub mod units;

pub use request::{Observer, RunRequest, Stage};
pub use runner::{Finished, describe_device, run};
pub use saver::{Saved, saved};
