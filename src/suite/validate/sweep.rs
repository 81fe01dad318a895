//! Validates the axes of one form.

use super::keys::{BenchmarkAxes, BenchmarkKeys, CodeKeys, FormAxes, FormKeys, pairs, value};
use super::text::SuiteText;
use crate::input::Mistake;
use crate::result::Derivation;
use crate::result::OPTIONS_AXIS;
use crate::suite::algorithms::Algorithm;
use crate::suite::kernel::WrittenQuantity;
use crate::suite::number::Number;
use crate::suite::sweep::{Axes, MAX_CHAINS, WIDTHS, is_macro};
use std::collections::HashSet;

const MAX_DEFINE_COMBINATIONS: usize = 256;

pub fn validate(
    text: &SuiteText,
    form: &FormKeys<'_>,
    benchmark: &BenchmarkKeys<'_>,
    algorithm: Option<&Algorithm>,
) -> Result<Axes, Mistake> {
    let options_axis = benchmark.options.filter(|given| given.get_ref().fixed().is_none());
    if matches!(&form.code, CodeKeys::Kernel(kernel) if !kernel.has_loop()) {
        let mut sweep = Axes::default();
        add_named_axes(text, &benchmark.axes, &form.axes, None, true, &mut sweep)?;
        if let Some(given) = options_axis {
            let lists = given.get_ref().all();
            text.require(!lists.is_empty(), given, "an axis needs at least one value")?;
            let is_new = sweep
                .defines
                .insert(OPTIONS_AXIS.into(), (0..lists.len() as i64).collect())
                .is_none();
            text.require(is_new, given, "another axis is named `options` too")?;
            sweep.texts.insert(OPTIONS_AXIS.into(), lists.to_vec());
            sweep.has_options = true;
        }
        return Ok(sweep);
    }
    if let Some(given) = options_axis {
        return Err(text.mistake(given, "only a kernel with a `global` size, or a job, takes a list of options; make a benchmark for each"));
    }
    let FormAxes { warps, ilp, width, group_size, .. } = form.axes;
    if let Some(ilp) = ilp {
        ilp.get_ref().clone().at_most(MAX_CHAINS).map_err(|why| text.mistake(ilp, why))?;
    }
    if let Some(width) = width {
        let is_valid = width.get_ref().values().iter().all(|lanes| WIDTHS.contains(lanes));
        text.require(is_valid, width, "a width is 1, 2, 4, 8 or 16")?;
    }
    if let Some(sizes) = group_size
        && algorithm.is_some()
    {
        let is_valid = sizes.get_ref().values().iter().all(|size| size.is_power_of_two());
        text.require(is_valid, sizes, "a workload's group size is a power of two")?;
    }
    if let Some(most) = benchmark.axes.warps_up_to {
        text.require((1..=4096).contains(most.get_ref()), most, "this is a number from 1 to 4096")?;
    }
    let needs_every_warp_count = |derivation: &Derivation| {
        matches!(derivation, Derivation::Schedulers | Derivation::MostWarps)
    };
    let mut sweep = Axes {
        warps: value(warps),
        ilp: value(ilp),
        width: value(width),
        group_size: value(group_size),
        groups: value(benchmark.axes.groups).unwrap_or_default(),
        is_dense: benchmark.derive.iter().any(needs_every_warp_count),
        warps_per_scheduler: value(benchmark.axes.warps_per_scheduler),
        warps_up_to: value(benchmark.axes.warps_up_to),
        ..Axes::default()
    };
    add_named_axes(text, &benchmark.axes, &form.axes, algorithm, false, &mut sweep)?;
    if let Some(algorithm) = algorithm {
        add_defaults(algorithm, &mut sweep);
    }
    sweep.check_size().map_err(|why| text.mistake(form.table_name, why))?;
    Ok(sweep)
}

