//! Validates the keys of a form that is a user's kernel.

use super::arguments;
use super::keys::{Given, KernelKeys, value};
use super::text::SuiteText;
use crate::input::{Mistake, Spanned, suggestion};
use crate::lang::Outline;
use crate::suite::file::{ArgumentTable, Sizes};
use crate::suite::folder::SuiteFolder;
use crate::suite::includes::IncludeSearch;
use crate::suite::kernel::Argument;
use crate::suite::kernel::{ExpectedOutput, KernelCall, LineError, Quantity, UserKernel};
use crate::suite::kernel_files::KernelFiles;
use crate::suite::sweep::{Axes, Defines};
use std::collections::BTreeSet;

pub fn validate(
    text: &SuiteText,
    keys: &KernelKeys<'_>,
    sweep: &Axes,
    folder: &SuiteFolder,
    files: &mut KernelFiles<'_>,
    search_left: &mut usize,
) -> Result<UserKernel, Mistake> {
    let mut arguments = arguments::validate(text, keys, folder)?;
    let mut call = |source: &Spanned<String>, name: &Spanned<String>, global, local| {
        let file = files
            .get(source.get_ref(), IncludeSearch::Beside)
            .map_err(|error| text.mistake(source, format!("{error:#}")))?;
        let (global, local) = sizes(text, global, local)?;
        let mut call = KernelCall {
            source: file.source,
            text: file.text.clone(),
            folder: file.folder,
            name: text.snippet(name),
            hidden_axes: BTreeSet::new(),
            may_read_width: file.may_read_width,
            global,
            local,
        };
        // A timed loop's arguments may have other types than its signature shows, such as vectors of WIDTH.
        let checked_arguments = if keys.has_loop() { None } else { keys.arguments };
        if checked_arguments.is_none() && !file.text.contains("get_") {
            return Ok((call, Vec::new(), Vec::new()));
        }
        let outline = Outline::with_macros(
            &file.text,
            &Vec::from_iter(sweep.defines.keys().map(String::as_str)),
        );
        let mut constant = Vec::new();
        if let Some(tables) = checked_arguments {
            constant = check_signature(text, &outline, name, tables, &arguments)?;
            call.hidden_axes = hidden_axes(&outline, &arguments, sweep);
        }
        let notes = notes(&outline, &call, sweep);
        Ok((call, constant, notes))
    };
    let (timed, constant, mut notes) =
        call(keys.source, keys.kernel_name, keys.global, keys.local)?;
    let mut reference = None;
    if let Some(table) = keys.reference_kernel.map(Spanned::get_ref) {
        let (source, name) = (
            table.source.as_ref().unwrap_or(keys.source),
            table.kernel.as_ref().unwrap_or(keys.kernel_name),
        );
        // The timed kernel's groups suit only the timed kernel's `global`.
        let local = if table.global.is_some() {
            table.local.as_ref()
        } else {
            table.local.as_ref().or(keys.local)
        };
        let (own, _, more) = call(source, name, table.global.as_ref().or(keys.global), local)?;
        if (source, name) != (keys.source, keys.kernel_name) {
            notes.extend(more);
        }
        reference = Some(own);
    }
    notes.dedup();
    arguments::mark_constant(&mut arguments, &constant);
    let work = keys.work.map(Spanned::get_ref);
    let mut kernel = UserKernel {
        timed,
        reference,
        arguments,
        arguments_line: keys
            .arguments
            .map_or(text.line_of(keys.kernel_name), |tables| text.line_of(tables)),
        restrictions: keys
            .restrictions
            .iter()
            .map(|restriction| text.snippet(restriction))
            .collect(),
        ops: work.and_then(|work| work.ops.as_ref()).map(|ops| text.quantity(ops)),
        bytes: work.and_then(|work| work.bytes.as_ref()).map(|bytes| text.quantity(bytes)),
        absolute_tolerance: value(keys.absolute_tolerance).unwrap_or(0.0),
        notes,
        idle_axes: Vec::new(),
    };
    let idle = Vec::from_iter(
        sweep.defines.iter().filter(|(axis, values)| values.len() > 1 && !kernel.depends_on(axis)),
    );
    let outline = Outline::with_macros(
        &kernel.timed.text,
        &Vec::from_iter(sweep.defines.keys().map(String::as_str)),
    );
    let is_idle = |axis: &str| {
        !kernel.depends_on(axis) || (outline.overrides(axis) && !kernel.launch_reads(axis))
    };
    let varied = sweep.defines.iter().filter(|(axis, values)| values.len() > 1 && is_idle(axis));
    kernel.idle_axes = varied.map(|(axis, _)| axis.clone()).collect();
    kernel.notes.extend(idle.into_iter().map(|(axis, _)| {
        format!("`{axis}` changes nothing, since no size, value or macro uses it")
    }));
    if let Some(tolerance) = keys.absolute_tolerance {
        text.require(
            (0.0..f64::INFINITY).contains(tolerance.get_ref()),
            tolerance,
            "a tolerance is a number from 0 up",
        )?;
    }
    if let Some(reference) = keys.reference_kernel {
        let message =
            "a reference kernel gives the buffers with `output = true`, and there is none";
        text.require(kernel.buffers().any(|(_, buffer)| buffer.is_output), reference, message)?;
    }
    if let Some((key, reference)) = keys.reference_kernel.zip(kernel.reference.as_ref())
        && (&reference.text, &reference.name.text) == (&kernel.timed.text, &kernel.timed.name.text)
    {
        let is_tuned = |(axis, values): (&String, &Vec<i64>)| {
            values.len() > 1 && !sweep.headline.contains_key(axis) && kernel.depends_on(axis)
        };
        let message = "this is the timed kernel itself, so no check could fail; give another `source` or `kernel`";
        text.require(sweep.defines.iter().any(is_tuned), key, message)?;
        // Nobody knows which of its tunings is right, so they are only compared with each other.
        kernel.reference = None;
    }
    if sweep.width.as_ref().is_some_and(|widths| widths.values().len() > 1)
        && !kernel.timed.may_read_width
    {
        return Err(text.mistake(
            keys.kernel_name,
            "`ops` is multiplied by each `width`, but the kernel never uses WIDTH",
        ));
    }
    let checked = kernel
        .check(sweep, search_left)
        .and_then(|first| check_statements(&kernel, &sweep.numbers(&first)));
    checked.map_err(|LineError { line, message }| text.file.mistake_at_line(line, message))?;
    Ok(kernel)
}

