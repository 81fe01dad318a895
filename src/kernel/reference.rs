//! What a step's kernel must write, computed on the host. It mirrors `source.rs`.

use super::inputs::{FLOAT_PRESETS, Inputs};
use super::layout::{CONSTANT_NAMES, Layout, variable_type};
use crate::lang::Scalar;
use crate::lang::{Binary, Machine, Program, Unsupported, Value, binary};
use crate::suite::Step;

/// Steps of one chain that are searched for overflow and denormals.
const LOOKAHEAD_STEPS: u32 = 2048;
pub const DIGEST_FACTOR: i128 = 33;

pub struct Reference {
    program: Program,
    step: Step,
    layout: Layout,
}

/// One lane of a work-item's output.
pub struct Output {
    /// The result of the first step of the last iteration. It stays meaningful where a chain
    /// settles at a constant, or where rounding errors add up past all use.
    pub first_step: Value,
    /// The ends of all chains, combined by type.
    pub digests: Vec<Value>,
    pub hazard: Option<&'static str>,
}

impl Reference {
    pub fn new(step: &Step, layout: &Layout) -> Result<Self, Unsupported> {
        let mut names: Vec<&str> = layout.variables.iter().map(|&(name, _)| name).collect();
        names.push(if step.ring.is_some() { "p" } else { "" });
        names.extend(CONSTANT_NAMES.map(|name| variable_type(step, name).map_or("", |_| name)));
        names.push("WIDTH");
        names.extend(layout.variant.defines.keys().map(String::as_str));
        let text = step.reference.as_ref().unwrap_or(&step.text.text);
        let program = Program::parse(text, step.ty, &names, &[])?;
        Ok(Self { program, step: step.clone(), layout: layout.clone() })
    }

    /// Whether each operation waits for the one before it.
    pub fn is_serial(&self) -> bool {
        let previous = self.layout.variables.len();
        self.program.is_serial(if self.step.ring.is_some() { previous } else { self.layout.last })
    }

    /// A variable whose results nothing reads. In a ring, the next set may read them as `p`.
    pub fn dead_variable(&self) -> Option<&'static str> {
        let slot = self.program.dead_variable(self.layout.variables.len())?;
        (self.step.ring.is_none() || slot != self.layout.last)
            .then(|| self.layout.variables[slot].0)
    }

    /// Inputs under which the chains stay finite and normal, or else what they run into.
    pub fn safe_inputs(&self) -> Result<(Inputs, Option<&'static str>), Unsupported> {
        let first = Inputs::new(&self.step, &self.layout, 0);
        if !self.layout.types().iter().any(|ty| ty.is_float()) {
            return Ok((first, None));
        }
        let iterations = LOOKAHEAD_STEPS.div_ceil(self.layout.steps() / self.layout.variant.ilp);
        let mut hazard = None;
        for preset in 0..FLOAT_PRESETS.len() {
            let inputs = Inputs::new(&self.step, &self.layout, preset);
            match self.run(&inputs, 0, 0, iterations)?.hazard {
                None => return Ok((inputs, None)),
                found => hazard = hazard.or(found),
            }
        }
        Ok((first, hazard))
    }

    pub fn run(
        &self,
        inputs: &Inputs,
        row: usize,
        lane: usize,
        iterations: u32,
    ) -> Result<Output, Unsupported> {
        let layout = &self.layout;
        let (width, count) = (layout.variant.width, layout.variables.len());
        let load = |ty: Scalar, bits: u64| Value::from_bits(ty, bits).vector(width > 1);
        let mut values: Vec<Value> = (0..layout.values())
            .map(|slot| load(layout.slot_type(slot), inputs.value(slot, row, lane)))
            .collect();

        let mut variables = vec![values[0]; count + 1];
        variables.extend(CONSTANT_NAMES.iter().zip(inputs.constants).map(|(name, bits)| {
            load(variable_type(&self.step, name).unwrap_or(self.step.ty), bits)
        }));
        let defines = std::iter::once(width.into()).chain(layout.variant.defines.values().copied());
        variables.extend(defines.map(super::expected::literal));
        let mut machine = Machine::new(variables, &[], width);

        let (mut first_step, mut hazard) = (values[0], None);
        for index in 0..iterations * layout.steps() {
            let set = index % layout.sets;
            let own = layout.slot(set, 0)..layout.slot(set, count);
            machine.variables[..count].copy_from_slice(&values[own.clone()]);
            machine.variables[count] = values[layout.previous_slot(set)];
            machine.run(&self.program)?;
            values[own].copy_from_slice(&machine.variables[..count]);
            hazard = hazard.or(machine.variables[..count].iter().find_map(|value| value.hazard()));
            if index % layout.steps() == 0 {
                first_step = values[layout.last];
            }
        }
        let digests = layout.types().into_iter().map(|ty| self.digest(&values, ty));
        Ok(Output { first_step, digests: digests.collect::<Result<_, _>>()?, hazard })
    }

    fn digest(&self, values: &[Value], ty: Scalar) -> Result<Value, Unsupported> {
        let as_sum = ty.is_float() && !self.step.packed;
        let mut digest = Value::from_bits(if as_sum { ty } else { ty.unsigned() }, 0);
        for value in values.iter().filter(|value| value.ty == ty) {
            let digest_type = digest.ty;
            if !as_sum {
                digest =
                    binary(Binary::Multiply, digest, Value::integer(digest_type, DIGEST_FACTOR))?;
            }
            let term = value.reinterpret(digest_type).vector(false);
            digest = binary(Binary::Add, digest, term)?.convert(digest_type);
        }
        Ok(digest)
    }
}
