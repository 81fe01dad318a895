//! An algorithm's instance and its program, as the sweep sees them.

use super::implementation::{Implementation, Instance};
use super::launcher::Launcher;
use super::workspace::Workspace;
use crate::device::{Buffer, Geometry, Program, Timing};
use crate::hardware::Target;
use crate::workload::cycles::{self, Residents};
use crate::workload::fault::Outcome;
use crate::workload::interface::{
    Launch, LaunchKind, Launchable, Problem, Properties, Verification,
};
use crate::workload::occupancy::{GroupNeeds, Occupancy};
use crate::workload::tuning::KernelPlan;
use crate::workload::tuning::SHORT_LOOP;
use std::rc::Rc;

pub struct AlgorithmProblem {
    pub implementation: &'static Implementation,
    pub workspace: Rc<Workspace>,
    pub instance: Box<dyn Instance>,
    pub reads_counter: bool,
}

struct AlgorithmLaunch {
    problem: Rc<AlgorithmProblem>,
    launcher: Launcher,
    properties: Properties,
}

impl Problem for AlgorithmProblem {
    fn bind(
        self: Rc<Self>,
        program: Rc<dyn Program>,
        _: &str,
        plan: &KernelPlan,
    ) -> Outcome<Box<dyn Launchable>> {
        let Implementation { kernel, kind, .. } = *self.implementation;
        let mut launcher =
            Launcher::new(self.workspace.clone(), program, kernel, plan.variant.defines.clone());
        let instruction = self.instance.chained_instruction();
        let share = if plan.variant.defines.contains_key(SHORT_LOOP) { 0.25 } else { 1.0 };
        let mut properties = Properties {
            work: self.instance.work().times(share),
            operand_bytes: 4,
            ceiling: self.instance.ceiling(self.workspace.target()),
            is_algorithm: true,
            shows_latency: instruction.is_some(),
            instruction: instruction.unwrap_or_default(),
            verifies_each_point: self.instance.samples_long_loops(),
            host_seconds: self.instance.host_seconds(),
            ..Properties::default()
        };
        // Each kernel of a batch is held to its limits as it is launched.
        if kind.has_iterations() {
            let limits = launcher.kernel(kernel)?.limits();
            properties.needs = GroupNeeds {
                max_group_size: limits.max_group_size,
                local_bytes: limits.local_bytes,
                ..GroupNeeds::default()
            };
            properties.counts_cycles = self.reads_counter;
            let context = &self.workspace.context;
            launcher.stamps = Some(
                context.device.buffer(cycles::stamp_bytes(self.workspace.work_items, context))?,
            );
        }
        Ok(Box::new(AlgorithmLaunch { problem: self, launcher, properties }))
    }
}

impl AlgorithmLaunch {
    fn stamps(&self) -> Option<&Buffer> {
        if self.properties.counts_cycles { self.launcher.stamps.as_ref() } else { None }
    }
}

impl Launchable for AlgorithmLaunch {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn begin_point(&mut self, occupancy: Occupancy, target: &Target) -> Outcome<Geometry> {
        let AlgorithmProblem { implementation, workspace, instance, .. } = &*self.problem;
        let mut geometry = occupancy.for_kernel(self.properties.needs, target)?;
        if implementation.kind == LaunchKind::Chain && !instance.warms_with_a_group() {
            geometry.group_size = 1;
        }
        workspace.poison_outputs()?;
        if let Some(stamps) = self.stamps() {
            workspace.context.write(stamps, 0, stamps.bytes, |data| data.fill(0))?;
        }
        Ok(geometry)
    }

    fn launch(&mut self, geometry: Geometry, iterations: u32) -> Outcome<Launch> {
        let AlgorithmProblem { workspace, instance, .. } = &*self.problem;
        (self.launcher.geometry, self.launcher.iterations) = (geometry, iterations);
        instance.restore(&self.launcher)?;
        let mut launch = self.launcher.time(|launcher| instance.run(launcher))?;
        if let Some(stamps) = self.stamps() {
            launch.cycles = cycles::read_cycles(&workspace.context, stamps, geometry)?;
            // Not every kernel reads the counter, and one that does not leaves the stamps empty.
            self.properties.counts_cycles = launch.cycles.is_some();
        }
        Ok(launch)
    }

    fn residents(&self, geometry: Geometry) -> Outcome<Option<Residents>> {
        self.stamps().map_or(Ok(None), |stamps| {
            cycles::read_residents(&self.problem.workspace.context, stamps, geometry)
        })
    }

    fn remarks(&self, _: f64, _: &dyn Fn(&Timing) -> f64) -> Vec<String> {
        Vec::from_iter(self.problem.instance.remark())
    }

    fn allow_queued(&mut self, kernels: usize) {
        self.launcher.queue_depth = kernels;
    }

    /// An algorithm's whole output is checked, and it depends on the iterations.
    fn check_last_launch(&mut self, _: Geometry, _: u32) -> Outcome {
        self.problem.instance.verify(&self.launcher)
    }

    /// A batch has no shorter launch than the timed one, which `check_last_launch` verifies.
    fn verify(&mut self, geometry: Geometry) -> Outcome<Verification> {
        if self.problem.implementation.kind.has_iterations() {
            self.check_long_launch(geometry, 2)?;
        }
        Ok(Verification::Verified)
    }

    fn check_long_launch(
        &mut self,
        geometry: Geometry,
        iterations: u32,
    ) -> Outcome<Option<String>> {
        self.problem.workspace.poison_outputs()?;
        self.problem.instance.poison_host();
        self.launch(geometry, iterations)?;
        self.check_last_launch(geometry, iterations).map(|()| None)
    }
}
