//! A device's name as people would say it, without what its driver adds.

use regex::Regex;
use std::sync::LazyLock;

/// Each is a pattern, and what takes its place.
const TIDYING: [(&str, &str); 7] = [
    // zink puts the Vulkan device's name, and then its driver's, in brackets.
    (r"^zink Vulkan [\d.]+ ?\((.+?)( \([^()]*\))?\)$", "$1"),
    // PoCL begins with its driver and the instruction set, as in "cpu-skylake-avx512-".
    (r"^(pthread|cpu)-([a-z0-9_]+-)*", ""),
    // Mesa ends with versions.
    (r" \([^()]*(DRM|LLVM)[^()]*\)$", ""),
    // ROCm adds the chip's features.
    (r":(xnack|sramecc)[+-]", ""),
    (r"\((R|TM|tm)\)", ""),
    (r" (\d+-Core Processor|CPU @.*|Compute Engine)$", ""),
    (r"^(NVIDIA )?(GeForce )?", ""),
];

pub fn short_name(name: &str) -> String {
    static RULES: LazyLock<[(Regex, &str); 7]> = LazyLock::new(|| {
        TIDYING.map(|(pattern, with)| (Regex::new(pattern).expect("valid"), with))
    });
    let apply =
        |name: String, (pattern, with): &(Regex, &str)| pattern.replace_all(&name, *with).into();
    let short = RULES.iter().fold(name.trim().to_owned(), apply);
    if short.is_empty() { name.into() } else { short }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_keeps_its_model() {
        for (name, short) in [
            ("pthread-AMD EPYC 7662 64-Core Processor", "AMD EPYC 7662"),
            ("cpu-skylake-avx512-AMD EPYC", "AMD EPYC"),
            ("gfx1012:xnack- (RX 5500XT)", "gfx1012 (RX 5500XT)"),
            ("zink Vulkan 1.4(NVIDIA H100 80GB HBM3 (NVIDIA_PROPRIETARY))", "H100 80GB HBM3"),
            ("AMD HAWAII (DRM 2.43.0, LLVM 3.7.0)", "AMD HAWAII"),
            ("Intel(R) Core(TM) i7-4770 CPU @ 3.40GHz", "Intel Core i7-4770"),
            ("NVIDIA GeForce GTX 1660 Ti", "GTX 1660 Ti"),
        ] {
            assert_eq!(super::short_name(name), short);
        }
    }
}
