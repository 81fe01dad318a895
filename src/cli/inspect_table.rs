//! One target's audits as a table.

use crate::audit::LoopAudit;
use crate::inspect::InspectedRow;
use crate::render::{Column, Table, figure, or_blank};
use std::collections::BTreeMap;

pub fn inspect_table(rows: &[InspectedRow], is_offline: bool) -> Table {
    let mut table = Table::new([
        Column::text("benchmark"),
        Column::text("form"),
        Column::number("per op"),
        Column::number("bytes"),
        Column::number("regs"),
        Column::number("warps"),
        Column::verdict("verdict"),
        Column::detail("timed loop"),
        Column::number("model").added(),
        Column::text("limiter").added(),
    ]);
    let target = or_blank(rows.first().map(|row| &row.target));
    let compiler = rows.first().and_then(|row| row.compiler.as_deref()).unwrap_or("clang");
    let origin = if is_offline {
        format!("compiled with {compiler} and libclc, and not run")
    } else {
        "as its driver built it".into()
    };
    table.headings.push(format!("{target}, {origin}"));
    table.subject = Some(target);
    let mut reasons: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for row in rows {
        for audit in row.audits() {
            let timed_loop = &audit.timed_loop;
            table.rows.push(vec![
                row.id.clone(),
                audit.label(),
                or_blank(timed_loop.instructions_per_op.map(|count| format!("{count:.2}"))),
                or_blank(timed_loop.loop_bytes),
                or_blank(timed_loop.registers),
                or_blank(timed_loop.max_warps),
                timed_loop.verdict.to_string(),
                opcodes(timed_loop),
                or_blank(audit.predicted_ops_per_clock_per_cu.map(figure)),
                or_blank(audit.limiter.as_ref()),
            ]);
            let spills = timed_loop
                .spill_bytes
                .filter(|bytes| *bytes > 0)
                .map(|bytes| format!("it spills {bytes} bytes"));
            let no_model = if audit.limiter.is_none() { audit.limit_reason.as_ref() } else { None };
            let remarks = spills
                .into_iter()
                .chain(no_model.map(|why| format!("no rate is predicted, since {why}")));
            for reason in timed_loop.reason.iter().chain(&timed_loop.caveat).cloned().chain(remarks)
            {
                let name = if row.forms.is_empty() {
                    row.id.clone()
                } else {
                    format!("{} ({})", row.id, audit.label())
                };
                reasons.entry(reason).or_default().push(name);
            }
        }
    }
    let line = |(reason, names): (String, Vec<String>)| match names.len() {
        ..=6 => format!("{}: {reason}.", names.join(", ")),
        count => format!("{} and {} more: {reason}.", names[0], count - 1),
    };
    table.footnotes = reasons.into_iter().map(line).collect();
    let is_predicted = |row: &&InspectedRow| row.audits().any(|audit| audit.limiter.is_some());
    table.footnotes.extend(rows.iter().find(is_predicted).and_then(|row| row.model_source).map(|source| {
        format!("`model` is a prediction in operations per clock per compute unit, and no measurement. It has its {source}.")
    }));
    table
}

fn opcodes(timed_loop: &LoopAudit) -> String {
    let mut counts: Vec<(&String, &u32)> = timed_loop.instructions.iter().collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    counts.iter().map(|(opcode, count)| format!("{count} {opcode}")).collect::<Vec<_>>().join(", ")
}

/// Each kept listing, indented, which Markdown also reads as code.
pub fn listings(rows: &[&InspectedRow]) -> String {
    let mut text = String::new();
    for row in rows {
        for audit in row.audits().filter(|audit| !audit.timed_loop.listing.is_empty()) {
            text += &format!(
                "\n{} ({}) on {}, {} chains:\n\n",
                row.id,
                audit.label(),
                row.target,
                or_blank(audit.ilp)
            );
            text.extend(audit.timed_loop.listing.iter().map(|line| format!("    {line}\n")));
        }
    }
    text
}
