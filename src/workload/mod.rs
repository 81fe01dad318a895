//! Algorithms whose input, launches and host reference need Rust. Their kernels are in `cl/`.

mod atomics;
mod binning;
mod chase;
mod launch;
mod launcher;
mod matmul;
mod on_chip;
mod pattern;
mod reduce;
mod rig;
mod scan;
mod search;
mod sort;
mod streams;
mod transfer;

pub use launcher::{Launcher, Pass};
pub use rig::{Filler, Rig};

pub use crate::suite::{Parameter, SIZE};

use crate::measure::Fault;
use crate::result::Metric;
use rayon::prelude::*;

type Outcome<T = ()> = Result<T, Fault>;
type Made = Outcome<Box<dyn Problem>>;

pub struct Workload {
    pub name: &'static str,
    /// The kernel that does most of the work, which `inspect` shows.
    pub kernel: &'static str,
    pub metric: Metric,
    pub pace: Pace,
    pub parameters: &'static [Parameter],
    /// Whether groups of one work-item, which suit a CPU, are tried there first.
    pub takes_lone_items: bool,
    /// Makes the input on the device, and the reference on the host.
    pub create: fn(&mut Rig<'_>) -> Made,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// One kernel with a timed loop, swept over the warps.
    Loop,
    /// The same, where retries make the time grow with the square of the work-items.
    RetryingLoop,
    /// A loop of dependent steps in one work-item.
    Chain,
    /// A fixed amount of work, whose time grows with this power of the size.
    Batch { power: i32 },
    /// A fixed amount of copying, which has no kernel.
    Copy,
}

/// The work in one run, or for a loop in one iteration of one work-item.
#[derive(Clone, Copy, Debug, Default)]
pub struct Amount {
    pub ops: Option<f64>,
    pub bytes: Option<f64>,
    pub items: Option<f64>,
    /// Steps that wait for each other, and so show a latency.
    pub steps: Option<f64>,
}

/// One input of a workload, on the device.
pub trait Problem {
    fn amount(&self) -> Amount;

    /// Undoes the last run. It is not timed.
    fn restore(&self, _: &Rig<'_>) -> Outcome {
        Ok(())
    }

    fn run(&self, launcher: &mut Launcher<'_>) -> Outcome;

    /// Checks the output of the run that `launcher` has just made.
    fn verify(&self, launcher: &Launcher<'_>) -> Outcome;

    /// Whether a chain's kernel takes a whole group, to warm the caches for its first work-item.
    fn warms_with_a_group(&self) -> bool {
        false
    }

    /// The time that one thread of the host took for the same job.
    fn host_seconds(&self) -> Option<f64> {
        None
    }
}

impl Workload {
    /// The commonest kind: a batch whose time follows its size, in groups of any size.
    const fn new(
        name: &'static str,
        kernel: &'static str,
        metric: Metric,
        parameters: &'static [Parameter],
        create: fn(&mut Rig<'_>) -> Made,
    ) -> Self {
        Self {
            name,
            kernel,
            metric,
            pace: Pace::Batch { power: 1 },
            parameters,
            takes_lone_items: true,
            create,
        }
    }

    pub fn all() -> impl Iterator<Item = &'static Self> {
        let algorithms = [
            atomics::ALL,
            binning::ALL,
            matmul::ALL,
            reduce::ALL,
            scan::ALL,
            search::ALL,
            sort::ALL,
        ];
        let moves = [chase::ALL, launch::ALL, on_chip::ALL, streams::ALL, transfer::ALL];
        algorithms.into_iter().chain(moves).flatten()
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().find(|workload| workload.name == name)
    }

    pub fn parameter(&self, name: &str) -> Option<&Parameter> {
        self.parameters.iter().find(|parameter| parameter.name == name)
    }
}

impl crate::suite::AlgorithmCode {
    pub fn workload(&self) -> &'static Workload {
        Workload::named(self.algorithm().name).expect("every algorithm has a workload")
    }
}

impl crate::suite::Form {
    pub fn workload(&self) -> Option<&'static Workload> {
        Workload::named(self.algorithm()?.name)
    }
}

#[test]
fn the_algorithms_of_suites_are_the_workloads() {
    let ours = Workload::all().map(|one| (one.name, one.parameters, one.pace != Pace::Copy));
    let theirs =
        crate::suite::Algorithm::all().map(|one| (one.name, one.parameters, one.has_kernel));
    assert_eq!(ours.collect::<Vec<_>>(), theirs.collect::<Vec<_>>());
}

fn wrong(what: impl std::fmt::Display) -> Fault {
    Fault::failed(format!("wrong output: {what}"))
}

fn expect_equal<T: PartialEq + std::fmt::Display>(what: &str, found: T, expected: T) -> Outcome {
    match found == expected {
        true => Ok(()),
        false => Err(wrong(format!("{what} is {found}, and the host has {expected}"))),
    }
}

/// `words` begin at index `first` of a buffer.
fn expect_words(first: usize, words: &[u32], expected: impl Fn(usize) -> u32 + Sync) -> Outcome {
    let differs = |at: &usize| words[*at] != expected(first + at);
    match pattern::blocks(words.len()).find_map_first(|mut block| block.find(differs)) {
        Some(at) => expect_equal(&format!("word {}", first + at), words[at], expected(first + at)),
        None => Ok(()),
    }
}

/// Fails unless `indices` has each number below its length once.
fn expect_permutation(what: &str, indices: impl ExactSizeIterator<Item = u32>) -> Outcome {
    let count = indices.len();
    let mut seen = vec![0u64; count.div_ceil(64)];
    for index in indices.map(|index| index as usize) {
        let bit = 1 << (index % 64);
        if index >= count || seen[index / 64] & bit != 0 {
            return Err(wrong(format!("{what} {index} is repeated, or was not in the input")));
        }
        seen[index / 64] |= bit;
    }
    Ok(())
}
