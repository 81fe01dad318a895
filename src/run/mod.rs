//! In the parent: one run, from suites to a result file. It owns the order, the sweep, the retries and the repeats.

mod audits;
mod builds;
mod description;
mod expressions;
mod finalists;
mod flat;
mod floor;
mod forms;
mod known;
mod measurer;
mod peak;
mod recording;
mod repeats;
mod request;
mod resume;
mod retry;
mod row;
mod runner;
mod saver;
mod spellings;
mod supervisor;
mod sweep;
#[cfg(test)]
mod tests;

pub use description::describe_device;
pub use request::{Observer, RunRequest, Stage};
pub use runner::{Finished, run};
pub use saver::{Saved, save_before_exit};
