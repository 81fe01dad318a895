//! Copies between the host and the device, timed on the host.

use super::compare::expect_words;
use super::implementation::{Created, Implementation, Instance};
use super::launcher::Launcher;
use super::pattern::{Pattern, compute_into};
use super::workspace::Workspace;
use crate::device::{Access, Buffer};
use crate::result::Metric;
use crate::workload::context::HostMemory;
use crate::workload::fault::Outcome;
use crate::workload::interface::{LaunchKind, Work};
use std::cell::RefCell;

/// Small copies in one run, to outlast the host timer's own cost.
const SMALL_COPIES: usize = 32;

#[derive(Clone, Copy, PartialEq)]
enum Route {
    Pageable,
    /// From memory that the driver allocated, which it can reach directly.
    Pinned,
    /// The host maps the device's buffer and does the copying, since a bare map may move nothing.
    Mapped,
}

pub const ALL: &[Implementation] = &[
    large("pageable_to_device", |workspace| Transfer::create(workspace, Route::Pageable, true)),
    large("pageable_to_host", |workspace| Transfer::create(workspace, Route::Pageable, false)),
    large("pinned_to_device", |workspace| Transfer::create(workspace, Route::Pinned, true)),
    large("pinned_to_host", |workspace| Transfer::create(workspace, Route::Pinned, false)),
    large("mapped_to_device", |workspace| Transfer::create(workspace, Route::Mapped, true)),
    large("mapped_to_host", |workspace| Transfer::create(workspace, Route::Mapped, false)),
    small("small_copy_to_device", |workspace| Transfer::small(workspace, true)),
    small("small_copy_to_host", |workspace| Transfer::small(workspace, false)),
];

const fn large(name: &'static str, create: fn(&mut Workspace) -> Created) -> Implementation {
    Implementation {
        kind: LaunchKind::Copy,
        ..Implementation::new(name, "", Metric::BytesPerSecond, create)
    }
}

const fn small(name: &'static str, create: fn(&mut Workspace) -> Created) -> Implementation {
    Implementation { metric: Metric::LatencySeconds, ..large(name, create) }
}

pub struct Transfer {
    route: Route,
    is_to_device: bool,
    is_small: bool,
    words: usize,
    host: RefCell<HostMemory>,
    device: Buffer,
}

impl Transfer {
    fn create(workspace: &mut Workspace, route: Route, is_to_device: bool) -> Created {
        Ok(Box::new(Self::new(workspace, route, is_to_device)?))
    }

    pub fn pinned(workspace: &mut Workspace, is_to_device: bool) -> Outcome<Self> {
        Self::new(workspace, Route::Pinned, is_to_device)
    }

    fn small(workspace: &mut Workspace, is_to_device: bool) -> Created {
        Ok(Box::new(Self {
            is_small: true,
            ..Self::new(workspace, Route::Pageable, is_to_device)?
        }))
    }

    fn new(workspace: &mut Workspace, route: Route, is_to_device: bool) -> Outcome<Self> {
        let words = workspace.size() / 4;
        let device = if is_to_device {
            workspace.output(words)?
        } else {
            workspace.input(words, Pattern::RANDOM)?
        };
        workspace.claim_on_host(words)?;
        let mut host = match route {
            Route::Pinned => workspace.context.pinned(words)?,
            _ if workspace.target().profile.shares_host_cores => {
                let mut first_word = workspace.device().map(&device, 1, Access::Read)?;
                HostMemory::pageable_apart_from(words, first_word.words())
            }
            _ => HostMemory::pageable(words),
        };
        let start = if is_to_device { Pattern::RANDOM } else { Pattern::constant(0) };
        compute_into(0, host.words(), |index| start.word(index));
        Ok(Self { route, is_to_device, is_small: false, words, host: host.into(), device })
    }

    fn copy(&self, workspace: &Workspace, host: &mut [u32]) -> Outcome {
        let (queue, device) = (workspace.device(), &self.device);
        match (self.route, self.is_to_device) {
            (Route::Mapped, true) => {
                queue.map(device, self.words, Access::Write)?.words().copy_from_slice(host)
            }
            (Route::Mapped, false) => {
                host.copy_from_slice(queue.map(device, self.words, Access::Read)?.words())
            }
            (_, true) => workspace.write(device, host)?,
            (_, false) => queue.read(device, 0, bytemuck::cast_slice_mut(host))?,
        }
        // A write may return as soon as the driver has its own copy.
        Ok(queue.finish()?)
    }
}

impl Instance for Transfer {
    fn work(&self) -> Work {
        if self.is_small {
            Work { steps: Some(SMALL_COPIES as f64), ..Work::default() }
        } else {
            Work { bytes: Some(4.0 * self.words as f64), ..Work::default() }
        }
    }

    fn poison_host(&self) {
        if !self.is_to_device {
            self.host.borrow_mut().words().fill(0);
        }
    }

    fn run(&self, launcher: &mut Launcher) -> Outcome {
        let copies = if self.is_small { SMALL_COPIES } else { 1 };
        (0..copies).try_for_each(|_| self.copy(&launcher.workspace, self.host.borrow_mut().words()))
    }

    fn verify(&self, launcher: &Launcher) -> Outcome {
        let check = |first: usize, words: &[u32]| {
            expect_words(first, words, |index| Pattern::RANDOM.word(index))
        };
        if self.is_to_device {
            launcher.workspace.check_pieces(&self.device, self.words, check)
        } else {
            check(0, self.host.borrow_mut().words())
        }
    }
}
