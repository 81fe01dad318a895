//! Single-precision matrix multiplication, on inputs whose every sum is exact in any order.

use super::launcher::arguments;
use super::pattern::Pattern;
use super::{
    Amount, Launcher, Made, Outcome, Pace, Parameter, Problem, Rig, SIZE, Workload, wrong,
};
use crate::device::Buffer;
use crate::kernel::random;
use crate::result::Metric;
use rayon::prelude::*;

/// Eighths from 1 to 1.875.
const A: Pattern = Pattern { base: 0x3f80_0000, mask: 0x0070_0000, ..Pattern::RANDOM };
const B: Pattern = Pattern { seed: 0x6000_0000, ..A };

pub const ALL: &[Workload] = &[
    workload("matmul_naive", "multiply_naively", &[side(32)]),
    workload("matmul_tiled", "multiply_tiles", &[side(128)]),
];

const fn side(step: i64) -> Parameter {
    Parameter::new(SIZE, 1024, [step, 16_384]).multiple_of(step)
}

const fn workload(
    name: &'static str,
    kernel: &'static str,
    parameters: &'static [Parameter],
) -> Workload {
    Workload {
        pace: Pace::Batch { power: 3 },
        takes_lone_items: false,
        ..Workload::new(name, kernel, Metric::PerClock, parameters, Product::create)
    }
}

/// Freivalds's check: C r must be A (B r) for random weights r. It takes n² steps, and in integers
/// it sees any one wrong element.
struct Product {
    side: usize,
    a: Buffer,
    b: Buffer,
    c: Buffer,
    weights: Vec<u64>,
    /// A (B r), in sixty-fourths.
    expected: Vec<u64>,
}

fn weighted_rows(weights: &[u64], element: impl Fn(usize) -> u64 + Sync) -> Vec<u64> {
    let row = |row: usize| {
        let terms = weights
            .iter()
            .enumerate()
            .map(|(column, weight)| element(row * weights.len() + column).wrapping_mul(*weight));
        terms.fold(0, u64::wrapping_add)
    };
    (0..weights.len()).into_par_iter().map(row).collect()
}

impl Product {
    fn create(rig: &mut Rig<'_>) -> Made {
        let side = rig.size();
        let (c, a, b) =
            (rig.output(side * side)?, rig.input(side * side, A)?, rig.input(side * side, B)?);
        rig.claim_on_host(side * side)?;
        let weights: Vec<u64> = (0..side as u64).map(|column| random(column) | 1).collect();
        let eighths =
            |matrix: Pattern| move |index: usize| (f32::from_bits(matrix.word(index)) * 8.0) as u64;
        let expected = weighted_rows(&weighted_rows(&weights, eighths(B)), eighths(A));
        Ok(Box::new(Self { side, a, b, c, weights, expected }))
    }
}

impl Problem for Product {
    fn amount(&self) -> Amount {
        Amount { ops: Some((self.side as f64).powi(3)), ..Amount::default() }
    }

    fn run(&self, launcher: &mut Launcher<'_>) -> Outcome {
        let kernel = launcher.rig.workload.kernel;
        let block = match kernel {
            "multiply_tiles" => {
                launcher.tuning.get("BLOCK").map_or(8, |block| (*block).clamp(1, 8) as usize)
            }
            _ => 1,
        };
        let groups = (self.side / block).pow(2) / launcher.group_size();
        launcher.launch(kernel, groups.max(1), arguments![&self.a, &self.b, &self.c, self.side])
    }

    fn verify(&self, launcher: &Launcher<'_>) -> Outcome {
        let c = launcher.rig.read(&self.c, self.side * self.side)?;
        let sixty_fourths = |index: usize| match f32::from_bits(c[index]) * 64.0 {
            whole if whole == (whole as u32) as f32 => whole as u64,
            _ => 0,
        };
        match weighted_rows(&self.weights, sixty_fourths)
            .iter()
            .zip(&self.expected)
            .position(|(found, expected)| found != expected)
        {
            Some(row) => Err(wrong(format!("row {row} of the product is not the host's"))),
            None => Ok(()),
        }
    }
}
