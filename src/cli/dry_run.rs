//! `gpubench run --dry-run`

use crate::hardware::{DeviceInfo, Reported, Target};
use crate::measure::{FormPlan, Options, plan};
use crate::render::{Column, Format, Table, device_heading, show, warp_word};
use crate::suite::{Axis, Benchmark};
use anyhow::Result;
use serde::Serialize;
use serde_json::json;

#[derive(Serialize)]
struct Row<'a> {
    id: &'a str,
    form: Option<&'a str>,
    warps: Vec<u32>,
    ilp: Vec<u32>,
    width: Vec<u32>,
    points: usize,
    /// Why the benchmark, or the first of its points to be left out, cannot run.
    reason: Option<String>,
}

fn distinct(values: impl Iterator<Item = u32>) -> Vec<u32> {
    values.collect::<std::collections::BTreeSet<u32>>().into_iter().collect()
}

fn row<'a>(id: &'a str, plan: &FormPlan<'a>, target: &Target) -> Row<'a> {
    let places = || plan.kernels.iter().flat_map(|kernel| &kernel.places);
    let fitting = || places().filter(|place| place.geometry(target).is_ok());
    Row {
        id,
        form: plan.obstacle.is_none().then_some(&plan.form.name),
        warps: distinct(fitting().filter_map(|place| place.warps())),
        ilp: distinct(plan.kernels.iter().map(|kernel| kernel.variant.ilp)),
        width: distinct(plan.kernels.iter().map(|kernel| kernel.variant.width)),
        points: fitting().count(),
        reason: plan.obstacle.clone().or(places().find_map(|place| place.geometry(target).err())),
    }
}

pub fn show_plan(
    benchmarks: &[Benchmark],
    reported: &Reported,
    device: &DeviceInfo,
    options: &Options,
    format: Format,
) -> Result<()> {
    let target = Target::new(reported, options.compute_units);
    let mut rows = Vec::new();
    for benchmark in benchmarks {
        let plans = plan(benchmark, &target, options);
        rows.extend(FormPlan::tried_first(&plans).map(|plan| row(&benchmark.id, plan, &target)));
    }
    let word = warp_word(device);
    let mut table = Table::new([
        Column::text("benchmark"),
        Column::text("form"),
        Column::prose(word),
        Column::text("chains"),
        Column::text("width"),
        Column::number("points"),
    ]);
    table.headings.push(device_heading(device));
    let warps = distinct(rows.iter().flat_map(|row| row.warps.clone()));
    if let (Some(least), Some(most), false) = (warps.first(), warps.last(), target.is_cpu) {
        let (size, unit) = (target.warp_size, device.unit_name());
        table.headings.push(format!("Plan: {least} to {most} {word} of {size} per {unit}"));
    }
    for row in &rows {
        let [warps, ilp, width] =
            [&row.warps, &row.ilp, &row.width].map(|values| Axis::abbreviate(values));
        let form = row.form.unwrap_or("skipped").to_owned();
        table.rows.push(vec![row.id.to_owned(), form, warps, ilp, width, row.points.to_string()]);
        table.footnotes.extend(row.reason.iter().map(|reason| format!("{}: {reason}.", row.id)));
    }
    show(format, &[table], &json!({ "device": device, "rows": rows }))
}
