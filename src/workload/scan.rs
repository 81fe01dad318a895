//! An exclusive scan: sum the tiles, scan those sums, and then scan each tile from its start.

use super::launcher::arguments;
use super::pattern::Pattern;
use super::{Amount, Launcher, Outcome, Parameter, Problem, Rig, SIZE, Workload};
use super::{expect_equal, expect_words};
use crate::device::{Arg, Buffer};
use crate::result::Metric;

/// The words that a work-item of `cl/scan.cl` takes in one round.
pub const ROUND_WORDS: usize = 16;
const LEAST_TILE: usize = 1 << 10;
pub const CPU_TILE: usize = 1 << 14;

pub const ALL: &[Workload] = &[Workload::new(
    "scan",
    "scan_tiles",
    Metric::BytesPerSecond,
    &[Parameter::new(SIZE, 1 << 24, [2, 1 << 30])],
    |rig| {
        let count = rig.size();
        let (output, scanner) = (rig.output(count)?, Scanner::new(rig, count)?);
        Ok(Box::new(Scan { count, input: rig.input(count, Pattern::RANDOM)?, output, scanner }))
    },
)];

/// Room for the sums of the tiles, the sums of their tiles, and so on.
pub struct Scanner {
    levels: Vec<Buffer>,
}

impl Scanner {
    pub fn new(rig: &mut Rig<'_>, mut count: usize) -> Outcome<Self> {
        let mut levels = Vec::new();
        while levels.is_empty() || count > 1 {
            count = count.div_ceil(LEAST_TILE);
            levels.push(rig.input(count, Pattern::constant(0))?);
        }
        Ok(Self { levels })
    }

    /// `output` may be `input`. What follows `count` in its last vector changes nothing before it.
    pub fn scan(
        &self,
        launcher: &mut Launcher<'_>,
        input: &Buffer,
        output: &Buffer,
        count: usize,
    ) -> Outcome {
        scan(launcher, input, output, count, &self.levels)
    }
}

fn scan(
    launcher: &mut Launcher<'_>,
    input: &Buffer,
    output: &Buffer,
    count: usize,
    levels: &[Buffer],
) -> Outcome {
    let size = launcher.group_size();
    let least = if launcher.rig.target.is_cpu { CPU_TILE } else { LEAST_TILE };
    let rounds = least.div_ceil(ROUND_WORDS * size);
    let (groups, vectors) = (count.div_ceil(rounds * ROUND_WORDS * size), count.div_ceil(4));
    let sums = &levels[0];
    if groups > 1 {
        launcher.launch(
            "sum_tiles",
            groups,
            arguments![input, vectors, rounds, sums, Arg::Local(4 * size)],
        )?;
        scan(launcher, sums, sums, groups, &levels[1..])?;
    }
    launcher.launch(
        "scan_tiles",
        groups,
        arguments![input, vectors, rounds, output, sums, Arg::Local(16 * size)],
    )
}

struct Scan {
    count: usize,
    input: Buffer,
    output: Buffer,
    scanner: Scanner,
}

impl Problem for Scan {
    /// Each word counts as read once and written once, whatever the method moves.
    fn amount(&self) -> Amount {
        let count = self.count as f64;
        Amount { items: Some(count), bytes: Some(8.0 * count), ..Amount::default() }
    }

    fn run(&self, launcher: &mut Launcher<'_>) -> Outcome {
        self.scanner.scan(launcher, &self.input, &self.output, self.count)
    }

    fn verify(&self, launcher: &Launcher<'_>) -> Outcome {
        let mut expected = 0;
        launcher.rig.read_pieces(&self.output, self.count, |first, sums| {
            expect_equal(&format!("the sum at {first}"), sums[0], expected)?;
            let after = |at: usize| sums[at].wrapping_add(Pattern::RANDOM.word(first + at));
            expected = after(sums.len() - 1);
            expect_words(first + 1, &sums[1..], |index| after(index - first - 1))
        })
    }
}
