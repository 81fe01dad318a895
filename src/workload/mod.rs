//! Whatever can be measured, behind one trait: a step, a user's kernel, and each algorithm.

mod algorithm;
mod context;
mod cycles;
mod elements;
mod fault;
mod interface;

mod occupancy;
mod plan;
mod step;
mod tuning;
mod user_kernel;

pub use algorithm::main_kernel_names;
pub use context::Context;
pub use cycles::Residents;
pub use fault::{Fault, Outcome, SourceError};
pub use interface::{
    InstructionSize, Launch, LaunchKind, Launchable, Problem, Properties, Verification, Work,
};
pub use occupancy::Occupancy;
pub use plan::{FormPlan, metric_of, plan};
pub use step::{ExpressionResults, expression_results};
pub use tuning::{KernelPlan, Overrides, Priority, may_stand_in};
