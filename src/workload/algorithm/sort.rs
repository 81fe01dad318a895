//! Bitonic sort of key-value pairs.

use super::compare::{expect_permutation, wrong};
use super::implementation::{Created, Implementation, Instance};
use super::launcher::{Launcher, arguments};
use super::pattern::Pattern;
use super::workspace::Workspace;
use crate::device::{Arg, Buffer};
use crate::result::Metric;
use crate::workload::fault::Outcome;
use crate::workload::interface::Work;
use rayon::prelude::*;

/// Pairs that a work-item of the tuned sort holds.
const HELD: usize = 16;

const KEY_BITS: &str = "key_bits";

pub const ALL: &[Implementation] = &[
    Implementation {
        takes_lone_items: false,
        ..Implementation::new("sort_by_steps", "sort_step", Metric::ItemsPerSecond, |workspace| {
            Sort::create(workspace, by_steps)
        })
    },
    Implementation::new(
        "sort_by_tiles",
        "merge_across_tiles",
        Metric::ItemsPerSecond,
        |workspace| Sort::create(workspace, by_tiles),
    ),
];

type Method = fn(&mut Launcher, &Buffer, usize) -> Outcome;

fn by_steps(launcher: &mut Launcher, pairs: &Buffer, count: usize) -> Outcome {
    let padded = count.next_power_of_two();
    let groups = (padded / 2).div_ceil(launcher.group_size());
    for top in 0..padded.ilog2() {
        for bit in (0..=top).rev() {
            let stride = 1usize << bit;
            let mask = if bit == top { 2 * stride - 1 } else { stride };
            launcher.launch("sort_step", groups, arguments![pairs, count, stride, mask])?;
        }
    }
    Ok(())
}

/// The pairs that one group sorts in local memory, where each takes `bytes` of it.
pub fn tile_size(launcher: &Launcher, bytes: usize, other_bytes: usize) -> usize {
    let least = launcher.workspace.target().profile.least_tile;
    launcher.fitting_locally((HELD * launcher.group_size()).max(least), bytes, other_bytes)
}

pub fn by_tiles(launcher: &mut Launcher, pairs: &Buffer, count: usize) -> Outcome {
    let size = tile_size(launcher, 8, 0);
    let in_tiles = arguments![pairs, count, size, Arg::Local(8 * size)];
    let sets_per_group = launcher.group_size().max(size / HELD);
    launcher.launch("sort_tiles", count.div_ceil(size), in_tiles)?;
    for top in size.ilog2()..count.next_power_of_two().ilog2() {
        for bit in (size.ilog2()..=top).rev().step_by(4) {
            let stride = 1usize << (bit - 3);
            let sets = count.next_multiple_of(HELD * stride) / HELD;
            launcher.launch(
                "merge_across_tiles",
                sets.div_ceil(sets_per_group),
                arguments![pairs, count, sets, sets_per_group, stride, u32::from(bit == top)],
            )?;
        }
        launcher.launch("merge_tiles", count.div_ceil(size), in_tiles)?;
    }
    Ok(())
}

struct Sort {
    method: Method,
    count: usize,
    keys: Pattern,
    unsorted: Buffer,
    pairs: Buffer,
}

impl Sort {
    /// Each value is the place where its pair began. Short keys have their other bits set, so that
    /// some equal the key that stands in for places past the end.
    fn create(workspace: &mut Workspace, method: Method) -> Created {
        let count = workspace.size();
        let mask = ((1u64 << workspace.parameter(KEY_BITS)) - 1) as u32;
        let keys = Pattern { base: !mask, mask, ..Pattern::RANDOM };
        let (unsorted, pairs) = (workspace.buffer(2 * count)?, workspace.output(2 * count)?);
        workspace.claim_on_host(2 * count)?;
        let word = |index: usize| {
            if index.is_multiple_of(2) { keys.word(index / 2) } else { index as u32 / 2 }
        };
        workspace.write_each(&unsorted, 2 * count, word)?;
        Ok(Box::new(Self { method, count, keys, unsorted, pairs }))
    }
}

impl Instance for Sort {
    fn work(&self) -> Work {
        Work { items: Some(self.count as f64), ..Work::default() }
    }

    fn restore(&self, launcher: &Launcher) -> Outcome {
        Ok(launcher.workspace.device().copy(&self.unsorted, &self.pairs)?)
    }

    fn run(&self, launcher: &mut Launcher) -> Outcome {
        (self.method)(launcher, &self.pairs, self.count)
    }

    fn verify(&self, launcher: &Launcher) -> Outcome {
        let keys = self.keys;
        launcher.workspace.check(&self.pairs, 2 * self.count, |words| {
            let pairs: &[[u32; 2]] = words.as_chunks().0;
            if let Some(place) = pairs.par_windows(2).position_first(|two| two[0][0] > two[1][0]) {
                return Err(wrong(format!(
                    "the keys at {place} and {} are out of order",
                    place + 1
                )));
            }
            if let Some(place) =
                pairs.par_iter().position_first(|[key, value]| *key != keys.word(*value as usize))
            {
                return Err(wrong(format!("the key at {place} has lost its value")));
            }
            expect_permutation("the value", pairs, |[_, value]| *value)
        })
    }
}
