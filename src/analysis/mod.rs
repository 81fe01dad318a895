//! Judges results, and returns the judgements as data. Nothing here needs OpenCL.

pub mod cards;
mod check;
mod checked_result;
pub mod compare;
mod conclusions;
mod consistency;
pub mod derive;
mod expected;
pub mod explain;
mod independent;
pub mod published;
#[cfg(test)]
mod tests;

pub use check::{CheckVerdict, CheckedRow, Checker, DEFAULT_TOLERANCE_PERCENT};
pub use checked_result::{CheckedResult, unknown_names};
pub use conclusions::Conclusions;
pub use derive::derive;

use crate::result::{FindingKind, ResultFile};

/// Holds the row at this index, which is new or has a new peak, to the other rows and to what is expected of the chip.
pub fn cross_check(result: &mut ResultFile, place: usize) {
    result.benchmarks[place].remove_findings(FindingKind::BelowExpected);
    for (about, finding) in consistency::findings_with(result, &result.benchmarks[place].id) {
        let row = &mut result.benchmarks[about];
        if !row.has_finding(finding.kind) {
            row.add_findings([finding]);
        }
        // The cause is known now.
        row.remove_findings(FindingKind::BelowExpected);
    }
    let row = &result.benchmarks[place];
    if row.mark().is_none() {
        let shortfall = expected::shortfall(result, row);
        result.benchmarks[place].add_findings(shortfall);
    }
}
