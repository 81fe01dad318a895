//! Particles into a grid, by five methods that all give each bin's start and its members.

use super::launcher::arguments;
use super::pattern::Pattern;
use super::scan::Scanner;
use super::{Amount, Launcher, Made, Outcome, Parameter, Problem, Rig, SIZE, Workload};
use super::{expect_permutation, sort, wrong};
use crate::device::{Arg, Buffer};
use crate::result::Metric;
use rayon::prelude::*;
use std::time::Instant;

/// The fewest particles that a group counts in local memory.
const LOCAL_TILE: usize = 4096;
/// The most bins that it counts at once.
const MAX_WINDOW: usize = 4096;
/// Groups take larger tiles to keep the table of counts within this many words.
const MAX_TABLE: usize = 1 << 23;

const BINS: Parameter = Parameter::new("bins", 4096, [8, 1 << 21]).power_of_two();
const SORTED: Parameter = Parameter::new("sorted", 0, [0, 1]);

#[derive(Clone, Copy, PartialEq)]
enum Method {
    GlobalAtomics,
    Hierarchical,
    HierarchicalScan,
    LocalSort,
    GlobalSort,
}

pub const ALL: &[Workload] = &[
    workload("bin_by_global_atomics", "count_globally", |rig| {
        Binning::create(rig, Method::GlobalAtomics)
    }),
    workload("bin_hierarchically", "count_locally", |rig| {
        Binning::create(rig, Method::Hierarchical)
    }),
    workload("bin_by_table_scan", "count_locally", |rig| {
        Binning::create(rig, Method::HierarchicalScan)
    }),
    workload("bin_by_local_sort", "count_sorted_tiles", |rig| {
        Binning::create(rig, Method::LocalSort)
    }),
    workload("bin_by_global_sort", "count_runs", |rig| Binning::create(rig, Method::GlobalSort)),
];

