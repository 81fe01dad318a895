//! One tuning of a user's kernel that has no timed loop.

use super::buffers::Buffers;
use super::mismatch::Mismatch;
use super::problem::{Check, KernelProblem, time_launch};
use super::wanted::larger_errors;
use super::wanted::{Tolerance, Wanted};
use crate::audit::Reader;
use crate::device::{Arg, Geometry, Kernel, Program, Source, Timing};
use crate::lang::HostBuffer;
use crate::result::TuningRecord;
use crate::result::significant;
use crate::suite::kernel::Grid;
use crate::workload::fault::{Fault, Outcome};
use crate::workload::interface::{Launch, Launchable, Properties, Verification, Work};
use crate::workload::occupancy::GroupNeeds;
use crate::workload::tuning::KernelPlan;
use indicatif::HumanBytes;
use std::rc::Rc;
use std::sync::Arc;

/// A launch under this many times as long as an empty one is partly overhead, and under the second largely so.
const SHORT_LAUNCH: f64 = 10.0;
const TOO_SHORT_LAUNCH: f64 = 3.0;
const EMPTY_LAUNCHES: usize = 9;

pub fn empty_source() -> Source {
    Source::plain("kernel void empty(uint unused) {}\n")
}

pub struct SingleLaunch {
    problem: Rc<KernelProblem>,
    kernel: Box<dyn Kernel>,
    grid: Grid,
    buffers: Rc<Buffers>,
    properties: Properties,
    /// For each buffer that is an output.
    checks: Vec<Option<Check>>,
    /// Whether a launch changes each buffer. Until the first has been examined, whether it may.
    changes: Vec<bool>,
    is_examined: bool,
}

impl SingleLaunch {
    pub fn new(
        problem: Rc<KernelProblem>,
        program: &dyn Program,
        plan: &KernelPlan,
    ) -> Outcome<Self> {
        let name = &problem.declared.timed.name.text;
        let axes = problem.sweep.numbers(&plan.variant.defines);
        let launch = problem.declared.resolve(&axes)?;
        let buffers = problem.buffers_for(&launch)?;
        let kernel = problem.bound_kernel(program, &problem.declared.timed, &launch, &buffers)?;
        let registers = || {
            let reader = Reader::for_target(&problem.context.target).ok()?;
            reader.registers(&*problem.context.loader.binary(plan.source.get()?).ok()?, name)
        };
        let Grid { global, local } = launch.grid.clone();
        let local_bytes = kernel.limits().local_bytes + launch.local_bytes();
        let properties = Properties {
            work: Work { ops: launch.ops, bytes: launch.bytes, ..Work::default() },
            // What its user calls an operation is not known, so the ceiling is that of the smallest.
            operand_bytes: 1,
            // NVIDIA's driver understates the largest group, so the launch itself is left to refuse one.
            needs: GroupNeeds { local_bytes, ..GroupNeeds::default() },
            tuning: Some(TuningRecord {
                global,
                local,
                registers: registers(),
                local_bytes: Some(local_bytes),
                data_bytes: Some(buffers.total_bytes()),
                differs: None,
                max_ulps: None,
                max_absolute: None,
            }),
            ..Properties::default()
        };
        Ok(Self {
            checks: problem.checks(&axes, &launch, &buffers),
            changes: problem.declared.buffers().map(|(_, buffer)| !buffer.is_constant).collect(),
            is_examined: false,
            problem,
            kernel,
            grid: launch.grid,
            buffers,
            properties,
        })
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        let declared = &self.problem.declared;
        declared.buffers().map(|(index, _)| declared.arguments[index].name.as_str())
    }

    fn check_outputs(&self) -> Outcome {
        self.buffers.check_bounds(&self.problem.declared, &self.buffers.lengths())?;
        for (number, (name, check)) in self.names().zip(&self.checks).enumerate() {
            let Some(Ok(wanted)) = check else { continue };
            if let Some(wrong) = self.compare(number, name, wanted, self.problem.tolerance)? {
                return Err(Fault::wrong_output(format!("wrong output: {wrong}")));
            }
        }
        Ok(())
    }

    /// Describes how a whole buffer differs from `wanted`.
    fn compare(
        &self,
        number: usize,
        name: &str,
        wanted: &Wanted,
        tolerance: Tolerance,
    ) -> Outcome<Option<String>> {
        let mut mismatches = Vec::new();
        self.buffers.search(number, |offset, piece| {
            mismatches.extend(wanted.mismatch(name, offset, piece, tolerance));
            None::<()>
        })?;
        Ok(mismatches.into_iter().reduce(Mismatch::joined).map(|all| all.describe(wanted.values())))
    }

    /// Over all the outputs of floats whose right values are known.
    fn worst_error(&self) -> Outcome<Option<[f64; 2]>> {
        let mut errors = Vec::new();
        for (number, check) in self.checks.iter().enumerate() {
            let (Some(Ok(wanted)), true) =
                (check, self.buffers.first_contents[number].ty.scalar.is_float())
            else {
                continue;
            };
            self.buffers.search(number, |offset, piece| {
                errors.extend(wanted.worst_error(offset, piece));
                None::<()>
            })?;
        }
        Ok(errors.into_iter().reduce(larger_errors))
    }

