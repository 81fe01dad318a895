//! What each algorithm has to provide.

use super::launcher::Launcher;
use super::workspace::Workspace;
use crate::hardware::Target;
use crate::result::{Metric, Params};
use crate::workload::fault::Outcome;
use crate::workload::interface::{InstructionSize, LaunchKind, Work};

pub type Created = Outcome<Box<dyn Instance>>;

pub const PLACEMENT: &str = "placement";

/// The code of the `suite::Algorithm` that has the same name.
pub struct Implementation {
    pub name: &'static str,
    /// The kernel that does most of the work, which `inspect` shows.
    pub kernel: &'static str,
    pub metric: Metric,
    pub kind: LaunchKind,
    /// Whether its kernels work in groups of one work-item, which a CPU prefers.
    pub takes_lone_items: bool,
    /// Whether its kernel may offer a shorter loop, for the test of folding.
    pub has_short_loop: bool,
    /// How many addresses a GPU tries it at, as the tuning `placement`. Most have only one.
    pub placements: usize,
    /// How often its kernel must hold each instruction that the suite names, at a tuning.
    pub least_instructions: fn(&Params) -> usize,
    /// Makes the input on the device, and the reference on the host.
    pub create: fn(&mut Workspace) -> Created,
}

impl Implementation {
    /// The commonest kind: a batch whose time follows its size, in groups of any size.
    pub const fn new(
        name: &'static str,
        kernel: &'static str,
        metric: Metric,
        create: fn(&mut Workspace) -> Created,
    ) -> Self {
        Self {
            name,
            kernel,
            metric,
            kind: LaunchKind::Batch { power: 1 },
            takes_lone_items: true,
            has_short_loop: false,
            placements: 1,
            least_instructions: |_| 1,
            create,
        }
    }
}

/// An algorithm with one input, on the device.
pub trait Instance {
    /// Of one run, or for a loop of one iteration of one work-item.
    fn work(&self) -> Work;

    /// The most operations per clock per CU, where that is under what the device can issue.
    fn ceiling(&self, _: &Target) -> Option<f64> {
        None
    }

    /// Undoes the last run. It is not timed.
    fn restore(&self, _: &Launcher) -> Outcome {
        Ok(())
    }

    /// Spoils an output that lies in the host's memory.
    fn poison_host(&self) {}

    fn run(&self, launcher: &mut Launcher) -> Outcome;

    /// Checks the output of the run that `launcher` has just made.
    fn verify(&self, launcher: &Launcher) -> Outcome;

    /// Whether `verify` covers only some of the work-items of a long loop.
    fn samples_long_loops(&self) -> bool {
        false
    }

    /// Whether a chain's kernel takes a whole group, to warm the caches for its first work-item.
    fn warms_with_a_group(&self) -> bool {
        false
    }

    /// For a loop that is one chain of instructions, and so shows their latency.
    fn chained_instruction(&self) -> Option<InstructionSize> {
        None
    }

    /// What its row should say about the input.
    fn remark(&self) -> Option<String> {
        None
    }

    /// The time that one thread of the host took for the same job.
    fn host_seconds(&self) -> Option<f64> {
        None
    }
}
