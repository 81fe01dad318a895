//! A sum, and a mean with its standard deviation: each in two kernels, or in one with atomics.

use super::compare::{expect_equal, wrong};
use super::implementation::{Created, Implementation, Instance};
use super::launcher::{Launcher, arguments};
use super::pattern::{Pattern, blocks, fold_block};
use super::scan::ROUND_WORDS;
use super::workspace::Workspace;
use crate::device::{Arg, Buffer};
use crate::hardware::Target;
use crate::result::Metric;
use crate::workload::fault::Outcome;
use crate::workload::interface::Work;
use rayon::prelude::*;

/// Enough that the last groups to end leave the device idle only briefly.
const GROUPS_PER_UNIT: usize = 32;

/// The floats lie from here up, where one bit is worth `FLOAT_STEP`. Their spread is so small beside
/// their mean that a plain sum of squares would lose it.
const LEAST_FLOAT: f32 = 1024.0;
const FLOAT_STEP: f64 = 1.0 / 8192.0;
const DEVIATION_TOLERANCE: f64 = 1e-4;

pub const ALL: &[Implementation] = &[
    implementation("sum", "sum_tiles", |workspace| Reduction::sum(workspace, false)),
    implementation("sum_atomic", "sum_atomic", |workspace| Reduction::sum(workspace, true)),
    implementation("mean_std", "moments_of_tiles", |workspace| {
        Reduction::moments(workspace, false)
    }),
    implementation("mean_std_atomic", "moments_atomic", |workspace| {
        Reduction::moments(workspace, true)
    }),
];

const fn implementation(
    name: &'static str,
    kernel: &'static str,
    create: fn(&mut Workspace) -> Created,
) -> Implementation {
    Implementation::new(name, kernel, Metric::BytesPerSecond, create)
}

enum Reduced {
    Sum(u32),
    Moments { mean: f64, deviation: f64 },
}

struct Reduction {
    count: usize,
    is_atomic: bool,
    most_groups: usize,
    input: Buffer,
    partial: Buffer,
    /// What the atomics add to.
    counter: Buffer,
    result: Buffer,
    answer: Reduced,
}

impl Reduction {
    fn sum(workspace: &mut Workspace, is_atomic: bool) -> Created {
        Self::create(workspace, is_atomic, Pattern::RANDOM, |pattern, count| {
            Reduced::Sum(pattern.sum(count, 1))
        })
    }

    /// The input rises from start to end, so that a part left out would move the mean.
    fn moments(workspace: &mut Workspace, is_atomic: bool) -> Created {
        let ramp_shift = workspace.size().ilog2().saturating_sub(14);
        let pattern =
            Pattern { base: LEAST_FLOAT.to_bits(), mask: 0x1fff, ramp_shift, ..Pattern::RANDOM };
        Self::create(workspace, is_atomic, pattern, |pattern, count| {
            let add = |a: [u64; 2], b: [u64; 2]| [a[0] + b[0], a[1] + b[1]];
            let steps = |index: usize| u64::from(pattern.word(index) - pattern.base);
            let sums = blocks(count).map(|block| {
                fold_block(block, [0; 2], |sums, index| {
                    add(sums, [steps(index), steps(index).pow(2)])
                })
            });
            let [mean, square] = sums.reduce(|| [0; 2], add).map(|sum| sum as f64 / count as f64);
            Reduced::Moments {
                mean: f64::from(LEAST_FLOAT) + mean * FLOAT_STEP,
                deviation: (square - mean * mean).sqrt() * FLOAT_STEP,
            }
        })
    }

    fn create(
        workspace: &mut Workspace,
        is_atomic: bool,
        pattern: Pattern,
        answer: fn(Pattern, usize) -> Reduced,
    ) -> Created {
        let count = workspace.size();
        let Target { profile, compute_units, .. } = workspace.target();
        let most_groups = if profile.has_warps {
            GROUPS_PER_UNIT * *compute_units as usize
        } else {
            count.div_ceil(profile.least_stream_tile)
        };
        Ok(Box::new(Self {
            count,
            is_atomic,
            most_groups,
            input: workspace.input(count, pattern)?,
            partial: workspace.output(4 * most_groups)?,
            counter: workspace.buffer(1)?,
            result: workspace.output(4)?,
            answer: answer(pattern, count),
        }))
    }
}

impl Instance for Reduction {
    fn work(&self) -> Work {
        let count = self.count as f64;
        Work { items: Some(count), bytes: Some(4.0 * count), ..Work::default() }
    }

    fn restore(&self, launcher: &Launcher) -> Outcome {
        launcher.workspace.write(&self.counter, &[0])
    }

    fn run(&self, launcher: &mut Launcher) -> Outcome {
        let Self { input, partial, counter, result, .. } = self;
        let (size, vectors) = (launcher.group_size(), self.count / 4);
        let rounds = self.count.div_ceil(ROUND_WORDS * size * self.most_groups);
        let groups = self.count.div_ceil(ROUND_WORDS * size * rounds);
        let (words, moments) = (Arg::Local(4 * size), Arg::Local(16 * size));
        match (&self.answer, self.is_atomic) {
            (Reduced::Sum(_), false) => {
                launcher.launch(
                    "sum_tiles",
                    groups,
                    arguments![input, vectors, rounds, partial, words],
                )?;
                launcher.launch("sum_last", 1, arguments![partial, groups, result, words])
            }
            (Reduced::Sum(_), true) => launcher.launch(
                "sum_atomic",
                groups,
                arguments![input, vectors, rounds, counter, words],
            ),
            (Reduced::Moments { .. }, false) => {
                launcher.launch(
                    "moments_of_tiles",
                    groups,
                    arguments![input, vectors, rounds, partial, moments],
                )?;
                launcher.launch(
                    "moments_last",
                    1,
                    arguments![partial, groups, input, result, moments],
                )
            }
            (Reduced::Moments { .. }, true) => launcher.launch(
                "moments_atomic",
                groups,
                arguments![input, vectors, rounds, partial, counter, result, moments],
            ),
        }
    }

    fn verify(&self, launcher: &Launcher) -> Outcome {
        match self.answer {
            Reduced::Sum(sum) => {
                let total = if self.is_atomic { &self.counter } else { &self.result };
                expect_equal("the sum", launcher.workspace.read(total, 1)?[0], sum)
            }
            Reduced::Moments { mean, deviation } => {
                let words = launcher.workspace.read(&self.result, 3)?;
                expect_equal("the count", words[0] as usize, self.count)?;
                for (name, bits, expected, slack) in [
                    ("mean", words[1], mean, 2.0 * FLOAT_STEP),
                    ("standard deviation", words[2], deviation, DEVIATION_TOLERANCE * deviation),
                ] {
                    let found = f64::from(f32::from_bits(bits));
                    if !(expected - slack..=expected + slack).contains(&found) {
                        return Err(wrong(format!(
                            "the {name} is {found:.6}, and the host has {expected:.6}"
                        )));
                    }
                }
                Ok(())
            }
        }
    }
}
