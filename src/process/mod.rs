//! Child processes that are never waited for without a deadline.

mod child;
mod parent;
mod tool;

pub use child::{Child, Killer, Loss};
pub use parent::Parent;
pub use tool::run_within;
