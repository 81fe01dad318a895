//! Child processes that are never waited for without a deadline.

mod child;
mod message;
mod parent;
mod scratch;
mod tool;

pub use child::{Child, ChildFailure, Killer};
pub use parent::Parent;
pub use scratch::{ScratchFolder, exit_without_scratch_folders, scratch_folder};
pub use tool::run_within;
