//! Global memory's bandwidth: one pass over a large buffer, or a loop over a working set.

use super::launcher::arguments;
use super::pattern::Pattern;
use super::scan::{CPU_TILE, ROUND_WORDS};
use super::{
    Amount, Launcher, Made, Outcome, Pace, Parameter, Problem, Rig, SIZE, Workload, expect_equal,
};
use crate::device::{Arg, Buffer};
use crate::result::Metric;
use rayon::prelude::*;
use std::collections::HashMap;

/// A reading group takes at least this many words, so that writing its sum costs next to nothing.
const READ_TILE: usize = 1 << 14;
/// What the work-items of `read_working_set` read together.
const BLOCK_WORDS: usize = 1024;

const BYTES: Parameter = Parameter::new(SIZE, 1 << 28, [4096, 1 << 32]).multiple_of(4096);
const STRIDE: Parameter = Parameter::new("stride", 4, [4, 4096]).power_of_two();

pub const ALL: &[Workload] = &[
    pass("global_read", "sum_tiles", &[BYTES], |rig| Read::create(rig, None)),
    pass("strided_read", "read_strided", &[BYTES, STRIDE], |rig| {
        Read::create(rig, Some(rig.parameter(STRIDE.name) / 4))
    }),
    pass("global_write", "write_tiles", &[BYTES], |rig| Write::create(rig, false)),
    pass("global_copy", "copy_tiles", &[BYTES], |rig| Write::create(rig, true)),
    Workload {
        pace: Pace::Loop,
        ..pass("working_set_read", "read_working_set", &[BYTES], WorkingSet::create)
    },
];

