//! Single-precision matrix multiplication, on inputs whose every sum is exact in any order.

use super::compare::wrong;
use super::implementation::{Created, Implementation, Instance};
use super::launcher::{Launcher, arguments};
use super::pattern::Pattern;
use super::workspace::Workspace;
use crate::device::Buffer;
use crate::kernel::random;
use crate::result::Metric;
use crate::workload::fault::Outcome;
use crate::workload::interface::{LaunchKind, Work};
use rayon::prelude::*;

/// Eighths from 1 to 1.875.
const A: Pattern = Pattern { base: 0x3f80_0000, mask: 0x0070_0000, ..Pattern::RANDOM };
const B: Pattern = Pattern { seed: 0x6000_0000, ..A };

pub const ALL: &[Implementation] = &[
    implementation("matmul_naive", "multiply_naively"),
    implementation("matmul_tiled", "multiply_tiles"),
];

const fn implementation(name: &'static str, kernel: &'static str) -> Implementation {
    Implementation {
        kind: LaunchKind::Batch { power: 3 },
        takes_lone_items: false,
        ..Implementation::new(name, kernel, Metric::PerClock, Product::create)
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
    fn create(workspace: &mut Workspace) -> Created {
        let side = workspace.size();
        let (c, a, b) = (
            workspace.output(side * side)?,
            workspace.input(side * side, A)?,
            workspace.input(side * side, B)?,
        );
        workspace.claim_on_host(side * side)?;
        let weights: Vec<u64> = (0..side as u64).map(|column| random(column) | 1).collect();
        let eighths =
            |matrix: Pattern| move |index: usize| (f32::from_bits(matrix.word(index)) * 8.0) as u64;
        let expected = weighted_rows(&weighted_rows(&weights, eighths(B)), eighths(A));
        Ok(Box::new(Self { side, a, b, c, weights, expected }))
    }
}

impl Instance for Product {
    fn work(&self) -> Work {
        Work { ops: Some((self.side as f64).powi(3)), ..Work::default() }
    }

    fn run(&self, launcher: &mut Launcher) -> Outcome {
        let kernel = launcher.main_kernel;
        let define = |name: &str, usual: usize| {
            launcher.tuning.get(name).map_or(usual, |value| (*value).clamp(1, 8) as usize)
        };
        let (block, blocks_per_item) = match kernel {
            "multiply_tiles" => (define("BLOCK", 8), define("BLOCKS_PER_ITEM", 1)),
            _ => (1, 1),
        };
        let groups = (self.side / block).pow(2) / (blocks_per_item * launcher.group_size());
        launcher.launch(kernel, groups.max(1), arguments![&self.a, &self.b, &self.c, self.side])
    }

    fn verify(&self, launcher: &Launcher) -> Outcome {
        launcher.workspace.check(&self.c, self.side * self.side, |c| {
            let sixty_fourths = |index: usize| match f32::from_bits(c[index]) * 64.0 {
                whole if whole == (whole as u32) as f32 => whole as u64,
                _ => 0,
            };
            let found = weighted_rows(&self.weights, sixty_fourths);
            match found.iter().zip(&self.expected).position(|(found, expected)| found != expected) {
                Some(row) => Err(wrong(format!("row {row} of the product is not the host's"))),
                None => Ok(()),
            }
        })
    }
}
