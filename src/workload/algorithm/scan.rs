//! An exclusive scan: sum the tiles, scan those sums, and then scan each tile from its start.

pub mod look_back;
mod single_pass;

use super::compare::{expect_equal, expect_words};
use super::implementation::{Implementation, Instance};
use super::launcher::{Launcher, arguments};
use super::pattern::Pattern;
use super::workspace::Workspace;
use crate::device::{Arg, Buffer};
use crate::result::Metric;
use crate::workload::fault::Outcome;
use crate::workload::interface::Work;
use single_pass::SinglePassScan;

/// The words that a work-item of `cl/scan.cl` takes in one round.
pub const ROUND_WORDS: usize = 16;
const LEAST_TILE: usize = 1 << 10;

pub const ALL: &[Implementation] = &[
    Implementation::new("scan", "scan_tiles", Metric::BytesPerSecond, |workspace| {
        let sums = Sums::new(workspace)?;
        Ok(Box::new(Scan { scanner: Scanner::new(workspace, sums.count)?, sums }))
    }),
    Implementation {
        takes_lone_items: false,
        ..Implementation::new(
            "scan_single_pass",
            "scan_looking_back",
            Metric::BytesPerSecond,
            SinglePassScan::create,
        )
    },
];

/// Room for the sums of the tiles, the sums of their tiles, and so on.
pub struct Scanner {
    levels: Vec<Buffer>,
}

impl Scanner {
    pub fn new(workspace: &mut Workspace, mut count: usize) -> Outcome<Self> {
        let mut levels = Vec::new();
        while levels.is_empty() || count > 1 {
            count = count.div_ceil(LEAST_TILE);
            levels.push(workspace.input(count, Pattern::constant(0))?);
        }
        Ok(Self { levels })
    }

    /// `output` may be `input`. What follows `count` in its last vector changes nothing before it.
    pub fn scan(
        &self,
        launcher: &mut Launcher,
        input: &Buffer,
        output: &Buffer,
        count: usize,
    ) -> Outcome {
        scan(launcher, input, output, count, &self.levels)
    }
}

fn scan(
    launcher: &mut Launcher,
    input: &Buffer,
    output: &Buffer,
    count: usize,
    levels: &[Buffer],
) -> Outcome {
    let size = launcher.group_size();
    let least = LEAST_TILE.max(launcher.workspace.target().profile.least_stream_tile);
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
    sums: Sums,
    scanner: Scanner,
}

impl Instance for Scan {
    fn work(&self) -> Work {
        self.sums.work()
    }

    fn run(&self, launcher: &mut Launcher) -> Outcome {
        self.scanner.scan(launcher, &self.sums.input, &self.sums.output, self.sums.count)
    }

    fn verify(&self, launcher: &Launcher) -> Outcome {
        self.sums.verify(launcher)
    }
}

/// What a scan reads and writes, by either method.
struct Sums {
    count: usize,
    input: Buffer,
    output: Buffer,
}

impl Sums {
    fn new(workspace: &mut Workspace) -> Outcome<Self> {
        let count = workspace.size();
        let output = workspace.output(count)?;
        Ok(Self { count, input: workspace.input(count, Pattern::RANDOM)?, output })
    }

    /// Each word counts as read once and written once, whatever the method moves.
    fn work(&self) -> Work {
        let count = self.count as f64;
        Work { items: Some(count), bytes: Some(8.0 * count), ..Work::default() }
    }

    fn verify(&self, launcher: &Launcher) -> Outcome {
        let mut expected = 0;
        launcher.workspace.check_pieces(&self.output, self.count, |first, sums| {
            expect_equal(&format!("the sum at {first}"), sums[0], expected)?;
            let after = |at: usize| sums[at].wrapping_add(Pattern::RANDOM.word(first + at));
            expected = after(sums.len() - 1);
            expect_words(first + 1, &sums[1..], |index| after(index - first - 1))
        })
    }
}
