//! The host's side of `cl/look_back.cl`, in which a group waits for the sums of earlier groups.

use crate::device::Buffer;
use crate::workload::algorithm::launcher::{Launcher, arguments};
use crate::workload::algorithm::pattern::Pattern;
use crate::workload::algorithm::workspace::Workspace;
use crate::workload::fault::{Fault, Outcome};

pub struct LookBack {
    /// The tickets, and what each tile has published.
    pub state: Buffer,
    /// Set by a group whose wait ran out. No run clears it, so one check covers them all.
    pub gave_up: Buffer,
}

impl LookBack {
    pub fn new(workspace: &mut Workspace, state_words: usize) -> Outcome<Self> {
        let state = workspace.output(state_words)?;
        Ok(Self { state, gave_up: workspace.input(1, Pattern::constant(0))? })
    }

    /// Every run needs it, so it is timed.
    pub fn clear(&self, launcher: &mut Launcher, state_words: usize) -> Outcome {
        let vectors = state_words.div_ceil(4);
        let groups = vectors.div_ceil(launcher.group_size());
        launcher.launch("clear_state", groups, arguments![&self.state, vectors])
    }

    pub fn verify(&self, launcher: &Launcher) -> Outcome {
        match launcher.workspace.read(&self.gave_up, 1)?[0] {
            0 => Ok(()),
            _ => Err(Fault::wrong_output(
                "a work-group gave up waiting for an earlier one, which the device did not keep running",
            )),
        }
    }
}

/// A tile's length, from the define `each` that counts a work-item's parts of `width` elements.
/// The state has room only for tiles of at least `least`.
pub fn tile_size(launcher: &Launcher, each: &str, width: usize, least: usize) -> Outcome<usize> {
    let parts = launcher.tuning.get(each).filter(|parts| (1..=1024).contains(*parts));
    let parts = parts.ok_or_else(|| {
        Fault::mistake(format!("this workload needs `{each}` under `defines`, from 1 to 1024"))
    })?;
    match *parts as usize * width * launcher.group_size() {
        tile if tile >= least => Ok(tile),
        tile => Err(Fault::unsupported(format!("a tile of {tile} is under the least, {least}"))),
    }
}
