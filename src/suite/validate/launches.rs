//! Validates the sizes of a launch, and the tables of a job of several.

use super::arguments;
use super::keys::Given;
use super::text::SuiteText;
use crate::input::{Mistake, Spanned, suggestion};
use crate::suite::file::{LaunchArgument, LaunchTable, Sizes};
use crate::suite::kernel::{Argument, ArgumentKind, Entry, Passed, Quantity, WrittenQuantity};
use crate::suite::sweep::Axes;

const MAX_COUNTERS: usize = 8;

/// A launch that is made once, with all of the benchmark's arguments in their order.
pub fn single(
    text: &SuiteText,
    name: &Spanned<String>,
    [global, local]: [Given<'_, Sizes>; 2],
    arguments: &[Argument],
    arguments_line: usize,
) -> Result<Entry, Mistake> {
    let quantities = |sizes: &Spanned<Sizes>| sizes.get_ref().quantities(text.line_of(sizes));
    if let Some(global) = global {
        let dimensions = global.get_ref().all().len();
        text.require((1..=3).contains(&dimensions), global, "`global` has one to three sizes")?;
        if let Some(local) = local {
            let message =
                format!("`local` needs as many sizes as `global`, which has {dimensions}");
            text.require(local.get_ref().all().len() == dimensions, local, &message)?;
        }
    }
    Ok(Entry {
        name: text.snippet(name),
        global: global.map(quantities),
        local: global.and(local).map(quantities),
        repeat: Vec::new(),
        arguments: (0..arguments.len()).map(Passed::Shared).collect(),
        arguments_line,
        swap: None,
    })
}

/// `buffers` are those that all launches share.
pub fn of_job(
    text: &SuiteText,
    table: &LaunchTable,
    buffers: &[Argument],
    sweep: &Axes,
) -> Result<Entry, Mistake> {
    let sizes = [Some(&table.global), table.local.as_ref()];
    let mut entry = single(text, &table.kernel, sizes, &[], text.line_of(&table.arguments))?;
    let find = |name: &str| {
        let hint = || {
            format!(
                "`buffers` has no `{name}`{}",
                suggestion(name, buffers.iter().map(|buffer| buffer.name.as_str()))
            )
        };
        buffers.iter().position(|buffer| buffer.name == name).ok_or_else(hint)
    };
    for given in table.arguments.get_ref() {
        let passed = match given.get_ref() {
            LaunchArgument::Name(name) => find(name).map(Passed::Shared),
            LaunchArgument::Own(keys) => {
                arguments::of_a_launch(keys, text.line_of(given)).map(Passed::Own)
            }
        };
        entry.arguments.push(passed.map_err(|why| text.mistake(given, why))?);
    }
    let mut counters = Vec::from_iter(&table.repeat);
    counters.sort_by_key(|(name, _)| name.span().start);
    for (name, range) in counters {
        text.require(
            entry.repeat.len() < MAX_COUNTERS,
            name,
            &format!("`repeat` has at most {MAX_COUNTERS} counters"),
        )?;
        text.require(
            !sweep.defines.contains_key(name.get_ref()),
            name,
            "an axis has this name already",
        )?;
        let (first, last) = range.split_once("..").ok_or_else(|| {
            text.mistake(name, "a counter has a range such as \"1..LOG\", with both ends included")
        })?;
        let end = |end: &str| Quantity {
            written: WrittenQuantity::Expression(end.trim().into()),
            line: text.line_of(name),
        };
        entry.repeat.push((name.get_ref().clone(), [end(first), end(last)]));
    }
    if let Some(swap) = &table.swap {
        let [a, b] =
            swap.get_ref().each_ref().map(|name| find(name).map_err(|why| text.mistake(swap, why)));
        let (a, b) = (a?, b?);
        let are_alike = match (&buffers[a].kind, &buffers[b].kind) {
            (ArgumentKind::Buffer(a), ArgumentKind::Buffer(b)) => {
                (a.ty, a.format()) == (b.ty, b.format())
            }
            _ => false,
        };
        text.require(a != b && are_alike, swap, "`swap` takes two buffers of the same type")?;
        entry.swap = Some([a, b]);
    }
    Ok(entry)
}
