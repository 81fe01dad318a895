//! Reads of local memory, constants and images, and barriers: what a CU does without leaving itself.

use super::launcher::arguments;
use super::pattern::Pattern;
use super::{
    Amount, Launcher, Made, Outcome, Pace, Parameter, Problem, Rig, Workload, expect_equal,
};
use crate::device::{Arg, Buffer};
use crate::result::Metric;

// As in `cl/on_chip.cl`.
const TABLE_WORDS: usize = 1216;
const READ_WORDS: usize = 64;
const PHASES: usize = 4;
const PHASE_STEP: usize = 16;
const BARRIERS: f64 = 64.0;

/// Work-items of a warp that meet in each bank.
const WAYS: Parameter = Parameter::new("ways", 1, [1, 32]).power_of_two();

pub const ALL: &[Workload] = &[
    reading("local_read", "read_local", |rig| Reads::from_buffer(rig, 1)),
    Workload {
        parameters: &[WAYS],
        ..reading("bank_conflicts", "read_local", |rig| {
            Reads::from_buffer(rig, rig.parameter(WAYS.name))
        })
    },
    reading("constant_read", "read_constant", |rig| Reads::from_buffer(rig, 0)),
    reading("image_read", "read_image", Reads::from_image),
    Workload {
        metric: Metric::PerClock,
        ..reading("barrier", "pass_round", |rig| {
            Ok(Box::new(Barriers { out: rig.output(rig.work_items)? }))
        })
    },
];

const fn reading(
    name: &'static str,
    kernel: &'static str,
    create: fn(&mut Rig<'_>) -> Made,
) -> Workload {
    Workload { pace: Pace::Loop, ..Workload::new(name, kernel, Metric::BytesPerClock, &[], create) }
}

struct Reads {
    spread: usize,
    is_image: bool,
    table: Buffer,
    sums: Buffer,
}

impl Reads {
    fn from_buffer(rig: &mut Rig<'_>, spread: usize) -> Made {
        let table = rig.input(TABLE_WORDS, Pattern::RANDOM)?;
        Ok(Box::new(Self { spread, is_image: false, table, sums: rig.output(rig.work_items)? }))
    }

    fn from_image(rig: &mut Rig<'_>) -> Made {
        let words: Vec<u32> = (0..TABLE_WORDS).map(|index| Pattern::RANDOM.word(index)).collect();
        let table = rig.queue.image_row(words.as_chunks().0)?;
        Ok(Box::new(Self { spread: 1, is_image: true, table, sums: rig.output(rig.work_items)? }))
    }

    /// In each read.
    fn words(&self, launcher: &Launcher<'_>) -> usize {
        if self.is_image {
            4
        } else {
            launcher.tuning.get("WORDS").map_or(1, |words| *words as usize)
        }
    }

    fn expected(&self, lane: usize, words: usize, iterations: usize) -> u32 {
        let in_phase = |phase: usize| {
            let first = lane * self.spread % 1024 + phase * PHASE_STEP;
            let sum = Pattern::RANDOM.sum_of(
                (0..READ_WORDS).map(|read| (first + 2 * (read / words)) * words + read % words),
            );
            sum.wrapping_mul(((iterations + PHASES - 1 - phase) / PHASES) as u32)
        };
        (0..PHASES).map(in_phase).fold(0, u32::wrapping_add)
    }
}

impl Problem for Reads {
    fn amount(&self) -> Amount {
        Amount { bytes: Some(4.0 * READ_WORDS as f64), ..Amount::default() }
    }

    fn run(&self, launcher: &mut Launcher<'_>) -> Outcome {
        if self.spread > 1 && self.words(launcher) > 1 {
            return Err(crate::measure::Fault::skipped(
                "bank conflicts are measured with WORDS = 1",
            ));
        }
        launcher.launch_loop(arguments![&self.sums, self.spread, PHASE_STEP, &self.table])
    }

    fn verify(&self, launcher: &Launcher<'_>) -> Outcome {
        let expected: Vec<u32> = (0..64)
            .map(|lane| self.expected(lane, self.words(launcher), launcher.iterations as usize))
            .collect();
        let sums = launcher.rig.read(&self.sums, launcher.geometry.work_items())?;
        let lane = |id: usize| id % launcher.group_size() % 64;
        sums.into_iter()
            .enumerate()
            .try_for_each(|(id, sum)| expect_equal("a work-item's sum", sum, expected[lane(id)]))
    }
}

struct Barriers {
    out: Buffer,
}

impl Problem for Barriers {
    fn amount(&self) -> Amount {
        Amount { ops: Some(BARRIERS), ..Amount::default() }
    }

    fn run(&self, launcher: &mut Launcher<'_>) -> Outcome {
        launcher.launch_loop(arguments![&self.out, Arg::Local(4 * launcher.group_size())])
    }

    fn verify(&self, launcher: &Launcher<'_>) -> Outcome {
        let (size, passes) = (launcher.group_size(), launcher.iterations as usize);
        let values = launcher.rig.read(&self.out, launcher.geometry.work_items())?;
        let expected = |id: usize| (id - id % size + (id + passes) % size + passes) as u32;
        values
            .into_iter()
            .enumerate()
            .try_for_each(|(id, value)| expect_equal("a passed value", value, expected(id)))
    }
}
