//! Which forms, kernels and warp counts a benchmark is measured at. It launches nothing.

use super::Options;
use super::geometry::{Demands, fit, one_group};
use crate::device::Geometry;
use crate::hardware::{Dialect, Target};
use crate::kernel::{Frame, Layout, Variant};
use crate::result::Params;
use crate::suite::{Axis, Benchmark, Form, Step};

const CHAINS: [u32; 4] = [1, 2, 4, 8];
/// Every count up to three per scheduler, and then enough to show the dips.
const WARPS: [u32; 24] =
    [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 14, 16, 17, 20, 24, 28, 30, 32, 40, 48, 56, 64];
/// Registers that a kernel needs beside its chains, at the least.
const SPARE_REGISTERS: u32 = 4;
/// Values that stay in a CPU's 16 vector registers, beside the constants.
const CPU_VALUES: u32 = 12;
/// The same for its general registers, of which the loop takes many.
const CPU_SCALARS: u32 = 8;
/// Operations in a timed loop. A longer one hides its own instructions better, but compilers take
/// far longer over it than the measuring does. A CPU runs the loop's instructions alongside.
const GPU_LOOP_LENGTH: u32 = 256;
const QUICK_LOOP_LENGTH: u32 = 768;
const CPU_LOOP_LENGTH: u32 = 64;

pub struct FormPlan<'a> {
    pub form: &'a Form,
    /// Empty when the form cannot run.
    pub kernels: Vec<KernelPlan>,
    pub obstacle: Option<String>,
}

pub struct KernelPlan {
    pub variant: Variant,
    /// `None` for a whole kernel.
    pub layout: Option<Layout>,
    pub places: Vec<Place>,
    /// Tried only when the others fall short: scalar code on a CPU, or a workload's smaller size.
    pub is_last_resort: bool,
}

/// One point of a kernel's sweep.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub spread: Spread,
    pub demands: Demands,
}

#[derive(Clone, Copy, Debug)]
pub enum Spread {
    /// This many resident on every CU.
    Warps(u32),
    /// A lone chain, or a batch, which multiplies the groups for itself.
    OneGroup,
}

impl Place {
    /// As far as is known before the kernel is compiled.
    pub fn geometry(&self, target: &Target) -> Result<Geometry, String> {
        match self.spread {
            Spread::Warps(warps) => fit(target, warps, self.demands),
            Spread::OneGroup => one_group(target, self.demands),
        }
    }

    pub fn warps(&self) -> Option<u32> {
        match self.spread {
            Spread::Warps(warps) => Some(warps),
            Spread::OneGroup => None,
        }
    }

    /// Those of the point that `variant` has here. A workload has no chains or width.
    pub fn params(&self, variant: &Variant, is_workload: bool) -> Params {
        let shape = |value: u32| (!is_workload).then_some(value);
        let axes = [
            ("warps", self.warps()),
            ("group_size", self.demands.group_size),
            ("ilp", shape(variant.ilp)),
            ("width", shape(variant.width)),
        ];
        let own =
            axes.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?.into())));
        own.chain(variant.defines.clone()).collect()
    }
}

impl FormPlan<'_> {
    /// The forms that run if all goes well. When none can run, the one that says why.
    pub fn tried_first(plans: &[Self]) -> impl Iterator<Item = &Self> {
        let is_peer = |plan: &&Self| {
            plan.obstacle.is_none() && plan.form.is_specific() == plans[0].form.is_specific()
        };
        plans.iter().take(1).chain(plans.iter().skip(1).filter(is_peer))
    }

    fn narrow_to(&mut self, tunings: &[Params]) {
        let is_workload = self.form.workload().is_some();
        for KernelPlan { variant, places, is_last_resort, .. } in &mut self.kernels {
            places.retain(|place| tunings.contains(&place.params(variant, is_workload)));
            // A workload's peak may be at a smaller size, which is then measured only as the peak.
            *is_last_resort = is_workload;
        }
        self.kernels.retain(|kernel| !kernel.places.is_empty());
    }

    pub fn frame(target: &Target) -> Frame {
        // Only NVIDIA says which CU a warp ran on, which counting a whole launch needs.
        let reads_counter = target.core.has_counter && target.dialect == Some(Dialect::Ptx);
        Frame { dialect: target.dialect, reads_counter, warp_size: target.warp_size }
    }
}

/// The forms in the order in which they are tried: those written for this hardware come first.
pub fn plan<'a>(benchmark: &'a Benchmark, target: &Target, options: &Options) -> Vec<FormPlan<'a>> {
    let mut plans: Vec<FormPlan<'a>> = (benchmark.forms.iter())
        .map(|form| match kernels(form, target, options) {
            Ok(kernels) => FormPlan { form, kernels, obstacle: None },
            Err(obstacle) => FormPlan { form, kernels: Vec::new(), obstacle: Some(obstacle) },
        })
        .collect();
    if let Some(peak) = options.peaks.get(&benchmark.id) {
        plans.retain(|plan| plan.form.name == peak.form);
        plans.iter_mut().for_each(|plan| plan.narrow_to(&peak.tunings));
    }
    plans.sort_by_key(|plan| {
        (plan.obstacle.is_some(), plan.obstacle.is_none() && !plan.form.is_specific())
    });
    plans
}

