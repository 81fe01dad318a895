//! Which problems, group sizes and counts of warps an algorithm is measured at.

use super::implementation::{Implementation, PLACEMENT};
use crate::hardware::Target;
use crate::suite::Form;
use crate::workload::interface::LaunchKind;
use crate::workload::occupancy::{GroupNeeds, Occupancy};
use crate::workload::tuning::{KernelPlan, Overrides, Priority, may_stand_in, sweep_warps, values};

const USUAL_GROUP_SIZE: u32 = 256;

pub fn kernels(
    form: &Form,
    implementation: &Implementation,
    target: &Target,
    overrides: &Overrides,
) -> Vec<KernelPlan> {
    let sweep = &form.sweep;
    let is_in_quick = |(axis, value): (&String, &i64)| match sweep.quick.get(axis) {
        Some(values) => values.contains(value) || sweep.headline.get(axis) == Some(value),
        None => sweep.headline.get(axis).is_none_or(|wanted| wanted == value),
    };
    let mut kernels = Vec::new();
    for defines in sweep.define_combinations() {
        let is_wanted = |is_problem: bool| {
            let mut axes =
                defines.iter().filter(|(axis, _)| sweep.headline.contains_key(*axis) == is_problem);
            !overrides.quick || axes.all(is_in_quick)
        };
        let priority = match (is_wanted(true), is_wanted(false)) {
            (true, true) => Priority::Always,
            _ if !may_stand_in(&defines, &sweep.headline) => continue,
            (false, true) => Priority::OnlyForPeak,
            (_, false) => Priority::IfNoOtherRuns,
        };
        let is_headline = sweep.headline.iter().all(|(axis, value)| defines[axis] == *value);
        let occupancies = occupancies(form, implementation, target, overrides, is_headline);
        if implementation.placements == 1 || target.profile.shares_host_cores {
            kernels.push(KernelPlan::new(defines, occupancies, priority));
            continue;
        }
        kernels.extend((0..implementation.placements as i64).map(|placement| {
            let placed = defines.clone().into_iter().chain([(PLACEMENT.to_owned(), placement)]);
            KernelPlan::new(placed.collect(), occupancies.clone(), priority)
        }));
    }
    kernels
}

fn occupancies(
    form: &Form,
    implementation: &Implementation,
    target: &Target,
    overrides: &Overrides,
    is_headline: bool,
) -> Vec<Occupancy> {
    let usual = 1 << USUAL_GROUP_SIZE.min(target.max_group_size).ilog2();
    let lone = target.profile.prefers_lone_items.then_some(1);
    let one_group = |group_size: Option<u32>| Occupancy {
        warps: None,
        needs: GroupNeeds { group_size, ..GroupNeeds::default() },
    };
    match implementation.kind {
        LaunchKind::Copy | LaunchKind::Tuned => vec![one_group(None)],
        LaunchKind::Chain => vec![one_group(lone.or(Some(usual)))],
        LaunchKind::Batch { .. } => {
            let lone = if implementation.takes_lone_items { lone } else { None };
            // `--quick` stops at the first that runs, and the largest is usually the best.
            let listed = values(&form.sweep.group_size).unwrap_or(vec![usual]).into_iter().rev();
            lone.into_iter()
                .chain(listed.filter(|size| Some(*size) != lone))
                .map(Some)
                .map(one_group)
                .collect()
        }
        LaunchKind::Loop | LaunchKind::RetryingLoop => {
            let needs =
                GroupNeeds { max_group_size: Some(USUAL_GROUP_SIZE), ..GroupNeeds::default() };
            let mut all = sweep_warps(form, target, overrides, needs);
            let is_given = overrides.warps.is_some() || form.sweep.warps.is_some();
            if !is_given && (overrides.quick || !is_headline) {
                keep_few(&mut all, implementation, target, overrides.quick);
            }
            all
        }
    }
}

/// Keeps the most warps that all units can hold, and usually the fewest of `all` too.
fn keep_few(
    all: &mut Vec<Occupancy>,
    implementation: &Implementation,
    target: &Target,
    is_quick: bool,
) {
    let most =
        all.iter().rposition(|one| one.warps <= Some(target.max_warps_on_all_units())).unwrap_or(0);
    // Retries may rule out the most warps. So may registers, unseen, unless the kernel shows which warps are resident.
    let keeps_fewest = !is_quick
        || implementation.kind == LaunchKind::RetryingLoop
        || !target.observes_residency();
    all.truncate(most + 1);
    all.drain(usize::from(keeps_fewest).min(most)..most);
}