/// Gives, for each argument, whether the kernel only reads it. That is empty if a macro may make the
/// kernel, since only the driver can tell then.
fn check_signature(
    text: &SuiteText,
    outline: &Outline<'_>,
    name: &Spanned<String>,
    tables: &Spanned<Vec<ArgumentTable>>,
    arguments: &[Argument],
) -> Result<Vec<bool>, Mistake> {
    match outline.kernel(name.get_ref()).and_then(|kernel| kernel.parameters.as_ref()) {
        Some(parameters) => arguments::match_signature(text, tables, name, arguments, parameters),
        None if outline.may_use(name.get_ref()) => Ok(Vec::new()),
        None => {
            let hint =
                suggestion(name.get_ref(), outline.kernels.iter().map(|kernel| &*kernel.name));
            Err(text.mistake(
                name,
                format!("the source has no kernel named `{}`{hint}", name.get_ref()),
            ))
        }
    }
}

/// If a define has a variable's name, let the build fail. Otherwise we would tune a value that has no effect.
fn hidden_axes(outline: &Outline<'_>, arguments: &[Argument], sweep: &Axes) -> BTreeSet<String> {
    let is_hidden = |axis: &&String| {
        !outline.may_use(axis)
            || arguments.iter().any(|argument| argument.name == **axis)
            || (sweep.headline.contains_key(*axis) && outline.declares(axis))
    };
    sweep.defines.keys().filter(is_hidden).cloned().collect()
}

type GivenSizes = Option<Vec<Quantity>>;

fn sizes(
    text: &SuiteText,
    global: Given<'_, Sizes>,
    local: Given<'_, Sizes>,
) -> Result<(GivenSizes, GivenSizes), Mistake> {
    let Some(global) = global else { return Ok((None, None)) };
    let quantities = |sizes: &Spanned<Sizes>| {
        let line = text.line_of(sizes);
        Vec::from_iter(
            sizes.get_ref().all().iter().map(|written| Quantity { written: written.clone(), line }),
        )
    };
    let dimensions = global.get_ref().all().len();
    text.require((1..=3).contains(&dimensions), global, "`global` has one to three sizes")?;
    if let Some(local) = local {
        let message = format!("`local` needs as many sizes as `global`, which has {dimensions}");
        text.require(local.get_ref().all().len() == dimensions, local, &message)?;
    }
    Ok((Some(quantities(global)), local.map(quantities)))
}

fn notes(outline: &Outline<'_>, call: &KernelCall, sweep: &Axes) -> Vec<String> {
    let (name, given) = (&call.name.text, call.global.as_ref().map_or(1, Vec::len));
    let asked = outline.dimensions(name);
    let flat = (asked > given).then(|| {
        format!(
            "`{name}` asks about {asked} dimensions, but is launched in {given}; `global` sets that"
        )
    });
    let overridden = sweep.defines.keys().filter(|axis| outline.overrides(axis)).map(|axis| {
        format!("the source defines {axis} itself, so the suite's values do not reach it; put that line under `#ifndef {axis}`")
    });
    flat.into_iter().chain(overridden).collect()
}

/// `axes` are those of any one tuning.
fn check_statements(kernel: &UserKernel, axes: &Defines) -> Result<(), LineError> {
    for (_, buffer) in kernel.buffers() {
        if let Some(ExpectedOutput::Statements(statements)) = &buffer.expected {
            let parsed = kernel.parse_expected(
                &statements.text,
                buffer.ty.scalar,
                axes,
                &kernel.resolve(axes)?,
            );
            parsed.map_err(|why| LineError {
                line: statements.line,
                message: format!("gpubench cannot read `expected`: {why}"),
            })?;
        }
    }
    Ok(())
}
