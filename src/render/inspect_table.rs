//! One target's audits as a table.

use super::table::{Column, Table, or_blank};
use crate::inspect::{Audit, Row};
use std::collections::BTreeMap;

pub fn inspect_table(rows: &[Row], is_offline: bool) -> Table {
    let mut table = Table::new([
        Column::text("benchmark"),
        Column::text("form"),
        Column::number("per op"),
        Column::number("bytes"),
        Column::number("regs"),
        Column::number("warps"),
        Column::verdict("verdict"),
        Column::detail("timed loop"),
    ]);
    let target = or_blank(rows.first().map(|row| &row.target));
    let origin = if is_offline {
        "compiled with clang and libclc, and not run"
    } else {
        "as its driver built it"
    };
    table.headings.push(format!("{target}, {origin}"));
    table.subject = Some(target);
    let mut reasons: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for row in rows {
        for audit in row.audits() {
            table.rows.push(vec![
                row.id.clone(),
                audit.form.clone(),
                or_blank(audit.instructions_per_op.map(|count| format!("{count:.2}"))),
                or_blank(audit.loop_bytes),
                or_blank(audit.registers),
                or_blank(audit.max_warps),
                audit.verdict.to_string(),
                opcodes(audit),
            ]);
            let spills = audit
                .spill_bytes
                .filter(|bytes| *bytes > 0)
                .map(|bytes| format!("it spills {bytes} bytes"));
            for reason in audit.reason.iter().cloned().chain(spills) {
                let name = if row.forms.is_empty() {
                    row.id.clone()
                } else {
                    format!("{} ({})", row.id, audit.form)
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
    table
}

fn opcodes(audit: &Audit) -> String {
    let mut counts: Vec<(&String, &u32)> = audit.instructions.iter().collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    counts.iter().map(|(opcode, count)| format!("{count} {opcode}")).collect::<Vec<_>>().join(", ")
}

/// Each kept listing, indented, which Markdown also reads as code.
pub fn listings(rows: &[&Row]) -> String {
    let mut text = String::new();
    for row in rows {
        for audit in row.audits().filter(|audit| !audit.listing.is_empty()) {
            text += &format!(
                "\n{} ({}) on {}, {} chains:\n\n",
                row.id,
                audit.form,
                row.target,
                or_blank(audit.ilp)
            );
            text.extend(audit.listing.iter().map(|line| format!("    {line}\n")));
        }
    }
    text
}
