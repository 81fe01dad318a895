//! Which keys belong to which kind of code.

use super::text::SuiteText;
use crate::input::Mistake;
use crate::suite::file::BenchmarkTable;
use std::ops::Range;

/// A key that a table has: its name, and the position of its value.
pub type FoundKey = (&'static str, Range<usize>);

/// The first of the listed keys that a table has.
macro_rules! first_of {
    ($table:expr, $($key:ident),+) => {
        None$(.or_else(|| Some((stringify!($key), $table.$key.as_ref()?.span()))))+
    };
}

pub fn refuse(text: &SuiteText, found: Option<FoundKey>, why: &str) -> Result<(), Mistake> {
    found.map_or(Ok(()), |(key, span)| Err(text.file.mistake(span, format!("`{key}` {why}"))))
}

pub fn benchmark_key(table: &BenchmarkTable) -> Option<FoundKey> {
    first_of!(table, description, row, options, tolerance, drift, problem).or(first_of!(
        table,
        quick,
        workload,
        groups,
        warps_per_scheduler,
        warps_up_to,
        derive,
        roles,
        floor
    ))
}

/// A workload with no `source` may be a copy, which has no kernel.
pub fn has_own_code(table: &BenchmarkTable) -> bool {
    let is_copy = table.workload.is_some() && table.form.iter().all(|form| form.source.is_none());
    table.step.is_some() || table.expression.is_some() || table.source.is_some() || is_copy
}

/// A key that describes only the code of its own table, since no form inherits it.
pub fn code_key(table: &BenchmarkTable) -> Option<FoundKey> {
    first_of!(table, packed, reference, preamble, ring, unroll, registers, may_be_emulated)
        .or(table.requires.first().map(|first| ("requires", first.span())))
}

pub fn step_key(table: &BenchmarkTable) -> Option<FoundKey> {
    first_of!(table, step, other_type, state, packed, reference, preamble, ring, unroll, weight)
        .or(first_of!(
            table,
            loop_length,
            local_bytes,
            reqd_work_group_size,
            registers,
            ranges,
            ilp
        ))
        .or(first_of!(table, expression, accuracy_ranges, uniform))
}

pub fn kernel_key(table: &BenchmarkTable) -> Option<FoundKey> {
    first_of!(table, source, kernel, arguments, expected)
}

pub fn launch_key(table: &BenchmarkTable) -> Option<FoundKey> {
    first_of!(table, global, local, restrictions, work, reference_kernel, absolute_tolerance)
}

/// A key that chooses the warps, which a `global` size decides for itself.
pub fn warps_key(table: &BenchmarkTable) -> Option<FoundKey> {
    first_of!(table, warps, group_size, groups, warps_per_scheduler, warps_up_to)
}

pub fn loop_key(table: &BenchmarkTable) -> Option<FoundKey> {
    first_of!(table, ops, width)
}

/// A key about single launches and their tunings, which a timed loop does not have.
pub fn tuning_key(table: &BenchmarkTable) -> Option<FoundKey> {
    first_of!(table, restrictions, work, reference_kernel)
}

/// A key for something that an algorithm decides for itself.
pub fn key_foreign_to_algorithms(table: &BenchmarkTable) -> Option<FoundKey> {
    step_key(table)
        .or(first_of!(table, ops))
        .or(table.ty.as_ref().map(|ty| ("type", ty.span())))
        .or(first_of!(table, width, kernel, arguments, expected, tolerance))
}

pub fn key_foreign_to_expressions(table: &BenchmarkTable) -> Option<FoundKey> {
    first_of!(
        table,
        step,
        ops,
        other_type,
        state,
        packed,
        ring,
        uniform,
        defines,
        problem,
        spellings,
        instructions
    )
}

pub fn expression_key(table: &BenchmarkTable) -> Option<FoundKey> {
    first_of!(table, accuracy_ranges)
}

pub fn job_key(table: &BenchmarkTable) -> Option<FoundKey> {
    first_of!(table, buffers)
}

pub fn single_launch_key(table: &BenchmarkTable) -> Option<FoundKey> {
    first_of!(table, kernel, arguments, global, local)
}
