//! Bitonic sort of key-value pairs.

use super::launcher::arguments;
use super::pattern::Pattern;
use super::{Amount, Launcher, Made, Outcome, Parameter, Problem, Rig, SIZE, Workload};
use super::{expect_permutation, wrong};
use crate::device::{Arg, Buffer};
use crate::result::Metric;
use rayon::prelude::*;

/// Pairs that a work-item of the tuned sort holds.
const HELD: usize = 16;
const CPU_TILE: usize = 4096;

const KEY_BITS: Parameter = Parameter::new("key_bits", 32, [0, 32]);
const PARAMETERS: &[Parameter] = &[Parameter::new(SIZE, 1 << 20, [2, 1 << 28]), KEY_BITS];

pub const ALL: &[Workload] = &[
    Workload {
        takes_lone_items: false,
        ..Workload::new("sort_by_steps", "sort_step", Metric::ItemsPerSecond, PARAMETERS, |rig| {
            Sort::create(rig, by_steps)
        })
    },
    Workload::new(
        "sort_by_tiles",
        "merge_across_tiles",
        Metric::ItemsPerSecond,
        PARAMETERS,
        |rig| Sort::create(rig, by_tiles),
    ),
];

type Method = fn(&mut Launcher<'_>, &Buffer, usize) -> Outcome;

fn by_steps(launcher: &mut Launcher<'_>, pairs: &Buffer, count: usize) -> Outcome {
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
pub fn tile_size(launcher: &Launcher<'_>, bytes: usize, other_bytes: usize) -> usize {
    let least = if launcher.rig.target.is_cpu { CPU_TILE } else { 0 };
    launcher.fitting_locally((HELD * launcher.group_size()).max(least), bytes, other_bytes)
}

pub fn by_tiles(launcher: &mut Launcher<'_>, pairs: &Buffer, count: usize) -> Outcome {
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
    fn create(rig: &mut Rig<'_>, method: Method) -> Made {
        let count = rig.size();
        let mask = ((1u64 << rig.parameter(KEY_BITS.name)) - 1) as u32;
        let keys = Pattern { base: !mask, mask, ..Pattern::RANDOM };
        let (unsorted, pairs) = (rig.buffer(2 * count)?, rig.output(2 * count)?);
        rig.claim_on_host(2 * count)?;
        let input: Vec<[u32; 2]> =
            (0..count).into_par_iter().map(|index| [keys.word(index), index as u32]).collect();
        rig.write(&unsorted, input.as_flattened())?;
        Ok(Box::new(Self { method, count, keys, unsorted, pairs }))
    }
}

impl Problem for Sort {
    fn amount(&self) -> Amount {
        Amount { items: Some(self.count as f64), ..Amount::default() }
    }

    fn restore(&self, rig: &Rig<'_>) -> Outcome {
        Ok(rig.queue.copy(&self.unsorted, &self.pairs)?)
    }

    fn run(&self, launcher: &mut Launcher<'_>) -> Outcome {
        (self.method)(launcher, &self.pairs, self.count)
    }

    fn verify(&self, launcher: &Launcher<'_>) -> Outcome {
        let words = launcher.rig.read(&self.pairs, 2 * self.count)?;
        let pairs: &[[u32; 2]] = words.as_chunks().0;
        if let Some(place) = pairs.par_windows(2).position_first(|two| two[0][0] > two[1][0]) {
            return Err(wrong(format!("the keys at {place} and {} are out of order", place + 1)));
        }
        if let Some(place) =
            pairs.par_iter().position_first(|[key, value]| *key != self.keys.word(*value as usize))
        {
            return Err(wrong(format!("the key at {place} has lost its value")));
        }
        expect_permutation("the value", pairs.iter().map(|[_, value]| *value))
    }
}
