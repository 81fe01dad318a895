//! A stable radix sort, from the lowest digit to the highest.

use super::Pairs;
use crate::device::{Arg, Buffer};
use crate::workload::algorithm::implementation::{Created, Instance};
use crate::workload::algorithm::launcher::{Launcher, arguments};
use crate::workload::algorithm::scan::Scanner;
use crate::workload::algorithm::scan::look_back::{LookBack, tile_size};
use crate::workload::algorithm::workspace::Workspace;
use crate::workload::fault::{Fault, Outcome};
use crate::workload::interface::Work;

pub struct RadixSort {
    pairs: Pairs,
    /// The passes go to it and back. Their number is even.
    spare: Buffer,
    three_kernels: ThreeKernels,
    one_sweep: OneSweep,
}

impl RadixSort {
    pub fn create(workspace: &mut Workspace) -> Created {
        let pairs = Pairs::new(workspace)?;
        Ok(Box::new(Self {
            spare: workspace.output(2 * pairs.count)?,
            three_kernels: ThreeKernels::new(workspace, pairs.count)?,
            one_sweep: OneSweep::new(workspace, pairs.count)?,
            pairs,
        }))
    }
}

impl Instance for RadixSort {
    fn work(&self) -> Work {
        self.pairs.work()
    }

    fn restore(&self, launcher: &Launcher) -> Outcome {
        self.pairs.restore(launcher)
    }

    fn run(&self, launcher: &mut Launcher) -> Outcome {
        let (buffers, count) = ([&self.pairs.sorted, &self.spare], self.pairs.count);
        let is_set = |name: &str| launcher.tuning.get(name).is_some_and(|value| *value != 0);
        if is_set("ONE_SWEEP") {
            self.one_sweep.sort(launcher, buffers, count)
        } else if is_set("BYTE_DIGITS") {
            self.three_kernels.sort_by_bytes(launcher, buffers, count)
        } else {
            self.three_kernels.sort(launcher, buffers, count)
        }
    }

    fn verify(&self, launcher: &Launcher) -> Outcome {
        self.one_sweep.look_back.verify(launcher)?;
        self.pairs.verify(launcher, super::Ties::InFirstOrder)
    }
}

/// The launches of `cl/radix.cl` and `cl/radix_bytes.cl`: for each digit a count, a scan and a scatter.
struct ThreeKernels {
    /// For each digit in turn, a word for each tile.
    starts: Buffer,
    scanner: Scanner,
}

impl ThreeKernels {
    const DIGIT_BITS: usize = 4;
    const DIGITS: usize = 1 << Self::DIGIT_BITS;
    const LEAST_TILE: usize = 512;
    /// The kernels count in 16 bits, and a CPU's tile should stay in its nearest caches.
    const MOST_TILE: usize = 4096;
    /// Each run has its own counters, and more would crowd the pairs out of 16 KiB.
    const MOST_RUNS: usize = 128;
    const USUAL_RUN_LENGTH: usize = 16;

    // As in `cl/radix_bytes.cl`.
    const BYTE_DIGITS: usize = 256;
    const PAIRS_PER_ITEM: usize = 15;
    const LEAST_GROUP: usize = 64;

    fn new(workspace: &mut Workspace, count: usize) -> Outcome<Self> {
        let by_bytes = Self::BYTE_DIGITS * count.div_ceil(Self::PAIRS_PER_ITEM * Self::LEAST_GROUP);
        let words = by_bytes.max(Self::DIGITS * count.div_ceil(Self::LEAST_TILE));
        Ok(Self { starts: workspace.output(words)?, scanner: Scanner::new(workspace, words)? })
    }

