//! The one sweep: it calibrates, samples, stops, checks the time and picks the peak, whatever the workload.

mod batch;
mod calibration;
mod clock;
mod compiler_survey;
mod contest;
mod counter;
mod curves;
mod derived;
mod disturbance;
mod energy;
mod finals;
mod hold;
mod instruments;
mod limit;
mod load;
mod looped;
mod measurement;
mod overlap;
mod peak;
mod pilot;
mod probe;
mod repeater;
mod retry;
mod session;
mod settings;
mod soak;
mod soundness;
mod stats;
mod sweep;
#[cfg(test)]
pub mod tests;
mod timer;
mod trials;

pub use compiler_survey::survey_compiler;
pub use hold::{Held, Hold};
pub use measurement::Trial;
pub use probe::probe_source;
pub use session::{FormResult, LOW_CLOCK_NOTE, Session, blank_row, saved_name_start};
pub use settings::{DEFAULT_MAX_LAUNCH_MS, Progress, Settings};
pub use stats::median_interval;
