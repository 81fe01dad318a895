//! Compares what a step's kernel wrote with the host's evaluation.

use super::{Check, element};
use crate::kernel::{Inputs, Layout, Output, ROWS, Reference};
use crate::lang::Scalar;
use crate::lang::{Unsupported, Value};
use crate::measure::Fault;
use crate::suite::Step;

/// The rows that the host evaluates. Every other work-item must agree with its own row.
const SAMPLED_ROWS: [usize; 4] = [0, 1, 37, ROWS - 1];

pub struct StepCheck {
    pub inputs: Inputs,
    reference: Result<Reference, Unsupported>,
    hazard: Option<&'static str>,
    /// The first step's output and then the digests.
    output_types: Vec<Scalar>,
    width: usize,
    tolerance: f64,
}

fn hazardous(hazard: &str) -> Fault {
    Fault::suspect(format!(
        "the chain runs into {hazard}, which check nothing and may change the speed; \
         give `ranges` under which its values stay in bounds"
    ))
}

impl StepCheck {
    pub fn new(step: &Step, layout: &Layout, tolerance: f64) -> Self {
        let prepared = Reference::new(step, layout)
            .and_then(|reference| Ok((reference.safe_inputs()?, reference)));
        let (inputs, hazard, reference) = match prepared {
            Ok(((inputs, hazard), reference)) => (inputs, hazard, Ok(reference)),
            Err(why) => (Inputs::new(step, layout, 0), None, Err(why)),
        };
        let digests =
            layout.types().into_iter().map(|ty| if step.packed { ty.unsigned() } else { ty });
        let output_types = std::iter::once(layout.slot_type(layout.last)).chain(digests).collect();
        Self {
            inputs,
            reference,
            hazard,
            output_types,
            width: layout.variant.width as usize,
            tolerance,
        }
    }

    pub fn is_serial(&self) -> bool {
        self.reference.as_ref().is_ok_and(Reference::is_serial)
    }

    pub fn item_bytes(&self) -> usize {
        self.output_types.len() * self.width * self.output_types[0].bytes()
    }

    fn written(&self, output: &[u8], id: usize, index: usize, lane: usize) -> u64 {
        let place = (id * self.output_types.len() + index) * self.width + lane;
        element(output, self.output_types[0].bytes(), place)
    }

    /// `outputs` are those of one iteration and of two.
    pub fn short_launches(&self, outputs: &[Vec<u8>; 2]) -> Result<Check, Fault> {
        let samples = || SAMPLED_ROWS.into_iter().zip([0, self.width - 1, self.width / 2, 0]);
        let evaluate =
            |reference: &Reference, iterations: u32| -> Result<Vec<Output>, Unsupported> {
                samples()
                    .map(|(row, lane)| reference.run(&self.inputs, row, lane, iterations))
                    .collect()
            };
        let evaluated = (self.reference.as_ref().map_err(Clone::clone))
            .and_then(|reference| Ok([evaluate(reference, 1)?, evaluate(reference, 2)?]));
        let expected = match evaluated {
            Ok(expected) => expected,
            Err(why) => {
                return Ok(Check::unverified(&format!(
                    "the host cannot evaluate the step, as {why}"
                )));
            }
        };
        if let Some(hazard) =
            self.hazard.or(expected.iter().flatten().find_map(|output| output.hazard))
        {
            return Err(hazardous(hazard));
        }
        for (output, expected) in outputs.iter().zip(&expected) {
            for ((row, lane), expected) in samples().zip(expected) {
                for (index, value) in
                    std::iter::once(&expected.first_step).chain(&expected.digests).enumerate()
                {
                    let bits = self.written(output, row, index, lane);
                    if !value.admits(bits, self.tolerance) {
                        return Err(Fault::failed(format!(
                            "wrong output: work-item {row} gave {} where the step gives {value}; \
                             look for undefined behaviour in the step, or try another driver",
                            Value::from_bits(value.ty, bits)
                        )));
                    }
                }
            }
            self.rows_repeat(output)?;
        }
        Ok(self.strength(&expected[0]))
    }

    /// A check says something only where different inputs must give different outputs.
    fn strength(&self, expected: &[Output]) -> Check {
        let tells_apart = |pick: &dyn Fn(&Output) -> Value| {
            expected
                .iter()
                .any(|a| expected.iter().any(|b| pick(a).differs_from(pick(b), self.tolerance)))
        };
        let digests = 0..self.output_types.len() - 1;
        if digests.into_iter().any(|index| tells_apart(&|output| output.digests[index]))
            || tells_apart(&|output| output.first_step)
        {
            return Check { is_verified: true, note: None };
        }
        Check::unverified(
            "the step gives every work-item the same value, or one that OpenCL leaves open",
        )
    }

    fn rows_repeat(&self, output: &[u8]) -> Result<(), Fault> {
        let items: Vec<&[u8]> = output.chunks_exact(self.item_bytes()).collect();
        match (ROWS..items.len()).find(|id| items[*id] != items[id % ROWS]) {
            None => Ok(()),
            Some(id) => Err(Fault::failed(format!(
                "wrong output: work-items {} and {id} had the same input and gave different results; \
                 if the card is overclocked, try its stock clock",
                id % ROWS
            ))),
        }
    }

    pub fn long_launch(&self, output: &[u8]) -> Result<(), Fault> {
        if let Some(name) = self.reference.as_ref().ok().and_then(Reference::dead_variable) {
            return Err(Fault::suspect(format!(
                "`{name}` is overwritten before anything reads it, so that work is folded away; feed each result into a later operation"
            )));
        }
        for id in 0..(output.len() / self.item_bytes()).min(ROWS) {
            for (index, ty) in self.output_types.iter().enumerate() {
                let mut lanes = (0..self.width)
                    .map(|lane| Value::from_bits(*ty, self.written(output, id, index, lane)));
                if let Some(hazard) = lanes.find_map(Value::hazard) {
                    return Err(hazardous(hazard));
                }
            }
        }
        // A step that the host cannot read may well depend on the work-item's id.
        if self.reference.is_ok() { self.rows_repeat(output) } else { Ok(()) }
    }
}
