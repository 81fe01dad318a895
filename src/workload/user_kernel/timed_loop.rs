//! A user's kernel whose own loop runs a given number of iterations.

use super::buffers::Buffers;
use super::launches::Launches;
use super::problem::{KernelProblem, cannot_evaluate};
use super::wanted::Wanted;
use crate::device::Source;
use crate::device::{Arg, Geometry, Program};
use crate::hardware::Target;
use crate::lang::{Unsupported, Value, scalar_bits};
use crate::result::{FindingKind, Params};
use crate::suite::kernel::{ExpectedOutput, Grid, LoopShape, ResolvedLaunch};
use crate::workload::fault::{Fault, Outcome};
use crate::workload::interface::{Launch, Launchable, Properties, Verification, Work};
use crate::workload::occupancy::{GroupNeeds, Occupancy};
use crate::workload::tuning::{KernelPlan, values};
use std::rc::Rc;
use std::sync::Arc;

/// So much of each buffer is searched for values that are out of bounds.
const INSPECTED_BYTES: usize = 1 << 20;

pub struct TimedLoop {
    problem: Rc<KernelProblem>,
    program: Rc<dyn Program>,
    source: Arc<Source>,
    axes: Params,
    width: u32,
    /// Set if the suite gives `global`.
    grid: Option<Grid>,
    bound: BoundBuffers,
    properties: Properties,
}

/// The kernel, with buffers that have room for this many work-items.
struct BoundBuffers {
    launches: Launches,
    buffers: Rc<Buffers>,
    work_items: usize,
}

/// The right values of single elements, each with the number of its buffer.
type ExpectedElements = Vec<(usize, Wanted)>;

impl BoundBuffers {
    /// All widths share the buffers of the widest.
    fn new(
        problem: &KernelProblem,
        (program, source): (&dyn Program, &Arc<Source>),
        axes: &Params,
        work_items: usize,
    ) -> Outcome<Self> {
        let width =
            values(&problem.sweep.width).and_then(|widths| widths.into_iter().max()).unwrap_or(1);
        let launch = problem
            .declared
            .resolve_loop(axes, LoopShape { work_items, width, ..LoopShape::default() })?;
        let buffers = problem.buffers_for(&launch)?;
        buffers.restore(&vec![false; buffers.on_device.len()])?;
        let launches = problem.launches(program, source, &launch, &buffers)?;
        Ok(Self { launches, buffers, work_items })
    }
}

impl TimedLoop {
    pub fn new(
        problem: Rc<KernelProblem>,
        program: Rc<dyn Program>,
        plan: &KernelPlan,
    ) -> Outcome<Self> {
        let (declared, axes, width) =
            (&problem.declared, plan.variant.defines.clone(), plan.variant.width);
        let source = plan.generated_source().expect("its program has been built").clone();
        let (bound, launch) = (
            BoundBuffers::new(&problem, (&*program, &source), &axes, problem.work_items)?,
            declared.resolve(&axes)?,
        );
        let (limits, ops) = (
            bound.launches.kernels[0].limits(),
            problem.ops.evaluate(&axes).map_err(Fault::mistake)?,
        );
        let out = declared.buffers().find(|(index, _)| declared.arguments[*index].name == "out");
        let properties = Properties {
            work: Work::ops(ops * f64::from(width)),
            operand_bytes: out.map_or(4, |(_, buffer)| buffer.ty.scalar.bytes().min(4)),
            needs: GroupNeeds {
                max_group_size: limits.max_group_size,
                group_size: limits.required_group_size(),
                local_bytes: limits.local_bytes + launch.local_bytes(),
                ..GroupNeeds::default()
            },
            ..Properties::default()
        };
        let grid =
            declared.timed.main().global.is_some().then(|| bound.launches.largest_grid().clone());
        Ok(Self { problem, program, source, axes, width, grid, bound, properties })
    }

