//! What comes of a build.

use crate::device::Signature;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

pub type Built = Result<Arc<Binary>, BuildError>;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Binary {
    /// As OpenCL gives it: PTX on NVIDIA, an ELF file on AMD. Empty if the driver gives none.
    #[serde(with = "serde_bytes")]
    pub from_driver: Vec<u8>,
    /// The machine code that NVIDIA's driver made of that PTX. Empty on other devices.
    #[serde(with = "serde_bytes")]
    pub cubin: Vec<u8>,
    /// The names and texts of the listings that AMD's `-save-temps` left, if they were asked for.
    pub listings: Vec<(String, String)>,
    /// What Mesa printed during the build, which holds its listings.
    pub printed: String,
    /// On AMD's chips, the size of wavefront that its first kernel has.
    pub warp_size: Option<u32>,
    /// Of a user's kernels. A program that is loaded from a binary no longer knows its arguments.
    pub signatures: Vec<Signature>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum BuildError {
    /// With the compiler's log.
    Refused(String),
    /// With the process's exit status and last words.
    Crashed(String),
    TimedOut {
        seconds: f64,
    },
    /// No process of the pool could open the device.
    NoCompiler(String),
}

impl std::fmt::Display for BuildError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Refused(text) | Self::NoCompiler(text) => formatter.write_str(text),
            Self::Crashed(how) => write!(formatter, "the driver's compiler crashed: {how}"),
            Self::TimedOut { seconds } => {
                write!(formatter, "the driver's compiler did not end within {seconds} s")
            }
        }
    }
}