/// Adds the axes under `defines` and `problem`, and the choices that `headline` and `quick` make
/// among their values.
fn add_named_axes(
    text: &SuiteText,
    axes: &BenchmarkAxes<'_>,
    own: &FormAxes<'_>,
    algorithm: Option<&Algorithm>,
    is_tuned: bool,
    sweep: &mut Axes,
) -> Result<(), Mistake> {
    let mut tuning = Vec::new();
    for (name, written) in
        axes.suite_defines.iter().chain(pairs(axes.defines)).chain(pairs(own.defines))
    {
        sweep.texts.remove(name.get_ref());
        let values = match whole_numbers(written) {
            Some(numbers) => numbers,
            None => {
                text.require(
                    is_tuned,
                    name,
                    "these are whole numbers, unless the benchmark has a `global` size",
                )?;
                let texts = Vec::from_iter(written.iter().map(spelt));
                let is_one_line =
                    |text: &String| !text.contains(char::is_control) && !text.ends_with('\\');
                text.require(texts.iter().all(is_one_line), name, "a macro's value is one line")?;
                sweep.texts.insert(name.get_ref().clone(), texts);
                (0..written.len() as i64).collect()
            }
        };
        tuning.push(((name, values), false));
    }
    let problem = pairs(axes.problem).map(|(name, values)| ((name, values.clone()), true));
    for ((name, mut values), is_problem) in tuning.into_iter().chain(problem) {
        if is_tuned {
            text.require(
                is_identifier(name.get_ref()),
                name,
                "an axis is named as a macro in C is",
            )?;
            let is_new = !is_problem || !sweep.defines.contains_key(name.get_ref());
            text.require(is_new, name, "this axis is also under `defines`")?;
            let mut seen = HashSet::new();
            values.retain(|value| seen.insert(*value));
        }
        text.require(
            is_macro(name.get_ref()) || is_tuned || (is_problem && algorithm.is_some()),
            name,
            "a `-D` axis is named in capitals, and not T or WIDTH, unless the benchmark has a `global` size",
        )?;
        text.require(!values.is_empty(), name, "an axis needs at least one value")?;
        if let Some(algorithm) = algorithm {
            algorithm.check_axis(name.get_ref(), &values).map_err(|why| text.mistake(name, why))?;
            let is_free = is_problem || algorithm.parameter(name.get_ref()).is_none();
            text.require(is_free, name, "a workload's parameter belongs under `problem`")?;
        }
        sweep.defines.insert(name.get_ref().clone(), values.clone());
        let combinations = sweep.defines.values().map(Vec::len).fold(1, usize::saturating_mul);
        let message =
            format!("the axes give more than {MAX_DEFINE_COMBINATIONS} programs or problems");
        // A user's kernel's are counted after its restrictions.
        text.require(is_tuned || combinations <= MAX_DEFINE_COMBINATIONS, name, &message)?;
        if is_problem {
            sweep.headline.insert(name.get_ref().clone(), values[0]);
        }
    }
    for (name, chosen) in pairs(axes.headline) {
        let is_problem =
            pairs(axes.problem).any(|(axis, values)| axis == name && values.contains(chosen));
        text.require(is_problem, name, "a headline is one of the values of a `problem` axis")?;
        sweep.headline.insert(name.get_ref().clone(), *chosen);
    }
    for (name, chosen) in pairs(own.headline) {
        let message = "a form's headline is a further value for a `problem` axis of its workload";
        let is_problem = sweep.headline.insert(name.get_ref().clone(), *chosen).is_some();
        let (Some(algorithm), true) = (algorithm, is_problem) else {
            return Err(text.mistake(name, message));
        };
        algorithm.check_axis(name.get_ref(), &[*chosen]).map_err(|why| text.mistake(name, why))?;
        let values = sweep.defines.entry(name.get_ref().clone()).or_default();
        if !values.contains(chosen) {
            values.push(*chosen);
        }
    }
    let is_own = |name| pairs(own.defines).any(|(axis, _)| axis == name);
    for (name, kept) in pairs(axes.quick).filter(|(name, _)| !is_own(*name)) {
        let all = sweep.defines.get(name.get_ref());
        let is_listed =
            !kept.is_empty() && all.is_some_and(|all| kept.iter().all(|value| all.contains(value)));
        text.require(
            is_listed,
            name,
            "`quick` picks among the values of a `problem` or `defines` axis",
        )?;
        sweep.quick.insert(name.get_ref().clone(), kept.clone());
    }
    Ok(())
}

fn whole_numbers(values: &[WrittenQuantity]) -> Option<Vec<i64>> {
    let whole = |value: &WrittenQuantity| {
        if let WrittenQuantity::Number(Number::Integer(number)) = value {
            Some(*number)
        } else {
            None
        }
    };
    values.iter().map(whole).collect()
}

fn spelt(value: &WrittenQuantity) -> String {
    match value {
        WrittenQuantity::Number(Number::Integer(number)) => number.to_string(),
        WrittenQuantity::Number(Number::Float(number)) => format!("{number:?}"),
        WrittenQuantity::Expression(text) => text.clone(),
    }
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

/// Gives each parameter that the suite leaves out its default value.
fn add_defaults(algorithm: &Algorithm, sweep: &mut Axes) {
    for parameter in algorithm.parameters {
        if !sweep.defines.contains_key(parameter.name) {
            sweep.defines.insert(parameter.name.to_owned(), vec![parameter.default]);
            sweep.headline.insert(parameter.name.to_owned(), parameter.default);
        }
    }
}
