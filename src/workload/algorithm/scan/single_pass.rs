//! An exclusive scan that reads its input once: each tile looks back for the sum before it.

use super::look_back::{LookBack, tile_size};
use super::{LEAST_TILE, Sums};
use crate::workload::algorithm::implementation::{Created, Instance};
use crate::workload::algorithm::launcher::{Launcher, arguments};
use crate::workload::algorithm::workspace::Workspace;
use crate::workload::fault::Outcome;
use crate::workload::interface::Work;

/// The ticket has a cache line to itself.
const HEADER_WORDS: usize = 32;
const STATUS_WORDS: usize = 8;

pub struct SinglePassScan {
    sums: Sums,
    look_back: LookBack,
}

fn state_words(tiles: usize) -> usize {
    HEADER_WORDS + STATUS_WORDS * tiles
}

impl SinglePassScan {
    pub fn create(workspace: &mut Workspace) -> Created {
        let sums = Sums::new(workspace)?;
        let look_back = LookBack::new(workspace, state_words(sums.count.div_ceil(LEAST_TILE)))?;
        Ok(Box::new(Self { sums, look_back }))
    }
}

impl Instance for SinglePassScan {
    fn work(&self) -> Work {
        self.sums.work()
    }

    fn run(&self, launcher: &mut Launcher) -> Outcome {
        let (Sums { count, input, output }, LookBack { state, gave_up }) =
            (&self.sums, &self.look_back);
        let tiles = count.div_ceil(tile_size(launcher, "VECTORS_PER_ITEM", 4, LEAST_TILE)?);
        self.look_back.clear(launcher, state_words(tiles))?;
        let arguments = arguments![input, count.div_ceil(4), output, state, gave_up];
        launcher.launch(launcher.main_kernel, tiles, arguments)
    }

    fn verify(&self, launcher: &Launcher) -> Outcome {
        self.look_back.verify(launcher)?;
        self.sums.verify(launcher)
    }
}