fn kernels(form: &Form, target: &Target, options: &Options) -> Result<Vec<KernelPlan>, String> {
    if let Some(missing) = form.requires.iter().find(|needed| !needed.is_met_by(target)) {
        return Err(format!("it needs {missing}, which this device or its driver lacks"));
    }
    if form.sweep.warps_per_scheduler.is_some() && target.core.schedulers.is_none() {
        return Err("this device's number of schedulers is not known".into());
    }
    if let Some(workload) = form.workload() {
        return Ok(super::workloads::plan::kernels(form, workload, target, options));
    }
    let shapes = match form.step() {
        Some(step) => shapes(form, step, target, options),
        None => values(&form.sweep.width)
            .unwrap_or(vec![1])
            .into_iter()
            .map(|width| (width, 1))
            .collect(),
    };
    let mut kernels = Vec::new();
    for defines in form.sweep.define_combinations() {
        let ops = form.ops.evaluate(&defines)?;
        for &(width, ilp) in &shapes {
            let variant = Variant { defines: defines.clone(), width, ilp };
            let layout = form
                .step()
                .map(|step| Layout::new(step, ops, &variant, loop_length(step, target, options)));
            let least = layout.as_ref().map(|layout| layout.live_registers() + SPARE_REGISTERS);
            let registers = least.max(form.step().and_then(|step| step.registers));
            let places = places(
                form,
                target,
                options,
                Demands {
                    registers,
                    group_size: form.step().and_then(|step| step.reqd_work_group_size),
                    local_bytes: form.step().and_then(|step| step.local_bytes).unwrap_or(0).into(),
                    groups: form.sweep.groups,
                    max_group_size: None,
                },
            );
            let is_last_resort =
                target.is_cpu && layout.is_some() && form.sweep.width.is_none() && width == 1;
            kernels.push(KernelPlan { variant, layout, places, is_last_resort });
        }
    }
    Ok(kernels)
}

fn loop_length(step: &Step, target: &Target, options: &Options) -> u32 {
    let most = if options.quick { QUICK_LOOP_LENGTH } else { u32::MAX };
    if target.is_cpu {
        CPU_LOOP_LENGTH
    } else {
        step.loop_length.unwrap_or(GPU_LOOP_LENGTH).min(most)
    }
}

fn values(axis: &Option<Axis>) -> Option<Vec<u32>> {
    axis.as_ref().map(|axis| axis.values().to_vec())
}

/// The pairs of vector width and chains to compile.
fn shapes(form: &Form, step: &Step, target: &Target, options: &Options) -> Vec<(u32, u32)> {
    let fixed = step.unlinked_chains().map(|count| vec![count]);
    let chains = fixed.or(values(&options.ilp)).or(values(&form.sweep.ilp));
    let widths = if step.packed { Some(vec![2]) } else { values(&form.sweep.width) };
    let native =
        if target.is_cpu { (target.vector_bytes / step.ty.bytes() as u32).min(16) } else { 1 };
    let filling = (CPU_VALUES / step.variables().len() as u32).max(1);
    let usual_chains = match (options.quick, target.is_cpu) {
        (true, true) => vec![filling],
        (true, false) => vec![4],
        (false, true) => CHAINS.into_iter().chain([filling]).collect(),
        (false, false) => CHAINS.to_vec(),
    };
    let all_chains = chains.as_ref().unwrap_or(&usual_chains);
    let mut shapes: Vec<(u32, u32)> = (widths.clone().unwrap_or(vec![native]).into_iter())
        .flat_map(|width| all_chains.iter().map(move |ilp| (width, *ilp)))
        .collect();
    if target.is_cpu && widths.is_none() {
        // Some operations have no vector instruction, and are faster as scalars.
        shapes.push((
            1,
            chains.map_or((CPU_SCALARS / step.variables().len() as u32).max(1), |given| {
                given[given.len() - 1]
            }),
        ));
    }
    shapes.sort_by_key(|&(width, ilp)| (target.is_cpu && width == 1, width, ilp));
    shapes.dedup();
    shapes
}

pub(super) fn places(
    form: &Form,
    target: &Target,
    options: &Options,
    demands: Demands,
) -> Vec<Place> {
    let sizes = values(&form.sweep.group_size)
        .map_or(vec![demands.group_size], |sizes| sizes.into_iter().map(Some).collect());
    let mut places = Vec::new();
    for group_size in sizes {
        let demands = Demands { group_size, ..demands };
        let schedulers = target.core.schedulers.unwrap_or(1);
        let scaled = values(&form.sweep.warps_per_scheduler)
            .map(|counts| counts.iter().map(|count| count * schedulers).collect());
        let given = values(&options.warps).or(scaled).or(values(&form.sweep.warps));
        let counts = given
            .unwrap_or_else(|| usual_warps(target, demands, form.sweep.is_dense, options.quick));
        places.extend(
            counts.into_iter().map(|warps| Place { spread: Spread::Warps(warps), demands }),
        );
    }
    places
}

fn usual_warps(target: &Target, demands: Demands, is_dense: bool, is_quick: bool) -> Vec<u32> {
    let fits = |warps: &u32| fit(target, *warps, demands).is_ok();
    // With nothing that fits, one point stays to carry the reason.
    let most = (1..=target.max_warps).rev().find(fits).unwrap_or(1);
    let fewer = match (is_dense, is_quick) {
        (true, _) => (1..most).collect(),
        (false, true) => vec![most / 8 * 4],
        (false, false) => WARPS.to_vec(),
    };
    fewer
        .into_iter()
        .filter(|warps| (1..most).contains(warps) && fits(warps))
        .chain([most])
        .collect()
}
