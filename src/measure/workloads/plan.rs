//! Which problems and tunings a workload is measured at.

use crate::hardware::Target;
use crate::kernel::Variant;
use crate::measure::Options;
use crate::measure::geometry::Demands;
use crate::measure::plan::{KernelPlan, Place, Spread, places};
use crate::result::Params;
use crate::suite::Form;
use crate::workload::{Pace, SIZE, Workload};

const USUAL_GROUP_SIZE: u32 = 256;

/// Whether a problem is the headline, or differs from it only by a smaller size.
pub fn may_stand_in(problem: &Params, headline: &Params) -> bool {
    headline.iter().all(|(axis, wanted)| {
        if axis == SIZE { problem[axis] <= *wanted } else { problem[axis] == *wanted }
    })
}

pub fn kernels(
    form: &Form,
    workload: &Workload,
    target: &Target,
    options: &Options,
) -> Vec<KernelPlan> {
    let sweep = &form.sweep;
    let mut kernels = Vec::new();
    for defines in sweep.define_combinations() {
        let is_in_quick = |(axis, value): (&String, &i64)| match sweep.quick.get(axis) {
            Some(values) => values.contains(value) || sweep.headline.get(axis) == Some(value),
            None => sweep.headline.get(axis).is_none_or(|wanted| wanted == value),
        };
        let is_wanted = !options.quick || defines.iter().all(is_in_quick);
        if is_wanted || may_stand_in(&defines, &sweep.headline) {
            let is_headline = sweep.headline.iter().all(|(axis, value)| defines[axis] == *value);
            kernels.push(KernelPlan {
                variant: Variant { defines, width: 1, ilp: 1 },
                layout: None,
                places: workload_places(form, workload, target, options, is_headline),
                is_last_resort: !is_wanted,
            });
        }
    }
    kernels
}

fn workload_places(
    form: &Form,
    workload: &Workload,
    target: &Target,
    options: &Options,
    is_headline: bool,
) -> Vec<Place> {
    let usual = 1 << USUAL_GROUP_SIZE.min(target.max_group_size).ilog2();
    let place = |spread: Spread, size: u32| Place {
        spread,
        demands: Demands { group_size: Some(size), ..Demands::default() },
    };
    match workload.pace {
        Pace::Copy => {
            vec![Place { spread: Spread::OneGroup, demands: Demands::default() }]
        }
        Pace::Chain => vec![place(Spread::OneGroup, if target.is_cpu { 1 } else { usual })],
        Pace::Batch { .. } => {
            let lone = (target.is_cpu && workload.takes_lone_items).then_some(1);
            // `--quick` stops at the first that runs, and the largest is usually the best.
            let listed =
                form.sweep.group_size.as_ref().map_or(vec![usual], |sizes| sizes.values().to_vec());
            let sizes =
                lone.into_iter().chain(listed.into_iter().rev().filter(|size| Some(*size) != lone));
            sizes.map(|size| place(Spread::OneGroup, size)).collect()
        }
        Pace::Loop | Pace::RetryingLoop => {
            let demands = Demands {
                max_group_size: Some(USUAL_GROUP_SIZE),
                groups: form.sweep.groups,
                ..Demands::default()
            };
            let mut all = places(form, target, options, demands);
            if options.warps.is_none() && form.sweep.warps.is_none() {
                // Retries may rule out the most warps, so there the fewer stay even under --quick.
                let keeps_fewest = !options.quick || workload.pace == Pace::RetryingLoop;
                let dropped = usize::from(keeps_fewest)..all.len() - 1;
                if (options.quick || !is_headline) && !dropped.is_empty() {
                    all.drain(dropped);
                }
            }
            all
        }
    }
}
