//! `gpubench try`

use super::measuring::MeasuringOptions;
use super::progress::Progress;
use super::{Ending, FormatOption, error_text, select};
use crate::analysis::Checker;
use crate::inspect::{InspectedRow, Toolchain};
use crate::lang::Scalar;
use crate::render::{self, Column, Format, Table, figure, or_blank};
use crate::result::Destination;
use crate::run::{self, Finished, RunRequest};
use crate::suite::{Benchmark, GivenRange, Trial};
use crate::worker::list_devices;
use crate::workload::Overrides;
use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use rayon::prelude::*;
use serde_json::json;
use std::path::PathBuf;
use strum::IntoEnumIterator;

#[derive(Args)]
pub struct TryArguments {
    /// OpenCL C in which x, y and z vary, and c and d are constants that the compiler does not know
    #[arg(value_name = "EXPRESSION", required = true, num_args = 1..=64)]
    expressions: Vec<String>,

    /// The type of the operands and of the result
    #[arg(long = "type", value_name = "TYPE", default_value = "float")]
    #[arg(value_parser = PossibleValuesParser::new(Scalar::iter().map(Scalar::name)).try_map(|name| name.parse::<Scalar>()))]
    ty: Scalar,

    /// The values of all operands, such as 0..3.14, or of one, such as c=1..100 [default: 0..1, or any integer]
    #[arg(long, value_name = "[NAME=]LEAST..GREATEST", allow_hyphen_values = true)]
    range: Vec<GivenRange>,

    /// Options for the OpenCL compiler, such as -cl-fast-relaxed-math
    #[arg(long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    options: String,

    /// Compile with clang for these targets, with no card, and predict the rates
    #[arg(long, value_delimiter = ',', conflicts_with_all = ["device", "output"])]
    #[arg(value_parser = PossibleValuesParser::new(Toolchain::target_names()))]
    target: Vec<String>,

    #[command(flatten)]
    measuring: MeasuringOptions,

    /// Also write the result, to a file, a folder, or `-` for stdout
    #[arg(short, long, value_name = "FILE|DIR|-")]
    output: Option<PathBuf>,

    #[command(flatten)]
    table: FormatOption,
}

pub fn run(arguments: &TryArguments, is_verbose: bool) -> Result<Ending> {
    let TryArguments { expressions, ty, range, options, measuring, .. } = arguments;
    let benchmarks = Trial { expressions, ty: *ty, ranges: range, options }.benchmarks()?;
    if !arguments.target.is_empty() {
        return predict(arguments, &benchmarks);
    }
    let request = RunRequest {
        compares_expressions: true,
        ..measuring.request(benchmarks, Overrides::default(), is_verbose)
    };
    let devices = list_devices(Some(measuring.timeout), is_verbose)?;
    let chosen = select::devices(&devices, measuring.device.as_deref())?;
    let destination = match arguments.output.as_deref() {
        None => Destination::Nowhere,
        path => Destination::new(path, chosen.len())?,
    };
    let mut outcome = Ending::Fine;
    for device in chosen {
        let Finished { result, path, has_mistake, ending } =
            run::run(&request, device, &destination, None, &mut Progress::without_log())?;
        let tables = match arguments.table.format {
            Format::Csv => {
                render::run_tables(&result, &Checker::built_in().rows(&result), Format::Csv)
            }
            _ => vec![render::trial_table(&result)],
        };
        if let Destination::Stdout { .. } = destination {
            say!("{}", render::text(Format::Table, &tables, &result, false)?.trim_end());
        } else if !has_mistake {
            render::show(arguments.table.format, &tables, &result)?;
        }
        path.iter().for_each(|path| say!("Result: {}", path.display()));
        ending?;
        let has_finding = result.benchmarks.iter().any(|row| row.status.is_unsound());
        outcome = outcome.max(if has_mistake {
            Ending::BadInput
        } else {
            Ending::finding_if(has_finding)
        });
    }
    Ok(outcome)
}

fn predict(arguments: &TryArguments, benchmarks: &[Benchmark]) -> Result<Ending> {
    let of_target = |name: &String| -> Vec<InspectedRow> {
        let toolchain = Toolchain::offline(name, None);
        benchmarks.par_iter().map(|benchmark| toolchain.audit(benchmark, false)).collect()
    };
    let by_target: Vec<Vec<InspectedRow>> = arguments.target.par_iter().map(of_target).collect();
    let rows = Vec::from_iter(by_target.iter().flatten());
    if let Some(mistake) = rows.iter().find_map(|row| row.preferred.mistake.as_ref()) {
        say!("{}", error_text(mistake));
        return Ok(Ending::BadInput);
    }
    let tables =
        Vec::from_iter(by_target.iter().map(|rows| prediction_table(&arguments.expressions, rows)));
    render::show(arguments.table.format, &tables, &json!({ "rows": rows }))?;
    Ok(Ending::Fine)
}

fn prediction_table(expressions: &[String], rows: &[InspectedRow]) -> Table {
    let mut table = Table::new([
        Column::text("expression"),
        Column::number("model"),
        Column::number("speed"),
        Column::text("limiter"),
        Column::detail("instructions"),
    ]);
    let (first, rate) =
        (&rows[0], |row: &InspectedRow| row.preferred.predicted_ops_per_clock_per_cu);
    table.headings.push(format!(
        "{}, compiled with {} and libclc, and not run",
        first.target,
        first.compiler.as_deref().unwrap_or("clang")
    ));
    table.subject = Some(first.target.clone());
    for (expression, row) in expressions.iter().zip(rows) {
        let (audit, timed_loop) = (&row.preferred, &row.preferred.timed_loop);
        table.rows.push(vec![
            expression.clone(),
            or_blank(rate(row).map(figure)),
            or_blank(rate(row).zip(rate(first)).map(|(own, first)| render::speed(own / first))),
            or_blank(audit.limiter.as_ref()),
            or_blank(
                timed_loop
                    .ops
                    .map(|ops| render::instructions_of_one(&timed_loop.instructions, ops)),
            ),
        ]);
        let why = if timed_loop.level.is_some() {
            audit.limit_reason.as_ref()
        } else {
            timed_loop.reason.as_ref()
        };
        table.footnotes.extend(
            why.filter(|_| rate(row).is_none())
                .map(|why| format!("`{expression}` has no predicted rate, since {why}.")),
        );
    }
    table
        .footnotes
        .extend(first.preferred.timed_loop.caveat.iter().map(|caveat| format!("Note: {caveat}.")));
    table.footnotes.push(
        "`model` is a prediction in evaluations per clock per compute unit, and no measurement."
            .into(),
    );
    table
}