    /// Holds the outputs that nothing else checks to those of the problem's first tuning.
    fn difference_from_first_tuning(&self) -> Outcome<Option<String>> {
        let mut first_outputs = self.problem.first_outputs.borrow_mut();
        for (number, (name, check)) in self.names().zip(&self.checks).enumerate() {
            let (Some(Err(_)), own) = (check, &self.buffers.first_contents[number]) else {
                continue;
            };
            match first_outputs.get(&number) {
                // An output whose length follows the tuning holds something else for each.
                Some((first, _)) if first.byte_range().len() != own.bytes.len() => {}
                Some((first, tolerance)) => {
                    if let Some(difference) = self.compare(number, name, first, *tolerance)? {
                        return Ok(Some(difference));
                    }
                }
                None => {
                    let contents = HostBuffer { ty: own.ty, bytes: self.buffers.download(number)? };
                    let first = Wanted::exactly(contents, "the first tuning");
                    let tolerance = first.rounding(self.problem.tolerance);
                    first_outputs.insert(number, (first, tolerance));
                }
            }
        }
        Ok(None)
    }

    /// Checks the first launch, so that a wrong tuning is not timed, and learns what it changes.
    fn examine(&mut self) -> Outcome {
        self.check_outputs()?;
        let differs = self.difference_from_first_tuning()?;
        let errors = self.worst_error()?;
        let tuning = self.properties.tuning.as_mut().expect("it is a tuning");
        tuning.differs = differs;
        (tuning.max_absolute, tuning.max_ulps) =
            errors.map(|[absolute, ulps]| (significant(absolute), significant(ulps))).unzip();
        for number in 0..self.changes.len() {
            if self.changes[number] && self.checks[number].is_none() {
                self.changes[number] = self.buffers.differs_from_first(number)?;
                self.buffers.mark(number, self.changes[number]);
            }
        }
        self.is_examined = true;
        Ok(())
    }

    fn overhead(&self, seconds_of: &dyn Fn(&Timing) -> f64) -> Option<f64> {
        let context = &self.problem.context;
        let kernel =
            context.loader.program(&Arc::new(empty_source())).ok()?.kernel("empty").ok()?;
        kernel.set(0, Arg::Word(0)).ok()?;
        let launch =
            |_| context.device.launch(&*kernel, Geometry { groups: 1, group_size: 1 }).ok();
        let mut times = Vec::from_iter(
            (0..EMPTY_LAUNCHES).filter_map(launch).map(|timing| seconds_of(&timing)),
        );
        times.sort_by(f64::total_cmp);
        times.get(times.len() / 2).copied()
    }
}

impl Launchable for SingleLaunch {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn launch(&mut self, _: Geometry, _: u32) -> Outcome<Launch> {
        self.buffers.restore(&self.changes)?;
        self.changes
            .iter()
            .enumerate()
            .for_each(|(number, changes)| self.buffers.mark(number, *changes));
        let timing = time_launch(&*self.problem.context.device, &*self.kernel, &self.grid)?;
        if !self.is_examined {
            self.examine()?;
        }
        let largest = self
            .grid
            .group_size()
            .map(|group_size| Geometry { groups: self.grid.work_items() / group_size, group_size });
        Ok(Launch { timing, cycles: None, kernels: 1, longest: timing, largest })
    }

    fn check_last_launch(&mut self, _: Geometry, _: u32) -> Outcome {
        self.check_outputs()
    }

    /// The outputs have been compared already. This says whether that could have shown a mistake.
    fn verify(&mut self, _: Geometry) -> Outcome<Verification> {
        let mut tells_apart = false;
        for (check, first) in self.checks.iter().zip(&self.buffers.first_contents) {
            match check {
                Some(Ok(wanted)) => {
                    let (idle, all) = (wanted.values_not_finite(), wanted.values());
                    if 2 * idle > all {
                        return Ok(Verification::Unverified(format!(
                            "{idle} of an output's {all} values should be infinities and NaN, which check nothing; give the inputs another `range`"
                        )));
                    }
                    tells_apart |=
                        wanted.mismatch("", 0, &first.bytes, self.problem.tolerance).is_some()
                }
                Some(Err(why)) => return Ok(Verification::Unverified(why.clone())),
                None => {}
            }
        }
        Ok(match (tells_apart, self.checks.iter().any(Option::is_some)) {
            (true, _) => Verification::Verified,
            (_, true) => Verification::Unverified(
                "its outputs should stay as they began, so a kernel that does nothing would pass"
                    .into(),
            ),
            _ => Verification::Unverified("no buffer has `expected` or `output = true`".into()),
        })
    }

    /// Every launch begins with the buffers' first contents, so the last one will do.
    fn check_long_launch(&mut self, _: Geometry, _: u32) -> Outcome<Option<String>> {
        self.check_outputs().map(|()| None)
    }

    fn remarks(&self, seconds: f64, seconds_of: &dyn Fn(&Timing) -> f64) -> Vec<String> {
        let short = self.overhead(seconds_of).filter(|empty| seconds < SHORT_LAUNCH * empty).map(|empty| {
            let verdict = if seconds < TOO_SHORT_LAUNCH * empty { "it is too short to tell from its overhead" } else { "over a tenth of it may be overhead" };
            format!("a launch takes {:.1} µs and an empty one {:.1} µs, so {verdict}; give it a larger problem", seconds * 1e6, empty * 1e6)
        });
        let bytes = self.buffers.total_bytes();
        let cached = self.problem.context.target.cache_bytes.filter(|cache| bytes <= *cache).map(|cache| {
            format!(
                "its {} of data fit in a cache of up to {}, where each launch may find them, so larger data may be slower",
                HumanBytes(bytes),
                HumanBytes(cache)
            )
        });
        let has_outputs = self.checks.iter().any(Option::is_some);
        let unchecked = (self.names().zip(self.changes.iter().zip(&self.checks)))
            .filter(|(_, (changes, check))| has_outputs && **changes && check.is_none())
            .map(|(name, _)| format!("it changes `{name}`, which is restored for each launch but not checked, since it is no `output`"));
        short.into_iter().chain(cached).chain(unchecked).collect()
    }
}
