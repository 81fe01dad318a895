//! The expressions that a suite writes about its kernels: `ops` and `expected`.

use super::Variant;
use super::inputs::{SEED, random, within};
use crate::lang::Scalar;
use crate::lang::{Buffer, Machine, Program, Unsupported, Value};
use crate::suite::{ArgumentKind, Count, Defines, Fill, Number, WholeKernel};

/// A number with the type that C gives it when it comes from `-D`.
pub fn literal(number: i64) -> Value {
    let ty = if i32::try_from(number).is_ok() { Scalar::Int } else { Scalar::Long };
    Value::integer(ty, number.into())
}

pub fn count(ops: &Count, defines: &Defines) -> Result<f64, String> {
    let number = match ops {
        Count::Number(number) => Some(*number),
        Count::Expression(text) => {
            let names: Vec<&str> =
                ["ops"].into_iter().chain(defines.keys().map(String::as_str)).collect();
            let start = [Value::unknown(Scalar::Double)].into_iter();
            let values = start.chain(defines.values().copied().map(literal)).collect();
            let mut machine = Machine::new(values, &[], 1);
            Program::parse(&format!("ops = {text}"), Scalar::Int, &names, &[])
                .and_then(|program| machine.run(&program))
                .map_err(|why| format!("gpubench cannot compute `ops`: {why}"))?;
            machine.variables[0].exact_number()
        }
    };
    (number.filter(|number| (1e-3..=1e12).contains(number)))
        .ok_or_else(|| "`ops` must be a positive number".into())
}

pub fn out_type(kernel: &WholeKernel) -> Option<Scalar> {
    kernel.arguments.iter().find_map(|argument| match argument.kind {
        ArgumentKind::Buffer { ty, .. } if argument.name == "out" => Some(ty),
        _ => None,
    })
}

/// The contents of a kernel's buffers before a launch, in the order of its arguments.
pub fn fill_buffers(kernel: &WholeKernel, work_items: usize) -> Vec<Buffer> {
    let buffers = kernel.arguments.iter().zip(1u64..).filter_map(|(argument, position)| {
        let ArgumentKind::Buffer { ty, elements, fill } = argument.kind else { return None };
        let unit_range = ty.is_float().then_some([Number::Float(0.5), Number::Float(1.0)]);
        let element = |index: usize| match fill {
            Fill::Zero => 0,
            Fill::Index => Number::Integer(index as i64).bits(ty),
            Fill::Random if ty.is_float() => {
                within(unit_range, ty, random(position << 32 | index as u64))
            }
            Fill::Random => random(position << 32 | index as u64),
        };
        let length = elements.map_or(work_items, |elements| elements as usize);
        Some(Buffer { ty, elements: (0..length).map(element).collect() })
    });
    buffers.collect()
}

/// What one work-item of a whole kernel must leave in `out`.
pub struct Expected {
    program: Program,
    /// `out`, the launch's figures, and then the values that never change.
    start: Vec<Value>,
}

const LAUNCH_NAMES: [&str; 5] = ["id", "local_id", "group_size", "global_size", "iterations"];

impl Expected {
    pub fn new(kernel: &WholeKernel, text: &str, variant: &Variant) -> Result<Self, Unsupported> {
        let ty = out_type(kernel).ok_or("there is no buffer named `out`")?;
        let mut variables = vec![("out", Value::unknown(ty))];
        variables.extend(LAUNCH_NAMES.map(|name| (name, Value::unknown(Scalar::Uint))));
        variables.push(("seed", Value::integer(Scalar::Uint, SEED.into())));
        variables.push(("WIDTH", literal(variant.width.into())));
        variables
            .extend(variant.defines.iter().map(|(name, value)| (name.as_str(), literal(*value))));
        let mut buffers = Vec::new();
        for argument in &kernel.arguments {
            match argument.kind {
                ArgumentKind::Value(ty, number) => {
                    variables.push((&argument.name, Value::from_bits(ty, number.bits(ty))));
                }
                // Here `out` is the work-item's own element, not the buffer.
                ArgumentKind::Buffer { .. } if argument.name == "out" => buffers.push(""),
                ArgumentKind::Buffer { .. } => buffers.push(&argument.name),
                _ => {}
            }
        }
        let (names, start): (Vec<&str>, Vec<Value>) = variables.into_iter().unzip();
        Ok(Self { program: Program::parse(text, ty, &names, &buffers)?, start })
    }

    pub fn run(
        &self,
        buffers: &[Buffer],
        id: usize,
        [group_size, global_size]: [usize; 2],
        iterations: u32,
    ) -> Result<Value, Unsupported> {
        let mut machine = Machine::new(self.start.clone(), buffers, 1);
        let launch = [id, id % group_size, group_size, global_size, iterations as usize];
        for (variable, number) in machine.variables[1..].iter_mut().zip(launch) {
            *variable = Value::integer(Scalar::Uint, number as i128);
        }
        machine.run(&self.program)?;
        Ok(machine.variables[0])
    }
}