    fn make_room(&mut self, geometry: Geometry) -> Outcome {
        if self.grid.is_none() && geometry.work_items() > self.bound.work_items {
            self.bound = BoundBuffers::new(
                &self.problem,
                (&*self.program, &self.source),
                &self.axes,
                geometry.work_items(),
            )?;
        }
        Ok(())
    }

    fn resolve(&self, geometry: Geometry, iterations: u32) -> Outcome<ResolvedLaunch> {
        let shape = LoopShape {
            work_items: geometry.work_items(),
            group_size: geometry.group_size,
            width: self.width,
            iterations,
        };
        Ok(self.problem.declared.resolve_loop(&self.axes, shape)?)
    }

    fn launch_on_first_contents(&mut self, geometry: Geometry, iterations: u32) -> Outcome {
        self.bound.buffers.restore(&vec![false; self.bound.buffers.on_device.len()])?;
        self.launch(geometry, iterations).map(drop)
    }

    /// What the host computes for these work-items' elements of each output. A loop is too long to compute all.
    fn evaluate(
        &self,
        launch: &ResolvedLaunch,
        ids: &[usize],
    ) -> Result<ExpectedElements, Unsupported> {
        let (declared, contents, mut samples) =
            (&self.problem.declared, &self.bound.buffers.first_contents, Vec::new());
        for (number, (index, buffer)) in declared.buffers().enumerate() {
            let Some(ExpectedOutput::Statements(text)) = &buffer.expected else { continue };
            let statements =
                declared.parse_expected(&text.text, buffer.ty.scalar, &self.axes, launch)?;
            for id in ids.iter().map(|id| (*id).min(launch.lengths()[number] - 1)) {
                let wanted = Wanted::compute(&statements, contents, number, id..id + 1);
                samples.push((
                    number,
                    wanted.map_err(|why| cannot_evaluate(&declared.arguments[index].name, &why))?,
                ));
            }
        }
        if samples.is_empty() {
            Err("the benchmark gives no `expected` output".into())
        } else {
            Ok(samples)
        }
    }

    /// Launches, and compares these work-items with the host. The inner error says why the host could not.
    fn compare(
        &mut self,
        geometry: Geometry,
        iterations: u32,
        ids: &[usize],
    ) -> Outcome<Result<ExpectedElements, Unsupported>> {
        let samples = match self.evaluate(&self.resolve(geometry, iterations)?, ids) {
            Ok(samples) => samples,
            Err(why) => return Ok(Err(why)),
        };
        self.launch_on_first_contents(geometry, iterations)?;
        let KernelProblem { context, declared, tolerance, .. } = &*self.problem;
        let names =
            Vec::from_iter(declared.buffers().map(|(index, _)| &declared.arguments[index].name));
        for (number, wanted) in &samples {
            let (buffer, bytes) = (&self.bound.buffers.on_device[*number], wanted.byte_range());
            let find = |found: &[u8]| Ok(wanted.mismatch(names[*number], 0, found, *tolerance));
            if let Some(wrong) = context.read(buffer, bytes.start, bytes.len(), find)? {
                return Err(Fault::wrong_output(format!(
                    "wrong output: {}, after {iterations} iterations; see whether the kernel computes something else or stops early",
                    wrong.describe(wanted.values())
                )));
            }
        }
        Ok(Ok(samples))
    }

