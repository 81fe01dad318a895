//! Global memory's bandwidth: one pass over a large buffer, or a loop over a working set.

use super::compare::{expect_equal, expect_words};
use super::implementation::{Created, Implementation, Instance};
use super::launcher::{Launcher, arguments};
use super::pattern::Pattern;
use super::scan::ROUND_WORDS;
use super::workspace::Workspace;
use crate::device::{Arg, Buffer};
use crate::hardware::Target;
use crate::result::{Metric, STRIDE};
use crate::workload::fault::{Fault, Outcome};
use crate::workload::interface::{LaunchKind, Work};
use rayon::prelude::*;
use std::collections::HashMap;

/// A reading group takes at least this many words, so that writing its sum costs next to nothing.
const READ_TILE: usize = 1 << 14;
/// What the work-items of `read_working_set` read together.
pub const BLOCK_WORDS: usize = 1024;

pub const ALL: &[Implementation] = &[
    pass("global_read", "sum_tiles", |workspace| Read::create(workspace, None)),
    pass("strided_read", "read_strided", |workspace| {
        Read::create(workspace, Some(workspace.parameter(STRIDE) / 4))
    }),
    pass("host_read", "sum_tiles", Read::of_host),
    pass("global_write", "write_tiles", |workspace| Write::create(workspace, false)),
    pass("global_copy", "copy_tiles", |workspace| Write::create(workspace, true)),
    Implementation {
        kind: LaunchKind::Loop,
        ..pass("working_set_read", "read_working_set", WorkingSet::create)
    },
];

const fn pass(
    name: &'static str,
    kernel: &'static str,
    create: fn(&mut Workspace) -> Created,
) -> Implementation {
    Implementation::new(name, kernel, Metric::BytesPerSecond, create)
}

/// The rounds for each group, and the groups, that cover `words` in tiles of at least `least`.
fn tiling(launcher: &Launcher, words: usize, least: usize) -> (usize, usize) {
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
    fn create(workspace: &mut Workspace, stride: Option<usize>) -> Created {
        let input = workspace.input(workspace.size() / 4, Pattern::RANDOM)?;
        Self::of(workspace, input, stride)
    }

    fn of_host(workspace: &mut Workspace) -> Created {
        let target = workspace.target();
        if target.memory.is_shared && !target.profile.shares_host_cores {
            return Err(Fault::unsupported("this device's global memory is the host's memory"));
        }
        workspace.claim_on_host(workspace.size() / 4)?;
        let input = workspace.device().host_buffer(workspace.size())?;
        workspace.fill(&input, Pattern::RANDOM)?;
        Self::of(workspace, input, None)
    }

    fn of(workspace: &mut Workspace, input: Buffer, stride: Option<usize>) -> Created {
        let count = workspace.size() / 4 / stride.unwrap_or(1);
        Ok(Box::new(Self {
            count,
            stride,
            input,
            sums: workspace.output(count.div_ceil(READ_TILE))?,
            sum: Pattern::RANDOM.sum(count, stride.unwrap_or(1)),
        }))
    }
}

impl Instance for Read {
    fn work(&self) -> Work {
        Work { bytes: Some(4.0 * self.count as f64), ..Work::default() }
    }

