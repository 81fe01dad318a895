//! Copies between the host and the device, timed on the host.

use super::pattern::Pattern;
use super::{
    Amount, Launcher, Made, Outcome, Pace, Parameter, Problem, Rig, SIZE, Workload, expect_words,
};
use crate::device::{Access, Buffer, Mapping};
use crate::result::Metric;
use rayon::prelude::*;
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

pub const ALL: &[Workload] = &[
    large("pageable_to_device", |rig| Transfer::create(rig, Route::Pageable, true)),
    large("pageable_to_host", |rig| Transfer::create(rig, Route::Pageable, false)),
    large("pinned_to_device", |rig| Transfer::create(rig, Route::Pinned, true)),
    large("pinned_to_host", |rig| Transfer::create(rig, Route::Pinned, false)),
    large("mapped_to_device", |rig| Transfer::create(rig, Route::Mapped, true)),
    large("mapped_to_host", |rig| Transfer::create(rig, Route::Mapped, false)),
    small("small_copy_to_device", |rig| Transfer::create(rig, Route::Pageable, true)),
    small("small_copy_to_host", |rig| Transfer::create(rig, Route::Pageable, false)),
];

const fn large(name: &'static str, create: fn(&mut Rig<'_>) -> Made) -> Workload {
    const PARAMETERS: &[Parameter] = &[Parameter::new(SIZE, 1 << 26, [4, 1 << 31]).multiple_of(4)];
    Workload {
        pace: Pace::Copy,
        ..Workload::new(name, "", Metric::BytesPerSecond, PARAMETERS, create)
    }
}

const fn small(name: &'static str, create: fn(&mut Rig<'_>) -> Made) -> Workload {
    Workload { metric: Metric::LatencySeconds, ..large(name, create) }
}

enum HostMemory {
    Pageable(Vec<u32>),
    Pinned(Mapping),
}

impl HostMemory {
    fn words(&mut self) -> &mut [u32] {
        match self {
            Self::Pageable(words) => words,
            Self::Pinned(mapping) => mapping.words(),
        }
    }
}

struct Transfer {
    route: Route,
    is_to_device: bool,
    is_small: bool,
    words: usize,
    host: RefCell<HostMemory>,
    device: Buffer,
}

impl Transfer {
    fn create(rig: &mut Rig<'_>, route: Route, is_to_device: bool) -> Made {
        let words = rig.size() / 4;
        let device =
            if is_to_device { rig.output(words)? } else { rig.input(words, Pattern::RANDOM)? };
        rig.claim_on_host(words)?;
        let mut host = match route {
            Route::Pinned => HostMemory::Pinned(rig.queue.pinned(words)?),
            _ => HostMemory::Pageable(vec![0; words]),
        };
        let start = if is_to_device { Pattern::RANDOM } else { Pattern::constant(0) };
        host.words().par_iter_mut().enumerate().for_each(|(index, word)| *word = start.word(index));
        let is_small = rig.workload.metric == Metric::LatencySeconds;
        Ok(Box::new(Self { route, is_to_device, is_small, words, host: host.into(), device }))
    }

    fn copy(&self, rig: &Rig<'_>, host: &mut [u32]) -> Outcome {
        let (queue, device) = (rig.queue, &self.device);
        match (self.route, self.is_to_device) {
            (Route::Mapped, true) => {
                queue.map(device, self.words, Access::Write)?.words().copy_from_slice(host)
            }
            (Route::Mapped, false) => {
                host.copy_from_slice(queue.map(device, self.words, Access::Read)?.words())
            }
            (_, true) => rig.write(device, host)?,
            (_, false) => queue.read_into(device, 0, bytemuck::cast_slice_mut(host))?,
        }
        // A write may return as soon as the driver has its own copy.
        Ok(queue.finish()?)
    }
}

impl Problem for Transfer {
    fn amount(&self) -> Amount {
        match self.is_small {
            true => Amount { steps: Some(SMALL_COPIES as f64), ..Amount::default() },
            false => Amount { bytes: Some(4.0 * self.words as f64), ..Amount::default() },
        }
    }

    fn run(&self, launcher: &mut Launcher<'_>) -> Outcome {
        let copies = if self.is_small { SMALL_COPIES } else { 1 };
        (0..copies).try_for_each(|_| self.copy(launcher.rig, self.host.borrow_mut().words()))
    }

    fn verify(&self, launcher: &Launcher<'_>) -> Outcome {
        let check = |first: usize, words: &[u32]| {
            expect_words(first, words, |index| Pattern::RANDOM.word(index))
        };
        match self.is_to_device {
            true => launcher.rig.read_pieces(&self.device, self.words, check),
            false => check(0, self.host.borrow_mut().words()),
        }
    }
}
