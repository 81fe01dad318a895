//! The tunings that a workload offers: kernels to compile, and the occupancies to launch each at.

use super::occupancy::{GroupNeeds, Occupancy, fit};
use crate::audit::KernelShape;
use crate::device::Source;
use crate::hardware::Target;
use crate::kernel::{Layout, Variant};
use crate::result::Params;
use crate::suite::{Axis, Form, SIZE};
use serde::{Deserialize, Serialize};
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::Arc;

/// Every count up to three for each scheduler, and then enough to show the dips.
const USUAL_WARPS: [u32; 24] =
    [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 14, 16, 17, 20, 24, 28, 30, 32, 40, 48, 56, 64];

/// Where this macro is defined, an algorithm's timed loop holds a quarter of its work.
pub const SHORT_LOOP: &str = "SHORT_LOOP";

/// What the command line changes in a plan.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Overrides {
    pub warps: Option<Axis>,
    pub ilp: Option<Axis>,
    pub quick: bool,
}

/// One kernel to compile. Each of its occupancies is one tuning.
#[derive(Clone)]
pub struct KernelPlan {
    pub variant: Variant,
    /// Only a step has one.
    pub layout: Option<Layout>,
    /// Only an algorithm has it: how often its kernel holds each instruction that its suite names.
    pub least_instructions: Option<usize>,
    /// Whether it is an algorithm's kernel whose loop the macro `SHORT_LOOP` shortens.
    pub has_short_loop: bool,
    pub occupancies: Vec<Occupancy>,
    pub priority: Priority,
    /// The params that all its points share.
    own_params: Params,
    pub(super) source: OnceCell<Arc<Source>>,
}

/// When a kernel is measured.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Priority {
    Always,
    /// Scalar code on a CPU, for operations that have no vector instruction.
    IfVectorsAreSlow,
    /// Only if its problem is where the peak is taken, as a smaller size is when the headline does not fit.
    OnlyForPeak,
    /// A tuning that `--quick` leaves out, unless none of the others can run.
    IfNoOtherRuns,
}

impl KernelPlan {
    /// For a kernel that has only `-D` values and problem axes.
    pub fn new(defines: Params, occupancies: Vec<Occupancy>, priority: Priority) -> Self {
        let variant = Variant { defines: defines.clone(), width: 1, ilp: 1 };
        Self {
            variant,
            layout: None,
            least_instructions: None,
            has_short_loop: false,
            occupancies,
            priority,
            own_params: defines,
            source: OnceCell::new(),
        }
    }

    /// For a kernel that also has a vector width and a number of chains.
    pub fn with_shape(mut self, width: u32, ilp: u32) -> Self {
        (self.variant.width, self.variant.ilp) = (width, ilp);
        self.own_params.extend([("width".into(), width.into()), ("ilp".into(), ilp.into())]);
        self
    }

    pub fn params(&self, occupancy: &Occupancy) -> Params {
        let axes = [("warps", occupancy.warps), ("group_size", occupancy.needs.group_size)];
        let given =
            axes.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?.into())));
        given.chain(self.own_params.clone()).collect()
    }

    /// Its program's source, if anything has asked for that yet.
    pub fn generated_source(&self) -> Option<&Arc<Source>> {
        self.source.get()
    }

    pub fn shape(&self) -> KernelShape<'_> {
        match (&self.layout, self.least_instructions) {
            (Some(layout), _) => KernelShape::Step(layout),
            (_, Some(least_instructions)) => KernelShape::Workload { least_instructions },
            _ => KernelShape::Free,
        }
    }

    /// The same kernel with less work in its loop. A step's twin is in the same program.
    pub fn shortened(&self) -> Option<Self> {
        if self.has_short_loop {
            let mut twin = Self { has_short_loop: false, source: OnceCell::new(), ..self.clone() };
            twin.variant.defines.insert(SHORT_LOOP.into(), 1);
            return Some(twin);
        }
        Some(Self { layout: Some(self.layout.as_ref()?.shortened()?), ..self.clone() })
    }

    /// The same kernel with the links of its expression doubled, in the same program.
    pub fn relinked(&self) -> Option<Self> {
        Some(Self { layout: Some(self.layout.as_ref()?.relinked()?), ..self.clone() })
    }

    /// Whether the device has room for it, as far as is known before it is compiled.
    pub fn fits(&self, target: &Target) -> bool {
        self.occupancies.iter().any(|occupancy| occupancy.geometry(target).is_ok())
    }
}

/// Whether a problem is the headline, or differs from it only by a smaller size.
pub fn may_stand_in(problem: &Params, headline: &Params) -> bool {
    headline.iter().all(|(axis, wanted)| {
        if axis == SIZE { problem[axis] <= *wanted } else { problem[axis] == *wanted }
    })
}

pub fn values(axis: &Option<Axis>) -> Option<Vec<u32>> {
    axis.as_ref().map(|axis| axis.values().to_vec())
}

/// The counts of warps, by the group sizes, at which a loop is measured.
pub fn sweep_warps(
    form: &Form,
    target: &Target,
    overrides: &Overrides,
    needs: GroupNeeds,
) -> Vec<Occupancy> {
    let sweep = &form.sweep;
    let sizes = values(&sweep.group_size)
        .map_or(vec![needs.group_size], |sizes| sizes.into_iter().map(Some).collect());
    let schedulers = target.core.schedulers.unwrap_or(1);
    let scaled = values(&sweep.warps_per_scheduler)
        .map(|counts| counts.iter().map(|count| count * schedulers).collect());
    let given = values(&overrides.warps).or(scaled).or(values(&sweep.warps));
    let at_size = |group_size: Option<u32>| {
        let needs = GroupNeeds { group_size, groups: sweep.groups, ..needs };
        let counts = match (&given, sweep.warps_up_to) {
            (Some(counts), _) => counts.clone(),
            (None, Some(limit)) => vec![most_that_fit(target, needs, limit)],
            (None, None) => usual_warps(target, needs, sweep.is_dense, overrides.quick),
        };
        counts.into_iter().map(move |warps| Occupancy { warps: Some(warps), needs })
    };
    sizes.into_iter().flat_map(at_size).collect()
}

/// If nothing fits, one point stays to carry the reason.
fn most_that_fit(target: &Target, needs: GroupNeeds, limit: u32) -> u32 {
    (1..=limit.min(target.max_warps))
        .rev()
        .find(|warps| fit(target, *warps, needs).is_ok())
        .unwrap_or(1)
}

fn usual_warps(target: &Target, needs: GroupNeeds, is_dense: bool, is_quick: bool) -> Vec<u32> {
    let fits = |warps: &u32| fit(target, *warps, needs).is_ok();
    let limit =
        if is_quick && !is_dense { target.max_warps_on_all_units() } else { target.max_warps };
    let most = most_that_fit(target, needs, limit);
    let fewer: BTreeSet<u32> = match (is_dense, is_quick) {
        (true, _) => (1..most).collect(),
        (false, true) => [most / 8 * 4].into(),
        (false, false) => USUAL_WARPS.into_iter().chain(target.core.one_chain_warps).collect(),
    };
    fewer
        .into_iter()
        .filter(|warps| (1..most).contains(warps) && fits(warps))
        .chain([most])
        .collect()
}
