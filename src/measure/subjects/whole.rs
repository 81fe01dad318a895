//! A user's whole kernel on a device.

use super::candidate::Built;
use super::{Check, Facts, POISON, Run, Subject, element, to_bytes};
use crate::device::{Arg, Buffer, Geometry, Kernel, Queue};
use crate::kernel::{self, Expected, SEED, Variant};
use crate::lang::Scalar;
use crate::lang::{self, Unsupported, Value};
use crate::measure::Fault;
use crate::measure::geometry::Demands;
use crate::suite::{Argument, ArgumentKind, WholeKernel};

/// Follows each buffer, to show a write past its end.
const GUARD_BYTES: usize = 64 << 10;

pub struct WholeSubject {
    queue: Queue,
    kernel: Kernel,
    declared: WholeKernel,
    facts: Facts,
    expected: Result<Expected, Unsupported>,
    tolerance: f64,
    width: usize,
    /// The work-items that the buffers have room for.
    capacity: usize,
    /// With each one's place among the arguments.
    buffers: Vec<(usize, Buffer)>,
    contents: Vec<lang::Buffer>,
}

impl WholeSubject {
    pub fn new(built: Built<'_>, declared: &WholeKernel, variant: &Variant) -> Result<Self, Fault> {
        let Built { queue, program, hash, ops, benchmark, launch_limit } = built;
        let name = &declared.name.text;
        let mistake = |message: String| Fault {
            mistake: Some(benchmark.suite_file.mistake_at_line(declared.name.line, &message)),
            ..Fault::failed(message)
        };
        let kernel = (queue.kernel(&program, name))
            .map_err(|_| mistake(format!("the source has no kernel named `{name}`")))?;
        let names: Vec<&str> =
            declared.arguments.iter().map(|argument| argument.name.as_str()).collect();
        let mismatch = |why: String| {
            mistake(format!(
                "`{name}` is given ({}), but {why}; change its signature or `arguments`",
                names.join(", ")
            ))
        };
        if kernel.arguments != names.len() {
            return Err(mismatch(format!("takes {} arguments", kernel.arguments)));
        }
        let mut local_bytes = kernel.local_bytes;
        for (index, argument) in declared.arguments.iter().enumerate() {
            match argument.kind {
                ArgumentKind::Iterations | ArgumentKind::Seed => {
                    kernel.set(index, Arg::Bytes(&SEED.to_le_bytes()))
                }
                ArgumentKind::Value(ty, number) => {
                    kernel.set(index, Arg::Bytes(&to_bytes(&[number.bits(ty)], ty.bytes())))
                }
                ArgumentKind::Local { bytes } => {
                    local_bytes += u64::from(bytes);
                    kernel.set(index, Arg::Local(bytes as usize))
                }
                ArgumentKind::Buffer { .. } => Ok(()),
            }
            .map_err(|error| mismatch(error.to_string()))?;
        }
        let expected = match &declared.expected {
            Some(text) => {
                Expected::new(declared, &text.text, variant).map_err(|why| cannot_evaluate(&why))
            }
            None => Err("the benchmark gives no `expected` output".into()),
        };
        let facts = Facts {
            ops_per_iteration: ops * f64::from(variant.width),
            operand_bytes: declared.out_type().map_or(4, Scalar::bytes).min(4),
            demands: Demands {
                max_group_size: kernel.max_group_size,
                group_size: kernel.required_group_size,
                local_bytes,
                ..Demands::default()
            },
            hash,
            launch_limit,
            ..Facts::default()
        };
        Ok(Self {
            queue,
            kernel,
            declared: declared.clone(),
            facts,
            expected,
            tolerance: benchmark.tolerance,
            width: variant.width as usize,
            capacity: 0,
            buffers: Vec::new(),
            contents: Vec::new(),
        })
    }

    fn reserve(&mut self, work_items: usize) -> Result<(), Fault> {
        if work_items <= self.capacity {
            return Ok(());
        }
        self.capacity = work_items.next_power_of_two().max(1 << 12);
        // A kernel that sweeps `width` may well take one vector for each work-item.
        self.contents = kernel::fill_buffers(&self.declared, self.capacity * self.width);
        let arguments = self.declared.arguments.iter().enumerate();
        let places =
            arguments.filter(|(_, argument)| matches!(argument.kind, ArgumentKind::Buffer { .. }));
        self.buffers.clear();
        for ((index, _), content) in places.zip(&self.contents) {
            let buffer =
                self.queue.buffer(content.elements.len() * content.ty.bytes() + GUARD_BYTES)?;
            self.kernel.set(index, Arg::Buffer(&buffer))?;
            self.buffers.push((index, buffer));
        }
        self.refill()
    }

    fn refill(&self) -> Result<(), Fault> {
        for ((_, buffer), content) in self.buffers.iter().zip(&self.contents) {
            self.queue.write(buffer, &guarded(content))?;
        }
        Ok(())
    }

