//! The measuring process, and its parent's handle on it. OpenCL runs in processes of its own,
//! because drivers abort, hang and corrupt the one that they are in.

mod handle;
mod listing;
mod messages;
mod serve;

pub use handle::{Callbacks, OpenFailure, Worker};
pub use listing::{Listed, list_devices};
pub use messages::ROLE;
pub use serve::serve;
