//! The axes of one form, from its own keys, its benchmark's and its suite's.

use super::file::{Entry, Key};
use super::validate::{Validator, entries, value};
use super::workload::{add_defaults, check_axis, is_macro};
use super::{Axis, Finding, Sweep};
use crate::input::Mistake;
use crate::kernel;
use crate::workload::Workload;

const MAX_DEFINE_COMBINATIONS: usize = 256;

impl Validator<'_> {
    pub(super) fn sweep(
        &self,
        entry: &Entry,
        benchmark: &Entry,
        workload: Option<&Workload>,
    ) -> Result<Sweep, Mistake> {
        let nearest = |keys: [&Key<Axis>; 3]| keys.into_iter().find_map(Clone::clone);
        let ilp = nearest([&entry.ilp, &benchmark.ilp, &self.suite.ilp]);
        let width = nearest([&entry.width, &benchmark.width, &self.suite.width]);
        let group_size =
            nearest([&entry.group_size, &benchmark.group_size, &self.suite.group_size]);
        if let Some(ilp) = &ilp {
            let limited = ilp.get_ref().clone().at_most(kernel::MAX_CHAINS);
            limited.map_err(|why| self.file.mistake(ilp.span(), why))?;
        }
        if let Some(width) = &width {
            let is_valid =
                width.get_ref().values().iter().all(|lanes| kernel::WIDTHS.contains(lanes));
            self.require(is_valid, width, "a width is 1, 2, 4, 8 or 16")?;
        }
        if let Some(sizes) = group_size.as_ref().filter(|_| workload.is_some()) {
            let is_valid = sizes.get_ref().values().iter().all(|size| size.is_power_of_two());
            self.require(is_valid, sizes, "a workload's group size is a power of two")?;
        }
        let mut sweep = Sweep {
            warps: value(&nearest([&entry.warps, &benchmark.warps, &self.suite.warps])),
            group_size: value(&group_size),
            groups: value(&benchmark.groups).unwrap_or_default(),
            is_dense: value(&benchmark.derive).is_some_and(|wanted| {
                wanted.iter().any(|one| matches!(one, Finding::Schedulers | Finding::MostWarps))
            }),
            warps_per_scheduler: value(&benchmark.warps_per_scheduler),
            ilp: value(&ilp),
            width: value(&width),
            ..Sweep::default()
        };
        self.add_named_axes(benchmark, workload, &mut sweep)?;
        workload.into_iter().for_each(|workload| add_defaults(workload, &mut sweep));
        sweep.check_size().map_err(|why| self.file.mistake(entry.name.span(), why))?;
        Ok(sweep)
    }

    fn add_named_axes(
        &self,
        benchmark: &Entry,
        workload: Option<&Workload>,
        sweep: &mut Sweep,
    ) -> Result<(), Mistake> {
        let tuning =
            self.suite.defines.iter().chain(entries(&benchmark.defines)).map(|axis| (axis, false));
        for ((name, values), is_problem) in
            tuning.chain(entries(&benchmark.problem).map(|axis| (axis, true)))
        {
            let text = name.get_ref();
            self.require(
                is_macro(text) || (is_problem && workload.is_some()),
                name,
                "a `-D` axis is named in capitals, and not T or WIDTH",
            )?;
            self.require(!values.is_empty(), name, "an axis needs at least one value")?;
            if let Some(workload) = workload {
                check_axis(workload, text, values)
                    .map_err(|why| self.file.mistake(name.span(), why))?;
                let is_free = is_problem || workload.parameter(text).is_none();
                self.require(is_free, name, "a workload's parameter belongs under `problem`")?;
            }
            sweep.defines.insert(text.clone(), values.clone());
            let combinations: usize = sweep.defines.values().map(Vec::len).product();
            let message =
                format!("the axes give more than {MAX_DEFINE_COMBINATIONS} programs or problems");
            self.require(combinations <= MAX_DEFINE_COMBINATIONS, name, &message)?;
            if is_problem {
                sweep.headline.insert(text.clone(), values[0]);
            }
        }
        for (name, chosen) in entries(&benchmark.headline) {
            let is_problem = entries(&benchmark.problem)
                .any(|(axis, values)| axis == name && values.contains(chosen));
            self.require(is_problem, name, "a headline is one of the values of a `problem` axis")?;
            sweep.headline.insert(name.get_ref().clone(), *chosen);
        }
        for (name, kept) in entries(&benchmark.quick) {
            let all = sweep.defines.get(name.get_ref());
            let is_listed = !kept.is_empty()
                && all.is_some_and(|all| kept.iter().all(|value| all.contains(value)));
            self.require(
                is_listed,
                name,
                "`quick` picks among the values of a `problem` or `defines` axis",
            )?;
            sweep.quick.insert(name.get_ref().clone(), kept.clone());
        }
        Ok(())
    }
}
