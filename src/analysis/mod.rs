//! Judges results, and returns the judgements as data. Nothing here needs OpenCL.

mod check;
mod checked_result;
pub mod compare;
mod conclusions;
pub mod derive;
pub mod explain;
mod independent;
pub mod published;

pub use check::{CheckVerdict, CheckedRow, Checker, DEFAULT_TOLERANCE_PERCENT};
pub use checked_result::{CheckedResult, unknown_names};
pub use conclusions::Conclusions;
pub use derive::derive;