    fn sort_by_bytes(
        &self,
        launcher: &mut Launcher,
        buffers: [&Buffer; 2],
        count: usize,
    ) -> Outcome {
        if launcher.group_size() < Self::LEAST_GROUP {
            return Err(Fault::unsupported(format!(
                "it needs groups of {} or more",
                Self::LEAST_GROUP
            )));
        }
        let (tile, starts) = (Self::PAIRS_PER_ITEM * launcher.group_size(), &self.starts);
        let tiles = count.div_ceil(tile);
        for pass in 0..4 {
            let (from, to) = (buffers[pass % 2], buffers[1 - pass % 2]);
            launcher.launch("count_digits", tiles, arguments![from, count, pass, starts])?;
            self.scanner.scan(launcher, starts, starts, Self::BYTE_DIGITS * tiles)?;
            launcher.launch(
                launcher.main_kernel,
                tiles,
                arguments![from, count, pass, starts, Arg::Local(8 * tile), to],
            )?;
        }
        Ok(())
    }

    fn sort(&self, launcher: &mut Launcher, buffers: [&Buffer; 2], count: usize) -> Outcome {
        let runs = launcher.group_size().min(Self::MOST_RUNS);
        let (table, sums) = (2 * Self::DIGITS * runs, 4 * runs);
        let least = launcher.workspace.target().profile.least_tile;
        let wanted = (Self::USUAL_RUN_LENGTH * runs).max(least).min(Self::MOST_TILE);
        // A pair takes 8 bytes and its place 2. The run is made odd, to start in a bank of its own.
        let fitting = launcher.fitting_locally(wanted, 10, table + sums + 10 * runs);
        let length = (fitting.max(Self::LEAST_TILE) / runs) | 1;
        let (tile, starts) = (runs * length, &self.starts);
        let tiles = count.div_ceil(tile);
        let [table, sums, staged, order] = [table, sums, 8 * tile, 2 * tile].map(Arg::Local);
        for pass in 0..32 / Self::DIGIT_BITS {
            let (from, to) = (buffers[pass % 2], buffers[1 - pass % 2]);
            let common = arguments![from, count, runs, length, pass, starts, table, sums];
            launcher.launch("count_digits", tiles, common)?;
            self.scanner.scan(launcher, starts, starts, Self::DIGITS * tiles)?;
            let all = [&common[..], arguments![staged, order, to]].concat();
            launcher.launch(launcher.main_kernel, tiles, &all)?;
        }
        Ok(())
    }
}

/// The launches of `cl/radix_ptx.cl`: one count of all the digits, and then a scatter for each.
struct OneSweep {
    look_back: LookBack,
}

impl OneSweep {
    const PASSES: usize = 4;
    const DIGITS: usize = 256;
    const LEAST_TILE: usize = 2048;
    /// Every counting group adds all its counts to the totals, so there are few of them.
    const COUNTING_GROUPS_PER_UNIT: usize = 8;

    /// A row of tickets, a row of totals for each pass, and a row of statuses for each tile.
    fn state_words(tiles: usize) -> usize {
        Self::DIGITS * (1 + Self::PASSES + tiles)
    }

    fn new(workspace: &mut Workspace, count: usize) -> Outcome<Self> {
        let words = Self::state_words(count.div_ceil(Self::LEAST_TILE));
        Ok(Self { look_back: LookBack::new(workspace, words)? })
    }

    fn sort(&self, launcher: &mut Launcher, buffers: [&Buffer; 2], count: usize) -> Outcome {
        let tiles = count.div_ceil(tile_size(launcher, "PAIRS_PER_ITEM", 1, Self::LEAST_TILE)?);
        let LookBack { state, gave_up } = &self.look_back;
        let units = launcher.workspace.target().compute_units as usize;
        self.look_back.clear(launcher, Self::state_words(tiles))?;
        let groups = tiles.min(Self::COUNTING_GROUPS_PER_UNIT * units);
        launcher.launch("count_digits", groups, arguments![buffers[0], count, state])?;
        for pass in 0..Self::PASSES {
            let (from, to) = (buffers[pass % 2], buffers[1 - pass % 2]);
            let arguments = arguments![from, count, pass, to, state, gave_up];
            launcher.launch(launcher.main_kernel, tiles, arguments)?;
        }
        Ok(())
    }
}
