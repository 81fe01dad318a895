//! The form that a worker has in hand: its data and its kernels on the device, and the sampling of one point.

use super::calibration::{RampUp, warm_up};
use super::instruments::{Effort, Instruments, LONG_LAUNCH_SECONDS};
use super::measurement::Measurement;
use super::pilot::Pilot;
use super::task::{AmongTunings, Job, PeakCheck, Samples};
use super::{batch, findings, links, looped, soundness};
use crate::build::Loader;
use crate::device::Geometry;
use crate::hardware::Target;
use crate::result::{FindingKind, Metric, Params, SIZE};
use crate::workload::{
    Context, Fault, FormPlan, KernelPlan, LaunchKind, Launchable, Occupancy, Outcome, Problem,
    Properties, Verification,
};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

self_cell::self_cell! {
    /// A plan together with what it borrows.
    struct OwnedPlan {
        owner: (Arc<Job>, Target),
        #[covariant]
        dependent: FormPlan,
    }
}

pub struct OpenForm {
    plan: OwnedPlan,
    kind: LaunchKind,
    is_quick: bool,
    /// For each point, the index of its kernel in the plan, and its occupancy.
    points: HashMap<Params, (usize, Occupancy)>,
    /// Set for a batch that has a size.
    pilot: Option<Pilot>,
    problem: OpenProblem,
}

/// Only one problem's data is on the device at a time.
#[derive(Default)]
struct OpenProblem {
    params: Params,
    /// It is made only once some tuning can use it.
    data: Option<Outcome<Rc<dyn Problem>>>,
    /// By their indices in the plan.
    kernels: HashMap<usize, BoundKernel>,
    has_launched: bool,
}

struct BoundKernel {
    launchable: Box<dyn Launchable>,
    ramp_up: RampUp,
    /// `None` until its output has been compared with the host's.
    is_verified: Option<bool>,
    /// That of its last samples.
    geometry: Option<Geometry>,
}

impl OpenForm {
    pub fn new(job: Arc<Job>, instruments: &Instruments) -> Self {
        let (target, is_quick) = (
            instruments.context.target.clone().with_compiler(job.compiler.clone()),
            job.overrides.quick,
        );
        let owned = OwnedPlan::new((job, target), |(job, target)| {
            FormPlan::new(&job.benchmark, &job.benchmark.forms[job.form], target, &job.overrides)
        });
        let plan = owned.borrow_dependent();
        let mut points = HashMap::new();
        for (index, kernel) in plan.kernels.iter().enumerate() {
            points.extend(kernel.occupancies.iter().map(|one| (kernel.params(one), (index, *one))));
        }
        let kind = plan.workload.launch_kind();
        let pilot =
            match (kind, plan.form.algorithm().and_then(|algorithm| algorithm.parameter(SIZE))) {
                (LaunchKind::Batch { power }, Some(size)) => {
                    Some(Pilot::new(size, power, instruments.stopwatch, is_quick))
                }
                _ => None,
            };
        Self { plan: owned, kind, is_quick, points, pilot, problem: OpenProblem::default() }
    }

