//! Judgements on results, as data. Nothing here needs OpenCL.

mod check;
pub mod compare;
mod conclusions;

pub use check::{Checker, DEFAULT_TOLERANCE_PERCENT, Row, Verdict};
pub use conclusions::Conclusions;
