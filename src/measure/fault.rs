//! Why a point, or a whole form, has no figure to trust.

use crate::device::DeviceError;
use crate::input::Mistake;
use crate::result::Status;

#[derive(Clone, Debug)]
pub struct Fault {
    pub status: Status,
    pub reason: String,
    /// Set when the cause lies in the user's files.
    pub mistake: Option<Mistake>,
}

impl Fault {
    pub fn skipped(reason: impl Into<String>) -> Self {
        Self { status: Status::Skipped, reason: reason.into(), mistake: None }
    }

    pub fn suspect(reason: impl Into<String>) -> Self {
        Self { status: Status::Suspect, ..Self::skipped(reason) }
    }

    pub fn failed(reason: impl Into<String>) -> Self {
        Self { status: Status::Failed, ..Self::skipped(reason) }
    }
}

impl From<DeviceError> for Fault {
    fn from(error: DeviceError) -> Self {
        if error.is_out_of_memory() {
            return Self::skipped(format!("the device is out of memory: {error}"));
        }
        let cause = match error.may_be_reset() {
            true => ", which can mean an access out of bounds, or that the system reset the device",
            false => "",
        };
        Self::failed(format!(
            "{error}{cause}; run again with --verbose to see what the driver prints"
        ))
    }
}
