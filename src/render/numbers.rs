//! Numbers as people read them.

/// About four significant digits, and never an exponent for a rate that a device can reach.
pub fn figure(number: f64) -> String {
    match number.abs() {
        size if size >= 1e7 => format!("{number:.2e}"),
        size if size >= 999.95 => format!("{number:.0}"),
        size if size >= 99.995 => format!("{number:.1}"),
        size if size >= 1.0 => format!("{number:.2}"),
        size if size >= 0.01 || size == 0.0 => format!("{number:.3}"),
        size if size >= 1e-4 => format!("{number:.5}"),
        _ => format!("{number:.2e}"),
    }
}

/// A vendor's figure as its table prints it, without trailing zeros.
pub fn table_figure(rate: f64) -> String {
    ((rate * 1000.0).round() / 1000.0).to_string()
}

/// Two or three significant digits.
pub fn ratio(ratio: f64) -> String {
    let decimals = if ratio >= 0.1 {
        2 - ratio.log10().clamp(0.0, 2.0) as usize
    } else {
        2 + (-ratio.log10()).min(6.0) as usize
    };
    format!("{ratio:.decimals$}")
}

pub fn percent_change(ratio: f64) -> String {
    // Adding zero turns a rounded -0 into 0.
    format!("{:+.1}%", (1000.0 * (ratio - 1.0)).round() / 10.0 + 0.0)
}

/// A ratio as a vendor's table would print it, such as "1/4", when it is within 4% of one.
pub fn fraction(ratio: f64) -> String {
    let unit_fractions = [1, 2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 64].map(|below| (1, below));
    let others = [(2, 3), (3, 4), (3, 2), (2, 1), (3, 1), (4, 1)];
    let is_near = |&(above, below): &(u32, u32)| {
        (ratio * f64::from(below) / f64::from(above) - 1.0).abs() <= 0.04
    };
    match unit_fractions.into_iter().chain(others).find(is_near) {
        Some((above, 1)) => above.to_string(),
        Some((above, below)) => format!("{above}/{below}"),
        None if ratio < 0.1 => format!("{ratio:.3}"),
        None => format!("{ratio:.2}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_near_ratio_becomes_a_fraction() {
        assert_eq!(
            [0.251, 1.01, 0.29, 1.98, 0.02].map(fraction),
            ["1/4", "1", "0.29", "2", "0.020"]
        );
    }
}