    fn run(&self, launcher: &mut Launcher) -> Outcome {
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

    fn verify(&self, launcher: &Launcher) -> Outcome {
        let sums =
            launcher.workspace.read(&self.sums, tiling(launcher, self.count, READ_TILE).1)?;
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
    fn create(workspace: &mut Workspace, is_copy: bool) -> Created {
        let words = workspace.size() / 4;
        let output = workspace.output(words)?;
        let input = is_copy.then(|| workspace.input(words, Pattern::RANDOM)).transpose()?;
        Ok(Box::new(Self { words, input, output }))
    }
}

/// As in `cl/memory.cl`.
fn noise(index: usize) -> u32 {
    let bits = (index as u32 / 4 + 1).wrapping_mul(0x9e37_79b1);
    // The four words of a vector are rotated by 0, 7, 13 and 21 bits. A table would not be vectorised.
    (bits ^ bits >> 15).rotate_left(0x150d_0700 >> (8 * (index as u32 % 4)) & 31)
}

impl Instance for Write {
    fn work(&self) -> Work {
        let passes = if self.input.is_some() { 2.0 } else { 1.0 };
        Work { bytes: Some(passes * 4.0 * self.words as f64), ..Work::default() }
    }

    fn run(&self, launcher: &mut Launcher) -> Outcome {
        let (rounds, groups) =
            tiling(launcher, self.words, launcher.workspace.target().profile.least_stream_tile);
        let (output, vectors) = (&self.output, self.words / 4);
        match &self.input {
            None => launcher.launch("write_tiles", groups, arguments![output, vectors, rounds]),
            Some(input) => {
                launcher.launch("copy_tiles", groups, arguments![input, vectors, rounds, output])
            }
        }
    }

    fn verify(&self, launcher: &Launcher) -> Outcome {
        launcher.workspace.check_pieces(&self.output, self.words, |first, words| match self.input {
            None => expect_words(first, words, noise),
            Some(_) => expect_words(first, words, |index| Pattern::RANDOM.word(index)),
        })
    }
}

pub fn lanes_per_block(target: &Target) -> usize {
    1 << target.warp_size.min(32).ilog2()
}

/// Which words of a block each work-item reads, as in `cl/workload.cl`.
#[derive(Clone, Copy)]
pub struct BlockLayout {
    /// Work-items that share a block.
    pub lanes: usize,
    /// Words in each of a work-item's vectors, and in each of its loads.
    pub vector_words: usize,
    pub load_words: usize,
}

impl BlockLayout {
    pub fn new(lanes: usize, vector_words: usize, launcher: &Launcher) -> Self {
        let load_words = match launcher.tuning.get("LOAD_WORDS") {
            Some(words @ (1 | 2)) if vector_words == 4 => *words as usize,
            _ => vector_words,
        };
        Self { lanes, vector_words, load_words }
    }

    /// The places in a block of this word of each of a lane's vectors.
    pub fn places(self, lane: usize, word: usize) -> impl Iterator<Item = usize> {
        let Self { lanes, vector_words, load_words } = self;
        let first = (word / load_words * lanes + lane) * load_words + word % load_words;
        (first..BLOCK_WORDS).step_by(lanes * vector_words)
    }
}

/// The blocks of a working set that the work-items of one team read, as in `cl/memory.cl`.
pub fn blocks_read(team: usize, blocks: usize, iterations: u32) -> impl Iterator<Item = usize> {
    let mut state = (team as u32).wrapping_mul(0x9e37_79b1);
    (0..iterations).map(move |_| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        ((u64::from(state) * blocks as u64) >> 32) as usize
    })
}

/// The host can repeat all the work-items of the shortest launch, and only a few of a longer one.
pub fn checked_ids(work_items: usize, iterations: u32) -> Vec<usize> {
    match iterations {
        ..=2 => (0..work_items).collect(),
        _ => vec![0, work_items / 2, work_items - 1],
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
    fn create(workspace: &mut Workspace) -> Created {
        let words = workspace.size() / 4;
        Ok(Box::new(Self {
            blocks: words / BLOCK_WORDS,
            lanes: lanes_per_block(workspace.target()),
            input: workspace.input(words, Pattern::RANDOM)?,
            sums: workspace.output(workspace.work_items)?,
        }))
    }

    fn expected(blocks: usize, layout: BlockLayout, id: usize, iterations: u32) -> u32 {
        let lanes = layout.lanes;
        let share_of = |block: usize| {
            let places = (0..4).flat_map(|word| layout.places(id % lanes, word));
            Pattern::RANDOM.sum_of(places.map(|place| block * BLOCK_WORDS + place))
        };
        // A long loop comes back to its blocks, and a short one is not worth a table.
        let mut shares = (iterations > 2).then(HashMap::new);
        blocks_read(id / lanes, blocks, iterations).fold(0, |sum: u32, block| {
            sum.wrapping_add(match &mut shares {
                Some(shares) => *shares.entry(block).or_insert_with(|| share_of(block)),
                None => share_of(block),
            })
        })
    }
}

impl Instance for WorkingSet {
    fn samples_long_loops(&self) -> bool {
        true
    }

    fn work(&self) -> Work {
        Work { bytes: Some((4 * BLOCK_WORDS / self.lanes) as f64), ..Work::default() }
    }

    fn run(&self, launcher: &mut Launcher) -> Outcome {
        launcher.launch_loop(arguments![&self.sums, &self.input, self.blocks, self.lanes])
    }

    fn verify(&self, launcher: &Launcher) -> Outcome {
        let sums = launcher.workspace.read(&self.sums, launcher.geometry.work_items())?;
        let (Self { blocks, lanes, .. }, iterations) = (self, launcher.iterations);
        let layout = BlockLayout::new(*lanes, 4, launcher);
        checked_ids(sums.len(), iterations).into_par_iter().try_for_each(|id| {
            expect_equal(
                "a work-item's sum",
                sums[id],
                Self::expected(*blocks, layout, id, iterations),
            )
        })
    }
}
