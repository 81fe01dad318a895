//! Compares what a step's kernel wrote with the host's evaluation.

use crate::kernel::{Inputs, Layout, Output, ROWS, Reference};
use crate::lang::{Scalar, Unsupported, Value, scalar_bits};
use crate::suite::Step;
use crate::workload::fault::Fault;
use crate::workload::interface::Verification;
use std::cell::OnceCell;

/// The rows that the host evaluates. Every other work-item must agree with its own row.
const SAMPLED_ROWS: [usize; 4] = [0, 1, 37, ROWS - 1];

pub struct StepCheck {
    pub inputs: Inputs,
    reference: Result<Reference, Unsupported>,
    hazard: Option<&'static str>,
    /// The sampled rows' outputs after one iteration and after two, once they have been evaluated.
    expected: [OnceCell<Result<Vec<Output>, Unsupported>>; 2],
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
            expected: Default::default(),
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
        scalar_bits(output, self.output_types[0].bytes(), place)
    }

    /// Checks the output of a launch of one iteration or of two.
    pub fn short_launch(&self, output: &[u8], iterations: u32) -> Result<Verification, Fault> {
        let samples = || SAMPLED_ROWS.into_iter().zip([0, self.width - 1, self.width / 2, 0]);
        let evaluate = |reference: &Reference| -> Result<Vec<Output>, Unsupported> {
            samples()
                .map(|(row, lane)| reference.run(&self.inputs, row, lane, iterations))
                .collect()
        };
        let evaluated = || self.reference.as_ref().map_err(Clone::clone).and_then(evaluate);
        let expected = match self.expected[iterations as usize - 1].get_or_init(evaluated) {
            Ok(expected) => expected,
            Err(why) => {
                return Ok(Verification::Unverified(format!(
                    "the host cannot evaluate the step, as {why}"
                )));
            }
        };
        if let Some(hazard) = self.hazard.or(expected.iter().find_map(|output| output.hazard)) {
            return Err(hazardous(hazard));
        }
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
        Ok(self.strength(expected))
    }

    /// A check says something only where different inputs must give different outputs.
    fn strength(&self, expected: &[Output]) -> Verification {
        let tells_apart = |pick: &dyn Fn(&Output) -> Value| {
            expected
                .iter()
                .any(|a| expected.iter().any(|b| pick(a).differs_from(pick(b), self.tolerance)))
        };
        let digests = 0..self.output_types.len() - 1;
        if digests.into_iter().any(|index| tells_apart(&|output| output.digests[index]))
            || tells_apart(&|output| output.first_step)
        {
            return Verification::Verified;
        }
        Verification::Unverified(
            "the step gives every work-item the same value, or one that OpenCL leaves open".into(),
        )
    }

    fn rows_repeat(&self, output: &[u8]) -> Result<(), Fault> {
        let period = ROWS * self.item_bytes();
        let repeats = output.len() <= period || output[period..] == output[..output.len() - period];
        let first_unlike =
            || (period..output.len()).find(|byte| output[*byte] != output[byte % period]);
        match (!repeats).then(first_unlike).flatten().map(|byte| byte / self.item_bytes()) {
            None => Ok(()),
            Some(id) => Err(Fault::failed(format!(
                "wrong output: work-items {} and {id} had the same input and gave different results; \
                 if the card is overclocked, try its stock clock",
                id % ROWS
            ))),
        }
    }

    pub fn long_launch(&self, output: &[u8]) -> Result<(), Fault> {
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
