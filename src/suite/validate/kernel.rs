//! Validates the keys of a form that is a user's kernel, or a job of several launches.

use super::keys::{KernelKeys, value};
use super::text::SuiteText;
use super::{arguments, launches};
use crate::input::{Mistake, Spanned};
use crate::lang::Outline;
use crate::suite::folder::SuiteFolder;
use crate::suite::kernel::{Argument, Entry, ExpectedOutput, KernelCall, LineError, UserKernel};
use crate::suite::kernel_files::KernelFiles;
use crate::suite::sweep::{Axes, Defines};
use std::collections::BTreeSet;

/// `options` are all that any tuning is built with.
pub fn validate(
    text: &SuiteText,
    keys: &KernelKeys<'_>,
    (sweep, options): (&Axes, &str),
    folder: &SuiteFolder,
    files: &mut KernelFiles<'_>,
    search_left: &mut usize,
) -> Result<UserKernel, Mistake> {
    let arguments = arguments::validate(text, keys, folder)?;
    let mut call = |source: &Spanned<String>, entries: Vec<Entry>| {
        let file = files
            .get(source.get_ref(), options, false)
            .map_err(|error| text.mistake(source, format!("{error:#}")))?;
        Ok(KernelCall {
            may_read_width: file.with_headers.contains("WIDTH"),
            file,
            hidden_axes: BTreeSet::new(),
            entries,
        })
    };
    let [entries, of_reference] = entries(text, keys, &arguments, sweep)?;
    let source_of_reference =
        keys.reference_kernel.map(|table| table.get_ref().source.as_ref().unwrap_or(keys.source));
    let work = keys.work.map(Spanned::get_ref);
    let mut kernel = UserKernel {
        timed: call(keys.source, entries)?,
        reference: source_of_reference.map(|source| call(source, of_reference)).transpose()?,
        arguments,
        is_job: !keys.launches.is_empty(),
        restrictions: keys
            .restrictions
            .iter()
            .map(|restriction| text.snippet(restriction))
            .collect(),
        ops: work.and_then(|work| work.ops.as_ref()).map(|ops| text.quantity(ops)),
        bytes: work.and_then(|work| work.bytes.as_ref()).map(|bytes| text.quantity(bytes)),
        absolute_tolerance: value(keys.absolute_tolerance).unwrap_or(0.0),
        notes: Vec::new(),
        idle_axes: Vec::new(),
    };
    relate_axes_to_sources(&mut kernel, sweep);
    if let Some(tolerance) = keys.absolute_tolerance {
        text.require(
            (0.0..f64::INFINITY).contains(tolerance.get_ref()),
            tolerance,
            "a tolerance is a number from 0 up",
        )?;
    }
    check_reference(text, keys, sweep, &mut kernel)?;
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

/// The timed launches, and those of the reference.
fn entries(
    text: &SuiteText,
    keys: &KernelKeys<'_>,
    arguments: &[Argument],
    sweep: &Axes,
) -> Result<[Vec<Entry>; 2], Mistake> {
    let line = keys.arguments.map_or(text.line_of(keys.kernel_name), |tables| text.line_of(tables));
    let single =
        |name, sizes| launches::single(text, name, sizes, arguments, line).map(|entry| vec![entry]);
    let timed = match keys.launches {
        [] => single(keys.kernel_name, [keys.global, keys.local])?,
        tables => tables
            .iter()
            .map(|table| launches::of_job(text, table, arguments, sweep))
            .collect::<Result<_, _>>()?,
    };
    let Some(key) = keys.reference_kernel else { return Ok([timed, Vec::new()]) };
    let table = key.get_ref();
    if !keys.launches.is_empty() {
        if table.kernel.is_none() && table.global.is_none() && table.local.is_none() {
            return Ok([timed.clone(), timed]);
        }
        let message = "a job's reference is another `source` for the same launches, or one `kernel` with its `global` size that takes all the `buffers`";
        text.require(table.kernel.is_some() && table.global.is_some(), key, message)?;
    }
    // The timed kernel's groups suit only the timed kernel's `global`.
    let local = table.local.as_ref().or(keys.local.filter(|_| table.global.is_none()));
    let reference = single(
        table.kernel.as_ref().unwrap_or(keys.kernel_name),
        [table.global.as_ref().or(keys.global), local],
    )?;
    Ok([timed, reference])
}

/// Decides which axes become macros, and notes those that reach nothing.
fn relate_axes_to_sources(kernel: &mut UserKernel, sweep: &Axes) {
    let read_by_launch =
        BTreeSet::from_iter(sweep.macro_axes().filter(|axis| kernel.launch_reads(axis)));
    let (has_loop, mut overridden) = (kernel.has_loop(), BTreeSet::new());
    for (index, call) in std::iter::once(&mut kernel.timed).chain(&mut kernel.reference).enumerate()
    {
        let text = call.file.with_headers.clone();
        let outline = Outline::new(&text);
        // Any other define with a variable's name makes the build fail. Hiding it would tune a value that has no effect.
        let is_hidden = |axis: &&String| {
            !outline.may_use(axis)
                || kernel.arguments.iter().any(|argument| argument.name == **axis)
                || ((sweep.headline.contains_key(*axis) || read_by_launch.contains(axis))
                    && outline.declares(axis))
        };
        call.hidden_axes =
            sweep.macro_axes().filter(|axis| !has_loop && is_hidden(axis)).cloned().collect();
        let own = Vec::from_iter(sweep.macro_axes().filter(|axis| outline.overrides(axis)));
        let flat = call.entries.iter().filter_map(|entry| {
            let (name, given) = (&entry.name.text, entry.global.as_ref().map_or(1, Vec::len));
            let asked = outline.dimensions(name);
            (asked > given).then(|| format!("`{name}` asks about {asked} dimensions, but is launched in {given}; `global` sets that"))
        });
        let redefined = own.iter().map(|axis| {
            format!("the source defines {axis} itself, so the suite's values do not reach it; put that line under `#ifndef {axis}`")
        });
        for note in flat.chain(redefined) {
            if !kernel.notes.contains(&note) {
                kernel.notes.push(note);
            }
        }
        overridden.extend(own.into_iter().filter(|_| index == 0));
    }
    for axis in sweep
        .macro_axes()
        .filter(|axis| sweep.defines[*axis].len() > 1 && !read_by_launch.contains(axis))
    {
        let is_unused = kernel.timed.hidden_axes.contains(axis);
        kernel.notes.extend(
            is_unused.then(|| {
                format!("`{axis}` changes nothing, since no size, value or macro uses it")
            }),
        );
        kernel.idle_axes.extend((is_unused || overridden.contains(axis)).then(|| axis.clone()));
    }
}

fn check_reference(
    text: &SuiteText,
    keys: &KernelKeys<'_>,
    sweep: &Axes,
    kernel: &mut UserKernel,
) -> Result<(), Mistake> {
    let Some((key, reference)) = keys.reference_kernel.zip(kernel.reference.as_ref()) else {
        return Ok(());
    };
    let message = "a reference kernel gives the buffers with `output = true`, and there is none";
    text.require(kernel.buffers().any(|(_, buffer)| buffer.is_output), key, message)?;
    let names = |call: &KernelCall| {
        Vec::from_iter(call.entries.iter().map(|entry| entry.name.text.clone()))
    };
    if reference.file.text == kernel.timed.file.text && names(reference) == names(&kernel.timed) {
        let is_tuned = |(axis, values): (&String, &Vec<i64>)| {
            values.len() > 1 && !sweep.headline.contains_key(axis) && kernel.depends_on(axis)
        };
        let message = "this is the timed kernel itself, so no check could fail; give another `source` or `kernel`";
        text.require(sweep.defines.iter().any(is_tuned), key, message)?;
        // Nobody knows which of its tunings is right, so they are only compared with each other.
        kernel.reference = None;
    }
    Ok(())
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
