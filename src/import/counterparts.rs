//! The clpeak tests that measure the same thing as one of our benchmarks.

/// A clpeak test that has a counterpart here.
pub struct Test {
    /// The test's heading in lower case, with `_` between its words and without its unit.
    pub name: &'static str,
    pub id: &'static str,
    /// Its row in the vendors' tables. A bandwidth has none.
    pub row: Option<&'static str>,
}

pub const TESTS: [Test; 5] = [
    Test { name: "single_precision_compute", id: "float/mad32", row: Some("fp32_mad") },
    Test { name: "double_precision_compute", id: "float/mad64", row: Some("fp64_mad") },
    Test { name: "integer_compute", id: "int/mad32", row: Some("int32_mad") },
    Test { name: "integer_compute_fast_24bit", id: "int/mad24", row: Some("int24_mad") },
    Test { name: "global_memory_bandwidth", id: "memory/global_read", row: None },
];

/// The test that a heading such as "Integer compute (GIOPS)" names.
pub fn test_named(heading: &str) -> Option<usize> {
    let title = heading.to_lowercase();
    let words: Vec<&str> = title
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let name = words.join("_");
    let name = ["_gflops", "_giops", "_gops", "_gbps"]
        .iter()
        .find_map(|unit| name.strip_suffix(unit))
        .unwrap_or(&name);
    let name = if name == "integer_compute_fast" { "integer_compute_fast_24bit" } else { name };
    TESTS.iter().position(|test| test.name == name)
}
