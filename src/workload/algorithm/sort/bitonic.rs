//! Bitonic sorts, in place.

use super::{Pairs, Ties};
use crate::device::{Arg, Buffer};
use crate::workload::algorithm::implementation::{Created, Instance};
use crate::workload::algorithm::launcher::{Launcher, arguments};
use crate::workload::algorithm::workspace::Workspace;
use crate::workload::fault::Outcome;
use crate::workload::interface::Work;

/// Pairs that a work-item of the tuned sort holds.
const HELD: usize = 16;

type SortMethod = fn(&mut Launcher, &Buffer, usize) -> Outcome;

pub fn by_steps(launcher: &mut Launcher, pairs: &Buffer, count: usize) -> Outcome {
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

pub struct BitonicSort {
    method: SortMethod,
    pairs: Pairs,
}

impl BitonicSort {
    pub fn create(workspace: &mut Workspace, method: SortMethod) -> Created {
        Ok(Box::new(Self { method, pairs: Pairs::new(workspace)? }))
    }
}

impl Instance for BitonicSort {
    fn work(&self) -> Work {
        self.pairs.work()
    }

    fn restore(&self, launcher: &Launcher) -> Outcome {
        self.pairs.restore(launcher)
    }

    fn run(&self, launcher: &mut Launcher) -> Outcome {
        (self.method)(launcher, &self.pairs.sorted, self.pairs.count)
    }

    fn verify(&self, launcher: &Launcher) -> Outcome {
        self.pairs.verify(launcher, Ties::InAnyOrder)
    }
}
