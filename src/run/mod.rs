//! In the parent: one run, from suites to a result file. It owns the order, the sweep, the retries and the repeats.

mod audits;
mod builds;
mod finalists;
mod floor;
mod forms;
mod measurer;
mod peak;
mod repeats;
mod request;
mod resume;
mod retry;
mod row;
mod runner;
mod saver;
mod supervisor;
mod sweep;
#[cfg(test)]
mod tests;

pub use request::{Observer, RunRequest, Stage};
pub use runner::{Finished, describe_device, run};
pub use saver::{SAVED, Saved};
