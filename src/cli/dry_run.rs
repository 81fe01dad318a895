//! `gpubench run --dry-run`

use crate::hardware::{Reported, Target};
use crate::render::{Column, Format, Table, device_heading, show};
use crate::run::{RunRequest, describe_device};
use crate::suite::Axis;
use crate::workload::{FormPlan, plan};
use anyhow::Result;
use serde::Serialize;
use serde_json::json;

#[derive(Serialize)]
struct PlannedRow<'a> {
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

fn row<'a>(id: &'a str, plan: &FormPlan<'a>, target: &Target) -> PlannedRow<'a> {
    let occupancies = || plan.kernels.iter().flat_map(|kernel| &kernel.occupancies);
    let fitting = || occupancies().filter(|occupancy| occupancy.geometry(target).is_ok());
    PlannedRow {
        id,
        form: plan.obstacle.is_none().then_some(&plan.form.name),
        warps: distinct(fitting().filter_map(|occupancy| occupancy.warps)),
        ilp: distinct(plan.kernels.iter().map(|kernel| kernel.variant.ilp)),
        width: distinct(plan.kernels.iter().map(|kernel| kernel.variant.width)),
        points: fitting().count(),
        reason: plan
            .obstacle
            .clone()
            .or(occupancies().find_map(|occupancy| occupancy.geometry(target).err())),
    }
}

pub fn show_plan(request: &RunRequest, reported: &Reported, format: Format) -> Result<()> {
    let (target, device) = (
        Target::new(reported, request.settings.compute_units),
        &describe_device(reported, request),
    );
    let mut rows = Vec::new();
    for benchmark in &request.benchmarks {
        let plans = plan(benchmark, &target, &request.settings.overrides);
        rows.extend(FormPlan::tried_first(&plans).map(|plan| row(&benchmark.id, plan, &target)));
    }
    let word = device.warp_word();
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
    if let (Some(least), Some(most), true) = (warps.first(), warps.last(), target.profile.has_warps)
    {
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
