//! Judges Kepler's machine code by its length, where no disassembler reads it.

use super::verdict::{Judgement, judge_length};
use crate::suite::Expectation;

pub const CAPABILITIES: std::ops::Range<u32> = 30..50;
pub const NO_DISASSEMBLER: &str =
    "Kepler's is read only by the nvdisasm of CUDA 11, and for sm_30 of CUDA 10";

/// Kepler packs seven instructions and their scheduling word into a bundle of 64 bytes.
const BUNDLE_INSTRUCTIONS: f64 = 7.0;
const BUNDLE_BYTES: f64 = 64.0;

/// The count of instructions in this many bytes of code, to within one bundle.
pub fn instructions_in(bytes: usize) -> f64 {
    bytes as f64 * BUNDLE_INSTRUCTIONS / BUNDLE_BYTES
}

/// How much longer a kernel is than its twin, which is the same kernel with a shorter loop. Both
/// have the same code around the loop, so the extra instructions are those of the extra operations.
pub struct Growth {
    pub instructions: f64,
    pub ops: f64,
}

impl Growth {
    pub fn instructions_per_op(&self) -> f64 {
        self.instructions / self.ops
    }

    /// The size of a loop of `ops` operations.
    pub fn loop_bytes(&self, ops: f64) -> u32 {
        (self.instructions_per_op() * ops * BUNDLE_BYTES / BUNDLE_INSTRUCTIONS) as u32
    }

    pub fn judge_length(&self, expected: Option<&Expectation>) -> Judgement {
        judge_length(self.instructions, self.ops, BUNDLE_INSTRUCTIONS, expected)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::result::Verdict;

    #[test]
    fn a_length_may_be_off_by_one_bundle() {
        let expected = Expectation::try_from(vec!["IADD".to_owned()]).unwrap();
        let verdict =
            |instructions| Growth { instructions, ops: 100.0 }.judge_length(Some(&expected)).0;
        assert_eq!([91.0, 109.0].map(verdict), [Verdict::AsExpected; 2]);
        assert_eq!(
            [89.0, 111.0].map(verdict),
            [Verdict::NotCheckable, Verdict::AnotherInstruction]
        );
    }
}