    /// Fails if a launch on fresh buffers changes anything past the end of one.
    fn check_bounds(&mut self, geometry: Geometry) -> Result<(), Fault> {
        self.reserve(geometry.work_items())?;
        self.refill()?;
        self.launch(geometry, 2)?;
        for ((index, buffer), content) in self.buffers.iter().zip(&self.contents) {
            let Argument { name, kind } = &self.declared.arguments[*index];
            let length = match kind {
                ArgumentKind::Buffer { elements: Some(elements), .. } => *elements as usize,
                _ => geometry.work_items() * self.width,
            };
            let (size, before) = (content.ty.bytes(), guarded(content));
            let after = self.queue.read(buffer, before.len())?;
            if let Some(byte) =
                (length * size..before.len()).find(|byte| before[*byte] != after[*byte])
            {
                return Err(Fault::failed(format!(
                    "it writes out of bounds: to {name}[{}], which has {length} elements; `arguments` can declare more",
                    byte / size
                )));
            }
        }
        Ok(())
    }

    /// Launches on fresh buffers and compares these work-items. The inner error says why it could not.
    fn compare(
        &mut self,
        geometry: Geometry,
        iterations: u32,
        ids: &[usize],
    ) -> Result<Result<Vec<Value>, Unsupported>, Fault> {
        self.reserve(geometry.work_items())?;
        let sizes = [geometry.group_size, geometry.work_items()];
        let evaluate = |expected: &Expected| -> Result<Vec<Value>, Unsupported> {
            let values = ids.iter().map(|id| expected.run(&self.contents, *id, sizes, iterations));
            values.collect::<Result<_, _>>().map_err(|why| cannot_evaluate(&why))
        };
        let values = match self.expected.as_ref().map_err(Clone::clone).and_then(evaluate) {
            Ok(values) => values,
            Err(why) => return Ok(Err(why)),
        };
        self.refill()?;
        self.launch(geometry, iterations)?;
        let (_, out) = (self.buffers.iter())
            .find(|(index, _)| self.declared.arguments[*index].name == "out")
            .expect("`expected` was validated to have an `out`");
        let size = values[0].ty.bytes();
        let output = self.queue.read(out, geometry.work_items() * size)?;
        for (id, value) in ids.iter().zip(&values) {
            let bits = element(&output, size, *id);
            if !value.admits(bits, self.tolerance) {
                return Err(Fault::failed(format!(
                    "wrong output: after {iterations} iterations out[{id}] is {}, and `expected` gives {value}; \
                     see whether the kernel computes something else or stops early",
                    Value::from_bits(value.ty, bits)
                )));
            }
        }
        Ok(Ok(values))
    }
}

fn guarded(content: &lang::Buffer) -> Vec<u8> {
    [to_bytes(&content.elements, content.ty.bytes()), vec![POISON; GUARD_BYTES]].concat()
}

fn cannot_evaluate(why: &str) -> Unsupported {
    format!("the host cannot evaluate `expected`, as {why}")
}

impl Subject for WholeSubject {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn launch(&mut self, geometry: Geometry, iterations: u32) -> Result<Run, Fault> {
        self.reserve(geometry.work_items())?;
        for (index, argument) in self.declared.arguments.iter().enumerate() {
            if matches!(argument.kind, ArgumentKind::Iterations) {
                self.kernel.set(index, Arg::Bytes(&iterations.to_le_bytes()))?;
            }
        }
        Ok(Run { timing: self.queue.launch(&self.kernel, geometry)?, counted: None })
    }

    /// A whole kernel keeps no count. Its output shows a short loop only if the host runs the
    /// long one, which `check_long_launch` does at the peak.
    fn confirm_iterations(&mut self, _: Geometry, _: u32) -> Result<(), Fault> {
        Ok(())
    }

    fn check_output(&mut self, geometry: Geometry) -> Result<Check, Fault> {
        self.check_bounds(geometry)?;
        let last = geometry.work_items() - 1;
        let mut values = Vec::new();
        for iterations in [1, 2, 3] {
            match self.compare(geometry, iterations, &[0, last.min(1), last / 2, last])? {
                Ok(more) => values.extend(more),
                Err(why) => return Ok(Check::unverified(&why)),
            }
        }
        Ok(match values.iter().any(|value| value.differs_from(values[0], self.tolerance)) {
            true => Check { is_verified: true, note: None },
            false => Check::unverified("`expected` is the same for every work-item and launch"),
        })
    }

    fn check_long_launch(
        &mut self,
        geometry: Geometry,
        iterations: u32,
    ) -> Result<Option<String>, Fault> {
        let compared = self.compare(geometry, iterations, &[geometry.work_items() - 1])?;
        let is_checked = compared.is_ok_and(|values| values[0].is_bounded());
        Ok((self.expected.is_ok() && !is_checked)
            .then(|| "only short launches were checked".to_owned()))
    }
}