const fn pass(
    name: &'static str,
    kernel: &'static str,
    parameters: &'static [Parameter],
    create: fn(&mut Rig<'_>) -> Made,
) -> Workload {
    Workload::new(name, kernel, Metric::BytesPerSecond, parameters, create)
}

/// The rounds for each group, and the groups, that cover `words` in tiles of at least `least`.
fn tiling(launcher: &Launcher<'_>, words: usize, least: usize) -> (usize, usize) {
    let round = ROUND_WORDS * launcher.group_size();
    let rounds = least.div_ceil(round);
    (rounds, words.div_ceil(rounds * round))
}

struct Read {
    /// The words that are read.
    count: usize,
    stride: Option<usize>,
    input: Buffer,
    sums: Buffer,
    sum: u32,
}

impl Read {
    fn create(rig: &mut Rig<'_>, stride: Option<usize>) -> Made {
        let words = rig.size() / 4;
        let count = words / stride.unwrap_or(1);
        Ok(Box::new(Self {
            count,
            stride,
            input: rig.input(words, Pattern::RANDOM)?,
            sums: rig.output(count.div_ceil(READ_TILE))?,
            sum: Pattern::RANDOM.sum(count, stride.unwrap_or(1)),
        }))
    }
}

impl Problem for Read {
    fn amount(&self) -> Amount {
        Amount { bytes: Some(4.0 * self.count as f64), ..Amount::default() }
    }

    fn run(&self, launcher: &mut Launcher<'_>) -> Outcome {
        let Self { count, ref input, ref sums, .. } = *self;
        let (rounds, groups) = tiling(launcher, count, READ_TILE);
        let scratch = Arg::Local(4 * launcher.group_size());
        match self.stride {
            None => launcher.launch(
                "sum_tiles",
                groups,
                arguments![input, count / 4, rounds, sums, scratch],
            ),
            Some(stride) => launcher.launch(
                "read_strided",
                groups,
                arguments![input, count, rounds, stride, sums, scratch],
            ),
        }
    }

    fn verify(&self, launcher: &Launcher<'_>) -> Outcome {
        let sums = launcher.rig.read(&self.sums, tiling(launcher, self.count, READ_TILE).1)?;
        expect_equal("the sum of the words", sums.into_iter().fold(0, u32::wrapping_add), self.sum)
    }
}

struct Write {
    words: usize,
    /// What is copied.
    input: Option<Buffer>,
    output: Buffer,
}

impl Write {
    fn create(rig: &mut Rig<'_>, is_copy: bool) -> Made {
        let words = rig.size() / 4;
        let output = rig.output(words)?;
        let input = is_copy.then(|| rig.input(words, Pattern::RANDOM)).transpose()?;
        Ok(Box::new(Self { words, input, output }))
    }
}

/// As in `cl/memory.cl`.
fn noise(index: usize) -> u32 {
    let bits = (index as u32 / 4 + 1).wrapping_mul(0x9e37_79b1);
    (bits ^ bits >> 15).rotate_left([0, 7, 13, 21][index % 4])
}

impl Problem for Write {
    fn amount(&self) -> Amount {
        let passes = if self.input.is_some() { 2.0 } else { 1.0 };
        Amount { bytes: Some(passes * 4.0 * self.words as f64), ..Amount::default() }
    }

    fn run(&self, launcher: &mut Launcher<'_>) -> Outcome {
        let (rounds, groups) =
            tiling(launcher, self.words, if launcher.rig.target.is_cpu { CPU_TILE } else { 1 });
        let (output, vectors) = (&self.output, self.words / 4);
        match &self.input {
            None => launcher.launch("write_tiles", groups, arguments![output, vectors, rounds]),
            Some(input) => {
                launcher.launch("copy_tiles", groups, arguments![input, vectors, rounds, output])
            }
        }
    }

    fn verify(&self, launcher: &Launcher<'_>) -> Outcome {
        launcher.rig.read_pieces(&self.output, self.words, |first, words| match self.input {
            None => super::expect_words(first, words, noise),
            Some(_) => super::expect_words(first, words, |index| Pattern::RANDOM.word(index)),
        })
    }
}

struct WorkingSet {
    blocks: usize,
    /// Work-items that share a block.
    lanes: usize,
    input: Buffer,
    sums: Buffer,
}

impl WorkingSet {
    fn create(rig: &mut Rig<'_>) -> Made {
        let words = rig.size() / 4;
        Ok(Box::new(Self {
            blocks: words / BLOCK_WORDS,
            lanes: 1 << rig.target.warp_size.min(32).ilog2(),
            input: rig.input(words, Pattern::RANDOM)?,
            sums: rig.output(rig.work_items)?,
        }))
    }

    fn expected(&self, id: usize, iterations: u32) -> u32 {
        let share_of =
            |block: usize| {
                let vectors = (id % self.lanes..BLOCK_WORDS / 4).step_by(self.lanes);
                Pattern::RANDOM.sum_of(vectors.flat_map(|vector| {
                    (0..4).map(move |word| block * BLOCK_WORDS + 4 * vector + word)
                }))
            };
        let mut shares = HashMap::new();
        let mut state = ((id / self.lanes) as u32).wrapping_mul(0x9e37_79b1);
        (0..iterations).fold(0, |sum: u32, _| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let block = ((u64::from(state) * self.blocks as u64) >> 32) as usize;
            sum.wrapping_add(*shares.entry(block).or_insert_with(|| share_of(block)))
        })
    }
}

impl Problem for WorkingSet {
    fn amount(&self) -> Amount {
        Amount { bytes: Some((4 * BLOCK_WORDS / self.lanes) as f64), ..Amount::default() }
    }

    fn run(&self, launcher: &mut Launcher<'_>) -> Outcome {
        launcher.launch_loop(arguments![&self.sums, &self.input, self.blocks, self.lanes])
    }

    fn verify(&self, launcher: &Launcher<'_>) -> Outcome {
        let sums = launcher.rig.read(&self.sums, launcher.geometry.work_items())?;
        let iterations = launcher.iterations;
        // The host can repeat all of the shortest launch, and only a part of a longer one.
        let ids: Vec<usize> = match iterations {
            ..=2 => (0..sums.len()).collect(),
            _ => vec![0, sums.len() / 2, sums.len() - 1],
        };
        ids.into_par_iter().try_for_each(|id| {
            expect_equal("a work-item's sum", sums[id], self.expected(id, iterations))
        })
    }
}
