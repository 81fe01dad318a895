//! A copy while the device does something else: the opposite copy, or a kernel. They are timed on the host.

use super::compare::expect_words;
use super::implementation::{Created, Implementation, Instance};
use super::launcher::{Launcher, arguments};
use super::pattern::{Pattern, compute_into};
use super::transfer::Transfer;
use super::workspace::Workspace;
use crate::device::{BackgroundCopy, Buffer, Geometry};
use crate::result::{Metric, PARTS, Parts, TO_DEVICE};
use crate::workload::fault::Outcome;
use crate::workload::interface::{LaunchKind, Work};
use std::cell::{Cell, RefCell};

/// The kernel takes one step for this many bytes of the copy, which makes the two about equally long.
const BYTES_PER_STEP: usize = 512;
/// The kernel's work-items start from this many different values.
const STARTS: usize = 4;

pub const ALL: &[Implementation] = &[
    Implementation {
        kind: LaunchKind::Copy,
        ..Implementation::new("both_ways", "", Metric::BytesPerSecond, BothWays::create)
    },
    Implementation {
        takes_lone_items: false,
        ..Implementation::new(
            "copy_beside_kernel",
            "keep_busy",
            Metric::LatencySeconds,
            CopyBesideKernel::create,
        )
    },
];

/// A copy from or to pinned memory on a second queue, with the check of what it has moved.
struct SideCopy {
    copy: RefCell<Box<dyn BackgroundCopy>>,
    device: Buffer,
    is_to_device: bool,
}

impl SideCopy {
    fn new(workspace: &mut Workspace, is_to_device: bool) -> Outcome<Self> {
        let words = workspace.size() / 4;
        let (device, on_host) = if is_to_device {
            (workspace.output(words)?, Pattern::RANDOM)
        } else {
            (workspace.input(words, Pattern::RANDOM)?, Pattern::constant(0))
        };
        workspace.claim_on_host(words)?;
        let mut copy = workspace.device().background_copy(&device, words, is_to_device)?;
        compute_into(0, copy.host_words()?, |index| on_host.word(index));
        Ok(Self { copy: copy.into(), device, is_to_device })
    }

    fn verify(&self, workspace: &Workspace) -> Outcome {
        let check = |first: usize, words: &[u32]| {
            expect_words(first, words, |index| Pattern::RANDOM.word(index))
        };
        let mut copy = self.copy.borrow_mut();
        let on_host = copy.host_words()?;
        if self.is_to_device {
            workspace.check_pieces(&self.device, on_host.len(), check)
        } else {
            check(0, on_host)
        }
    }
}

/// One direction is timed, while the other runs for longer so that it covers the whole time.
struct BothWays {
    timed: Transfer,
    opposite: SideCopy,
    /// Set once the opposite copies have ended before the timed one. Only one of them then goes
    /// ahead of it, so that a driver which makes copies in turn shows half of its rate.
    takes_turns: Cell<bool>,
}

impl BothWays {
    fn create(workspace: &mut Workspace) -> Created {
        let is_to_device = workspace.parameter(TO_DEVICE) == 1;
        Ok(Box::new(Self {
            timed: Transfer::pinned(workspace, is_to_device)?,
            opposite: SideCopy::new(workspace, !is_to_device)?,
            takes_turns: Cell::new(false),
        }))
    }
}

impl Instance for BothWays {
    fn work(&self) -> Work {
        self.timed.work()
    }

    fn poison_host(&self) {
        self.timed.poison_host();
    }

    fn restore(&self, _: &Launcher) -> Outcome {
        Ok(self.opposite.copy.borrow_mut().wait()?)
    }

    fn run(&self, launcher: &mut Launcher) -> Outcome {
        let mut opposite = self.opposite.copy.borrow_mut();
        let copies = if self.takes_turns.get() { 1 } else { 3 };
        (0..copies).try_for_each(|_| opposite.start())?;
        self.timed.run(launcher)?;
        self.takes_turns.set(self.takes_turns.get() || opposite.has_ended());
        Ok(())
    }

    fn verify(&self, launcher: &Launcher) -> Outcome {
        self.opposite.verify(&launcher.workspace)?;
        self.timed.verify(launcher)
    }

    fn remark(&self) -> Option<String> {
        let remark =
            "the driver makes the two copies one after the other, so the time is that of both";
        self.takes_turns.get().then(|| remark.into())
    }
}

/// A copy to the device, a kernel that only computes, or the two at once.
struct CopyBesideKernel {
    copy: Option<SideCopy>,
    /// The kernel's output, and the value that it should reach from each start.
    kernel: Option<(Buffer, [u32; STARTS])>,
    steps: usize,
}

impl CopyBesideKernel {
    fn create(workspace: &mut Workspace) -> Created {
        let (parts, steps) = (workspace.parameter(PARTS), workspace.size() / BYTES_PER_STEP);
        let has_copy = parts != Parts::Kernel as usize;
        let copy = has_copy.then(|| SideCopy::new(workspace, true)).transpose()?;
        let target = workspace.target();
        let work_items = (target.compute_units * target.max_group_size) as usize;
        let has_kernel = parts != Parts::Copy as usize;
        let out = has_kernel.then(|| workspace.output(work_items)).transpose()?;
        // As in `cl/memory.cl`.
        let step = |x: u32, _| x.wrapping_mul(0x9e37_79b1).wrapping_add(x >> 15);
        let ends = std::array::from_fn(|start| (0..steps).fold(start as u32 + 1, step));
        Ok(Box::new(Self { copy, kernel: out.map(|out| (out, ends)), steps }))
    }

    /// One group on each compute unit. A CPU, whose copy needs a core, keeps only one of them busy.
    fn geometry(launcher: &Launcher) -> Geometry {
        let target = launcher.workspace.target();
        if target.profile.shares_host_cores {
            return Geometry { groups: 1, group_size: launcher.group_size().min(STARTS) };
        }
        Geometry { groups: target.compute_units as usize, ..launcher.geometry }
    }
}

impl Instance for CopyBesideKernel {
    fn work(&self) -> Work {
        Work { steps: Some(1.0), ..Work::default() }
    }

    fn run(&self, launcher: &mut Launcher) -> Outcome {
        let mut copy = self.copy.as_ref().map(|side| side.copy.borrow_mut());
        copy.iter_mut().try_for_each(|copy| copy.start())?;
        if let Some((out, _)) = &self.kernel {
            let geometry = Self::geometry(launcher);
            launcher.bound("keep_busy", arguments![out, self.steps])?.enqueue_untimed(geometry)?;
            launcher.workspace.device().finish()?;
        }
        Ok(copy.iter_mut().try_for_each(|copy| copy.wait())?)
    }

    fn verify(&self, launcher: &Launcher) -> Outcome {
        self.copy.iter().try_for_each(|copy| copy.verify(&launcher.workspace))?;
        self.kernel.iter().try_for_each(|(out, ends)| {
            launcher.workspace.check(out, Self::geometry(launcher).work_items(), |words| {
                expect_words(0, words, |id| ends[id % STARTS])
            })
        })
    }
}