    pub fn plan(&self) -> &FormPlan<'_> {
        self.plan.borrow_dependent()
    }

    /// Frees its programs, unless it is an algorithm, which shares them with other benchmarks.
    pub fn close(self, loader: &Loader) {
        if self.plan().form.algorithm().is_none() {
            self.plan()
                .kernels
                .iter()
                .filter_map(KernelPlan::generated_source)
                .for_each(|source| loader.forget(source));
        }
    }

    /// The index of the point's kernel, and its occupancy. Another problem's data is freed.
    pub fn select(&mut self, point: &Params) -> Outcome<(usize, Occupancy)> {
        let found = self.points.get(point).copied();
        let (index, occupancy) =
            found.ok_or_else(|| Fault::unsupported("the point is not among those of this run"))?;
        let params = self.plan().problem_of(&self.plan().kernels[index]);
        if params != self.problem.params {
            self.problem = OpenProblem { params, ..OpenProblem::default() };
        }
        Ok((index, occupancy))
    }

    /// The data of the selected problem.
    pub fn data(&mut self, context: &Rc<Context>) -> Outcome<Rc<dyn Problem>> {
        let (plan, OpenProblem { params, data, .. }) =
            (self.plan.borrow_dependent(), &mut self.problem);
        let load = || {
            let kernels = plan.kernels.iter().filter(|kernel| plan.problem_of(kernel) == *params);
            let launches = kernels
                .flat_map(|kernel| &kernel.occupancies)
                .filter_map(|one| one.geometry(plan.target).ok());
            let work_items = launches.map(Geometry::work_items).max().unwrap_or(1);
            plan.workload.load(context, params, work_items, plan.frame)
        };
        data.get_or_insert_with(load).clone()
    }

    fn bound_kernel(&mut self, context: &Rc<Context>, index: usize) -> Outcome<&mut BoundKernel> {
        if !self.problem.kernels.contains_key(&index) {
            let (data, plan) = (self.data(context)?, self.plan.borrow_dependent());
            let kernel = &plan.kernels[index];
            // Thousands of tunings would fill the memory. The few finalists are loaded again.
            if self.kind == LaunchKind::Tuned {
                let sources =
                    self.problem.kernels.drain().map(|(last, _)| plan.source(&plan.kernels[last]));
                sources
                    .filter(|last| *last != plan.source(kernel))
                    .for_each(|last| context.loader.forget(&last));
            }
            let ramp_up = RampUp { retries: self.kind == LaunchKind::RetryingLoop, largest: None };
            let launchable = plan.bind(context, &data, kernel)?;
            self.problem.kernels.insert(
                index,
                BoundKernel { launchable, ramp_up, is_verified: None, geometry: None },
            );
        }
        Ok(self.problem.kernels.get_mut(&index).expect("it has been bound"))
    }

    /// The point's kernel, ready to be launched with the geometry beside it.
    pub fn ready(
        &mut self,
        context: &Rc<Context>,
        point: &Params,
    ) -> Outcome<(&mut dyn Launchable, Geometry)> {
        let (index, occupancy) = self.select(point)?;
        let launchable = &mut *self.bound_kernel(context, index)?.launchable;
        let geometry = launchable.begin_point(occupancy, &context.target)?;
        Ok((launchable, geometry))
    }

    /// The same step in a shorter loop, if the point has one.
    fn shortened(
        &mut self,
        context: &Rc<Context>,
        index: usize,
    ) -> Outcome<Option<Box<dyn Launchable>>> {
        let Some(twin) = self.plan().kernels[index].shortened() else { return Ok(None) };
        let data = self.data(context)?;
        self.plan().bind(context, &data, &twin).map(Some)
    }

    /// Rehearses a batch at smaller sizes, until its own is known to be short enough or too long.
    fn run_pilots(
        &mut self,
        instruments: &Instruments,
        index: usize,
        occupancy: Occupancy,
    ) -> Outcome {
        let (Some(pilot), plan, context) =
            (&mut self.pilot, self.plan.borrow_dependent(), &instruments.context)
        else {
            return Ok(());
        };
        let kernel = &plan.kernels[index];
        let point = kernel.params(&occupancy);
        while let Some(size) = pilot.next_size(&point)? {
            let smaller = |params: &Params| -> Params {
                params.clone().into_iter().chain([(SIZE.to_owned(), size)]).collect()
            };
            let data =
                plan.workload.load(context, &smaller(&self.problem.params), 1, plan.frame)?;
            let mut launchable = plan.bind(context, &data, kernel)?;
            let geometry = launchable.begin_point(occupancy, plan.target)?;
            pilot.learn(
                &smaller(&point),
                batch::rehearse(&mut *launchable, geometry, instruments.stopwatch)?,
            );
        }
        Ok(())
    }

    pub fn sample(
        &mut self,
        instruments: &mut Instruments,
        point: &Params,
        effort: Effort,
        tuning: Option<AmongTunings>,
    ) -> Outcome<Samples> {
        let (context, stopwatch, kind) =
            (instruments.context.clone(), instruments.stopwatch, self.kind);
        let (index, occupancy) = self.select(point)?;
        // No data is made for a kernel that does not compile.
        self.plan().program(&context, &self.plan().kernels[index])?;
        self.run_pilots(instruments, index, occupancy)?;
        let fastest_seconds = tuning.as_ref().map(|tuning| tuning.fastest_seconds);
        // A new worker has not seen the first tuning's output.
        if let Some(first) = tuning.and_then(|tuning| tuning.first_tuning)
            && !self.problem.has_launched
        {
            let (launchable, geometry) = self.ready(&context, &first)?;
            launchable.launch(geometry, 1)?;
        }
        self.problem.has_launched = true;
        let bound = self.bound_kernel(&context, index)?;
        let launchable = &mut *bound.launchable;
        let geometry = launchable.begin_point(occupancy, &context.target)?;
        bound.geometry = Some(geometry);
        context.device.wait_for_clearing();
        if !kind.has_iterations() {
            let times = batch::rehearse(launchable, geometry, stopwatch)?;
            // A user's kernel has no smaller size from which its time could be foreseen.
            if kind == LaunchKind::Tuned
                && times.longest_kernel > f64::from(stopwatch.max_launch_ms) * 1e-3
            {
                return Err(findings::launch_took_too_long(
                    times.longest_kernel,
                    stopwatch.max_launch_ms,
                ));
            }
            let measurement =
                Ok(batch::sample(instruments, launchable, geometry, effort, fastest_seconds)?);
            if let Some(pilot) = &mut self.pilot {
                pilot.learn(point, times);
            }
            return Ok(Samples { is_verified: false, chained_instruction: None, measurement });
        }
        bound.ramp_up.reach(launchable, geometry, stopwatch)?;
        // A wrong kernel may take no time at all, which would hide the cause. So the output comes first.
        if bound.is_verified.is_none() || launchable.properties().verifies_each_point {
            bound.is_verified =
                Some(matches!(launchable.verify(geometry)?, Verification::Verified));
        }
        let warmed = if instruments.wake_device()? {
            warm_up(launchable, geometry, stopwatch)
        } else {
            Ok(())
        };
        let mut measurement =
            match warmed.and_then(|()| looped::sample(instruments, launchable, geometry, effort)) {
                Err(fault) if fault.kind != FindingKind::Folded => return Err(fault),
                sampled => sampled,
            };
        let Properties { shows_latency, instruction, .. } = *launchable.properties();
        let is_verified = bound.is_verified == Some(true);
        if let (Ok(measurement), Some(twin)) =
            (&mut measurement, self.plan().kernels[index].relinked())
        {
            let data = self.data(&context)?;
            let is_lone_chain = occupancy.warps == Some(1) && twin.variant.ilp == 1;
            links::subtract(
                instruments,
                &mut *self.plan().bind(&context, &data, &twin)?,
                occupancy,
                effort,
                is_lone_chain,
                measurement,
            )?;
        }
        Ok(Samples {
            is_verified,
            chained_instruction: shows_latency.then_some(instruction),
            measurement,
        })
    }

    pub fn sample_shortened(
        &mut self,
        instruments: &mut Instruments,
        point: &Params,
    ) -> Outcome<Samples> {
        let (context, (index, occupancy)) = (instruments.context.clone(), self.select(point)?);
        let mut twin = self
            .shortened(&context, index)?
            .ok_or_else(|| Fault::unsupported("its loop cannot be shorter"))?;
        let geometry = twin.begin_point(occupancy, &context.target)?;
        let measurement = Ok(looped::sample(instruments, &mut *twin, geometry, Effort::Survey)?);
        Ok(Samples { is_verified: false, chained_instruction: None, measurement })
    }

    pub fn is_faster_at_length(
        &mut self,
        instruments: &Instruments,
        point: &Params,
        peak: &Measurement,
    ) -> Outcome<bool> {
        let launches = if self.is_quick { 1 } else { 3 };
        let (launchable, geometry) = self.ready(&instruments.context, point)?;
        soundness::is_faster_at_length(
            launchable,
            geometry,
            peak,
            instruments.stopwatch,
            LONG_LAUNCH_SECONDS,
            launches,
        )
    }

    pub fn verify(
        &mut self,
        instruments: &Instruments,
        point: &Params,
        peak: &Measurement,
    ) -> Outcome<PeakCheck> {
        let (context, has_loop) = (&instruments.context, self.kind.has_iterations());
        let (index, occupancy) = self.select(point)?;
        let bound = self.bound_kernel(context, index)?;
        let launchable = &mut *bound.launchable;
        let geometry = match bound.geometry {
            _ if has_loop => launchable.begin_point(occupancy, &context.target)?,
            Some(sampled) => sampled,
            // It has been bound again since it was sampled, and learns what it changes from a launch.
            None => {
                let geometry = launchable.begin_point(occupancy, &context.target)?;
                batch::rehearse(launchable, geometry, instruments.stopwatch)?;
                geometry
            }
        };
        let verification = launchable.verify(geometry)?;
        let mut remarks = Vec::new();
        if has_loop && let Some(launch) = &peak.launch {
            remarks.extend(launchable.check_long_launch(geometry, launch.iterations)?);
        }
        let seconds = peak.figure(Metric::Seconds).unwrap_or(0.0);
        remarks
            .extend(launchable.remarks(seconds, &|timing| instruments.stopwatch.seconds(timing)));
        let Properties { operand_bytes, instruction, ceiling, .. } = *launchable.properties();
        let issued = context.target.ceiling(operand_bytes);
        let ceiling = ceiling.or(issued.map(|issued| issued * instruction.ops_per_item));
        Ok(PeakCheck { verification, remarks, ceiling })
    }

    pub fn check_timing(
        &mut self,
        instruments: &mut Instruments,
        point: &Params,
        iterations: u32,
    ) -> Outcome {
        let (index, _) = self.select(point)?;
        let mut shortened = self.shortened(&instruments.context, index)?;
        let (launchable, geometry) = self.ready(&instruments.context, point)?;
        soundness::time_follows_work(
            launchable,
            shortened.as_deref_mut(),
            geometry,
            iterations,
            instruments.stopwatch,
        )?;
        instruments.mark_busy();
        Ok(())
    }
}