const fn workload(
    name: &'static str,
    kernel: &'static str,
    create: fn(&mut Rig<'_>) -> Made,
) -> Workload {
    const PARAMETERS: &[Parameter] = &[Parameter::new(SIZE, 1 << 20, [2, 1 << 26]), BINS, SORTED];
    Workload::new(name, kernel, Metric::ItemsPerSecond, PARAMETERS, create)
}

type Particle = [f32; 4];

/// The host's counting sort.
struct Reference {
    bin_of: Vec<u32>,
    starts: Vec<u32>,
    members: Vec<u32>,
}

impl Reference {
    fn new(particles: &[Particle], bins: usize) -> Self {
        let sides = [2, 1, 0].map(|extra| 1u32 << ((bins.ilog2() + extra) / 3));
        let bin = |particle: &Particle| {
            let [x, y, z] = [0, 1, 2].map(|axis| (particle[axis] * sides[axis] as f32) as u32);
            (z * sides[1] + y) * sides[0] + x
        };
        let bin_of: Vec<u32> = particles.iter().map(bin).collect();
        let mut starts = vec![0; bins + 1];
        bin_of.iter().for_each(|bin| starts[*bin as usize + 1] += 1);
        (0..bins).for_each(|bin| starts[bin + 1] += starts[bin]);
        let (mut next, mut members) = (starts.clone(), vec![0; particles.len()]);
        for (index, bin) in bin_of.iter().enumerate() {
            members[next[*bin as usize] as usize] = index as u32;
            next[*bin as usize] += 1;
        }
        Self { bin_of, starts, members }
    }
}

struct Binning {
    method: Method,
    count: usize,
    bins: usize,
    /// Particles for each group that counts in local memory.
    local_tile: usize,
    /// Words of `counts`: one for each bin, or for each bin and group, and one for the total.
    counted: usize,
    particles: Buffer,
    slots: Buffer,
    counts: Buffer,
    starts: Buffer,
    members: Buffer,
    scanner: Scanner,
    reference: Reference,
    host_seconds: f64,
}

impl Binning {
    fn create(rig: &mut Rig<'_>, method: Method) -> Made {
        let (count, bins) = (rig.size(), rig.parameter(BINS.name));
        let has_table = method == Method::HierarchicalScan;
        let local_tile =
            LOCAL_TILE.max(if has_table { count.div_ceil(MAX_TABLE / bins) } else { 0 });
        let counted = 1 + bins * if has_table { count.div_ceil(local_tile) } else { 1 };
        let (particles, slots) = (rig.buffer(4 * count)?, rig.output(2 * count)?);
        let (counts, scanner) = (rig.output(counted)?, Scanner::new(rig, counted)?);
        let (starts, members) = (rig.output(bins + 1)?, rig.output(count)?);
        rig.claim_on_host(10 * count)?;

        let coordinate =
            |index: usize| (Pattern::RANDOM.word(index) >> 8) as f32 / (1 << 24) as f32;
        let particle = |index: usize| std::array::from_fn(|axis| coordinate(4 * index + axis));
        let mut input: Vec<Particle> = (0..count).into_par_iter().map(particle).collect();
        if rig.parameter(SORTED.name) == 1 {
            let order = Reference::new(&input, bins).members;
            order.par_iter().map(|index| particle(*index as usize)).collect_into_vec(&mut input);
        }
        rig.write(&particles, bytemuck::cast_slice(&input))?;
        let start = Instant::now();
        let reference = Reference::new(&input, bins);
        let host_seconds = start.elapsed().as_secs_f64();
        Ok(Box::new(Self {
            method,
            count,
            bins,
            local_tile,
            counted,
            particles,
            slots,
            counts,
            starts,
            members,
            scanner,
            reference,
            host_seconds,
        }))
    }

    /// Fills `counts`, and gives each particle its slot or, for the global sort, its final place.
    fn count_bins(&self, launcher: &mut Launcher<'_>) -> Outcome {
        let Self { count, bins, local_tile, ref particles, ref slots, ref counts, .. } = *self;
        let tile = launcher.flat_tile();
        let groups = count.div_ceil(tile);
        match self.method {
            Method::GlobalAtomics => launcher.launch(
                "count_globally",
                groups,
                arguments![particles, count, tile, bins, slots, counts],
            ),
            Method::Hierarchical | Method::HierarchicalScan => {
                let window = launcher.fitting_locally(bins.min(MAX_WINDOW), 4, 0);
                let is_table = u32::from(self.method == Method::HierarchicalScan);
                launcher.launch(
                    "count_locally",
                    count.div_ceil(local_tile),
                    arguments![
                        particles,
                        count,
                        local_tile,
                        bins,
                        slots,
                        counts,
                        is_table,
                        window,
                        Arg::Local(4 * window)
                    ],
                )
            }
            Method::LocalSort => {
                let heads = 4 * launcher.group_size();
                let size = sort::tile_size(launcher, 12, heads);
                let [pairs, bases, heads] = [8 * size, 4 * size, heads].map(Arg::Local);
                launcher.launch(
                    "count_sorted_tiles",
                    count.div_ceil(size),
                    arguments![particles, count, size, bins, slots, counts, pairs, bases, heads],
                )
            }
            Method::GlobalSort => {
                launcher.launch(
                    "pair_with_bins",
                    groups,
                    arguments![particles, count, tile, bins, slots],
                )?;
                sort::by_tiles(launcher, slots, count)?;
                launcher.launch(
                    "count_runs",
                    groups,
                    arguments![slots, count, tile, counts, &self.members],
                )
            }
        }
    }
}

impl Problem for Binning {
    fn amount(&self) -> Amount {
        Amount { items: Some(self.count as f64), ..Amount::default() }
    }

    fn run(&self, launcher: &mut Launcher<'_>) -> Outcome {
        let Self {
            count,
            bins,
            local_tile,
            counted,
            ref slots,
            ref counts,
            ref starts,
            ref members,
            ..
        } = *self;
        let tile = launcher.flat_tile();
        launcher.launch("clear", counted.div_ceil(tile), arguments![counts, counted, tile])?;
        self.count_bins(launcher)?;
        let scanned = if self.method == Method::HierarchicalScan { counts } else { starts };
        self.scanner.scan(launcher, counts, scanned, counted)?;
        match self.method {
            Method::GlobalSort => Ok(()),
            Method::HierarchicalScan => launcher.launch(
                "place_by_table",
                count.div_ceil(local_tile),
                arguments![slots, count, local_tile, bins, counts, starts, members],
            ),
            _ => launcher.launch(
                "place",
                count.div_ceil(tile),
                arguments![slots, count, tile, starts, members],
            ),
        }
    }

    /// A bin's members may come in any order.
    fn verify(&self, launcher: &Launcher<'_>) -> Outcome {
        let Reference { bin_of, starts, members: expected } = &self.reference;
        let found = launcher.rig.read(&self.starts, self.bins + 1)?;
        if let Some(bin) = found.iter().zip(starts).position(|(found, start)| found != start) {
            return Err(wrong(format!(
                "bin {bin} starts at {}, and on the host at {}",
                found[bin], starts[bin]
            )));
        }
        let members = launcher.rig.read(&self.members, self.count)?;
        expect_permutation("particle", members.iter().copied())?;
        let is_astray =
            |(found, peer): &(&u32, &u32)| bin_of[**found as usize] != bin_of[**peer as usize];
        match members.par_iter().zip(expected).find_first(is_astray) {
            Some((particle, _)) => Err(wrong(format!("particle {particle} is in the wrong bin"))),
            None => Ok(()),
        }
    }

    fn host_seconds(&self) -> Option<f64> {
        Some(self.host_seconds)
    }
}
