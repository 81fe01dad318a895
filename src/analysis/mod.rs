//! Judgements on results, as data. Nothing here needs OpenCL.

mod check;
mod conclusions;

pub use check::{Checker, DEFAULT_TOLERANCE_PERCENT, Row, Verdict};
pub use conclusions::Conclusions;
