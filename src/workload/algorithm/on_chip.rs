//! Reads of local memory, constants and images, and barriers: what a CU does without leaving itself.

use super::compare::{expect_equal, expect_words};
use super::implementation::{Created, Implementation, Instance};
use super::launcher::{Launcher, arguments};
use super::pattern::Pattern;
use super::workspace::Workspace;
use crate::device::{Arg, Buffer};
use crate::lang::{ElementType, ImageFormat, Scalar};
use crate::result::Metric;
use crate::workload::fault::{Fault, Outcome};
use crate::workload::interface::{LaunchKind, Work};

// As in `cl/on_chip.cl`.
const TABLE_WORDS: usize = 1216;
const READ_WORDS: usize = 64;
const PHASES: usize = 4;
pub const PHASE_STEP: usize = 16;
const BARRIERS: usize = 64;

/// Work-items of a warp that meet in each bank.
const WAYS: &str = "ways";

pub const ALL: &[Implementation] = &[
    reading("local_read", "read_local", |workspace| OnChipReads::from_buffer(workspace, 1)),
    reading("bank_conflicts", "read_local", |workspace| {
        OnChipReads::from_buffer(workspace, workspace.parameter(WAYS))
    }),
    reading("constant_read", "read_constant", |workspace| OnChipReads::from_buffer(workspace, 0)),
    reading("constant_divergent", "read_constant", |workspace| {
        OnChipReads::from_buffer(workspace, 1)
    }),
    reading("image_read", "read_image", OnChipReads::from_image),
    Implementation {
        metric: Metric::PerClock,
        has_short_loop: true,
        ..reading("barrier", "pass_round", |workspace| {
            Ok(Box::new(Barriers { out: workspace.output(workspace.work_items)? }))
        })
    },
];

const fn reading(
    name: &'static str,
    kernel: &'static str,
    create: fn(&mut Workspace) -> Created,
) -> Implementation {
    Implementation {
        kind: LaunchKind::Loop,
        ..Implementation::new(name, kernel, Metric::BytesPerClock, create)
    }
}

/// What a loop adds up, if an iteration whose reads begin at `first` adds `from(first)`. That place
/// moves through a few phases, beginning at `own`.
pub fn sum_over_phases(own: usize, iterations: usize, from: impl Fn(usize) -> u32) -> u32 {
    let in_phase = |phase: usize| {
        from(own + phase * PHASE_STEP)
            .wrapping_mul(((iterations + PHASES - 1 - phase) / PHASES) as u32)
    };
    (0..PHASES).map(in_phase).fold(0, u32::wrapping_add)
}

/// Checks each work-item's sum. They repeat after 64 lanes of a group.
pub fn expect_sums(launcher: &Launcher, sums: &Buffer, of_lane: impl Fn(usize) -> u32) -> Outcome {
    let expected = Vec::from_iter((0..64).map(of_lane));
    launcher.workspace.check(sums, launcher.geometry.work_items(), |sums| {
        let groups = sums.chunks(launcher.group_size());
        let mut pairs = groups.flat_map(|group| group.iter().zip(expected.iter().cycle()));
        pairs.try_for_each(|(sum, expected)| expect_equal("a work-item's sum", sum, expected))
    })
}

struct OnChipReads {
    spread: usize,
    is_image: bool,
    table: Buffer,
    sums: Buffer,
}

impl OnChipReads {
    fn from_buffer(workspace: &mut Workspace, spread: usize) -> Created {
        let table = workspace.input(TABLE_WORDS, Pattern::RANDOM)?;
        Ok(Box::new(Self {
            spread,
            is_image: false,
            table,
            sums: workspace.output(workspace.work_items)?,
        }))
    }

    fn from_image(workspace: &mut Workspace) -> Created {
        let words: Vec<u32> = (0..TABLE_WORDS).map(|index| Pattern::RANDOM.word(index)).collect();
        let format = ImageFormat::plain(ElementType { scalar: Scalar::Uint, lanes: 4 });
        let table = workspace.image(format, [words.len() / 4, 1], bytemuck::cast_slice(&words))?;
        Ok(Box::new(Self {
            spread: 1,
            is_image: true,
            table,
            sums: workspace.output(workspace.work_items)?,
        }))
    }

    /// In each read.
    fn words(&self, launcher: &Launcher) -> usize {
        if self.is_image {
            4
        } else {
            launcher.tuning.get("WORDS").map_or(1, |words| *words as usize)
        }
    }

    fn expected(&self, lane: usize, words: usize, iterations: usize) -> u32 {
        sum_over_phases(lane * self.spread % 1024, iterations, |first| {
            Pattern::RANDOM.sum_of(
                (0..READ_WORDS).map(|read| (first + 2 * (read / words)) * words + read % words),
            )
        })
    }
}

impl Instance for OnChipReads {
    fn work(&self) -> Work {
        Work { bytes: Some(4.0 * READ_WORDS as f64), ..Work::default() }
    }

    fn run(&self, launcher: &mut Launcher) -> Outcome {
        if self.spread > 1 && self.words(launcher) > 1 {
            return Err(Fault::unsupported("bank conflicts are measured with WORDS = 1"));
        }
        launcher.launch_loop(arguments![&self.sums, self.spread, PHASE_STEP, &self.table])
    }

    fn verify(&self, launcher: &Launcher) -> Outcome {
        let (words, iterations) = (self.words(launcher), launcher.iterations as usize);
        expect_sums(launcher, &self.sums, |lane| self.expected(lane, words, iterations))
    }
}

struct Barriers {
    out: Buffer,
}

impl Instance for Barriers {
    fn work(&self) -> Work {
        Work { ops: Some(BARRIERS as f64), ..Work::default() }
    }

    fn run(&self, launcher: &mut Launcher) -> Outcome {
        launcher.launch_loop(arguments![&self.out, Arg::Local(8 * launcher.group_size())])
    }

    fn verify(&self, launcher: &Launcher) -> Outcome {
        let (size, passes) = (launcher.group_size(), BARRIERS * launcher.iterations as usize);
        let expected = |id: usize| (id - id % size + (id + passes) % size + passes) as u32;
        launcher.workspace.check(&self.out, launcher.geometry.work_items(), |values| {
            expect_words(0, values, expected)
        })
    }
}
