//! `gpubench list`

use super::{Ending, FormatOption, select};
use crate::render::{Column, Table, or_blank, show};
use crate::suite::{Benchmark, Code};
use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};

#[derive(Args)]
pub struct ListArguments {
    #[command(flatten)]
    benchmarks: select::Benchmarks,
    #[command(flatten)]
    output: FormatOption,
}

pub fn run(arguments: &ListArguments) -> Result<Ending> {
    let (mut tables, mut rows) = (Vec::new(), Vec::new());
    for suite in arguments.benchmarks.suites()? {
        let mut table = Table::new([
            Column::text("benchmark"),
            Column::text("type"),
            Column::prose("one operation"),
        ]);
        table.headings.push(match &suite.description {
            Some(description) => format!("{}: {description}", suite.name),
            None => suite.name.clone(),
        });
        for benchmark in &suite.benchmarks {
            let ty = benchmark.forms[0].step().map(|step| step.ty.name());
            table.rows.push(vec![benchmark.id.clone(), or_blank(ty), operation(benchmark)]);
            rows.push(json!({
                "id": benchmark.id,
                "type": ty,
                "description": benchmark.description,
                "ops": benchmark.forms[0].ops,
                "row": benchmark.row,
                "workload": benchmark.forms[0].algorithm().map(|algorithm| algorithm.name),
                "forms": benchmark.forms.iter().map(|form| form.name.as_str()).collect::<Value>(),
            }));
        }
        tables.push(table);
    }
    show(arguments.output.format, &tables, &json!({ "rows": rows }))?;
    Ok(Ending::Fine)
}

fn operation(benchmark: &Benchmark) -> String {
    let form = &benchmark.forms[0];
    benchmark.description.clone().unwrap_or_else(|| match &form.code {
        Code::Step(step) if step.expression.is_some() => {
            or_blank(form.expression().map(|own| &own.text))
        }
        Code::Step(step) => {
            format!("{} in `{}`", form.ops, step.text.text.trim().replace('\n', " "))
        }
        Code::Algorithm(code) => format!("the workload `{}`", code.algorithm().name),
        Code::Kernel(kernel) if kernel.has_loop() => {
            format!("{} in each iteration of `{}`", form.ops, kernel.timed.main().name.text)
        }
        Code::Kernel(kernel) => format!("a launch of `{}`", kernel.timed.main().name.text),
    })
}
