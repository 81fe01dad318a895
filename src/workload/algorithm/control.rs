//! What control flow costs: lanes that take different paths, and loops that outgrow the instruction caches.

use super::compare::expect_words;
use super::implementation::{Created, Implementation, Instance};
use super::launcher::{Launcher, arguments};
use super::workspace::Workspace;
use crate::device::Buffer;
use crate::result::{LOOP_INSTRUCTIONS, Metric};
use crate::workload::fault::Outcome;
use crate::workload::interface::{LaunchKind, Work};
use rayon::prelude::*;

/// In both kernels, a work-item's values depend on its place in its group modulo this.
const LANES: usize = 32;
// As in `cl/divergence.cl`.
const PATHS: usize = 32;
const PAIRS_IN_A_PATH: u32 = 16;
// As in `cl/loop_size.cl`.
const CHAINS: u64 = 8;
/// A float that has reached this no longer grows by adding 1.
const LARGEST_COUNT: u64 = 1 << 24;

pub const ALL: &[Implementation] = &[
    Implementation {
        kind: LaunchKind::Loop,
        least_instructions: |_| PATHS * 2 * PAIRS_IN_A_PATH as usize,
        ..Implementation::new("divergence", "diverge", Metric::PerClock, Divergence::create)
    },
    Implementation {
        kind: LaunchKind::Loop,
        least_instructions: |problem| problem[LOOP_INSTRUCTIONS] as usize,
        ..Implementation::new("loop_size", "long_loop", Metric::PerClock, LongLoop::create)
    },
];

fn expect_by_lane(
    launcher: &Launcher,
    out: &Buffer,
    of_lane: impl Fn(u32) -> u32 + Sync,
) -> Outcome {
    let size = launcher.group_size();
    let expected: Vec<u32> = (0..LANES.min(size) as u32).into_par_iter().map(&of_lane).collect();
    launcher.workspace.check(out, launcher.geometry.work_items(), |words| {
        expect_words(0, words, |id| expected[id % size % LANES])
    })
}

struct Divergence {
    paths: u32,
    out: Buffer,
}

impl Divergence {
    fn create(workspace: &mut Workspace) -> Created {
        let paths = workspace.parameter("paths") as u32;
        Ok(Box::new(Self { paths, out: workspace.output(workspace.work_items)? }))
    }
}

impl Instance for Divergence {
    fn work(&self) -> Work {
        Work::ops(f64::from(2 * PAIRS_IN_A_PATH))
    }

    fn run(&self, launcher: &mut Launcher) -> Outcome {
        launcher.launch_loop(arguments![&self.out, self.paths])
    }

    fn verify(&self, launcher: &Launcher) -> Outcome {
        let (paths, iterations) = (self.paths, launcher.iterations);
        expect_by_lane(launcher, &self.out, |lane| {
            let (mut x, mut y) = (2 * lane + 3, 5u32);
            for path in (0..iterations).map(|done| (lane + done) % paths) {
                for pair in (1..=PAIRS_IN_A_PATH).map(|pair| PAIRS_IN_A_PATH * path + pair) {
                    x = x.wrapping_mul(y).wrapping_add(4 * pair);
                    y = y.wrapping_mul(x).wrapping_add(4 * pair + 2);
                }
                (x, y) = if path % 2 == 1 { (x.wrapping_add(2), y) } else { (x, y ^ 2) };
            }
            x.wrapping_mul(33).wrapping_add(y)
        })
    }
}

struct LongLoop {
    instructions: u64,
    out: Buffer,
}

impl LongLoop {
    fn create(workspace: &mut Workspace) -> Created {
        let instructions = workspace.parameter(LOOP_INSTRUCTIONS) as u64;
        Ok(Box::new(Self { instructions, out: workspace.output(workspace.work_items)? }))
    }
}

impl Instance for LongLoop {
    fn work(&self) -> Work {
        Work::ops(self.instructions as f64)
    }

    fn run(&self, launcher: &mut Launcher) -> Outcome {
        launcher.launch_loop(arguments![&self.out, 1u32])
    }

    fn verify(&self, launcher: &Launcher) -> Outcome {
        let adds = u64::from(launcher.iterations) * self.instructions / CHAINS;
        expect_by_lane(launcher, &self.out, |lane| {
            (0..CHAINS)
                .map(|chain| (u64::from(lane) + chain + adds).min(LARGEST_COUNT) as u32)
                .sum()
        })
    }
}