    /// Fails if most of the floats that the last launch changed are infinite, NaN or denormal.
    fn check_values(&self, lengths: &[usize]) -> Outcome {
        let buffers = &self.bound.buffers;
        for (number, first) in buffers.first_contents.iter().enumerate() {
            let (ty, size) = (first.ty.scalar, first.ty.scalar.bytes());
            if !ty.is_float() {
                continue;
            }
            let bytes = (lengths[number] * first.ty.bytes()).min(INSPECTED_BYTES);
            let (changed, hazards) =
                self.problem.context.read(&buffers.on_device[number], 0, bytes, |found| {
                    let bits = |index: usize| scalar_bits(found, size, index);
                    let changed =
                        Vec::from_iter((0..bytes / size).filter(|index| {
                            bits(*index) != scalar_bits(&first.bytes, size, *index)
                        }));
                    let hazards = changed
                        .iter()
                        .filter_map(|index| Value::from_bits(ty, bits(*index)).hazard());
                    Ok((changed.len(), Vec::from_iter(hazards)))
                })?;
            if 2 * hazards.len() > changed {
                let message = format!(
                    "its loop runs into {}, which check nothing and may change the speed; keep its values in bounds",
                    hazards[0]
                );
                return Err(Fault::new(FindingKind::BadValues, message));
            }
        }
        Ok(())
    }
}

impl Launchable for TimedLoop {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn begin_point(&mut self, occupancy: Occupancy, target: &Target) -> Outcome<Geometry> {
        let Some(grid) = &self.grid else {
            return occupancy.for_kernel(self.properties.needs, target);
        };
        let group_size = grid.group_size().unwrap_or(1);
        Ok(Geometry { groups: grid.work_items() / group_size, group_size })
    }

    fn launch(&mut self, geometry: Geometry, iterations: u32) -> Outcome<Launch> {
        self.make_room(geometry)?;
        let (BoundBuffers { launches, buffers, .. }, device) =
            (&self.bound, &*self.problem.context.device);
        let kernel = &launches.kernels[0];
        (0..buffers.on_device.len()).for_each(|number| buffers.mark(number, true));
        kernel.set(
            self.problem.declared.iterations_argument().expect("it is a timed loop"),
            Arg::Word(iterations),
        )?;
        let timing = match &self.grid {
            Some(_) => launches.run()?.0.timing,
            None => device.launch(&**kernel, geometry)?,
        };
        Ok(Launch::of_one_kernel(geometry, timing, None))
    }

    /// The kernel keeps no count of its iterations. Its output shows a short loop only if the host
    /// runs the long one, which `check_long_launch` does at the peak.
    fn check_last_launch(&mut self, _: Geometry, _: u32) -> Outcome {
        Ok(())
    }

    fn verify(&mut self, geometry: Geometry) -> Outcome<Verification> {
        self.make_room(geometry)?;
        self.launch_on_first_contents(geometry, 2)?;
        self.bound
            .buffers
            .check_bounds(&self.problem.declared, &self.resolve(geometry, 2)?.lengths())?;
        let (last, mut samples) = (geometry.work_items() - 1, Vec::new());
        for iterations in [1, 2, 3] {
            match self.compare(geometry, iterations, &[0, last.min(1), last / 2, last])? {
                Ok(more) => samples.extend(more),
                Err(why) => return Ok(Verification::Unverified(why)),
            }
        }
        let differ = |(number, own): &(usize, Wanted)| {
            samples.iter().any(|(other_number, other)| {
                number == other_number && own.differs_from(other, self.problem.tolerance)
            })
        };
        Ok(if samples.iter().any(differ) {
            Verification::Verified
        } else {
            Verification::Unverified("`expected` is the same for every work-item and launch".into())
        })
    }

    fn check_long_launch(
        &mut self,
        geometry: Geometry,
        iterations: u32,
    ) -> Outcome<Option<String>> {
        self.make_room(geometry)?;
        let compared = self.compare(geometry, iterations, &[geometry.work_items() - 1])?;
        if compared.is_err() {
            self.launch_on_first_contents(geometry, iterations)?;
        }
        self.check_values(&self.resolve(geometry, iterations)?.lengths())?;
        let is_checked = compared.is_ok_and(|samples| {
            samples.iter().all(|(_, wanted)| wanted.values_not_finite() < wanted.values())
        });
        let has_expected =
            self.problem.declared.buffers().any(|(_, buffer)| buffer.expected.is_some());
        Ok((has_expected && !is_checked).then(|| "only short launches were checked".to_owned()))
    }
}
