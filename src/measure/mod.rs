//! In the worker: one point in, and its evidence out. The loop over the points is in `run`.

mod batch;
mod calibration;
mod clock;
mod clock_source;
mod compiler_survey;
mod counter;
mod disturbance;
mod energy;
pub mod findings;
mod form;
mod instruments;
mod limit;
mod load;
mod looped;
mod measurement;
mod neighbour;
mod overlap;
mod pilot;
mod probe;
mod repeater;
mod session;
mod settings;
mod soak;
mod soundness;
mod stopping;
mod task;
mod timer;
mod units;

pub use compiler_survey::survey_compiler;
pub use disturbance::Disturbance;
pub use instruments::Effort;
pub use measurement::Measurement;
pub use probe::{DeviceTraits, probe_sources};
pub use session::{Session, saved_name_start};
pub use settings::{DEFAULT_MAX_LAUNCH_MS, Settings};
pub use task::{AmongTunings, Evidence, Job, LoadCheck, Task};
