//! Rate against warps, drawn in text, with a line for each chain count.

use super::numbers::figure;
use crate::result::{BenchmarkResult, Point};
use std::collections::BTreeMap;

const COLUMNS: usize = 85;
const ROWS: usize = 16;

type Curves = BTreeMap<u32, BTreeMap<u32, f64>>;

/// `None` when there are too few points to draw.
pub fn plot(benchmark: &BenchmarkResult) -> Option<String> {
    let peak = benchmark.peak.as_ref()?;
    let is_like_peak = |point: &&Point| {
        point.params.iter().all(|(axis, value)| {
            axis == "warps" || axis == "ilp" || peak.params.get(axis) == Some(value)
        })
    };
    let points = || benchmark.points.iter().filter(is_like_peak);
    // A CPU runs only one "warp", so its curve is drawn against the count of chains.
    let by_warps = points().any(|point| point.param("warps") != peak.param("warps"));
    let mut curves = Curves::new();
    for point in points() {
        if let Some(rate) = point.value(benchmark.metric) {
            let (warps, chains) = (point.param("warps")?, point.param("ilp").unwrap_or(1));
            let (line, along) = if by_warps { (chains, warps) } else { (0, chains) };
            curves.entry(line).or_default().insert(along, rate);
        }
    }
    let last = curves.values().flat_map(BTreeMap::keys).copied().max()?;
    if curves.values().all(|curve| curve.len() == 1) {
        return None;
    }
    let top = curves.values().flat_map(BTreeMap::values).copied().reduce(f64::max)?;
    let axis = if by_warps {
        "warps; a digit is a count of chains, and fewer hide more"
    } else {
        "chains"
    };
    let mut text = format!("\n{}: {} against {axis}\n", benchmark.id, benchmark.metric);
    for (index, row) in draw(&curves, last, top).iter().enumerate().rev() {
        let label =
            if index % 4 == 0 { figure(top * index as f64 / ROWS as f64) } else { String::new() };
        text += format!("{label:>8} |{}", String::from_iter(row)).trim_end();
        text.push('\n');
    }
    let mut labels = String::new();
    for along in (0..=last).step_by(last.div_ceil(16).next_power_of_two() as usize) {
        labels = format!("{labels:<0$}{along}", column(along, last));
    }
    Some(format!("{text}{:>8} +{}\n{:>8}  {labels}\n", "", "-".repeat(COLUMNS + 1), ""))
}

fn column(along: u32, last: u32) -> usize {
    (f64::from(along) / f64::from(last) * COLUMNS as f64).round() as usize
}

/// The rows from the bottom up.
fn draw(curves: &Curves, last: u32, top: f64) -> Vec<Vec<char>> {
    let mut grid = vec![vec![' '; COLUMNS + 1]; ROWS + 1];
    let row = |rate: f64| (rate / top * ROWS as f64).round() as usize;
    for curve in curves.values() {
        for ((from, start), (to, end)) in curve.iter().zip(curve.iter().skip(1)) {
            let (left, right) = (column(*from, last), column(*to, last));
            for at in left..right {
                grid[row(start + (end - start) * (at - left) as f64 / (right - left) as f64)][at] =
                    '.';
            }
        }
    }
    for (chains, curve) in curves.iter().rev() {
        let mark = char::from_digit(*chains, 10).filter(|digit| *digit != '0').unwrap_or('*');
        for (along, rate) in curve {
            grid[row(*rate)][column(*along, last)] = mark;
        }
    }
    grid
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_point_lies_at_its_rate_and_warps() {
        let curves = Curves::from([
            (1, BTreeMap::from([(1, 25.0), (4, 50.0)])),
            (4, BTreeMap::from([(4, 100.0)])),
        ]);
        let grid = draw(&curves, 4, 100.0);
        assert_eq!(
            [grid[4][21], grid[6][53], grid[8][COLUMNS], grid[ROWS][COLUMNS]],
            ['1', '.', '1', '4']
        );
    }
}
