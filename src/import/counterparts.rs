//! The clpeak tests that measure the same thing as one of our benchmarks, and their units.

use crate::lang::Scalar;

/// A clpeak test that has a counterpart here.
pub struct ClpeakTest {
    /// The test's heading in lower case, with `_` between its words and without its unit.
    pub name: &'static str,
    pub id: &'static str,
    /// Its row in the vendors' tables. A bandwidth has none.
    pub row: Option<&'static str>,
    /// Its figures are of this type, and of vectors of it.
    pub scalar: Scalar,
}

pub const TESTS: [ClpeakTest; 5] = [
    ClpeakTest {
        name: "single_precision_compute",
        id: "float/mad32",
        row: Some("fp32_mad"),
        scalar: Scalar::Float,
    },
    ClpeakTest {
        name: "double_precision_compute",
        id: "float/mad64",
        row: Some("fp64_mad"),
        scalar: Scalar::Double,
    },
    ClpeakTest {
        name: "integer_compute",
        id: "int/mad32",
        row: Some("int32_mad"),
        scalar: Scalar::Int,
    },
    ClpeakTest {
        name: "integer_compute_fast_24bit",
        id: "int/mad24",
        row: Some("int24_mad"),
        scalar: Scalar::Int,
    },
    ClpeakTest {
        name: "global_memory_bandwidth",
        id: "memory/global_read",
        row: None,
        scalar: Scalar::Float,
    },
];

/// The index of the test with a title such as "Integer compute".
pub fn test_named(title: &str) -> Option<usize> {
    let title = title.to_lowercase();
    let words =
        title.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    let name = Vec::from_iter(words).join("_");
    let name = if name == "integer_compute_fast" { "integer_compute_fast_24bit" } else { &name };
    TESTS.iter().position(|test| test.name == name)
}

impl ClpeakTest {
    /// The width of a type such as `float4`, if it is one of this test's.
    pub fn width_of(&self, ty: &str) -> Option<u32> {
        let digits = ty.strip_prefix(self.scalar.name())?;
        if digits.is_empty() {
            Some(1)
        } else {
            digits.parse().ok().filter(|width| [2, 4, 8, 16].contains(width))
        }
    }

    /// How many billions a second one of a unit such as `TFLOPS` is, if this test can be in that unit.
    pub fn billions_in(&self, unit: &str) -> Option<f64> {
        let unit = unit.to_lowercase();
        let bases: &[&str] = if self.row.is_some() {
            &["flops", "flop/s", "iops", "ops", "op/s"]
        } else {
            &["bps", "b/s"]
        };
        let prefix = bases.iter().find_map(|base| unit.strip_suffix(base))?;
        let scales = [("", 1e-9), ("k", 1e-6), ("m", 1e-3), ("g", 1.0), ("t", 1e3), ("p", 1e6)];
        scales.iter().find(|(own, _)| *own == prefix).map(|(_, scale)| *scale)
    }
}
