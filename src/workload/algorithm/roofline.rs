//! The roofline: multiply-adds on floats that come from one level of memory.

use super::compare::expect_equal;
use super::implementation::{Created, Implementation, Instance};
use super::launcher::{Launcher, arguments};
use super::pattern::Pattern;
use super::streams::{BLOCK_WORDS, BlockLayout, blocks_read, checked_ids, lanes_per_block};
use super::workspace::Workspace;
use crate::device::Buffer;
use crate::hardware::Target;
use crate::result::{Metric, binary};
use crate::workload::fault::{Fault, Outcome};
use crate::workload::interface::{LaunchKind, Work};
use rayon::prelude::*;
use std::collections::HashMap;

/// Eighths from 1 to 1.875.
const VALUES: Pattern = Pattern { base: 0x3f80_0000, mask: 0x0070_0000, ..Pattern::RANDOM };
/// Every first-level cache holds this much, and it is the size of the copy in `cl/roofline.cl`.
const SMALL_SET: u64 = 8 << 10;
const LARGEST_CACHED_SET: u64 = 8 << 20;
const LARGEST_SET: u64 = 2 << 30;
/// A cache then serves at most one read in this many.
const TIMES_THE_CACHE: u64 = 64;
const LEAST_GLOBAL_SET: u64 = 256 << 20;

pub const ALL: &[Implementation] = &[
    level("roofline_local", "from_local", |workspace| RooflineReads::create(workspace, SMALL_SET)),
    level("roofline_first_cache", "from_global", |workspace| {
        RooflineReads::of_level(workspace, |_| Some(SMALL_SET))
    }),
    level("roofline_last_cache", "from_global", |workspace| {
        RooflineReads::of_level(workspace, last_cache_set)
    }),
    level("roofline_global", "from_global", |workspace| {
        RooflineReads::of_level(workspace, global_set)
    }),
];

const fn level(
    name: &'static str,
    kernel: &'static str,
    create: fn(&mut Workspace) -> Created,
) -> Implementation {
    Implementation {
        kind: LaunchKind::Loop,
        least_instructions: |_| 256,
        ..Implementation::new(name, kernel, Metric::PerClock, create)
    }
}

/// The cache's size is that of the largest card of its kind, so only a quarter is counted on.
fn last_cache_set(target: &Target) -> Option<u64> {
    target
        .cache_bytes
        .map(|bytes| (bytes / 4).min(LARGEST_CACHED_SET))
        .filter(|set| *set > 4 * SMALL_SET)
}

fn global_set(target: &Target) -> Option<u64> {
    let wanted =
        (TIMES_THE_CACHE * target.cache_bytes.unwrap_or(0)).clamp(LEAST_GLOBAL_SET, LARGEST_SET);
    Some(wanted.min(target.memory.total_bytes / 2).min(target.memory.buffer_bytes))
}

struct RooflineReads {
    blocks: usize,
    /// Work-items that share a block.
    lanes: usize,
    /// Words in each of a work-item's reads.
    width: usize,
    ops_per_word: usize,
    input: Buffer,
    out: Buffer,
}

impl RooflineReads {
    fn of_level(workspace: &mut Workspace, usual_set: fn(&Target) -> Option<u64>) -> Created {
        let given = Some(workspace.parameter("set_kib") as u64 * 1024).filter(|bytes| *bytes > 0);
        let bytes = given.or(usual_set(workspace.target())).ok_or_else(|| {
            Fault::unsupported(
                "the size of this cache is not known; give a working set with --problem set_kib=",
            )
        })?;
        Self::create(workspace, bytes)
    }

    fn create(workspace: &mut Workspace, bytes: u64) -> Created {
        let blocks = (bytes as usize / 4 / BLOCK_WORDS).max(1);
        let width = workspace.fixed_define("WORDS").unwrap_or(4).clamp(4, 16);
        Ok(Box::new(Self {
            blocks,
            lanes: lanes_per_block(workspace.target()).min(BLOCK_WORDS / 4 / width),
            width,
            ops_per_word: workspace.parameter("ops_per_word"),
            input: workspace.input(blocks * BLOCK_WORDS, VALUES)?,
            out: workspace.output(workspace.work_items)?,
        }))
    }
}

/// What a block adds to a work-item's total: the bits of one sum for each word of its vectors.
fn share(block: usize, lane: usize, layout: BlockLayout, ops_per_word: usize) -> u32 {
    let sum = |word: usize| {
        let own = layout.places(lane, word);
        own.map(|at| f32::from_bits(VALUES.word(block * BLOCK_WORDS + at))).sum::<f32>()
    };
    (0..layout.vector_words)
        .map(|word| (sum(word) * ops_per_word as f32).to_bits())
        .fold(0, u32::wrapping_add)
}

impl Instance for RooflineReads {
    fn samples_long_loops(&self) -> bool {
        true
    }

    fn work(&self) -> Work {
        let words = (BLOCK_WORDS / self.lanes) as f64;
        Work { bytes: Some(4.0 * words), ..Work::ops(words * self.ops_per_word as f64) }
    }

    fn remark(&self) -> Option<String> {
        Some(format!("its working set is {}B", binary((4 * BLOCK_WORDS * self.blocks) as i64)))
    }

    fn run(&self, launcher: &mut Launcher) -> Outcome {
        let Self { blocks, lanes, ops_per_word, .. } = *self;
        launcher.launch_loop(arguments![&self.out, &self.input, blocks, lanes, ops_per_word, 1u32])
    }

    fn verify(&self, launcher: &Launcher) -> Outcome {
        let totals = launcher.workspace.read(&self.out, launcher.geometry.work_items())?;
        let (Self { blocks, lanes, width, ops_per_word, .. }, iterations) =
            (self, launcher.iterations);
        let mut layout = BlockLayout::new(*lanes, *width, launcher);
        if launcher.main_kernel == "from_local" && layout.load_words < layout.vector_words {
            layout.load_words = 1;
        }
        checked_ids(totals.len(), iterations).into_par_iter().try_for_each(|id| {
            let mut shares = HashMap::new();
            let of_block = |block: usize| {
                *shares
                    .entry(block)
                    .or_insert_with(|| share(block, id % lanes, layout, *ops_per_word))
            };
            let expected = blocks_read(id / lanes, *blocks, iterations)
                .map(of_block)
                .fold(0, u32::wrapping_add);
            expect_equal("a work-item's total", totals[id], expected)
        })
    }
}
